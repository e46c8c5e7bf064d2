package graph

import (
	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
)

// view shows a Graph to gonum's algorithms without copying it.
type view[N comparable] struct {
	g        *Graph[N]
	backward bool
}

var _ gonum.Directed = view[int]{}

func (v view[N]) Node(id int64) gonum.Node {
	if id < 0 || id >= int64(len(v.g.vertices)) {
		return nil
	}
	return simple.Node(id)
}

func (v view[N]) Nodes() gonum.Nodes {
	return iterator.NewImplicitNodes(0, len(v.g.vertices), func(id int) gonum.Node { return simple.Node(id) })
}

func (v view[N]) From(id int64) gonum.Nodes { return v.neighbours(id, v.backward) }

func (v view[N]) To(id int64) gonum.Nodes { return v.neighbours(id, !v.backward) }

func (v view[N]) neighbours(id int64, backward bool) gonum.Nodes {
	arcs := v.g.vertices[id].out
	if backward {
		arcs = v.g.vertices[id].in
	}
	if len(arcs) == 0 {
		return gonum.Empty
	}
	nodes := make([]gonum.Node, 0, len(arcs))
	for _, index := range arcs {
		switch a := &v.g.arcs[index]; {
		case a.twin != none: // gonum sees one edge for each pair
		case backward:
			nodes = append(nodes, simple.Node(a.from))
		default:
			nodes = append(nodes, simple.Node(a.to))
		}
	}
	return iterator.NewOrderedNodes(nodes)
}

func (v view[N]) HasEdgeFromTo(from, to int64) bool {
	if v.backward {
		from, to = to, from
	}
	return v.g.joined(int32(from), int32(to))
}

func (v view[N]) HasEdgeBetween(a, b int64) bool {
	return v.HasEdgeFromTo(a, b) || v.HasEdgeFromTo(b, a)
}

func (v view[N]) Edge(from, to int64) gonum.Edge {
	if !v.HasEdgeFromTo(from, to) {
		return nil
	}
	return simple.Edge{F: simple.Node(from), T: simple.Node(to)}
}
