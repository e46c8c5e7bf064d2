// Package graph is a typed directed graph whose edges say why they exist.
package graph

import (
	"cmp"
	"slices"

	"github.com/platc/platc/internal/model/diag"
)

// Reason says why one node runs before another.
type Reason string

// The reasons for an edge.
const (
	Reference   Reason = "reference"
	DependsOn   Reason = "dependsOn"
	Provider    Reason = "provider"
	Wait        Reason = "wait"
	DeleteEarly Reason = "deleteEarly"
	During      Reason = "during"
	Late        Reason = "late"
	Replace     Reason = "replace"
	Removed     Reason = "removed"
)

// Edge says that From runs before To.
type Edge[N comparable] struct {
	From, To N
	Reason   Reason
	At       diag.Span
}

// Graph holds nodes and edges. No answer depends on the order in which they were added.
// Any number of goroutines may read a graph that nobody adds to.
type Graph[N comparable] struct {
	compare  func(a, b N) int
	ids      map[N]int32
	vertices []vertex[N]
	arcs     []arc
	// pairs leads to the newest arc between two vertices.
	pairs map[[2]int32]int32
}

type vertex[N comparable] struct {
	node    N
	in, out []int32 // indexes of arcs
}

type arc struct {
	from, to int32
	// twin is the previous arc of the same pair, or none.
	twin   int32
	reason Reason
	at     diag.Span
}

const none = -1

// New makes an empty graph. compare breaks every tie.
func New[N comparable](compare func(a, b N) int) *Graph[N] {
	return &Graph[N]{compare: compare, ids: map[N]int32{}, pairs: map[[2]int32]int32{}}
}

// AddNode adds n unless the graph has it.
func (g *Graph[N]) AddNode(n N) { g.add(n) }

func (g *Graph[N]) add(n N) int32 {
	id, ok := g.ids[n]
	if !ok {
		id = int32(len(g.vertices))
		g.ids[n] = id
		g.vertices = append(g.vertices, vertex[N]{node: n})
	}
	return id
}

// AddEdge adds an edge and its ends. An edge from a node to itself is a cycle.
// A pair has one edge for each reason, which keeps the earliest place.
func (g *Graph[N]) AddEdge(e Edge[N]) {
	from, to := g.add(e.From), g.add(e.To)
	pair := [2]int32{from, to}
	twin, ok := g.pairs[pair]
	if !ok {
		twin = none
	}
	for i := twin; i != none; i = g.arcs[i].twin {
		if old := &g.arcs[i]; old.reason == e.Reason {
			if earlier(e.At, old.at) {
				old.at = e.At
			}
			return
		}
	}
	index := int32(len(g.arcs))
	g.arcs = append(g.arcs, arc{from: from, to: to, twin: twin, reason: e.Reason, at: e.At})
	g.pairs[pair] = index
	g.vertices[from].out = append(g.vertices[from].out, index)
	g.vertices[to].in = append(g.vertices[to].in, index)
}

// earlier puts any place before no place.
func earlier(a, b diag.Span) bool {
	if a.File == "" || b.File == "" {
		return a.File != ""
	}
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Col, b.Col)) < 0
}

// Has reports whether n is a node.
func (g *Graph[N]) Has(n N) bool {
	_, ok := g.ids[n]
	return ok
}

// HasEdge reports whether an edge leads straight from a to b.
func (g *Graph[N]) HasEdge(a, b N) bool {
	from, hasFrom := g.ids[a]
	to, hasTo := g.ids[b]
	return hasFrom && hasTo && g.joined(from, to)
}

func (g *Graph[N]) joined(from, to int32) bool {
	_, ok := g.pairs[[2]int32{from, to}]
	return ok
}

// Nodes are all the nodes, sorted.
func (g *Graph[N]) Nodes() []N {
	nodes := make([]N, len(g.vertices))
	for i, v := range g.vertices {
		nodes[i] = v.node
	}
	slices.SortFunc(nodes, g.compare)
	return nodes
}

// In are the edges that end at n, sorted by their start and reason.
func (g *Graph[N]) In(n N) []Edge[N] {
	if id, ok := g.ids[n]; ok {
		return g.edges(g.sorted(g.vertices[id].in))
	}
	return nil
}

// Out are the edges that start at n, sorted by their end and reason.
func (g *Graph[N]) Out(n N) []Edge[N] {
	if id, ok := g.ids[n]; ok {
		return g.edges(g.sorted(g.vertices[id].out))
	}
	return nil
}

func (g *Graph[N]) compareIDs(a, b int32) int {
	if a == b {
		return 0
	}
	return g.compare(g.vertices[a].node, g.vertices[b].node)
}

// sorted works on a copy, so that readers need no lock.
func (g *Graph[N]) sorted(arcs []int32) []int32 {
	if len(arcs) < 2 {
		return arcs
	}
	arcs = slices.Clone(arcs)
	slices.SortFunc(arcs, func(i, j int32) int {
		a, b := &g.arcs[i], &g.arcs[j]
		return cmp.Or(g.compareIDs(a.from, b.from), g.compareIDs(a.to, b.to), cmp.Compare(a.reason, b.reason))
	})
	return arcs
}

func (g *Graph[N]) edges(arcs []int32) []Edge[N] {
	if len(arcs) == 0 {
		return nil
	}
	edges := make([]Edge[N], len(arcs))
	for i, index := range arcs {
		a := &g.arcs[index]
		edges[i] = Edge[N]{From: g.vertices[a.from].node, To: g.vertices[a.to].node, Reason: a.reason, At: a.at}
	}
	return edges
}
