package pulumi

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/plan"
)

// delete runs an empty program on a state in which these waves, with their barriers, are all that can go.
func (x *execution) delete(ctx context.Context, waves [][]order.Step, last bool) error {
	state := x.current.Clone()
	x.stack.useCurrentPlugins(state, anyProvider)
	g := x.newGuard(state, nil)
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
					doom := &ledger.Doom{Pause: pause.Value()}
					dooms[i], barriers[doom] = append(dooms[i], doom), barrier{step.Owner, pause}
				}
			} else if e := x.entryOf(objects, step.Changes[0]); e != nil {
				doom := &ledger.Doom{Entry: e}
				dooms[i], steps[doom] = append(dooms[i], doom), step
				doomed = append(doomed, e)
				remaining--
			}
		}
	}
	x.spareSurvivors(state, doomed)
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
	for doom, b := range barriers {
		g.barriers[doom.URN] = b
	}
	for doom, step := range steps {
		g.name(doom.URN, ledger.Place{Role: ledger.Object, Owner: step.Owner, Address: step.Address})
		g.allowed[doom.URN], g.required[doom.URN] = mayDelete, plan.Delete
	}
	return x.stack.withLoginHelp(x.state, x.update(ctx, g, run, last, func(*ledger.Ledger) {}))
}
