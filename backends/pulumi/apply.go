package pulumi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/value"
)

// execution is one apply. It runs the engine once for a phase's holds or changes, and once for its deletes.
type execution struct {
	*findings
	backends.ApplyOptions
	schedule *order.Schedule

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
	doomed map[addr.Address][]*ledger.Entry
	// suspects start as those of the plan, and probed has the keys of its unprobed that have run.
	suspects map[resource.URN]suspicion
	probed   sync.Map
}

func (f *findings) apply(ctx context.Context, schedule *order.Schedule, options backends.ApplyOptions) (bool, error) {
	x := &execution{
		findings: f, ApplyOptions: options, schedule: schedule, current: f.state.Clone(), stored: f.State,
		created: map[resource.URN]bool{}, lateValues: map[addr.Address][]compiler.Assignment{}, lateDue: map[addr.Address]bool{},
		results: maps.Clone(f.lookups), outputs: f.OutputsAfter, finalWaits: f.declaredWaits(), suspects: maps.Clone(f.suspects),
	}
	x.doomed = f.state.Doomed(f.goes)
	x.recordIntent()
	err := x.runPhases(ctx)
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
			runs = append(runs, func(last bool) error { return x.change(ctx, i, last) })
		}
		if len(phase.Deletes) > 0 {
			runs = append(runs, func(last bool) error { return x.delete(ctx, phase.Deletes, last) })
		}
		if len(phase.Steps()) > 0 {
			shown++
			event, run := progress.Event{Kind: progress.PhaseStarted, Stack: x.stack.program.Stack.String(), Phase: shown, Phases: total}, runs[first]
			runs[first] = func(last bool) error {
				x.Progress(event)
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

// recordIntent notes, before anything runs, all that a later apply would need after a crash.
func (x *execution) recordIntent() {
	state := x.current
	state.Pending = slices.DeleteFunc(state.Pending, func(op pkgresource.Operation) bool { return !mayHaveCreated(state, op) })
	record := &state.Record
	record.History = x.Intent
	for a := range x.stack.program.Providers {
		state.Name(a)
	}
	for _, goal := range x.goals {
		state.Name(goal.Address)
		if address := goal.Address.String(); goal.Import != "" {
			record.Adopted[address] = ""
		} else if !isAdopted(state, state.Existing(goal.URN)) {
			delete(record.Adopted, address)
		}
	}
	x.recordRules(record, false)
	x.noteOwedLate(state)
	maps.Copy(record.Charts, x.charts)
	clear(record.Suspects) // The plan has read them.
	for urn := range x.suspects {
		record.Suspects[state.PlaceOf(urn).Address] = true
	}
	for owner, waits := range x.finalWaits {
		if _, recorded := record.Waits[owner.String()]; !recorded {
			record.SetWait(owner, storedWait(waits.BeforeDelete), x.doomed[owner])
		}
	}
	if owners := x.afterCreates(); len(owners) > 0 {
		owed, births := owedWaits(state), state.Births()
		for _, owner := range owners {
			if !owed[owner] {
				record.Owed[owner.String()] = births[owner]
			}
		}
	}
}

// afterCreates lists the owners that may come to owe that wait, in this round or in one that is deferred.
func (x *execution) afterCreates() (owners []addr.Address) {
	for _, phase := range x.schedule.Phases {
		for _, step := range phase.Changes {
			if step.Kind == order.AfterCreate {
				owners = append(owners, step.Owner)
			}
		}
	}
	waiting := map[string]bool{}
	for _, c := range x.stack.program.Components {
		waiting[c.Name] = c.HasWait
	}
	for _, c := range x.Order.Changes {
		if c.Action != plan.Create && c.Action != plan.Replace {
			continue
		}
		if x.Order.Waits[c.Owner].AfterCreate && x.Order.Deferred[barrierOf(c.Owner)] {
			owners = append(owners, c.Owner)
		}
		if whole := (addr.Address{Component: c.Owner.Component, Kind: addr.Whole}); waiting[whole.Component] && x.Order.Deferred[whole] {
			owners = append(owners, whole)
		}
	}
	return owners
}

// recordSuccess turns the state into that of a finished apply.
func (x *execution) recordSuccess(state *ledger.Ledger) {
	components := map[string]bool{}
	for _, c := range x.stack.program.Components {
		components[c.Name] = true
	}
	state.Prune(func(e *ledger.Entry) bool {
		switch {
		case e.Role == ledger.Frame:
			return components[e.Owner.Component]
		case x.Order.Deferred[e.Owner.Node()]:
			return true
		default:
			return x.outcomes[e.URN] != nil && x.outcomes[e.URN].last != nil
		}
	})
	record := &state.Record
	record.History = x.Success
	x.recordRules(record, true)
	lingering := state.Doomed(x.goes)
	for owner, waits := range x.finalWaits {
		record.SetWait(owner, storedWait(waits.BeforeDelete), lingering[owner])
		if !x.Order.Deferred[barrierOf(owner)] {
			delete(record.Owed, owner.String())
		}
	}
	state.Forget()
	state.SetOutputs(x.outputs)
}

// finalSnapshot is what to store of a finished apply.
func (x *execution) finalSnapshot(state *ledger.Ledger) *deploy.Snapshot {
	x.recordSuccess(state)
	if x.Destroy && !slices.ContainsFunc(state.Entries, (*ledger.Entry).IsReal) {
		state.Entries = nil
		return state.Bare()
	}
	return state.Snapshot()
}

// save ends an apply that needs no run of the engine.
func (x *execution) save(ctx context.Context) error {
	if err := x.checkState(ctx); err != nil {
		return err
	}
	x.touched = true
	return x.stack.engine.Save(ctx, x.finalSnapshot(x.current))
}

// checkState makes sure that nobody has written the state since it was planned, or since the last run.
// The embedded engine holds Pulumi's own lock throughout, so there once is enough.
func (x *execution) checkState(ctx context.Context) error {
	if x.touched && x.stack.engine.Guards() {
		return nil
	}
	snapshot, err := x.stack.engine.Inspect(ctx)
	if err == nil && ledger.Digest(snapshot) != x.stored {
		return backends.ErrStateChanged
	}
	return err
}

// update runs the engine once on an edited copy of the state, and leaves the state without those edits.
func (x *execution) update(ctx context.Context, g *guard, run engine.Run, last bool, settle func(*ledger.Ledger)) error {
	if err := x.checkState(ctx); err != nil {
		return err
	}
	x.touched = true
	edited := g.state
	run.Snapshot, run.Parallel, run.Kill = edited.Snapshot(), x.Parallel, x.Kill
	run.Permit, run.Started, run.Finished, run.Log, run.Credentials = g.permit, g.started, g.finished, g.log, g.credentials
	last = last && len(x.suspects) == 0 // Else the apply ends with reading them back.
	var skipped error
	run.Settle = func(snapshot *deploy.Snapshot, err error) {
		state := ledger.With(edited.Names, edited.Record, snapshot)
		state.SetOutputs(edited.Outputs())
		maps.Copy(x.created, g.created)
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
	left, err := x.stack.engine.Update(ctx, run)
	if x.stale = left == nil; !x.stale && !x.stack.engine.Guards() {
		x.stored = ledger.Digest(left)
	}
	if errors.Is(err, engine.ErrKilled) {
		return errors.Join(engine.ErrKilled, engine.StorageError(err), context.Canceled)
	}
	return errors.Join(g.explainRun(ctx, err), skipped)
}

// entryOf finds, in a later state, the object that a change deletes. It is nil if there is none:
// the replacement proved unnecessary, or another one has taken the object along.
func (x *execution) entryOf(state map[objectKey]*ledger.Entry, change int) *ledger.Entry {
	was := x.subjects[change].entry
	replaced := x.Order.Changes[change].Action == plan.Replace && !x.Order.Changes[change].DeleteFirst
	return state[objectKey{was.URN, was.ID, was.Delete || replaced}]
}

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
