package compiler

import (
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/spec"
)

// evaluateKnown runs the stack's own evaluator with every resource and lookup unknown.
// So what is checked and linked cannot differ from what is evaluated later.
//
//	b.used ─▶ evaluate each node ─┬─▶ n.problems   its mistakes, which `check` reports
//	   ▲                          └─▶ n.links      what it read, which become the graph's edges
//	   └── a provider, or a lookup of the platform, that a link leads to
//
// Providers and the platform's lookups join a stack only in that way, so one that nothing uses needs no
// plugin and no credentials.
func evaluateKnown(b *binder) {
	// A var that an order sets is checked even if nothing reads it.
	for _, name := range sortedKeys(b.vars) {
		if n := b.vars[name]; n.untrusted {
			b.evaluation.cell(n)
		}
	}
	checked := map[*node]bool{}
	// The list grows as nodes turn out to need providers.
	for i := 0; i < len(b.used); i++ {
		n := b.used[i]
		b.checkOnce(n, checked)
		for _, l := range n.links {
			if l.from.onDemand() && !l.relayed {
				b.use(l.from)
			}
		}
		if n.address.Kind != addr.Resource || !n.signature.packaged {
			continue
		}
		// Nobody knows yet which packages the children of a package's component are of, so it is offered every provider.
		providers, undecided := b.catalog.childProviders(n.resource)
		if len(undecided) > 0 {
			n.problems.Add(undecidedChildren(n.resource, undecided))
		}
		described := b.Resources[n.address]
		described.Declared = undecided
		for _, p := range providers {
			described.Declared = append(described.Declared, p.pkg.Name)
			provider := b.nodes[p.address(n.owner)]
			named := p.Text == n.resource.Provider.Text
			if named { // it was asked for, so a cycle is an error and no reason to leave it out
				b.evaluation.scope(n).follow(provider, graph.Provider, n.resource.Provider.At)
			}
			if named || b.configurable(provider, checked, map[*node]bool{}) {
				b.use(provider)
				b.offers = append(b.offers, offer{provider, n})
			}
		}
	}
}

// configurable is false for a provider, or a lookup behind it, that reads a component which the stack lacks.
func (b *binder) configurable(n *node, checked, seen map[*node]bool) bool {
	if !n.onDemand() || seen[n] {
		return true
	}
	seen[n] = true
	b.checkOnce(n, checked)
	return !slices.ContainsFunc(n.problems, isNotOrdered) &&
		!slices.ContainsFunc(n.links, func(l link) bool { return !l.relayed && !b.configurable(l.from, checked, seen) })
}

func (b *binder) checkOnce(n *node, checked map[*node]bool) {
	if checked[n] {
		return
	}
	checked[n] = true
	s := b.evaluation.scope(n)
	switch n.address.Kind {
	case addr.Resource:
		b.checkResource(s)
	case addr.Lookup:
		b.checkLookup(s)
	case addr.Provider:
		s.config()
		if !s.e.rehearsal && !slices.ContainsFunc(s.problems, isNotOrdered) {
			_, problems := b.evaluateCredentials(n.provider)
			s.report(problems...)
		}
	case addr.Entry:
		s.dependOn(n.frame.dependsOn)
		if w := n.frame.wait; w != nil {
			s.pause(w.beforeCreate)
		}
	case addr.Whole:
		if w := n.frame.wait; n.absent {
			b.checkAbsentInclude(s)
		} else if w != nil {
			s.pause(w.afterCreate)
			s.pause(w.beforeDelete)
		}
		if n.name == "" && n.owner.inclusion != nil && !s.e.rehearsal {
			b.includeMoves(s)
		}
	case addr.Late: // checked with its resource
	default:
		b.evaluation.cell(n)
		if n.output != nil {
			s.dependOn(n.output.dependsOn)
		}
	}
	n.problems.Add(s.problems...)
}

// sign finds the signature of a resource or lookup, and links it to its provider. For one that is switched off
// it does without the schema, so that the provider's plugin is not needed.
func (b *binder) sign(s *scope, t *target, token spec.Name) {
	n := s.node
	n.signature = t.signature(!n.absent && s.e.typing() || s.e.inspecting)
	if n.resource != nil && len(n.owner.inherited()) > 0 {
		n.signature = new(*n.signature)
		if n.signature.setPatches(n.patches()); !n.signature.unseen {
			b.catalog.hideLines(n.signature.print)
		}
	}
	s.report(n.signature.problems...)
	if t.provider != nil && !n.absent {
		s.follow(b.nodes[t.provider.address(n.owner)], graph.Provider, token.At)
	}
	s.relayed = n.absent
}

func (b *binder) checkResource(s *scope) {
	n, r := s.node, s.node.resource
	c := s.e.cell(n)
	n.absent, n.deciding, s.among = len(c.members.items) == 0, len(n.reads), c.members
	b.sign(s, r.target, r.Type)
	s.dependOn(r.dependsOn)
	described := &Resource{
		Address: n.address, At: n.at, Type: r.Type.Text, Token: n.signature.token, Provider: r.provider.address(n.owner),
		Packaged: n.signature.packaged, Absent: n.absent, Outputs: n.signature.outputs,
		Definition: n.signature.print.String(), HasWait: r.wait != nil, Inputs: n.signature.inputs,
		Repeated: r.forEach != nil, Adopts: r.adopt != nil,
	}
	for _, late := range r.late {
		described.Late = append(described.Late, late.path)
	}
	b.Resources[n.address] = described

	if n.absent {
		b.relay(s)
		// serial and deleteEarly still apply when the last instance is deleted, so they are evaluated. But they
		// may read what a stack without the resource lacks, so their mistakes are dropped.
		defer func(before int) { s.problems = s.problems[:before] }(len(s.problems))
	}
	if described.Serial, described.Rolling = s.serial(); described.Rolling {
		s.checkRolling(r)
	}
	described.DeleteEarly = s.isSet(r.deleteEarly, "`deleteEarly`")
	s.describeDurings(described)
	s.blinded += c.blinded
	for _, m := range c.members.items {
		s.each = m.each
		instance, _ := s.instance(m)
		if described.DuringByKey != nil {
			described.DuringByKey[m.key] = s.duringsOf(m)
		}
		if moves := s.instanceMoves(instance.Address); len(moves) > 0 && !c.members.deferred {
			b.instanceMoves[n] = append(b.instanceMoves[n], moves...)
		}
		described.LocalPaths = append(described.LocalPaths, shape.LocalPaths(n.signature.token, instance.Properties)...)
		if len(r.late) > 0 {
			s.late()
		}
		if s.failed() {
			// Further instances would most likely repeat the mistake, and may be many.
			if s.problems = s.problems.Distinct(); len(c.members.items) > manyInstances {
				break
			}
		}
	}
}

const manyInstances = 100

// relay links a resource that has no instance, so that its dependents still follow what it would have followed.
func (b *binder) relay(s *scope) {
	n, r := s.node, s.node.resource
	s.relayRepetition(r.repetition, r.early, r.adopt)
	for _, p := range n.patches() {
		if p.matchesType(n.signature.token) {
			b.matches[p] = false
		}
	}
}
