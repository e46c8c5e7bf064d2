package oracle

import (
	_ "embed"
	"iter"
	"strings"
)

//go:embed regressions.txt
var regressions string

// Regressions yields the name and the text of each scenario that once went wrong.
func Regressions() iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		for _, entry := range strings.Split(regressions, "# ")[1:] {
			if name, text, _ := strings.Cut(entry, "\n"); !yield(name, text) {
				return
			}
		}
	}
}
