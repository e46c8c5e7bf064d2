package fleet

import (
	"context"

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
	return deploy.PlanImport(ctx, m.stack, m.program, request, o)
}
