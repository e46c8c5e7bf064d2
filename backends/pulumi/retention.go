package pulumi

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// The engine only forgets an entry that has RetainOnDelete, and leaves its object. This file sets that
// on every entry whose object must stay: because the spec says so, or because another address has it too.

// replaced reports whether the plan gives the entry's address a new object.
func (v *survey) replaced(e *ledger.Entry) bool {
	o := v.outcomes[e.URN]
	return !e.Delete && o.registered() && o.last.Op == deploy.OpCreateReplacement
}

// ends reports whether the plan is done with the entry's object.
func (v *survey) ends(e *ledger.Entry) bool { return v.goes(e) || v.replaced(e) }

// retainAsDeclared heeds a retainOnDelete that comes with the very change that would delete the object.
func (f *findings) retainAsDeclared() {
	for _, e := range f.state.Entries {
		switch o := f.outcomes[e.URN]; {
		case !e.IsReal() || e.RetainOnDelete || !f.ends(e):
		case o.registered():
			e.RetainOnDelete = o.last.New.RetainOnDelete
		default:
			e.RetainOnDelete = f.stack.program.Retains(e.Owner, string(e.Type), visible(e.Inputs))
		}
	}
}

// retainShared forgets an entry whose object another address keeps, and warns of what it cannot be sure of.
func (f *findings) retainShared() {
	inv := f.inventory()
	wanted := f.warnOfTwins(inv)
	for _, urn := range slices.Sorted(maps.Keys(f.outcomes)) {
		if o := f.outcomes[urn]; o.imported != nil && f.goals[urn] != nil {
			surely, perhaps := inv.adopted(f.goals[urn].Adopt, objectOf(o.imported.New, f.siteOf(o)))
			for _, e := range slices.Concat(surely, perhaps) {
				if f.goes(e) && !e.RetainOnDelete {
					e.RetainOnDelete = true
					f.notice(plan.Warning, kindIdentity, e.Address, "if they are two objects, delete the old one by hand",
						"%s may be the object that %s adopts, so it is only forgotten", e.Address, o.place.Address)
				}
			}
		}
	}
	deletesFirst := func(e *ledger.Entry) bool { return f.replaced(e) && f.outcomes[e.URN].deletedAt > 0 }
	// Of twins that all go, the first in the state is deleted. It is the one that goes last.
	deleted := map[*ledger.Entry]bool{}
	for _, e := range inv.entries {
		if e.RetainOnDelete || !f.ends(e) {
			continue
		}
		keeps := func(twin *ledger.Entry) bool {
			return !f.ends(twin) || !deletesFirst(e) && (twin.RetainOnDelete || deleted[twin] || deletesFirst(twin))
		}
		if e.RetainOnDelete = wanted[e] && !deletesFirst(e) || slices.ContainsFunc(inv.twins(e), keeps); !e.RetainOnDelete {
			deleted[e] = true
			f.suspectNamesakes(inv, e)
		}
	}
}

// warnOfTwins warns where two addresses will have one object. It gives the entries whose object is to be created again.
func (f *findings) warnOfTwins(inv *inventory) (wanted map[*ledger.Entry]bool) {
	warn := func(address, other string) {
		f.notice(plan.Warning, kindIdentity, address, "declare it once; removing one of the two only forgets it", "%s and %s are one object", other, address)
	}
	earlier := map[*ledger.Entry]bool{}
	for _, e := range slices.SortedFunc(slices.Values(inv.entries), byAddress) {
		if f.ends(e) {
			continue
		}
		twins := slices.DeleteFunc(inv.twins(e), func(twin *ledger.Entry) bool { return !earlier[twin] })
		if earlier[e] = true; len(twins) > 0 {
			warn(e.Address, slices.MinFunc(twins, byAddress).Address)
		}
	}
	wanted = map[*ledger.Entry]bool{}
	planned := rules.NewIndex[string](f.stack.aliases)
	for _, o := range f.creations() {
		object := f.planned(o)
		others := planned.Same(o.place.Address, object)
		planned.Add(o.place.Address, object)
		for _, e := range inv.Same(nil, object) {
			if wanted[e] = true; !f.ends(e) {
				others = append(others, e.Address)
			}
		}
		if len(others) > 0 {
			warn(o.place.Address, slices.Min(others))
		}
	}
	return wanted
}

// suspectNamesakes has the objects that share the id of a deleted one read back after the apply.
func (f *findings) suspectNamesakes(inv *inventory, deleted *ledger.Entry) {
	var addresses []string
	for _, e := range inv.SameID(inv.objects[deleted]) {
		if !f.ends(e) {
			addresses, f.suspects[e.URN] = append(addresses, e.Address), suspicion{of: deleted.Address, sharesID: true}
		}
	}
	if slices.Sort(addresses); len(addresses) > 0 {
		f.notice(plan.Warning, kindIdentity, deleted.Address, "platc reads back what stays, and fails if it is gone; `retainOnDelete: true` only forgets the old object",
			"the object of %s is deleted, and has the same id as that of %s", deleted.Address, words.Few(addresses, 5))
	}
}

// spareSurvivors is retainShared for the moment before a delete, when the new objects exist and have ids.
// Only then does it show that a renamed grant, say, was created as the very object that is about to be deleted.
func (x *execution) spareSurvivors(state *ledger.Ledger, doomed []*ledger.Entry) {
	if !slices.ContainsFunc(doomed, func(e *ledger.Entry) bool { return hasIdentity(e.URN) }) {
		return
	}
	inv := x.stack.newInventory(state, func(provider *ledger.Entry) value.Value { return visible(provider.Inputs) })
	// One that is still to be replaced does not keep its object either.
	stays := func(e *ledger.Entry) bool {
		return !x.goes(e) && (!x.replaced(e) || x.created[e.URN] || x.mayStay(e.URN))
	}
	for _, e := range doomed {
		if _, known := inv.objects[e]; !known || e.RetainOnDelete {
			continue
		}
		if e.RetainOnDelete = slices.ContainsFunc(inv.twins(e), stays); e.RetainOnDelete {
			continue
		}
		for _, namesake := range inv.SameID(inv.objects[e]) {
			if stays(namesake) {
				x.suspects[namesake.URN], state.Record.Suspects[namesake.Address] = suspicion{of: e.Address, sharesID: true}, true
			}
		}
	}
}

// mayStay reports whether a planned replacement rests on unknown values, and so may prove unnecessary.
func (f *findings) mayStay(urn resource.URN) bool {
	at := slices.IndexFunc(f.subjects, func(about subjectOf) bool { return about.urn == urn })
	return at >= 0 && f.Order.Changes[at].Uncertain
}
