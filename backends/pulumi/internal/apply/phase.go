package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/value"
)

// phase directs the run that makes one phase's changes. The program goes as far as the phase
// reaches and then halts, which leaves the rest of the stack as it is and deletes nothing.
type phase struct {
	x     *execution
	index int
	gate  *gate
	state *ledger.Ledger
	walk  *program.Walk
	steps map[addr.Address][]order.Step
	// turns are closed when an instance that others must follow has been registered, and if it rolls, has passed its afterCreate.
	turns map[addr.Address]chan struct{}

	mutex sync.Mutex
	goals []*program.Goal
	// originals are the values that the spec gives each holder which this phase leaves held. Its restore needs them.
	originals map[addr.Address][]compiler.Assignment
	waited    []addr.Address
	// changed are the instances for which the engine has had a step.
	changed map[addr.Address]bool
	// halted is why a roll has stopped.
	halted error
}

func (x *execution) runChanges(ctx context.Context, index int, last bool) error {
	state := x.copyState(x.stack.IsUnused)
	values := x.stack.Program.Evaluate()
	p := &phase{
		x: x, index: index, state: state, gate: x.newGate(state, values), steps: map[addr.Address][]order.Step{},
		turns: map[addr.Address]chan struct{}{}, originals: map[addr.Address][]compiler.Assignment{}, changed: map[addr.Address]bool{},
	}
	for _, step := range x.schedule.Phases[index].Changes {
		p.steps[step.Owner] = append(p.steps[step.Owner], step)
	}
	for _, before := range x.schedule.Phases[index].After {
		for _, instance := range before {
			p.turns[instance] = make(chan struct{})
		}
	}
	p.prepare()
	// The last run of an apply that deletes nothing may end by itself, and is then an ordinary update.
	barriers := len(p.gate.where(func(p *pass) bool { return p.barrier != nil }))
	ordinary := last && len(x.deferred)+barriers == 0 && !x.scope.Partial()
	walk := x.stack.NewWalk(state, values, p, x.plan.Options)
	p.walk, walk.Parallel, walk.DeleteFirst = walk, x.options.Parallel+barriers, map[resource.URN]bool{}
	for _, c := range x.steps {
		// The plan has no step for an old object, also should the cascade that was to take it along prove unnecessary.
		if c.DeleteFirst {
			walk.DeleteFirst[preview.URN(c)] = true
		}
	}
	p.gate.check = func(step engine.Step) error {
		p.noteChange(step)
		return p.checkTakeover(step)
	}
	stop, cancel := context.WithCancel(ctx)
	defer cancel()
	p.gate.stop = cancel
	run := engine.Run{SecretID: walk.SecretID, Replacements: &walk.Replacements, Program: func(inline *pulumi.Context) error {
		if err := walk.Run(stop, inline); err != nil {
			return errors.Join(err, p.halted)
		}
		if x.outputs = walk.Outputs(); !ordinary {
			return engine.ErrHalt
		}
		return nil
	}}
	for _, c := range x.steps {
		if urn := preview.URN(c); c.Has(change.Asked) && !x.created[urn] && state.Existing(urn) != nil {
			run.Replace = append(run.Replace, urn)
		}
	}
	return p.blameSpec(x.update(ctx, p.gate, run, last, p.settle))
}

// blameSpec makes a failure of a late update that the provider can only do by replacing.
// No preview shows that, so another approval would come to the same step.
func (p *phase) blameSpec(err error) error {
	unreviewed, ok := errors.AsType[*backends.UnreviewedError](err)
	if !ok || unreviewed.Replan {
		return err
	}
	for _, step := range p.x.schedule.Phases[p.index].Changes {
		if step.Kind == order.Late && step.Address == unreviewed.Address {
			return notInPlace(unreviewed, "`late`", p.gate.stack.At(step.Owner))
		}
	}
	return err
}

func notInPlace(unreviewed *backends.UnreviewedError, key string, at diag.Span) error {
	return &backends.Failure{
		Address: unreviewed.Address, Action: plan.Update, At: at,
		Message: fmt.Sprintf("%s would make it %s; it may name only properties that can be updated in place", key, unreviewed.What),
	}
}

func (p *phase) has(owner addr.Address, kind order.Kind) bool {
	return slices.ContainsFunc(p.steps[owner], func(s order.Step) bool { return s.Kind == kind })
}

// own is the instance's planned change, or nil if this phase has none.
func (p *phase) own(goal *program.Goal) *change.Change {
	for _, step := range p.steps[goal.Address] {
		if step.Action != plan.Wait && len(step.Changes) > 0 && p.x.urnOf(step) == goal.URN {
			return p.x.steps[step.Changes[0]]
		}
	}
	return nil
}

func (p *phase) Visits(node addr.Address) bool { return p.x.schedule.Visits(node, p.index) }

func (p *phase) Admit(ctx context.Context, goal *program.Goal) (bool, error) {
	x := p.x
	if !x.schedule.Registers(goal.Address, p.index) {
		return false, nil
	}
	previewed := x.plan.Wanted(goal.URN).Goal
	if previewed == nil {
		return false, &backends.UnreviewedError{Address: goal.Address.String(), What: "be created"}
	}
	goal.SendDefaults(previewed.Defaults)
	if !rules.Fulfils(goal.Properties, previewed.Properties) {
		return false, &backends.UnreviewedError{Address: goal.Address.String(), What: "get other values", Replan: x.followsHolder(goal.Address)}
	}
	if err := p.adapt(goal); err != nil {
		return false, err
	}
	p.gate.report.NameGoal(goal)
	if err := p.awaitStart(ctx, goal); err != nil {
		return false, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.goals = append(p.goals, goal)
	return true, nil
}

// adapt decides what is sent for late properties, holds and adoption.
func (p *phase) adapt(goal *program.Goal) error {
	x, recorded := p.x, p.state.Existing(goal.URN)
	own := p.own(goal)
	renewed := own != nil && own.Action == plan.Replace && !own.Uncertain
	p.mutex.Lock()
	late := x.lateValues[goal.Address]
	p.mutex.Unlock()
	if x.lateDue[goal.Address] {
		if goal.Sent = rules.Assign(goal.Sent, late); p.state.OwesLate(goal.Address) {
			sendDespiteIgnored(goal, recorded, late)
		}
	} else if recorded != nil && !renewed {
		goal.Sent = rules.Assign(goal.Sent, rules.Current(property.Visible(recorded.Inputs), goal.Resource.Late))
	}
	if hold, held := p.state.Record.Held[goal.Address.String()]; held {
		p.adaptHolder(goal, hold)
	}
	if err := p.adopt(goal, renewed && !preview.KeepsObject(own)); err != nil {
		return err
	}
	if fenced := true; p.gate.of(goal.URN).fenced {
		goal.Options.Protect = &fenced
	}
	return nil
}

func (p *phase) adaptHolder(goal *program.Goal, hold rules.Hold) {
	// An ignored property would keep its held value, so it is sent as it was before the hold.
	sendDespiteIgnored(goal, p.state.Existing(goal.URN), hold.Original)
	if !p.has(goal.Address, order.Restore) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.originals[goal.Address] = rules.Current(goal.Sent, rules.Paths(hold.Set))
		goal.Sent = rules.Assign(goal.Sent, hold.Set)
	}
}

func (p *phase) Registered(ctx context.Context, goal *program.Goal, outputs value.Value) value.Value {
	if goal.Resource.HasWait && p.noteWait(goal.Address, goal.Waits) != nil {
		p.gate.stop() // The engine is ending the run, and has the cause.
	}
	if outputs.Get("id").IsSecret() && p.gate.of(goal.URN).created {
		p.gate.report.Emit(progress.Event{Kind: progress.Message, Address: goal.Address.String(), Text: "warning: its id " + stack.SecretIDWarning})
	}
	p.endTurn(ctx, goal)
	// Being held is no change of a holder that its dependents should follow.
	_, held := p.state.Record.Held[goal.Address.String()]
	if was := p.x.plan.Before.Existing(goal.URN); held && was != nil && !p.has(goal.Address, order.Restore) && !p.x.plan.Changes(goal.Address) {
		fields := map[string]value.Value{"id": outputs.Get("id")}
		for key, output := range property.FromMap(was.Outputs).Unordered() {
			fields[key] = output
		}
		return value.Resource(outputs.Ref(), fields)
	}
	return outputs
}

// Lookup uses the result that was reviewed. One that had to wait runs once, in the first phase that reaches it.
func (p *phase) Lookup(_ context.Context, node addr.Address, _ bool, call func() (value.Value, error)) (value.Value, error) {
	p.mutex.Lock()
	result, ok := p.x.results[node]
	p.mutex.Unlock()
	if ok {
		return result, nil
	}
	result, err := call()
	if err == nil && !result.Known() {
		return result, &backends.UnreviewedError{Address: node.String(), What: "stay unknown"}
	}
	if err == nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.x.results[node] = result
	}
	return result, err
}

func (p *phase) Late(goal *program.Goal, late []compiler.Assignment, outputs value.Value) value.Value {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.x.lateDue[goal.Address] {
		p.x.lateValues[goal.Address] = late
	}
	return outputs
}

// settle notes in the record what the run got done, whether or not it got to its end.
func (p *phase) settle(state *ledger.Ledger) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	record := &state.Record
	for _, owner := range p.waited {
		delete(record.Owed, owner.String())
	}
	p.completeWaits(state)
	doomed := state.Doomed(p.x.plan.Goes)
	for _, goal := range p.goals {
		address, e := goal.Address.String(), state.Existing(goal.URN)
		if e == nil || !p.gate.of(goal.URN).reached {
			continue
		}
		if goal.Import != "" {
			record.Adopted[address] = string(e.ID)
			delete(record.Defaults, address) // The plan may have taken it for new.
		}
		// Registered has noted this too, but a run that is ending stores no more notes.
		if wait := goal.Waits.BeforeDelete; wait != nil {
			record.SetWait(goal.Address, wait, doomed[goal.Address])
		}
		if hold, held := record.Held[address]; held && p.has(goal.Address, order.Restore) {
			delete(record.Held, address)
		} else if held {
			record.Held[address] = rules.Hold{Original: p.originals[goal.Address], Set: hold.Set}
		}
		if p.x.lateDue[goal.Address] {
			record.SetLate(address, property.Visible(e.Inputs), p.x.lateValues[goal.Address])
		}
	}
}
