package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// The movedFrom of an include is written by the outer component, in its own terms, so the included one needs to
// know nothing of it. With `db` as the include:
//
//	[server]               server ─▶ db/server, if the included component has that name
//	[store]                store/* ─▶ db/*, where store was an include
//	[components.store]     all of an ordered component ─▶ db/*
//	{server: postgres}     postgres ─▶ db/server

// includeMoves evaluates those for the included component of the scope.
func (b *binder) includeMoves(s *scope) {
	p := s.in
	in := p.inclusion.by.include
	for _, written := range in.moves {
		name, ok := s.formerAddress(written.source)
		if !ok {
			continue
		}
		if ordered, whole := strings.CutPrefix(name.Text, "components."); whole && written.Text == "" {
			p.moveHere(move{from: addr.Address{Component: ordered}, at: name.At})
			continue
		}
		// A last slash says that it was an include.
		text, onlyWhole := strings.CutSuffix(name.Text, "/")
		m, problem := parseMove(spec.Name{Text: text, At: name.At})
		if problem != nil {
			problem.Warning = false
			s.report(*problem)
			continue
		}
		if m.from = p.outer().former(m.from); in.forEach != nil && written.source.Constant() && !m.from.Keyed {
			m.from = m.from.Instance(p.inclusion.key)
		}
		switch member := m.from.Member(); {
		case written.Text != "":
			if !b.moveInto(s, p, written.Text, m) {
				s.report(diag.Errorf(written.At, codeBadMove, "%s has no resource `%s` to move to", p.def.Name.Text, written.Text).
					Helpf("%s", suggest(written.Text, p.def.names[addr.Resource], "write `NAME IN THE INCLUDE: ITS OLD ADDRESS`")))
			}
		case onlyWhole || !b.moveInto(s, p, member, m) || p.def.included[member] == nil:
			m.orResource = !onlyWhole
			p.moveHere(m)
		}
	}
}

// former completes an address that a movedFrom of the component gives without a component.
func (p *placed) former(from addr.Address) addr.Address {
	if from.Component == "" {
		from.Component, from.Name = p.name, p.path+from.Name
	}
	return from
}

// moveHere takes all of a former include, or of an ordered component for an address without a name.
// A move from its own place is kept too: it moves nothing, but tells a plan that something was meant to stay.
func (p *placed) moveHere(m move) {
	m.to = p.address(addr.Whole, "")
	p.inclusion.movedFrom = append(p.inclusion.movedFrom, m)
}

// wholeAt is the Whole of the component that an include with this address has.
func wholeAt(a addr.Address) addr.Address {
	whole := addr.Address{Component: a.Component, Name: a.Name, Kind: addr.Whole}
	if a.Keyed {
		whole.Name += "[" + a.Key + "]"
	}
	if whole.Name != "" {
		whole.Name += "/"
	}
	return whole
}

// moveInto gives the move to what a component has under this name, or has renamed from it. It reports whether there is such a thing.
func (b *binder) moveInto(s *scope, p *placed, name string, m move) bool {
	target, problem := parseMove(spec.Name{Text: name})
	if problem != nil || target.from.Component != "" {
		return false
	}
	if steps := addr.Steps(target.from.Name); len(steps) > 0 {
		if whole := b.nodes[p.address(addr.Whole, steps[0]+"/")]; whole != nil {
			return b.moveInto(s, whole.owner, name[len(steps[0])+1:], m)
		}
		head, _, _ := strings.Cut(steps[0], "[")
		if p.def.included[head] != nil {
			return true // This stack leaves it out.
		}
	}
	to := p.former(target.from)
	if n := s.includeNamed(p, target.from.Name); n != nil {
		for _, key := range n.expansion.keys {
			each := m
			if n.include.forEach != nil && !to.Keyed && !m.from.Keyed {
				each.from = m.from.Instance(key)
			}
			if !to.Keyed || to.Key == key {
				n.expansion.instances[key].moveHere(each)
			}
		}
		return true
	}
	n := b.nodes[to.Node()]
	if i := slices.IndexFunc(p.def.resources, func(r *resource) bool {
		return n == nil && slices.ContainsFunc(r.movedFrom, func(own move) bool { return own.from == target.from.Node() })
	}); i >= 0 {
		n = b.nodes[p.address(addr.Resource, p.def.resources[i].Name.Text)]
	}
	switch {
	case n == nil:
		return b.moveDeeper(s, p, name, m)
	case to.Keyed:
		m.to = n.address.Instance(to.Key)
		b.instanceMoves[n] = append(b.instanceMoves[n], m)
	default:
		b.movesIn[n] = append(b.movesIn[n], m)
	}
	return true
}

// moveDeeper is moveInto for a name that the component has since moved into an include of its own.
func (b *binder) moveDeeper(s *scope, p *placed, name string, m move) bool {
	for _, in := range p.def.includes {
		for _, written := range in.moves {
			if in.forEach != nil || !written.source.Constant() || written.source.node.Value.Text() != name {
				continue
			}
			inner := s.includeNamed(p, in.Name.Text).expansion.instances[""]
			if inner == nil {
				return true // This stack leaves it out.
			}
			if !b.moveInto(s, inner, cmp.Or(written.Text, name), m) {
				inner.moveHere(m) // It is the former name of that include.
			}
			return true
		}
	}
	return false
}
