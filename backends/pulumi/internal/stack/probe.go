package stack

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

// Probe reads a few existing objects the way that the apply is going to reach them. A new region or another login
// changes no resource, yet the provider then looks elsewhere: updates fail, and deletes succeed and delete nothing.
type Probe struct {
	// Stored is the entry of the provider that has the objects, and Next the provider that they will have.
	Stored *ledger.Entry
	Next   ledger.Place
	// Config is the new one, or null where the stored one stays.
	Config value.Value
	// Objects are all that are reached this way, and Sample those to read.
	Objects, Sample []*ledger.Entry
}

// Missing lists the objects of the sample that are not found.
func (s *Stack) Missing(ctx context.Context, state *ledger.Ledger, p Probe) (addresses []string, err error) {
	trial := state.Clone()
	at := slices.IndexFunc(trial.Entries, func(e *ledger.Entry) bool { return e.Reference() == p.Stored.Reference() })
	var targets []resource.URN
	for _, e := range p.Sample {
		if trial.Existing(e.URN) != nil {
			targets = append(targets, e.URN)
		}
	}
	if at < 0 || len(targets) == 0 {
		return nil, nil
	}
	provider := trial.Entries[at]
	if !p.Config.IsNull() {
		inputs := property.ToMap(p.Config)
		for _, key := range []resource.PropertyKey{"version", "__internal"} {
			if plugin, ok := provider.Inputs[key]; ok {
				inputs[key] = plugin
			}
		}
		provider.Inputs = inputs
	}
	s.useCurrentPlugin(trial, provider, p.Next)
	report := s.NewReport(trial, nil, nil)
	report.Name(provider.URN, p.Next)
	found, err := report.reread(ctx, targets, 0, report.Finished)
	if err != nil {
		return nil, err
	}
	for _, urn := range targets {
		if found.Live(urn) == nil {
			addresses = append(addresses, trial.PlaceOf(urn).Address)
		}
	}
	return addresses, nil
}

// LeftBehind lists the objects that the stored config finds, and the new one does not.
func (s *Stack) LeftBehind(ctx context.Context, state *ledger.Ledger, p Probe) ([]string, error) {
	lost, err := s.Missing(ctx, state, p)
	if len(lost) == 0 {
		return nil, err
	}
	// If the stored config no longer works, nobody can say that they were gone before.
	gone, _ := s.Missing(ctx, state, Probe{Stored: p.Stored, Next: p.Stored.Place, Sample: p.Sample})
	return slices.DeleteFunc(lost, func(address string) bool { return slices.Contains(gone, address) }), nil
}
