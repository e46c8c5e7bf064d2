// Package markdown writes a report as a comment on a pull request, within GitHub's limit.
package markdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// limit counts bytes, which are never fewer than GitHub's 65,536 characters,
// and leaves room for a workflow to add a line of its own.
const limit = 65000

// A detail is how much of a part is shown.
type detail int

const (
	everything detail = iota
	shortDiffs
	noDiffs
	// onlyLosses lists deletes and replacements, and counts other changes.
	onlyLosses
	// byResource counts the deleted and replaced instances of each resource.
	byResource
	// byName does so for all stacks together, in a list that takes the place of the components.
	byName
	// byComponent is the last resort, which counts them for each component.
	byComponent
)

// A part is a piece of the comment that can be shown in more or less detail.
type part struct {
	render func(detail) string
	// urgent parts get their detail back first.
	urgent bool
}

// Render is the comment. approval is the command that applies the plan, or empty.
func Render(r *report.Report, approval string) string {
	parts := partsOf(r)
	head, foot := header(r), footer(r, approval)
	var texts []string
	level, room := everything, 0
	for ; ; level++ {
		texts, room = texts[:0], limit-len(head)-len(foot)-len(cutNote(level, r))
		for _, p := range parts {
			texts = append(texts, p.render(level))
			room -= len(texts[len(texts)-1])
		}
		if room >= 0 || level == byComponent {
			break
		}
	}
	// One huge part should not cost the others their detail.
	for _, urgent := range []bool{true, false} {
		for i, p := range parts {
			for better := everything; p.urgent == urgent && better < level && level < byName; better++ {
				if text := p.render(better); len(text)-len(texts[i]) <= room {
					texts[i], room = text, room-len(text)+len(texts[i])
					break
				}
			}
		}
	}
	return head + cutNote(level, r) + strings.Join(texts, "") + foot
}

func partsOf(r *report.Report) []part {
	var parts []part
	add := func(urgent bool, render func(detail) string) { parts = append(parts, part{render, urgent}) }
	add(true, func(d detail) string { return exceptions(r, d) })
	add(true, func(d detail) string { return alerts(r, d) })
	add(false, func(d detail) string { return summary(r, d) })
	add(true, func(d detail) string { return losses(r, d) })
	add(true, func(d detail) string { return pinned(r, d) })
	for _, s := range r.Sections {
		if r.Fleet && len(s.Drift)+len(s.Components)+len(s.Outputs)+len(s.Schedules) > 0 {
			add(true, func(d detail) string { return sectionHeading(s, d) })
		}
		for _, c := range slices.Concat(s.Drift, s.Components) {
			add(c.Destroys() || s.Odd, func(d detail) string { return component(c, d, r.Fleet && (s.Odd || s.Stack == "")) })
		}
		for _, o := range s.Outputs {
			add(false, func(d detail) string { return outputs(o, d) })
		}
		for _, o := range s.Schedules {
			add(false, func(d detail) string { return schedule(o, d) })
		}
	}
	return parts
}

func header(r *report.Report) string {
	kind, title := "Plan for", r.Title
	if r.OfDrift {
		kind = "Drift in"
	}
	if !r.Fleet {
		title = code(title)
	}
	outcome := r.Outcome(func(t report.Total) string {
		if report.Destroys(t.Action) {
			return "**" + t.Text + "**"
		}
		return t.Text
	})
	return fmt.Sprintf("### %s %s: %s\n\n%s\n\n", kind, title, r.Summary, outcome)
}

func footer(r *report.Report, approval string) string {
	text := ""
	if len(r.Unchanged) > 0 {
		text = "Unchanged: " + names(r.Unchanged, 20) + "\n\n"
	}
	switch {
	case approval != "" && len(approval) < limit/8:
		if !strings.HasSuffix(approval, r.Digest) {
			text += "Digest: " + code(r.Digest) + "\n\n"
		}
		return text + "To apply:\n\n" + strings.TrimSuffix(block("sh", []string{approval}), "\n")
	case r.Obstacle() != "":
		return text + "**" + r.Obstacle() + "**\n"
	case r.Digest != "":
		return text + "Digest: " + code(r.Digest) + "\n"
	}
	return text
}

func cutNote(d detail, r *report.Report) string {
	if d == everything {
		return ""
	}
	kept := "Every delete and replacement is listed."
	switch {
	case r.Counts[plan.Delete]+r.Counts[plan.Replace] == 0:
		kept = "Nothing is deleted or replaced."
	case d == byComponent:
		kept = "Deletes and replacements are too many to list, so they are counted for each component."
	case d >= byResource:
		kept = "Deletes and replacements are too many to list, so they are counted for each resource."
	}
	return "> [!NOTE]\n> Detail is cut to fit a comment. " + kept + " `--format html` shows everything.\n\n"
}

func sectionHeading(s *report.Section, d detail) string {
	switch {
	case d >= byName:
		return ""
	case s.Stack == "":
		return "#### " + s.Summary + "\n\n"
	}
	heading := "#### " + code(s.Stack) + ": " + s.Summary + verdict(s.Badge()) + "\n\n"
	if len(s.Shared) > 0 && d < onlyLosses {
		heading += "As in other stacks: " + names(s.Shared, 20) + "\n\n"
	}
	return heading
}

func names(all []string, most int) string { return report.List(all, most, code) }

// within joins as many pieces as fit, and gives the number left out.
func within(pieces []string, room int) (string, int) {
	var b strings.Builder
	for i, piece := range pieces {
		if b.Len()+len(piece) > room {
			return b.String(), len(pieces) - i
		}
		b.WriteString(piece)
	}
	return b.String(), 0
}
