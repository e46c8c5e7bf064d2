package fleet

import (
	"context"
	"slices"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/migration"
	"github.com/platc/platc/internal/model/progress"
)

// Import tries an import on the run's one member. With lock, that stays locked until the run is closed.
func (r *Run) Import(ctx context.Context, request migration.Request, lock bool) (*deploy.Import, error) {
	m, take := r.members[0], r.open
	if lock {
		take = r.lock
	}
	if err := take(ctx, m); err != nil {
		return nil, err
	}
	r.begin(m, "matching")
	defer r.options.Progress(progress.Event{Kind: progress.StackEnded, Stack: m.String(), Text: "done"})
	o := r.options.Options
	o.ReadStack = r.readStack
	request.Elsewhere = func(ctx context.Context) []migration.Holding { return r.holdingsBeside(ctx, m.Target) }
	return deploy.PlanImport(ctx, m.stack, m.program, request, o)
}

// holdingsBeside passes over a stack that cannot be read: whoever imports into dev need not have access to prod.
func (f *Fleet) holdingsBeside(ctx context.Context, own Target) []migration.Holding {
	others := slices.DeleteFunc(f.Targets(f.Workspace.Stacks()), func(t Target) bool { return t == own })
	holdings := make([][]migration.Holding, len(others))
	f.sideBySide(len(others), func(i int) {
		stack, err := f.Open(ctx, others[i])
		if importer, ok := stack.(migration.Importer); ok && err == nil {
			holdings[i], _ = importer.Holdings(ctx)
		}
	})
	return slices.Concat(holdings...)
}
