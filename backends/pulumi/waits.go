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
	"github.com/platc/platc/internal/addr"
	"github.com/platc/platc/internal/plan"
	"github.com/platc/platc/internal/progress"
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

func (p *phase) Barrier(ctx context.Context, node addr.Address, waits map[addr.Address]compiler.Waits) error {
	var group sync.WaitGroup
	errs := make(chan error, len(waits))
	for owner, w := range waits {
		switch {
		case node.Kind == addr.Entry && p.has(owner, order.BeforeCreate):
			errs <- p.wait(ctx, owner, "beforeCreate", w.BeforeCreate)
		case node.Kind != addr.Entry:
			p.mutex.Lock()
			p.x.finalWaits[owner] = w
			p.mutex.Unlock()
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
	err := storedPause(pause).Wait(ctx, p.x.stack.backend.root)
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
