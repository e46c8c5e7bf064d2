package pulumi

import (
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/internal/addr"
	"github.com/platc/platc/internal/value"
)

// postponeBlind adds the packages' components that, for want of a value, named no children or left out one
// that exists. A package skips what rests on an unknown, and that must not be read as a wish to delete it.
func (v *survey) postponeBlind(postponed map[addr.Address][]addr.Address) (found bool) {
	named, omitted := map[addr.Address]bool{}, map[addr.Address]bool{}
	for _, o := range v.outcomes {
		if o.last != nil && o.place.Role == ledger.Object {
			named[o.place.Owner] = true
		}
	}
	for _, e := range v.state.Entries {
		if o := v.outcomes[e.URN]; e.IsReal() && !e.Delete && (o == nil || o.last == nil) {
			omitted[e.Owner] = true
		}
	}
	for _, goal := range v.goals {
		if node := goal.Address.Node(); goal.Resource.Packaged && len(goal.Unknown) > 0 && (!named[goal.Address] || omitted[goal.Address]) {
			postponed[node] = value.Marks{Sources: postponed[node]}.Union(value.Marks{Sources: goal.Unknown}).Sources
			found = true
		}
	}
	return found
}
