package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

// DefaultParallel is how many operations run at once in each stack.
const DefaultParallel = 16

// Request says which stacks to plan, and how.
type Request struct {
	fleet.Selection
	fleet.Options
	// Author is what the caller knows for the history: a message, and perhaps the actor.
	Author audit.Origin
}

// Plan plans the stacks without a lock. The run tells how each came out, and needs no closing.
// busy is called with the slow part, and must run it.
func Plan(ctx context.Context, f *fleet.Fleet, r Request, busy func(work func())) (*plan.Plan, *fleet.Run, error) {
	run, err := r.start(ctx, f, nil)
	if err != nil {
		return nil, nil, err
	}
	var p *plan.Plan
	busy(func() { p = run.Plan(ctx) })
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	return p, run, nil
}

// start picks the stacks, from the saved plan if there is one, and begins a run on them.
func (r Request) start(ctx context.Context, f *fleet.Fleet, saved *Saved) (run *fleet.Run, err error) {
	var targets []fleet.Target
	if saved == nil {
		targets, err = f.Select(ctx, r.Selection, r.Destroy)
	} else if r.Refresh, err = saved.fits(r); err == nil {
		if r.Steering, err = saved.steering(r); err == nil {
			targets, err = saved.targets(ctx, f, r)
		}
	}
	if err != nil {
		return nil, err
	}
	if r.Destroy && r.ChangedSince != "" {
		return nil, Usagef("--changed-since cannot pick stacks to destroy; name them")
	}
	if r.Destroy && r.Changed {
		return nil, Usagef("--changed cannot pick stacks to destroy; name them")
	}
	r.Parallel = cmp.Or(r.Parallel, DefaultParallel)
	if run, err = f.Start(ctx, targets, r.Options); err != nil {
		return nil, r.explainMistakes(err)
	}
	if r.Warn != nil {
		r.Warn(run.Warnings)
	}
	part := saved != nil || r.ChangedSince != "" || r.Changed || r.Shard != fleet.Shard{}
	return run, cmp.Or(r.checkNames(ctx, run), r.checkSteering(ctx, run, part))
}

// checkNames rejects a misspelt policy or component, with which a guard would not do what its author thinks.
func (r Request) checkNames(ctx context.Context, run *fleet.Run) error {
	policies, components := run.Workspace.PolicyNames(), run.Workspace.ComponentNames()
	for _, name := range r.Override {
		if !slices.Contains(policies, name) {
			return unknownName("--override", "policy", name, policies)
		}
	}
	for _, name := range r.Expect {
		// A component that is being removed may be in no file any more, and only in the state.
		if !slices.Contains(components, name) && len(run.Members()) > 0 && !run.Records(ctx, name) {
			return unknownName("--expect", "component", name, components)
		}
	}
	return nil
}

func unknownName(flag, noun, name string, known []string) error {
	if meant, ok := diag.Closest(name, known); ok {
		return Usagef("%s: there is no %s %q; did you mean %s?", flag, noun, name, meant)
	}
	return Usagef("%s: there is no %s %q", flag, noun, name)
}

// Faults joins the errors of the stacks that could not be planned, and what guards have against the rest.
func Faults(p *plan.Plan, run *fleet.Run) error {
	return errors.Join(run.Err(), refusals(p, deploy.Showing))
}

func refusals(p *plan.Plan, purpose deploy.Purpose) error {
	var errs []error
	for _, s := range p.Stacks {
		errs = append(errs, deploy.Refusal(s, purpose))
	}
	return errors.Join(errs...)
}

// AllFailed reports whether the plan has stacks, and none of them could be planned.
func AllFailed(p *plan.Plan) bool {
	return len(p.Stacks) > 0 && !slices.ContainsFunc(p.Stacks, func(s *plan.Stack) bool { return s.Error == "" })
}
