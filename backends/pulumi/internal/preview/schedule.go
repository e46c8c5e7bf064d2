package preview

import (
	"cmp"
	"maps"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
)

// What the scheduler needs besides the changes: the ordering keys of the spec, joined with those that the record remembers.

func (f *findings) gatherRules() {
	f.recordAddedRules()
	in, record := &f.preview.Order, &f.state.Record
	in.Rules = map[addr.Address]order.Rules{}
	for node, declared := range f.stack.Program.Resources {
		in.Rules[node] = order.Rules{At: declared.At, Serial: declared.Serial, Rolling: declared.Rolling, DeleteEarly: declared.DeleteEarly}
	}
	for _, c := range f.found.Steps {
		node := c.Owner.Node()
		joined := in.Rules[node]
		joined.Serial, joined.DeleteEarly = joined.Serial || record.Serial[node.String()], joined.DeleteEarly || record.Early[node.String()]
		in.Rules[node] = joined
	}
	f.gatherDurings()
	f.gatherWaits()
	f.findRerecordedRules()
}

func (f *findings) gatherWaits() {
	in := &f.preview.Order
	for _, goal := range f.run.goals {
		// The dry run has not come to a barrier that lies behind a deferred late update.
		if in.Deferred[BarrierOf(goal.Address)] {
			f.run.waits[goal.Address] = goal.Waits
		}
	}
	f.preview.Pauses = maps.Clone(f.run.waits)
	shown := map[addr.Address]*compiler.Pause{}
	for _, c := range f.found.Steps {
		for _, owner := range waitersOf(c) {
			shown[owner] = cmp.Or(shown[owner], waitBefore(f.state, c, owner, f.run.waits[owner]))
		}
	}
	for owner, p := range shown {
		waits := f.preview.Pauses[owner]
		waits.BeforeDelete = p
		f.preview.Pauses[owner] = waits
	}
	owed := f.state.OwedWaits()
	in.Waits = map[addr.Address]order.Waits{}
	for owner, waits := range f.preview.Pauses {
		in.Waits[owner] = order.Waits{
			BeforeCreate: waits.BeforeCreate != nil, AfterCreate: waits.AfterCreate != nil, BeforeDelete: waits.BeforeDelete != nil,
			// A roll also goes on at an instance whose turn has left it without an object.
			Owed: owed[owner] || f.state.Record.Owed[owner.String()] == rules.InTurn,
		}
	}
}

// BarrierOf is the node at which the afterCreate of an instance or a component is waited.
func BarrierOf(owner addr.Address) addr.Address {
	if owner.Kind == addr.Whole {
		return owner
	}
	return owner.Node().As(addr.Barrier)
}

// waitBefore is the beforeDelete of an instance or a component for the object that a change deletes, or nil.
func waitBefore(state *ledger.Ledger, c *change.Change, owner addr.Address, declared compiler.Waits) *compiler.Pause {
	e := entryOf(state, c)
	if e == nil || c.Action != plan.Delete && c.Action != plan.Replace {
		return nil
	}
	return rules.WaitForOldObject(state.Record.WaitOf(owner, e.Birth()), declared.BeforeDelete)
}

// gatherDurings finds the `during` rules of the holders that exist now and will still exist afterwards.
func (f *findings) gatherDurings() {
	in := &f.preview.Order
	for _, e := range f.state.Entries {
		if f.learnt.scope.Omits(e.Owner) {
			continue
		}
		declared := f.stack.Program.Resources[e.Owner.Node()]
		stays := f.run.goals[e.URN] != nil || in.Deferred[e.Owner.Node()] && f.run.outcomes[e.URN] == nil
		_, held := f.state.Record.Held[e.Address]
		if held && e.IsReal() && !e.Delete && !stays && f.owesRestore(e) {
			in.Released = append(in.Released, f.position[e])
		}
		if declared == nil || declared.Packaged || !e.IsReal() || e.Delete || !stays {
			continue
		}
		if held {
			in.Held = append(in.Held, e.Owner)
		}
		for _, rule := range f.state.Record.DuringsOf(e.Owner, declared.DuringOf(e.Owner)) {
			if properties := e.Properties(); !rules.Assign(properties, rule.Set).Equal(properties) {
				in.Durings = append(in.Durings, order.During{At: rule.At, Holder: e.Owner, Create: rule.Create, Update: rule.Update, Delete: rule.Delete})
				f.preview.Sets = append(f.preview.Sets, rule.Set)
				hold := f.about(e.Place, e.URN, e)
				hold.Action, hold.Before = plan.Update, f.redactor.Value(property.Visible(e.Inputs))
				f.found.Holders[e.Owner] = hold
			}
		}
	}
}

// owesRestore reports whether a holder that is removed while it is held must be put back first:
// its object is kept, or its address, and so its hold, passes to an object of another type.
func (f *findings) owesRestore(e *ledger.Entry) bool {
	if successor := f.goalOf(e.Owner); successor != nil {
		return !f.exists(successor) // Else the hold is the successor's.
	}
	return e.RetainOnDelete
}

func (f *findings) declaredRules() rules.Declared {
	declared := rules.Declared{Resources: maps.Clone(f.stack.Program.Resources), Credentials: map[addr.Address]bool{}, Deferred: f.preview.Order.Deferred}
	maps.DeleteFunc(declared.Resources, func(node addr.Address, _ *compiler.Resource) bool { return f.learnt.omitted[node] })
	for a := range f.stack.Program.Providers {
		if !f.learnt.omitted[a] {
			declared.Credentials[a] = f.stack.HasCredentials(f.state, ledger.ProviderPlace(a))
		}
	}
	return declared
}

// declaredWaits has the waits of every instance and component that the dry run reached, also where there are none.
func (f *findings) declaredWaits() map[addr.Address]compiler.Waits {
	declared := map[addr.Address]compiler.Waits{}
	for whole := range f.stack.Program.Wholes {
		if !f.preview.Order.Deferred[whole] && !f.learnt.omitted[whole] {
			declared[whole] = f.run.waits[whole]
		}
	}
	for _, goal := range f.run.goals {
		declared[goal.Address] = goal.Waits
	}
	return declared
}

// findRerecordedRules finds what stays as it is, but would be deleted differently after this apply.
func (f *findings) findRerecordedRules() {
	was, now := &f.state.Record, f.state.Record.Clone()
	now.Remember(f.declaredRules(), true)
	differs, dropped := map[string]bool{}, map[string]bool{}
	compare := func(rule string, owner addr.Address, same, gone bool) {
		if !same {
			differs[owner.String()] = true
		}
		if !same && gone {
			dropped["`"+rule+"` of "+owner.Node().String()] = true
		}
	}
	// The record keeps the wait of an include only while something is in it.
	occupied := map[string]bool{}
	for _, e := range f.state.Entries {
		if e.Owner.IsIncluded() {
			rules.NoteOwner(occupied, e.Owner)
		}
	}
	for owner, waits := range f.declaredWaits() {
		if owner.Kind != addr.Whole || owner.Name == "" || occupied[owner.String()] {
			compare("beforeDelete", owner, rules.SameWait(was.Waits[owner.String()], waits.BeforeDelete), waits.BeforeDelete == nil)
		}
	}
	for _, goal := range f.run.goals {
		if node := goal.Address.Node(); f.exists(goal) {
			key := node.String()
			compare("deleteEarly", node, was.Early[key] == now.Early[key], !now.Early[key])
			compare("serial", node, was.Serial[key] == now.Serial[key], !now.Serial[key])
			before, after := was.RecordedDurings(goal.Address), now.RecordedDurings(goal.Address)
			compare("during", node, slices.EqualFunc(before, after, rules.During.Equal), len(after) == 0)
		}
	}
	for _, e := range f.state.Entries {
		if e.Role == ledger.Provider {
			compare("credentials", e.Owner, was.Credentials[e.Address] == now.Credentials[e.Address], false)
		}
	}
	f.preview.Dropped = slices.Sorted(maps.Keys(dropped))
	for _, c := range f.found.Changes {
		delete(differs, c.Address)
		if c.Step != change.None && c.Object == change.None {
			for _, whole := range c.Owner.Wholes() {
				delete(differs, whole.String())
			}
		}
	}
	f.preview.Rerecorded = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(f.preview.Rerecorded, maps.Keys(differs)))))
}

func (f *findings) exists(goal *program.Goal) bool { return f.state.Existing(goal.URN) != nil }
