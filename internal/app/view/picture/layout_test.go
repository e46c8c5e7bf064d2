package picture

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

func overlap(a, b rect) bool {
	const slack = 0.5
	return a.x+slack < b.x+b.w && b.x+slack < a.x+a.w && a.y < b.y+b.h && b.y < a.y+a.h
}

// Nodes fall into components at random, so most of these components refer to each other.
func TestNothingOverlaps(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		g := &plan.Graph{}
		for i := range 2 + random.IntN(20) {
			component := fmt.Sprintf("c%0*d", 1+int(seed%3)*12, random.IntN(4))
			g.Nodes = append(g.Nodes, plan.Node{Address: fmt.Sprintf("%s.r%0*d", component, random.IntN(20), i), Component: component})
			for range min(i, random.IntN(3)) {
				reason := []string{"reference", "deleteEarly"}[random.IntN(2)]
				g.Edges = append(g.Edges, plan.Edge{From: g.Nodes[random.IntN(i)].Address, To: g.Nodes[i].Address, Reason: reason})
			}
		}
		l, err := New("", g).layOut()
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for name, rects := range map[string][]rect{"nodes": l.nodes, "boxes": l.boxes} {
			for i, a := range rects {
				for _, b := range rects[:i] {
					if overlap(a, b) {
						t.Errorf("seed %d: the %s %v and %v overlap", seed, name, a, b)
					}
				}
			}
		}
		for _, r := range l.routes {
			var swept []rect
			for i, hop := range r {
				start := rect{x: hop.from.X, y: hop.from.Y}
				if swept = append(swept, start.union(rect{x: hop.to.X, y: hop.to.Y})); i > 0 {
					swept = append(swept, start.union(rect{x: r[i-1].to.X, y: r[i-1].to.Y}))
				}
			}
			for _, area := range swept {
				for _, node := range l.nodes {
					if overlap(area, node) {
						t.Errorf("seed %d: an edge crosses the node at %v", seed, node)
					}
				}
			}
		}
	}
}
