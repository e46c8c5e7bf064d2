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
	// Inserted marks a new line that does not stand where one that set the same did.
	Inserted bool
}

// edits is nil where the sides are not compared line by line, so that all of the value is the change.
// It notes in around, under the value's name, where lines are inserted.
func (c comparison) edits(value string, around neighbours) []edit {
	if !c.byLine() {
		return nil
	}
	var edits []edit
	before, after := mapped(c.before.lines, c.bare), mapped(c.after.lines, c.bare)
	was, now, inserted := places(before), places(after), map[int]bool{}
	for _, hunk := range c.hunks() {
		freed := map[string]int{}
		for i := hunk.Start; i < hunk.End; i++ {
			freed[settingOf(before[i])]++
			edits = append(edits, edit{Removed, before[i], was[i].under + ordinal(was[i].twins), false})
		}
		for i := hunk.ReplStart; i < hunk.ReplEnd; i++ {
			setting := settingOf(after[i])
			if freed[setting]--; freed[setting] < 0 {
				inserted[i] = true
			}
			edits = append(edits, edit{Added, after[i], now[i].under, inserted[i]})
		}
	}
	around.note(value, now, inserted)
	return edits
}

func (c comparison) byLine() bool {
	return c.before.form == c.after.form && (c.long() || c.before.form == structure)
}

func componentGist(c plan.Component, around neighbours) plan.Component {
	c.Changes = mapped(c.Changes, func(change plan.Change) plan.Change {
		change.Diff = diffsGist(change.Address, change.Diff, around)
		return change
	})
	return c
}

func outputsGist(diffs []plan.Diff, around neighbours) []plan.Diff {
	return diffsGist("", diffs, around)
}

// diffsGist puts the edits in the place of the two sides. The path says which it holds, so that no value can pass for edits.
func diffsGist(owner string, diffs []plan.Diff, around neighbours) []plan.Diff {
	return mapped(diffs, func(d plan.Diff) plan.Diff {
		c := compare(d)
		if edits := c.edits(owner+" "+d.Path, around); edits != nil {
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
		if slices.ContainsFunc(stacks[1:], func(other []plan.Diff) bool { return !reflect.DeepEqual(other[i], first) }) && compare(first).byLine() {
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
