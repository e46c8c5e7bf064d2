package preview

import (
	"slices"
	"sync"

	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// Deletes follow the record. A rule that is added in the very apply that deletes an object is not there yet,
// so it is put there first, as an apply of its own would have: with the values of the objects that exist now.

const kindRule = "rule"

func (f *findings) recordAddedRules() {
	former := map[string]string{}
	for name, c := range f.preview.History.Components {
		former[name] = words.Versioned(c.Kind, c.Version)
	}
	wider := sync.OnceValue(func() *compiler.Evaluation { return f.stack.Program.EvaluateWith(former) })
	// Few plans have a wait to evaluate, so the others are spared reading the state.
	recorded := sync.OnceValue(func() *compiler.Evaluation { return f.withRecordedValues(wider()) })
	doomed := slices.DeleteFunc(slices.Clone(f.found.Steps), func(c *change.Change) bool {
		return entryOf(f.state, c) == nil || c.Action != plan.Delete && c.Action != plan.Replace || c.Owner.Kind != addr.Resource
	})
	if !f.run.options.Destroy {
		f.noticeOutdatedWaits(doomed, wider, sync.OnceValue(func() *compiler.Evaluation {
			return f.withRecordedValues(f.stack.Program.EvaluateWith(former))
		}))
	}
	seen := map[addr.Address]bool{}
	for _, c := range doomed {
		for _, owner := range waitersOf(c) {
			if seen[owner] {
				continue
			}
			declared := wider().Deletion(owner)
			f.addFlags(owner.Node(), declared)
			// Nothing waits for an object that is retained, but its owner may have another that is not.
			seen[owner] = declared.Wait == nil || !c.Retained
			switch {
			case declared.Wait == nil || c.Retained:
			case !f.run.options.Destroy:
				f.addWait(owner, recorded().Deletion(owner).Wait)
			case f.state.Record.Waits[owner.String()] == nil:
				f.warnOfDestroy("beforeDelete", owner.Node())
			}
		}
	}
}

// waitersOf gives those whose beforeDelete comes before the change's delete: its instance, and all that is around it.
func waitersOf(c *change.Change) []addr.Address {
	return append([]addr.Address{c.Owner}, c.Owner.Wholes()...)
}

// noticeOutdatedWaits finds the added conditions that would ask about something other than the object that goes.
func (f *findings) noticeOutdatedWaits(doomed []*change.Change, declared, tracing func() *compiler.Evaluation) {
	for _, c := range doomed {
		for _, owner := range waitersOf(c) {
			if recorded := f.state.Record.Waits[owner.String()]; c.Retained || c.Child || recorded != nil && !recorded.Until.IsNull() {
				continue
			}
			wait := declared().Deletion(owner).Wait
			if wait == nil || wait.Until.IsNull() {
				continue
			}
			const help = "apply the wait first, with the values as they were, and then this change"
			const message = "the `beforeDelete` of %s (%s) is not recorded, and reads a value that %s changed since an object that this plan deletes was applied: " +
				"it would run with the new value"
			switch outdated, sure := tracing().Outdated(owner, c.Owner, entryOf(f.state, c).Properties()); {
			case sure:
				f.learnt.notice(plan.Review, kindRule, owner.Node().String(), help+"; or "+approveHelp, message, owner.Node(), wait.At, "has")
			case outdated:
				f.learnt.notice(plan.Warning, kindRule, owner.Node().String(), help, message, owner.Node(), wait.At, "may have")
			}
		}
	}
}

// addFlags is for a cancelled component. The Program has those of the others.
func (f *findings) addFlags(node addr.Address, declared compiler.Deletion) {
	if f.stack.Program.Resources[node] != nil {
		return
	}
	key, record := node.String(), &f.state.Record
	if f.run.options.Destroy {
		if declared.Serial && !record.Serial[key] {
			f.warnOfDestroy("serial", node)
		}
		return
	}
	if declared.Serial {
		record.Serial[key] = true
	}
	if declared.Early {
		record.Early[key] = true
	}
}

// warnOfDestroy names a rule that a destroy does not follow. That goes by the state alone, so that no edit to the spec can block it.
func (f *findings) warnOfDestroy(rule string, node addr.Address) {
	f.learnt.notice(plan.Warning, kindRule, node.String(), "apply first, to record it", "the `%s` of %s has not been recorded, so this destroy goes without it", rule, node)
}

func (f *findings) addWait(owner addr.Address, declared *compiler.Pause) {
	recorded := f.state.Record.Waits[owner.String()]
	// It may read what this apply creates, and yet be known.
	if !declared.Until.Known() {
		if planned := f.run.walk.Values.Deletion(owner).Wait; planned != nil && planned.Until.Known() {
			declared = planned
		}
	}
	f.redactor.Sending("", declared.Until)
	joined, whole := rules.WithAdded(recorded, declared)
	if joined != nil {
		f.state.Record.Waits[owner.String()] = joined
	}
	if whole {
		return
	}
	// An apply that failed before a condition was known has recorded the rest. It has then made nothing that needs the wait.
	level := plan.Review
	if recorded != nil && recorded.Timeout > 0 {
		level = plan.Warning
	}
	f.learnt.notice(level, kindRule, owner.Node().String(), "apply the wait first, with the object as it is, and then this change; or "+approveHelp,
		"the `beforeDelete` of %s (%s) is not recorded, and reads what is not known for an object that this plan deletes: that delete would go without it",
		owner.Node(), declared.At)
}

// withRecordedValues makes each resource read as the state has it, and each lookup as this plan found it.
func (f *findings) withRecordedValues(to *compiler.Evaluation) *compiler.Evaluation {
	keyed := map[addr.Address]map[string]value.Value{}
	for _, e := range f.state.Entries {
		switch node := e.Owner.Node(); {
		case !e.IsReal() || e.Delete || e.Child:
		case !e.Owner.Keyed:
			to.Set(node, f.stack.ValueOf(e))
		case keyed[node] == nil:
			keyed[node] = map[string]value.Value{e.Owner.Key: f.stack.ValueOf(e)}
		default:
			keyed[node][e.Owner.Key] = f.stack.ValueOf(e)
		}
	}
	for node, instances := range keyed {
		to.Set(node, value.Map(instances))
	}
	for node, result := range f.run.lookups {
		to.Set(node, result.Marked(value.Marks{Sources: []addr.Address{node}}))
	}
	return to
}
