package program

import (
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
)

// Need is something that is left out, and that a full apply would see to before a node.
// It passes along the graph's edges, and a preview refuses each change that it reaches.
type Need struct {
	Of addr.Address
	// Which completes "Of, which …".
	Which string
	reach reach
}

// reach says how far a need passes.
type reach uint8

const (
	// forValue passes only to what reads the value, or has a provider that does.
	forValue reach = iota
	// forObject passes to all that follows, up to an object that is left out and exists.
	forObject
	// forAll passes to all that follows.
	forAll
)

// need keeps one of each reach for each component, which is enough to say what to apply.
func (n *node) need(need Need) {
	if !slices.ContainsFunc(n.needs, func(has Need) bool { return has.reach == need.reach && has.Of.Component == need.Of.Component }) {
		n.needs = append(n.needs, need)
	}
}

func (n *node) inherit(from *node, why graph.Reason) {
	for _, need := range from.needs {
		if need.reach != forValue || why == graph.Reference || why == graph.Provider {
			n.need(need)
		}
	}
}

func (n *node) drop(r reach) {
	n.needs = slices.DeleteFunc(n.needs, func(need Need) bool { return need.reach == r })
}

// Needs are those of a node whose visit has begun.
func (w *Walk) Needs(a addr.Address) []Need {
	if n := w.nodes[a]; n != nil {
		return n.needs
	}
	return nil
}
