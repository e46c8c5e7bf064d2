package explain

import (
	"cmp"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
)

// Picture is the order in which a stack is created and updated. Its size is linear in that of the Program.
func Picture(p *compiler.Program) *plan.Graph {
	s := newStack(p)
	o := s.creation()
	position := make(map[addr.Address]int, len(o.nodes))
	for i, a := range o.nodes {
		position[a] = i
	}
	g := &plan.Graph{Nodes: []plan.Node{}, Edges: []plan.Edge{}, Notes: componentNotes(p)}
	for _, a := range s.byComponent(o.nodes) {
		g.Nodes = append(g.Nodes, s.createdNode(a))
		for _, e := range o.into[a] {
			g.Edges = append(g.Edges, drawn(e))
		}
		if a.Kind != addr.Resource {
			continue
		}
		for _, t := range triggers(s.resource(a)) {
			if s.absent(t.resource) {
				continue
			}
			// A holder changes both before and after its trigger. Of those two edges, this one closes no cycle.
			e := edge{From: t.resource, To: a, Reason: graph.During, At: t.rule.At}
			if position[a] < position[t.resource] {
				e.From, e.To = e.To, e.From
			}
			g.Edges = append(g.Edges, drawn(e))
		}
	}
	return g
}

// creation shows the kept nodes, whatever they are.
func (s *stack) creation(kept ...addr.Address) outline {
	return newOutline(s.Graph, func(a addr.Address) showing {
		if slices.Contains(kept, a) {
			return shown
		}
		switch a.Kind {
		case addr.Barrier:
			w := s.waits(a)
			return either(!s.absent(a) && (w.afterCreate != "" || w.beforeDelete != "" || w.deferred), dropped)
		case addr.Resource, addr.Late, addr.Lookup:
			return either(!s.absent(a), bridged)
		case addr.Provider:
			return either(s.configured(a), dropped)
		case addr.Entry:
			return shown
		case addr.Whole:
			w := s.waits(a)
			return s.wholeShowing(a, w.afterCreate != "" || w.beforeDelete != "")
		default:
			return bridged
		}
	})
}

// wholeShowing shows the end of an include only for its wait. Each leads on to the end of the component around it.
func (s *stack) wholeShowing(a addr.Address, waits bool) showing {
	if a.Name != "" {
		return either(waits, bridged)
	}
	return either(waits || len(s.Graph.Out(a)) > 0, dropped)
}

func either(show bool, otherwise showing) showing {
	if show {
		return shown
	}
	return otherwise
}

func (s *stack) createdNode(a addr.Address) plan.Node {
	n := s.node(a)
	switch a.Kind {
	case addr.Resource:
		n.Detail = join(", ", s.waits(a).beforeCreate, rules(s.resource(a)))
	case addr.Late:
		n.Detail = "sets " + latePaths(s.resource(a))
	case addr.Entry:
		n = waiting(n, s.waits(a).beforeCreate, "before any of its resources")
	case addr.Whole, addr.Barrier:
		w := s.waits(a)
		n = waiting(n, join(", ", w.afterCreate, w.beforeDelete, w.unknown()), "all of its resources")
	default:
	}
	return n
}

// node has what a picture and a teardown both say.
func (s *stack) node(a addr.Address) plan.Node {
	n := plan.Node{Address: a.String(), Component: cmp.Or(a.Component, plan.PlatformComponent)}
	switch a.Kind {
	case addr.Resource:
		n.Kind, n.Type = "resource", s.resource(a).Type
	case addr.Late:
		n.Kind = "late"
	case addr.Lookup:
		n.Kind, n.Type = "lookup", shape.ShortToken(s.Lookups[a].Token)
	case addr.Provider:
		n.Kind, n.Type = "provider", s.Providers[a].Package.Name
	default:
		n.Kind = "junction"
	}
	if s.absent(a) {
		n.Kind, n.Type = "junction", ""
	}
	return n
}

func waiting(n plan.Node, pauses, otherwise string) plan.Node {
	if n.Detail = cmp.Or(pauses, otherwise); pauses != "" {
		n.Kind = "wait"
	}
	return n
}

// rules names the keys that change the default order.
func rules(r *compiler.Resource) string {
	parts := []string{when(r.Serial, "serial"+when(r.Rolling, ": rolling")), when(r.DeleteEarly, "deleteEarly")}
	for _, t := range triggers(r) {
		parts = append(parts, t.holds())
	}
	return join(", ", parts...)
}

// byComponent keeps the order within each component, and lists the platform's nodes first.
func (s *stack) byComponent(nodes []addr.Address) []addr.Address {
	rank := make(map[string]int, len(s.Components))
	for i, c := range s.Components {
		rank[c.Name] = i + 1
	}
	return slices.SortedStableFunc(slices.Values(nodes), func(x, y addr.Address) int { return rank[x.Component] - rank[y.Component] })
}

func drawn(e edge) plan.Edge {
	return plan.Edge{From: e.From.String(), To: e.To.String(), Reason: string(e.Reason), At: place(e.At)}
}

func place(at diag.Span) string { return when(at.File != "", at.String()) }
