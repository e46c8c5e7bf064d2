package view

import (
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// mostExceptions bounds the overview of a text plan. Each also has its section.
const mostExceptions = 20

func (t *sheet) exceptions(r *report.Report, most int) {
	if len(r.Exceptions) == 0 {
		return
	}
	t.gap()
	t.line(0, t.paint("Exceptions", bold, yellow), r.ExceptionsSummary())
	for i, e := range r.Exceptions {
		if i == most {
			t.line(2, t.paint("and "+report.Count(len(r.Exceptions)-most, "more exception"), faint))
			break
		}
		totals := ""
		if e.Counts.Total() > 0 {
			totals = e.Counts.String()
			if e.Several() {
				totals += " in each"
			}
		}
		t.noted(2, spaced(t.paint(report.List(e.Stacks, 4, report.Bare), bold), t.verdict(string(e.Verdict))), totals, faint)
		for _, d := range e.Lead() {
			t.difference(d)
		}
		if rest := e.Rest(); len(rest) > 0 {
			t.line(4, t.paint("and "+report.Count(len(rest), "more difference"), faint))
		}
		t.prose(4, e.Legend, faint)
	}
}

func (t *sheet) difference(d report.Difference) {
	if d.Action == plan.Same {
		t.prose(4, d.Sentence())
		return
	}
	head, usual := strings.TrimSpace(d.Prefix()+" "+t.sign(d.Action)+" "+d.Subject), ""
	if d.Usual != "" {
		usual = "(others: " + d.Usual + ")"
	}
	if t.fits(4, head, d.Own, usual) {
		t.line(4, head, t.paint(d.Own, bold), t.paint(usual, faint))
		return
	}
	t.line(4, head)
	t.prose(8, d.Own, bold)
	t.prose(8, usual, faint)
}

func (t *sheet) verdict(word string) string {
	if word == "" {
		return ""
	}
	return t.badge(word, red)
}
