package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

func refused(format string, args ...any) error {
	return &deploy.RefusedError{Reasons: []string{fmt.Sprintf(format, args...)}}
}

// savedPlan is the file of --plan, by stack.
type savedPlan map[string]*plan.Stack

// adopt reads the file of --plan, and takes over how it was planned.
func (o *applyOptions) adopt() (savedPlan, error) {
	p, err := loadPlan(o.planFile)
	if err != nil {
		return nil, err
	}
	saved := savedPlan{}
	for _, s := range p.Stacks {
		name, err := addr.ParseStack(s.Stack)
		switch {
		case err != nil || strings.Contains(s.Stack, "*"):
			return nil, usagef("%s: %q is not the name of a stack", o.planFile, s.Stack)
		case s.Destroy && !o.destroy:
			return nil, usagef("%s is a plan to destroy %s; give it to `platc destroy --plan`", o.planFile, name)
		case !s.Destroy && o.destroy:
			return nil, usagef("%s is not a plan to destroy %s; make one with `platc plan --destroy`", o.planFile, name)
		case s.Refresh != p.Stacks[0].Refresh:
			return nil, usagef("%s joins plans with and without --refresh; apply them apart", o.planFile)
		case o.refresh && !s.Refresh:
			return nil, usagef("%s was planned without --refresh; plan again with it, or leave it out", o.planFile)
		}
		saved[name.String()], o.refresh = s, s.Refresh
	}
	return saved, nil
}

// targets are the file's stacks, narrowed by the command line. A wildcard may match none of them,
// as when a stage has no changes, but a stack that is named exactly must be there.
func (saved savedPlan) targets(ctx context.Context, f *fleet.Fleet, o planning) ([]fleet.Target, error) {
	patterns, err := workspace.ParsePatterns(o.stacks)
	if err != nil {
		return nil, err
	}
	var stacks []addr.Stack
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		s, _ := addr.ParseStack(name)
		stacks = append(stacks, s)
	}
	for _, p := range patterns {
		switch {
		case slices.ContainsFunc(stacks, p.Matches):
		case !slices.ContainsFunc(f.Workspace.Stacks(), p.Matches):
			return nil, f.Workspace.NoMatch(p)
		case p.Exact():
			return nil, refused("%s is not in the saved plan", p)
		}
	}
	named := f.Workspace.Stacks()
	o.stacks = nil
	for _, s := range stacks {
		if !workspace.Matches(patterns, s) {
			continue
		}
		if !o.destroy && !slices.Contains(named, s) && !f.Workspace.Settings().HasErrors() {
			return nil, refused("%s: the plan has changed since it was approved: no user file names this stack any more", s)
		}
		o.stacks = append(o.stacks, s.String())
	}
	if len(o.stacks) == 0 {
		return nil, nil
	}
	return o.targets(ctx, f, o.destroy)
}

// approval is how someone agrees to a plan: by digest, by file, or at the prompt.
type approval struct {
	*app
	applyOptions
	saved savedPlan
}

func (by approval) given() bool { return by.approve != "" || by.planFile != "" }

// first shows the plan of all stacks, and gives nil if it may run.
func (by approval) first(ctx context.Context, p *plan.Plan, needed bool) error {
	objection := errors.Join(by.stale(p), refusals(p, deploy.Reviewed))
	asks := objection == nil && needed && !by.given()
	// A saved plan may have picked its stacks in a way that the command line does not show.
	var hint string
	if by.planFile == "" && (objection != nil || asks && !by.interactive()) {
		hint = by.command(by.app)
	}
	unseen := by.writePlan(p, "text", hint)
	switch {
	case !asks:
		return objection
	case !by.interactive():
		return refused("nothing was changed: the plan is not approved\n  help: run it on a terminal, or add --approve %s, or --yes", p.Digest)
	case unseen != nil:
		return unseen
	}
	return by.ask(ctx, p)
}

func (by approval) stale(p *plan.Plan) error {
	switch {
	case !by.given():
		return nil
	case by.approve != "" && len(p.Stacks) == 1:
		return deploy.Stale(by.approve, nil, p.Stacks[0])
	case by.approve != "":
		return deploy.Stale(by.approve, nil, &plan.Stack{Stack: report.Count(len(p.Stacks), "stack"), Digest: p.Digest})
	}
	var errs []error
	for _, now := range p.Stacks {
		// A stack that could not be planned has its own error, and will not run.
		if then := by.saved[now.Stack]; now.Error == "" {
			errs = append(errs, deploy.Stale(then.Digest, then, now))
		}
	}
	return errors.Join(errs...)
}

// next decides on a further round.
func (by approval) next(ctx context.Context, round *deploy.Proposal) (err error) {
	by.aside(func() {
		p := plan.New(round.Plan)
		unseen := by.writePlan(p, "text", "")
		if by.given() || !by.interactive() {
			err = refused("%s: there is a further round, which the approved plan could not show\n  help: plan again, and approve that", round.Plan.Stack)
		} else if err = unseen; err == nil {
			err = by.ask(ctx, p)
		}
	})
	return err
}

func (by approval) ask(ctx context.Context, p *plan.Plan) error {
	approved, err := view.Review(ctx, by.in, by.errOut, p, by.style(by.errOut))
	if err != nil {
		return err
	}
	if !approved {
		return refused("the plan was declined")
	}
	for _, s := range p.Stacks {
		if !s.Destroy || !s.HasChanges() || !inProduction(s.Stack) {
			continue
		}
		typed, err := view.Confirm(ctx, by.in, by.errOut, fmt.Sprintf("This destroys everything in %s. Type its name to go on:", s.Stack), s.Stack)
		if err != nil {
			return err
		}
		if !typed {
			return refused("that is not %s, so nothing was destroyed", s.Stack)
		}
	}
	return nil
}

func inProduction(stack string) bool { return strings.Contains(stack, "/prod") }
