package order

import (
	"maps"
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

func waitStep(kind Kind, owner addr.Address, changes []int) Step {
	reason := map[Kind]string{
		BeforeCreate: "beforeCreate: after its dependencies are ready",
		AfterCreate:  "afterCreate: before any dependent starts",
		BeforeDelete: "beforeDelete: after its last dependent is gone",
	}[kind]
	if kind == AfterCreate && len(changes) == 0 {
		reason = "afterCreate: still owed from an earlier apply"
	}
	return Step{Kind: kind, Address: owner.String(), Owner: owner, Action: plan.Wait, Reason: reason, Changes: changes}
}

// waitAroundCreates needs no edges: the program's graph has the barriers already.
func waitAroundCreates(b *builder) {
	created := map[addr.Address][]int{}
	for i, c := range b.Changes {
		if (c.Action == plan.Create || c.Action == plan.Replace) && c.Owner.Kind == addr.Resource {
			for _, owner := range append(c.Owner.Wholes(), c.Owner) {
				created[owner] = append(created[owner], i)
			}
		}
	}
	attach := func(node addr.Address, step Step) {
		if s, ok := b.nodes[node]; ok {
			b.vertices[s.start].steps = append(b.vertices[s.start].steps, step)
		}
	}
	for _, owner := range slices.SortedFunc(maps.Keys(b.Waits), addr.Compare) {
		waits, changes := b.Waits[owner], created[owner]
		if waits.BeforeCreate && len(changes) > 0 {
			step := waitStep(BeforeCreate, owner, changes)
			if owner.Kind == addr.Whole {
				attach(owner.As(addr.Entry), step)
			} else {
				pass := &b.vertices[b.pass(owner)]
				pass.steps = slices.Insert(pass.steps, 0, step)
			}
		}
		if waits.AfterCreate && !b.Rules[owner.Node()].Rolling && (len(changes) > 0 || waits.Owed) {
			barrier := owner
			if owner.Kind != addr.Whole {
				barrier = owner.Node().As(addr.Barrier)
			}
			attach(barrier, waitStep(AfterCreate, owner, changes))
		}
	}
}

// sharedWait is equal for the deletes that one beforeDelete serves: those of one owner at the same point of an apply.
type sharedWait struct {
	owner  addr.Address
	root   int // the registration whose cascade deletes them, or none
	urgent bool
	alone  int // the change that has the wait to itself, or none
}

// waitBeforeDeletes puts each beforeDelete between a resource's dependents and its delete:
//
//	delete dependent ─▶ [the component's wait] ─▶ [the instance's wait] ─▶ delete instance
func waitBeforeDeletes(b *builder) {
	// From the inside out, so that a component's barrier comes to stand before those of its includes and resources.
	gates, wholes, depth := slices.Clone(b.removals), make([][]addr.Address, len(b.Changes)), 0
	for i, c := range b.Changes {
		wholes[i] = c.Owner.Wholes()
		depth = max(depth, len(wholes[i]))
	}
	b.addBarriers(gates, func(i int) addr.Address { return b.Changes[i].Owner })
	for level := depth - 1; level >= 0; level-- {
		b.addBarriers(gates, func(i int) (whole addr.Address) {
			if level < len(wholes[i]) {
				whole = wholes[i][level]
			}
			return whole
		})
	}
}

// addBarriers puts a wait ahead of the deletes of each owner that has one. gates has, for each change,
// the first vertex of its deletion so far.
func (b *builder) addBarriers(gates []int, ownerOf func(change int) addr.Address) {
	groups := map[sharedWait][]int{}
	var keys []sharedWait
	for i, c := range b.Changes {
		owner := ownerOf(i)
		if !b.Waits[owner].BeforeDelete || c.Retained || c.Owner.Kind != addr.Resource {
			continue
		}
		for _, v := range b.deletions(i) {
			key := sharedWait{owner: owner, root: v, alone: none}
			if b.removals[i] != none {
				key.root, key.urgent = none, b.vertices[v].urgent
				if b.alone[i] {
					key.alone = i
				}
			}
			if groups[key] == nil {
				keys = append(keys, key)
			}
			groups[key] = append(groups[key], i)
		}
	}
	if len(keys) == 0 {
		return
	}
	incoming := map[int][]edge{}
	for _, e := range b.edges {
		incoming[e.To] = append(incoming[e.To], e)
	}
	inCascade := map[int][]Step{}
	for _, key := range keys {
		step := waitStep(BeforeDelete, key.owner, groups[key])
		if key.root != none {
			inCascade[key.root] = append(inCascade[key.root], step)
			continue
		}
		barrier := b.add(vertex{run: deleting, label: "wait for " + step.Address, owner: key.owner, steps: []Step{step}})
		for _, i := range groups[key] {
			// The wait starts after whatever the delete follows, bar the owner's own deletes.
			// Should that make a cycle, the delete gets a wait of its own.
			for _, e := range incoming[gates[i]] {
				from := b.vertices[e.From]
				if from.run != deleting || !from.owner.Within(key.owner) {
					copied := b.link(e.From, barrier, graph.Wait, e.At, min(e.strength, retiring))
					if len(groups[key]) > 1 {
						copied.strength, copied.remedy = sharing, func() bool { return choose(b.alone, i) }
					}
				}
			}
			b.link(barrier, gates[i], graph.Wait, b.at(i), binding)
			gates[i] = barrier
		}
	}
	for v, waits := range inCascade {
		root := &b.vertices[v]
		root.steps = slices.Insert(root.steps, slices.IndexFunc(root.steps, func(s Step) bool { return s.Kind != BeforeCreate }), waits...)
	}
}
