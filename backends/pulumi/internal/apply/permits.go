package apply

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
)

// prepare tells the gate of the phase's steps, and edits the state for them.
func (p *phase) prepare() {
	x, g := p.x, p.gate
	objects := objectsOf(p.state)
	for _, earlier := range x.schedule.Phases[:p.index] {
		for _, step := range earlier.Changes {
			if urn := x.urnOf(step); step.Action != plan.Wait {
				g.edit(urn).repeats = true
			}
		}
	}
	for _, c := range x.steps {
		// A cascade deletes in the phase of its root, which may be before that of the change itself.
		if c.DeleteFirst && !x.schedule.Split[c.Step] && c.Object != change.None {
			if e := x.entryIn(objects, c); e != nil {
				g.edit(e.URN).allowed |= mayDelete
				p.state.Protect(e, false, x.plan.Wanted(e.URN).Protect)
			}
		}
	}
	for _, step := range x.schedule.ChangesIn(p.index) {
		switch step.Kind {
		case order.Apply, order.Restore, order.Late:
			p.allow(step)
		case order.BeforeDelete:
			var waiting []*ledger.Entry
			for _, i := range step.Changes {
				if e := x.entryIn(objects, x.steps[i]); e != nil {
					waiting = append(waiting, e)
				}
			}
			for _, pause := range x.pausesOf(step, objects) {
				g.edit(p.state.WaitInCascade(waiting, pause)).barrier = &barrier{step.Owner, pause}
			}
		default:
		}
	}
	for _, holder := range p.state.Holders() {
		hold := p.state.Record.Held[holder.Address]
		// A restore must see the held values in the entry, or the engine would find nothing to update. Where the
		// spec has come to want those very values, the entry stays: it then says whether the holder is known to have them.
		goal := x.plan.Wanted(holder.URN).Goal
		if goal != nil && p.has(holder.Owner, order.Restore) && !wants(goal, hold.Set) {
			holder.Lay(hold.Set)
		}
	}
}

func wants(goal *program.Goal, set []compiler.Assignment) bool {
	return len(goal.Options.IgnoreChanges) == 0 && rules.Has(goal.Sent, set)
}

func (x *execution) urnOf(step order.Step) resource.URN {
	if len(step.Changes) > 0 {
		return preview.URN(x.steps[step.Changes[0]])
	}
	if declared := x.stack.Program.Resources[step.Owner.Node()]; declared != nil {
		return x.plan.Before.URN(step.Owner, declared.Token)
	}
	return ""
}

func (p *phase) allow(step order.Step) {
	x, g, urn := p.x, p.gate, p.x.urnOf(step)
	if step.Kind == order.Late {
		x.lateDue[step.Owner] = true
	}
	recorded := p.state.Existing(urn)
	switch step.Action {
	case plan.Create:
		g.edit(urn).allowed |= mayCreate | mayReplace
		if recorded != nil {
			g.edit(urn).allowed = 0
		} else if x.plan.Wanted(urn).Undecided {
			g.edit(urn).allowed = mayCreate | mayImport | mayUpdate
		} else if x.plan.Wanted(urn).Place.Role == ledger.Object {
			g.edit(urn).required = plan.Create
		}
	case plan.Adopt:
		g.edit(urn).allowed |= mayImport
		if !x.plan.Wanted(urn).AsFound {
			g.edit(urn).allowed |= mayUpdate
		}
	case plan.Replace:
		g.edit(urn).allowed |= mayReplace | mayUpdate
		if recorded != nil {
			p.state.Protect(recorded, false, x.plan.Wanted(urn).Protect)
		}
	default:
		g.edit(urn).allowed |= mayUpdate
		if recorded != nil && !recorded.Protect && x.plan.Wanted(urn).Goal != nil && !x.stack.Engine.Embedded() {
			g.edit(urn).fenced = true
			p.state.Protect(recorded, true, x.plan.Wanted(urn).Protect)
		}
	}
}
