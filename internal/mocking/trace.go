package mocking

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// Verb says what a step does.
type Verb string

// The verbs. Replace stands for both halves of a replacement, which are also a Create and a Delete.
const (
	Create       Verb = "create"
	Update       Verb = "update"
	Delete       Verb = "delete"
	Replace      Verb = "replace"
	Adopt        Verb = "adopt"
	Hold         Verb = "hold"
	Restore      Verb = "restore"
	Late         Verb = "late"
	BeforeCreate Verb = "beforeCreate"
	AfterCreate  Verb = "afterCreate"
	BeforeDelete Verb = "beforeDelete"
)

// Step is one operation or wait. One without Verbs does nothing, and only joins others.
type Step struct {
	Owner addr.Address
	// Verbs has more than one where the step is two things at once, as an update that also restores a holder is.
	Verbs []Verb

	// reported is how progress tells of it: an action, or the moment of a wait.
	reported string
	// run counts the runs of the engine before its own. next are the steps of that run which wait for it.
	run  int
	next []*Step
	// optional marks a step that orders others only if it runs. started is set once it does.
	optional, started bool
}

func (s *Step) String() string { return string(s.Verbs[0]) + " " + s.Owner.String() }

// Trace has the steps that an apply took, and the order that holds between them however long each one takes.
type Trace struct {
	// Fails, which may be nil, picks the steps that fail.
	Fails func(*Step) bool

	mutex sync.Mutex
	taken []*Step
	// coming are the runs that the schedule still has, and current the one under way.
	coming  []*run
	current *run
	runs    int
	// moved is closed when a step starts.
	moved chan struct{}
}

// Expect is told of each schedule before it is applied.
func (t *Trace) Expect(in *order.Input, schedule *order.Schedule) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.coming = runsOf(in, schedule)
}

// Run is wrapped around each run of the engine. Those that follow a failure are not the schedule's: each restores a holder.
// state gives the objects that it starts from.
func (t *Trace) Run(state func() []order.Object, run func() error) error {
	t.mutex.Lock()
	if t.current = newRun(nil, nil); len(t.coming) > 0 {
		t.current, t.coming = t.coming[0], t.coming[1:]
	}
	if t.runs++; t.current.holders != nil {
		t.current.orderHolders(state())
	}
	t.mutex.Unlock()
	err := run()
	if err != nil {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.coming = nil
	}
	return err
}

// Start gives the step that an event tells of.
func (t *Trace) Start(e progress.Event) *Step {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	reported := string(e.Action)
	if e.Action == plan.Wait {
		reported, _, _ = strings.Cut(e.Text, " ")
	}
	step := t.current.find(e.Address, reported)
	if !step.started {
		step.started, step.run, t.taken = true, t.runs, append(t.taken, step)
	}
	if t.moved != nil {
		close(t.moved)
		t.moved = nil
	}
	return step
}

// ErrFailed is the error of a step that a test has fail.
var ErrFailed = errors.New("the test makes it fail")

// patience is how long a failure waits for a step that is planned and may prove unnecessary.
const patience = 3 * time.Second

// Finish is nil unless the step is to fail. It then lets all start that does not wait for it, so that
// a failure leaves the same state each time.
func (t *Trace) Finish(ctx context.Context, step *Step) error {
	if step == nil || t.Fails == nil || !t.Fails(step) {
		return nil
	}
	for moved := t.stragglers(); moved != nil; moved = t.stragglers() {
		select {
		case <-moved:
		case <-ctx.Done():
			return ErrFailed
		case <-time.After(patience):
			return ErrFailed
		}
	}
	return ErrFailed
}

// stragglers is nil if every step of this run has started that no failure holds up. Else it is closed when one starts.
func (t *Trace) stragglers() <-chan struct{} {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	blocked := map[*Step]bool{}
	for _, step := range t.current.steps {
		if t.Fails(step) {
			step.reach(blocked, func(*Step) bool { return true })
		}
	}
	if !slices.ContainsFunc(t.current.steps, func(s *Step) bool { return !s.started && !blocked[s] }) {
		return nil
	}
	if t.moved == nil {
		t.moved = make(chan struct{})
	}
	return t.moved
}

// Steps are those that have started, in the order in which they happened to.
func (t *Trace) Steps() []*Step {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Clone(t.taken)
}

// Followers tells the steps that cannot start before this one has ended. The apply must be over.
func (s *Step) Followers() func(*Step) bool {
	after := map[*Step]bool{}
	s.reach(after, func(next *Step) bool { return next.started || !next.optional })
	return func(other *Step) bool { return other.run > s.run || after[other] }
}

func (s *Step) reach(seen map[*Step]bool, through func(*Step) bool) {
	for _, next := range s.next {
		if !seen[next] && through(next) {
			seen[next] = true
			next.reach(seen, through)
		}
	}
}
