package pulumi

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// probe reads a few existing objects the way that the apply is going to reach them. A new region or another login
// changes no resource, yet the provider then looks elsewhere: updates fail, and deletes succeed and delete nothing.
type probe struct {
	// stored is the entry of the provider that has the objects, and next the provider that they will have.
	stored *ledger.Entry
	next   ledger.Place
	// config is the new one, or null where the stored one stays.
	config value.Value
	// objects are all that are reached this way, and sample those to read.
	objects, sample []*ledger.Entry
}

// missing lists the objects of the sample that are not found.
func (s *stack) missing(ctx context.Context, state *ledger.Ledger, p probe) (addresses []string, err error) {
	trial := state.Clone()
	at := slices.IndexFunc(trial.Entries, func(e *ledger.Entry) bool { return e.Reference() == p.stored.Reference() })
	var targets []resource.URN
	for _, e := range p.sample {
		if trial.Existing(e.URN) != nil {
			targets = append(targets, e.URN)
		}
	}
	if at < 0 || len(targets) == 0 {
		return nil, nil
	}
	provider := trial.Entries[at]
	if !p.config.IsNull() {
		inputs := property.ToMap(p.config)
		for _, key := range []resource.PropertyKey{"version", "__internal"} {
			if plugin, ok := provider.Inputs[key]; ok {
				inputs[key] = plugin
			}
		}
		provider.Inputs = inputs
	}
	s.useCurrentPlugin(trial, provider, p.next)
	report := s.newReport(trial, nil, nil)
	report.name(provider.URN, p.next)
	found, err := report.reread(ctx, targets, 0, report.finished)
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

// leftBehind lists the objects that the stored config finds, and the new one does not.
func (s *stack) leftBehind(ctx context.Context, state *ledger.Ledger, p probe) ([]string, error) {
	lost, err := s.missing(ctx, state, p)
	if len(lost) == 0 {
		return nil, err
	}
	// If the stored config no longer works, nobody can say that they were gone before.
	gone, _ := s.missing(ctx, state, probe{stored: p.stored, next: p.stored.Place, sample: p.sample})
	return slices.DeleteFunc(lost, func(address string) bool { return slices.Contains(gone, address) }), nil
}

// probes has one for each way by which existing objects are reached with a new config, or written to with credentials.
func (f *findings) probes() (probes []probe) {
	type way struct {
		stored string
		next   resource.URN
	}
	reached, written := map[way][]*ledger.Entry{}, map[resource.URN]bool{}
	for _, about := range f.subjects {
		if o := f.outcomes[about.urn]; o.registered() {
			written[(&ledger.Entry{State: o.last.New}).ProviderURN()] = true
		}
		if about.entry != nil {
			written[about.entry.ProviderURN()] = true
		}
	}
	providers := map[string]*ledger.Entry{}
	for _, e := range slices.SortedFunc(slices.Values(f.state.Entries), byAddress) {
		if e.Role == ledger.Provider {
			providers[e.Reference()] = e
		} else if e.IsReal() && !e.Delete && e.Type.Package() != builtin.Package {
			w := way{e.Provider, e.ProviderURN()}
			if o := f.outcomes[e.URN]; o.registered() && !f.replaced(e) {
				w.next = (&ledger.Entry{State: o.last.New}).ProviderURN()
			}
			reached[w] = append(reached[w], e)
		}
	}
	for _, w := range slices.SortedFunc(maps.Keys(reached), func(a, b way) int { return cmp.Or(cmp.Compare(a.stored, b.stored), cmp.Compare(a.next, b.next)) }) {
		p := probe{stored: providers[w.stored], next: f.placeOf(w.next), objects: reached[w], sample: rules.Sample(reached[w], func(e *ledger.Entry) string { return string(e.Type) })}
		if o := f.outcomes[w.next]; o.registered() && !p.next.IsChild() && reconfigures(p.stored, o) && !f.configOf(o).Equal(settingsOf(p.stored)) {
			p.config = f.configOf(o)
		}
		if !p.config.IsNull() || written[w.next] && f.stack.hasCredentials(f.state, p.next) {
			probes = append(probes, p)
		}
	}
	return probes
}

// reconfigures reports whether objects of the stored provider pass to another config without being replaced.
func reconfigures(stored *ledger.Entry, next *outcome) bool {
	return next.last.URN != stored.URN || next.last.Op == deploy.OpUpdate && !stored.Delete
}

func settingsOf(provider *ledger.Entry) value.Value {
	return visible(provider.Inputs).Without(value.Path{{Key: "version"}})
}

// probeProviders asks for a review where a provider would no longer find its objects.
func (f *findings) probeProviders(ctx context.Context) error {
	var deleted []*ledger.Entry
	for _, about := range f.subjects {
		if e := about.entry; e != nil && f.ends(e) {
			deleted = append(deleted, e)
		}
	}
	if err := f.stack.checkCredentials(f.state, deleted); err != nil {
		return err
	}
	for _, p := range f.probes() {
		if !p.config.Known() {
			f.unprobed = append(f.unprobed, p)
			continue
		}
		if setting, stay := f.pinned(p); len(stay) > 0 {
			f.notice(plan.Review, kindProvider, p.next.Address, staysHelp+" If that is meant, approve this plan at the prompt or with --approve",
				"the `%s` of %s changes, and %s would stay at the old one", setting, p.next.Address, words.Few(stay, 5))
			continue
		}
		if !p.config.IsNull() {
			switch lost, err := f.stack.leftBehind(ctx, f.state, p); {
			case err != nil:
				f.unprobed = append(f.unprobed, p) // This very apply may be what lets the new config work.
				continue
			case len(lost) > 0:
				f.notice(plan.Review, kindProvider, p.next.Address, staysHelp+
					" If they are meant to be left behind, approve this plan at the prompt or with --approve, and then apply with --refresh",
					"with its new config, %s no longer finds %s", p.next.Address, words.Few(lost, 5))
				continue
			}
		}
		if f.stack.hasCredentials(f.state, p.next) {
			lost, err := f.stack.missing(ctx, f.state, p)
			if err != nil {
				return err
			}
			switch only := p.objects[0]; {
			case len(lost) < len(p.sample):
			case len(p.objects) == 1 && f.goes(only) && !f.options.Destroy && !f.creating(p.next):
				// One object that is gone, and is to go, says little about the login. Nothing is written with it.
				only.RetainOnDelete = true
				f.Order.Changes[slices.IndexFunc(f.subjects, func(about subjectOf) bool { return about.entry == only })].Retained = true
				f.notice(plan.Warning, kindProvider, only.Address, "if it does exist, the login is for another account",
					"with these `credentials`, %s does not find %s, so that is only forgotten", p.next.Address, only.Address)
			default:
				f.findsNone(p.next, lost)
			}
		}
	}
	return ctx.Err()
}

const staysHelp = "objects do not follow a provider to another region, account or server. " +
	"Remove them with the old config first, or declare a second provider for new ones."

// pinned lists the objects that keep the old value of a setting that changes, and are not planned to get the new one.
func (f *findings) pinned(p probe) (setting string, addresses []string) {
	for _, e := range p.objects {
		o := f.outcomes[e.URN]
		if p.config.IsNull() || f.ends(e) || !o.registered() {
			continue
		}
		if key := rules.Pinned(settingsOf(p.stored), p.config, visible(o.last.New.Inputs), visible(o.last.New.Outputs)); key != "" {
			setting, addresses = key, append(addresses, e.Address)
		}
	}
	return setting, addresses
}

// creating reports whether the plan makes a new object with this provider.
func (f *findings) creating(provider ledger.Place) bool {
	return slices.ContainsFunc(f.creations(), func(o *outcome) bool { return f.providerOf(o) != nil && f.providerOf(o).place == provider })
}

func (a *adjustments) findsNone(provider ledger.Place, addresses []string) {
	a.notice(plan.Review, kindProvider, provider.Address, "see that the login is for the account that has them. If they really are gone, "+
		"approve a plan with --refresh at the prompt or with --approve", "with these `credentials`, %s finds none of the objects that it was asked for: %s",
		provider.Address, words.Few(addresses, 5))
}

// reviewEmptied is the probe of credentials for a refresh, which has read the objects already and dropped those that it missed.
func (s *stack) reviewEmptied(before, after *ledger.Ledger, a *adjustments) {
	lost, kept := map[resource.URN][]string{}, map[resource.URN]bool{}
	for _, e := range slices.SortedFunc(slices.Values(before.Entries), byAddress) {
		if provider := e.ProviderURN(); e.IsReal() && !e.Delete {
			lost[provider], kept[provider] = append(lost[provider], e.Address), kept[provider] || after.Live(e.URN) != nil
		}
	}
	for _, urn := range slices.Sorted(maps.Keys(lost)) {
		if provider := before.PlaceOf(urn); !kept[urn] && s.hasCredentials(before, provider) {
			a.findsNone(provider, lost[urn])
		}
	}
}

// Configure runs the probes that the plan could not, before the provider's new config is stored.
func (p *phase) Configure(ctx context.Context, provider addr.Address, config value.Value) error {
	for _, unprobed := range p.x.unprobed {
		if _, done := p.x.probed.LoadOrStore(unprobed.stored.Reference()+provider.String(), true); done || unprobed.next.Owner != provider {
			continue
		}
		unprobed.config = config
		lost, _ := p.x.stack.missing(ctx, p.state, unprobed)
		if len(lost) == 0 {
			continue // Where they cannot be read at all, the steps will say why.
		}
		left, _ := p.x.stack.leftBehind(ctx, p.state, unprobed)
		if len(left) > 0 || len(lost) == len(unprobed.sample) && p.x.stack.hasCredentials(p.state, unprobed.next) {
			return &backends.UnreviewedError{Address: provider.String(), What: "no longer find " + words.Few(lost, 5), Replan: true}
		}
	}
	return nil
}
