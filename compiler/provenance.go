package compiler

import (
	"encoding/hex"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// Provenance is what a plan needs to tell why a node changed.
type Provenance struct {
	// Inputs are the node's Influences, and digests of the expressions that it reads and that no value of those
	// stands for. These have the kinds "output", "expression" (of a param) and "secrets" (written in the node itself).
	Inputs []Influence
	// Deciders are those that a resource's when, forEach and key read.
	Deciders []Influence
}

// Provenance gives that of a resource, lookup, provider or include. What has left with an include has that of the include.
func (p *Program) Provenance(address addr.Address) Provenance {
	n := p.nodes[address.Node()]
	if n == nil {
		n = p.includeOf(address)
	}
	if n == nil {
		return Provenance{}
	}
	readers := []*node{n}
	if late := p.nodes[n.address.As(addr.Late)]; late != nil && n.resource != nil {
		readers = append(readers, late)
	}
	found := Provenance{Inputs: provenanceOf(readers), Deciders: provenanceOf([]*node{{reads: n.reads[:n.deciding]}})}
	if n.signature != nil && !n.absent && n.signature.print.hidesAnything() {
		found.Inputs = append(found.Inputs, n.written("secrets", n.signature.print))
	}
	return found
}

func provenanceOf(readers []*node) (inputs []Influence) {
	for _, n := range inputsOf(readers) {
		if n.output != nil {
			inputs = append(inputs, n.written("output", n.binding.print))
			continue
		}
		inputs = append(inputs, n.influence())
		if n.role == roleParam && n.binding != nil && !n.value.Known() {
			inputs = append(inputs, n.written("expression", n.binding.print))
		}
	}
	return inputs
}

func (n *node) written(kind string, print *fingerprint) Influence {
	digest := value.String(hex.EncodeToString(print.full[:16])).Marked(value.Marks{Secret: n.concealed || print.hidesAnything()})
	return Influence{Kind: kind, Component: n.owner.name, Name: n.pathName(), Value: digest}
}

// FeedsSecret reports whether a secret is made from the lookup's result, which nobody has marked as one.
func (p *Program) FeedsSecret(lookup addr.Address) bool {
	n := p.nodes[lookup]
	if n == nil {
		return false
	}
	for _, e := range p.Graph.Out(lookup) {
		if reader := p.nodes[e.To]; e.Reason == graph.Reference && reader != nil && reader.concealed {
			return true
		}
	}
	return n.feedsSecret
}
