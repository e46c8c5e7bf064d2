package pulumi

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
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

// guard lets one run of the engine take the reviewed steps and no others, and reports them.
type guard struct {
	*report
	allowed map[resource.URN]operations
	// repeats are the updates that an earlier phase made. A provider that always finds a difference makes them again.
	repeats map[resource.URN]bool
	// required are the steps that the run must not leave out.
	required map[resource.URN]plan.Action
	barriers map[resource.URN]barrier
	// fenced are protected for this run only, because an installed CLI cannot be stopped before a replacement.
	fenced map[resource.URN]bool
	// check has the last word on a step that the plan has.
	check func(engine.Step) error
	// stop cuts the program's waits short.
	stop context.CancelFunc

	steps   sync.Mutex
	failed  bool
	begun   map[resource.URN]bool
	passed  map[resource.URN]bool // got its new state, if only the same one
	deleted map[resource.URN]bool
	created map[resource.URN]bool
}

// barrier is a wait that the engine runs, as the delete of an entry.
type barrier struct {
	owner addr.Address
	pause *compiler.Pause
}

func (x *execution) newGuard(state *ledger.Ledger, values *compiler.Evaluation) *guard {
	g := &guard{
		report:  x.stack.newReport(state, values, x.Progress),
		allowed: map[resource.URN]operations{}, repeats: map[resource.URN]bool{}, required: map[resource.URN]plan.Action{},
		barriers: map[resource.URN]barrier{}, fenced: map[resource.URN]bool{}, stop: func() {}, check: func(engine.Step) error { return nil },
		begun: map[resource.URN]bool{}, passed: map[resource.URN]bool{}, deleted: map[resource.URN]bool{}, created: map[resource.URN]bool{},
	}
	g.redactor.filter = x.redactor.filter
	g.nameProgram()
	return g
}

func (g *guard) permit(step engine.Step) error {
	g.steps.Lock()
	failed := g.failed
	g.steps.Unlock()
	if failed && actionOf(step) != "" {
		return context.Canceled
	}
	place := g.locate(step)
	if ledger.IsScaffolding(step.URN) || place.Role == ledger.Frame || place.Role == ledger.Group {
		return nil
	}
	need, what := operations(0), ""
	switch step.Op {
	case deploy.OpCreate:
		need, what = mayCreate, "be created"
	case deploy.OpUpdate:
		need, what = mayUpdate, "be updated"
		if g.repeats[step.URN] && (!g.stack.engine.Guards() || step.Old.Inputs.DeepEquals(step.New.Inputs)) {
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
		g.stack.program.Providers[place.Owner] == nil || g.state.Existing(step.URN) == nil)
	if need == 0 || harmless {
		return nil
	}
	if g.allowed[step.URN]&need != 0 {
		return g.check(step)
	}
	newChild := need == mayCreate && place.Address != place.Owner.String()
	return &backends.UnreviewedError{Address: place.Address, What: what, Replan: need == mayUpdate || newChild}
}

// event describes a step for the progress display. It is false for one that does nothing to show.
func (g *guard) event(kind progress.Kind, step engine.Step) (progress.Event, bool) {
	if b, ok := g.barriers[step.URN]; ok {
		return waitEvent(kind, b.owner, "beforeDelete", b.pause), actionOf(step) == plan.Delete
	}
	place := g.locate(step)
	event := progress.Event{Kind: kind, Address: place.Address, Action: actionOf(step)}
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

func (g *guard) started(step engine.Step) {
	g.steps.Lock()
	g.begun[step.URN] = true
	g.steps.Unlock()
	if event, show := g.event(progress.StepStarted, step); show {
		g.emit(event)
	}
}

func (g *guard) finished(step engine.Step, err error) {
	event, show := g.event(progress.StepDone, step)
	g.steps.Lock()
	switch action := actionOf(step); {
	case err != nil:
		g.failed = true
	case step.Op == deploy.OpReplace:
	default:
		g.passed[step.URN] = g.passed[step.URN] || action != plan.Delete
		if action == plan.Create {
			g.created[step.URN] = true
		}
		g.deleted[step.URN] = action == plan.Delete
		if g.required[step.URN] == action {
			delete(g.required, step.URN)
		}
	}
	g.steps.Unlock()
	if err != nil {
		g.stop()
		event.Kind, event.Text = progress.StepFailed, g.failStep(step, err)
	}
	if show {
		g.emit(event)
	}
}

func (g *guard) failStep(step engine.Step, err error) string {
	b, isBarrier := g.barriers[step.URN]
	if !isBarrier {
		return g.failure(step, err).Message
	}
	failure := g.fail(ledger.Place{Owner: b.owner, Address: b.owner.String()}, plan.Wait, err)
	if b.pause.At.File != "" {
		failure.At = b.pause.At
	}
	return failure.Message
}

func (g *guard) hasBegun(urn resource.URN) bool {
	g.steps.Lock()
	defer g.steps.Unlock()
	return g.begun[urn]
}

func (g *guard) hasPassed(urn resource.URN) bool {
	g.steps.Lock()
	defer g.steps.Unlock()
	return g.passed[urn]
}

func (g *guard) wasCreated(urn resource.URN) bool {
	g.steps.Lock()
	defer g.steps.Unlock()
	return g.created[urn]
}

func (g *guard) wasDeleted(urn resource.URN) bool {
	g.steps.Lock()
	defer g.steps.Unlock()
	return g.deleted[urn]
}

// skipped is the error of a run that ended well without a step that it had to take.
func (g *guard) skipped() error {
	var errs []error
	for _, urn := range slices.Sorted(maps.Keys(g.required)) {
		place := g.placeOf(urn)
		errs = append(errs, &backends.Failure{Address: place.Address, Action: g.required[urn], At: g.at(place.Owner), Message: "the engine left this planned step out"})
	}
	return errors.Join(errs...)
}

func (g *guard) explainRun(ctx context.Context, err error) error {
	if err != nil && strings.Contains(err.Error(), "marked for protection") {
		for _, urn := range slices.Sorted(maps.Keys(g.fenced)) {
			if strings.Contains(err.Error(), string(urn)+`"`) {
				return &backends.UnreviewedError{Address: g.placeOf(urn).Address, What: "be replaced"}
			}
		}
	}
	return g.explain(ctx, err)
}
