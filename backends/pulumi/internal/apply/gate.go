package apply

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// operations is a set of the things that the engine can do to one object.
type operations uint8

const (
	mayCreate operations = 1 << iota
	mayUpdate
	mayReplace
	mayDelete
	mayImport
)

// gate lets one run of the engine take the reviewed steps and no others, and reports them.
type gate struct {
	stack  *stack.Stack
	report *stack.Report
	// state is the edited copy that the run starts from.
	state *ledger.Ledger
	// check has the last word on a step that the plan has.
	check func(engine.Step) error
	// stop cuts the program's waits short.
	stop context.CancelFunc

	mutex  sync.Mutex
	passes map[resource.URN]*pass
	failed bool
}

// pass is what one resource may do in a run, and what it has done so far.
type pass struct {
	allowed operations
	// required is the step that the run must not leave out, until it is done.
	required plan.Action
	// repeats means that an earlier phase has updated it. A provider that always finds a difference does that again.
	repeats bool
	// fenced means that it is protected for this run only, because an installed CLI cannot be stopped before a replacement.
	fenced bool
	// barrier is set for an entry that stands for a wait.
	barrier *barrier

	// reached means that it has got its new state, if only the same one.
	begun, reached, created, deleted bool
}

// barrier is a wait that the engine runs, as the delete of an entry.
type barrier struct {
	owner addr.Address
	pause *compiler.Pause
}

func (x *execution) newGate(state *ledger.Ledger, values *compiler.Evaluation) *gate {
	g := &gate{
		stack: x.stack, report: x.stack.NewReport(state, values, x.options.Progress), state: state,
		stop: func() {}, check: func(engine.Step) error { return nil }, passes: map[resource.URN]*pass{},
	}
	g.report.Redactor.Share(x.plan.Redactor)
	g.report.NameProgram()
	return g
}

// edit gives a resource's pass, for before the run starts or under the mutex.
func (g *gate) edit(urn resource.URN) *pass {
	if g.passes[urn] == nil {
		g.passes[urn] = &pass{}
	}
	return g.passes[urn]
}

// of gives a copy of a resource's pass, at any time.
func (g *gate) of(urn resource.URN) pass {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return *g.edit(urn)
}

// where lists the resources whose pass meets the test.
func (g *gate) where(test func(*pass) bool) (urns []resource.URN) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for urn, p := range g.passes {
		if test(p) {
			urns = append(urns, urn)
		}
	}
	slices.Sort(urns)
	return urns
}

// permit is asked before each step, and refuses one that the plan did not show.
func (g *gate) permit(step engine.Step) error {
	g.mutex.Lock()
	failed := g.failed
	g.mutex.Unlock()
	if failed && step.Action() != "" {
		return context.Canceled
	}
	place := g.report.Locate(step)
	if ledger.IsScaffolding(step.URN) || place.Role == ledger.Frame || place.Role == ledger.Group {
		return nil
	}
	need, what := operations(0), ""
	switch step.Op {
	case deploy.OpCreate:
		need, what = mayCreate, "be created"
	case deploy.OpUpdate:
		need, what = mayUpdate, "be updated"
		if g.of(step.URN).repeats && (!g.stack.Engine.Embedded() || step.Old.Inputs.DeepEquals(step.New.Inputs)) {
			return nil
		}
	case deploy.OpCreateReplacement, deploy.OpImportReplacement:
		need, what = mayReplace, "be replaced"
	case deploy.OpDeleteReplaced:
		need, what = mayDelete, "be deleted to be replaced"
	case deploy.OpDelete:
		need, what = mayDelete, "be deleted"
	case deploy.OpImport:
		need, what = mayImport, "be adopted"
	}
	// Starting or dropping a provider does nothing to any object.
	harmless := place.Role == ledger.Provider && (step.Op == deploy.OpCreate || need == mayDelete || place.Owner.Kind != addr.Provider ||
		g.stack.Program.Providers[place.Owner] == nil || g.state.Existing(step.URN) == nil)
	if need == 0 || harmless {
		return nil
	}
	if g.of(step.URN).allowed&need != 0 {
		return g.check(step)
	}
	newChild := need == mayCreate && place.Child
	return &backends.UnreviewedError{Address: place.Address, What: what, Replan: need == mayUpdate || newChild}
}

// event describes a step for the progress display. It is false for one that does nothing to show.
func (g *gate) event(kind progress.Kind, step engine.Step) (progress.Event, bool) {
	if b := g.of(step.URN).barrier; b != nil {
		return waitEvent(kind, b.owner, "beforeDelete", b.pause), step.Action() == plan.Delete
	}
	place := g.report.Locate(step)
	event := progress.Event{Kind: kind, Address: place.Address, Action: step.Action()}
	show := event.Action != "" && place.Role == ledger.Object
	if event.Action == plan.Delete && step.Old.RetainOnDelete {
		return progress.Event{Kind: progress.Message, Address: place.Address, Text: "left in place, and dropped from the stack"}, show && kind == progress.StepDone
	}
	return event, show
}

func waitEvent(kind progress.Kind, owner addr.Address, moment string, p *compiler.Pause) progress.Event {
	event := progress.Event{Kind: kind, Address: owner.String(), Action: plan.Wait, Text: moment, Delay: p.Delay}
	if condition := p.Condition(); condition != "" {
		event.Text, event.Timeout = moment+" until "+condition, p.Timeout
	}
	return event
}

// wait runs a wait that has no entry in the state, and reports it.
func (g *gate) wait(ctx context.Context, owner addr.Address, moment string, pause *compiler.Pause) error {
	event := waitEvent(progress.StepStarted, owner, moment, pause)
	g.report.Emit(event)
	var err error
	if g.stack.Mocks != nil {
		err = g.stack.Mocks.Wait(ctx, event)
	} else {
		err = pause.Wait(ctx, g.stack.Root)
	}
	event.Kind = progress.StepDone
	if err != nil {
		event.Kind, event.Text = progress.StepFailed, g.report.Redactor.Text(err.Error())
		if ctx.Err() != nil {
			event.Text, err = "cut short", ctx.Err()
		} else {
			err = &backends.Failure{Address: owner.String(), Action: plan.Wait, At: g.placeOfWait(owner, pause), Message: err.Error()}
		}
	}
	g.report.Emit(event)
	return err
}

// placeOfWait is where a wait is written. A recorded one has only its owner's place, if that is still in the spec.
func (g *gate) placeOfWait(owner addr.Address, pause *compiler.Pause) diag.Span {
	if pause.At.File != "" {
		return pause.At
	}
	return g.stack.At(owner)
}

func (g *gate) started(step engine.Step) {
	g.mutex.Lock()
	g.edit(step.URN).begun = true
	g.mutex.Unlock()
	if event, show := g.event(progress.StepStarted, step); show {
		if g.report.Emit(event); g.stack.Mocks != nil {
			g.stack.Mocks.Started(step.URN, event)
		}
	}
}

func (g *gate) finished(step engine.Step, err error) {
	event, show := g.event(progress.StepDone, step)
	g.mutex.Lock()
	switch action := step.Action(); {
	case err != nil:
		g.failed = true
	case step.Op == deploy.OpReplace:
	default:
		p := g.edit(step.URN)
		p.reached, p.created, p.deleted = p.reached || action != plan.Delete, p.created || action == plan.Create, action == plan.Delete
		if p.required == action {
			p.required = ""
		}
	}
	g.mutex.Unlock()
	if err != nil {
		g.stop()
		event.Kind, event.Text = progress.StepFailed, g.failStep(step, err)
	}
	if show {
		g.report.Emit(event)
	}
}

func (g *gate) failStep(step engine.Step, err error) string {
	b := g.of(step.URN).barrier
	if b == nil {
		return g.report.Failure(step, err).Message
	}
	failure := g.report.Fail(ledger.Place{Owner: b.owner, Address: b.owner.String()}, plan.Wait, err)
	failure.At = g.placeOfWait(b.owner, b.pause)
	return failure.Message
}

// skipped is the error of a run that ended well without a step that it had to take.
func (g *gate) skipped() error {
	var errs []error
	for _, urn := range g.where(func(p *pass) bool { return p.required != "" }) {
		place := g.report.PlaceOf(urn)
		errs = append(errs, &backends.Failure{Address: place.Address, Action: g.of(urn).required, At: g.stack.At(place.Owner), Message: "the engine left this planned step out"})
	}
	return errors.Join(errs...)
}

// explainRun tells a fence that has held from a failure.
func (g *gate) explainRun(ctx context.Context, err error) error {
	if err != nil && strings.Contains(err.Error(), "marked for protection") {
		for _, urn := range g.where(func(p *pass) bool { return p.fenced }) {
			if strings.Contains(err.Error(), string(urn)+`"`) {
				return &backends.UnreviewedError{Address: g.report.PlaceOf(urn).Address, What: "be replaced"}
			}
		}
	}
	return g.report.Explain(ctx, err)
}
