package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// move is an entry of a resource's movedFrom. The component of from is empty for the resource's own.
type move struct {
	from addr.Address
	at   diag.Span
	// to is the one instance that an entry with an expression is about.
	to addr.Address
	// orResource marks a former include that, as it is written, may as well have been a resource.
	orResource bool
}

// parseMove reads an entry of movedFrom. A diagnostic that is only a warning means that no object can have had that address.
func parseMove(name spec.Name) (move, *diag.Diagnostic) {
	const help = "write its old name, COMPONENT.NAME if it was in another component, INCLUDE/NAME if it was in an include, and NAME[KEY] for one instance"
	text := name.Text
	head, _, _ := strings.Cut(text, "[")
	own := !strings.Contains(head, ".")
	if own {
		text = "own." + text
	}
	from, err := addr.Parse(text)
	wrong := err != nil || from.Kind != addr.Resource
	// A segment with a colon is a package's child, which moves with its parent.
	if strings.ContainsAny(head, ":$") || wrong && strings.Contains(head, "/") || strings.ContainsAny(from.Member(), ":/$") {
		return move{}, new(warning(diag.Errorf(name.At, codeBadMove, "`%s` can never match: it is not the address of a resource", name.Text)).Helpf(help))
	}
	if wrong {
		return move{}, new(diag.Errorf(name.At, codeBadMove, "`%s` is not the address of a resource", name.Text).Helpf(help))
	}
	if own {
		from.Component = ""
	}
	return move{from: from, at: name.At}, nil
}

func (k *unit) moves(r *resource, where site) {
	for _, name := range r.MovedFrom {
		switch m, problem := parseMove(name); {
		case problem == nil:
			r.movedFrom = append(r.movedFrom, m)
		case problem.Warning:
			r.unmatchable = append(r.unmatchable, name.Text)
			fallthrough
		default:
			k.problems.Add(*problem)
		}
	}
	for _, n := range r.MovedFromEach {
		r.movedFromEach = append(r.movedFromEach, k.compile(n, where))
	}
}

// formerAddress evaluates an entry of movedFrom. Null and empty text name nothing.
func (s *scope) formerAddress(src *source) (spec.Name, bool) {
	switch text := s.typed(src, textType); {
	case text.Kind() == value.KindUnknown:
		s.mustBeKnown(src, "`movedFrom`")
	case text.IsSecret():
		s.report(diag.Errorf(src.node.At, codeBadMove, "an address cannot be secret").Helpf("make it from values that are not"))
	default:
		return spec.Name{Text: text.Text(), At: src.node.At}, text.Text() != ""
	}
	return spec.Name{}, false
}

// instanceMoves evaluates the entries of movedFrom that have expressions, for one instance.
func (s *scope) instanceMoves(instance addr.Address) (moves []move) {
	for _, src := range s.node.resource.movedFromEach {
		if name, ok := s.formerAddress(src); ok {
			if m, problem := parseMove(name); problem == nil {
				m.to = instance
				moves = append(moves, m)
			} else {
				problem.Warning = false
				s.report(*problem)
			}
		}
	}
	return moves
}

// resolveMoves makes sure that whatever is moved has left its old place, and has one new place.
func resolveMoves(b *binder) {
	type claim struct {
		by addr.Address
		at diag.Span
	}
	claims := map[addr.Address]claim{}
	take := func(from, by addr.Address, at diag.Span, exists bool) {
		switch first, claimed := claims[from]; {
		case exists && from.Keyed && b.evaluation.cell(b.nodes[from.Node()]).members.deferred:
			b.problems.Add(diag.Errorf(at, codeBadMove, "%s cannot move from %s, since only a run can tell whether %s still has that key", by, from, b.Stack).
				Helpf("for the apply that moves it, write out the items of the `forEach` of %s", from.Node()))
		case exists:
			b.problems.Add(diag.Errorf(at, codeBadMove, "%s cannot move from %s, which %s still has", by, from, b.Stack).
				Helpf("remove the old one, or remove `movedFrom`"))
		case claimed && first.by != by:
			b.problems.Add(diag.Errorf(at, codeBadMove, "both %s and %s move from %s", first.by, by, from).
				Notef(first.at, "%s says so here", first.by).Helpf("keep `movedFrom` on the one that takes it over"))
		default:
			claims[from] = claim{by, at}
		}
	}
	for _, n := range b.used {
		switch {
		case n.address.Kind == addr.Whole && n.name != "":
		case n.address.Kind == addr.Whole && n.owner.inclusion != nil:
			for _, m := range n.owner.inclusion.movedFrom {
				if whole := wholeAt(m.from); m.orResource && b.exists(m.from) {
					take(m.from, n.address, m.at, true)
				} else if whole != m.to {
					take(whole, n.address, m.at, b.nodes[whole] != nil)
				}
			}
		case n.address.Kind == addr.Whole:
			for _, name := range n.owner.order.movedFrom {
				take(addr.Address{Component: name.Text, Kind: addr.Whole}, n.address, name.At, b.placed[name.Text] != nil)
			}
		case n.address.Kind == addr.Resource && !n.absent:
			r := b.Resources[n.address]
			r.Unmatchable = n.resource.unmatchable
			for _, m := range slices.Concat(n.resource.movedFrom, b.movesIn[n]) {
				m.from = n.owner.former(m.from)
				take(m.from, n.address, m.at, b.exists(m.from))
				r.MovedFrom = append(r.MovedFrom, m.from)
			}
			slices.SortFunc(r.MovedFrom, addr.Compare)
			r.MovedFrom = slices.Compact(r.MovedFrom)
			for _, m := range b.instanceMoves[n] {
				if m.from = n.owner.former(m.from); m.from != m.to {
					take(m.from, m.to, m.at, b.hasInstance(m.from))
					r.InstanceMoves = append(r.InstanceMoves, [2]addr.Address{m.from, m.to})
				}
			}
		}
	}
}

// exists reports whether the stack has the instance or, for an address without a key, the resource.
func (b *binder) exists(a addr.Address) bool {
	n := b.nodes[a.Node()]
	return n != nil && !n.absent && (!a.Keyed || b.hasInstance(a))
}

func (b *binder) hasInstance(a addr.Address) bool {
	n := b.nodes[a.Node()]
	if n == nil || n.absent || a.Keyed != (n.resource.forEach != nil) {
		return false
	}
	m := b.evaluation.cell(n).members
	return m.deferred || slices.ContainsFunc(m.items, func(it item) bool { return it.key == a.Key })
}
