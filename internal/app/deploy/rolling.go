package deploy

import (
	"maps"
	"slices"

	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

func (p *Proposal) rolls(owner addr.Address) bool { return p.preview.Order.Rules[owner.Node()].Rolling }

// roll follows one rolling resource through the schedule.
type roll struct {
	// unchecked are the instances whose owed afterCreate has not come yet.
	unchecked map[addr.Address]bool
	// down are the instances that are deleted for the sake of another replacement, before the roll starts.
	down map[addr.Address]bool
	// hasty are those that are deleted while another is unchecked.
	hasty []string
	// turns are the instances that change, and stranded the dependents that their deletes take along.
	// Those come back only when the whole roll has ended.
	turns    map[addr.Address]bool
	stranded []string
}

// guardRolls wants a review where other rules delete the instances of a rolling resource out of their turn,
// or where a roll would keep its dependents down.
func (p *Proposal) guardRolls() {
	rolls := p.followRolls()
	for _, node := range slices.SortedFunc(maps.Keys(rolls), addr.Compare) {
		switch r := rolls[node]; {
		case len(r.down) > 1:
			p.notice(plan.Review, "rolling", node.String(), "give what they depend on `deleteBeforeReplace: false`, or approve the plan itself",
				"%s cannot roll: %d of its instances are deleted before the first is checked, since what they depend on is replaced by deleting first", node, len(r.down))
		case len(r.hasty) > 0:
			p.notice(plan.Review, "rolling", node.String(), "finish the roll in an apply of its own first, or approve the plan itself",
				"%s cannot roll: the delete of %s comes before the afterCreate that an earlier apply still owes", node, words.Few(distinct(r.hasty), 5))
		case len(r.stranded) > 0 && len(r.turns) > 1:
			p.notice(plan.Review, "rolling", node.String(), "give it `deleteBeforeReplace: false`, or approve the plan itself",
				"the roll of %s deletes %s on its way, and creates none of that again until its last instance has passed", node, words.Few(distinct(r.stranded), 5))
		}
	}
}

func (p *Proposal) followRolls() map[addr.Address]*roll {
	in, rolls := &p.preview.Order, map[addr.Address]*roll{}
	for node, rules := range in.Rules {
		if rules.Rolling {
			rolls[node] = &roll{unchecked: map[addr.Address]bool{}, down: map[addr.Address]bool{}, turns: map[addr.Address]bool{}}
		}
	}
	for owner, waits := range in.Waits {
		if r := rolls[owner.Node()]; r != nil && waits.Owed && waits.AfterCreate {
			r.unchecked[owner] = true
		}
	}
	for _, c := range p.preview.Findings.Steps {
		// A deferred resource loses an instance only to the replacement of something else.
		takenAlong := len(c.With) > 0 || c.Action == plan.Delete && in.Deferred[c.Owner.Node()] && !c.Has(change.Superseded)
		if r := rolls[c.Owner.Node()]; r != nil && !c.Child && !c.Retained && (takenAlong || p.schedule.Split[c.Step]) {
			r.down[c.Owner] = true
			r.deletes(c.Owner)
		}
		if r := rolls[c.Owner.Node()]; r != nil && c.Action != plan.Delete {
			r.turns[c.Owner] = true
		}
		for _, root := range c.With {
			if r := rolls[root.Owner.Node()]; r != nil && !c.Retained && c.Owner.Node() != root.Owner.Node() {
				r.stranded = append(r.stranded, c.Address)
			}
		}
	}
	for _, phase := range p.schedule.Phases {
		for _, step := range phase.Steps() {
			switch r := rolls[step.Owner.Node()]; {
			case r == nil:
			case step.Kind == order.AfterCreate:
				delete(r.unchecked, step.Owner)
			case step.Kind == order.Remove:
				r.deletes(step.Owner)
			}
		}
	}
	return rolls
}

func (r *roll) deletes(instance addr.Address) {
	if len(r.unchecked) > 1 || len(r.unchecked) == 1 && !r.unchecked[instance] {
		r.hasty = append(r.hasty, instance.String())
	}
}
