package compiler

import (
	"maps"
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
)

// frontier walks from some nodes for as long as it stays inside, and gives the first nodes outside.
func frontier(from []addr.Address, next func(addr.Address) []addr.Address, inside func(addr.Address) bool) []addr.Address {
	seen, outside := map[addr.Address]bool{}, map[addr.Address]bool{}
	for _, a := range from {
		seen[a] = true
	}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, a := range next(queue[0]) {
			switch {
			case seen[a]:
			case inside(a):
				seen[a], queue = true, append(queue, a)
			default:
				outside[a] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(outside), addr.Compare)
}

func (b *binder) successors(a addr.Address) []addr.Address {
	var out []addr.Address
	for _, e := range b.Graph.Out(a) {
		out = append(out, e.To)
	}
	return out
}

func (b *binder) predecessors(a addr.Address) []addr.Address {
	var out []addr.Address
	for _, e := range b.Graph.In(a) {
		out = append(out, e.From)
	}
	return out
}

// neighbours are the nearest nodes outside a component or an include, on one side of its resources.
func (f framed) neighbours(next func(addr.Address) []addr.Address) []addr.Address {
	whole := f.whole.address
	return frontier(f.resources, func(a addr.Address) []addr.Address {
		if a == whole || a == whole.As(addr.Entry) {
			return nil
		}
		return next(a)
	}, func(a addr.Address) bool { return a.Within(whole) })
}

// linkComponentWaits puts all of a component that waits afterwards before whatever reads from its resources.
func linkComponentWaits(b *binder) {
	for _, f := range b.waitingFrames() {
		if w := f.wait; w.afterCreate != nil || w.beforeDelete != nil {
			for _, reader := range f.neighbours(b.successors) {
				b.Graph.AddEdge(edge{From: f.whole.address, To: reader, Reason: graph.Wait, At: w.at})
			}
		}
	}
}

// linkEntries starts a component's beforeCreate only when all that its resources need from outside is ready.
func linkEntries(b *binder) {
	for _, f := range b.waitingFrames() {
		if w := f.wait; w.beforeCreate != nil {
			for _, needed := range f.neighbours(b.predecessors) {
				b.Graph.AddEdge(edge{From: needed, To: f.entry.address, Reason: graph.Wait, At: w.beforeCreate.At})
			}
		}
	}
}

// linkLate makes the dependents outside a cycle wait for its late properties, also those that read through an
// output that the cycle reads too. Each step sees the edges of the one before, so two in one cycle close no new one.
func linkLate(b *binder) {
	var lates []*node
	for _, n := range b.used {
		if n.address.Kind == addr.Late {
			lates = append(lates, n)
		}
	}
	slices.SortFunc(lates, func(x, y *node) int { return addr.Compare(x.address, y.address) })
	for _, n := range lates {
		before := b.Graph.Ancestors(n.address)
		for _, dependent := range frontier([]addr.Address{n.address.As(addr.Resource)}, b.successors, func(a addr.Address) bool { return before[a] }) {
			if dependent != n.address {
				b.Graph.AddEdge(edge{From: n.address, To: dependent, Reason: graph.Late, At: n.at})
			}
		}
	}
}

// insertBarriers adds the node at which a resource's wait runs. Its edges run beside existing paths, so they close no cycle.
//
//	resource ─────────────▶ dependent
//	    └─────▶ Barrier ───────┘
func insertBarriers(b *binder) {
	for _, n := range b.used {
		if n.address.Kind != addr.Resource || n.resource.wait == nil {
			continue
		}
		barrier := n.address.As(addr.Barrier)
		link := func(from, to addr.Address) {
			b.Graph.AddEdge(edge{From: from, To: to, Reason: graph.Wait, At: n.resource.wait.at})
		}
		last := n.address
		if len(n.resource.late) > 0 {
			last = last.As(addr.Late)
		}
		for _, dependent := range b.successors(last) {
			link(barrier, dependent)
		}
		link(n.address, barrier)
		link(last, barrier)
	}
}
