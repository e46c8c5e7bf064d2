package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/model/plan"
)

type applyOptions struct {
	planning
	yes               bool
	approve, planFile string
}

func newApplyCommand(a *app) *cobra.Command {
	return withApplyFlags(a, applyOptions{}, &cobra.Command{
		Use:   "apply STACKS",
		Short: "Plan, ask, and apply exactly what was approved",
		Example: `  platc apply user1/prod
  platc apply user1/prod --approve 4f1c0a9be27d
  platc apply '*/dev' --plan plan.json
  platc apply '*/*' --changed-since HEAD~1 --shard 2/4 --yes`,
	})
}

func withApplyFlags(a *app, o applyOptions, cmd *cobra.Command) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if o.stacks = args; len(args) == 0 && o.planFile == "" {
			return usagef("%s needs STACKS, such as user1/prod, or '*/*' for all", cmd.Name())
		}
		return runApply(cmd.Context(), a, o)
	}
	o.flags(a, cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&o.yes, "yes", "y", false, "Go ahead without a review")
	textFlag(cmd, &o.approve, "approve", "Go ahead if the plan still has this `DIGEST`")
	textFlag(cmd, &o.planFile, "plan", "Go ahead if the plan is still the one saved in `FILE`")
	flags.BoolVar(&o.verify, "verify", false, "Plan again afterwards, and fail unless that plan is empty")
	lockTimeoutFlag(cmd, &o.lockTimeout)
	cmd.MarkFlagsMutuallyExclusive("approve", "plan")
	_ = cmd.MarkFlagFilename("plan", "json")
	return cmd
}

func runApply(ctx context.Context, a *app, o applyOptions) error {
	f, err := a.openFleet(o.selection)
	if err != nil {
		return err
	}
	var saved savedPlan
	var targets []fleet.Target
	if o.planFile == "" {
		targets, err = o.targets(ctx, f, o.destroy)
	} else if saved, err = o.adopt(); err == nil {
		targets, err = saved.targets(ctx, f, o.planning)
	}
	if err != nil {
		return err
	}
	run, err := o.start(ctx, a, f, targets)
	if err != nil {
		return err
	}
	if o.yes && o.approve == "" && o.planFile == "" {
		err = applyUnreviewed(ctx, a, run, len(targets) == 1)
	} else {
		err = applyReviewed(ctx, a, run, approval{app: a, applyOptions: o, saved: saved})
	}
	return errors.Join(err, run.Close())
}

// applyUnreviewed ignores a stdout that cannot be written to: that is no reason to stop halfway.
func applyUnreviewed(ctx context.Context, a *app, run *fleet.Run, single bool) error {
	show := func(s *plan.Stack) { a.aside(func() { _ = a.writePlan(plan.New(s), "text", "") }) }
	planned := show
	if !single {
		planned = func(*plan.Stack) {}
	}
	a.writing.Store(true)
	a.showProgress(func() {
		run.Roll(ctx, planned, func(_ context.Context, next *deploy.Proposal) error {
			show(next.Plan)
			return deploy.Refusal(next.Plan, deploy.Unreviewed)
		})
	})
	if !single {
		// Only now can stacks with the same change be shown together.
		ran := slices.DeleteFunc(run.Plans().Stacks, func(s *plan.Stack) bool { return s.Error != "" })
		if len(ran) > 0 || len(run.Outcomes()) == 0 {
			_ = a.writePlan(plan.New(ran...), "text", "")
		}
	}
	return a.conclude(run)
}

func applyReviewed(ctx context.Context, a *app, run *fleet.Run, by approval) (err error) {
	var p *plan.Plan
	a.showProgress(func() {
		if err = run.Lock(ctx); err == nil {
			p = run.Plan(ctx)
		}
	})
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if !worthShowing(p) {
		return run.Err()
	}
	if err := by.first(ctx, p, run.NeedsApproval()); err != nil {
		return errors.Join(run.Err(), err)
	}
	a.writing.Store(true)
	a.showProgress(func() { run.Apply(ctx, by.next) })
	return a.conclude(run)
}

func (a *app) conclude(run *fleet.Run) error {
	if outcomes := run.Outcomes(); len(outcomes) == 1 && outcomes[0].Err == nil {
		fmt.Fprintf(a.out, "\n%s: %s.\n", outcomes[0].Stack, outcomes[0].Result)
	}
	a.closingTable(a.out, run)
	return run.Err()
}
