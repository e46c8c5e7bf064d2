package graph

import "gonum.org/v1/gonum/graph/topo"

// Tangles numbers, from 1, each group of two or more nodes that all lead to each other. Other nodes are left out.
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
