package preview

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/value"
)

// inventory sees each provider that stays with the config that the program gives it, as its new objects will.
func (d *dryRun) inventory() *stack.Inventory {
	return d.stack.NewInventory(d.state, func(provider *ledger.Entry) value.Value {
		if o := d.outcomes[provider.URN]; !provider.Delete && o.registered() && o.last.Op != deploy.OpCreateReplacement {
			return d.configOf(o)
		}
		return property.Visible(provider.Inputs)
	})
}

// configOf prefers the program's own values, since an installed CLI blinds the secrets of a step.
func (d *dryRun) configOf(provider *outcome) value.Value {
	if config, declared := d.configs[provider.place.Owner]; declared && !provider.place.Child {
		return config
	}
	return property.Visible(provider.last.New.Inputs)
}

// providerOf is the outcome of the provider that a registered resource gets, or nil.
func (d *dryRun) providerOf(o *outcome) *outcome {
	if provider := d.outcomes[o.provider()]; provider.registered() {
		return provider
	}
	return nil
}

func (d *dryRun) siteOf(o *outcome) rules.Site { return d.siteOfProvider(d.providerOf(o)) }

func (d *dryRun) siteOfProvider(provider *outcome) rules.Site {
	if !provider.registered() {
		return rules.Site{}
	}
	if _, known := d.sites[provider]; !known {
		d.sites[provider] = d.stack.SiteOf(d.state, provider.place, provider.last.URN.Type().Name().String(), d.configOf(provider))
	}
	return d.sites[provider]
}

// planned is the object that an outcome would create.
func (d *dryRun) planned(o *outcome) rules.Object {
	return rules.Object{Type: string(o.last.URN.Type()), Site: d.siteOf(o), Inputs: property.Visible(o.last.New.Inputs)}
}

// creations are the outcomes that make a new object, as a create or a replacement, in the order of their URNs.
func (d *dryRun) creations() []*outcome {
	var found []*outcome
	for urn, o := range d.outcomes {
		if o.registered() && o.place.Role == ledger.Object && stack.HasIdentity(urn) && o.imported == nil && o.creates() {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *outcome) int { return strings.Compare(string(a.last.URN), string(b.last.URN)) })
	return found
}

// kept gives the objects that the program will have: those that stay, are adopted or are created.
func (d *dryRun) kept(inv *stack.Inventory) map[*outcome]rules.Object {
	objects := map[*outcome]rules.Object{}
	for urn, o := range d.outcomes {
		switch {
		case !o.registered() || o.place.Role != ledger.Object:
		case o.imported != nil:
			objects[o] = stack.ObjectOf(o.imported.New, d.siteOf(o))
		case o.creates():
			objects[o] = d.planned(o)
		default:
			objects[o] = inv.Objects[d.state.Existing(urn)]
		}
	}
	return objects
}
