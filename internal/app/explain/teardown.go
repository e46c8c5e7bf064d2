package explain

import (
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// Teardown is the order in which a stack is deleted: each edge leads from what goes first to what must outlive it.
func Teardown(p *compiler.Program) *plan.Graph {
	s := newStack(p)
	o := s.deletion()
	g := &plan.Graph{Nodes: []plan.Node{}, Edges: []plan.Edge{}}
	for _, a := range slices.Backward(s.byComponent(o.nodes)) {
		g.Nodes = append(g.Nodes, s.deletedNode(a))
		for _, e := range o.into[a] {
			e.From, e.To = e.To, e.From
			g.Edges = append(g.Edges, drawn(e))
		}
	}
	return g
}

func (s *stack) deletion() outline {
	return newOutline(s.Graph, func(a addr.Address) showing {
		switch a.Kind {
		case addr.Resource:
			return either(!s.absent(a), bridged)
		case addr.Late: // late properties order no delete
			return dropped
		case addr.Barrier:
			w := s.waits(a)
			return either(!s.absent(a) && (w.beforeDelete != "" || w.deferred), dropped)
		case addr.Provider:
			return either(s.configured(a), dropped)
		case addr.Entry:
			return either(len(s.Graph.In(a)) > 0, dropped)
		case addr.Whole:
			return either(s.waits(a).beforeDelete != "" || len(s.Graph.Out(a)) > 0, dropped)
		default:
			return bridged
		}
	})
}

func (s *stack) deletedNode(a addr.Address) plan.Node {
	n := s.node(a)
	switch {
	case n.Kind == "resource":
		r := s.resource(a)
		var protected, retained bool
		for _, instance := range s.expand(r).Instances {
			protect, retain := instance.Options.Protect, instance.Options.RetainOnDelete
			protected = protected || protect != nil && *protect
			retained = retained || retain != nil && *retain || retain == nil && instance.Adopt != ""
		}
		parts := []string{
			when(protected, "protected"), when(retained, "retained"), when(r.Serial, "one at a time (serial)"),
			when(r.DeleteEarly, "first when removed (deleteEarly)"),
		}
		for _, t := range triggers(r) {
			parts = append(parts, when(t.verb == "deleted", "if it stays, "+t.holds()+" (during)"))
		}
		n.Action, n.Detail = plan.Delete, join(", ", parts...)
	case a.Kind == addr.Entry:
		n.Detail = "all of its resources are gone"
	case a.Kind == addr.Whole || a.Kind == addr.Barrier:
		w := s.waits(a)
		n = waiting(n, join(", ", w.beforeDelete, w.unknown()), "before any of its resources")
	}
	return n
}
