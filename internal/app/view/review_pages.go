package view

import (
	"fmt"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// A reviewPage is one entry of the review's list.
type reviewPage struct {
	// group is the stack that the page belongs to in a fleet.
	group, title, aside string
	// grave marks a page that deletes or replaces.
	grave, seen bool
	write       func(*sheet)
}

// reviewPages begins with exceptions, errors and notices, so that they are seen before any key is pressed.
func reviewPages(r *report.Report, s Style) []*reviewPage {
	var pages []*reviewPage
	if len(r.Exceptions) > 0 {
		pages = append(pages, &reviewPage{
			title: s.paint("≠", bold, yellow) + " Exceptions", aside: fmt.Sprint(len(r.Exceptions)),
			write: func(t *sheet) { t.exceptions(r, len(r.Exceptions)) },
		})
	}
	var failures []report.Failure
	for _, section := range r.Sections {
		failures = append(failures, section.Failures...)
	}
	if notices := r.Notices(); len(notices)+len(failures) > 0 {
		pages = append(pages, &reviewPage{
			title: s.paint("!", bold, yellow) + " Notices", aside: fmt.Sprint(len(notices) + len(failures)),
			write: func(t *sheet) {
				for _, failure := range failures {
					t.failure(failure)
					t.only(r, failure.Scope)
				}
				for _, notice := range notices {
					t.notice(notice)
					t.only(r, notice.Scope)
				}
			},
		})
	}
	for _, section := range r.Sections {
		first := len(pages)
		pages = append(pages, sectionPages(section, s)...)
		for _, page := range pages[first:] {
			if r.Fleet {
				page.group = spaced(section.Title(), strings.ToUpper(section.Badge()))
			}
		}
	}
	if pages == nil {
		pages = append(pages, &reviewPage{title: "  Summary", write: func(t *sheet) { t.outcome(r, "") }})
	}
	return pages
}

func sectionPages(section *report.Section, s Style) []*reviewPage {
	var pages []*reviewPage
	for _, c := range section.Components {
		page := &reviewPage{title: s.sign(c.Action) + " " + c.Name + times(c.Scope, s), grave: c.Destroys(), write: func(t *sheet) {
			t.inFull = true
			t.component(c)
		}}
		for _, total := range report.Totals(c.Counts, false) {
			page.aside += " " + s.paint(fmt.Sprint(report.Sign(total.Action), total.Count), actionInks[total.Action])
		}
		pages = append(pages, page)
	}
	if len(section.Drift) > 0 {
		pages = append(pages, &reviewPage{title: "  Drift", write: func(t *sheet) { t.section(&report.Section{Drift: section.Drift}, false) }})
	}
	for _, o := range section.Outputs {
		pages = append(pages, &reviewPage{title: "  Outputs" + times(o.Scope, s), write: func(t *sheet) { t.outputs(o) }})
	}
	for _, o := range section.Schedules {
		pages = append(pages, &reviewPage{title: s.sign(plan.Wait) + " Order" + times(o.Scope, s), write: func(t *sheet) {
			t.heading(t.paint("Order", bold), o.Scope, "steps", o.Summary, namesInALine)
			t.inFull = true
			t.phases(o.Phases)
		}})
	}
	return pages
}

func times(scope report.Scope, s Style) string {
	if !scope.Several() {
		return ""
	}
	return s.paint(fmt.Sprintf(" ×%d", len(scope.Stacks)), cyan)
}

// only names the one stack of something that is shown outside that stack's section.
func (t *sheet) only(r *report.Report, scope report.Scope) {
	if r.Fleet && !scope.Several() {
		t.line(2, t.paint("in "+scope.Stacks[0], faint))
	}
}
