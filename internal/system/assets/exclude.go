package assets

import (
	"strings"

	"github.com/go-git/go-git/v6/plumbing/format/gitignore"
)

// exclusions are the lines of a .gitignore. go-git's own matcher lets a line that fits a folder decide for all
// that is in it, so that `!lib` would take back a secret there that `*.env` leaves out. It only matches names here.
type exclusions []exclusion

type exclusion struct {
	// steps have a pattern for each name in a path. A nil one is **, which stands for any number of names.
	steps                 []gitignore.Pattern
	takesBack, onlyFolder bool
}

func parseExclusions(lines []string) (all exclusions) {
	for _, line := range lines {
		if strings.HasPrefix(line, "#") {
			continue
		}
		trimmed := strings.TrimRight(line, " ")
		if strings.HasSuffix(trimmed, `\`) && trimmed != line {
			trimmed += " "
		}
		var e exclusion
		line, e.takesBack = strings.CutPrefix(trimmed, "!")
		line, e.onlyFolder = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // That is what a folder holds, and not the folder.
		}
		for name := range strings.SplitSeq(strings.TrimPrefix(line, "/"), "/") {
			var step gitignore.Pattern
			if name != "**" {
				step = gitignore.ParsePattern("/"+name+"/", nil) // Between slashes, a ! or a space is only itself.
			}
			e.steps = append(e.steps, step)
		}
		all = append(all, e)
	}
	return all
}

// leaveOut judges one file or folder by the last line that fits it. The folders above it must have been judged.
func (all exclusions) leaveOut(path []string, folder bool) (out bool) {
	for _, e := range all {
		if (folder || !e.onlyFolder) && fits(e.steps, path) {
			out = !e.takesBack
		}
	}
	return out
}

func fits(steps []gitignore.Pattern, path []string) bool {
	// reached[i] says that the steps so far can stand for the first i names.
	reached := make([]bool, len(path)+1)
	reached[0] = true
	for _, step := range steps {
		if step == nil {
			for i := range path {
				reached[i+1] = reached[i+1] || reached[i]
			}
			continue
		}
		for i := len(path); i > 0; i-- {
			reached[i] = reached[i-1] && step.Match(path[i-1:i], true) != gitignore.NoMatch
		}
		reached[0] = false
	}
	return reached[len(path)]
}
