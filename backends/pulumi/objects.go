package pulumi

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// inventory has the real objects behind the entries of one state, so that rules.Index can tell which are the same.
type inventory struct {
	*rules.Index[*ledger.Entry]
	stack *stack
	state *ledger.Ledger
	// entries are in the state's order.
	entries []*ledger.Entry
	objects map[*ledger.Entry]rules.Object
	// sites are by the reference to a provider's entry.
	sites map[string]rules.Site
}

// newInventory takes a provider's config from configOf, which gives what the state has unless it knows better.
func (s *stack) newInventory(state *ledger.Ledger, configOf func(provider *ledger.Entry) value.Value) *inventory {
	inv := &inventory{
		Index: rules.NewIndex[*ledger.Entry](s.aliases), stack: s, state: state,
		objects: map[*ledger.Entry]rules.Object{}, sites: map[string]rules.Site{},
	}
	for _, e := range state.Entries {
		switch {
		case e.Role == ledger.Provider:
			inv.sites[e.Reference()] = s.siteOf(state, e.Place, e.Type.Name().String(), configOf(e))
		case e.IsReal() && hasIdentity(e.URN):
			inv.entries, inv.objects[e] = append(inv.entries, e), objectOf(e.State, inv.sites[e.Provider])
			inv.Add(e, inv.objects[e])
		}
	}
	return inv
}

// hasIdentity is false for commands and random text, which are nothing but their entries.
func hasIdentity(urn resource.URN) bool {
	return urn.Type().Package() != builtin.Package || urn.Type() == shape.FileToken
}

func objectOf(state *pkgresource.State, site rules.Site) rules.Object {
	return rules.Object{Type: string(state.Type), Site: site, ID: string(state.ID), Inputs: visible(state.Inputs), Outputs: visible(state.Outputs)}
}

// twins are the other entries that are surely the same object.
func (inv *inventory) twins(e *ledger.Entry) []*ledger.Entry { return inv.Same(e, inv.objects[e]) }

// siteOf says where a provider of a package keeps its objects, given its config.
func (s *stack) siteOf(state *ledger.Ledger, provider ledger.Place, pkg string, config value.Value) (site rules.Site) {
	config = config.Without(value.Path{{Key: "version"}})
	credentials, err := s.credentialsOf(state, provider)
	if text, _ := json.Marshal(config.Revealed()); config.Known() {
		site.Provider = pkg + string(text)
		if err != nil || !credentials.IsNull() {
			site.Provider += provider.Address // Its login may pick another account than that of an equal config.
		}
	}
	if credentials.Len() > 0 {
		config = property.Overlay(config, credentials)
	}
	if pkg == "kubernetes" && err == nil {
		site.Cluster = rules.ClusterOf(config, s.backend.root, os.Getenv("KUBECONFIG"))
	}
	return site
}

// aliases are those that the schema of one of the program's providers gives a type.
func (s *stack) aliases(token string) (aliases []string) {
	for _, p := range s.program.Providers {
		if p.Package.Terraform != "" || !strings.HasPrefix(token, p.Package.Name+":") {
			continue
		}
		schema, _ := s.backend.packages.Load(shape.Request{Name: p.Package.Name, Version: p.Package.Version, Tokens: []string{token}})
		if described, ok := schema.Resource(token); ok {
			aliases = append(aliases, described.Aliases...)
		}
	}
	return aliases
}

// sameKind reports whether an object of one type can be managed as one of the other.
func (s *stack) sameKind(was, now string) bool {
	return was == now || rules.SameKind(was, now) || slices.Contains(s.aliases(now), was)
}

// inventory sees each provider that stays with the config that the program gives it, as its new objects will.
func (v *survey) inventory() *inventory {
	return v.stack.newInventory(v.state, func(provider *ledger.Entry) value.Value {
		if o := v.outcomes[provider.URN]; !provider.Delete && o.registered() && o.last.Op != deploy.OpCreateReplacement {
			return v.configOf(o)
		}
		return visible(provider.Inputs)
	})
}

// configOf prefers the program's own values, since an installed CLI blinds the secrets of a step.
func (v *survey) configOf(provider *outcome) value.Value {
	if config, declared := v.configs[provider.place.Owner]; declared && !provider.place.IsChild() {
		return config
	}
	return visible(provider.last.New.Inputs)
}

// providerOf is the outcome of the provider that a registered resource gets, or nil.
func (v *survey) providerOf(o *outcome) *outcome {
	if provider := v.outcomes[(&ledger.Entry{State: o.last.New}).ProviderURN()]; provider.registered() {
		return provider
	}
	return nil
}

func (v *survey) siteOf(o *outcome) rules.Site {
	provider := v.providerOf(o)
	if provider == nil {
		return rules.Site{}
	}
	if _, known := v.sites[provider]; !known {
		v.sites[provider] = v.stack.siteOf(v.state, provider.place, provider.last.URN.Type().Name().String(), v.configOf(provider))
	}
	return v.sites[provider]
}

// planned is the object that an outcome would create.
func (v *survey) planned(o *outcome) rules.Object {
	return rules.Object{Type: string(o.last.URN.Type()), Site: v.siteOf(o), Inputs: visible(o.last.New.Inputs)}
}

// creations are the outcomes that make a new object, as a create or a replacement, in the order of their URNs.
func (v *survey) creations() []*outcome {
	var found []*outcome
	for urn, o := range v.outcomes {
		if o.registered() && o.place.Role == ledger.Object && hasIdentity(urn) && o.imported == nil && o.creates() {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *outcome) int { return strings.Compare(string(a.last.URN), string(b.last.URN)) })
	return found
}
