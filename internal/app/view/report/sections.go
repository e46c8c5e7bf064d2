package report

import (
	"slices"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// An arrangement is a report while its sections are filled.
type arrangement struct {
	*Report
	// rare has what only exceptions share, and common all else that is shared.
	rare, common *Section
}

func build(p *plan.Plan, ofDrift bool) *Report {
	r := &Report{Digest: visible.Text(p.Digest), Fleet: len(p.Stacks) != 1, OfDrift: ofDrift, Counts: p.Counts(), ranks: map[string]int{}}
	f := newFleet(p.Stacks)
	components, steps := share(f, changed), share(f, schedules)
	r.Exceptions = exceptions(f, components, steps)
	a := arrangement{
		Report: r,
		rare:   &Section{Summary: "Shared by exceptions", Odd: true}, common: &Section{Summary: "Shared by several stacks"},
	}
	for i, e := range r.Exceptions {
		for _, name := range e.Stacks {
			a.ranks[name] = i - len(r.Exceptions)
		}
	}
	for i, stack := range p.Stacks {
		r.Stacks = append(r.Stacks, &Section{Stack: f.names[i], Summary: stackSummary(stack, ofDrift), Verdict: verdictOf(stack), Odd: a.ranks[f.names[i]] < 0})
	}
	for _, c := range share(f, failures) {
		in := a.home(c.scope, c.members[0].stack)
		in.Failures = append(in.Failures, Failure{c.scope, visible.Lines(c.values[0])})
	}
	for _, c := range share(f, drifts) {
		in := a.home(c.scope, c.members[0].stack)
		in.Drift = append(in.Drift, newComponent(c, true))
	}
	for _, c := range components {
		in := a.home(c.scope, c.members[0].stack)
		in.Components = append(in.Components, newComponent(c, false))
	}
	for _, c := range share(f, outputs) {
		in := a.home(c.scope, c.members[0].stack)
		in.Outputs = append(in.Outputs, Outputs{c.scope, sharedProperties(c.values)})
	}
	for _, c := range share(f, notices) {
		in := a.home(c.scope, c.members[0].stack)
		in.Notices = append(in.Notices, newNotice(c.scope, c.values[0]))
	}
	for _, c := range steps {
		a.addSchedule(c)
	}
	for i, stack := range p.Stacks {
		r.add(stack, r.Stacks[i])
	}
	a.arrange()
	if r.Fleet {
		r.Title, r.Summary = Count(len(p.Stacks), "stack"), r.fleetSummary()
	} else {
		r.Title, r.Summary = r.Stacks[0].Stack, r.Stacks[0].Summary
	}
	return r
}

// rank is that of the least odd of the stacks.
func (r *Report) rank(scope Scope) int {
	return slices.Max(mapped(scope.Stacks, func(name string) int { return r.ranks[name] }))
}

// home is the section for something that these stacks have, of which first is one.
func (a arrangement) home(scope Scope, first int) *Section {
	switch {
	case !scope.Several():
		return a.Stacks[first]
	case a.rank(scope) < 0:
		return a.rare
	}
	return a.common
}

// addSchedule mentions a plain schedule only in the sections that there are anyway.
func (a arrangement) addSchedule(c class[[]plan.Phase]) {
	schedule := newSchedule(c.scope, c.values[0])
	a.Schedules = append(a.Schedules, schedule)
	if !schedule.Plain {
		in := a.home(c.scope, c.members[0].stack)
		in.Schedules = append(in.Schedules, schedule)
		return
	}
	for _, m := range c.members {
		if own := a.Stacks[m.stack]; !a.Fleet || !own.empty() {
			own.Schedules = []Schedule{newSchedule(Scope{Stacks: []string{own.Stack}}, m.value)}
		}
	}
}

func (a arrangement) arrange() {
	own := slices.Clone(a.Stacks)
	slices.SortStableFunc(own, func(x, y *Section) int { return a.ranks[x.Stack] - a.ranks[y.Stack] })
	odd := len(a.ranks)
	for _, section := range slices.Concat(own[:odd], []*Section{a.rare, a.common}, own[odd:]) {
		if !section.empty() || !a.Fleet && section.Stack != "" {
			// The gravest comes last, next to the totals and the prompt.
			slices.SortStableFunc(section.Notices, func(x, y Notice) int { return x.gravity() - y.gravity() })
			a.Sections = append(a.Sections, section)
		}
	}
	slices.SortStableFunc(a.Schedules, func(x, y Schedule) int { return a.rank(x.Scope) - a.rank(y.Scope) })
}

// add counts the stack, and names the components that its section does not show.
func (r *Report) add(stack *plan.Stack, own *Section) {
	r.Destroy = r.Destroy || stack.Destroy
	r.outputs += len(stack.Outputs)
	r.records = r.records || len(stack.Drift) > 0
	for _, n := range stack.Notices {
		r.records = r.records || n.Level == plan.Review || n.Kind == plan.KindRecord
	}
	r.refused, r.blocked = r.refused || own.Verdict == Refused, r.blocked || own.Verdict == Blocked
	switch {
	case stack.Error != "":
		r.Failed++
	case plan.Acts(stack) || len(changedOf(stack)) > 0 || r.OfDrift && len(stack.Drift) > 0:
		r.Changed++
	case plan.Breaks(stack):
		r.breaking++
	case plan.Records(stack):
		r.recording++
	case r.Fleet:
		r.Unchanged = append(r.Unchanged, own.Stack)
	}
	if r.OfDrift {
		for _, component := range driftOf(stack) {
			r.Counts.Add(component.Counts())
		}
	}
	for _, component := range stack.Components {
		name := visible.Text(component.Name)
		switch {
		case changes(component) && !slices.ContainsFunc(own.Components, func(c Component) bool { return c.Name == name }):
			own.Shared = append(own.Shared, name)
		case !changes(component) && !r.Fleet && component.Name != plan.PlatformComponent:
			r.Unchanged = append(r.Unchanged, name)
		}
	}
}
