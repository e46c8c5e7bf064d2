// Package words has the turns of phrase that messages share.
package words

import (
	"fmt"
	"regexp"
	"strings"
)

// Few joins the first names, as many as most, and counts the rest.
func Few(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Shell joins the words of a command, quoted so that it can be pasted into a shell.
func Shell(words ...string) string {
	bare := regexp.MustCompile(`^[\w./:@=+-]+$`)
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !bare.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
