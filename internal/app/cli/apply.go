package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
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
  platc apply user1/prod --only airflow --replace airflow.scheduler
  platc apply '*/dev' --plan plan.json
  platc apply '*/prod' --pilot --max-failures 2
  platc apply '*/*' --changed-since HEAD~1 --shard 2/4 --yes`,
	})
}

func withApplyFlags(a *app, o applyOptions, cmd *cobra.Command) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if o.stacks = args; len(args) == 0 && o.planFile == "" {
			return control.Usagef("%s needs STACKS, such as user1/prod, or '*/*' for all", cmd.Name())
		}
		return runApply(cmd.Context(), a, o)
	}
	o.flags(a, cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&o.yes, "yes", "y", false, "Go ahead without a review")
	textFlag(cmd, &o.approve, "approve", "Go ahead if the plan still has this `DIGEST`")
	textFlag(cmd, &o.planFile, "plan", "Go ahead if the plan is still the one saved in `FILE`")
	flags.BoolVar(&o.verify, "verify", false, "Plan again afterwards, and fail unless that plan is empty")
	if !o.destroy {
		flags.BoolVar(&o.pilot, "pilot", false, "Apply one stack of each distinct diff first, and the rest only if those succeed")
	}
	flags.Var(&o.maxFailures, "max-failures", "Start no more stacks once this many have failed")
	messageFlag(cmd, &o.message)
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
	approval := control.Approval{Digest: o.approve}
	if o.planFile != "" {
		approval.Saved = &control.Saved{Name: o.planFile}
		if approval.Saved.Plan, err = loadPlan(o.planFile); err != nil {
			return err
		}
	}
	apply, err := control.Start(ctx, f, o.request(a), approval)
	if err != nil {
		return err
	}
	if o.yes && !approval.Given() {
		err = applyUnreviewed(ctx, a, o, apply)
	} else {
		err = applyReviewed(ctx, a, o, apply, a.furtherRounds(approval))
	}
	return errors.Join(err, apply.Close())
}

// applyUnreviewed ignores a stdout that cannot be written to: that is no reason to stop halfway.
func applyUnreviewed(ctx context.Context, a *app, o applyOptions, apply *control.Apply) (err error) {
	stacks := len(apply.Outcomes())
	show := func(s *plan.Stack) { a.aside(func() { _ = a.writePlan(plan.New(s), "text", "") }) }
	showFirst := show
	if stacks != 1 {
		showFirst = func(*plan.Stack) {}
	}
	if o.pilot {
		var pilots []fleet.Pilot
		a.showProgress(func() { pilots = apply.Pilot(ctx) })
		a.namePilots(pilots)
	}
	a.writing.Store(true)
	var planned []*plan.Stack
	a.showProgress(func() { planned, err = apply.Roll(ctx, showFirst, show) })
	// Only now can stacks with the same change be shown together.
	if stacks == 0 || stacks > 1 && len(planned) > 0 {
		_ = a.writePlan(plan.New(planned...), "text", "")
	}
	a.conclude(apply.Outcomes())
	return err
}

func applyReviewed(ctx context.Context, a *app, o applyOptions, apply *control.Apply, furtherRounds control.Ask) (err error) {
	var proposed *control.Proposed
	a.showProgress(func() { proposed, err = apply.Propose(ctx) })
	if err != nil {
		return err
	}
	approved, err := a.approve(ctx, o, proposed)
	if err != nil {
		return err
	}
	a.writing.Store(true)
	a.showProgress(func() { err = approved.Run(ctx, furtherRounds) })
	a.conclude(apply.Outcomes())
	return err
}

func (a *app) namePilots(pilots []fleet.Pilot) {
	for _, p := range pilots {
		if p.Followers == 0 {
			fmt.Fprintf(a.errOut, "Pilot: %s, whose diff no other stack has.\n", p.Stack)
		} else {
			fmt.Fprintf(a.errOut, "Pilot: %s, for %d more with the same diff.\n", p.Stack, p.Followers)
		}
	}
}

func (a *app) conclude(outcomes []fleet.Outcome) {
	if len(outcomes) == 1 && outcomes[0].Err == nil {
		fmt.Fprintf(a.out, "\n%s: %s.\n", outcomes[0].Stack, outcomes[0].Result)
	}
	a.closingTable(a.out, outcomes)
}
