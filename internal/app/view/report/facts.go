package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// A fact is one thing that a stack's plan says, taken apart down to the line, so that it can be held against
// what the other stacks say on the same topic:
//
//	airflow ─ airflow.deployment "update" ─ content ─ + workers "+ workers: 30"
type fact struct {
	role role
	// name tells the fact from its siblings, and is the same in other stacks. subject says the same to a reader.
	name, subject string
	says          string
	action        plan.Action
	parts         []*fact
	topic         *topic
}

// A role says what about a fact can make its stack an exception.
type role uint8

const (
	// An item stands out by being there, by being missing, or by what it says.
	item role = iota
	// A frame only holds items, as a component does whether or not it changes.
	frame
	// An aside stands out only by what it says.
	aside
	// A remainder is an aside that counts only where its siblings explain nothing. It says which class its
	// parent is in, so that no difference goes unmentioned for lying in something that has no fact.
	remainder
)

// factsOf takes a stack's plan apart. classes says which class each component is in, and under "" the schedule.
func factsOf(s *plan.Stack, classes map[string]int) *fact {
	root := &fact{role: frame}
	add := func(name string, parts []*fact) {
		root.parts = append(root.parts, &fact{role: frame, name: name, parts: parts})
	}
	var parts []*fact
	for _, n := range s.Notices {
		// A refusal makes an exception by a rule of its own.
		if shown := newNotice(Scope{}, n); n.Level != plan.Refusal {
			parts = append(parts, &fact{name: fmt.Sprint(n.Level, " ", n.Kind, " ", n.Address), subject: shown.Label + ":", says: strings.Join(shown.Lines, " ")})
		}
	}
	add("notices", parts)
	for _, c := range s.Components {
		add("component "+c.Name, componentFacts(c, classes[c.Name]))
	}
	parts = nil
	for _, d := range s.Drift {
		parts = append(parts, &fact{name: d.Address, subject: d.Address, action: d.Action, says: driftVerb(d.Action) + " outside platc", parts: diffFacts(d.Address, d.Action, d.Diff)})
	}
	add("drift", parts)
	add("outputs", diffFacts("output", plan.Update, s.Outputs))
	add("order", orderFacts(s.Phases))
	if ruled(s.Phases) {
		root.parts = append(root.parts, &fact{role: remainder, name: "order's class", subject: "Order", action: plan.Wait, says: fmt.Sprint(classes[""])})
	}
	return root
}

func componentFacts(c plan.Component, class int) (facts []*fact) {
	if !changes(c) {
		return nil
	}
	kind := words.Versioned(c.Kind, c.Version)
	if len(c.Changes) == 0 {
		return []*fact{{name: "itself", subject: c.Name, action: c.Action, says: cmp.Or(c.Cause, string(c.Action))}}
	}
	for _, change := range c.Changes {
		f := &fact{name: change.Address, subject: change.Address, action: change.Action, says: string(change.Action)}
		if text := remark(change); text != "" {
			f.says += ": " + text
		}
		f.parts = append(diffFacts(change.Address, change.Action, summedUp(change)),
			&fact{role: aside, name: "its type", subject: change.Address, action: change.Action, says: change.Type},
			&fact{role: aside, name: "its cause", subject: change.Address, action: change.Action, says: "cause: " + change.Cause})
		facts = append(facts, f)
	}
	return append(facts,
		&fact{role: aside, name: "its kind", subject: c.Name, action: c.Action, says: kind},
		&fact{role: remainder, name: "its class", subject: c.Name, action: c.Action, says: fmt.Sprint(class)})
}

func diffFacts(owner string, action plan.Action, diffs []plan.Diff) []*fact {
	return mapped(diffs, func(d plan.Diff) *fact {
		c := compare(d)
		f := &fact{name: d.Path, subject: owner + " " + d.Path, action: action}
		edits := c.edits("", neighbours{})
		switch {
		case edits != nil:
		case c.long():
			edits = mapped(c.lines(), func(l Line) edit { return edit{Op: l.Op, Text: l.Text} })
		case action == plan.Create || action == plan.Delete:
			f.says = c.before.inline + c.after.inline
		default:
			f.says = cmp.Or(c.before.inline, "(none)") + " → " + cmp.Or(c.after.inline, "(none)")
		}
		if d.ForcesReplace {
			f.says = strings.TrimSpace(f.says + " forces replacement")
		}
		for _, e := range edits {
			// Lines that set nothing are held against each other in their order.
			says := string(e.Op) + " " + strings.TrimSpace(e.Text)
			f.parts = append(f.parts, &fact{name: string(e.Op) + settingOf(e.Text), subject: f.subject, action: action, says: says, parts: []*fact{
				{role: aside, subject: f.subject, action: action, says: "under " + cmp.Or(strings.TrimSpace(e.Place), "no key")},
			}})
		}
		return f
	})
}

// orderFacts are the holds and waits.
func orderFacts(phases []plan.Phase) (facts []*fact) {
	for _, phase := range phases {
		for _, bundle := range bundles(slices.DeleteFunc(slices.Clone(phase.Steps), func(s plan.Step) bool { return !rowOf(s).Pinned() })) {
			if row := rowOf(bundle[0]); !strings.HasPrefix(row.Reason, "restored") {
				resource := resourceOf(row.Label)
				facts = append(facts, &fact{name: string(row.Action) + " " + resource, subject: resource, action: row.Action, says: cmp.Or(row.Wait, row.Reason)})
			}
		}
	}
	return facts
}

// text is what the fact says, or else what its first part does.
func (f *fact) text() string {
	if f.says == "" && len(f.parts) > 0 {
		return f.parts[0].text()
	}
	return f.says
}

// longestFact bounds what is shown of a value. The stack's section has all of it.
const longestFact = 120

// contrast shortens two texts from both ends, around the place where they part.
func contrast(own, usual string) (string, string) {
	a, b := []rune(visible.Text(own)), []rune(visible.Text(usual))
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if skip := same - longestFact/3; skip > 1 && max(len(a), len(b)) > longestFact {
		a, b = append([]rune("…"), a[skip:]...), append([]rune("…"), b[skip:]...)
	}
	return visible.Clip(string(a), longestFact), visible.Clip(string(b), longestFact)
}
