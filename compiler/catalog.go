// Package compiler turns a platform into one checked Program for each stack, and evaluates a Program as it runs.
package compiler

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/system/sealing"
	"github.com/platc/platc/spec"
)

// Host is all that the compiler sees of the outside. Any part may be nil.
type Host struct {
	Env func(string) (string, bool)
	// Files is the platform's folder.
	Files fs.FS
	// Dir is that folder on disk. Providers read assets from copies in its .platc, so Programs with assets need it to run.
	Dir     string
	Schemas shape.Source
	// CheckOnly makes an environment variable that is not set a warning, so that a check needs no credentials.
	// Programs that are bound so must not be run.
	CheckOnly bool
	// Unseal opens the sealed params of orders. Without it they are mistakes, or with CheckOnly unknown.
	Unseal func(sealing.Text) (string, error)
}

// Catalog is a platform with every component compiled once. It is safe for concurrent use.
type Catalog struct {
	spec *spec.Platform
	host Host
	// platform holds the lookups, providers and patches of platform.yaml.
	platform    *definition
	definitions map[string]*definition
	users       map[string]*user
	stages      map[string]*stage
	vars        []*binding
	policies    []*policy
	schemas     map[Package]*packageSchema

	// entries has every version of every component, where definitions has the default ones.
	entries  []*definition
	rollouts map[string][]versionRule

	// The names that some stack has.
	varNames, orderedNames map[string]bool
	// reported are the places of the errors that Compile gave, which Bind does not repeat.
	reported map[diag.Span]bool

	// outside keeps each variable and file as first read, so that what runs is what was checked.
	outside sync.Map
	// secretLines are the lines that must not be shown. Schemas add to them as they arrive.
	secretLines sync.Map
}

type stage struct {
	*spec.Stage
	vars []*binding
}

// Compile finds every mistake that needs no stack. The Catalog is never nil, and is fit for finding further mistakes.
func Compile(p *spec.Platform, host Host) (*Catalog, diag.List) {
	c := &Catalog{
		spec: p, host: host,
		definitions: map[string]*definition{}, users: map[string]*user{}, stages: map[string]*stage{},
		schemas: map[Package]*packageSchema{}, reported: map[diag.Span]bool{}, rollouts: map[string][]versionRule{},
	}
	c.collectNames()
	c.platform = newDefinition(&spec.Component{Lookups: p.Lookups, Providers: p.Providers, Patches: p.Patches, Broken: p.Broken})
	for _, component := range p.Components {
		c.define(component)
	}

	problems := c.compileUnit(c.platform, &c.platform.faulty, (*unit).platform)
	for _, d := range c.entries {
		problems.Add(c.compileUnit(d, &d.faulty, (*unit).component)...)
	}
	problems.Add(c.rejectSelfInclusion()...)
	problems.Add(c.compileOrders()...)
	for _, file := range p.Users {
		u := &user{User: file, faulty: file.Broken}
		c.users[file.Name.Text] = u
		found := c.compileUnit(c.platform, &u.faulty, func(k *unit) { k.user(u) })
		u.overBudget = slices.ContainsFunc(found, diag.IsOverBudget)
		problems.Add(found...)
	}
	c.remember(problems)

	var rehearsed diag.List
	c.wantPatchedTypes(c.platform)
	for _, d := range c.entries {
		c.wantPatchedTypes(d)
		rehearsed.Add(c.rehearse(d)...)
	}
	c.remember(rehearsed)
	return c, c.Conceal(append(problems, rehearsed...).Distinct())
}

func (c *Catalog) collectNames() {
	c.varNames, c.orderedNames = map[string]bool{}, map[string]bool{}
	note := func(vars []spec.Field, orders []*spec.Order) {
		for _, v := range vars {
			c.varNames[v.Text] = true
		}
		for _, o := range orders {
			c.orderedNames[o.Name.Text], c.orderedNames[o.Component.Text] = true, true
		}
	}
	note(c.spec.Vars, c.spec.Orders)
	// No stack need have a bundle, so only the names that it makes up count.
	for _, component := range c.spec.Components {
		for _, version := range component.EveryVersion() {
			for _, o := range version.Orders {
				c.orderedNames[o.Name.Text] = c.orderedNames[o.Name.Text] || o.Name.Text != o.Component.Text
			}
		}
	}
	for _, name := range c.spec.UserVars {
		c.varNames[name.Text] = true
	}
	for _, s := range c.spec.Stages {
		note(s.Vars, nil)
	}
	for _, u := range c.spec.Users {
		note(nil, u.Orders)
		for _, s := range u.Stages {
			note(nil, s.Orders)
		}
	}
}

func start(at diag.Span) diag.Span {
	at.Len = 0
	return at
}

func (c *Catalog) remember(problems diag.List) {
	for _, d := range problems {
		if !d.Warning {
			c.reported[start(d.At)] = true
		}
	}
}

// fresh leaves out what Compile has reported.
func (c *Catalog) fresh(problems diag.List) diag.List {
	return slices.DeleteFunc(problems.Distinct(), func(d diag.Diagnostic) bool { return c.reported[start(d.At)] })
}

// Stacks are all the stacks, in the platform's order of stages and then by user.
func (c *Catalog) Stacks() []addr.Stack {
	var stacks []addr.Stack
	for _, s := range c.spec.Stages {
		for _, u := range c.spec.Users {
			if stack := (addr.Stack{User: u.Name.Text, Stage: s.Name.Text}); c.has(stack) {
				stacks = append(stacks, stack)
			}
		}
	}
	return stacks
}

func (c *Catalog) has(s addr.Stack) bool {
	u := c.users[s.User]
	return u != nil && c.stages[s.Stage] != nil && (u.Stages == nil || u.stages[s.Stage] != nil)
}

func (c *Catalog) unknownStack(at diag.Span, name string) diag.Diagnostic {
	var names []string
	for _, s := range c.Stacks() {
		names = append(names, s.String())
	}
	return diag.Errorf(at, codeUnknownStack, "the platform has no stack %s", name).
		Helpf("%s", suggest(name, names, "add the user and the stage"))
}

// Empty is the stack without any component, which is what destroying it leads to.
// The user's file may be gone or broken.
func (c *Catalog) Empty(s addr.Stack) *Program {
	p := &Program{
		Platform: c.spec.Name.Text, Stack: s, Project: s.User, SecretsProvider: c.spec.SecretsProvider.Text,
		Graph:     newGraph(),
		Resources: map[addr.Address]*Resource{}, Lookups: map[addr.Address]*Lookup{}, Providers: map[addr.Address]*Provider{},
		ReadAt:  map[addr.Stack]diag.Span{},
		catalog: c, platform: &placed{def: c.platform}, placed: map[string]*placed{},
		nodes: map[addr.Address]*node{}, vars: map[string]*node{}, matches: map[*patch]bool{},
	}
	setVars := func(vars []*binding, untrusted bool) {
		for _, v := range vars {
			p.vars[v.Text] = &node{at: v.At, owner: p.platform, role: roleVar, name: v.Text, binding: v, untrusted: untrusted}
		}
	}
	setVars(c.vars, false)
	state, organization := c.spec.Store(nil)
	if st := c.stages[s.Stage]; st != nil {
		state, organization = c.spec.Store(st.Stage)
		p.SecretsProvider = cmp.Or(st.SecretsProvider.Text, p.SecretsProvider)
		setVars(st.vars, false)
	}
	p.State, p.Organization = state.Text, organization.Text
	if u := c.users[s.User]; u != nil {
		p.Project = cmp.Or(u.Project.Text, p.Project)
		setVars(u.vars, true)
		if st := u.stages[s.Stage]; st != nil {
			setVars(st.vars, true)
		}
	}
	return p
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func texts(names []spec.Name) []string {
	var out []string
	for _, name := range names {
		out = append(out, name.Text)
	}
	return out
}
