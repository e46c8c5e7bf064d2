package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// probes has one for each way by which existing objects are reached with a new config, or written to with credentials.
func (f *findings) probes() (probes []stack.Probe) {
	type way struct {
		stored string
		next   resource.URN
	}
	reached, written := map[way][]*ledger.Entry{}, map[resource.URN]bool{}
	for _, c := range f.found.Steps {
		if o := f.run.outcomes[URN(c)]; o.registered() {
			written[o.provider()] = true
		}
		if e := entryOf(f.state, c); e != nil && !c.Has(change.Forgotten) {
			written[e.ProviderURN()] = true
		}
	}
	providers := map[string]*ledger.Entry{}
	for _, e := range slices.SortedFunc(slices.Values(f.state.Entries), byAddress) {
		if e.Role == ledger.Provider {
			providers[e.Reference()] = e
		} else if e.IsReal() && !e.Delete && e.Type.Package() != builtin.Package {
			w := way{e.Provider, e.ProviderURN()}
			if o := f.run.outcomes[e.URN]; o.registered() && !f.run.replaced(e) {
				w.next = o.provider()
			}
			reached[w] = append(reached[w], e)
		}
	}
	for _, w := range slices.SortedFunc(maps.Keys(reached), func(a, b way) int { return cmp.Or(cmp.Compare(a.stored, b.stored), cmp.Compare(a.next, b.next)) }) {
		p := stack.Probe{Stored: providers[w.stored], Next: f.run.report.PlaceOf(w.next), Objects: reached[w], Sample: rules.Sample(reached[w], func(e *ledger.Entry) string { return string(e.Type) })}
		if o := f.run.outcomes[w.next]; o.registered() && !p.Next.Child && reconfigures(p.Stored, o) && !f.run.configOf(o).Equal(settingsOf(p.Stored)) {
			p.Config = f.run.configOf(o)
		}
		if !p.Config.IsNull() || written[w.next] && f.stack.HasCredentials(f.state, p.Next) {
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
	return property.Visible(provider.Inputs).Without(value.Path{{Key: "version"}})
}

// probeProviders asks for a review where a provider would no longer find its objects.
func (f *findings) probeProviders(ctx context.Context) error {
	var deleted []*ledger.Entry
	for _, c := range f.found.Steps {
		if e := entryOf(f.state, c); e != nil && f.run.ends(e) && !c.Has(change.Forgotten) {
			deleted = append(deleted, e)
		}
	}
	if err := f.stack.CheckCredentials(f.state, deleted); err != nil {
		return err
	}
	f.reviewDroppedCredentials()
	for _, p := range f.probes() {
		if !p.Config.Known() {
			f.unprobed = append(f.unprobed, p)
			continue
		}
		if setting, stay := f.pinned(p); len(stay) > 0 {
			f.learnt.notice(plan.Review, kindProvider, p.Next.Address, staysHelp+" If that is meant, approve this plan at the prompt or with --approve",
				"the `%s` of %s changes, and %s would stay at the old one", setting, p.Next.Address, words.Few(stay, 5))
			continue
		}
		if !p.Config.IsNull() {
			switch lost, err := f.stack.LeftBehind(ctx, f.state, p); {
			case err != nil:
				f.unprobed = append(f.unprobed, p) // This very apply may be what lets the new config work.
				continue
			case len(lost) > 0:
				f.learnt.notice(plan.Review, kindProvider, p.Next.Address, staysHelp+
					" If they are meant to be left behind, approve this plan at the prompt or with --approve, and then apply with --refresh",
					"with its new config, %s no longer finds %s", p.Next.Address, words.Few(lost, 5))
				continue
			}
		}
		if f.stack.HasCredentials(f.state, p.Next) {
			lost, err := f.stack.Missing(ctx, f.state, p)
			if err != nil {
				return err
			}
			switch only := p.Objects[0]; {
			case len(lost) < len(p.Sample):
			case len(p.Objects) == 1 && f.run.goes(only) && !f.run.options.Destroy && !f.creating(p.Next):
				// One object that is gone, and is to go, says little about the login. Nothing is written with it.
				only.RetainOnDelete = true
				f.found.Steps[slices.IndexFunc(f.found.Steps, func(c *change.Change) bool { return c.Object == f.position[only] })].Retained = true
				f.learnt.notice(plan.Warning, kindProvider, only.Address, "if it does exist, the login is for another account",
					"with these `credentials`, %s does not find %s, so that is only forgotten", p.Next.Address, only.Address)
			default:
				f.learnt.findsNone(p.Next, lost)
			}
		}
	}
	return ctx.Err()
}

// reviewDroppedCredentials is for a provider that stays declared and loses its credentials. No read could show whether
// it still logs in to the same account: another may well have objects of the same names.
func (f *findings) reviewDroppedCredentials() {
	for _, e := range f.state.Entries {
		provider := f.state.PlaceOf(e.ProviderURN())
		unreached := f.forgets(e) || f.learnt.scope.Omits(e.Owner) && !f.run.outcomes[e.ProviderURN()].registered()
		if e.IsReal() && !unreached && f.state.Record.Credentials[provider.Address] && !f.stack.HasCredentials(f.state, provider) && !f.passesToCredentials(e) {
			f.learnt.notice(plan.Review, kindProvider, provider.Address, "if that is the same account, approve this plan at the prompt or with --approve",
				"%s no longer has `credentials`, and will reach its objects as its `config` and the environment say", provider.Address)
		}
	}
}

// passesToCredentials holds for an object that gets another provider with some, as when both move into an include.
func (f *findings) passesToCredentials(e *ledger.Entry) bool {
	o := f.run.outcomes[e.URN]
	return o.registered() && !f.run.ends(e) && f.stack.HasCredentials(f.state, f.run.report.PlaceOf(o.provider()))
}

const staysHelp = "objects do not follow a provider to another region, account or server. " +
	"Remove them with the old config first, or declare a second provider for new ones."

// pinned lists the objects that keep the old value of a setting that changes, and are not planned to get the new one.
func (f *findings) pinned(p stack.Probe) (setting string, addresses []string) {
	for _, e := range p.Objects {
		o := f.run.outcomes[e.URN]
		if p.Config.IsNull() || f.run.ends(e) || !o.registered() {
			continue
		}
		if key := rules.Pinned(settingsOf(p.Stored), p.Config, property.Visible(o.last.New.Inputs), property.Visible(o.last.New.Outputs)); key != "" {
			setting, addresses = key, append(addresses, e.Address)
		}
	}
	return setting, addresses
}

// creating reports whether the plan makes a new object with this provider.
func (f *findings) creating(provider ledger.Place) bool {
	return slices.ContainsFunc(f.run.creations(), func(o *outcome) bool { return f.run.providerOf(o) != nil && f.run.providerOf(o).place == provider })
}

func (a *adjustments) findsNone(provider ledger.Place, addresses []string) {
	a.notice(plan.Review, kindProvider, provider.Address, "see that the login is for the account that has them. If they really are gone, "+
		"approve a plan with --refresh at the prompt or with --approve", "with these `credentials`, %s finds none of the objects that it was asked for: %s",
		provider.Address, words.Few(addresses, 5))
}

// reviewEmptied is the probe of credentials for a refresh, which has read the objects already and dropped those that it missed.
func reviewEmptied(s *stack.Stack, before, after *ledger.Ledger, a *adjustments) {
	lost, kept := map[resource.URN][]string{}, map[resource.URN]bool{}
	for _, e := range slices.SortedFunc(slices.Values(before.Entries), byAddress) {
		if provider := e.ProviderURN(); e.IsReal() && !e.Delete {
			lost[provider], kept[provider] = append(lost[provider], e.Address), kept[provider] || after.Live(e.URN) != nil
		}
	}
	for _, urn := range slices.Sorted(maps.Keys(lost)) {
		if provider := before.PlaceOf(urn); !kept[urn] && s.HasCredentials(before, provider) {
			a.findsNone(provider, lost[urn])
		}
	}
}
