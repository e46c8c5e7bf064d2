package order

import (
	"cmp"
	"maps"
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/diag"
)

const codeContradiction diag.Code = "order-conflict"

// resolve breaks cycles at their weakest edges, and gives the indexes of those.
func (b *builder) resolve() (map[int]bool, error) {
	dropped := map[int]bool{}
	g := b.graph(dropped)
	for cycles := g.Cycles(); len(cycles) > 0; cycles = g.Cycles() {
		parallel := b.parallelEdges(dropped)
		for _, cycle := range cycles {
			weakest, least := [2]int{}, binding
			for _, e := range cycle {
				pair := [2]int{e.From, e.To}
				if s := b.strongest(parallel[pair]); s < least {
					weakest, least = pair, s
				}
			}
			if least == binding {
				return nil, diag.List{b.contradiction(cycle)}
			}
			for _, i := range parallel[weakest] {
				dropped[i] = true
			}
		}
		g = b.graph(dropped)
	}
	// An edge may have given way in a cycle that a later drop would have broken too.
	for _, i := range slices.SortedFunc(maps.Keys(dropped), func(i, j int) int {
		return cmp.Or(cmp.Compare(b.edges[j].strength, b.edges[i].strength), cmp.Compare(i, j))
	}) {
		if e := b.edges[i]; g.Path(e.To, e.From) == nil {
			g.AddEdge(e.Edge)
			delete(dropped, i)
		}
	}
	return dropped, nil
}

func (b *builder) graph(dropped map[int]bool) *graph.Graph[int] {
	g := graph.New(cmp.Compare[int])
	for v := range b.vertices {
		g.AddNode(v)
	}
	for i, e := range b.edges {
		if !dropped[i] {
			g.AddEdge(e.Edge)
		}
	}
	return g
}

func (b *builder) parallelEdges(dropped map[int]bool) map[[2]int][]int {
	parallel := map[[2]int][]int{}
	for i, e := range b.edges {
		if !dropped[i] {
			pair := [2]int{e.From, e.To}
			parallel[pair] = append(parallel[pair], i)
		}
	}
	return parallel
}

func (b *builder) strongest(edges []int) strength {
	var s strength
	for _, i := range edges {
		s = max(s, b.edges[i].strength)
	}
	return s
}

var because = map[graph.Reason]string{
	graph.Removed:     "what depended on a resource is deleted or updated before that resource is deleted",
	graph.DeleteEarly: "deleteEarly",
	graph.Replace:     "the two halves of a replacement",
}

func (b *builder) contradiction(cycle []graph.Edge[int]) diag.Diagnostic {
	d := diag.Errorf(diag.Span{}, codeContradiction, "the ordering rules contradict each other for these changes")
	for _, e := range cycle {
		if e.Reason == "" {
			continue
		}
		if d.At.File == "" {
			d.At = e.At
		}
		why := cmp.Or(because[e.Reason], string(e.Reason))
		d = d.Notef(e.At, "%s comes before %s: %s", b.vertices[e.From].label, b.vertices[e.To].label, why)
	}
	return d.Helpf("make the change in two applies, removing the dependents first; or set `deleteEarly` on every resource that is deleted on this path")
}
