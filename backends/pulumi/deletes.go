package pulumi

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/plan"
)

// delete runs an empty program on a state in which these waves, with their barriers, are all that can go.
func (x *execution) delete(ctx context.Context, waves [][]order.Step, last bool) error {
	state := x.current.Clone()
	g := x.newGuard(state, nil)
	objects := objectsOf(state)
	dooms := make([][]*ledger.Doom, len(waves))
	steps := map[*ledger.Doom]order.Step{}
	remaining := 0
	for _, e := range state.Entries {
		if e.IsReal() {
			remaining++
		}
	}
	for i, wave := range waves {
		for _, step := range wave {
			if !slices.ContainsFunc(step.Changes, func(change int) bool { return x.entryOf(objects, change) != nil }) {
				continue
			}
			doom := &ledger.Doom{}
			if step.Kind == order.BeforeDelete {
				doom.Pause = storedPause(x.Pauses[step.Owner].BeforeDelete).Value()
			} else {
				doom.Entry = x.entryOf(objects, step.Changes[0])
				remaining--
			}
			dooms[i], steps[doom] = append(dooms[i], doom), step
		}
	}
	// Targets cost the engine time by the square of their number, and are needless where everything goes.
	everything := remaining == 0 && len(x.stack.program.Components) == 0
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
	for doom, step := range steps {
		if doom.Entry == nil {
			g.barriers[doom.URN] = barrier{step.Owner, x.Pauses[step.Owner].BeforeDelete}
			continue
		}
		g.name(doom.URN, ledger.Place{Role: ledger.Object, Owner: step.Owner, Address: step.Address})
		g.allowed[doom.URN], g.required[doom.URN] = mayDelete, plan.Delete
	}
	return x.update(ctx, g, run, last, func(*ledger.Ledger) {})
}
