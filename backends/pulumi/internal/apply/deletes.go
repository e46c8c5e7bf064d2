package apply

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// delete runs an empty program on a state in which these waves, with their barriers, are all that can go.
// A replacement that has created its new object first has its old one deleted here too.
func (x *execution) delete(ctx context.Context, waves [][]order.Step, last bool) error {
	state := x.current.Clone()
	x.stack.UseCurrentPlugins(state, stack.AnyProvider)
	g := x.newGate(state, nil)
	objects := objectsOf(state)
	dooms := make([][]*ledger.Doom, len(waves))
	steps, barriers := map[*ledger.Doom]order.Step{}, map[*ledger.Doom]barrier{}
	var doomed []*ledger.Entry
	remaining := 0
	for _, e := range state.Entries {
		if e.IsReal() {
			remaining++
		}
	}
	for i, wave := range waves {
		for _, step := range wave {
			if step.Kind == order.BeforeDelete {
				for _, pause := range x.pausesOf(step, objects) {
					doom := &ledger.Doom{Pause: pause}
					dooms[i], barriers[doom] = append(dooms[i], doom), barrier{step.Owner, pause}
				}
			} else if e := x.entryIn(objects, x.steps[step.Changes[0]]); e != nil {
				doom := &ledger.Doom{Entry: e}
				dooms[i], steps[doom] = append(dooms[i], doom), step
				doomed = append(doomed, e)
				remaining--
			}
		}
	}
	x.spareSurvivors(state, doomed)
	// Targets cost the engine time by the square of their number, and are needless where everything goes.
	everything := remaining == 0 && len(x.stack.Program.Components) == 0
	for _, e := range state.Entries {
		if everything && !e.IsReal() {
			e.Protect = false
		}
	}
	run := engine.Run{
		Targets: append([]resource.URN{}, state.LineUp(dooms)...),
		Program: program.Keeping(state, func(*program.Monitor) error { return nil }),
	}
	if everything {
		run.Targets = nil
	}
	for doom, b := range barriers {
		g.edit(doom.URN).barrier = &b
	}
	for doom, step := range steps {
		g.report.Name(doom.URN, ledger.Place{Role: ledger.Object, Owner: step.Owner, Address: step.Address})
		g.edit(doom.URN).allowed, g.edit(doom.URN).required = mayDelete, plan.Delete
	}
	return x.stack.WithLoginHelp(x.plan.Before, x.update(ctx, g, run, last, func(*ledger.Ledger) {}))
}

// spareSurvivors forgets, rather than deletes, an entry whose object another address keeps. The plan has done that
// where it could tell. Only now that the new objects have ids does it show that a renamed grant, say, was created as the very object that is about to be deleted.
func (x *execution) spareSurvivors(state *ledger.Ledger, doomed []*ledger.Entry) {
	if !slices.ContainsFunc(doomed, func(e *ledger.Entry) bool { return stack.HasIdentity(e.URN) }) {
		return
	}
	inv := x.stack.NewInventory(state, func(provider *ledger.Entry) value.Value { return property.Visible(provider.Inputs) })
	// One that is still to be replaced does not keep its object either.
	stays := func(e *ledger.Entry) bool {
		return !x.plan.Goes(e) && (!x.plan.Replaces(e) || x.created[e.URN] || x.mayStay(e.URN))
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

// mayStay reports whether a planned replacement rests on unknown values, and so may prove unnecessary.
func (x *execution) mayStay(urn resource.URN) bool {
	at := slices.IndexFunc(x.steps, func(c *change.Change) bool { return preview.URN(c) == urn })
	return at >= 0 && x.steps[at].Uncertain
}
