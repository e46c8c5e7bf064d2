package pulumi

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/plan"
)

// prepare tells the guard of the phase's steps, and edits the state for them.
func (p *phase) prepare() {
	x, g := p.x, p.guard
	objects := objectsOf(p.state)
	for _, earlier := range x.schedule.Phases[:p.index] {
		for _, step := range earlier.Changes {
			if urn := x.urnOf(step); step.Action != plan.Wait {
				g.repeats[urn] = true
			}
		}
	}
	for i, c := range x.Order.Changes {
		// A cascade deletes in the phase of its root, which may be before that of the change itself.
		if e := x.subjects[i].entry; c.DeleteFirst && !x.schedule.Split[i] && e != nil {
			if e = x.entryOf(objects, i); e != nil {
				g.allowed[e.URN] |= mayDelete
				p.state.Protect(e, false, x.outcomes[e.URN].last.New.Protect)
			}
		}
	}
	for _, step := range x.schedule.Phases[p.index].Changes {
		switch step.Kind {
		case order.Apply, order.Restore, order.Late:
			p.allow(step)
		case order.BeforeDelete:
			var guarded []*ledger.Entry
			for _, i := range step.Changes {
				if e := x.entryOf(objects, i); e != nil {
					guarded = append(guarded, e)
				}
			}
			for _, pause := range x.pausesOf(step, objects) {
				g.barriers[p.state.GuardCascade(guarded, pause.Value())] = barrier{step.Owner, pause}
			}
		default:
		}
	}
	for _, holder := range p.state.Holders() {
		hold, _ := p.state.Record.Hold(holder.Address)
		// Where the spec now wants the held values, the entry is left to say whether the holder is known to have them.
		goal := x.goals[holder.URN]
		if goal != nil && p.has(holder.Owner, order.Restore) && !wants(goal, hold.Set) {
			holder.Lay(hold.Set)
		}
	}
}

func wants(goal *program.Goal, set []compiler.Assignment) bool {
	ignores := len(goal.Options.IgnoreChanges) > 0
	return !ignores && ledger.EncodeAssignments(ledger.Current(goal.Sent, ledger.Paths(set))).Equal(ledger.EncodeAssignments(set))
}

func (x *execution) urnOf(step order.Step) resource.URN {
	if len(step.Changes) > 0 {
		return x.subjects[step.Changes[0]].urn
	}
	if declared := x.stack.program.Resources[step.Owner.Node()]; declared != nil {
		return x.state.URN(step.Owner, declared.Token)
	}
	return ""
}

func (p *phase) allow(step order.Step) {
	x, g, urn := p.x, p.guard, p.x.urnOf(step)
	if step.Kind == order.Late {
		x.lateDue[step.Owner] = true
	}
	recorded := p.state.Existing(urn)
	switch step.Action {
	case plan.Create:
		g.allowed[urn] |= mayCreate | mayReplace
		if recorded != nil {
			g.allowed[urn] = 0
		} else if x.undecided[urn] {
			g.allowed[urn] = mayCreate | mayImport | mayUpdate
		} else if x.outcomes[urn].place.Role == ledger.Object {
			g.required[urn] = plan.Create
		}
	case plan.Adopt:
		g.allowed[urn] |= mayImport
		if x.outcomes[urn].last != x.outcomes[urn].imported {
			g.allowed[urn] |= mayUpdate
		}
	case plan.Replace:
		g.allowed[urn] |= mayReplace | mayUpdate
		if recorded != nil {
			p.state.Protect(recorded, false, x.outcomes[urn].last.New.Protect)
		}
	default:
		g.allowed[urn] |= mayUpdate
		if recorded != nil && !recorded.Protect && x.goals[urn] != nil && !x.stack.engine.Guards() {
			g.fenced[urn] = true
			p.state.Protect(recorded, true, x.outcomes[urn].last.New.Protect)
		}
	}
}
