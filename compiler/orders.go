package compiler

import (
	"cmp"
	"maps"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// user is a compiled order file.
type user struct {
	*spec.User
	faulty bool
	// overBudget means that compiling it cost all that it may, so its stacks are not bound.
	overBudget bool
	vars       []*binding
	orders     []*order
	// shared gives the index in orders by name.
	shared map[string]int
	stages map[string]*userStage
}

type userStage struct {
	vars []*binding
	// orders are all that the stage has, with those for every stage merged in.
	orders  []*order
	without []spec.Name
}

type order struct {
	name      spec.Name
	def       *definition
	params    map[string]*binding
	movedFrom []spec.Name
	// misspelt are the params that the order most likely meant to give.
	misspelt []string
	kind     spec.Name
	when     *source

	// The rest is set on the orders of a stack, whose def is the version that it gets. See binder.settle.

	// orderers are the bundles, and the platform, that order it. listed means that the user's file does.
	orderers []Orderer
	listed   bool
	// root and imposed are as for a claim.
	root    diag.Span
	imposed bool
	// givers has who gives each param, unless that is the user's file alone. params has the first of them.
	givers map[string][]claim
}

func (k *unit) user(u *user) {
	u.vars = k.userVars(u.Vars)
	u.shared = map[string]int{}
	for i, o := range u.Orders {
		u.orders = append(u.orders, k.order(u, o))
		u.shared[o.Name.Text] = i
	}
	u.stages = map[string]*userStage{}
	for _, s := range u.Stages {
		u.stages[s.Name.Text] = &userStage{vars: k.userVars(s.Vars), orders: k.stageOrders(u, s), without: s.Without}
	}
}

func (k *unit) userVars(fields []spec.Field) []*binding {
	allowed := texts(k.catalog.spec.UserVars)
	// A var that is refused must not reach a policy, even when the stack is only destroyed.
	return slices.DeleteFunc(k.bindings(fields, inUserVar), func(v *binding) bool {
		refused := !slices.Contains(allowed, v.Text)
		if refused && !k.catalog.spec.Broken {
			k.problems.Add(diag.Errorf(v.At, codeNotAllowed, "an order cannot set the var `%s`", v.Text).
				Helpf("%s", suggest(v.Text, allowed, "have it listed under `userVars` in platform.yaml")))
		}
		return refused
	})
}

func (k *unit) order(u *user, written *spec.Order) *order {
	c, kind, name := k.catalog, written.Component, written.Name
	switch d := c.definitions[kind.Text]; {
	case d == nil:
		if _, reported := u.shared[name.Text]; !reported && !c.spec.Broken {
			k.problems.Add(c.unknownOrder(u, kind))
		}
	case !c.allows(kind.Text, u.Name.Text):
		k.problems.Add(notAllowedUser(kind.At, u.Name.Text, d))
	}
	return k.writtenOrder(written, inOrder)
}

func (c *Catalog) unknownOrder(u *user, kind spec.Name) diag.Diagnostic {
	d := c.unknownComponent(kind.Text, kind.At)
	if c.bundled(u.Orders)[kind.Text] {
		return d.Helpf("it is the name of an instance, which takes the long form: `- {component: …, name: %s}`", kind.Text)
	}
	return d
}

func (d *definition) allows(user string) bool {
	return d.AllowedUsers == nil || matchesAny(d.AllowedUsers, user)
}

// allows reports whether the user may order some version of a component.
func (c *Catalog) allows(kind, user string) bool {
	return slices.ContainsFunc(c.versionsOf(kind), func(d *definition) bool { return d.allows(user) })
}

func notAllowedUser(at diag.Span, user string, d *definition) diag.Diagnostic {
	return diag.Errorf(at, codeNotAllowed, "%s may not order %s", user, d.Name.Text).
		Notef(d.Name.At, "it is for its `allowedUsers` only").Helpf("ask its maintainers to add %s", user)
}

// writtenOrder compiles an order of a user, a bundle or the platform. Its def is the default version.
func (k *unit) writtenOrder(written *spec.Order, where site) *order {
	c, kind, name := k.catalog, written.Component, written.Name
	o := &order{name: name, kind: kind, def: c.definitions[kind.Text], params: map[string]*binding{}, movedFrom: written.MovedFrom}
	if o.def == nil {
		o.def = newDefinition(&spec.Component{Name: kind, Broken: true})
		o.def.versions = []*definition{o.def}
	}
	if name.Text != kind.Text && c.definitions[name.Text] != nil {
		k.problems.Add(diag.Errorf(name.At, codeDuplicate, "`%s` is the name of another component in the catalog", name.Text).
			Helpf("pick another name, so that components.%s always means that one", name.Text))
	}
	for _, field := range written.Params {
		k.orderParam(o, field, where)
	}
	return o
}

// orderParam takes a param that any version has, and keeps it secret if any says so.
func (k *unit) orderParam(o *order, field spec.Field, where site) {
	var all, named []*param
	var names []string
	for _, d := range o.def.versions {
		all, names = append(all, d.params...), append(names, d.names[addr.Param]...)
		if p := d.param(field.Text); p != nil {
			named = append(named, p)
		}
	}
	isSecret := func(p *param) bool { return p.Secret }
	if len(named) > 0 {
		o.params[field.Text] = k.bind(field, where, secrecy{all: slices.ContainsFunc(named, isSecret)})
		if slices.ContainsFunc(named, isSecret) {
			k.warnOfPlainSecret(o, o.params[field.Text], where)
		}
		if p := named[0]; !p.Secret && len(o.def.versions) == 1 {
			k.checkFields(p, field.Value, p.Schema)
		}
		return
	}
	// It may be a secret under a wrong name.
	given := k.bind(field, where, secrecy{all: slices.ContainsFunc(all, isSecret)})
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if meant, ok := diag.Closest(field.Text, names); ok {
		o.misspelt = append(o.misspelt, meant)
	}
	if slices.ContainsFunc(o.def.versions, func(d *definition) bool { return d.mayLack(addr.Param) }) {
		o.params[field.Text] = given // A stack that gets a sound version will refuse it.
	} else {
		k.problems.Add(diag.Errorf(field.At, codeUnknownName, "%s has no param `%s`", o.kind.Text, field.Text).
			Helpf("%s", suggest(field.Text, names, "remove it")))
	}
}

func (d *definition) unknownParam(name spec.Name) diag.Diagnostic {
	return diag.Errorf(name.At, codeUnknownName, "%s has no param `%s`", d.title(), name.Text).
		Helpf("%s", suggest(name.Text, d.names[addr.Param], "remove it"))
}

// checkFields warns of a field that JSON Schema lets pass, while the one that was meant keeps its default.
func (k *unit) checkFields(p *param, written, schema *spec.Node) {
	if schema == nil || written.Kind == spec.Scalar {
		return
	}
	applying := p.applying(schema, "allOf")
	first := func(find func(*spec.Node) *spec.Node) (found *spec.Node) {
		for _, s := range applying {
			found = cmp.Or(found, find(s))
		}
		return found
	}
	for _, item := range written.Items {
		k.checkFields(p, item, first(func(s *spec.Node) *spec.Node { return s.Get("items") }))
	}
	var lacking []string
	for _, s := range applying {
		for _, field := range propertiesOf(s) {
			lacking = append(lacking, field.Text)
		}
	}
	lacking = slices.DeleteFunc(lacking, func(name string) bool { return written.Get(name) != nil })
	for _, field := range written.Fields {
		inner := first(func(s *spec.Node) *spec.Node { return fieldSchema(s, field.Text) })
		if inner != nil {
			k.checkFields(p, field.Value, inner)
		} else if meant, ok := diag.Closest(field.Text, lacking); ok {
			k.problems.Add(warning(diag.Errorf(field.At, codeUnknownName, "the param `%s` declares no field `%s`", p.Name.Text, field.Text)).
				Helpf("did you mean `%s`?", meant))
		}
	}
}

func (k *unit) stageOrders(u *user, s *spec.UserStage) []*order {
	without := map[string]bool{}
	for _, name := range s.Without {
		without[name.Text] = true
		if _, shared := u.shared[name.Text]; !shared && !u.Broken {
			k.checkWithout(u, s, name)
		}
	}
	orders := slices.Clone(u.orders)
	for _, written := range s.Orders {
		o := k.order(u, written)
		o.admitSealed()
		switch i, shared := u.shared[o.name.Text]; {
		case !shared && (!without[o.name.Text] || len(k.catalog.bundled(slices.Concat(u.Orders, s.Orders))) == 0):
			orders = append(orders, o)
		case without[o.name.Text]:
			k.problems.Add(diag.Errorf(o.name.At, codeDuplicate, "`%s` is both ordered for this stage and under its `without`", o.name.Text).
				Helpf("keep one of the two"))
		case orders[i].def.Name.Text != o.def.Name.Text:
			k.problems.Add(diag.Errorf(o.name.At, codeDuplicate, "`%s` already names an order of %s", o.name.Text, orders[i].def.Name.Text).
				Notef(orders[i].name.At, "it is ordered here for every stage").Helpf("pick another name"))
		default:
			orders[i] = orders[i].overlaid(o)
		}
	}
	return slices.DeleteFunc(orders, func(o *order) bool { return without[o.name.Text] })
}

// checkWithout looks at a name that is not in the user's own list. A bundle may order it. If it is a component that
// none does, a bundle may have dropped it since, which must not break the user's stacks.
func (k *unit) checkWithout(u *user, s *spec.UserStage, name spec.Name) {
	c := k.catalog
	bundled := c.bundled(slices.Concat(u.Orders, s.Orders))
	if bundled[name.Text] {
		return
	}
	d := diag.Errorf(name.At, codeNotOrdered, "`%s` is not ordered for every stage, so it cannot be left out of one", name.Text).
		Helpf("%s", suggest(name.Text, slices.Concat(sortedKeys(u.shared), sortedKeys(bundled)), "remove it from `without`"))
	d.Warning = len(bundled) > 0 && c.definitions[name.Text] != nil
	k.problems.Add(d)
}

func (o *order) overlaid(top *order) *order {
	merged := *o
	merged.params = maps.Clone(o.params)
	maps.Copy(merged.params, top.params)
	merged.movedFrom, merged.misspelt = slices.Concat(o.movedFrom, top.movedFrom), slices.Concat(o.misspelt, top.misspelt)
	return &merged
}

func (p *Program) unmetRequires(d *definition, at diag.Span) diag.List {
	var lacking []string
	for _, name := range d.Requires {
		if p.placed[name.Text] == nil && !p.catalog.reported[start(name.At)] {
			lacking = append(lacking, name.Text)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return diag.List{diag.Errorf(at, codeNotOrdered, "%s requires %s, which %s does not order", d.title(), quoted(lacking), p.Stack).
		Notef(d.Requires[0].At, "it says so here").Helpf("order %s too", quoted(lacking))}
}

// bindOrders places each order in the stack, and checks that it has what it needs.
func bindOrders(b *binder) {
	orders := b.gatherOrders()
	for _, o := range orders {
		b.place(o)
		b.faulty = b.faulty || o.def.faulty
	}
	for _, o := range orders {
		b.problems.Add(b.unmetRequires(o.def, o.root)...)
		var missing []string
		for _, p := range o.def.params {
			if name := p.Name.Text; o.params[name] == nil && p.required() && !slices.Contains(o.misspelt, name) {
				missing = append(missing, name)
			}
		}
		if len(missing) > 0 && !o.def.Broken {
			b.problems.Add(b.noteVersion(diag.Errorf(o.root, codeMissingParam, "%s needs a value for %s in %s", o.name.Text, quoted(missing), b.Stack), o.def).
				Helpf("give it in the order, as in `%s`", o.example(missing[0])))
		}
	}
}
