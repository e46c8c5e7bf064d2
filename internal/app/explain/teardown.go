package explain

import (
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// Teardown is the order in which a stack is deleted: each edge leads from what goes first to what must outlive it.
func Teardown(p *compiler.Program) *plan.Graph {
	d := newStack(p).destruction()
	nodes := slices.Clone(d.nodes)
	slices.SortStableFunc(nodes, func(x, y addr.Address) int { return d.wave[y] - d.wave[x] })
	g := &plan.Graph{Nodes: []plan.Node{}, Edges: []plan.Edge{}, Notes: componentNotes(p)}
	for _, a := range slices.Backward(d.byComponent(nodes)) {
		g.Nodes = append(g.Nodes, d.deletedNode(a))
		for _, e := range d.into[a] {
			e.From, e.To = e.To, e.From
			g.Edges = append(g.Edges, drawn(e))
		}
	}
	return g
}

func (d *destruction) deletedNode(a addr.Address) plan.Node {
	n := d.node(a)
	switch {
	case n.Kind == "resource":
		r := d.resource(a)
		instances := d.expand(r).Instances
		parts := []string{
			when(slices.ContainsFunc(instances, isProtected), "protected"), when(slices.ContainsFunc(instances, isRetained), "retained"),
			when(r.Serial, "one at a time (serial)"), when(r.DeleteEarly, "first when removed (deleteEarly)"),
		}
		for _, t := range triggers(r) {
			parts = append(parts, when(t.verb == "deleted", "if it stays, "+t.holds()+" (during)"))
		}
		n.Action, n.Detail = plan.Delete, join(", ", parts...)
	case a.Kind == addr.Entry:
		n.Detail = "all of its resources are gone"
	case a.Kind == addr.Whole || a.Kind == addr.Barrier:
		w := d.scheduledWaits(a)
		n = waiting(n, join(", ", w.beforeDelete, w.unknown()), "before any of its resources")
	}
	return n
}

func isProtected(i compiler.Instance) bool { return i.Options.Protect != nil && *i.Options.Protect }

// isRetained holds by default for an adopted object.
func isRetained(i compiler.Instance) bool {
	if retain := i.Options.RetainOnDelete; retain != nil {
		return *retain
	}
	return i.Adopt != ""
}
