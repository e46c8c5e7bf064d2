package apply

import (
	"context"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"golang.org/x/sync/errgroup"

	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// deletion is the run that makes one phase's deletes.
type deletion struct {
	x    *execution
	gate *gate
	// entries are the objects to delete, by change. pauses are the waits, by the step that stands for them.
	entries map[int]*ledger.Entry
	pauses  map[waitKey][]*compiler.Pause
}

// waitKey tells the beforeDelete steps of a phase apart: a change is behind one wait of each owner at most.
type waitKey struct {
	owner  addr.Address
	change int
}

func keyOf(wait order.Step) waitKey { return waitKey{wait.Owner, wait.Changes[0]} }

// delete runs an empty program on a state in which the phase's objects are all that can go.
// A replacement that has created its new object first has its old one deleted here too.
func (x *execution) delete(ctx context.Context, phase order.Phase, last bool) error {
	state := x.copyState(stack.AnyProvider)
	d := &deletion{x: x, gate: x.newGate(state, nil), entries: map[int]*ledger.Entry{}, pauses: map[waitKey][]*compiler.Pause{}}
	objects := objectsOf(state)
	var doomed []*ledger.Entry
	steps := map[*ledger.Entry]order.Step{}
	for _, step := range slices.Concat(phase.Deletes...) {
		if step.Kind == order.BeforeDelete {
			d.pauses[keyOf(step)] = x.pausesOf(step, objects)
		} else if e := x.entryIn(objects, x.steps[step.Changes[0]]); e != nil && steps[e].Changes == nil {
			d.entries[step.Changes[0]], steps[e], doomed = e, step, append(doomed, e)
		}
	}
	x.spareSurvivors(state, doomed)
	groups := state.Detach(doomed)
	for e, step := range steps {
		d.gate.report.Name(e.URN, ledger.Place{Role: ledger.Object, Owner: step.Owner, Address: step.Address})
		d.gate.edit(e.URN).allowed, d.gate.edit(e.URN).required = mayDelete, plan.Delete
	}
	run := engine.Run{Targets: []resource.URN{}, Program: program.Keeping(state, 1, func(*program.Monitor) error { return nil })}
	// A provider's views of an object, and its extensions, are known to the engine alone.
	extended := slices.ContainsFunc(doomed, func(e *ledger.Entry) bool { return e.ExtensionRef != "" })
	if x.stack.Engine.Embedded() && len(groups) == 0 && !extended {
		stop, cancel := context.WithCancel(ctx)
		defer cancel()
		d.gate.stop, run.Sweep = cancel, d.sweep(stop, phase.Teardown, doomed)
	} else {
		run.Targets = d.lineUp(phase.Deletes, groups)
	}
	return x.stack.WithLoginHelp(x.plan.Before, x.update(ctx, d.gate, run, last, func(*ledger.Ledger) {}))
}

// sweep starts each delete and each wait as soon as those that it follows have ended.
func (d *deletion) sweep(ctx context.Context, turns []order.Turn, doomed []*ledger.Entry) *engine.Sweep {
	after := make([][]int, len(turns))
	for i, turn := range turns {
		after[i] = turn.After
	}
	sweep := &engine.Sweep{Order: func(remove func(*pkgresource.State) error) error {
		return takeTurns(after, func(i int) error {
			err := d.take(ctx, turns[i], remove)
			if err != nil {
				d.gate.stop() // Nothing more starts, and waits are cut short.
			}
			return err
		})
	}}
	for _, e := range doomed {
		sweep.Doomed = append(sweep.Doomed, e.State)
	}
	return sweep
}

func (d *deletion) take(ctx context.Context, turn order.Turn, remove func(*pkgresource.State) error) error {
	err := ctx.Err()
	for _, step := range turn.Steps {
		switch e := d.entries[step.Changes[0]]; {
		case err != nil:
		case step.Kind == order.BeforeDelete:
			err = d.wait(ctx, step)
		case e != nil:
			err = remove(e.State)
		}
	}
	return err
}

func (d *deletion) wait(ctx context.Context, step order.Step) error {
	waits, ctx := errgroup.WithContext(ctx)
	for _, pause := range d.pauses[keyOf(step)] {
		waits.Go(func() error { return d.gate.wait(ctx, step.Owner, "beforeDelete", pause) })
	}
	return waits.Wait()
}

// lineUp leaves the order to the engine, which deletes in waves. It gives the run's targets.
func (d *deletion) lineUp(waves [][]order.Step, groups []resource.URN) []resource.URN {
	state := d.gate.state
	// Targets cost the engine time by the square of their number, and are needless where everything goes.
	everything := len(d.x.stack.Program.Components) == 0 && !slices.ContainsFunc(state.Entries, func(e *ledger.Entry) bool {
		return e.IsReal() && d.gate.of(e.URN).allowed == 0
	})
	dooms, barriers := make([][]*ledger.Doom, len(waves)), map[*ledger.Doom]*barrier{}
	for i, wave := range waves {
		for _, step := range wave {
			if step.Kind == order.BeforeDelete {
				for _, pause := range d.pauses[keyOf(step)] {
					doom := &ledger.Doom{Pause: pause}
					dooms[i], barriers[doom] = append(dooms[i], doom), &barrier{step.Owner, pause}
				}
			} else if e := d.entries[step.Changes[0]]; e != nil {
				dooms[i] = append(dooms[i], &ledger.Doom{Entry: e})
			}
		}
	}
	targets := state.LineUp(dooms)
	for doom, b := range barriers {
		d.gate.edit(doom.URN).barrier = b
	}
	if !everything {
		return append(append([]resource.URN{}, groups...), targets...)
	}
	for _, e := range state.Entries {
		if !e.IsReal() {
			e.Protect = false
		}
	}
	return nil
}

// spareSurvivors forgets, rather than deletes, an entry whose object another address keeps. The plan has done that
// where it could tell. Only now that the new objects have ids does it show that a renamed grant, say, was created as the very object that is about to be deleted.
func (x *execution) spareSurvivors(state *ledger.Ledger, doomed []*ledger.Entry) {
	if !slices.ContainsFunc(doomed, func(e *ledger.Entry) bool { return stack.HasIdentity(e.URN) }) {
		return
	}
	inv := x.stack.NewInventory(state, func(provider *ledger.Entry) value.Value { return property.Visible(provider.Inputs) })
	// A planned replacement that rests on unknown values may prove unnecessary.
	mayStay := map[resource.URN]bool{}
	for _, c := range slices.Backward(x.steps) {
		mayStay[preview.URN(c)] = c.Uncertain
	}
	// One that is still to be replaced does not keep its object either.
	stays := func(e *ledger.Entry) bool {
		return !x.plan.Goes(e) && (!x.plan.Replaces(e) || x.created[e.URN] || mayStay[e.URN])
	}
	// A Helm release that stays may have taken an object over.
	installed := rules.NewIndex[*ledger.Entry](x.stack.Aliases)
	for _, release := range inv.Entries {
		for _, object := range inv.Objects[release].Installed() {
			if stays(release) {
				installed.Add(release, object)
			}
		}
	}
	isInstalled := func(object rules.Object) bool { return len(installed.Same(nil, object)) > 0 }
	for _, e := range doomed {
		object, known := inv.Objects[e]
		if !known || e.RetainOnDelete {
			continue
		}
		e.RetainOnDelete = slices.ContainsFunc(inv.Twins(e), stays) || isInstalled(object) || slices.ContainsFunc(object.Installed(), isInstalled)
		if e.RetainOnDelete {
			continue
		}
		for _, namesake := range inv.SameID(inv.Objects[e]) {
			if stays(namesake) {
				x.suspects[namesake.URN], state.Record.Suspects[namesake.Address] = preview.Suspicion{Address: namesake.Address, Of: e.Address, Tie: preview.SameID}, true
			}
		}
	}
}
