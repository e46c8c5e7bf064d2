package pulumi

import (
	"context"
	"slices"
	"sync"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// willCreate is false where a replacement that rested on unknown values has proved unnecessary.
func (p *phase) willCreate(goal *program.Goal) bool {
	change, ok := p.own(goal)
	recorded := p.state.Existing(goal.URN)
	if !ok || recorded == nil || !p.x.Order.Changes[change].Uncertain || p.guard.wasDeleted(goal.URN) {
		return true
	}
	forcing := parsePaths(p.x.subjects[change].replaces)
	return slices.Contains(p.x.subjects[change].replaces, "provider") ||
		!ledger.EncodeAssignments(ledger.Current(goal.Sent, forcing)).Equal(ledger.EncodeAssignments(ledger.Current(visible(recorded.Inputs), forcing)))
}

// pausesOf are those that a beforeDelete step stands for. Objects of different ages may differ in their conditions.
func (x *execution) pausesOf(step order.Step, objects map[objectKey]*ledger.Entry) (pauses []*compiler.Pause) {
	for _, change := range step.Changes {
		// The plan has read each of them without an error.
		p, _ := x.pauseBefore(change, step.Owner)
		same := func(other *compiler.Pause) bool { return storedWait(other).Equal(storedWait(p)) }
		if p != nil && x.entryOf(objects, change) != nil && !slices.ContainsFunc(pauses, same) {
			pauses = append(pauses, p)
		}
	}
	return pauses
}

// noteWait stores an owner's beforeDelete with the values that it has now, before any dependent starts.
func (p *phase) noteWait(owner addr.Address, waits compiler.Waits) error {
	p.mutex.Lock()
	p.x.finalWaits[owner] = waits
	p.mutex.Unlock()
	stored := storedWait(waits.BeforeDelete)
	if stored.IsNull() || stored.Equal(p.state.Record.Waits[owner.String()]) {
		return nil
	}
	return p.walk.Note(owner, ledger.Note(owner, stored, p.x.doomed[owner]))
}

// completeWaits records the conditions of the components that the run has not come to the end of, where they
// had none and have become known.
func (p *phase) completeWaits(state *ledger.Ledger) {
	for _, c := range p.x.stack.program.Components {
		if !c.HasWait || !state.Record.Waits[c.Name].Get("until").IsNull() {
			continue
		}
		if waits, err := p.walk.Values.Waits(c.Name); err == nil && !storedWait(waits.BeforeDelete).Get("until").IsNull() {
			whole := addr.Address{Component: c.Name, Kind: addr.Whole}
			state.Record.SetWait(whole, storedWait(waits.BeforeDelete), state.Doomed(p.x.goes)[whole])
		}
	}
}

func (p *phase) Barrier(ctx context.Context, node addr.Address, waits map[addr.Address]compiler.Waits) error {
	var group sync.WaitGroup
	errs := make(chan error, len(waits))
	for owner, w := range waits {
		switch {
		case node.Kind == addr.Entry && p.has(owner, order.BeforeCreate):
			errs <- p.wait(ctx, owner, "beforeCreate", w.BeforeCreate)
		case node.Kind == addr.Whole:
			if err := p.noteWait(owner, w); err != nil {
				return err
			}
			errs <- p.afterCreate(ctx, owner, w.AfterCreate)
		case node.Kind == addr.Barrier:
			group.Go(func() { errs <- p.afterCreate(ctx, owner, w.AfterCreate) })
		}
	}
	group.Wait()
	close(errs)
	for err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *phase) afterCreate(ctx context.Context, owner addr.Address, pause *compiler.Pause) error {
	at := slices.IndexFunc(p.steps[owner], func(s order.Step) bool { return s.Kind == order.AfterCreate })
	if at < 0 {
		return nil
	}
	due := p.x.Order.Waits[owner].Owed || slices.ContainsFunc(p.steps[owner][at].Changes, func(i int) bool {
		urn := p.x.subjects[i].urn
		return !p.x.Order.Changes[i].Uncertain || !p.x.stack.engine.Guards() || p.x.created[urn] || p.guard.wasCreated(urn)
	})
	if due {
		if err := p.wait(ctx, owner, "afterCreate", pause); err != nil {
			return err
		}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waited = append(p.waited, owner)
	return nil
}

func (p *phase) wait(ctx context.Context, owner addr.Address, moment string, pause *compiler.Pause) error {
	p.guard.emit(waitEvent(progress.StepStarted, owner, moment, pause))
	err := pause.Wait(ctx, p.x.stack.backend.root)
	event := waitEvent(progress.StepDone, owner, moment, pause)
	if err != nil {
		event.Kind, event.Text = progress.StepFailed, p.guard.redactor.text(err.Error())
		if ctx.Err() != nil {
			event.Text = "cut short"
		} else {
			err = &backends.Failure{Address: owner.String(), Action: plan.Wait, At: pause.At, Message: err.Error()}
		}
	}
	p.guard.emit(event)
	return err
}
