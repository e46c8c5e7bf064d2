package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/value"
)

// Options are those of each stack. The Run supplies ReadStack, Review and DigestFiles.
type Options struct {
	deploy.Options
	LockTimeout time.Duration
	// MaxFailures, unless it is 0, is the number of failed stacks at which a rollout starts no more.
	MaxFailures int
}

// ApproveNext decides on a further round of one stack. It is called from many goroutines.
type ApproveNext func(context.Context, *deploy.Proposal) error

// Run is one command on some stacks, its members. It is used in one of four ways: Plan; Drift; Roll; or Lock, Plan and Apply.
//
// The last two both apply. Here cy/dev reads the outputs of ann/dev:
//
//	Lock, Plan, Apply: one approval covers all stacks, so all stay locked until their turn is over.
//
//	  ann/dev  lock ───── plan ──────┐            ┌─ apply, unlock
//	  cy/dev   ···· lock ───── plan ─┴─ approval ─┴─────────────── apply, unlock
//	                           ▲
//	                           reads ann/dev's outputs as planned, partly unknown
//
//	Roll: nobody approves, so each stack is locked only for its own turn.
//
//	  ann/dev  lock, plan, apply, unlock
//	  cy/dev                             lock, plan, apply, unlock
//	                                           ▲
//	                                           reads ann/dev's outputs as stored
//
// Stacks that need not wait for each other run side by side. sequence.go says which must wait.
type Run struct {
	*Fleet
	// Warnings are those of the spec.
	Warnings diag.List

	options Options
	// members are sorted by stage and then by user, and the other way round for a destroy.
	members []*member
	byStack map[addr.Stack]*member
	// bound says which stacks have mistakes, and which read which. It is nil for a destroy,
	// which goes by the state alone and so works even where the components have mistakes.
	bound *workspace.Bound

	sequence  lazy[*stackGraph]
	states    lazy[[]Stored]
	census    lazy[census]
	upstreams sync.Map // of *upstream, by addr.Stack
}

// member is one stack of a Run. It needs no mutex: only the goroutine that runs its turn writes to it,
// and only the members that wait for that turn read it.
type member struct {
	Target
	// index is its place in Run.members.
	index int
	// ahead is set for a pilot, and for each stack that a pilot waits for.
	ahead bool

	// These are dropped by leave, so that a run of many stacks does not keep all their states in memory.
	program  *compiler.Program
	stack    backends.Stack
	release  func() error
	proposal *deploy.Proposal

	// plan is that of the first round.
	plan *plan.Stack
	// patches are the places of the platform's patches that match in this stack.
	patches []diag.Span
	// pending is set from when the plan finds something to do until that is applied. Then changed is set.
	pending, changed bool
	// outputs are as planned. While the member is pending, its readers are planned with them.
	outputs value.Value
	// outputsDiverged means that a further round gave an output another value than the first had planned.
	// The plans of its readers were made with the first value, and must not run.
	outputsDiverged bool

	// These make up its Outcome.
	result string
	took   time.Duration
	err    error
}

// lazy is a value that is worked out by the first goroutine that needs it.
type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}

// Start checks the spec for the targets, which are sorted by Workspace.Compare. A mistake in one user's file
// does not stop the others: that user's stacks fail when their turn comes. The caller closes the Run.
func (f *Fleet) Start(ctx context.Context, targets []Target, o Options) (*Run, error) {
	if o.Progress == nil {
		o.Progress = func(progress.Event) {}
	}
	o.DigestFiles = f.Workspace.DigestLocalFiles
	if o.Destroy {
		targets = slices.Clone(targets)
		slices.Reverse(targets)
	}
	r, stacks := newRun(f, targets, o), StacksOf(targets)
	if o.Destroy {
		return r, f.Workspace.Settings().Err()
	}
	var err error
	if r.bound, err = f.Workspace.BindAll(ctx, stacks, nil); err != nil {
		return nil, err
	}
	fatal := append(f.Workspace.Shared(stacks), r.bound.Cycles()...)
	anySound := slices.ContainsFunc(stacks, func(s addr.Stack) bool { return !r.bound.Unsound[s] })
	if fatal.HasErrors() || len(stacks) > 0 && !anySound {
		return nil, append(fatal, r.bound.Problems...).Distinct()
	}
	r.Warnings = slices.DeleteFunc(slices.Clone(r.bound.Problems), func(d diag.Diagnostic) bool { return !d.Warning })
	return r, nil
}

func newRun(f *Fleet, targets []Target, o Options) *Run {
	r := &Run{Fleet: f, options: o, byStack: map[addr.Stack]*member{}}
	for i, t := range targets {
		r.byStack[t.Stack] = &member{Target: t, index: i}
		r.members = append(r.members, r.byStack[t.Stack])
	}
	return r
}

// Members are the stacks of the run.
func (r *Run) Members() []Target {
	targets := make([]Target, len(r.members))
	for i, m := range r.members {
		targets[i] = m.Target
	}
	return targets
}

// recorded is what the members' states said when they were first asked.
func (r *Run) recorded(ctx context.Context) []Stored {
	return r.states.get(func() []Stored { return r.read(ctx, r.Members()) })
}

// Records reports whether the state of any member has a component of this name.
func (r *Run) Records(ctx context.Context, component string) bool {
	return slices.ContainsFunc(r.recorded(ctx), func(s Stored) bool {
		_, has := s.Status.History.Components[component]
		return has
	})
}

// rollout is the rolloutSequence, worked out once.
func (r *Run) rollout(ctx context.Context) *stackGraph {
	return r.sequence.get(func() *stackGraph { return r.rolloutSequence(ctx) })
}

func (r *Run) open(ctx context.Context, m *member) (err error) {
	if m.stack != nil {
		return nil
	}
	if r.options.Destroy {
		m.program = r.empty(m.Target)
	} else if m.program, err = r.Workspace.Program(m.Stack); err != nil {
		return err
	}
	m.stack, err = r.Backend.Open(ctx, m.program)
	return err
}

func (r *Run) lock(ctx context.Context, m *member) (err error) {
	if err := r.open(ctx, m); err != nil {
		return err
	}
	m.release, err = m.stack.Lock(ctx, r.options.LockTimeout, func(owner backends.Holder) {
		r.options.Progress(progress.Event{Kind: progress.Message, Stack: m.String(), Text: "waiting for the lock of " + owner.String()})
	})
	return err
}

// leave unlocks the member, and frees its program and state. Its plan and its outcome stay.
func (m *member) leave() (err error) {
	if m.release != nil {
		if err = m.release(); err != nil {
			err = fmt.Errorf("releasing the lock of %s: %w", m.Stack, err)
		}
	}
	m.program, m.stack, m.release, m.proposal = nil, nil, nil, nil
	return err
}

// Close releases the locks that are still held.
func (r *Run) Close() error {
	errs := make([]error, len(r.members))
	r.sideBySide(len(r.members), func(i int) { errs[i] = r.members[i].leave() })
	return errors.Join(errs...)
}

// Lock takes every lock, sorted by name, so that two commands cannot each have a lock that the other waits for.
// It gives up at the first that someone else owns.
func (r *Run) Lock(ctx context.Context) error {
	for _, m := range slices.SortedFunc(slices.Values(r.members), func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Stage, b.Stage))
	}) {
		if m.err = r.lock(ctx, m); has[*backends.LockedError](m.err) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), r.Err())
		}
	}
	return nil
}

func (r *Run) begin(m *member, activity string) {
	r.options.Progress(progress.Event{Kind: progress.StackStarted, Stack: m.String(), Text: activity})
}

// turns gives each member its turn at work, and reports how that ended. Afterwards the member is unlocked and freed,
// unless it succeeded and keep is set, as it is between Plan and Apply.
func (r *Run) turns(ctx context.Context, sequence *stackGraph, keep bool, mostFailures int, work func(*member) error) {
	r.each(ctx, sequence, mostFailures, func(m *member) error {
		start := time.Now()
		err := work(m)
		if !keep || err != nil {
			if unreleased := m.leave(); unreleased != nil {
				err = errors.Join(err, unreleased)
			}
		}
		m.took += time.Since(start)
		r.options.Progress(progress.Event{Kind: progress.StackEnded, Stack: m.String(), Text: resultOf(m.result, err)})
		return err
	})
}

// propose plans the member. To the guards of one stack it adds those that need to see other stacks.
func (r *Run) propose(ctx context.Context, m *member) (err error) {
	r.begin(m, "planning")
	if err := r.open(ctx, m); err != nil {
		return err
	}
	o, program := r.options.Options, m.program
	o.ReadStack = r.readStack
	o.Review = func(p *deploy.Proposal) {
		p.Plan.Notices = slices.Concat(p.Plan.Notices, r.upstreamNotices(ctx, program), r.readerNotices(ctx, m.Target, p.Removed))
	}
	if m.proposal, err = deploy.Plan(ctx, m.stack, program, o); err != nil {
		return err
	}
	m.plan, m.pending = m.proposal.Plan, m.proposal.NeedsApproval()
	m.result = toDo(m.plan.Counts(), m.pending)
	if !m.pending && plan.Breaks(m.plan) {
		m.result = "breaks a policy"
	}
	m.patches = m.proposal.MatchedPatches()
	if m.pending {
		m.outputs = m.proposal.Outputs
	}
	return nil
}

// Plan plans every stack. One that could not be planned has an Error in the plan, and is in Err.
func (r *Run) Plan(ctx context.Context) *plan.Plan {
	locked := slices.ContainsFunc(r.members, func(m *member) bool { return m.release != nil })
	r.turns(ctx, r.readSequence(), locked, 0, func(m *member) error { return r.propose(ctx, m) })
	return r.Plans()
}

// Plans are the first rounds of all stacks, as far as they were planned.
func (r *Run) Plans() *plan.Plan {
	stacks := make([]*plan.Stack, len(r.members))
	for i, m := range r.members {
		if stacks[i] = m.plan; m.plan == nil {
			why := cmp.Or(m.err, errors.New("not planned"))
			stacks[i] = &plan.Stack{Stack: m.String(), Destroy: r.options.Destroy, Refresh: r.options.Refresh, Steering: r.options.Steering, Error: why.Error()}
		}
	}
	return plan.New(stacks...)
}

// UnmatchedPatches warns of the platform's patches that match nothing, if every stack was planned.
// A check cannot tell that of a patch that might reach the children of a package's component.
func (r *Run) UnmatchedPatches() diag.List {
	if r.options.Destroy || len(r.members) == 0 || len(r.members) != len(r.Workspace.Stacks()) {
		return nil
	}
	var matched []diag.Span
	for _, m := range r.members {
		if m.plan == nil {
			return nil
		}
		matched = append(matched, m.patches...)
	}
	return r.Workspace.Catalog.UnmatchedPatches(matched)
}

// NeedsApproval reports whether applying what Plan found would change an object, or how a later apply treats one.
func (r *Run) NeedsApproval() bool {
	return slices.ContainsFunc(r.members, func(m *member) bool { return m.pending })
}

// StaleSecrets is deploy.Proposal.StaleSecrets for each of the saved plans, between Plan and Apply.
func (r *Run) StaleSecrets(ctx context.Context, saved map[string]*plan.Stack) error {
	errs := make([]error, len(r.members))
	r.sideBySide(len(r.members), func(i int) {
		if m := r.members[i]; m.proposal != nil {
			errs[i] = m.proposal.StaleSecrets(ctx, saved[m.String()])
		}
	})
	return errors.Join(errs...)
}

// Apply runs exactly what Plan found under Lock.
func (r *Run) Apply(ctx context.Context, next ApproveNext) {
	r.turns(ctx, r.rollout(ctx), false, r.options.MaxFailures, func(m *member) error {
		for _, s := range m.program.Reads {
			if upstream := r.byStack[s]; upstream != nil && upstream.outputsDiverged {
				return deploy.Stalef("%s: a further round has changed the outputs of %s since this stack was planned; plan again", m.Stack, s)
			}
		}
		return r.apply(ctx, m, next)
	})
}

func (r *Run) apply(ctx context.Context, m *member, next ApproveNext) error {
	if m.pending && r.options.Destroy {
		r.begin(m, "destroying")
	} else if m.pending {
		r.begin(m, "applying")
	}
	err := m.proposal.Apply(ctx, func(ctx context.Context, round *deploy.Proposal) error {
		m.outputsDiverged = m.outputsDiverged || contradicts(m.outputs, round.Outputs)
		return next(ctx, round)
	})
	if err == nil {
		m.changed, m.pending, m.outputs = m.pending, false, value.Null()
		m.result = Done(m.proposal.Done, m.changed)
	}
	return err
}

// Roll locks, plans and applies each stack as its turn comes, with nobody to review it.
// first is shown each stack's first round before it runs, and further each later one. Both are called from many goroutines.
func (r *Run) Roll(ctx context.Context, first, further func(*plan.Stack)) {
	next := func(_ context.Context, round *deploy.Proposal) error {
		further(round.Plan)
		return deploy.Refusal(round.Plan, deploy.Unreviewed)
	}
	r.turns(ctx, r.rollout(ctx), false, r.options.MaxFailures, func(m *member) error {
		if err := r.lock(ctx, m); err != nil {
			return err
		}
		if err := r.propose(ctx, m); err != nil {
			return err
		}
		first(m.plan)
		defer func() { m.plan.Graph = nil }() // It is large, and once it is in the history nothing draws it.
		if err := deploy.Refusal(m.plan, deploy.Unreviewed); err != nil {
			return err
		}
		return r.apply(ctx, m, next)
	})
}

// Drift tells what has changed outside platc. It takes no lock.
func (r *Run) Drift(ctx context.Context) *plan.Plan {
	r.turns(ctx, r.anySequence(), false, 0, func(m *member) error {
		r.begin(m, "refreshing")
		if err := r.open(ctx, m); err != nil {
			return err
		}
		found, err := deploy.Drift(ctx, m.stack, m.program)
		if err != nil {
			return err
		}
		if m.plan, m.result = found, "no drift"; len(found.Drift) > 0 {
			m.result = fmt.Sprintf("%d drifted", len(found.Drift))
		}
		return nil
	})
	return r.Plans()
}
