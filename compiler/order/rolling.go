package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

const rolling graph.Reason = "serial: rolling"

// turn is the part that one instance has in a roll.
type turn struct {
	owner   addr.Address
	changes []int
	// owed means that an earlier apply stopped at it, and down that another replacement deletes it ahead of its turn.
	owed, down bool
}

// rank puts first the instances that may be out of service already, so that no sound one joins them.
// A wait that is owed with nothing to change tells soonest whether to go on at all.
func (t *turn) rank() int {
	switch {
	case t.owed && len(t.changes) == 0:
		return 0
	case t.owed:
		return 1
	case t.down:
		return 2
	default:
		return 3
	}
}

// rollInstances chains the instances of each rolling resource. An instance's afterCreate is a step of its own pass,
// so the whole roll fits in one run of the program:
//
//	pass nodes[a], [afterCreate] ─▶ pass nodes[b], [afterCreate] ─▶ the deletes of removed and replaced objects
func rollInstances(b *builder) {
	rolls := b.rolls()
	for _, node := range slices.SortedFunc(maps.Keys(rolls), addr.Compare) {
		turns, at := rolls[node], b.Rules[node].At
		last, lastOwed := none, none
		for i, t := range turns {
			pass := b.pass(t.owner)
			b.describeTurn(&b.vertices[pass], t, i, len(turns))
			if last != none {
				b.linkExtra(last, pass, rolling, at, binding, nil)
			}
			if last = pass; t.owed {
				lastOwed = pass
			}
		}
		for _, i := range b.byNode[node] {
			switch removal := b.removals[i]; {
			case removal == none || b.forced[i]: // What the resource itself waits for needs it gone.
			case !b.early(i):
				b.link(last, removal, rolling, at, yielding)
			case lastOwed != none:
				b.link(lastOwed, removal, rolling, at, retiring)
			}
		}
	}
}

// rolls has the turns of each rolling resource, in their order.
func (b *builder) rolls() map[addr.Address][]*turn {
	rolls, turns := map[addr.Address][]*turn{}, map[addr.Address]*turn{}
	rolled := func(owner addr.Address) bool { return b.Rules[owner.Node()].Rolling && !b.Deferred[owner.Node()] }
	turnOf := func(owner addr.Address) *turn {
		if turns[owner] == nil {
			turns[owner] = &turn{owner: owner}
			rolls[owner.Node()] = append(rolls[owner.Node()], turns[owner])
		}
		return turns[owner]
	}
	for i, c := range b.Changes {
		if c.Action != plan.Delete && rolled(c.Owner) {
			t := turnOf(c.Owner)
			t.changes, t.down = append(t.changes, i), t.down || len(c.With) > 0 || b.split[i]
		}
	}
	for owner, waits := range b.Waits {
		if waits.Owed && waits.AfterCreate && rolled(owner) {
			turnOf(owner).owed = true
		}
	}
	for _, turns := range rolls {
		slices.SortFunc(turns, func(x, y *turn) int { return cmp.Or(x.rank()-y.rank(), addr.Compare(x.owner, y.owner)) })
	}
	return rolls
}

// describeTurn says which turn the pass is, and ends it with the instance's afterCreate.
func (b *builder) describeTurn(pass *vertex, t *turn, index, turns int) {
	reason := fmt.Sprintf("rolling: %d of %d", index+1, turns)
	if t.owed {
		reason += ", where an earlier apply stopped"
	}
	for i, step := range pass.steps {
		if step.Kind == Apply && step.Reason == "" {
			pass.steps[i].Reason = reason
		}
	}
	if !b.Waits[t.owner].AfterCreate {
		return
	}
	wait := waitStep(AfterCreate, t.owner, t.changes)
	if len(t.changes) > 0 && index+1 < turns {
		wait.Reason = "afterCreate: before the next instance is touched"
	}
	pass.steps = append(pass.steps, wait)
}
