package preview

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// defaultsToDeleteFirst reports whether a resource is replaced as Terraform would do it, since the spec does not say.
func defaultsToDeleteFirst(s *stack.Stack, goal *program.Goal, recorded *ledger.Entry) bool {
	return s.IsTerraform(goal.Resource.Provider) && mayClash(goal, recorded)
}

// mayClash reports whether a new object may be one thing with the old, and the spec does not say which comes first.
// An object that is retained is not deleted at all, so its successor may as well.
func mayClash(goal *program.Goal, recorded *ledger.Entry) bool {
	retained := goal.Options.RetainOnDelete != nil && *goal.Options.RetainOnDelete || recorded != nil && recorded.RetainOnDelete
	return goal.Options.DeleteBeforeReplace == nil && !retained && !rules.GetsFreshName(goal.Resource.Inputs, goal.Properties)
}

// warnOfDeleteFirst tells those who upgrade that a replacement no longer runs as it did when the object was made.
func (f *findings) warnOfDeleteFirst(c *change.Change, recorded *ledger.Entry) {
	if f.run.byDefault[recorded.URN] && !recorded.RetainOnDelete && f.state.IsFromFirstRelease(recorded) {
		f.learnt.notice(plan.Warning, kindReplace, c.Address, "`deleteBeforeReplace: false` creates the new object first; `true` keeps this order without the warning",
			"the order of the replacement of %s has changed: the old object is deleted first, as in Terraform, where the release that made it created first", c.Address)
	}
}

// reviewReplacedInPlace is for a retained Kubernetes object that the engine could not be made to update instead.
func (f *findings) reviewReplacedInPlace(c *change.Change) {
	if KeepsObject(c) {
		f.learnt.notice(plan.Review, kindReplace, c.Address, "give it another name, or first apply `retainOnDelete: false`; or "+approveHelp,
			"%s is retained and keeps its name, so its replacement is applied to the old object, and fails if a field conflicts", c.Address)
	}
}

// KeepsObject reports whether a replacement ends with the object that it began with. A Kubernetes object deletes
// first where it keeps its name, and if it is retained, the create then applies to the old one.
func KeepsObject(c *change.Change) bool {
	return c.Retained && c.DeleteFirst && rules.IsKubernetes(c.Type)
}

// spareDependents keeps a delete-first replacement from taking along what reads only values that stay.
//
// The engine deletes the old object before it knows anything of the new one, so it takes every property that reads
// it for unknown. The preview has since seen the new values. Where they are the old ones, the state is edited to say
// that the property does not read the replaced object, and the preview runs again:
//
//	ConfigMap (replaced) ◀── reads its name ── Deployment     spared
//	                     ◀── reads its uid  ── Job            taken along
func (d *dryRun) spareDependents() (again bool) {
	for _, e := range d.state.Entries {
		o := d.outcomes[e.URN]
		// A service may drop it with the old object all the same, as a database does its schemas. Taken along,
		// a protected one has a change for the guard to refuse.
		protected := o.registered() && (e.Protect || o.last.New.Protect) && mayGoUnasked(e)
		if e.Delete || !o.registered() || o.deletedAt == 0 || protected {
			continue
		}
		for key, sources := range e.PropertyDependencies {
			for _, urn := range slices.Compact(slices.Sorted(slices.Values(sources))) {
				source := d.outcomes[urn]
				if source == nil || source.deletedAt == 0 || rules.HoldsOthers(string(urn.Type())) || !d.keepsValue(e, key, source) {
					continue
				}
				e.Loosen(key, urn)
				if again = true; e.Role == ledger.Object && e.Type.Package() != builtin.Package {
					d.learnt.suspects[e.URN] = Suspicion{Address: e.Address, Of: source.place.Address, Tie: Spared}
				}
			}
		}
	}
	return again
}

// mayGoUnasked reports whether a service might delete the object together with one that it depends on.
// Kubernetes does that only for what rules.HoldsOthers names.
func mayGoUnasked(e *ledger.Entry) bool {
	return e.Type.Package() != builtin.Package && !rules.IsKubernetes(string(e.Type))
}

func (d *dryRun) keepsValue(e *ledger.Entry, name resource.PropertyKey, source *outcome) bool {
	key := string(name)
	was := property.Visible(e.Inputs).Get(key)
	if goal := d.goals[e.URN]; goal != nil && rules.KeepsValue(was, goal.Properties.Unmarked().Get(key), source.place.Owner) {
		return true
	}
	return !was.IsNull() && rules.Unchanged(was, property.Visible(d.outcomes[e.URN].last.New.Inputs).Get(key))
}

// findCascades tells, of the delete-first replacements, which were taken along by another: those
// that the engine deleted before something that they read, and so before they were registered.
func (f *findings) findCascades() {
	deletedFirst := map[resource.URN]*change.Change{}
	for _, c := range f.found.Steps {
		if c.DeleteFirst && c.Object != change.None {
			deletedFirst[URN(c)] = c
		}
	}
	for urn, c := range deletedFirst {
		e := entryOf(f.state, c)
		var with []*change.Change
		taken := false
		for _, source := range append(slices.Concat(slices.Collect(maps.Values(e.PropertyDependencies))...), e.ProviderURN(), e.DeletedWith) {
			if other := deletedFirst[source]; other != nil {
				with, taken = append(with, other), taken || f.run.outcomes[urn].deletedAt < f.run.outcomes[source].deletedAt
			}
		}
		if taken {
			slices.SortFunc(with, func(a, b *change.Change) int { return a.Step - b.Step })
			c.With = slices.Compact(with)
		}
	}
	// What is replaced only by being taken along is no surer than what takes it. The state has sources first.
	for _, e := range f.state.Entries {
		if c := deletedFirst[e.URN]; c != nil && len(c.With) > 0 && !f.forcedByItself(c) {
			c.Uncertain = c.Uncertain || !slices.ContainsFunc(c.With, func(other *change.Change) bool { return !other.Uncertain })
		}
	}
}

func (f *findings) forcedByItself(c *change.Change) bool {
	before, after := property.Visible(entryOf(f.state, c).Inputs), property.Visible(f.run.outcomes[URN(c)].last.New.Inputs)
	return c.Has(change.Asked|change.Tainted) || slices.ContainsFunc(rules.ParsePaths(c.Replaces), func(path value.Path) bool {
		was, _ := before.At(path)
		now, _ := after.At(path)
		return rules.KnownPartDiffers(was, now)
	})
}
