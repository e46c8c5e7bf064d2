package control

import (
	"context"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// Pilot has one stack of each distinct diff of the plan applied first, and names them.
func (p *Proposed) Pilot(ctx context.Context) []fleet.Pilot {
	return p.apply.pilot(ctx, p.Plan, p.apply.approval.purpose())
}

// Pilot does the same ahead of Roll, which has no plan of all stacks. It makes one, which only chooses the pilots.
func (a *Apply) Pilot(ctx context.Context) []fleet.Pilot {
	if len(a.run.Members()) < 2 {
		return nil
	}
	return a.pilot(ctx, a.run.Survey(ctx), deploy.Unreviewed)
}

func (a *Apply) pilot(ctx context.Context, p *plan.Plan, purpose deploy.Purpose) []fleet.Pilot {
	doomed := map[string]bool{}
	for _, s := range p.Stacks {
		doomed[s.Stack] = s.Error != "" || deploy.Refusal(s, purpose) != nil
	}
	return a.run.ChoosePilots(ctx, report.Alike(p), func(stack string) bool { return doomed[stack] })
}
