package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// How many stacks or components a line names before it counts the rest.
const namesInALine = 12

// A sheet collects lines of terminal text.
type sheet struct {
	Style
	lines []string
	// inFull lists what deleted resources held, and folds no steps. In a whole plan that would bury what matters.
	inFull bool
}

func (t *sheet) line(indent int, parts ...string) {
	t.lines = append(t.lines, strings.TrimRight(strings.Repeat(" ", indent)+spaced(parts...), " "))
}

// gap ends a paragraph.
func (t *sheet) gap() {
	if n := len(t.lines); n > 0 && t.lines[n-1] != "" {
		t.lines = append(t.lines, "")
	}
}

func (t *sheet) fits(indent int, parts ...string) bool {
	return t.Width <= 0 || indent+width(spaced(parts...)) <= t.Width
}

// prose wraps at spaces only, so that names and commands can be copied whole.
func (t *sheet) prose(indent int, text string, inks ...ink) {
	for !t.fits(indent, text) {
		cut := strings.LastIndex(ansi.Truncate(text, max(t.Width-indent, 20)+1, ""), " ")
		if cut <= 0 {
			break
		}
		t.line(indent, t.paint(text[:cut], inks...))
		text = text[cut+1:]
	}
	if text != "" {
		t.line(indent, t.paint(text, inks...))
	}
}

// noted puts the note after head, or below it where the terminal is too narrow.
func (t *sheet) noted(indent int, head, note string, inks ...ink) {
	if t.fits(indent, head, note) {
		t.line(indent, head, t.paint(note, inks...))
		return
	}
	t.line(indent, head)
	t.prose(indent+4, note, inks...)
}

func (t *sheet) String() string { return strings.Join(t.lines, "\n") + "\n" }

func planText(r *report.Report, o Options) string {
	t := &sheet{Style: o.Style}
	t.line(0, t.paint(r.Title, bold), r.Summary)
	t.exceptions(r, mostExceptions)
	for i, section := range r.Sections {
		switch rule := t.paint("──", faint) + " "; {
		case r.Fleet && section.Stack != "":
			t.gap()
			t.line(0, rule+t.paint(section.Stack, bold), t.verdict(section.Badge()), section.Summary)
		case section.Stack == "" && (i > 0 || len(r.Exceptions) > 0):
			t.gap()
			t.line(0, rule+t.paint(section.Summary, bold))
		}
		t.section(section, r.OfDrift)
	}
	t.gap()
	if len(r.Unchanged) > 0 && r.Changed+r.Failed > 0 {
		limit := len(r.Unchanged)
		if r.Fleet {
			limit = namesInALine
		}
		t.prose(0, "Unchanged: "+report.List(r.Unchanged, limit, report.Bare), faint)
	}
	t.outcome(r, o.approval(r))
	return t.String()
}

func (t *sheet) outcome(r *report.Report, approval string) {
	outcome := r.Outcome(t.total)
	hint := t.paint(r.Obstacle(), bold, red)
	if approval != "" {
		hint = "To apply: " + t.paint(approval, bold)
	}
	switch {
	case hint == "":
		t.line(0, outcome)
	case t.fits(0, outcome, hint):
		t.line(0, outcome+" "+hint)
	default:
		t.line(0, outcome)
		t.line(0, hint)
	}
}

func (t *sheet) section(s *report.Section, onlyDrift bool) {
	for _, failure := range s.Failures {
		t.failure(failure)
	}
	apart := len(s.Drift) > 0 && !onlyDrift
	if apart {
		t.gap()
		t.line(0, t.paint("Changed outside platc", bold))
	}
	for _, component := range s.Drift {
		t.component(component)
	}
	if apart && len(s.Components) > 0 {
		t.gap()
		t.line(0, t.paint("Planned changes", bold))
	}
	for _, component := range s.Components {
		t.component(component)
	}
	if len(s.Shared) > 0 {
		t.gap()
		t.prose(0, "As in other stacks: "+strings.Join(s.Shared, ", "), faint)
	}
	for _, outputs := range s.Outputs {
		t.outputs(outputs)
	}
	for _, schedule := range s.Schedules {
		t.schedule(schedule)
	}
	for _, notice := range s.Notices {
		t.notice(notice)
	}
}

// heading opens a paragraph, and says which stacks share it.
func (t *sheet) heading(title string, scope report.Scope, noun, note string, limit int) {
	t.gap()
	if !scope.Several() {
		t.noted(0, title, note)
		return
	}
	t.noted(0, title+": "+t.paint(scope.Same(noun), cyan), note)
	t.prose(2, "in "+scope.Where(limit, report.Bare), faint)
	t.prose(2, scope.Legend, faint)
}

func (t *sheet) failure(f report.Failure) {
	t.heading(t.badge("error", red), f.Scope, "error", "", len(f.Stacks))
	for _, line := range f.Lines {
		t.line(2, line)
	}
}

func (t *sheet) component(c report.Component) {
	title, noun, limit := t.sign(c.Action)+" "+t.paint(c.Name, bold), "change", namesInALine
	if c.Kind != "" {
		title += t.paint(" ("+c.Kind+")", faint)
	}
	if c.Drift {
		noun = "drift"
	}
	if c.Destroys() {
		limit = len(c.Stacks) // whoever loses something is named
	}
	t.heading(title, c.Scope, noun, c.Cause, limit)
	names := widest(c.Changes, 40, func(c report.Change) string { return c.Name })
	types := widest(c.Changes, 48, func(c report.Change) string { return c.Type })
	for _, change := range c.Changes {
		t.change(change, names, types)
	}
}

func (t *sheet) change(c report.Change, names, types int) {
	name, verb := c.Name, t.paint(c.Verb, actionInks[c.Action])
	if report.Destroys(c.Action) {
		name, verb = t.paint(name, bold, actionInks[c.Action]), t.badge(c.Verb, actionInks[c.Action])
	}
	head := spaced(t.sign(c.Action)+" "+pad(name, names+1), pad(t.paint(c.Type, faint), types), verb)
	if !t.fits(4, head) {
		head = spaced(t.sign(c.Action)+" "+name, t.paint(c.Type, faint), verb)
	}
	t.noted(4, head, c.Remark)
	if c.Cause != "" {
		t.prose(8, "cause: "+c.Cause, faint)
	}
	if c.Action != plan.Delete || t.inFull {
		t.properties(8, c.Properties, c.Action == plan.Create)
	}
}

var opInks = map[report.Op]ink{report.Added: green, report.Removed: red, report.Kept: faint, report.Skipped: faint}

// properties writes a diff. With fresh, as for a create, it does not say that a property was absent before.
func (t *sheet) properties(indent int, properties []report.Property, fresh bool) {
	paths := widest(properties, 36, func(p report.Property) string { return p.Path })
	for _, p := range properties {
		path, forces := pad(p.Path, paths), ""
		if p.Forces {
			forces = t.paint("← forces replacement", bold, magenta)
		}
		before, after := t.value(p.Before, red), t.value(p.After, green)
		arrow := t.paint("→", faint) + " "
		switch {
		case p.Lines != nil:
			t.line(indent, path, t.paint(p.Note, faint), forces)
			for _, line := range p.Lines {
				t.line(indent+2, t.paint(string(line.Op)+" "+line.Text, opInks[line.Op]))
			}
		case fresh && p.Before == "":
			t.line(indent, path, after, forces)
		case t.fits(indent, path, before+" "+arrow+after, forces):
			t.line(indent, path, before+" "+arrow+after, forces)
		default:
			t.line(indent, p.Path, forces)
			t.line(indent+4, before)
			t.line(indent+2, arrow+after)
		}
	}
}

func (t *sheet) value(shown string, colour ink) string {
	if shown == "" || report.IsPlaceholder(shown) {
		colour = faint
	}
	return t.paint(cmp.Or(shown, "(none)"), colour)
}

func (t *sheet) outputs(o report.Outputs) {
	t.heading(t.paint("Outputs", bold), o.Scope, "change", "", namesInALine)
	t.properties(4, o.Properties, false)
}

func (t *sheet) schedule(o report.Schedule) {
	if o.Plain {
		t.heading(t.paint("Order", bold), o.Scope, "steps", o.Summary, namesInALine)
		return
	}
	t.heading(t.paint("Order", bold), o.Scope, "steps", "", namesInALine)
	t.phases(o.Phases)
}

func (t *sheet) phases(phases []report.Phase) {
	if t.inFull {
		phases = slices.Clone(phases)
		for i := range phases {
			phases[i].Rows = phases[i].Steps
		}
	}
	labels, digits := 0, len(fmt.Sprint(len(phases)))
	for _, phase := range phases {
		labels = max(labels, widest(phase.Rows, 40, func(r report.Row) string { return r.Label }))
	}
	for _, phase := range phases {
		number := t.paint(fmt.Sprintf("%*d", digits, phase.Number), bold)
		for _, row := range phase.Rows {
			head := number + "  " + t.sign(row.Action) + " " + pad(row.Label, labels)
			number = pad("", digits)
			notes := []struct {
				text string
				ink  ink
			}{{row.Wait, blue}, {row.Reason, faint}}
			if row.Wait == "" {
				notes = notes[1:]
			}
			indent := digits + 8
			if t.fits(2, head, notes[0].text) {
				t.line(2, head, t.paint(notes[0].text, notes[0].ink))
				notes, indent = notes[1:], indent+labels
			} else {
				t.line(2, head)
			}
			for _, note := range notes {
				t.prose(indent, note.text, note.ink)
			}
			// A terminal cannot unfold the row, so it says which steps these are.
			if row.Action == plan.Same && row.Folded != nil {
				t.prose(digits+8, report.List(row.Addresses(), 2*namesInALine, report.Bare), faint)
			}
		}
	}
}

var levelInks = map[plan.Level]ink{plan.Warning: yellow, plan.Review: yellow, plan.Lifted: magenta, plan.Refusal: red}

func (t *sheet) notice(n report.Notice) {
	label := t.badge(n.Label, levelInks[n.Level])
	if n.Level == plan.Warning {
		label = t.paint(n.Label, bold, yellow)
	}
	t.heading(spaced(label, t.paint(n.Address, bold), t.paint("["+n.Kind+"]", faint)), n.Scope, "notice", "", len(n.Stacks))
	for _, line := range n.Lines {
		t.prose(2, line)
	}
	if n.Help != "" {
		t.prose(2, "help: "+n.Help, cyan)
	}
}
