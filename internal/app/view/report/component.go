package report

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// Component is the changes, or the drift, of one component.
type Component struct {
	Scope
	// Kind has any @V, and is empty where it equals Name. Cause is set where all changes share it.
	Name, Kind, Cause string
	Action            plan.Action
	Changes           []Change
	// Counts are for one of the stacks.
	Counts plan.Counts
	Drift  bool
}

// Change is what happens to one resource.
type Change struct {
	// Name is Address without the component, and Resource is Address without the key.
	Address, Name, Resource, Type string
	Action                        plan.Action
	// Cause is empty where the component has it.
	Cause string
	// Verb names any action but a plain create or update, and Remark adds what is special about it.
	Verb, Remark string
	Properties   []Property
}

// Destroys reports whether the action ends the life of an object.
func Destroys(action plan.Action) bool { return action == plan.Delete || action == plan.Replace }

// Destroys reports whether the component has a delete or a replacement.
func (c Component) Destroys() bool { return c.Counts[plan.Delete]+c.Counts[plan.Replace] > 0 }

var signs = map[plan.Action]string{
	plan.Create: "+", plan.Update: "~", plan.Replace: "±", plan.Delete: "-",
	plan.Adopt: "↓", plan.Move: "→", plan.Deferred: "?", plan.Wait: "◷",
}

// Sign is the action as one character.
func Sign(action plan.Action) string {
	if sign, ok := signs[action]; ok {
		return sign
	}
	return "·"
}

// Known is the action if it has a sign, and else Same. Formats use it as the name of a style.
func Known(action plan.Action) plan.Action {
	if _, ok := signs[action]; ok {
		return action
	}
	return plan.Same
}

func changes(c plan.Component) bool { return c.Action != plan.Same || len(c.Changes) > 0 }

func changedOf(s *plan.Stack) []plan.Component {
	return slices.DeleteFunc(slices.Clone(s.Components), func(c plan.Component) bool { return !changes(c) })
}

func driftOf(s *plan.Stack) []plan.Component {
	var components []plan.Component
	for _, d := range s.Drift {
		i := slices.IndexFunc(components, func(c plan.Component) bool { return c.Name == d.Component })
		if i < 0 {
			i, components = len(components), append(components, plan.Component{Name: d.Component, Action: plan.Update})
		}
		components[i].Changes = append(components[i].Changes, plan.Change{Address: d.Address, Type: d.Type, Action: d.Action, Diff: d.Diff})
	}
	return components
}

func newComponent(alike class[plan.Component], drift bool) Component {
	c := alike.values[0]
	out := Component{Scope: alike.scope, Name: visible.Text(c.Name), Action: Known(c.Action), Counts: c.Counts(), Drift: drift}
	if kind := words.Versioned(c.Kind, c.Version); kind != c.Name {
		out.Kind = visible.Text(kind)
	}
	out.Cause = visible.Text(c.Cause)
	if len(c.Changes) > 0 && !slices.ContainsFunc(c.Changes, func(other plan.Change) bool { return other.Cause != c.Changes[0].Cause }) {
		out.Cause = visible.Text(c.Changes[0].Cause)
	}
	for i, change := range c.Changes {
		address := visible.Text(change.Address)
		shown := Change{
			Address: address, Name: strings.TrimPrefix(address, out.Name+"."), Resource: resourceOf(address),
			Type: visible.Text(change.Type), Action: Known(change.Action), Remark: visible.Text(remark(change)),
			Properties: sharedProperties(mapped(alike.values, func(each plan.Component) []plan.Diff { return summedUp(each.Changes[i]) })),
		}
		// A plan does not hold secrets, so "the same change" cannot speak for them.
		if alike.scope.Several() && change.Action != plan.Delete && slices.ContainsFunc(change.Diff, func(d plan.Diff) bool { return d.Secret }) {
			shown.Remark = strings.TrimPrefix(shown.Remark+"; secrets may differ by stack", "; ")
		}
		if out.Cause == "" {
			shown.Cause = visible.Text(change.Cause)
		}
		switch {
		case drift:
			shown.Verb = driftVerb(shown.Action)
		case shown.Action != plan.Create && shown.Action != plan.Update:
			shown.Verb = string(shown.Action)
		}
		out.Changes = append(out.Changes, shown)
	}
	// What destroys comes first, as in the totals.
	slices.SortStableFunc(out.Changes, func(a, b Change) int { return harmlessness(a.Action) - harmlessness(b.Action) })
	return out
}

func harmlessness(action plan.Action) int {
	if Destroys(action) {
		return slices.Index(plan.ChangeActions, action)
	}
	return len(plan.ChangeActions)
}

func resourceOf(address string) string { return strings.TrimSuffix(addr.Outline(address), "[…]") }

func driftVerb(action plan.Action) string {
	if action == plan.Delete {
		return "deleted"
	}
	return "changed"
}

func remark(c plan.Change) string {
	var remarks []string
	add := func(when bool, text string) {
		if when {
			remarks = append(remarks, text)
		}
	}
	replaces := c.Action == plan.Replace
	add(c.MovedFrom != "" && c.Action == plan.Move, "from "+c.MovedFrom)
	add(c.MovedFrom != "" && c.Action != plan.Move, "moved from "+c.MovedFrom)
	add(c.AdoptID != "" && c.Action != plan.Create, "takes over "+c.AdoptID)
	add(c.AdoptID != "" && c.Action == plan.Create, "takes over "+c.AdoptID+" instead, if that exists")
	add(len(c.WaitsFor) > 0, "waits for "+strings.Join(c.WaitsFor, ", "))
	add(replaces && c.DeleteFirst && !c.Retained, "deletes the old one first")
	add(replaces && !c.DeleteFirst && !c.Retained, "creates the new one first")
	add(replaces && c.Retained, "retained: the old object stays")
	add(!replaces && c.Retained, "retained: the object stays")
	return strings.Join(remarks, "; ")
}
