package apply

import (
	"context"
	"slices"
	"sync"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// willCreate is false where a replacement that rested on unknown values has proved unnecessary.
func (p *phase) willCreate(goal *program.Goal) bool {
	own, recorded := p.own(goal), p.state.Existing(goal.URN)
	if own == nil || recorded == nil || !own.Uncertain || p.gate.of(goal.URN).deleted {
		return true
	}
	return slices.Contains(own.Replaces, "provider") || !rules.Has(goal.Sent, rules.Current(property.Visible(recorded.Inputs), rules.ParsePaths(own.Replaces)))
}

// pausesOf are those that a beforeDelete step stands for. Objects of different ages may differ in their conditions.
func (x *execution) pausesOf(step order.Step, objects map[objectKey]*ledger.Entry) (pauses []*compiler.Pause) {
	for _, i := range step.Changes {
		p := x.plan.WaitBefore(x.steps[i], step.Owner)
		same := func(other *compiler.Pause) bool { return rules.SameWait(other, p) }
		if p != nil && x.entryIn(objects, x.steps[i]) != nil && !slices.ContainsFunc(pauses, same) {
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
	if waits.BeforeDelete == nil || rules.SameWait(waits.BeforeDelete, p.state.Record.Waits[owner.String()]) {
		return nil
	}
	return p.walk.Note(rules.Note{Owner: owner, Wait: rules.Storable(waits.BeforeDelete), Removed: p.x.doomed[owner]})
}

// completeWaits records the conditions of the components that the run has not come to the end of, where they
// had none and have become known.
func (p *phase) completeWaits(state *ledger.Ledger) {
	hasCondition := func(wait *compiler.Pause) bool { return wait != nil && !rules.Storable(wait).Until.IsNull() }
	doomed := sync.OnceValue(func() map[addr.Address][]rules.Birth { return state.Doomed(p.x.plan.Goes) })
	for whole, hasWait := range p.x.stack.Program.Wholes {
		if !hasWait || p.x.scope.Omits(whole) || hasCondition(state.Record.Waits[whole.String()]) {
			continue
		}
		if waits, err := p.walk.Values.WaitsOf(whole); err == nil && hasCondition(waits.BeforeDelete) {
			state.Record.SetWait(whole, waits.BeforeDelete, doomed()[whole])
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
		case node.Kind == addr.Barrier && !p.x.stack.Program.Resources[owner.Node()].Rolling:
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
	due := p.x.plan.Preview.Order.Waits[owner].Owed || p.hasRolled(owner) || slices.ContainsFunc(p.steps[owner][at].Changes, func(i int) bool {
		c, urn := p.x.steps[i], preview.URN(p.x.steps[i])
		return c.Action != plan.Update && !c.Uncertain || !p.x.stack.Engine.Embedded() || p.x.created[urn] || p.gate.of(urn).created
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
	return p.gate.wait(ctx, owner, moment, pause)
}
