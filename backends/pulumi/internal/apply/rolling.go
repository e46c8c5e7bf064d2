package apply

import (
	"context"
	"errors"

	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
)

// Instances that the schedule chains take turns within one run. In a roll, the state has each turn from before
// the instance is touched until it has passed, so that after a crash the next apply knows where to go on:
//
//	the turn before ─▶ [beforeCreate] ─▶ note "begun" ─▶ change ─▶ [afterCreate] ─▶ note "passed" ─▶ the next turn

// awaitStart returns when the engine may have the instance.
func (p *phase) awaitStart(ctx context.Context, goal *program.Goal) error {
	// Only in a roll is a beforeCreate part of the turn. Elsewhere the instances wait side by side.
	if goal.Resource.Rolling {
		if err := p.awaitTurn(ctx, goal.Address); err != nil {
			return err
		}
	}
	if p.has(goal.Address, order.BeforeCreate) && p.willCreate(goal) {
		if err := p.wait(ctx, goal.Address, "beforeCreate", goal.Waits.BeforeCreate); err != nil {
			return err
		}
	}
	if err := p.awaitTurn(ctx, goal.Address); err != nil || !p.isChecked(goal) {
		return err
	}
	return p.walk.Note(rules.Note{Owner: goal.Address, Turn: rules.Begun})
}

func (p *phase) awaitTurn(ctx context.Context, instance addr.Address) error {
	for _, before := range p.x.schedule.Phases[p.index].After[instance] {
		select {
		case <-p.turns[before]:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// isChecked reports whether the instance has a turn in this phase that ends with its afterCreate.
func (p *phase) isChecked(goal *program.Goal) bool {
	return goal.Resource.Rolling && p.has(goal.Address, order.AfterCreate)
}

// endTurn lets those start that follow an instance, unless it fails its check. That ends the run.
func (p *phase) endTurn(ctx context.Context, goal *program.Goal) {
	if p.isChecked(goal) {
		err := p.afterCreate(ctx, goal.Address, goal.Waits.AfterCreate)
		if err == nil {
			err = p.walk.Note(rules.Note{Owner: goal.Address, Turn: rules.Passed})
		}
		if err != nil {
			p.gate.stop()
			p.mutex.Lock()
			defer p.mutex.Unlock()
			p.halted = errors.Join(p.halted, err)
			return
		}
	}
	if turn, ok := p.turns[goal.Address]; ok {
		close(turn)
	}
}

func (p *phase) noteChange(step engine.Step) {
	owner := p.gate.report.Locate(step).Owner
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.changed[owner] = true
}

// hasRolled reports whether an instance of a rolling resource has changed. One whose values were unknown may have stayed as it was.
func (p *phase) hasRolled(owner addr.Address) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.changed[owner] && p.x.plan.Preview.Order.Rules[owner.Node()].Rolling
}
