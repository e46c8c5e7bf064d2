package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/addr"
	"github.com/platc/platc/internal/diag"
	"github.com/platc/platc/spec"
)

// move is an entry of a resource's movedFrom. Its component is empty for the resource's own.
type move struct {
	from addr.Address
	at   diag.Span
}

func (k *unit) moves(names []spec.Name) []move {
	var moves []move
	for _, name := range names {
		text := name.Text
		head, _, _ := strings.Cut(text, "[")
		own := !strings.Contains(head, ".")
		if own {
			text = "own." + text
		}
		from, err := addr.Parse(text)
		if err != nil || from.Kind != addr.Resource {
			k.problems.Add(diag.Errorf(name.At, codeBadMove, "`%s` is not the address of a resource", name.Text).
				Helpf("write its old name, or COMPONENT.NAME if it was in another component"))
			continue
		}
		if own {
			from.Component = ""
		}
		moves = append(moves, move{from, name.At})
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
		switch n.address.Kind {
		case addr.Whole:
			for _, name := range n.owner.order.movedFrom {
				take(addr.Address{Component: name.Text, Kind: addr.Whole}, n.address, name.At, b.placed[name.Text] != nil)
			}
		case addr.Resource:
			r := b.Resources[n.address]
			for _, m := range n.resource.movedFrom {
				m.from.Component = cmp.Or(m.from.Component, n.owner.name)
				if !n.absent {
					take(m.from, n.address, m.at, b.exists(m.from))
					r.MovedFrom = append(r.MovedFrom, m.from)
				}
			}
			slices.SortFunc(r.MovedFrom, addr.Compare)
			r.MovedFrom = slices.Compact(r.MovedFrom)
		default:
		}
	}
}

func (b *binder) exists(a addr.Address) bool {
	n := b.nodes[a.Node()]
	if n == nil || n.absent {
		return false
	}
	m := b.evaluation.cell(n).members
	return !a.Keyed || n.resource.forEach != nil && (m.deferred || slices.ContainsFunc(m.items, func(it item) bool { return it.key == a.Key }))
}
