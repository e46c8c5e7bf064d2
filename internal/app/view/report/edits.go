package report

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/plan"
)

// Stacks are compared by what changes in a value, and not by the lines around that. These two have the same edit:
//
//	  host: airflow.ann.example      host: airflow.bob.example
//	- workers: 2                   - workers: 2
//	+ workers: 3                   + workers: 3
//	  principal: cf3681a4            principal: 99e08f00
//
// The same lines under another key or heading are another edit, so each line has its place.

// An edit is one line that comes or goes. Its fields are exported to be hashed as JSON.
type edit struct {
	Op          Op
	Text, Place string
}

// edits is nil where the sides are not compared line by line, so that all of the value is the change.
func (c comparison) edits() []edit {
	if c.before.form != c.after.form || !c.long() && c.before.form != structure {
		return nil
	}
	var edits []edit
	before, after := mapped(c.before.lines, c.bare), mapped(c.after.lines, c.bare)
	was, now := places(before), places(after)
	for _, hunk := range c.hunks() {
		for i := hunk.Start; i < hunk.End; i++ {
			edits = append(edits, edit{Removed, before[i], was[i].under + ordinal(was[i].twins)})
		}
		for i := hunk.ReplStart; i < hunk.ReplEnd; i++ {
			edits = append(edits, edit{Added, after[i], now[i].under})
		}
	}
	return edits
}

// A place says where a line stands: under which keys, and after how many lines there that read the same.
type place struct {
	under string
	twins int
}

// places goes by indentation and by [headings], which covers YAML, JSON, INI and most code.
func places(lines []string) []place {
	type level struct {
		indent int
		path   string
	}
	type sibling struct{ under, text string }
	open, keys, texts := []level{{indent: -2}}, map[sibling]int{}, map[sibling]int{}
	all := make([]place, len(lines))
	for i, line := range lines {
		text := strings.TrimLeft(line, " \t")
		// YAML lets the items of a list stand at the depth of its key.
		indent := 2 * (len(line) - len(text))
		switch {
		case text == "":
			continue
		case strings.HasPrefix(text, "- "):
			indent++
		case indent == 0 && strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
			indent = -1
		}
		for open[len(open)-1].indent >= indent {
			open = open[:len(open)-1]
		}
		under := open[len(open)-1].path
		key, _ := keyOf(text)
		all[i] = place{under, texts[sibling{under, text}]}
		open = append(open, level{indent, strings.TrimPrefix(under+" › ", " › ") + key + ordinal(keys[sibling{under, key}])})
		texts[sibling{under, text}]++
		keys[sibling{under, key}]++
	}
	return all
}

func ordinal(earlier int) string {
	if earlier == 0 {
		return ""
	}
	return fmt.Sprintf(" (no. %d)", earlier+1)
}

// keyOf is what a line sets, or the whole line if it is no setting.
func keyOf(line string) (key string, found bool) {
	if end := strings.IndexAny(line, ":="); end >= 0 {
		return strings.TrimSpace(line[:end]), true
	}
	return line, false
}

func componentGist(c plan.Component) plan.Component {
	c.Changes = mapped(c.Changes, func(change plan.Change) plan.Change {
		change.Diff = diffsGist(change.Diff)
		return change
	})
	return c
}

// diffsGist puts the edits in the place of the two sides. The path says which it holds, so that no value can pass for edits.
func diffsGist(diffs []plan.Diff) []plan.Diff {
	return mapped(diffs, func(d plan.Diff) plan.Diff {
		c := compare(d)
		if edits := c.edits(); edits != nil {
			d.Path, d.Before, d.After = "edits of "+d.Path, fmt.Sprint(c.before.form, c.note), edits
		} else {
			d.Path = "all of " + d.Path
		}
		return d
	})
}

// sharedProperties shows the diffs of several stacks that have one gist.
func sharedProperties(stacks [][]plan.Diff) []Property {
	properties := make([]Property, len(stacks[0]))
	for i, first := range stacks[0] {
		p := newProperty(first)
		if slices.ContainsFunc(stacks[1:], func(other []plan.Diff) bool { return !reflect.DeepEqual(other[i], first) }) && compare(first).edits() != nil {
			p.Before, p.After = "", ""
			p.Lines = sharedLines(mapped(stacks, func(diffs []plan.Diff) []Line { return compare(diffs[i]).lines() }))
		}
		properties[i] = p
	}
	return properties
}

// sharedLines has the lines that change, which are the same in all diffs, and of the others those that hold for all.
func sharedLines(diffs [][]Line) []Line {
	var lines []Line
	for {
		gaps := make([][]Line, len(diffs))
		for i, rest := range diffs {
			end := slices.IndexFunc(rest, func(l Line) bool { return l.Op == Added || l.Op == Removed })
			if end < 0 {
				end = len(rest)
			}
			gaps[i], diffs[i] = rest[:end], rest[end:]
		}
		lines = append(lines, sharedContext(gaps)...)
		if len(diffs[0]) == 0 {
			return lines
		}
		lines = append(lines, diffs[0][0])
		for i := range diffs {
			diffs[i] = diffs[i][1:]
		}
	}
}

var varyingLines = Line{Skipped, "unchanged lines that differ by stack"}

func sharedContext(gaps [][]Line) []Line {
	if slices.ContainsFunc(gaps, func(gap []Line) bool { return len(gap) != len(gaps[0]) }) {
		return []Line{varyingLines}
	}
	var lines []Line
	for i, line := range gaps[0] {
		if slices.ContainsFunc(gaps, func(gap []Line) bool { return gap[i] != line }) {
			start := line.Text[:strings.IndexAny(line.Text, ":=")+1]
			line = Line{Skipped, start + " … (unchanged, differs by stack)"}
			if start == "" || slices.ContainsFunc(gaps, func(gap []Line) bool { return !strings.HasPrefix(gap[i].Text, start) }) {
				line = varyingLines
			}
		}
		if n := len(lines); line != varyingLines || n == 0 || lines[n-1] != line {
			lines = append(lines, line)
		}
	}
	return lines
}
