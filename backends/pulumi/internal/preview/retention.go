package preview

import (
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// The engine only forgets an entry that has RetainOnDelete, and leaves its object. This file sets that
// on every entry whose object must stay: because the spec says so, or because another address has or reads it.

// goes reports whether the entry has left the spec, replaced whether its address gets a new object, and ends whether either is so.
func (d *dryRun) goes(e *ledger.Entry) bool {
	_, deferred := d.deferred()[e.Owner.Node()]
	return !d.options.Scope.Omits(e.Owner) && d.outcomes[e.URN].goes(e, deferred)
}

func (d *dryRun) replaced(e *ledger.Entry) bool { return d.outcomes[e.URN].replaces(e) }

func (d *dryRun) ends(e *ledger.Entry) bool { return d.goes(e) || d.replaced(e) }

// retainAsDeclared heeds a retainOnDelete that comes with the very change that would delete the object, and --forget.
func (f *findings) retainAsDeclared() {
	for _, e := range f.state.Entries {
		switch o := f.run.outcomes[e.URN]; {
		case !e.IsReal() || e.RetainOnDelete || !f.run.ends(e):
		case f.forgets(e):
			e.RetainOnDelete = true
		case o.registered():
			e.RetainOnDelete = o.last.New.RetainOnDelete
		default:
			e.RetainOnDelete = f.stack.Program.Retains(e.Owner, string(e.Type), property.Visible(e.Inputs))
		}
	}
}

// retainShared forgets an entry whose object another address keeps, and warns of what it cannot be sure of.
func (f *findings) retainShared() {
	inv := f.run.inventory()
	wanted := f.warnOfTwins(inv)
	f.retainAdopted(inv)
	f.retainRead(inv)
	deletesFirst := func(e *ledger.Entry) bool { return f.run.replaced(e) && f.run.outcomes[e.URN].deletedAt > 0 }
	// Of twins that all go, the first in the state is deleted. It is the one that goes last.
	deleted := map[*ledger.Entry]bool{}
	for _, e := range inv.Entries {
		if e.RetainOnDelete || !f.run.ends(e) {
			continue
		}
		keeps := func(twin *ledger.Entry) bool {
			return !f.run.ends(twin) || !deletesFirst(e) && (twin.RetainOnDelete || deleted[twin] || deletesFirst(twin))
		}
		if e.RetainOnDelete = wanted[e] && !deletesFirst(e) || slices.ContainsFunc(inv.Twins(e), keeps); !e.RetainOnDelete {
			deleted[e] = true
			f.suspectNamesakes(inv, e)
		}
	}
}

// retainRead only forgets an entry that goes, and that may have an object which a lookup reads.
// That is how an object is handed over to someone else.
func (f *findings) retainRead(inv *stack.Inventory) {
	going := map[string][]*ledger.Entry{}
	for _, e := range inv.Entries {
		if f.run.goes(e) {
			going[string(e.ID)] = append(going[string(e.ID)], e)
		}
	}
	for _, seen := range f.run.walk.Sightings() {
		for _, e := range going[seen.ID] {
			read := rules.Object{Type: seen.Token, ID: seen.ID, Site: f.run.siteOfProvider(f.run.outcomes[f.run.providerURN(seen.Provider)])}
			if !e.RetainOnDelete && f.stack.SameKind(string(e.Type), seen.Token) && rules.MayBeRead(inv.Objects[e], read) {
				e.RetainOnDelete = true
				f.learnt.notice(plan.Warning, kindIdentity, e.Address, "if they are two objects, delete the old one by hand",
					"%s may be the object that %s reads, so it is only forgotten", e.Address, seen.Lookup)
			}
		}
	}
}

// warnOfTwins warns where two addresses will have one object. It gives the entries whose object is to be created again.
func (f *findings) warnOfTwins(inv *stack.Inventory) (wanted map[*ledger.Entry]bool) {
	warn := func(address, other string) {
		f.learnt.notice(plan.Warning, kindIdentity, address, "declare it once; removing one of the two only forgets it", "%s and %s are one object", other, address)
	}
	earlier := map[*ledger.Entry]bool{}
	for _, e := range slices.SortedFunc(slices.Values(inv.Entries), byAddress) {
		if f.run.ends(e) {
			continue
		}
		twins := slices.DeleteFunc(inv.Twins(e), func(twin *ledger.Entry) bool { return !earlier[twin] })
		if earlier[e] = true; len(twins) > 0 {
			warn(e.Address, slices.MinFunc(twins, byAddress).Address)
		}
	}
	wanted = map[*ledger.Entry]bool{}
	planned := rules.NewIndex[string](f.stack.Aliases)
	for _, o := range f.run.creations() {
		object := f.run.planned(o)
		others := planned.Same(o.place.Address, object)
		planned.Add(o.place.Address, object)
		for _, e := range inv.Same(nil, object) {
			if wanted[e] = true; !f.run.ends(e) {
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
func (f *findings) suspectNamesakes(inv *stack.Inventory, deleted *ledger.Entry) {
	var addresses []string
	for _, e := range inv.SameID(inv.Objects[deleted]) {
		if !f.run.ends(e) {
			addresses, f.learnt.suspects[e.URN] = append(addresses, e.Address), Suspicion{Address: e.Address, Of: deleted.Address, Tie: SameID}
		}
	}
	if slices.Sort(addresses); len(addresses) > 0 {
		f.learnt.notice(plan.Warning, kindIdentity, deleted.Address, "platc reads back what stays, and fails if it is gone; `retainOnDelete: true` only forgets the old object",
			"the object of %s is deleted, and has the same id as that of %s", deleted.Address, words.Few(addresses, 5))
	}
}
