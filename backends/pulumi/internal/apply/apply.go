// Package apply runs a preview's result by its schedule, and no other step.
//
// Each part of a phase is one run of the engine, on a copy of the state that is edited to fit:
//
//	during.go    holds: update holders from their recorded properties, and nothing else
//	phase.go     changes: run the program as far as the phase reaches, and halt
//	deletes.go   deletes: run an empty program, and delete each object in its turn
//
// In each, a gate stands before every step and refuses what the plan did not show.
package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/value"
)

// execution is one apply.
type execution struct {
	plan     *preview.Result
	schedule *order.Schedule
	options  backends.ApplyOptions
	// stack, steps and deferred are the plan's. The schedule names each of the steps by its index.
	stack    *stack.Stack
	steps    []*change.Change
	deferred map[addr.Address]bool
	scope    change.Scope

	// current is the state as the last run left it, and stored its digest.
	current *ledger.Ledger
	stored  string
	touched bool
	// stale says that the last run's result could not be read, or someone else has written since. A run from current would write over it.
	stale bool
	// created are the URNs that got a new object.
	created map[resource.URN]bool
	// lateValues are those that an earlier phase has learnt, and lateDue the instances that are to get them.
	lateValues map[addr.Address][]compiler.Assignment
	lateDue    map[addr.Address]bool
	results    map[addr.Address]value.Value // of lookups
	outputs    value.Value
	// finalWaits are the waits as the spec has them, with the values of the objects that exist now.
	finalWaits map[addr.Address]compiler.Waits
	// doomed are the objects that the plan removes or finds replaced, by instance and by component.
	doomed map[addr.Address][]rules.Birth
	// suspects start as those of the plan, and probed has a key for each of its probes that has run.
	suspects map[resource.URN]preview.Suspicion
	probed   sync.Map
}

// Run applies the result. It reports whether it has touched anything.
func Run(ctx context.Context, result *preview.Result, schedule *order.Schedule, options backends.ApplyOptions) (touched bool, err error) {
	if options.Progress == nil {
		options.Progress = func(progress.Event) {}
	}
	x := &execution{
		plan: result, schedule: schedule, options: options,
		stack: result.Stack, steps: result.Preview.Findings.Steps, deferred: result.Preview.Order.Deferred, scope: result.Options.Scope,
		current: result.Before.Clone(), stored: result.Preview.State, doomed: result.Before.Doomed(result.Goes),
		created: map[resource.URN]bool{}, lateValues: map[addr.Address][]compiler.Assignment{}, lateDue: map[addr.Address]bool{},
		results: maps.Clone(result.Preview.Lookups), outputs: result.Preview.OutputsAfter,
		finalWaits: maps.Clone(result.Waits), suspects: maps.Clone(result.Suspects),
	}
	x.recordIntent()
	err = x.runPhases(ctx)
	if err != nil && x.touched && !x.stale && !errors.Is(err, engine.ErrKilled) && !errors.Is(err, backends.ErrStateChanged) {
		if failed := x.restoreAll(context.WithoutCancel(ctx)); failed != nil {
			err = errors.Join(err, fmt.Errorf("putting back what `during` holds: %w", failed))
		}
	}
	return x.touched, err
}

func (x *execution) runPhases(ctx context.Context) error {
	var runs []func(last bool) error
	shown, total := 0, 0
	for _, phase := range x.schedule.Phases {
		total += min(1, len(phase.Steps()))
	}
	for i, phase := range x.schedule.Phases {
		first := len(runs)
		if len(phase.Holds) > 0 {
			runs = append(runs, func(last bool) error { return x.hold(ctx, phase.Holds, last) })
		}
		if phase.Runs {
			runs = append(runs, func(last bool) error { return x.runChanges(ctx, i, last) })
		}
		if len(phase.Deletes) > 0 {
			runs = append(runs, func(last bool) error { return x.delete(ctx, phase, last) })
		}
		if len(phase.Steps()) > 0 {
			shown++
			event, run := progress.Event{Kind: progress.PhaseStarted, Stack: x.stack.Program.Stack.String(), Phase: shown, Phases: total}, runs[first]
			runs[first] = func(last bool) error {
				x.options.Progress(event)
				return run(last)
			}
		}
	}
	if len(runs) == 0 {
		return x.save(ctx)
	}
	for i, run := range runs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := run(i == len(runs)-1); err != nil {
			return err
		}
	}
	if len(x.suspects) > 0 {
		if err := x.readBack(ctx); err != nil {
			return err
		}
	}
	return x.unseenRestore()
}

// save ends an apply that needs no run of the engine.
func (x *execution) save(ctx context.Context) error {
	if err := x.checkState(ctx); err != nil {
		return err
	}
	x.touched = true
	return x.stack.Engine.Save(ctx, x.finalSnapshot(x.current))
}

// checkState makes sure that nobody has written the state since it was planned, or since the last run.
// The embedded engine holds Pulumi's own lock throughout, so there once is enough.
func (x *execution) checkState(ctx context.Context) error {
	if x.touched && x.stack.Engine.Embedded() {
		return nil
	}
	snapshot, err := x.stack.Engine.Inspect(ctx)
	if err == nil && ledger.Digest(snapshot) != x.stored {
		return backends.ErrStateChanged
	}
	return err
}

// update runs the engine once on an edited copy of the state, and leaves the state without those edits.
func (x *execution) update(ctx context.Context, g *gate, run engine.Run, last bool, settle func(*ledger.Ledger)) error {
	if err := x.checkState(ctx); err != nil {
		return err
	}
	x.touched = true
	edited := g.state
	run.Snapshot, run.Parallel, run.Kill = edited.Snapshot(), x.options.Parallel, x.options.Kill
	run.Permit, run.Started, run.Finished, run.Log, run.Credentials = g.permit, g.started, g.finished, g.report.Log, g.report.Credentials
	run.Retains = edited.Retains
	last = last && len(x.suspects) == 0 // Else the apply ends with reading them back.
	var skipped error
	run.Settle = func(snapshot *deploy.Snapshot, err error) {
		state := ledger.With(edited.Names, edited.Record, snapshot)
		state.SetOutputs(edited.Outputs())
		for _, urn := range g.where(func(p *pass) bool { return p.created }) {
			x.created[urn] = true
		}
		settle(state)
		if err == nil {
			skipped = g.skipped()
		}
		x.current = state.Clone()
		if last && err == nil && skipped == nil {
			*snapshot = *x.finalSnapshot(state)
		} else {
			*snapshot = *state.Snapshot()
		}
	}
	left, err := x.stack.Engine.Update(ctx, run)
	if x.stale = left == nil; !x.stale && !x.stack.Engine.Embedded() {
		x.stored = ledger.Digest(left)
	}
	unsaved := g.report.Unsaved(err, x.current)
	if errors.Is(err, engine.ErrKilled) {
		return errors.Join(engine.ErrKilled, engine.StorageError(err), unsaved, context.Canceled)
	}
	return errors.Join(g.explainRun(ctx, err), unsaved, skipped)
}

// copyState gives a state for one run to edit, in which these providers, bar any that is left out, have their current plugins.
func (x *execution) copyState(which func(provider ledger.Place) bool) *ledger.Ledger {
	state := x.current.Clone()
	x.stack.UseCurrentPlugins(state, func(provider ledger.Place) bool { return which(provider) && !x.scope.Omits(provider.Owner) })
	return state
}

// entryIn finds, in a later state, the object that a change deletes. It is nil if there is none:
// the replacement proved unnecessary, or another one has taken the object along.
func (x *execution) entryIn(state map[objectKey]*ledger.Entry, c *change.Change) *ledger.Entry {
	was := x.plan.Entry(c)
	superseded := was.Delete || c.Action == plan.Replace && !c.DeleteFirst
	return state[objectKey{was.URN, was.ID, superseded}]
}

// objectKey tells the objects of one URN apart: the current one, and the old ones that are still to be deleted.
type objectKey struct {
	urn resource.URN
	id  resource.ID
	old bool
}

func objectsOf(state *ledger.Ledger) map[objectKey]*ledger.Entry {
	objects := make(map[objectKey]*ledger.Entry, len(state.Entries))
	for _, e := range state.Entries {
		if !e.PendingReplacement {
			objects[objectKey{e.URN, e.ID, e.Delete}] = e
		}
	}
	return objects
}
