package platc

import (
	"context"
	"errors"
	"slices"

	"github.com/platc/platc/internal/app/control"
)

// Approval names the one plan that Apply may run, by either Digest or Plan.
type Approval struct {
	// Digest is that of the approved plan.
	Digest string
	// Plan is the approved plan itself, with which a refusal can say more exactly what has changed since.
	Plan *Plan
	// Reviewed says that a person has read the plan, and reads what NextRound is given.
	// Without it, a notice of the level "review" refuses the plan, as it does `platc apply --yes`.
	Reviewed bool
	// NextRound decides on changes that could be planned only after others were applied. It is given the plan
	// of one stack that the guards have let through, and is called from many goroutines at once.
	// If it is nil or gives false, that stack stops there with [ErrPartial].
	NextRound func(context.Context, *Plan) bool
}

func (a Approval) internal(r Request) (control.Approval, error) {
	approval := control.Approval{Digest: a.Digest, Unreviewed: !a.Reviewed}
	switch {
	case (a.Digest == "") == (a.Plan == nil):
		return approval, control.Usagef("an Approval needs either a Digest or a Plan")
	case a.Plan == nil && len(r.Stacks) == 0:
		return approval, control.Usagef("an apply by digest needs Request.Stacks, such as user1/prod, or */* for all")
	case a.Plan != nil && slices.Contains(a.Plan.Stacks, nil):
		return approval, control.Usagef("Approval.Plan has a nil stack")
	case a.Plan != nil:
		approval.Saved = &control.Saved{Name: "Approval.Plan", Plan: a.Plan}
	}
	return approval, nil
}

func (a Approval) askNextRound(ctx context.Context, round *Plan) error {
	if a.NextRound != nil && a.NextRound(ctx, round) {
		return nil
	}
	return control.RefuseRound(round)
}

// Outcome is how one stack came out of an apply.
type Outcome struct {
	Stack string
	// Summary is a few words for people, such as "2 created" or "failed".
	Summary string
	// Err is nil if the stack was applied in full. It can be told apart in the same way as the error of Apply.
	Err error
}

// Apply locks the stacks, plans them again, and runs that plan if it is the approved one and no guard refuses it.
// Otherwise no stack is touched, and there are no outcomes.
//
// A stack that fails stops those that come after it: its user's later stages, and the stacks that read it.
// When the context ends, running steps finish and are recorded, and nothing new starts.
func (p *Platform) Apply(ctx context.Context, r Request, a Approval) ([]Outcome, error) {
	outcomes, err := p.apply(ctx, r, a)
	return outcomes, classified(ctx, err)
}

func (p *Platform) apply(ctx context.Context, r Request, a Approval) (outcomes []Outcome, err error) {
	request, err := r.internal()
	if err != nil {
		return nil, err
	}
	approval, err := a.internal(r)
	if err != nil {
		return nil, err
	}
	loaded, err := p.load(false)
	if err != nil {
		return nil, err
	}
	defer loaded.Close()
	apply, err := control.Start(ctx, loaded.Fleet(p.options.Jobs), request, approval)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, apply.Close()) }()
	proposed, err := apply.Propose(ctx)
	if err != nil {
		return nil, err
	}
	approved, err := proposed.Approve(ctx, nil)
	if err != nil {
		return nil, err
	}
	err = approved.Run(ctx, a.askNextRound)
	for _, o := range apply.Outcomes() {
		outcomes = append(outcomes, Outcome{Stack: o.Stack.String(), Summary: o.Result, Err: classified(ctx, o.Err)})
	}
	return outcomes, err
}
