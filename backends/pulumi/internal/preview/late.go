package preview

import (
	"maps"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// dueLate is what of an instance's late values must be applied, or nil.
func (d *dryRun) dueLate(goal *program.Goal, late []compiler.Assignment, outputs value.Value) []compiler.Assignment {
	recorded := d.state.Existing(goal.URN)
	if recorded == nil && goal.Import == "" && !slices.ContainsFunc(late, func(a compiler.Assignment) bool { return !a.Value.IsNull() }) {
		return nil
	}
	if isNew := goal.Import == "" && (recorded == nil || !outputs.Get("id").Known()); isNew {
		return late
	}
	if recorded != nil && d.state.Record.HasLate(recorded.Address, property.Visible(recorded.Inputs), late) {
		return nil
	}
	if !d.state.OwesLate(goal.Address) {
		// An adopted object's are among the goal's own by now.
		ignored := slices.Clone(goal.Options.IgnoreChanges)
		if goal.Import != "" {
			ignored = ignored[:len(ignored)-len(goal.Resource.Late)]
		}
		late = slices.DeleteFunc(slices.Clone(late), func(a compiler.Assignment) bool { return rules.Covered(ignored, a.Path) })
	}
	if len(late) == 0 || recorded != nil && d.state.Record.HasLate(recorded.Address, property.Visible(recorded.Inputs), late) {
		return nil
	}
	return late
}

func (d *dryRun) Late(goal *program.Goal, late []compiler.Assignment, outputs value.Value) value.Value {
	if late = d.dueLate(goal, late, outputs); late == nil {
		return outputs
	}
	d.seen.Lock()
	defer d.seen.Unlock()
	d.late[goal.Address], d.changed[goal.Address.Node().As(addr.Late)] = late, true
	// The engine cannot preview a second update, so only what the resource is given can be relied on.
	fields := map[string]value.Value{"id": outputs.Unmarked().Get("id")}
	given := rules.Assign(goal.Sent, late)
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
