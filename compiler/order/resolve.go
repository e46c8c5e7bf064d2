package order

import (
	"cmp"
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/diag"
)

const codeContradiction diag.Code = "order-conflict"

// resolve gives the indexes of the edges that give way. It keeps edges from the strongest down, each unless
// it would close a cycle, so none gives way without need.
func (b *builder) resolve() (dropped map[int]bool, err error) {
	tangles := b.graph(nil).Tangles()
	if dropped = b.scatter(tangles); len(dropped) > 0 {
		return dropped, nil
	}
	var contested []int
	for i, e := range b.edges {
		if tangles[e.From] != 0 && tangles[e.From] == tangles[e.To] {
			contested = append(contested, i)
		}
	}
	slices.SortStableFunc(contested, func(i, j int) int { return cmp.Compare(b.edges[j].strength, b.edges[i].strength) })
	kept := graph.New(cmp.Compare[int])
	for ; len(contested) > 0 && b.edges[contested[0]].strength == binding; contested = contested[1:] {
		kept.AddEdge(b.edges[contested[0]].Edge)
	}
	if cycles := kept.Cycles(); len(cycles) > 0 {
		return nil, diag.List{b.contradiction(cycles[0])}
	}
	// Edges are only added, so what a vertex is found to lead to stays true. The many edges from the triggers
	// to one holder so need one walk.
	var start int
	var reached map[int]bool
	for _, i := range contested {
		e := b.edges[i].Edge
		if e.To != start || !reached[e.From] {
			if kept.Path(e.To, e.From) == nil {
				kept.AddEdge(e)
				continue
			}
			if start, reached = e.To, nil; i+1 < len(b.edges) && b.edges[i+1].To == start {
				reached = kept.Descendants(start)
			}
		}
		dropped[i] = true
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
