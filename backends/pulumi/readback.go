package pulumi

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/internal/model/plan"
)

// suspicion says why an object that the plan leaves alone may not have survived the apply.
type suspicion struct {
	// of is the address whose object was deleted.
	of string
	// sharesID means that the two have one id. Otherwise the suspect reads a value of the other that does not change.
	sharesID bool
}

// readBack asks about the suspects once all steps have run. They stay marked in the record unless all is well,
// so that the next plan asks too, and mends what it finds.
func (x *execution) readBack(ctx context.Context) error {
	targets := slices.DeleteFunc(slices.Sorted(maps.Keys(x.suspects)), func(urn resource.URN) bool { return x.current.Existing(urn) == nil })
	_, drift, err := x.stack.refresh(ctx, x.current, targets, x.Parallel)
	if err != nil {
		return errors.Join(errors.New("every step has run, but what a delete may have taken along could not be read back"), err)
	}
	var lost []error
	var mend error
	for _, change := range drift {
		at := slices.IndexFunc(targets, func(urn resource.URN) bool { return x.current.PlaceOf(urn).Address == change.Address })
		if at < 0 {
			continue
		}
		if why := x.suspects[targets[at]]; !why.sharesID {
			mend = &backends.UnreviewedError{Address: change.Address, What: "have to be mended after the replacement of " + why.of, Replan: true}
		} else if change.Action == plan.Delete {
			lost = append(lost, &backends.Failure{Address: change.Address, At: x.at(change.Owner), Message: "its object is gone: it had the same id as " +
				"the old object of " + why.of + ", and went with that\n  help: apply again to create it anew"})
		}
	}
	if len(lost) > 0 || mend != nil {
		return cmp.Or(errors.Join(lost...), mend)
	}
	clear(x.current.Record.Suspects)
	return x.save(ctx)
}

// doubted lists the objects that a plan must read first: those whose update or delete did not end well,
// the suspects of an earlier apply, and those at the given addresses.
func doubted(l *ledger.Ledger, addresses []string) []resource.URN {
	urns := inDoubt(l)
	asked := maps.Clone(l.Record.Suspects)
	for _, address := range addresses {
		asked[address] = true
	}
	for _, e := range l.Entries {
		if asked[e.Address] && e.IsReal() && !e.Delete && hasIdentity(e.URN) {
			urns = append(urns, e.URN)
		}
	}
	return urns
}
