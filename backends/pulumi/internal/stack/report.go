package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// Report turns what the engine says in one run into addresses, places in the spec, and errors.
type Report struct {
	stack    *Stack
	state    *ledger.Ledger
	Redactor *Redactor
	sink     progress.Sink

	mutex  sync.Mutex
	places map[resource.URN]ledger.Place // beyond those of the state
	faults []fault
}

// fault is a step that failed with a cause, or an error that was logged about a resource.
type fault struct {
	*backends.Failure
	owner addr.Address
	cause error
}

func (s *Stack) NewReport(state *ledger.Ledger, values *compiler.Evaluation, sink progress.Sink) *Report {
	return &Report{stack: s, state: state, Redactor: newRedactor(state, values), sink: sink, places: map[resource.URN]ledger.Place{}}
}

func (r *Report) Emit(event progress.Event) {
	if r.sink != nil {
		event.Stack = r.stack.Program.Stack.String()
		r.sink(event)
	}
}

func (r *Report) Name(urn resource.URN, place ledger.Place) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.places[urn] = place
}

func (r *Report) NameGoal(goal *program.Goal) {
	place := ledger.Place{Role: ledger.Object, Owner: goal.Address, Address: goal.Address.String()}
	if goal.Resource.Packaged {
		place.Role = ledger.Group
	}
	r.Name(goal.URN, place)
	r.Redactor.Sending(goal.URN, goal.Sent)
}

// NameProgram names what the program registers besides its instances.
func (r *Report) NameProgram() {
	for _, c := range r.stack.Program.Components {
		r.Name(r.state.Parent(c.Name), ledger.Place{Role: ledger.Frame, Owner: addr.Address{Component: c.Name, Kind: addr.Whole}, Address: c.Name})
	}
	for a, p := range r.stack.Program.Providers {
		r.Name(r.state.URN(a, ledger.ProviderType(p.Package.Name)), ledger.ProviderPlace(a))
	}
}

func (r *Report) PlaceOf(urn resource.URN) ledger.Place {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if place, ok := r.places[urn]; ok {
		return place
	}
	return r.state.PlaceOf(urn)
}

func subject(step engine.Step) *pkgresource.State { return cmp.Or(step.New, step.Old) }

// Locate finds a step's place, and remembers that of a package's child for its own children.
func (r *Report) Locate(step engine.Step) ledger.Place {
	place := r.PlaceOf(step.URN)
	if state := subject(step); place.Address == "" && state != nil {
		if state.Type == program.MarkerType {
			return ledger.Place{Role: ledger.Frame}
		}
		place = r.state.Locate(state, r.PlaceOf(state.Parent))
		r.Name(step.URN, place)
	}
	return place
}

func (r *Report) Fail(place ledger.Place, action plan.Action, err error) *backends.Failure {
	// A command names the script that failed, which is news only where that is not the action's own.
	message := strings.TrimPrefix(strings.TrimSpace(err.Error()), "`"+string(action)+"` failed: ")
	if strings.Contains(message, "Server-Side Apply field conflict") {
		message += conflictHelp(place)
	}
	failure := &backends.Failure{Address: place.Address, Action: action, At: r.stack.At(place.Owner), Message: r.Redactor.Text(message)}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.faults = append(r.faults, fault{failure, place.Owner, err})
	return failure
}

// conflictHelp is for a field of a Kubernetes object that another manager has set, as `kubectl scale` does.
func conflictHelp(place ledger.Place) string {
	const force = `metadata.annotations["pulumi.com/patchForce"]`
	if place.Child {
		return "\n  help: someone else has set that field. To take it over, give the resource `patches: [{match: {type: TYPE}, set: {'" + force +
			"': \"true\"}}]`. To leave it to them, write `ignoreChanges: [PATH]` in place of `set`"
	}
	return "\n  help: someone else has set that field. To take it over, add `pulumi.com/patchForce: \"true\"` under `metadata.annotations`. " +
		"To leave it to them, add its path to `ignoreChanges`"
}

// Finished notes a failed step of a run that changes nothing.
func (r *Report) Finished(step engine.Step, err error) {
	if err != nil {
		r.Failure(step, err).Foreseen = true
	}
}

func (r *Report) Failure(step engine.Step, err error) *backends.Failure {
	if state := subject(step); state != nil && r.stack.Engine.Embedded() {
		r.Redactor.filter.AddValue(property.FromMap(state.Inputs))
	}
	if step.Action() == plan.Update && rules.IsKubernetes(string(step.URN.Type())) && r.state.Retains(step.URN) && strings.Contains(err.Error(), "immutable") {
		err = fmt.Errorf("%w\n  help: it is adopted or retained, so it cannot be deleted to be replaced. Apply `retainOnDelete: false` by itself first", err)
	}
	return r.Fail(r.Locate(step), step.Action(), err)
}

func (r *Report) Log(urn resource.URN, severity, message string) {
	place := r.PlaceOf(urn)
	if urn.IsValid() && ledger.IsScaffolding(urn) {
		return // the failure of a barrier comes with its step
	}
	if !urn.IsValid() && severity == "error" {
		place = r.blamed(message)
	}
	if place.Address == "" && urn.IsValid() && urn != r.state.Root() {
		place.Address = urn.Name()
	}
	message = r.Redactor.Text(strings.TrimSpace(message))
	if severity != "error" {
		if strings.HasPrefix(message, "previously-imported resources") {
			return // the plan refuses that adoption itself, and the advice is for Pulumi's programs
		}
		r.Emit(progress.Event{Kind: progress.Message, Address: place.Address, Text: message})
		return
	}
	if place.Address != "" {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.faults = append(r.faults, fault{owner: place.Owner, Failure: &backends.Failure{Address: place.Address, At: r.stack.At(place.Owner), Message: message}})
	}
}

// Failures lists what has failed so far, by the instance that it belongs to.
func (r *Report) Failures() iter.Seq2[addr.Address, *backends.Failure] {
	return func(yield func(addr.Address, *backends.Failure) bool) {
		r.mutex.Lock()
		faults := slices.Clone(r.faults)
		r.mutex.Unlock()
		for _, f := range faults {
			if !yield(f.owner, f.Failure) {
				return
			}
		}
	}
}

// blamed is the place of the package's component that has failed. The engine names that only in its message.
func (r *Report) blamed(message string) ledger.Place {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for urn, place := range r.places {
		if place.Role == ledger.Group && strings.HasPrefix(message, fmt.Sprintf("%s resource '%s' has a problem", urn.Type(), urn.Name())) {
			return place
		}
	}
	return ledger.Place{}
}

// Explain restates the error of a run by address and place, with secrets blanked.
func (r *Report) Explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var causes []error
	for _, f := range r.faults {
		// What the engine logs about a failed step is in that step's error too.
		repeats := f.cause == nil && slices.ContainsFunc(r.faults, func(other fault) bool { return other.cause != nil && other.Address == f.Address })
		// A wait that was cut short, by an interrupt or by another step's failure, has not failed.
		cutShort := f.Action == plan.Wait && (ctx.Err() != nil || errors.Is(f.cause, context.Canceled))
		if !repeats && !cutShort {
			causes = append(causes, f.Failure)
		}
	}
	causes = append(causes, r.otherCauses(err)...)
	slices.SortStableFunc(causes, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	causes = slices.CompactFunc(causes, func(a, b error) bool { return a.Error() == b.Error() })
	if ctx.Err() != nil {
		causes = append(causes, ctx.Err())
	}
	if len(causes) == 0 {
		return errors.New(r.Redactor.Text(err.Error()))
	}
	return errors.Join(causes...)
}

// otherCauses picks from a tree of errors those that the faults do not tell.
func (r *Report) otherCauses(err error) (causes []error) {
	switch e := err.(type) { //nolint:errorlint // This walks the tree itself.
	case diag.List, *backends.UnreviewedError:
		return []error{err}
	case *backends.Failure:
		redacted := *e
		redacted.Message = r.Redactor.Text(e.Message)
		return []error{&redacted}
	case program.RefusedError:
		return nil
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			causes = append(causes, r.otherCauses(inner)...)
		}
		return causes
	}
	text := r.Redactor.Text(strings.TrimSpace(err.Error()))
	told := slices.ContainsFunc(r.faults, func(f fault) bool {
		return f.cause != nil && errors.Is(err, f.cause) || strings.HasSuffix(text, f.Message)
	})
	switch {
	case told || errors.Is(err, context.Canceled) || errors.Is(err, engine.ErrHalt):
		return nil
	case text != err.Error():
		return []error{errors.New(text)}
	default:
		return []error{Classify(err)}
	}
}
