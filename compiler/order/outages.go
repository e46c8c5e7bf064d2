package order

import (
	"cmp"
	"slices"

	"github.com/platc/platc/graph"
)

// outage is a stretch of an apply in which something is held. It has the steps that can only run there, and no
// others: those that follow a hold and that a restore needs. All else runs before it or after it.
//
//	update image ──────────────────────────┐
//	╭──────────────────────────────────────▼─────╮
//	│ hold vm ─▶ delete disk ─▶ update boot ─▶ restore vm ─▶ update monitor
//	╰────────────────────────────────────────────╯
//
// Most outages have one window. Windows share one where each needs a step under the other's hold.
type outage struct {
	vertices []int // sorted
	windows  []window
	// inherited marks the outage that an earlier apply began. It has all that its restores need.
	inherited bool
}

// findOutages finds them as the cycles that arise when each restore leads back to its hold.
// An inherited window leads back to the start of the apply, which comes before everything.
func (c *cutter) findOutages() []*outage {
	if len(c.windows) == 0 {
		return nil
	}
	g, start := graph.New(cmp.Compare[int]), len(c.vertices)
	for v, edges := range c.incoming {
		for _, e := range edges {
			g.AddEdge(graph.Edge[int]{From: e.From, To: v})
		}
		if len(edges) == 0 {
			g.AddEdge(graph.Edge[int]{From: start, To: v})
		}
	}
	for _, w := range c.windows {
		if w.inherited {
			w.open = start
		}
		g.AddEdge(graph.Edge[int]{From: w.close, To: w.open})
	}
	var all []*outage
	tangles, byTangle := g.Tangles(), map[int]*outage{}
	for _, w := range c.windows {
		tangle := tangles[w.close]
		if byTangle[tangle] == nil {
			byTangle[tangle] = &outage{inherited: tangle == tangles[start]}
			all = append(all, byTangle[tangle])
		}
		byTangle[tangle].windows = append(byTangle[tangle].windows, w)
	}
	for _, v := range c.sorted {
		if o := byTangle[tangles[v]]; o != nil {
			o.vertices = append(o.vertices, v)
		}
	}
	return all
}

// unshareWaits reports whether it has given a delete a beforeDelete of its own. A shared one makes each delete wait
// for all that the others follow, so within an outage only the triggers of the same windows may share.
func (c *cutter) unshareWaits() (fresh bool) {
	for _, o := range c.outages {
		var holds map[int][]int // by trigger
		for _, v := range o.vertices {
			at := c.vertices[v]
			if at.run != deleting || c.idle[v] || len(at.steps[0].Changes) < 2 {
				continue
			}
			if holds == nil {
				holds = o.holdsByTrigger()
			}
			var first []int
			for _, i := range at.steps[0].Changes {
				own := holds[c.removals[i]]
				if first == nil {
					first = own
				}
				if own == nil || !slices.Equal(own, first) {
					fresh = choose(c.alone, i) || fresh
				}
			}
		}
	}
	return fresh
}

func (o *outage) holdsByTrigger() map[int][]int {
	holds := map[int][]int{}
	for _, w := range o.windows {
		for _, v := range w.triggers {
			holds[v] = append(holds[v], w.open)
		}
	}
	return holds
}
