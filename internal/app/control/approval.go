package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/plan"
)

// Approval is what an apply brings along: a digest, a saved plan, or neither, in which case someone is asked.
type Approval struct {
	Digest string
	Saved  *Saved
	// Unreviewed means that no person has seen the plan, so a notice that wants a review refuses it.
	Unreviewed bool
}

// Given reports whether the approval names a plan.
func (a Approval) Given() bool { return a.Digest != "" || a.Saved != nil }

func (a Approval) purpose() deploy.Purpose {
	if a.Unreviewed {
		return deploy.Unreviewed
	}
	return deploy.Reviewed
}

// stale refuses a plan that is not the one that the approval names.
func (a Approval) stale(p *plan.Plan) error {
	switch {
	case !a.Given():
		return nil
	case a.Digest != "" && len(p.Stacks) == 1:
		return deploy.Stale(a.Digest, nil, p.Stacks[0])
	case a.Digest != "":
		return deploy.Stale(a.Digest, nil, &plan.Stack{Stack: report.Count(len(p.Stacks), "stack"), Digest: p.Digest})
	}
	var errs []error
	saved := a.Saved.byName()
	for _, now := range p.Stacks {
		// A stack that could not be planned has its own error, and will not run.
		if then := saved[now.Stack]; now.Error == "" {
			errs = append(errs, deploy.Stale(then.Digest, then, now))
		}
	}
	return errors.Join(errs...)
}

// An apply goes through three types. Each is had only from the one before, so no caller can leave out a check:
//
//	Start ─▶ Apply ─Propose─▶ Proposed ─Approve─▶ Approved ─Run─▶ changes
//	                  │                    │                  │
//	          lock all, plan all   stale? guards? ask   guards and ask again
//	                                                    for each further round
//
// The locks are held from Propose until Close, so what is compared with the approval is what runs.

// Apply is an apply or a destroy whose stacks are picked. The caller closes it.
type Apply struct {
	run      *fleet.Run
	approval Approval
	// origin is shared with the run, and learns how the plan was approved before that applies anything.
	origin *audit.Origin
}

// Start checks the request and the spec. It takes no lock yet.
func Start(ctx context.Context, f *fleet.Fleet, r Request, approval Approval) (*Apply, error) {
	var savedAs string
	if approval.Saved != nil {
		savedAs = approval.Saved.Name
	}
	r.Origin = new(f.Workspace.Origin(ctx, r.Author, savedAs))
	run, err := r.start(ctx, f, approval.Saved)
	if err != nil {
		return nil, err
	}
	return &Apply{run: run, approval: approval, origin: r.Origin}, nil
}

// Close releases the locks that are still held.
func (a *Apply) Close() error { return a.run.Close() }

// Outcomes say how each stack has come out so far.
func (a *Apply) Outcomes() []fleet.Outcome { return a.run.Outcomes() }

// Roll is the way of --yes, in place of Propose: each stack is planned as its turn comes, and applied
// unless a guard refuses that. It gives the first round of each that could be planned.
// See fleet.Run.Roll for the two functions.
func (a *Apply) Roll(ctx context.Context, first, further func(*plan.Stack)) ([]*plan.Stack, error) {
	if a.approval.Given() {
		return nil, errors.New("an apply that is approved by a digest or a saved plan cannot roll")
	}
	a.origin.Approval = audit.ByYes
	a.run.Roll(ctx, first, further)
	return slices.DeleteFunc(a.run.Plans().Stacks, func(s *plan.Stack) bool { return s.Error != "" }), a.run.Err()
}

// Proposed is the plan of all stacks, made under their locks.
type Proposed struct {
	Plan      *plan.Plan
	apply     *Apply
	objection error
}

// Propose takes every lock, and then plans. Where only some stacks fail to plan, the others may still be applied.
func (a *Apply) Propose(ctx context.Context) (*Proposed, error) {
	if err := a.run.Lock(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	p := a.run.Plan(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if AllFailed(p) {
		return nil, a.run.Err()
	}
	stale := a.approval.stale(p)
	if saved := a.approval.Saved; saved != nil && stale == nil {
		stale = a.run.StaleSecrets(ctx, saved.byName())
	}
	return &Proposed{Plan: p, apply: a, objection: errors.Join(stale, refusals(p, a.approval.purpose()))}, nil
}

// Refused reports whether the plan is stale, or a guard refuses it.
func (p *Proposed) Refused() bool { return p.objection != nil }

// NeedsAnswer reports whether Approve will ask.
func (p *Proposed) NeedsAnswer() bool {
	return !p.Refused() && !p.apply.approval.Given() && p.apply.run.NeedsApproval()
}

// Ask decides on a plan. It approves by giving nil.
type Ask func(context.Context, *plan.Plan) error

// Approve settles whether the plan may run. Where an answer is needed, a nil ask refuses.
func (p *Proposed) Approve(ctx context.Context, ask Ask) (*Approved, error) {
	err := p.objection
	if p.NeedsAnswer() && ask != nil {
		err = ask(ctx, p.Plan)
	} else if p.NeedsAnswer() {
		err = deploy.Refusef("nothing was changed: the plan is not approved\n  help: run it on a terminal, or add --approve %s, or --yes", p.Plan.Digest)
	}
	if err != nil {
		return nil, errors.Join(p.apply.run.Err(), err)
	}
	p.noteApproval()
	return &Approved{p.apply}, nil
}

func (p *Proposed) noteApproval() {
	origin, approval := p.apply.origin, p.apply.approval
	switch {
	case approval.Saved != nil:
		origin.Approval, origin.Digest = audit.BySavedPlan, plan.New(approval.Saved.Plan.Stacks...).Digest
	case approval.Digest != "":
		origin.Approval, origin.Digest = audit.ByDigest, p.Plan.Digest
	case p.NeedsAnswer():
		origin.Approval, origin.Digest = audit.AtPrompt, p.Plan.Digest
	}
	origin.Reviewed = origin.Approval != "" && !approval.Unreviewed
}

// Approved is a plan that may run.
type Approved struct{ apply *Apply }

// Run applies the plan. An approval never covers a further round, so ask is called for each that the guards let through,
// with the plan of that one stack and from many goroutines.
func (a *Approved) Run(ctx context.Context, ask Ask) error {
	run := a.apply.run
	run.Apply(ctx, func(ctx context.Context, round *deploy.Proposal) error {
		if err := deploy.Refusal(round.Plan, a.apply.approval.purpose()); err != nil {
			return err
		}
		return ask(ctx, plan.New(round.Plan))
	})
	return run.Err()
}

// RefuseRound is the answer to a further round where nobody can be asked.
func RefuseRound(round *plan.Plan) error {
	help := "plan again, and approve that"
	if len(round.Stacks[0].Steering.Replace) > 0 {
		help += "; keep --replace only for what this round would still replace, since the rest is new already"
	}
	return deploy.Refusef("%s: there is a further round, which the approved plan could not show\n  help: %s", round.Stacks[0].Stack, help)
}
