package markdown

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// What shortDiffs keeps of one property or error.
const (
	shortLines = 20
	shortLine  = 200
)

// gutter is a line's first character, by which GitHub colours a diff.
func gutter(action plan.Action) string {
	if action == plan.Replace || action == plan.Update {
		return "!"
	}
	return report.Sign(action)
}

func details(open bool, title string, scope report.Scope, most int, body string) string {
	text := "<details>"
	if open {
		text = "<details open>"
	}
	text += "<summary>" + title + "</summary>\n\n"
	if scope.Several() {
		text += "In " + scope.Where(most, code)
		if scope.Legend != "" {
			text += "<br>" + scope.Legend
		}
		text += "\n\n"
	}
	return text + body + "</details>\n\n"
}

func shared(title string, scope report.Scope, noun string) string {
	if scope.Several() {
		return title + ": " + scope.Same(noun)
	}
	return title
}

// component is open from the start if it is short, and either prominent or destroys.
func component(c report.Component, d detail, prominent bool) string {
	if d >= byName || d >= onlyLosses && !c.Destroys() {
		return ""
	}
	var lines []string
	var instances tally
	left := plan.Counts{}
	if c.Cause != "" {
		lines = append(lines, "# "+visible.Clip(c.Cause, longestText))
	}
	for _, change := range c.Changes {
		switch {
		case d >= onlyLosses && !report.Destroys(change.Action):
			left[change.Action]++
		case d == byResource:
			instances.add(change.Resource, change, 1)
		default:
			lines = append(lines, changeLines(change, d)...)
		}
	}
	lines = append(lines, instances.lines()...)
	if left.Total() > 0 {
		lines = append(lines, "# not listed: "+left.String())
	}
	title := shared(tag(report.Sign(c.Action)+" "+c.Name), c.Scope, noun(c)) + " · " + totals(c, "<b>%s</b>")
	if c.Drift {
		title += " outside platc"
	}
	most := 12
	if c.Destroys() && d < byResource {
		most = len(c.Stacks) // whoever loses something is named
	}
	return details((prominent || c.Destroys()) && len(lines) <= 40, title, c.Scope, most, block("diff", lines))
}

func changeLines(c report.Change, d detail) []string {
	parts := []string{gutter(c.Action) + " " + c.Address, c.Type, c.Verb, c.Remark}
	if report.Destroys(c.Action) {
		parts[2] = strings.ToUpper(c.Verb)
	}
	if d >= onlyLosses {
		parts[1] = ""
	}
	lines := []string{spaced(parts...)}
	if c.Cause != "" && d < onlyLosses {
		lines = append(lines, "#     cause: "+visible.Clip(c.Cause, longestText))
	}
	for _, p := range c.Properties {
		switch {
		case c.Action == plan.Delete:
		case d < noDiffs:
			lines = append(lines, propertyLines(p, c.Action == plan.Create, d)...)
		case d == noDiffs && p.Forces:
			lines = append(lines, "!     "+visible.Clip(p.Path, shortLine)+"  ← forces replacement")
		}
	}
	return lines
}

func spaced(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ")
}

func propertyLines(p report.Property, fresh bool, d detail) []string {
	head, forces := "      "+p.Path, ""
	if p.Forces {
		head, forces = "!     "+p.Path, "  ← forces replacement"
	}
	if d > everything {
		head, p.Before, p.After = visible.Clip(head, shortLine), visible.Clip(p.Before, shortLine), visible.Clip(p.After, shortLine)
	}
	switch {
	case p.Lines == nil && fresh && p.Before == "":
		return []string{head + "  " + cmp.Or(p.After, "(none)") + forces}
	case p.Lines == nil:
		return []string{head + "  " + cmp.Or(p.Before, "(none)") + " → " + cmp.Or(p.After, "(none)") + forces}
	case p.Note != "":
		head += "  (" + p.Note + ")"
	}
	var lines []string
	for _, line := range p.Lines {
		lines = append(lines, string(line.Op)+"         "+line.Text)
	}
	return append([]string{head + forces}, cut(lines, d)...)
}

// cut shortens lines that are more than the detail allows.
func cut(lines []string, d detail) []string {
	if d == everything {
		return lines
	}
	var kept []string
	for _, line := range lines[:min(shortLines, len(lines))] {
		kept = append(kept, visible.Clip(line, shortLine))
	}
	if left := len(lines) - len(kept); left > 0 {
		kept = append(kept, "# "+report.Count(left, "more line")+" cut")
	}
	return kept
}

func outputs(o report.Outputs, d detail) string {
	if d >= onlyLosses {
		return ""
	}
	var lines []string
	for _, p := range o.Properties {
		if d == noDiffs {
			lines = append(lines, "! "+visible.Clip(p.Path, shortLine))
		} else {
			lines = append(lines, propertyLines(p, false, d)...)
		}
	}
	title := shared("Outputs", o.Scope, "change") + " · " + report.Count(len(o.Properties), "change")
	return details(false, title, o.Scope, 12, block("diff", lines))
}
