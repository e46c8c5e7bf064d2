package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

var planFormats = []string{"text", "json", "markdown", "html"}

type planOptions struct {
	planning
	format, out string
	exitCode    bool
}

func newPlanCommand(a *app) *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan [STACKS]",
		Short: "Show what an apply would change, why, and in which order",
		Example: `  platc plan user1/prod
  platc plan --changed-since origin/main --format markdown --out plan.json
  platc plan '*/prod' --expect airflow
  platc plan user1/dev --destroy`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.stacks = args
			return runPlan(cmd.Context(), a, o)
		},
	}
	o.flags(a, cmd)
	formatFlag(cmd, &o.format, planFormats...)
	textFlag(cmd, &o.out, "out", "Also save the plan as JSON in `FILE`, for show and for apply --plan")
	cmd.Flags().BoolVar(&o.destroy, "destroy", false, "Plan to remove everything")
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "Exit with 2 if there are changes, or rules to record")
	return cmd
}

func runPlan(ctx context.Context, a *app, o planOptions) error {
	f, err := a.openFleet(o.selection)
	if err != nil {
		return err
	}
	p, run, err := control.Plan(ctx, f, o.request(a), a.showProgress)
	if err != nil {
		return err
	}
	_ = a.diagnose(a.errOut, run.UnmatchedPatches())
	a.closingTable(a.errOut, run.Outcomes())
	a.warnOfOrphans(ctx, f, o.stacks, run.Members())
	var unsaved, unwritten error
	if o.out != "" {
		unsaved = savePlan(o.out, p)
	}
	// As text, a plan in which every stack failed would only repeat the errors on stderr.
	if o.format != "text" || !control.AllFailed(p) {
		unwritten = a.writePlan(p, o.format, o.command(a))
	}
	if err := errors.Join(unsaved, control.Faults(p, run)); err != nil || unwritten != nil {
		return cmp.Or(err, unwritten)
	}
	if o.exitCode && slices.ContainsFunc(p.Stacks, (*plan.Stack).HasChanges) {
		return silent(exitChanges)
	}
	return nil
}

// warnOfOrphans names the deployed stacks whose user file is gone. A plan of all stacks leaves them out,
// and its reader would otherwise take it for a plan of everything that exists.
func (a *app) warnOfOrphans(ctx context.Context, f *fleet.Fleet, stacks []string, planned []fleet.Target) {
	patterns, _ := f.Workspace.ParsePatterns(stacks) // they were parsed before, to pick the stacks
	if len(patterns) > 0 && !slices.ContainsFunc(patterns, func(p workspace.Pattern) bool { return !p.Exact() }) {
		return
	}
	var names []string
	for _, s := range f.Orphans(ctx, patterns) {
		if slices.Contains(planned, s.Target) {
			continue
		}
		name := s.String()
		if s.Shadowed {
			name += " in the project " + s.Project
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		a.warn("still deployed, but named by no user file and so not in this plan: %s; see `%s`",
			words.Few(names, 5), shellWords(a.invocation("status")...))
	}
}

func (a *app) writePlan(p *plan.Plan, format, command string) error {
	err := view.Plan(a.out, p, format, view.Options{Style: a.style(a.out), Command: command})
	if err == nil && format == "text" {
		a.noteShown(p)
	}
	return written(err)
}
