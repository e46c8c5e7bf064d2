package preview

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/addr"
)

// An entry follows its object. Where the spec drops an object at one address and asks for the same one at another,
// a create and a delete would end with the object gone. So the entry is moved, and the preview runs again.

// origin is where a moved entry was when the state was read.
type origin struct {
	ledger.Place
	typ string
}

// rehome moves entries, and remembers where each came from.
func (a *adjustments) rehome(state *ledger.Ledger, asked map[resource.URN]ledger.Home) bool {
	if len(asked) == 0 {
		return false
	}
	before := maps.Clone(a.origins)
	for _, e := range state.Entries {
		if _, moved := before[e.URN]; !moved {
			before[e.URN] = origin{e.Place, string(e.Type)}
		}
	}
	homes := state.Rehome(asked)
	for from := range homes {
		delete(a.origins, from)
	}
	for from, home := range homes {
		a.origins[home.URN] = before[from]
	}
	return true
}

// followTypes moves the entries whose resource is now declared by another name for its type, such as a later apiVersion.
func followTypes(s *stack.Stack, state *ledger.Ledger, a *adjustments) {
	homes := map[resource.URN]ledger.Home{}
	for _, e := range state.Entries {
		declared := s.Program.Resources[e.Owner.Node()]
		if declared == nil || declared.Absent || declared.Token == string(e.Type) || e.Role != ledger.Object || e.Delete || e.Child || a.scope.Omits(e.Owner) {
			continue
		}
		if urn := state.URN(e.Owner, declared.Token); state.Live(urn) == nil && s.SameKind(string(e.Type), declared.Token) {
			homes[e.URN] = ledger.Home{Place: e.Place, URN: urn}
		}
	}
	a.rehome(state, homes)
}

func (d *dryRun) homeOf(o *outcome) ledger.Home {
	home := ledger.Home{Place: o.place, URN: o.last.URN}
	for parent := d.outcomes[o.last.New.Parent]; parent.registered(); parent = d.outcomes[parent.last.New.Parent] {
		home.Ancestors = append(home.Ancestors, parent.last.URN)
	}
	return home
}

// givesUp reports whether an entry's address is done with its object: it has left the spec, or gets one of another name.
func (d *dryRun) givesUp(inv *stack.Inventory, e *ledger.Entry) bool {
	if o := d.outcomes[e.URN]; !e.Delete && o.registered() && o.creates() {
		planned := d.planned(o)
		return planned.IsNamed() && !slices.Contains(inv.Same(nil, planned), e)
	}
	return !e.Delete && d.goes(e)
}

// followObjects moves each entry whose object is given up to the address that would create or adopt it.
// It reports whether the preview must run again.
func (d *dryRun) followObjects() (again bool, err error) {
	inv, homes := d.inventory(), map[resource.URN]ledger.Home{}
	claim := func(o *outcome, same []*ledger.Entry) bool {
		for _, e := range same {
			if !d.learnt.followed[e] && d.givesUp(inv, e) {
				homes[e.URN], d.learnt.followed[e] = d.homeOf(o), true
				return true
			}
		}
		return false
	}
	for _, o := range d.creations() {
		urn, same := o.last.URN, inv.Same(nil, d.planned(o))
		switch own := d.state.Existing(urn); {
		case !slices.Contains(same, own):
			claim(o, same)
		case o.last.New.Provider != own.Provider:
		case o.last.New.RetainOnDelete && !own.RetainOnDelete:
			// An object that keeps its name and must not be deleted can only be updated. See engine.Run's Retains.
			own.RetainOnDelete, again = true, true
		case o.deletedAt == 0 && !d.createsFirst(urn) && !d.learnt.deleteFirst[urn]:
			// Its replacement has its name, so the two cannot stand side by side.
			d.learnt.deleteFirst[urn], again = true, true
		}
	}
	err = d.followAdopted(inv, claim)
	return d.learnt.rehome(d.state, homes) || again || d.passOnAdoption(inv), err
}

// createsFirst reports whether the spec asks for that of a resource's replacement.
func (d *dryRun) createsFirst(urn resource.URN) bool {
	goal := d.goals[urn]
	return goal != nil && goal.Options.DeleteBeforeReplace != nil && !*goal.Options.DeleteBeforeReplace
}

// move makes the moves that the spec declares.
func (a *adjustments) move(state *ledger.Ledger, moves map[addr.Address]addr.Address) {
	for urn, place := range state.Move(moves) {
		a.origins[urn] = origin{place, string(urn.Type())}
	}
}
