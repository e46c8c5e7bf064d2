package pulumi

import (
	"context"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
)

// hold updates holders, and nothing else, from their recorded properties: into their `during` state, or back.
func (x *execution) hold(ctx context.Context, steps []order.Step, last bool) error {
	state := x.current.Clone()
	g := x.newGuard(state, nil)
	inputs := map[resource.URN]resource.PropertyMap{}
	var holders, restored []*ledger.Entry
	for _, step := range steps {
		e := state.Existing(x.urnOf(step))
		if e == nil {
			continue // it was deleted to be replaced
		}
		hold, _ := state.Record.Hold(e.Address)
		from, to := hold.Set, hold.Original
		if step.Kind == order.Hold {
			hold = widen(hold, e, x.SetOf(step))
			state.Record.SetHold(e.Address, hold)
			from, to = hold.Original, hold.Set
		} else {
			restored = append(restored, e)
		}
		// Whether the last update got through may be unknown, so the engine is made to see a difference.
		e.Lay(from)
		inputs[e.URN] = property.ToMap(ledger.Assign(e.Properties(), to))
		g.allowed[e.URN] = mayUpdate
		holders = append(holders, e)
	}
	// The engine wants a resource's dependencies registered before it. Not being targets, they stay as they are.
	closure := state.Closure(holders)
	run := engine.Run{Targets: []resource.URN{}, Program: program.Keeping(state, func(monitor *program.Monitor) error {
		for _, e := range closure {
			sent, changes := inputs[e.URN]
			if !changes {
				sent = e.Inputs
			}
			if err := monitor.Replay(e, sent); err != nil {
				return err
			}
		}
		return engine.ErrHalt
	})}
	for _, e := range holders {
		run.Targets = append(run.Targets, e.URN)
	}
	err := x.update(ctx, g, run, last, func(left *ledger.Ledger) {
		for _, e := range restored {
			if g.hasPassed(e.URN) {
				delete(left.Record.Held, e.Address)
			}
		}
	})
	if unreviewed, ok := errors.AsType[*backends.UnreviewedError](err); ok {
		// Another approval would come to the same step, so this is a failure.
		return notInPlace(unreviewed, "`during`", g.at(holders[0].Owner))
	}
	return err
}

// widen adds assignments to a hold, which is empty unless an earlier apply left it.
func widen(hold ledger.Hold, e *ledger.Entry, set []compiler.Assignment) ledger.Hold {
	hold.Set = append(slices.Clone(hold.Set), set...)
	hold.Original = ledger.Current(ledger.Assign(e.Properties(), hold.Original), ledger.Paths(hold.Set))
	return hold
}

// restoreAll puts back every holder after a failure. Each has a run of its own, so that one cannot keep another held.
func (x *execution) restoreAll(ctx context.Context) error {
	var errs []error
	for _, holder := range x.current.Holders() {
		if x.stack.program.Resources[holder.Owner.Node()] != nil && slices.Contains(x.scheduledHolders(), holder.Address) {
			errs = append(errs, x.hold(ctx, []order.Step{{Kind: order.Restore, Owner: holder.Owner}}, false))
		}
	}
	return errors.Join(errs...)
}

// scheduledHolders leaves out a holder that this apply removes.
func (x *execution) scheduledHolders() (addresses []string) {
	for _, phase := range x.schedule.Phases {
		for _, step := range phase.Steps() {
			if step.Kind == order.Restore {
				addresses = append(addresses, step.Address)
			}
		}
	}
	return addresses
}
