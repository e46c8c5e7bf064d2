// Package explain says what a stack holds and in which order, from its Program alone.
package explain

import (
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
)

type edge = graph.Edge[addr.Address]

// showing says what becomes of a node when a graph is cut down to what people want to see.
type showing uint8

const (
	// bridged nodes are left out, and what they follow passes on to their dependents.
	bridged showing = iota
	shown
	// dropped nodes are left out with their edges.
	dropped
)

// mostBridged is how many sources a node may pass on. One with more is shown after all,
// since a value that many feed and many read would otherwise join all pairs.
const mostBridged = 16

// outline is a graph without the nodes that only carry values.
type outline struct {
	// nodes are in an order in which they may run.
	nodes []addr.Address
	into  map[addr.Address][]edge
}

func newOutline(g *graph.Graph[addr.Address], show func(addr.Address) showing) outline {
	sorted, _ := g.Sort() // a Program has no cycle
	modes := make(map[addr.Address]showing, len(sorted))
	// A node that leads to nothing shown need not be bridged, however much it reads.
	for _, a := range slices.Backward(sorted) {
		mode := show(a)
		if mode == bridged && !slices.ContainsFunc(g.Out(a), func(e edge) bool { return modes[e.To] != dropped }) {
			mode = dropped
		}
		modes[a] = mode
	}

	o := outline{into: map[addr.Address][]edge{}}
	for _, a := range sorted {
		if modes[a] == dropped {
			continue
		}
		o.into[a] = o.sources(g.In(a), modes)
		if modes[a] == shown || len(o.into[a]) > mostBridged {
			modes[a], o.nodes = shown, append(o.nodes, a)
		}
	}
	return o
}

// sources leads edges back to shown nodes. A bridged edge is a reference only if all of its hops are.
func (o outline) sources(in []edge, modes map[addr.Address]showing) []edge {
	var edges []edge
	seen := map[edge]bool{}
	add := func(e edge) {
		if key := (edge{From: e.From, Reason: e.Reason}); !seen[key] {
			seen[key], edges = true, append(edges, e)
		}
	}
	for _, e := range in {
		if modes[e.From] == shown {
			add(e)
		}
	}
	for _, e := range in {
		if modes[e.From] != bridged {
			continue
		}
		for _, far := range o.into[e.From] {
			if far.To = e.To; far.Reason == graph.Reference || e.Reason != graph.Reference {
				far.Reason, far.At = e.Reason, e.At
			}
			add(far)
		}
	}
	slices.SortStableFunc(edges, func(x, y edge) int { return addr.Compare(x.From, y.From) })
	return edges
}
