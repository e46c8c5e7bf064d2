package preview

import (
	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/change"
)

// publish gives a preview its changes, and the two exported views of them.
func publish(preview *backends.Preview, found *change.Findings) {
	preview.Findings = found
	for _, c := range found.Changes {
		preview.Changes = append(preview.Changes, backends.Change{
			Address: c.Address, Owner: c.Owner, Type: c.Type, Action: c.Action, Step: c.Step,
			Before: c.Before, After: c.After, Inputs: c.Inputs, Repeatable: c.Repeatable, Replaces: c.Replaces, Options: c.Options,
			Sources: c.Sources, Deciders: c.Deciders, Protected: c.Protected, Unfinished: c.Has(change.Unfinished),
			MovedFrom: c.MovedFrom, AdoptID: c.AdoptID,
		})
	}
	for _, c := range found.Steps {
		step := order.Change{
			Address: c.Address, Owner: c.Owner, Action: c.Action, Object: c.Object,
			DeleteFirst: c.DeleteFirst, Uncertain: c.Uncertain, Superseded: c.Has(change.Superseded), Retained: c.Retained,
		}
		for _, other := range c.With {
			step.With = append(step.With, other.Step)
		}
		preview.Order.Changes = append(preview.Order.Changes, step)
	}
}
