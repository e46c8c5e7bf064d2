package compiler

import (
	"slices"
	"strings"
	"sync"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// definition is a compiled entry of the catalog, shared by all the stacks that order it.
type definition struct {
	*spec.Component
	// faulty means that it has mistakes, already reported.
	faulty bool

	names    map[addr.Kind][]string // sorted
	declared map[member]bool
	public   map[string]bool
	// selections are the uses of the outputs of each resource and lookup, to be checked once its type is known.
	selections map[member][]expr.Ref

	params    []*param
	locals    []*binding
	lookups   []*lookup
	providers []*provider
	resources []*resource
	outputs   []*output
	patches   []*patch
	policies  []*policy
	dependsOn []dependency
	wait      *wait
	// allPatches adds those of its resources.
	allPatches []*patch
	// implied are the providers of packages that nobody declares. Only the platform has them.
	implied []*provider

	includes []*include
	included map[string]*spec.Include
	// readsSelf means that some expression reads self.
	readsSelf bool

	// uses are all that holds expressions in its file.
	uses []use

	digest func() string

	// orders are those of a bundle, or of the platform.
	orders []*order
	// versions has all versions of the component, this one first. Only the default version has them.
	versions []*definition
}

// member names something within one definition.
type member struct {
	kind addr.Kind
	name string
}

type output struct {
	*binding
	dependsOn  []dependency
	deprecated *spec.Deprecation
}

// dependency is an entry of dependsOn. One of kind Whole names a component.
type dependency struct {
	member
	at diag.Span
}

// newDefinition indexes the names, which other files are checked against.
func newDefinition(c *spec.Component) *definition {
	d := &definition{
		Component: c, faulty: c.Broken,
		names: map[addr.Kind][]string{}, declared: map[member]bool{}, public: map[string]bool{}, selections: map[member][]expr.Ref{},
	}
	declare := func(kind addr.Kind, name spec.Name) {
		d.names[kind], d.declared[member{kind, name.Text}] = append(d.names[kind], name.Text), true
	}
	for _, p := range c.Params {
		declare(addr.Param, p.Name)
	}
	for _, l := range c.Locals {
		declare(addr.Local, l.Name)
	}
	for _, l := range c.Lookups {
		declare(addr.Lookup, l.Name)
	}
	for _, r := range c.Resources {
		declare(addr.Resource, r.Name)
	}
	d.included = make(map[string]*spec.Include, len(c.Includes))
	for _, in := range c.Includes {
		declare(addr.Resource, in.Name)
		d.included[in.Name.Text] = in
	}
	for _, o := range c.Outputs {
		declare(addr.Output, o.Name)
		d.public[o.Name.Text] = o.Public
	}
	for _, names := range d.names {
		slices.Sort(names)
	}
	d.digest = sync.OnceValue(d.computeDigest)
	return d
}

func (d *definition) declares(kind addr.Kind, name string) bool {
	return d.declared[member{kind, name}]
}

// param is nil if there is none of that name.
func (d *definition) param(name string) *param {
	if i := slices.IndexFunc(d.params, func(p *param) bool { return p.Name.Text == name }); i >= 0 {
		return d.params[i]
	}
	return nil
}

// mayLack reports whether a mistake in the file may have hidden a whole group.
func (d *definition) mayLack(kind addr.Kind) bool { return d.Broken && len(d.names[kind]) == 0 }

func (d *definition) isPrivate(output string) bool {
	public, declared := d.public[output]
	return declared && !public
}

func (d *definition) visibleOutputs(untrusted bool) []string {
	if untrusted {
		return slices.DeleteFunc(slices.Clone(d.names[addr.Output]), d.isPrivate)
	}
	return d.names[addr.Output]
}

func (k *unit) platform() {
	c := k.catalog
	c.vars = k.bindings(c.spec.Vars, inVar)
	for _, s := range c.spec.Stages {
		c.stages[s.Name.Text] = &stage{Stage: s, vars: k.bindings(s.Vars, inVar)}
	}
	c.policies = k.policies(c.spec.Policies, eachChange)
	k.def.patches = k.patches(k.def.Patches, inPatch, true)
	k.providersAndLookups(inProvider)
}

func (k *unit) providersAndLookups(where site) {
	d := k.def
	for _, p := range d.Providers {
		d.providers = append(d.providers, k.provider(p, where))
	}
	for _, l := range d.Lookups {
		d.lookups = append(d.lookups, k.lookup(l, where))
	}
}

func (k *unit) component() {
	d := k.def
	for _, name := range d.Requires {
		k.checkComponent(name.Text, name.At, false)
	}
	for _, p := range d.Params {
		d.params = append(d.params, k.param(p))
	}
	d.locals = k.bindings(d.Locals, inComponent)
	d.patches = k.patches(d.Patches, inComponent, false)
	d.policies = k.policies(d.Policies, eachComponent)
	k.providersAndLookups(inComponent)
	for _, r := range d.Resources {
		d.resources = append(d.resources, k.resource(r))
	}
	for _, in := range d.Includes {
		d.includes = append(d.includes, k.include(in))
	}
	for _, o := range d.Outputs {
		d.outputs = append(d.outputs, &output{
			binding:    k.bind(spec.Field{Name: o.Name, Value: o.Value}, inComponent, secrecy{}),
			dependsOn:  k.dependencies(o.DependsOn),
			deprecated: o.Deprecated,
		})
	}
	for _, name := range d.DependsOn {
		component := strings.TrimPrefix(name.Text, "components.")
		k.checkComponent(component, name.At, false)
		d.dependsOn = append(d.dependsOn, dependency{member{addr.Whole, component}, name.At})
	}
	d.wait = k.wait(d.Wait, inComponent)
}

func (k *unit) dependencies(names []spec.Name) []dependency {
	var out []dependency
	for _, written := range names {
		group, name, qualified := strings.Cut(written.Text, ".")
		if !qualified {
			group, name = "resources", written.Text
			if !k.def.declares(addr.Resource, name) && (k.def.declares(addr.Lookup, name) || k.def == k.catalog.platform) {
				group = "lookups"
			}
		}
		refuse := func(help string) {
			k.problems.Add(diag.Errorf(written.At, codeUnknownName, "`%s` is not a resource, a lookup or a component", written.Text).Helpf("%s", help))
		}
		switch {
		case strings.ContainsAny(name, ".[") || group != "components" && group != "resources" && group != "lookups":
			refuse("write NAME for a whole resource or lookup of this component, or components.NAME")
		case group == "components":
			k.checkComponent(name, written.At, false)
			out = append(out, dependency{member{addr.Whole, name}, written.At})
		case !qualified && !k.def.declares(groups[group], name) && k.catalog.definitions[name] != nil:
			refuse("did you mean `components." + name + "`?")
		case k.checkOwn(group, name, written.At):
			out = append(out, dependency{member{groups[group], name}, written.At})
		}
	}
	return out
}
