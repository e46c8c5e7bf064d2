package pulumi

import (
	"context"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

func (s *stack) Drift(ctx context.Context) ([]backends.Change, error) {
	stored, _, err := s.read(ctx, s.engine.Load)
	if err != nil {
		return nil, err
	}
	_, drift, err := s.refresh(ctx, stored, nil, 0)
	return drift, err
}

// refresh gives the state as the providers now see the targets, or everything for nil, and how that differs. It writes nothing.
func (s *stack) refresh(ctx context.Context, stored *ledger.Ledger, targets []resource.URN, parallel int) (*ledger.Ledger, []backends.Change, error) {
	if len(stored.Entries) == 0 || targets != nil && len(targets) == 0 {
		return stored, nil, nil
	}
	current := stored.Clone()
	s.useCurrentPlugins(current, anyProvider)
	report := s.newReport(current, nil, nil)
	var differing sync.Map // by URN, the paths at which the provider finds that the object departs from its properties
	finished := func(step engine.Step, err error) {
		report.finished(step, err)
		if step.Old != nil && !step.Old.Delete {
			differing.Store(step.URN, parsePaths(step.Changed))
		}
	}
	refreshed, err := report.reread(ctx, targets, parallel, finished)
	if err != nil {
		return nil, nil, s.withLoginHelp(stored, err)
	}
	// The providers' entries stay as they are stored, so that a plan still shows a new version.
	for _, e := range refreshed.Entries {
		if was := stored.Live(e.URN); e.Role == ledger.Provider && was != nil && was.ID == e.ID {
			e.Inputs, e.Outputs = was.Inputs, was.Outputs
		}
	}
	var drift []backends.Change
	for _, was := range stored.Entries {
		if !was.IsReal() || was.Delete {
			continue
		}
		change := backends.Change{Address: was.Address, Owner: was.Owner, Type: shape.ShortToken(string(was.Type)), Step: backends.NoStep}
		now := refreshed.Live(was.URN)
		if now == nil {
			change.Action, change.Before = plan.Delete, visible(was.Inputs)
			drift = append(drift, change)
			continue
		}
		wasOutputs := visible(was.Outputs)
		nowOutputs := rules.EmptyAsBefore(wasOutputs, visible(now.Outputs))
		change.Action, change.Before = plan.Update, visible(was.Inputs)
		change.After = withoutRespelt(change.Before, rules.EmptyAsBefore(change.Before, visible(now.Inputs)), wasOutputs, nowOutputs)
		if change.Before.Equal(change.After) {
			// Some providers leave the inputs alone, and tell only in the outputs.
			change.Before, change.After = echoed(change.Before, wasOutputs), echoed(change.After, nowOutputs)
		}
		if paths, ok := differing.Load(was.URN); ok {
			addDiffering(&change, wasOutputs, nowOutputs, paths.([]value.Path))
		}
		if change.After = rules.EmptyAsBefore(change.Before, change.After); !change.Before.Equal(change.After) {
			change.Before, change.After = report.redactor.value(change.Before), report.redactor.value(change.After)
			drift = append(drift, change)
		}
	}
	return refreshed, drift, nil
}

// reread gives the report's state with the targets, or everything for nil, as the providers now see them.
func (r *report) reread(ctx context.Context, targets []resource.URN, parallel int, finished func(engine.Step, error)) (*ledger.Ledger, error) {
	wanted := map[resource.URN]bool{}
	for _, urn := range targets {
		wanted[urn] = true
	}
	read := slices.DeleteFunc(slices.Clone(r.state.Entries), func(e *ledger.Entry) bool { return !e.IsReal() || targets != nil && !wanted[e.URN] })
	if err := r.stack.checkCredentials(r.state, read); err != nil {
		return nil, err
	}
	snapshot, err := r.stack.engine.Refresh(ctx, engine.Run{
		Snapshot: r.state.Bare(), Targets: targets, Parallel: parallel, Finished: finished, Log: r.log, Credentials: r.credentials,
	})
	if err != nil {
		return nil, r.explain(ctx, err)
	}
	snapshot.PendingOperations = r.state.Pending
	return ledger.With(r.state.Names, r.state.Record, snapshot), nil
}

// addDiffering shows the outputs at those paths where the properties tell of no change, as for an added tag.
func addDiffering(change *backends.Change, was, now value.Value, paths []value.Path) {
	for _, path := range paths {
		if path = wholeList(path); len(path) > 0 && agreeAt(change.Before, change.After, path) && !agreeAt(was, now, path) {
			at := []value.Path{path}
			change.Before = conceal(ledger.Assign(change.Before, ledger.Current(was, at)), change.Before)
			change.After = conceal(ledger.Assign(change.After, ledger.Current(now, at)), change.After)
		}
	}
}

// withoutRespelt takes back the inputs that a refresh has only put in the provider's own words, as it may
// sort the keys of a JSON policy. The output of the same name tells that the object is as it was.
func withoutRespelt(inputs, refreshed, was, now value.Value) value.Value {
	for _, key := range inputs.Keys() {
		if output := was.Get(key); !output.IsNull() && output.Equal(now.Get(key)) {
			refreshed = refreshed.With(value.Path{}.Child(key), inputs.Get(key))
		}
	}
	return refreshed
}

// echoed is the part of the outputs that the inputs set. The rest, such as a status, moves by itself.
func echoed(inputs, outputs value.Value) value.Value {
	if inputs.Kind() != value.KindMap || outputs.Kind() != value.KindMap {
		return outputs.Marked(inputs.Marks())
	}
	fields := map[string]value.Value{}
	for _, key := range inputs.Keys() {
		if output, ok := outputs.Field(key); ok {
			fields[key] = echoed(inputs.Get(key), output)
		}
	}
	return value.Map(fields)
}

// visible converts properties, less the notes that providers keep among them.
func visible(properties resource.PropertyMap) value.Value {
	return withoutNotes(property.FromMap(properties), true)
}

// withoutNotes takes few keys for notes below the top, where they may be the user's, as __init__.py is in a ConfigMap.
func withoutNotes(v value.Value, top bool) value.Value {
	bare := v.Unmarked()
	switch v.Kind() {
	case value.KindMap:
		fields := make(map[string]value.Value, v.Len())
		for key, field := range bare.Unordered() {
			if note := key == "__defaults" || top && resource.IsInternalPropertyKey(resource.PropertyKey(key)); !note {
				fields[key] = withoutNotes(field, false)
			}
		}
		return value.Map(fields).Marked(v.Marks())
	case value.KindList:
		items := bare.Items()
		for i := range items {
			items[i] = withoutNotes(items[i], false)
		}
		return value.List(items...).Marked(v.Marks())
	default:
		return v
	}
}
