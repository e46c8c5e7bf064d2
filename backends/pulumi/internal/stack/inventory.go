package stack

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Inventory has the real objects behind the entries of one state, so that rules.Index can tell which are the same.
type Inventory struct {
	*rules.Index[*ledger.Entry]
	stack *Stack
	state *ledger.Ledger
	// Entries are in the state's order.
	Entries []*ledger.Entry
	Objects map[*ledger.Entry]rules.Object
	// sites are by the reference to a provider's entry.
	sites map[string]rules.Site
}

// NewInventory takes a provider's config from configOf, which gives what the state has unless it knows better.
func (s *Stack) NewInventory(state *ledger.Ledger, configOf func(provider *ledger.Entry) value.Value) *Inventory {
	inv := &Inventory{
		Index: rules.NewIndex[*ledger.Entry](s.Aliases), stack: s, state: state,
		Objects: map[*ledger.Entry]rules.Object{}, sites: map[string]rules.Site{},
	}
	for _, e := range state.Entries {
		switch {
		case e.Role == ledger.Provider:
			inv.sites[e.Reference()] = s.SiteOf(state, e.Place, e.Type.Name().String(), configOf(e))
		case e.IsReal() && HasIdentity(e.URN):
			inv.Entries, inv.Objects[e] = append(inv.Entries, e), ObjectOf(e.State, inv.sites[e.Provider])
			inv.Add(e, inv.Objects[e])
		}
	}
	return inv
}

// HasIdentity is false for commands and random text, which are nothing but their entries.
func HasIdentity(urn resource.URN) bool {
	return urn.Type().Package() != builtin.Package || urn.Type() == shape.FileToken
}

// CanBeRead reports whether a provider can say what has become of an entry's object.
func CanBeRead(e *ledger.Entry) bool {
	return HasIdentity(e.URN) || e.Type == shape.CommandToken && e.Inputs.HasValue("read")
}

func ObjectOf(state *pkgresource.State, site rules.Site) rules.Object {
	return rules.Object{Type: string(state.Type), Site: site, ID: string(state.ID), Inputs: property.Visible(state.Inputs), Outputs: property.Visible(state.Outputs)}
}

// Twins are the other entries that are surely the same object.
func (inv *Inventory) Twins(e *ledger.Entry) []*ledger.Entry { return inv.Same(e, inv.Objects[e]) }

// SiteOf says where a provider of a package keeps its objects, given its config.
func (s *Stack) SiteOf(state *ledger.Ledger, provider ledger.Place, pkg string, config value.Value) (site rules.Site) {
	config = config.Without(value.Path{{Key: "version"}})
	credentials, err := s.CredentialsOf(state, provider)
	// A login may pick the account, so it is part of the site. That is never stored or shown.
	if credentials.Len() > 0 {
		config = value.Overlay(config, credentials)
	}
	if text, _ := json.Marshal(config.Revealed()); config.Known() {
		if site.Provider = pkg + string(text); err != nil {
			site.Provider += provider.Address
		}
	}
	if pkg == "kubernetes" && err == nil {
		site.Cluster = rules.ClusterOf(config, s.Root, os.Getenv("KUBECONFIG"))
	}
	return site
}

// Aliases are those that the schema of one of the program's providers gives a type.
func (s *Stack) Aliases(token string) (aliases []string) {
	for _, p := range s.Program.Providers {
		if p.Package.Terraform != "" || !strings.HasPrefix(token, p.Package.Name+":") {
			continue
		}
		schema, _ := s.Packages.Load(p.Package.Request(token))
		if described, ok := schema.Resource(token); ok {
			aliases = append(aliases, described.Aliases...)
		}
	}
	return aliases
}

// SameKind reports whether an object of one type can be managed as one of the other.
func (s *Stack) SameKind(was, now string) bool {
	return was == now || rules.SameKind(was, now) || slices.Contains(s.Aliases(now), was)
}

// Adopted lists the entries that surely hold the object that an import has found, and those that perhaps do.
// Only the import tells, because the id to import by need not be the id that the state has.
func (inv *Inventory) Adopted(importID string, found rules.Object) (surely, perhaps []*ledger.Entry) {
	if found.Type == shape.CommandToken {
		for _, e := range inv.state.Entries {
			if e.IsReal() && e.Type == shape.CommandToken && rules.MayManage(propertiesOf(e), importID, found) {
				perhaps = append(perhaps, e)
			}
		}
		return nil, perhaps
	}
	surely = inv.Same(nil, found)
	for _, e := range inv.Entries {
		if string(e.ID) != found.ID || slices.Contains(surely, e) {
			continue
		}
		switch rules.Adopts(importID, found, inv.Objects[e]) {
		case rules.Surely:
			surely = append(surely, e)
		case rules.Perhaps:
			perhaps = append(perhaps, e)
		case rules.Different:
		}
	}
	return surely, perhaps
}
