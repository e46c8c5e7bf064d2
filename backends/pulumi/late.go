package pulumi

import (
	"maps"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// leaveLateAlone keeps the late properties of an object that is being adopted. They are not sent yet, which would clear them.
func leaveLateAlone(goal *program.Goal) {
	for _, path := range goal.Resource.Late {
		if goal.Import != "" {
			goal.Options.IgnoreChanges = append(slices.Clip(goal.Options.IgnoreChanges), path.String())
		}
	}
}

// owesLate reports whether an instance has a new object that has not had its ignored late properties yet.
func owesLate(state *ledger.Ledger, instance addr.Address) bool {
	before, noted := state.Record.OwedLate[instance.String()]
	return noted && before != state.Births()[instance]
}

// noteOwedLate marks the instances that will owe those once they have the new object that is planned.
func (x *execution) noteOwedLate(state *ledger.Ledger) {
	var births map[addr.Address]string
	for urn, goal := range x.goals {
		address := goal.Address.String()
		if o := x.outcomes[urn]; !o.registered() || !o.creates() || !rules.Ignored(goal.Options.IgnoreChanges, goal.Resource.Late...) {
			continue
		}
		if births == nil {
			births = state.Births()
		}
		if _, noted := state.Record.OwedLate[address]; !noted {
			state.Record.OwedLate[address] = births[goal.Address]
		}
	}
}

// sendDespiteIgnored has the engine take these assignments also where ignoreChanges covers them.
// All else that it covers is sent as it is recorded, and so stays.
func sendDespiteIgnored(goal *program.Goal, recorded *ledger.Entry, assignments []compiler.Assignment) {
	var lifted, kept []string
	for _, pattern := range goal.Options.IgnoreChanges {
		if rules.Ignored([]string{pattern}, ledger.Paths(assignments)...) {
			lifted = append(lifted, pattern)
		} else {
			kept = append(kept, pattern)
		}
	}
	if len(lifted) == 0 {
		return
	}
	if recorded != nil {
		sent := property.ToMap(goal.Sent)
		property.Keep(lifted, recorded.Inputs, sent)
		goal.Sent = property.FromMap(sent)
	}
	assignments = slices.DeleteFunc(slices.Clone(assignments), func(a compiler.Assignment) bool { return !rules.Ignored(lifted, a.Path) })
	goal.Sent, goal.Options.IgnoreChanges = ledger.Assign(goal.Sent, assignments), kept
}

// dueLate is what of an instance's late values must be applied, or nil.
func (v *survey) dueLate(goal *program.Goal, late []compiler.Assignment, outputs value.Value) []compiler.Assignment {
	recorded := v.state.Existing(goal.URN)
	if recorded == nil && goal.Import == "" && !slices.ContainsFunc(late, func(a compiler.Assignment) bool { return !a.Value.IsNull() }) {
		return nil
	}
	if isNew := goal.Import == "" && (recorded == nil || !outputs.Get("id").Known()); isNew {
		return late
	}
	if recorded != nil && lateSettled(v.state, recorded, late) {
		return nil
	}
	if !owesLate(v.state, goal.Address) {
		// An adopted object's are among the goal's own by now.
		ignored := slices.Clone(goal.Options.IgnoreChanges)
		if goal.Import != "" {
			ignored = ignored[:len(ignored)-len(goal.Resource.Late)]
		}
		late = slices.DeleteFunc(slices.Clone(late), func(a compiler.Assignment) bool { return rules.Covered(ignored, a.Path) })
	}
	if len(late) == 0 || recorded != nil && lateSettled(v.state, recorded, late) {
		return nil
	}
	return late
}

func (v *survey) Late(goal *program.Goal, late []compiler.Assignment, outputs value.Value) value.Value {
	if late = v.dueLate(goal, late, outputs); late == nil {
		return outputs
	}
	v.seen.Lock()
	defer v.seen.Unlock()
	v.late[goal.Address], v.changed[goal.Address.Node().As(addr.Late)] = late, true
	// The engine cannot preview a second update, so only what the resource is given can be relied on.
	fields := map[string]value.Value{"id": outputs.Unmarked().Get("id")}
	given := ledger.Assign(goal.Sent, late)
	for _, key := range given.Keys() {
		if output, ok := outputs.Unmarked().Field(key); ok {
			fields[key] = output
		}
	}
	echoed := value.Map(fields)
	for _, a := range late {
		echoed = echoed.With(a.Path, value.Unknown())
	}
	return value.Resource(outputs.Ref(), maps.Collect(echoed.Unordered())).Opened().Marked(outputs.Marks())
}

// lateSettled reports whether the entry has these late values already.
func lateSettled(state *ledger.Ledger, e *ledger.Entry, late []compiler.Assignment) bool {
	given := ledger.EncodeAssignments(late)
	stored := ledger.EncodeAssignments(ledger.Current(visible(e.Inputs), ledger.Paths(late)))
	// The record may have more paths than are asked about.
	lastHas := func(key string, now value.Value) bool {
		last := state.Record.Late[e.Address].Get(key).Items()
		return !slices.ContainsFunc(now.Items(), func(item value.Value) bool { return !slices.ContainsFunc(last, item.Equal) })
	}
	return given.Equal(stored) || lastHas("given", given) && lastHas("stored", stored)
}

func recordLate(state *ledger.Ledger, e *ledger.Entry, late []compiler.Assignment) {
	delete(state.Record.OwedLate, e.Address)
	if delete(state.Record.Late, e.Address); !lateSettled(state, e, late) {
		state.Record.Late[e.Address] = value.Map(map[string]value.Value{
			"given":  ledger.EncodeAssignments(late),
			"stored": ledger.EncodeAssignments(ledger.Current(visible(e.Inputs), ledger.Paths(late))),
		})
	}
}
