package markdown

import (
	"fmt"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/addr"
)

// schedule gives up its steps by degrees, and its holds and waits only to pinned.
func schedule(o report.Schedule, d detail) string {
	title := shared("Order", o.Scope, "steps")
	var rows, folded []string
	open := false
	for _, phase := range o.Phases {
		number := fmt.Sprint(phase.Number)
		for _, row := range phase.Rows {
			if open = open || row.Pinned(); d >= noDiffs && !row.Pinned() {
				continue
			}
			step := code(report.Sign(row.Action) + " " + row.Label)
			if row.Wait != "" {
				step += " " + prose(row.Wait)
			}
			rows = append(rows, fmt.Sprintf("| %s | %s | %s |\n", number, cell(step), cell(prose(row.Reason))))
			if number = ""; row.Folded != nil && d == everything {
				folded = append(folded, unfolded(row, phase.Number))
			}
		}
	}
	switch {
	case d >= byName || d >= onlyLosses && rows == nil:
		return ""
	case o.Plain || rows == nil:
		return title + ": " + o.Summary + ".\n\n"
	case d >= noDiffs:
		o.Summary += "; only holds and waits are listed"
	}
	table := "| Phase | Step | Why |\n| ---: | --- | --- |\n" + strings.Join(rows, "") + "\n"
	return details(open || len(rows) <= 18, title+" · "+o.Summary, o.Scope, 12, table+strings.Join(folded, ""))
}

func unfolded(row report.Row, phase int) string {
	var lines []string
	for _, step := range row.Folded {
		lines = append(lines, stepLine(step))
	}
	return details(false, fmt.Sprintf("Phase %d: %s", phase, tag(row.Label)), report.Scope{}, 0, block("diff", lines))
}

func stepLine(row report.Row) string {
	return spaced(gutter(row.Action)+" "+row.Label, row.Wait, row.Reason)
}

// pinned lists the holds and waits of all stacks, where their schedules no longer fit.
func pinned(r *report.Report, d detail) string {
	if d < byName {
		return ""
	}
	var lines []string
	counts := map[string]int{}
	for _, o := range r.Schedules {
		for _, phase := range o.Phases {
			for _, step := range phase.Steps {
				if !step.Pinned() {
					continue
				}
				step.Label = addr.Outline(step.Label)
				line := visible.Clip(stepLine(step), longestText)
				if counts[line] == 0 {
					lines = append(lines, line)
				}
				counts[line] += len(o.Stacks)
			}
		}
	}
	if lines == nil {
		return ""
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%s  ×%d", line, counts[line])
	}
	if _, left := within(lines, limit/8); left > 0 {
		lines = append(lines[:len(lines)-left], fmt.Sprintf("# and %d more holds and waits, which do not fit", left))
	}
	return "Holds and waits:\n\n" + block("diff", lines)
}
