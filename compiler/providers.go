package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// provider is a compiled declaration, or stands for a package that nobody declares.
type provider struct {
	spec.Name
	pkg        Package
	onPlatform bool
	config     *source
	// credentials are in no fingerprint. faulty means that they read what they must not, which was reported.
	credentials *source
	faulty      bool
	schema      *packageSchema
	// print needs the schema, to know what is secret.
	print func() *fingerprint
}

func (k *unit) provider(written *spec.Provider, where site) *provider {
	c := k.catalog
	p := &provider{
		Name: written.Name, onPlatform: k.def == c.platform, config: k.compile(written.Config, where),
		pkg: Package{Name: written.Package.Text, Version: written.Version.Text, Terraform: written.Terraform.Text, Plugin: written.Plugin},
	}
	reported := len(k.problems)
	p.credentials = k.credentials(written.Credentials)
	p.faulty = len(k.problems) > reported
	if p.pkg.Name == builtinPackage {
		k.problems.Add(diag.Errorf(written.Package.At, codeBadProvider, "platc's own types need no provider").Helpf("remove this one"))
	}
	p.schema = c.schemaOf(p.pkg, p.At)
	p.print = sync.OnceValue(func() *fingerprint {
		print := p.fingerprint(secrecy{of: p.configType()})
		c.hideLines(print)
		return print
	})
	return p
}

func (p *provider) configType() *shape.Type {
	if schema, _ := p.schema.load(); schema != nil {
		return schema.Config
	}
	return nil
}

func (p *provider) fingerprint(rule secrecy) *fingerprint {
	var print printer
	print.text(p.pkg.Name, p.pkg.Version, p.pkg.Terraform)
	if p.pkg.Plugin != nil {
		print.text(fmt.Sprintf("%q", *p.pkg.Plugin))
	}
	print.source(p.config, rule)
	return print.done()
}

// visibleProviders are the declared providers that a definition can use, by name. Its own hide the platform's.
func (c *Catalog) visibleProviders(d *definition) map[string]*provider {
	visible := map[string]*provider{}
	for _, p := range slices.Concat(c.platform.providers, d.providers) {
		visible[p.Text] = p
	}
	return visible
}

// defaultProvider is the package's only provider, or the one that is named after it.
func defaultProvider(visible map[string]*provider, pkg string) (chosen *provider, candidates []string) {
	for _, name := range sortedKeys(visible) {
		if visible[name].pkg.Name == pkg {
			candidates = append(candidates, name)
		}
	}
	switch {
	case len(candidates) == 1:
		return visible[candidates[0]], candidates
	case slices.Contains(candidates, pkg):
		return visible[pkg], candidates
	}
	return nil, candidates
}

func (k *unit) chooseProvider(pkg string, token, named spec.Name) (chosen, lent *provider) {
	visible := k.catalog.visibleProviders(k.def)
	if named.Text != "" {
		if lent = visible[named.Text]; lent == nil {
			if !k.def.Broken && !k.catalog.spec.Broken {
				k.problems.Add(diag.Errorf(named.At, codeBadProvider, "there is no provider `%s`", named.Text).
					Helpf("%s", suggest(named.Text, sortedKeys(visible), "declare it under `providers`")))
			}
			return nil, nil
		}
		if lent.pkg.Name == pkg {
			return lent, nil
		}
	}
	chosen, candidates := defaultProvider(visible, pkg)
	switch {
	case chosen != nil:
	case len(candidates) > 0:
		k.problems.Add(diag.Errorf(token.At, codeBadProvider, "%s has several providers: %s", pkg, quoted(candidates)).
			Helpf("pick one with `provider:`, or name one of them `%s`", pkg))
	case visible[pkg] != nil:
		k.problems.Add(wrongProvider(spec.Name{Text: pkg, At: token.At}, visible[pkg], token))
	default:
		chosen = k.impliedProvider(spec.Name{Text: pkg, At: token.At})
	}
	return chosen, lent
}

func (k *unit) impliedProvider(name spec.Name) *provider {
	platform := k.catalog.platform
	if i := slices.IndexFunc(platform.implied, func(p *provider) bool { return p.Text == name.Text }); i >= 0 {
		return platform.implied[i]
	}
	p := k.provider(&spec.Provider{Name: name, Package: name}, inProvider)
	p.onPlatform = true
	platform.implied = append(platform.implied, p)
	return p
}

func wrongProvider(named spec.Name, p *provider, token spec.Name) diag.Diagnostic {
	return diag.Errorf(named.At, codeBadProvider, "`%s` is a provider of %s, and cannot serve %s", named.Text, p.pkg.Name, token.Text).
		Notef(p.At, "it is declared here").Helpf("use a provider of the right package")
}

// childProviders are those that the children of a package's component get, one for each package.
// undecided are the packages that have several, none of them chosen.
func (c *Catalog) childProviders(r *resource) (providers []*provider, undecided []string) {
	visible := c.visibleProviders(r.def)
	byPackage := map[string]*provider{}
	for _, p := range visible {
		byPackage[p.pkg.Name], _ = defaultProvider(visible, p.pkg.Name)
	}
	if named := visible[r.Provider.Text]; named != nil {
		byPackage[named.pkg.Name] = named
	}
	for _, pkg := range sortedKeys(byPackage) {
		if p := byPackage[pkg]; p != nil {
			providers = append(providers, p)
		} else {
			undecided = append(undecided, pkg)
		}
	}
	return providers, undecided
}

// undecidedChildren is only a warning, since nobody knows yet which packages the children are of.
func undecidedChildren(r *resource, packages []string) diag.Diagnostic {
	return warning(diag.Errorf(r.Name.At, codeBadProvider, "the children of `%s` get none of the several providers of %s, so one that needs it will be refused",
		r.Name.Text, quoted(packages))).Helpf("pick one with `provider:`, or name one of them after its package")
}

func (p *provider) address(user *placed) addr.Address {
	switch {
	case p == nil:
		return addr.Address{}
	case p.onPlatform:
		return addr.Address{Kind: addr.Provider, Name: p.Text}
	}
	return user.address(addr.Provider, p.Text)
}

// Config is a provider's configuration: a map in which what the schema calls secret is marked.
func (e *Evaluation) Config(provider addr.Address) (value.Value, error) {
	return within(e, provider, addr.Provider, (*scope).config)
}

func (s *scope) config() value.Value {
	p := s.node.provider
	config := s.object(p.config, "config")
	if keysUnknown(config) {
		s.mustBeKnown(p.config, "the keys of `config`")
	}
	// A provider that is only offered to a package's children may be unusable here; its schema is then not needed.
	if s.e.rehearsal && !s.e.inspecting || slices.ContainsFunc(s.problems, isNotOrdered) {
		return config
	}
	_, unavailable := p.schema.load()
	if s.e.checking {
		s.problems.Add(unavailable...)
		p.print()
	}
	// Providers take what their config lacks from the environment.
	return s.conform(p.configType(), config, origin{written: p.config.written(), at: p.At, partial: true})
}

func isNotOrdered(d diag.Diagnostic) bool { return d.Code == codeNotOrdered }

// offer is a provider that the children of a package's component should get.
type offer struct{ provider, user *node }

// linkChildProviders hands the declared providers to the children of each package's component,
// except those that could be configured only after that component.
func linkChildProviders(b *binder) {
	slices.SortFunc(b.offers, func(x, y offer) int {
		return cmp.Or(addr.Compare(x.provider.address, y.provider.address), addr.Compare(x.user.address, y.user.address))
	})
	var provider *node
	var before map[addr.Address]bool
	for _, o := range b.offers {
		if o.provider != provider {
			provider, before = o.provider, b.Graph.Ancestors(o.provider.address)
		}
		if !before[o.user.address] {
			b.edge(provider, o.user, graph.Provider, o.user.resource.Type.At)
			r := b.Resources[o.user.address]
			r.Providers = append(r.Providers, provider.address)
		}
	}
}

// dropUnusedProviders takes out a provider that was offered and that nobody could take, with the lookups that fed it.
func dropUnusedProviders(b *binder) {
	if len(b.offers) == 0 {
		return
	}
	unused := map[addr.Address]bool{}
	isUsed := func(n *node) bool {
		return !n.onDemand() || slices.ContainsFunc(b.Graph.Out(n.address), func(e edge) bool { return !unused[e.To] })
	}
	for again := true; again; {
		again = false
		for _, n := range b.used {
			if !unused[n.address] && !isUsed(n) {
				unused[n.address], again = true, true
			}
		}
	}
	if len(unused) == 0 {
		return
	}
	b.used = slices.DeleteFunc(b.used, func(n *node) bool { return unused[n.address] })
	whole := b.Graph
	b.Graph = newGraph()
	for _, n := range b.used {
		b.Graph.AddNode(n.address)
		for _, e := range whole.In(n.address) {
			b.Graph.AddEdge(e)
		}
	}
}
