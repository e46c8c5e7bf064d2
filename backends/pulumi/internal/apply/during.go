package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
)

// `during` holds a resource in another state while others change. The record has each hold from before it begins
// until after it has ended, so that a later apply can put the holder back whatever happens in between:
//
//	record the hold ─▶ update to Set ─▶ the other steps ─▶ update to Original ─▶ drop the hold

// hold updates holders, and nothing else, from their recorded properties: into their `during` state, or back.
func (x *execution) hold(ctx context.Context, steps []order.Step, last bool) error {
	state := x.copyState(stack.AnyProvider)
	g := x.newGate(state, nil)
	inputs := map[resource.URN]resource.PropertyMap{}
	ignored := map[resource.URN][]string{}
	var holders, restored, fresh, tainted []*ledger.Entry
	for _, step := range steps {
		e := state.Existing(x.urnOf(step))
		if e == nil {
			continue // it was deleted to be replaced
		}
		hold, held := state.Record.Held[e.Address]
		if !held {
			fresh = append(fresh, e)
		}
		from, to := hold.Set, hold.Original
		if step.Kind == order.Hold {
			hold = hold.Widened(e.Properties(), x.plan.Preview.SetOf(step))
			state.Record.Held[e.Address] = hold
			from, to = hold.Original, hold.Set
		} else {
			restored = append(restored, e)
		}
		// Whether the last update got through may be unknown, so the engine is made to see a difference.
		e.Lay(from)
		inputs[e.URN] = property.ToMap(rules.Assign(e.Properties(), to))
		ignored[e.URN] = slices.DeleteFunc(slices.Clone(e.IgnoreChanges), func(pattern string) bool {
			return rules.Ignored([]string{pattern}, rules.Paths(to)...)
		})
		g.edit(e.URN).allowed, g.edit(e.URN).fenced = mayUpdate, true
		if !x.stack.Engine.Embedded() {
			state.Protect(e, true, e.Protect)
		}
		if holders = append(holders, e); e.Taint {
			e.Taint, tainted = false, append(tainted, e) // The engine would replace it here, and not in its turn.
		}
	}
	// The engine wants a resource's dependencies registered before it. Not being targets, they stay as they are.
	closure, after := state.Closure(holders)
	x.chainSerial(closure, after)
	run := engine.Run{Targets: []resource.URN{}, Program: program.Keeping(state, x.options.Parallel, func(monitor *program.Monitor) error {
		err := takeTurns(after, func(i int) error {
			e := closure[i]
			if x.scope.Omits(e.Owner) {
				return nil // That would start its provider. With targets, the engine carries it over by itself.
			}
			sent, changes := inputs[e.URN]
			if !changes {
				sent = e.Inputs
			}
			return monitor.Replay(e, sent, ignored[e.URN])
		})
		return cmp.Or(err, engine.ErrHalt)
	})}
	for _, e := range holders {
		run.Targets = append(run.Targets, e.URN)
	}
	err := x.update(ctx, g, run, last, func(left *ledger.Ledger) {
		for _, e := range tainted {
			left.Live(e.URN).Taint = true
		}
		for _, e := range restored {
			if g.of(e.URN).reached {
				delete(left.Record.Held, e.Address)
			}
		}
		// A hold that never began needs no restore, and one that was refused could never get it.
		for _, e := range fresh {
			if !g.of(e.URN).begun && !left.IsPending(e.URN) {
				delete(left.Record.Held, e.Address)
			}
		}
	})
	if unreviewed, ok := errors.AsType[*backends.UnreviewedError](err); ok {
		// Another approval would come to the same step, so this is a failure.
		at := slices.IndexFunc(holders, func(e *ledger.Entry) bool { return e.Address == unreviewed.Address })
		return notInPlace(unreviewed, "`during`", g.stack.At(holders[max(at, 0)].Owner))
	}
	return err
}

// chainSerial puts each instance of a `serial` resource after the one before it.
func (x *execution) chainSerial(entries []*ledger.Entry, after [][]int) {
	last := map[addr.Address]int{}
	for i, e := range entries {
		if node := e.Owner.Node(); x.plan.Preview.Order.Rules[node].Serial {
			if before, ok := last[node]; ok {
				after[i] = append(after[i], before)
			}
			last[node] = i
		}
	}
}

// restores are the steps that put holders back. A holder that this apply deletes has none.
func (x *execution) restores() (steps []order.Step) {
	for _, phase := range x.schedule.Phases {
		steps = append(steps, slices.DeleteFunc(phase.Steps(), func(s order.Step) bool { return s.Kind != order.Restore })...)
	}
	return steps
}

// restoreAll puts back every holder after a failure. Each has a run of its own, so that one cannot keep another held.
func (x *execution) restoreAll(ctx context.Context) error {
	var errs []error
	steps := x.restores()
	for _, holder := range x.current.Holders() {
		if at := slices.IndexFunc(steps, func(s order.Step) bool { return x.urnOf(s) == holder.URN }); at >= 0 && !x.stale {
			errs = append(errs, x.hold(ctx, steps[at:at+1], false))
		}
	}
	return errors.Join(errs...)
}

// followsHolder reports whether an instance comes after a holder, whose outputs no preview foresees.
func (x *execution) followsHolder(instance addr.Address) bool {
	ancestors := x.stack.Program.Graph.Ancestors(instance.Node())
	return slices.ContainsFunc(x.restores(), func(s order.Step) bool { return ancestors[s.Owner.Node()] })
}

// unseenRestore asks for a further round where a holder came back with other outputs after the program last read them.
func (x *execution) unseenRestore() error {
	for _, phase := range slices.Backward(x.schedule.Phases) {
		if phase.Runs {
			break
		}
		for _, step := range phase.Holds {
			was, now := x.plan.Before.Existing(x.urnOf(step)), x.current.Existing(x.urnOf(step))
			if step.Kind == order.Restore && was != nil && now != nil && !was.Outputs.DeepEquals(now.Outputs) && x.isRead(step.Owner.Node()) {
				return &backends.UnreviewedError{Address: step.Address, What: "come back with other outputs", Replan: true}
			}
		}
	}
	return nil
}

func (x *execution) isRead(node addr.Address) bool {
	return slices.ContainsFunc(x.stack.Program.Graph.Out(node), func(e graph.Edge[addr.Address]) bool { return e.Reason == graph.Reference })
}
