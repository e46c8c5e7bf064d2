package cli

import (
	"context"
	"fmt"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// approve prints the plan of all stacks, and puts it to the person at the terminal if it needs an answer.
func (a *app) approve(ctx context.Context, o applyOptions, p *control.Proposed) (*control.Approved, error) {
	// The hint is a command that applies this plan. There is none for a saved plan,
	// which may have picked its stacks in a way that the command line does not show.
	var hint string
	if o.planFile == "" && (p.Refused() || p.NeedsAnswer() && !a.interactive()) {
		hint = o.command(a)
	}
	unprinted := a.writePlan(p.Plan, "text", hint)
	if o.pilot && !p.Refused() {
		a.namePilots(p.Pilot(ctx))
	}
	if !a.interactive() {
		return p.Approve(ctx, nil)
	}
	return p.Approve(ctx, func(ctx context.Context, p *plan.Plan) error {
		if unprinted != nil {
			return unprinted
		}
		return a.ask(ctx, p)
	})
}

// furtherRounds prints each further round, and asks about it only where the first was approved at the terminal too.
func (a *app) furtherRounds(approval control.Approval) control.Ask {
	return func(ctx context.Context, round *plan.Plan) (err error) {
		a.aside(func() {
			unprinted := a.writePlan(round, "text", "")
			if approval.Given() || !a.interactive() {
				err = control.RefuseRound(round)
			} else if err = unprinted; err == nil {
				err = a.ask(ctx, round)
			}
		})
		return err
	}
}

// ask opens the review screen, and then has the name of each production stack typed that the plan destroys.
func (a *app) ask(ctx context.Context, p *plan.Plan) error {
	approved, err := view.Review(ctx, a.in, a.errOut, p, a.style(a.errOut))
	if err != nil {
		return err
	}
	if !approved {
		return deploy.Refusef("the plan was declined")
	}
	for _, s := range p.Stacks {
		if stack, _ := addr.ParseStack(s.Stack); !s.Destroy || !s.HasChanges() || !stack.InProduction() {
			continue
		}
		typed, err := view.Confirm(ctx, a.in, a.errOut, fmt.Sprintf("This destroys everything in %s. Type its name to go on:", s.Stack), s.Stack)
		if err != nil {
			return err
		}
		if !typed {
			return deploy.Refusef("that is not %s, so nothing was destroyed", s.Stack)
		}
	}
	return nil
}
