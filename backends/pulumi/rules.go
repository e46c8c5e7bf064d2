package pulumi

import (
	"cmp"
	"maps"
	"slices"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/pause"
)

// gatherRules joins the spec's ordering keys with those that the state remembers. A rule about deletion
// holds for one more apply after it has left the spec, since that apply is the one that deletes.
func (f *findings) gatherRules() error {
	f.Order.Rules = map[addr.Address]order.Rules{}
	record := &f.state.Record
	for node, declared := range f.stack.program.Resources {
		f.Order.Rules[node] = order.Rules{At: declared.At, Serial: declared.Serial, DeleteEarly: declared.DeleteEarly}
	}
	for _, c := range f.Order.Changes {
		node := c.Owner.Node()
		rules := f.Order.Rules[node]
		rules.Serial, rules.DeleteEarly = rules.Serial || record.Serial[node.String()], rules.DeleteEarly || record.Early[node.String()]
		f.Order.Rules[node] = rules
	}
	f.gatherDurings()
	if err := f.gatherWaits(); err != nil {
		return err
	}
	f.findRerecordedRules()
	return nil
}

func (f *findings) gatherWaits() error {
	for _, goal := range f.goals {
		// The preview has not come to a barrier that lies behind a deferred late update.
		if f.Order.Deferred[barrierOf(goal.Address)] {
			f.waits[goal.Address] = goal.Waits
		}
	}
	f.Pauses = maps.Clone(f.waits)
	shown := map[addr.Address]*compiler.Pause{}
	for i, c := range f.Order.Changes {
		for _, owner := range []addr.Address{c.Owner, {Component: c.Owner.Component, Kind: addr.Whole}} {
			p, err := f.pauseBefore(i, owner)
			if err != nil {
				return err
			}
			shown[owner] = cmp.Or(shown[owner], p)
		}
	}
	for owner, p := range shown {
		waits := f.Pauses[owner]
		waits.BeforeDelete = p
		f.Pauses[owner] = waits
	}
	owed := owedWaits(f.state)
	f.Order.Waits = map[addr.Address]order.Waits{}
	for owner, waits := range f.Pauses {
		f.Order.Waits[owner] = order.Waits{
			BeforeCreate: waits.BeforeCreate != nil, AfterCreate: waits.AfterCreate != nil, BeforeDelete: waits.BeforeDelete != nil, Owed: owed[owner],
		}
	}
	return nil
}

// barrierOf is the node at which the afterCreate of an instance or a component is waited.
func barrierOf(owner addr.Address) addr.Address {
	if owner.Kind == addr.Whole {
		return owner
	}
	return owner.Node().As(addr.Barrier)
}

// pauseBefore is the beforeDelete of an instance or a component for the object that a change deletes, or nil.
func (f *findings) pauseBefore(change int, owner addr.Address) (*compiler.Pause, error) {
	action, e := f.Order.Changes[change].Action, f.subjects[change].entry
	if e == nil || action != plan.Delete && action != plan.Replace {
		return nil, nil
	}
	return pauseForOldObject(f.state.Record.WaitOf(owner, e), f.waits[owner].BeforeDelete)
}

// pauseForOldObject takes its durations and script from the spec where that still has the wait, so that a wait that
// never ends can be mended. The values in its condition stay those of the object that is being deleted.
func pauseForOldObject(stored value.Value, declared *compiler.Pause) (*compiler.Pause, error) {
	recorded, err := pause.FromValue(stored)
	if err != nil || stored.IsNull() && declared == nil {
		return nil, err
	}
	if declared == nil {
		return &recorded, nil
	}
	merged, was := *declared, recorded.Until
	switch form := was.Get("run").Kind(); {
	case was.IsNull() || merged.Until.IsNull() || form != merged.Until.Get("run").Kind():
	case form == value.KindString:
		for _, name := range was.Get("environment").Keys() {
			merged.Until = merged.Until.With(value.Path{}.Child("environment").Child(name), was.Get("environment").Get(name))
		}
	default:
		merged.Until = was // A URL or a list of arguments has its values in it.
	}
	if !merged.Until.Known() {
		merged.Until = was // The new condition is about an object that does not exist yet.
	}
	return &merged, nil
}

func (f *findings) gatherDurings() {
	f.Holders = map[addr.Address]backends.Change{}
	add := func(holder *ledger.Entry, rule compiler.During) {
		if properties := holder.Properties(); !ledger.Assign(properties, rule.Set).Equal(properties) {
			f.Order.Durings = append(f.Order.Durings, order.During{
				At: rule.At, Holder: holder.Owner, Create: rule.Create, Update: rule.Update, Delete: rule.Delete,
			})
			f.Sets = append(f.Sets, rule.Set)
			f.Holders[holder.Owner] = backends.Change{
				Address: holder.Address, Owner: holder.Owner, Type: shape.ShortToken(string(holder.Type)), Action: plan.Update,
				Step: backends.NoStep, Before: f.redactor.value(visible(holder.Inputs)),
			}
		}
	}
	for _, e := range f.state.Entries {
		declared := f.stack.program.Resources[e.Owner.Node()]
		_, deferred := f.deferred()[e.Owner.Node()]
		stays := f.goals[e.URN] != nil || deferred && f.outcomes[e.URN] == nil
		_, held := f.state.Record.Held[e.Address]
		if held && e.IsReal() && !e.Delete && !stays && f.owesRestore(e) {
			f.Order.Released = append(f.Order.Released, f.position[e])
		}
		if declared == nil || declared.Packaged || !e.IsReal() || e.Delete || !stays {
			continue
		}
		if held {
			f.Order.Held = append(f.Order.Held, e.Owner)
		}
		var covered []addr.Address
		for _, rule := range declared.During {
			add(e, rule)
			covered = append(covered, rule.Delete...)
		}
		for _, rule := range decodeDurings(f.state.Record.Durings[e.Owner.Node().String()]) {
			rule.Delete = slices.DeleteFunc(rule.Delete, func(a addr.Address) bool { return slices.Contains(covered, a) })
			if len(rule.Delete) > 0 {
				add(e, rule)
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

// encodeDurings keeps what rules say about deletes. It is null if they say nothing.
func encodeDurings(rules []compiler.During) value.Value {
	var stored []value.Value
	for _, rule := range rules {
		var names []value.Value
		for _, a := range slices.SortedFunc(slices.Values(rule.Delete), addr.Compare) {
			names = append(names, value.String(a.String()))
		}
		set := slices.SortedFunc(slices.Values(rule.Set), func(a, b compiler.Assignment) int {
			return cmp.Compare(a.Path.String(), b.Path.String())
		})
		if len(names) > 0 {
			stored = append(stored, value.Map(map[string]value.Value{"delete": value.List(names...), "set": ledger.EncodeAssignments(set)}))
		}
	}
	if stored == nil {
		return value.Null()
	}
	return value.List(stored...)
}

func decodeDurings(stored value.Value) (rules []compiler.During) {
	for _, item := range stored.Items() {
		rule := compiler.During{Set: ledger.DecodeAssignments(item.Get("set"))}
		for _, name := range item.Get("delete").Items() {
			if a, err := addr.Parse(name.Text()); err == nil {
				rule.Delete = append(rule.Delete, a)
			}
		}
		rules = append(rules, rule)
	}
	return rules
}

// recordRules adds the spec's rules about deletion to the record. With final, it also drops those that the
// spec no longer has, except for resources that are still to be deleted.
func (f *findings) recordRules(record *ledger.Record, final bool) {
	for a := range f.stack.program.Providers {
		mark(record.Credentials, a.String(), f.stack.hasCredentials(f.state, providerPlace(a)), final)
	}
	for node, declared := range f.stack.program.Resources {
		key := node.String()
		drop := final && !f.Order.Deferred[node]
		mark(record.Early, key, declared.DeleteEarly, drop)
		mark(record.Serial, key, declared.Serial, drop)
		durings := encodeDurings(declared.During)
		if !drop || len(f.deferred()) > 0 {
			for _, was := range record.Durings[key].Items() {
				if !slices.ContainsFunc(durings.Items(), was.Equal) {
					durings = value.List(append(durings.Items(), was)...)
				}
			}
		}
		if record.Durings[key] = durings; durings.IsNull() {
			delete(record.Durings, key)
		}
	}
}

func mark(set map[string]bool, key string, on, drop bool) {
	if on {
		set[key] = true
	} else if drop {
		delete(set, key)
	}
}

// storedWait is a beforeDelete as the record keeps it, less a condition that is not known yet. It is null for none.
func storedWait(p *compiler.Pause) value.Value {
	if p == nil {
		return value.Null()
	}
	stored := *p
	if !stored.Until.Known() {
		stored.Until = value.Null()
	}
	return stored.Value()
}

// declaredWaits has the waits of every instance and component that the preview reached, also where there are none.
func (f *findings) declaredWaits() map[addr.Address]compiler.Waits {
	declared := map[addr.Address]compiler.Waits{}
	for _, c := range f.stack.program.Components {
		if whole := (addr.Address{Component: c.Name, Kind: addr.Whole}); !f.Order.Deferred[whole] {
			declared[whole] = f.waits[whole]
		}
	}
	for _, goal := range f.goals {
		declared[goal.Address] = goal.Waits
	}
	return declared
}

func (f *findings) findRerecordedRules() {
	was, now := &f.state.Record, f.state.Clone().Record
	f.recordRules(&now, true)
	differs, dropped := map[string]bool{}, map[string]bool{}
	compare := func(rule string, owner addr.Address, same, gone bool) {
		if !same {
			differs[owner.String()] = true
		}
		if !same && gone {
			dropped["`"+rule+"` of "+owner.Node().String()] = true
		}
	}
	for owner, waits := range f.declaredWaits() {
		compare("beforeDelete", owner, was.Waits[owner.String()].Equal(storedWait(waits.BeforeDelete)), waits.BeforeDelete == nil)
	}
	for goal := range maps.Values(f.goals) {
		if node := goal.Address.Node(); f.exists(goal) {
			key := node.String()
			compare("deleteEarly", node, was.Early[key] == now.Early[key], !now.Early[key])
			compare("serial", node, was.Serial[key] == now.Serial[key], !now.Serial[key])
			compare("during", node, was.Durings[key].Equal(now.Durings[key]), now.Durings[key].IsNull())
		}
	}
	for _, e := range f.state.Entries {
		if e.Role == ledger.Provider {
			compare("credentials", e.Owner, was.Credentials[e.Address] == now.Credentials[e.Address], false)
		}
	}
	f.Dropped = slices.Sorted(maps.Keys(dropped))
	for _, change := range f.Changes {
		delete(differs, change.Address)
		if change.Step >= 0 && f.subjects[change.Step].entry == nil {
			delete(differs, change.Owner.Component)
		}
	}
	f.Rerecorded = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(f.Rerecorded, maps.Keys(differs)))))
}

func (f *findings) exists(goal *program.Goal) bool { return f.state.Existing(goal.URN) != nil }
