package markdown

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

var alertKinds = map[plan.Level]string{plan.Refusal: "CAUTION", plan.Review: "WARNING", plan.Lifted: "WARNING", plan.Warning: "NOTE"}

// exceptions is a table of the stacks that stand out.
func exceptions(r *report.Report, d detail) string {
	if len(r.Exceptions) == 0 {
		return ""
	}
	var rows []string
	for _, e := range r.Exceptions {
		var lines []string
		for _, each := range e.Lead() {
			lines = append(lines, difference(each))
		}
		if rest := e.Rest(); len(rest) > 0 {
			lines = append(lines, "and "+report.Count(len(rest), "more difference"))
		}
		if e.Legend != "" {
			lines = append(lines, e.Legend)
		}
		rows = append(rows, "| "+cell(names(e.Stacks, 4))+verdict(string(e.Verdict))+" | "+cell(strings.Join(lines, "<br>"))+" |\n")
	}
	text, left := within(rows, roomAt(d, limit/8))
	if left > 0 {
		text += fmt.Sprintf("| and %d more |\n", left)
	}
	return "#### Exceptions: " + r.ExceptionsSummary() + "\n\n| Stack | What differs |\n| --- | --- |\n" + text + "\n"
}

func difference(d report.Difference) string {
	if d.Action == plan.Same {
		return message(d.Sentence())
	}
	text := strings.TrimSpace(d.Prefix() + " " + code(report.Sign(d.Action)+" "+d.Subject) + " " + code(d.Own))
	if d.Usual != "" {
		text += " (others: " + code(d.Usual) + ")"
	}
	return text
}

func verdict(word string) string {
	if word == "" {
		return ""
	}
	return " · **" + strings.ToUpper(word) + "**"
}

// alerts are the errors and notices, the gravest first.
func alerts(r *report.Report, d detail) string {
	var pieces []string
	alert := func(kind, head string, scope report.Scope, body string) {
		if r.Fleet {
			head += " in " + scope.Where(12, code)
		}
		if scope.Legend != "" {
			head += " (" + scope.Legend + ")"
		}
		text := "[!" + kind + "]\n" + head + body
		pieces = append(pieces, "> "+strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n> ")+"\n\n")
	}
	for _, s := range r.Sections {
		for _, f := range s.Failures {
			alert("CAUTION", "**Error**", f.Scope, "\n"+block("text", cut(f.Lines, d)))
		}
	}
	for _, n := range r.Notices() {
		body := ": " + message(strings.Join(n.Lines, " "))
		if n.Help != "" {
			body += "<br>Help: " + message(n.Help)
		}
		alert(alertKinds[n.Level], strings.TrimSpace(fmt.Sprintf("**%s** (%s) %s", n.Label, prose(n.Kind), code(n.Address))), n.Scope, body)
	}
	text, left := within(pieces, roomAt(d, limit/8))
	if left > 0 {
		text += fmt.Sprintf("> [!WARNING]\n> **%d more errors and notices do not fit.**\n\n", left)
	}
	return text
}

// roomAt is how many bytes a list may take. It is limited only once less detail alone cannot make the comment fit.
func roomAt(d detail, room int) int {
	if d < onlyLosses {
		return math.MaxInt
	}
	return room
}

func summary(r *report.Report, d detail) string {
	var rows []string
	for _, s := range r.Sections {
		for _, c := range slices.Concat(s.Drift, s.Components) {
			cells := []string{code(report.Sign(c.Action) + " " + c.Name)}
			if r.Fleet && c.Several() {
				cells = append(cells, c.Same(noun(c)))
			} else if r.Fleet {
				cells = append(cells, code(c.Stacks[0]))
			}
			cells = append(cells, totals(c, "**%s**"), cause(c))
			for i := range cells {
				cells[i] = cell(cells[i])
			}
			rows = append(rows, "| "+strings.Join(cells, " | ")+" |\n")
		}
	}
	if rows == nil {
		return ""
	}
	head := "| Component | Changes | Cause |\n| --- | --- | --- |\n"
	if r.Fleet {
		head = "| Component | Stacks | Changes in each | Cause |\n| --- | --- | --- | --- |\n"
	}
	text, left := within(rows, roomAt(d, limit/16))
	if left > 0 {
		text += fmt.Sprintf("| and %d more |\n", left)
	}
	return head + text + "\n"
}

func noun(c report.Component) string {
	if c.Drift {
		return "drift"
	}
	return "change"
}

// totals sets deletes and replacements in the strong format.
func totals(c report.Component, strong string) string {
	var texts []string
	for _, total := range report.Totals(c.Counts, c.Drift) {
		if report.Destroys(total.Action) {
			total.Text = fmt.Sprintf(strong, total.Text)
		}
		texts = append(texts, total.Text)
	}
	return cmp.Or(strings.Join(texts, ", "), "no resources")
}

func cause(c report.Component) string {
	if c.Drift {
		return "changed outside platc"
	}
	if len(c.Changes) == 0 {
		return prose(visible.Clip(c.Cause, 120))
	}
	var causes []string
	seen := map[string]bool{"": true}
	for _, change := range c.Changes {
		if text := cmp.Or(c.Cause, change.Cause); !seen[text] {
			seen[text], causes = true, append(causes, text)
		}
	}
	shown := causes[:min(2, len(causes))]
	for i, text := range shown {
		shown[i] = prose(visible.Clip(text, 120))
	}
	if len(causes) > len(shown) {
		shown = append(shown, fmt.Sprintf("and %d more", len(causes)-len(shown)))
	}
	return strings.Join(shown, "<br>")
}

// losses counts the deletes and replacements of all stacks, where the components no longer fit.
func losses(r *report.Report, d detail) string {
	if d < byName {
		return ""
	}
	var t tally
	for _, s := range r.Sections {
		for _, c := range slices.Concat(s.Drift, s.Components) {
			for _, change := range c.Changes {
				name := change.Resource
				if d == byComponent {
					name = c.Name
				}
				t.add(name, change, len(c.Stacks))
			}
		}
	}
	lines := t.lines()
	if lines == nil {
		return ""
	}
	if d == byComponent {
		if _, left := within(lines, limit/3); left > 0 {
			lines = append(lines[:len(lines)-left], fmt.Sprintf("- and %d more lines, which the totals above include", left))
		}
	}
	return block("diff", lines)
}

// A tally counts deletes and replacements by name.
type tally struct {
	seen   []loss
	counts map[loss]int
}

type loss struct {
	name, verb string
	action     plan.Action
}

func (t *tally) add(name string, change report.Change, n int) {
	if !report.Destroys(change.Action) {
		return
	}
	key := loss{name, change.Verb, change.Action}
	if t.counts == nil {
		t.counts = map[loss]int{}
	}
	if t.counts[key] == 0 {
		t.seen = append(t.seen, key)
	}
	t.counts[key] += n
}

func (t *tally) lines() []string {
	var lines []string
	for _, key := range t.seen {
		lines = append(lines, fmt.Sprintf("%s %s  %s ×%d", gutter(key.action), visible.Clip(key.name, longestText), strings.ToUpper(key.verb), t.counts[key]))
	}
	return lines
}
