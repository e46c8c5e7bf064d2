package apply

import (
	"maps"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// An apply writes the record twice: what it intends before its first step, and what it did after its last.

// recordIntent notes, before anything runs, all that a later apply would need after a crash.
func (x *execution) recordIntent() {
	state := x.current
	state.Pending = slices.DeleteFunc(state.Pending, func(op pkgresource.Operation) bool {
		return !state.MayHaveCreated(op) && !x.scope.Omits(state.PendingPlace(op).Owner)
	})
	record := &state.Record
	record.History = x.options.Intent
	for a := range x.stack.Program.Providers {
		state.Name(a)
	}
	for goal := range x.plan.Goals() {
		state.Name(goal.Address)
		if address := goal.Address.String(); goal.Import != "" {
			record.Adopted[address] = ""
		} else if !state.IsAdopted(state.Existing(goal.URN)) {
			delete(record.Adopted, address)
		}
	}
	record.Remember(x.plan.Rules, false)
	x.noteOwedLate(state)
	x.plan.NoteDefaults(record.Defaults)
	maps.Copy(record.Charts, x.plan.Preview.Findings.Charts)
	record.Suspects = maps.Clone(x.plan.Unread) // The plan has read the others.
	for _, suspect := range x.suspects {
		record.Suspects[suspect.Address] = true
	}
	for owner, waits := range x.finalWaits {
		if _, recorded := record.Waits[owner.String()]; !recorded {
			record.SetWait(owner, waits.BeforeDelete, x.doomed[owner])
		}
	}
	if owners := x.afterCreates(); len(owners) > 0 {
		owed, births := state.OwedWaits(), state.Births()
		for _, owner := range owners {
			if !owed[owner] && record.Owed[owner.String()] != rules.InTurn {
				record.Owed[owner.String()] = births[owner]
			}
		}
	}
}

// afterCreates lists the owners that may come to owe that wait, in this round or in one that is deferred.
func (x *execution) afterCreates() (owners []addr.Address) {
	for _, phase := range x.schedule.Phases {
		for _, step := range phase.Changes {
			if step.Kind == order.AfterCreate {
				owners = append(owners, step.Owner)
			}
		}
	}
	for _, c := range x.steps {
		if c.Action != plan.Create && c.Action != plan.Replace {
			continue
		}
		if x.plan.Preview.Order.Waits[c.Owner].AfterCreate && x.deferred[preview.BarrierOf(c.Owner)] {
			owners = append(owners, c.Owner)
		}
		for _, whole := range c.Owner.Wholes() {
			if x.stack.Program.Wholes[whole] && x.deferred[whole] {
				owners = append(owners, whole)
			}
		}
	}
	return owners
}

// recordSuccess turns the state into that of a finished apply.
func (x *execution) recordSuccess(state *ledger.Ledger) {
	components := map[string]bool{}
	for _, c := range x.stack.Program.Components {
		components[c.Name] = true
	}
	state.Prune(func(e *ledger.Entry) bool {
		switch {
		case x.scope.Omits(e.Owner):
			return true
		case e.Role == ledger.Frame:
			return components[e.Owner.Component]
		case x.deferred[e.Owner.Node()]:
			return true
		default:
			return x.plan.Wanted(e.URN).Declared
		}
	})
	record := &state.Record
	record.History = x.options.Success
	record.Remember(x.plan.Rules, true)
	lingering := state.Doomed(x.plan.Goes)
	for owner, waits := range x.finalWaits {
		record.SetWait(owner, waits.BeforeDelete, lingering[owner])
		if !x.deferred[preview.BarrierOf(owner)] {
			delete(record.Owed, owner.String())
		}
	}
	state.Forget()
	state.SetOutputs(x.outputs)
}

// finalSnapshot is what to store of a finished apply.
func (x *execution) finalSnapshot(state *ledger.Ledger) *deploy.Snapshot {
	x.recordSuccess(state)
	if x.options.Destroy && !slices.ContainsFunc(state.Entries, (*ledger.Entry).IsReal) {
		state.Entries = nil
		return state.Bare()
	}
	return state.Snapshot()
}
