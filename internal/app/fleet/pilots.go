package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

const reasonPilot graph.Reason = "pilot"

// Pilot is a stack that is applied before the others with the same diff.
type Pilot struct {
	Stack addr.Stack
	// Followers counts those others.
	Followers int
}

// Survey plans the members without a lock, and leaves the run as it was.
func (r *Run) Survey(ctx context.Context) *plan.Plan {
	survey := newRun(r.Fleet, r.Members(), r.options)
	survey.bound = r.bound
	return survey.Plan(ctx)
}

// ChoosePilots makes one stack of each group go first, along with the stacks that it must wait for. All other members
// then run only if these succeed. A stack that is doomed not to run, or that comes after one, is never a pilot.
func (r *Run) ChoosePilots(ctx context.Context, alike [][]string, doomed func(stack string) bool) []Pilot {
	sequence := r.rollout(ctx)
	able := map[string]*member{}
	for _, m := range r.members {
		able[m.String()] = m
	}
	for _, m := range r.members {
		if doomed(m.String()) {
			delete(able, m.String())
			for s := range sequence.Descendants(m.Stack) {
				delete(able, s.String())
			}
		}
	}
	var groups [][]*member
	for _, names := range alike {
		var group []*member
		for _, name := range names {
			if m := able[name]; m != nil {
				group = append(group, m)
			}
		}
		if group != nil {
			groups = append(groups, group)
		}
	}
	// Later stages choose first: the stacks that their pilots wait for go ahead anyway, and can be pilots too.
	slices.SortFunc(groups, func(a, b []*member) int { return cmp.Compare(b[0].index, a[0].index) })
	leaders := make([]*member, len(groups))
	for i, group := range groups {
		leaders[i] = r.lead(group, sequence)
	}
	var pilots []Pilot
	for i, group := range slices.Backward(groups) {
		pilots = append(pilots, Pilot{leaders[i].Stack, len(group) - 1})
		// One that goes ahead only for the sake of another pilot still waits for its own.
		for _, m := range group {
			if m.ahead && m != leaders[i] && sequence.Path(m.Stack, leaders[i].Stack) == nil {
				sequence.AddEdge(graph.Edge[addr.Stack]{From: leaders[i].Stack, To: m.Stack, Reason: reasonPilot})
			}
		}
	}
	return pilots
}

// lead sends the group's pilot ahead. It is of the group's earliest stage, waits for no other of the group,
// and takes the fewest further stacks along.
func (r *Run) lead(group []*member, sequence *stackGraph) *member {
	var pilot *member
	var along map[addr.Stack]bool
	for _, m := range group {
		if pilot != nil && m.Stage != pilot.Stage {
			break
		}
		needs := sequence.Ancestors(m.Stack)
		if slices.ContainsFunc(group, func(other *member) bool { return other != m && needs[other.Stack] }) {
			continue
		}
		needs[m.Stack] = true
		maps.DeleteFunc(needs, func(s addr.Stack, _ bool) bool { return r.byStack[s].ahead })
		if pilot == nil || len(needs) < len(along) {
			pilot, along = m, needs
		}
	}
	for s := range along {
		r.byStack[s].ahead = true
	}
	return pilot
}
