package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/plan"
)

type driftOptions struct {
	selection
	format   string
	exitCode bool
}

func newDriftCommand(a *app) *cobra.Command {
	var o driftOptions
	cmd := &cobra.Command{
		Use:   "drift [STACKS]",
		Short: "Show what has changed outside platc, and write nothing",
		Example: `  platc drift user1/prod
  platc drift '*/prod' --exit-code --format markdown`,
		ValidArgsFunction: a.completeStacks(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.stacks = args
			return runDrift(cmd.Context(), a, o)
		},
	}
	o.flags(cmd)
	formatFlag(cmd, &o.format, planFormats...)
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "Exit with 2 if anything has drifted")
	return cmd
}

func runDrift(ctx context.Context, a *app, o driftOptions) error {
	f, err := a.openFleet(o.selection)
	if err != nil {
		return err
	}
	targets, err := f.Select(ctx, o.picked(a), false)
	if err != nil {
		return err
	}
	run, err := f.Start(ctx, targets, fleet.Options{Options: deploy.Options{Progress: a.progress, Kill: a.kill}})
	if err != nil {
		return err
	}
	_ = a.diagnose(a.errOut, run.Warnings)
	var p *plan.Plan
	a.showProgress(func() { p = run.Drift(ctx) })
	if err := ctx.Err(); err != nil {
		return err
	}
	a.closingTable(a.errOut, run.Outcomes())
	if o.format != "text" || !control.AllFailed(p) {
		err = written(view.Drift(a.out, p, o.format, view.Options{Style: a.style(a.out)}))
	}
	if err = cmp.Or(run.Err(), err); err == nil && o.exitCode && slices.ContainsFunc(p.Stacks, func(s *plan.Stack) bool { return len(s.Drift) > 0 }) {
		return silent(exitChanges)
	}
	return err
}
