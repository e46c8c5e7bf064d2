package pulumi

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/plan"
)

// defaultsToDeleteFirst reports whether a resource is replaced as Terraform would do it, since the spec names no order.
// An object that is retained is not deleted at all, so its successor may as well come first.
func (s *stack) defaultsToDeleteFirst(goal *program.Goal, recorded *ledger.Entry) bool {
	retained := goal.Options.RetainOnDelete != nil && *goal.Options.RetainOnDelete || recorded != nil && recorded.RetainOnDelete
	return s.isTerraform(goal.Resource.Provider) && goal.Options.DeleteBeforeReplace == nil && !retained &&
		!rules.GetsFreshName(goal.Resource.Inputs, goal.Properties)
}

// warnOfNewOrder tells those who upgrade that a replacement no longer runs as it did when the object was made.
func (f *findings) warnOfNewOrder(change backends.Change, recorded *ledger.Entry) {
	if recorded != nil && f.byDefault[recorded.URN] && !recorded.RetainOnDelete && f.state.IsFromFirstRelease(recorded) {
		f.notice(plan.Warning, kindOrder, change.Address, "`deleteBeforeReplace: false` creates the new object first; `true` keeps this order without the warning",
			"the order of the replacement of %s has changed: the old object is deleted first, as in Terraform, where the release that made it created first", change.Address)
	}
}

// spareDependents keeps a delete-first replacement from taking along what reads only values that stay.
//
// The engine deletes the old object before it knows anything of the new one, so it takes every property that reads
// it for unknown. The preview has since seen the new values. Where they are the old ones, the state is edited to say
// that the property does not read the replaced object, and the preview runs again:
//
//	ConfigMap (replaced) ◀── reads its name ── Deployment     spared
//	                     ◀── reads its uid  ── Job            taken along
func (v *survey) spareDependents() (again bool) {
	for _, e := range v.state.Entries {
		o := v.outcomes[e.URN]
		if e.Delete || !o.registered() || o.deletedAt == 0 {
			continue
		}
		for property, sources := range e.PropertyDependencies {
			for _, urn := range slices.Compact(slices.Sorted(slices.Values(sources))) {
				source := v.outcomes[urn]
				if source == nil || source.deletedAt == 0 || rules.HoldsOthers(string(urn.Type())) || !v.keepsValue(e, property, source) {
					continue
				}
				e.Loosen(property, urn)
				// The service may still drop it with the old object, as a database does its schemas.
				if again = true; e.Role == ledger.Object && e.Type.Package() != builtin.Package {
					v.suspects[e.URN] = suspicion{of: source.place.Address}
				}
			}
		}
	}
	return again
}

func (v *survey) keepsValue(e *ledger.Entry, property resource.PropertyKey, source *outcome) bool {
	key := string(property)
	was := visible(e.Inputs).Get(key)
	if goal := v.goals[e.URN]; goal != nil && rules.KeepsValue(was, goal.Properties.Unmarked().Get(key), source.place.Owner) {
		return true
	}
	return !was.IsNull() && rules.Unchanged(was, visible(v.outcomes[e.URN].last.New.Inputs).Get(key))
}
