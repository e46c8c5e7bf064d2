package apply

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/internal/model/plan"
)

// readBack asks about the suspects once all steps have run. They stay marked in the record unless all is well,
// so that the next plan asks too, and mends what it finds.
func (x *execution) readBack(ctx context.Context) error {
	targets := slices.DeleteFunc(slices.Sorted(maps.Keys(x.suspects)), func(urn resource.URN) bool { return x.current.Existing(urn) == nil })
	_, drift, err := x.stack.Refresh(ctx, x.current, targets, x.options.Parallel)
	if err != nil {
		return errors.Join(errors.New("every step has run, but what a delete may have taken along could not be read back"), err)
	}
	var lost []error
	var mend error
	for _, found := range drift {
		at := slices.IndexFunc(targets, func(urn resource.URN) bool { return x.current.PlaceOf(urn).Address == found.Address })
		if at < 0 {
			continue
		}
		why, gone := x.suspects[targets[at]], found.Action == plan.Delete
		lose := func(how string) {
			message := "its object is gone: " + how + "\n  help: apply again to create it anew"
			lost = append(lost, &backends.Failure{Address: found.Address, At: x.stack.At(found.Owner), Message: message})
		}
		switch {
		case why.Tie == preview.Spared || why.Tie == preview.Successor || why.Tie == preview.Dependent && gone:
			mend = &backends.UnreviewedError{Address: found.Address, What: "have to be mended after the delete of " + why.Of, Replan: true}
		case why.Tie == preview.SameID && gone:
			lose("it had the same id as the old object of " + why.Of + ", and went with that")
		case why.Tie == preview.Installed && gone:
			lose("the Helm release " + why.Of + " had installed it, and has deleted it")
		}
	}
	if len(lost) > 0 || mend != nil {
		return cmp.Or(errors.Join(lost...), mend)
	}
	x.current.Record.Suspects = maps.Clone(x.plan.Unread)
	return x.save(ctx)
}
