package graph

import (
	"slices"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/graph/traverse"
)

// Sort lists the nodes so that every edge points forward. It gives nil and false if there is a cycle.
func (g *Graph[N]) Sort() ([]N, bool) {
	if slices.ContainsFunc(g.arcs, func(a arc) bool { return a.from == a.to }) {
		return nil, false
	}
	sorted, err := topo.SortStabilized(view[N]{g: g}, func(nodes []gonum.Node) {
		slices.SortFunc(nodes, func(a, b gonum.Node) int { return g.compareIDs(int32(a.ID()), int32(b.ID())) })
	})
	if err != nil {
		return nil, false
	}
	nodes := make([]N, len(sorted))
	for i, n := range sorted {
		nodes[i] = g.vertices[n.ID()].node
	}
	return nodes, true
}

// cycleStarts bounds the search for the shortest cycle, which would be quadratic in a huge tangle.
const cycleStarts = 128

// Cycles gives one shortest cycle for each strongly connected part.
// In a very large part it is the shortest through one of the part's first nodes.
func (g *Graph[N]) Cycles() [][]Edge[N] {
	var cycles [][]Edge[N]
	for _, part := range topo.TarjanSCC(view[N]{g: g}) {
		if id := int32(part[0].ID()); len(part) == 1 && !g.joined(id, id) {
			continue
		}
		ids := make([]int32, len(part))
		inside := make(map[int32]bool, len(part))
		for i, n := range part {
			ids[i] = int32(n.ID())
			inside[ids[i]] = true
		}
		slices.SortFunc(ids, g.compareIDs)
		var best []int32
		for _, id := range ids[:min(len(ids), cycleStarts)] {
			if cycle := g.shortest(id, id, inside); best == nil || len(cycle) < len(best) {
				best = cycle
			}
		}
		cycles = append(cycles, g.edges(best))
	}
	slices.SortFunc(cycles, func(a, b []Edge[N]) int { return g.compare(a[0].From, b[0].From) })
	return cycles
}

// Tangles gives a number above 0 to each group of two or more nodes that all lead to each other. Other nodes are left out.
func (g *Graph[N]) Tangles() map[N]int {
	tangles := map[N]int{}
	for i, part := range topo.TarjanSCC(view[N]{g: g}) {
		for _, n := range part {
			if len(part) > 1 {
				tangles[g.vertices[n.ID()].node] = i + 1
			}
		}
	}
	return tangles
}

// Path is a shortest path of at least one edge, or nil.
func (g *Graph[N]) Path(from, to N) []Edge[N] {
	if !g.Has(from) || !g.Has(to) {
		return nil
	}
	return g.edges(g.shortest(g.ids[from], g.ids[to], nil))
}

// shortest searches breadth first, within inside unless that is nil.
// gonum's search cannot come back to its start, and its paths do not say which arc was taken.
func (g *Graph[N]) shortest(from, to int32, inside map[int32]bool) []int32 {
	via := map[int32]int32{from: none}
	for queue := []int32{from}; len(queue) > 0; queue = queue[1:] {
		for _, index := range g.sorted(g.vertices[queue[0]].out) {
			next := g.arcs[index].to
			if next == to {
				var path []int32
				for ; index != none; index = via[g.arcs[index].from] {
					path = append(path, index)
				}
				slices.Reverse(path)
				return path
			}
			if _, seen := via[next]; !seen && (inside == nil || inside[next]) {
				via[next] = index
				queue = append(queue, next)
			}
		}
	}
	return nil
}

// Ancestors are the nodes from which a path leads to n. They include n only if it is on a cycle.
func (g *Graph[N]) Ancestors(n N) map[N]bool { return g.reach(n, true) }

// Descendants are the nodes to which a path leads from n. They include n only if it is on a cycle.
func (g *Graph[N]) Descendants(n N) map[N]bool { return g.reach(n, false) }

func (g *Graph[N]) reach(n N, backward bool) map[N]bool {
	found := map[N]bool{}
	if id, ok := g.ids[n]; ok {
		walk := traverse.BreadthFirst{Traverse: func(e gonum.Edge) bool {
			found[g.vertices[e.To().ID()].node] = true
			return true
		}}
		walk.Walk(view[N]{g: g, backward: backward}, simple.Node(id), nil)
	}
	return found
}
