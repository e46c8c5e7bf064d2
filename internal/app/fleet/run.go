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

// Options are those of each stack. The Run supplies ReadStack and Review.
type Options struct {
	deploy.Options
	LockTimeout time.Duration
}

// ApproveNext decides on a further round of one stack. It is called from many goroutines.
type ApproveNext func(context.Context, *deploy.Proposal) error

// Run is one command on some stacks. It is used in one of four ways: Plan; Drift; Roll; or Lock, Plan and Apply.
type Run struct {
	*Fleet
	// Warnings are those of the spec.
	Warnings diag.List

	options Options
	// members are in the order in which they start.
	members []*member
	byStack map[addr.Stack]*member
	// survey is nil for a destroy, which needs no sound component.
	survey *workspace.Survey

	order     lazy[*stackGraph]
	states    lazy[[]Stored]
	census    lazy[census]
	upstreams sync.Map // of *upstream, by addr.Stack
}

// member is one stack of a Run. Only its own job writes to it, and only the jobs after that one read it.
type member struct {
	Target
	index int

	program  *compiler.Program
	stack    backends.Stack
	release  func() error
	proposal *deploy.Proposal

	plan    *plan.Stack
	patches []diag.Span
	// outputs are as planned. They are kept only while they differ from the stored ones.
	outputs          value.Value
	pending, changed bool
	// surprised means that a further round changed an output that readers were planned with.
	surprised bool
	result    string
	took      time.Duration
	err       error
}

// lazy is a value that is worked out by the first job that needs it.
type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}

// Start checks the spec for the targets, which are in the workspace's order. A mistake that concerns only
// some of them is left for their turn. The caller closes the Run.
func (f *Fleet) Start(ctx context.Context, targets []Target, o Options) (*Run, error) {
	if o.Progress == nil {
		o.Progress = func(progress.Event) {}
	}
	r := &Run{Fleet: f, options: o, byStack: map[addr.Stack]*member{}}
	if o.Destroy {
		targets = slices.Clone(targets)
		slices.Reverse(targets)
	}
	stacks := make([]addr.Stack, len(targets))
	for i, t := range targets {
		stacks[i], r.byStack[t.Stack] = t.Stack, &member{Target: t, index: i}
		r.members = append(r.members, r.byStack[t.Stack])
	}
	if o.Destroy {
		return r, f.Workspace.Settings().Err()
	}
	var err error
	if r.survey, err = f.Workspace.Survey(ctx, stacks, nil); err != nil {
		return nil, err
	}
	fatal := append(f.Workspace.Shared(stacks), r.survey.Cycles()...)
	anySound := slices.ContainsFunc(stacks, func(s addr.Stack) bool { return !r.survey.Unsound[s] })
	if fatal.HasErrors() || len(stacks) > 0 && !anySound {
		return nil, append(fatal, r.survey.Problems...).Distinct()
	}
	r.Warnings = slices.DeleteFunc(slices.Clone(r.survey.Problems), func(d diag.Diagnostic) bool { return !d.Warning })
	return r, nil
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

func (r *Run) rollout(ctx context.Context) *stackGraph {
	return r.order.get(func() *stackGraph { return r.rolloutOrder(ctx) })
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
	m.release, err = m.stack.Lock(ctx, r.options.LockTimeout, func(holder backends.Holder) {
		r.options.Progress(progress.Event{Kind: progress.Message, Stack: m.String(), Text: "waiting for the lock of " + holder.String()})
	})
	return err
}

// leave unlocks the member, and lets go of all that grows with its size but its plan.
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

// Lock takes every lock, in the order of the names, so that two commands never wait for each other.
// It gives up at the first that someone else holds.
func (r *Run) Lock(ctx context.Context) error {
	for _, m := range slices.SortedFunc(slices.Values(r.members), func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Stage, b.Stage))
	}) {
		if m.err = r.lock(ctx, m); holds[*backends.LockedError](m.err) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), r.Err())
		}
	}
	return nil
}

func (r *Run) begin(m *member, activity string) {
	r.options.Progress(progress.Event{Kind: progress.StackStarted, Stack: m.String(), Text: activity})
}

// turns runs work in order, and shows each member's end. Members that are not held for a later turn are let go.
func (r *Run) turns(ctx context.Context, order *stackGraph, hold bool, work func(*member) error) {
	r.each(ctx, order, func(m *member) error {
		start := time.Now()
		err := work(m)
		if !hold || err != nil {
			if unreleased := m.leave(); unreleased != nil {
				err = errors.Join(err, unreleased)
			}
		}
		m.took += time.Since(start)
		r.options.Progress(progress.Event{Kind: progress.StackEnded, Stack: m.String(), Text: resultOf(m.result, err)})
		return err
	})
}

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
	m.patches = m.proposal.MatchedPatches()
	if m.pending {
		m.outputs = m.proposal.Outputs
	}
	return nil
}

// Plan plans every stack. One that could not be planned has an Error in the plan, and is in Err.
func (r *Run) Plan(ctx context.Context) *plan.Plan {
	locked := slices.ContainsFunc(r.members, func(m *member) bool { return m.release != nil })
	r.turns(ctx, r.readOrder(), locked, func(m *member) error { return r.propose(ctx, m) })
	return r.Plans()
}

// Plans are the first rounds of all stacks, as far as they were planned.
func (r *Run) Plans() *plan.Plan {
	stacks := make([]*plan.Stack, len(r.members))
	for i, m := range r.members {
		if stacks[i] = m.plan; m.plan == nil {
			why := cmp.Or(m.err, errors.New("not planned"))
			stacks[i] = &plan.Stack{Stack: m.String(), Destroy: r.options.Destroy, Refresh: r.options.Refresh, Error: why.Error()}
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

// NeedsApproval reports whether applying what Plan found would change anything that counts.
func (r *Run) NeedsApproval() bool {
	return slices.ContainsFunc(r.members, func(m *member) bool { return m.pending })
}

// Apply runs exactly what Plan found under Lock.
func (r *Run) Apply(ctx context.Context, next ApproveNext) {
	r.turns(ctx, r.rollout(ctx), false, func(m *member) error {
		for _, s := range m.program.Reads {
			if upstream := r.byStack[s]; upstream != nil && upstream.surprised {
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
		m.surprised = m.surprised || contradicts(m.outputs, round.Outputs)
		return next(ctx, round)
	})
	if err == nil {
		m.changed, m.pending, m.outputs = m.pending, false, value.Null()
		m.result = done(m.proposal.Done, m.changed)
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
	r.turns(ctx, r.rollout(ctx), false, func(m *member) error {
		if err := r.lock(ctx, m); err != nil {
			return err
		}
		if err := r.propose(ctx, m); err != nil {
			return err
		}
		first(m.plan)
		m.plan.Graph = nil // only pictures need it
		if err := deploy.Refusal(m.plan, deploy.Unreviewed); err != nil {
			return err
		}
		return r.apply(ctx, m, next)
	})
}

// Drift tells what has changed outside platc. It takes no lock.
func (r *Run) Drift(ctx context.Context) *plan.Plan {
	r.turns(ctx, r.noOrder(), false, func(m *member) error {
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
