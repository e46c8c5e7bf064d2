package order

import (
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

func followDependencies(b *builder) {
	for _, node := range b.Graph.Nodes() {
		to, ok := b.nodes[node]
		if !ok {
			continue
		}
		for _, e := range b.Graph.In(node) {
			b.link(b.nodes[e.From].done, to.start, e.Reason, e.At, binding)
		}
	}
}

// addLateUpdates puts each late update in a phase after the one that learns its values,
// because the engine takes a resource only once in a run.
func addLateUpdates(b *builder) {
	for _, instance := range b.Late {
		node, ok := b.nodes[instance.Node().As(addr.Late)]
		if !ok {
			continue
		}
		step := Step{Kind: Late, Address: instance.String(), Owner: instance, Action: plan.Update, Reason: "late: its values exist now"}
		v := b.add(vertex{label: "update " + instance.String() + " (late)", owner: instance, steps: []Step{step}, registers: true})
		b.lates[instance], b.lateOf[instance.Node()] = v, append(b.lateOf[instance.Node()], v)
		at := b.Rules[instance.Node()].At
		b.link(node.start, v, graph.Late, at, binding).strict = true
		b.link(v, node.done, "", diag.Span{}, binding)
	}
}

func deleteDependentsFirst(b *builder) {
	for i := range b.Changes {
		own := b.latestDeletions(i)
		if len(own) == 0 {
			continue
		}
		for _, k := range b.kinOf(b.near[i]) {
			s, ok := b.teardownStrength(i, k.changes[0])
			if !ok {
				continue
			}
			for _, from := range own {
				for _, to := range b.before(k, from) {
					b.linkExtra(from, to, graph.Removed, b.at(i), s, func() bool { return b.makeWay(i) })
				}
			}
		}
	}
}

// makeWay lets an object be deleted sooner, by splitting its replacement. One that an earlier apply
// has replaced already is held up by its dependents, so it splits theirs.
func (b *builder) makeWay(i int) (fresh bool) {
	if !b.Changes[i].Superseded {
		return b.canSplit(i) && choose(b.split, i)
	}
	for _, dependent := range b.dependentsOf(i, func(*crowd) bool { return true }) {
		if b.canSplit(dependent) && choose(b.split, dependent) {
			fresh = true
		}
	}
	return fresh
}

// teardownStrength says how firmly i's old object goes before that of j, on which it depended.
func (b *builder) teardownStrength(i, j int) (strength, bool) {
	c := b.Changes[i]
	switch {
	case c.Action == plan.Delete && !c.Superseded:
		return binding, true
	case c.Action == plan.Replace && b.early(j):
		return 0, false // deleteEarly goes before its dependents change, replacement included
	case b.split[i] || c.Superseded:
		return retiring, true
	case c.DeleteFirst && slices.Contains(c.With, j):
		return 0, false // the engine's cascade sees to it
	case b.deletesFirst(j):
		return courteous, !b.replacedAfter(i, j)
	default:
		return retiring, true
	}
}

// updateDependentsFirst deletes an object only after the resources that used it have been changed not to.
func updateDependentsFirst(b *builder) {
	for i, c := range b.Changes {
		if c.Action == plan.Delete {
			continue
		}
		pass := b.pass(c.Owner)
		for _, k := range b.kinOf(b.near[i]) {
			j, s := k.changes[0], binding
			switch target := b.Changes[j]; {
			case b.early(j):
				continue
			case b.deletesFirst(j):
				if len(c.With) == 0 && !b.split[i] && !b.follows(c.Owner, target.Owner) {
					for _, to := range b.before(k, pass) {
						b.linkExtra(pass, to, graph.Replace, b.at(i), courteous, nil)
					}
				}
				continue
			case b.forced[j] || target.Superseded || target.Action == plan.Delete && b.awaited[target.Owner.Node()]:
				s = yielding
			}
			for _, to := range b.before(k, pass) {
				b.link(pass, to, graph.Removed, b.at(i), s)
			}
		}
	}
}

func deleteEarly(b *builder) {
	cleared := map[string]int{} // by component: the point at which its early deletes are done
	for i, c := range b.Changes {
		if !b.early(i) || b.removals[i] == none {
			continue
		}
		component := c.Owner.Component
		if _, ok := cleared[component]; !ok {
			cleared[component] = b.add(vertex{run: deleting, label: "the end of the early deletes of " + component})
		}
		b.link(b.removals[i], cleared[component], graph.DeleteEarly, b.at(i), binding)
	}
	for i, c := range b.Changes {
		for _, to := range b.alterations(i) {
			if from, ok := cleared[c.Owner.Component]; ok {
				b.link(from, to, graph.DeleteEarly, b.at(i), binding)
			}
			b.followEarlyDeletes(b.near[i], to)
		}
	}
	for object, o := range b.Objects {
		if to, ok := b.lates[o.Owner]; ok && !o.Conduit {
			b.followEarlyDeletes(b.usesOf(object, false), to)
		}
	}
	for _, instance := range b.Late {
		to, late := b.lates[instance]
		if from, ok := cleared[instance.Component]; ok && late {
			b.link(from, to, graph.DeleteEarly, b.Rules[instance.Node()].At, binding)
		}
	}
}

func (b *builder) followEarlyDeletes(used uses, to int) {
	for _, k := range b.kinOf(used) {
		if j := k.changes[0]; b.early(j) && b.removals[j] != none {
			b.link(b.after(k), to, graph.DeleteEarly, b.at(j), binding)
		}
	}
}

func lookUpAfterDeletes(b *builder) {
	for _, lookup := range b.Waiting {
		node, ok := b.nodes[lookup]
		if !ok {
			continue
		}
		ancestors := b.Graph.Ancestors(lookup)
		for i, c := range b.Changes {
			if c.Action == plan.Delete && !c.Superseded && b.removals[i] != none && ancestors[c.Owner.Node()] {
				b.link(b.removals[i], node.start, graph.DependsOn, b.at(i), observing).remedy = func() bool { return choose(b.unseen, i) }
			}
		}
	}
}

func lockSerialResources(b *builder) {
	for i, c := range b.Changes {
		if node := c.Owner.Node(); b.Rules[node].Serial {
			for _, v := range append(b.alterations(i), b.deletions(i)...) {
				b.vertices[v].locks = append(b.vertices[v].locks, node)
			}
		}
	}
	// A late update and a restore are updates too.
	for v, at := range b.vertices {
		if node := at.owner.Node(); at.registers && b.Rules[node].Serial {
			b.vertices[v].locks = append(b.vertices[v].locks, node)
		}
	}
}

// lockOverlappingReplacement keeps the second of two replacements from deleting its object
// while the first is still deleting a dependent of both.
func lockOverlappingReplacement(b *builder) {
	for i, c := range b.Changes {
		if roots := b.deletions(i); len(roots) > 1 {
			for _, v := range roots {
				b.vertices[v].locks = append(b.vertices[v].locks, c.Owner.As(addr.Barrier))
			}
		}
	}
}
