// Package deploy plans one stack, and applies what was approved of it, round by round.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/value"
)

// Options adjust a plan and its apply.
type Options struct {
	Destroy, Refresh bool
	// Verify plans again after the apply, and fails unless that plan is empty.
	Verify   bool
	Parallel int
	// Expect names components, Override policies, and Unprotect addresses.
	Expect, Override, Unprotect []string
	plan.Steering
	ReadStack func(context.Context, addr.Stack) (value.Value, error)
	Progress  progress.Sink
	// Kill, once closed, stops running steps at once.
	Kill <-chan struct{}
	// Review may add notices to the plan of each round.
	Review func(*Proposal)
	// Origin goes into the stack's history, as it is when the apply begins. Without it there is no entry.
	Origin *audit.Origin
	// DigestFiles, which may be nil, covers the local files that a program's packages read.
	DigestFiles func(*compiler.Program) string

	// scope is what Steering means for this stack. The first round works it out.
	scope change.Scope
	// earlier has the causes that the round before found.
	earlier *inquiry
	// readBack are the addresses to ask the providers about first.
	readBack []string
}

// Proposal is a plan that can be applied.
type Proposal struct {
	Plan *plan.Stack
	// Outputs are the stack's outputs as planned, partly unknown.
	Outputs value.Value
	// Removed are the recorded components that go. One that is only renamed is not among them.
	Removed []string
	// Done counts what Apply has done, in all its rounds.
	Done plan.Counts

	stack    backends.Stack
	program  *compiler.Program
	options  Options
	preview  *backends.Preview
	schedule *order.Schedule
	// changes are the preview's, as scheduled.
	changes []*change.Change
	basis   *basis
	inquiry *inquiry
}

// Plan previews the program and orders its changes. A caller that may apply holds the stack's lock.
func Plan(ctx context.Context, stack backends.Stack, program *compiler.Program, options Options) (*Proposal, error) {
	if options.Progress == nil {
		options.Progress = func(progress.Event) {}
	}
	var err error
	if options.scope, err = scopeOf(ctx, stack, program, options.Steering); err != nil {
		return nil, err
	}
	return planRound(ctx, stack, program, options)
}

// again plans once more after the proposal has run.
func (p *Proposal) again(ctx context.Context, options Options) (*Proposal, error) {
	options.scope.Among = p.preview.Findings.ToReplace
	return planRound(ctx, p.stack, p.program, options)
}

func planRound(ctx context.Context, stack backends.Stack, program *compiler.Program, options Options) (*Proposal, error) {
	preview, err := stack.Preview(ctx, options.ofPreview())
	if err != nil {
		return nil, err
	}
	return propose(ctx, stack, program, options, preview)
}

func (o Options) ofPreview() backends.PreviewOptions {
	return backends.PreviewOptions{
		Destroy: o.Destroy, Refresh: o.Refresh, ReadBack: o.readBack, Scope: o.scope, Parallel: o.Parallel, ReadStack: o.ReadStack, Progress: o.Progress,
	}
}

func propose(ctx context.Context, stack backends.Stack, program *compiler.Program, options Options, preview *backends.Preview) (_ *Proposal, err error) {
	p := &Proposal{Outputs: preview.OutputsAfter, stack: stack, program: program, options: options, preview: preview}
	if p.schedule, err = order.Cut(&preview.Order); err != nil {
		return nil, err
	}
	p.changes = preview.Findings.Scheduled(p.schedule.Postponed)
	if err := p.checkHolds(); err != nil {
		return nil, err
	}
	if p.basis, err = newBasis(newHasher(ctx, stack), program, preview); err != nil {
		return nil, err
	}
	p.Removed = p.removed()
	if err := p.describe(); err != nil {
		return nil, err
	}
	if options.Review != nil {
		options.Review(p)
	}
	return p, nil
}

func (p *Proposal) component(name string) *compiler.Component {
	if at := slices.IndexFunc(p.program.Components, func(c *compiler.Component) bool { return c.Name == name }); at >= 0 {
		return p.program.Components[at]
	}
	return nil
}

// MatchedPatches are the places of the platform's patches that match in this stack, or may yet.
func (p *Proposal) MatchedPatches() []diag.Span { return p.preview.MatchedPatches }

// NeedsApproval reports whether applying would change an object, or how a later apply treats one.
func (p *Proposal) NeedsApproval() bool {
	return p.Plan.HasChanges() || len(p.preview.Rerecorded)+len(p.preview.Drift) > 0 || p.changesUser()
}

func (p *Proposal) changesUser() bool {
	return p.preview.History.User != "" && p.preview.History.User != p.program.Stack.User
}

// maxRounds ends an apply whose rounds each give rise to another.
const maxRounds = 50

// Apply runs the proposal. Where that leaves something to do, it plans again and asks approveNext.
func (p *Proposal) Apply(ctx context.Context, approveNext func(context.Context, *Proposal) error) error {
	account := p.newAccount(p.options.command())
	p.Done = account.done
	return account.end(ctx, p.applyRounds(ctx, account, approveNext))
}

func (p *Proposal) applyRounds(ctx context.Context, account *account, approveNext func(context.Context, *Proposal) error) error {
	var touched []string
	for round := 1; ; round++ {
		touched = append(touched, p.touched()...)
		again, err := p.applyRound(ctx, account)
		if _, refused := errors.AsType[*RefusedError](err); refused && round > 1 {
			return &PartialError{Cause: err}
		}
		if err != nil {
			return err
		}
		if !again {
			return p.verify(ctx, touched)
		}
		options := p.options
		options.Refresh, options.earlier = false, p.inquiry
		next, err := p.again(ctx, options)
		if err != nil {
			return fmt.Errorf("planning the next round: %w", err)
		}
		if round == maxRounds || len(next.Plan.Phases) == 0 && len(next.deferred()) > 0 {
			return &PartialError{Cause: fmt.Errorf("still deferred, with nothing left to apply first: %s", strings.Join(next.deferred(), ", "))}
		}
		if plan.Acts(next.Plan) && next.hasSteps() {
			if err := Refusal(next.Plan, Reviewed); err != nil {
				return &PartialError{Cause: err}
			}
			if err := approveNext(ctx, next); err != nil {
				return &PartialError{Cause: err}
			}
		}
		p = next
	}
}

// hasSteps is false for a round that only records what the rounds before it did.
func (p *Proposal) hasSteps() bool { return len(p.Plan.Phases)+len(p.changes) > 0 }

func (p *Proposal) applyRound(ctx context.Context, account *account) (again bool, err error) {
	intent, success := p.histories(ctx)
	idle := !p.NeedsApproval() && len(p.preview.Unfinished) == 0 && !p.preview.Findings.Reread
	if idle && (p.options.Destroy || p.options.earlier == nil && sameHistory(p.preview.History, success)) {
		return false, nil
	}
	if err := p.basis.draft.unusable(); err != nil {
		return false, err
	}
	if err := account.begin(ctx, p); err != nil {
		return false, err
	}
	var steps tally
	touched, err := p.preview.Apply(ctx, p.schedule, backends.ApplyOptions{
		Parallel: p.options.Parallel, Kill: p.options.Kill, Progress: steps.watch(p.options.Progress),
		Intent: intent, Success: success, Destroy: p.options.Destroy,
	})
	steps.count(p, err == nil, account)
	if errors.Is(err, backends.ErrStateChanged) && !touched {
		return false, Stalef("%s: %v; plan again", p.program.Stack, err)
	}
	if unreviewed, ok := errors.AsType[*backends.UnreviewedError](err); ok && ctx.Err() == nil && !hasFailure(err) {
		if !unreviewed.Replan {
			return false, &PartialError{Cause: fmt.Errorf("stopped: %w", err)}
		}
		p.options.Progress(progress.Event{Kind: progress.Message, Stack: p.Plan.Stack, Text: unreviewed.Error() + "; planning again"})
		return true, nil
	}
	return len(p.deferred()) > 0, err
}

func hasFailure(err error) bool {
	_, failed := errors.AsType[*backends.Failure](err)
	return failed
}

// deferred are the resources that cannot be expanded yet, and so call for a further round.
func (p *Proposal) deferred() (addresses []string) {
	for _, c := range p.changes {
		if c.Action == plan.Deferred {
			addresses = append(addresses, c.Address)
		}
	}
	return addresses
}

// touched are the addresses that the proposal changes or holds.
func (p *Proposal) touched() (addresses []string) {
	for _, c := range p.changes {
		addresses = append(addresses, c.Address)
	}
	for _, step := range p.holds() {
		addresses = append(addresses, step.Address)
	}
	return addresses
}

// holds are the steps that put a resource in its `during` state.
func (p *Proposal) holds() (steps []order.Step) {
	for _, phase := range p.schedule.Phases {
		steps = append(steps, slices.DeleteFunc(slices.Clone(phase.Holds), func(s order.Step) bool { return s.Kind != order.Hold })...)
	}
	return steps
}

// verify plans again, from what the providers say of the touched objects: the state only has what they answered at the time.
func (p *Proposal) verify(ctx context.Context, touched []string) error {
	if !p.options.Verify {
		return nil
	}
	options := p.options
	options.Review, options.Expect, options.readBack = nil, nil, touched
	again, err := p.again(ctx, options)
	if err != nil {
		return fmt.Errorf("--verify: %w", err)
	}
	if !plan.Acts(again.Plan) {
		return nil
	}
	lines := []string{"--verify: the apply ended, but a new plan is not empty:"}
	for _, component := range again.Plan.Components {
		for _, change := range component.Changes {
			lines = append(lines, fmt.Sprintf("  %s %s (%s)", change.Action, change.Address, change.Cause))
		}
	}
	for _, output := range again.Plan.Outputs {
		lines = append(lines, "  output "+output.Path)
	}
	for _, notice := range again.Plan.Notices {
		if notice.Kind == plan.KindFlipFlop || notice.Kind == plan.KindChart {
			lines = append(lines, "  "+notice.Message+": "+notice.Help)
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// Drift tells what has changed outside platc.
func Drift(ctx context.Context, stack backends.Stack, program *compiler.Program) (*plan.Stack, error) {
	changes, err := stack.Drift(ctx)
	return &plan.Stack{Stack: program.Stack.String(), Refresh: true, Drift: describeDrift(changes)}, err
}
