package stack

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

func (s *Stack) Drift(ctx context.Context) ([]backends.Change, error) {
	stored, _, err := s.Read(ctx, s.Engine.Load)
	if err != nil {
		return nil, err
	}
	_, drift, err := s.Refresh(ctx, stored, nil, 0)
	return drift, err
}

// Refresh gives the state as the providers now see the targets, or everything for nil, and how that differs. It writes nothing.
func (s *Stack) Refresh(ctx context.Context, stored *ledger.Ledger, targets []resource.URN, parallel int) (*ledger.Ledger, []backends.Change, error) {
	if len(stored.Entries) == 0 || targets != nil && len(targets) == 0 {
		return stored, nil, nil
	}
	current := stored.Clone()
	s.UseCurrentPlugins(current, AnyProvider)
	report := s.NewReport(current, nil, nil)
	var differing sync.Map // by URN, the paths at which the provider finds that the object departs from its properties
	finished := func(step engine.Step, err error) {
		report.Finished(step, err)
		if step.Old != nil && !step.Old.Delete {
			differing.Store(step.URN, rules.ParsePaths(step.Changed))
		}
	}
	refreshed, err := report.reread(ctx, targets, parallel, finished)
	if err != nil {
		return nil, nil, s.WithLoginHelp(stored, err)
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
			change.Action, change.Before = plan.Delete, property.Visible(was.Inputs)
			drift = append(drift, change)
			continue
		}
		stored, _ := differing.Load(was.URN)
		paths, _ := stored.([]value.Path)
		if was.Type == shape.CommandToken && was.Outputs.HasValue("json") {
			paths = []value.Path{{{Key: "json"}}} // Also what no update would mend is listed.
		}
		change.Action = plan.Update
		if change.Before, change.After = rules.Drift(propertiesOf(was), propertiesOf(now), paths); !change.Before.Equal(change.After) {
			change.Before, change.After = report.Redactor.Value(change.Before), report.Redactor.Value(change.After)
			drift = append(drift, change)
		}
	}
	return refreshed, drift, nil
}

// reread gives the report's state with the targets, or everything for nil, as the providers now see them.
func (r *Report) reread(ctx context.Context, targets []resource.URN, parallel int, finished func(engine.Step, error)) (*ledger.Ledger, error) {
	wanted := map[resource.URN]bool{}
	for _, urn := range targets {
		wanted[urn] = true
	}
	read := slices.DeleteFunc(slices.Clone(r.state.Entries), func(e *ledger.Entry) bool { return !e.IsReal() || targets != nil && !wanted[e.URN] })
	if err := r.stack.CheckCredentials(r.state, read); err != nil {
		return nil, err
	}
	snapshot, err := r.stack.Engine.Refresh(ctx, engine.Run{
		Snapshot: r.state.Bare(), Targets: targets, Parallel: parallel, Finished: finished, Log: r.Log, Credentials: r.Credentials,
	})
	if err != nil {
		return nil, r.Explain(ctx, err)
	}
	snapshot.PendingOperations = r.state.Pending
	return ledger.With(r.state.Names, r.state.Record, snapshot), nil
}

func propertiesOf(e *ledger.Entry) rules.Properties {
	return rules.Properties{Inputs: property.Visible(e.Inputs), Outputs: property.Visible(e.Outputs)}
}
