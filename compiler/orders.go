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
	vars   []*binding
	orders []*order
	// shared gives the index in orders by name.
	shared map[string]int
	stages map[string]*userStage
}

type userStage struct {
	vars []*binding
	// orders are all that the stage has, with those for every stage merged in.
	orders []*order
}

type order struct {
	name      spec.Name
	def       *definition
	params    map[string]*binding
	movedFrom []spec.Name
	// misspelt are the params that the order most likely meant to give.
	misspelt []string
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
		u.stages[s.Name.Text] = &userStage{vars: k.userVars(s.Vars), orders: k.stageOrders(u, s)}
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
	o := &order{name: name, def: c.definitions[kind.Text], params: map[string]*binding{}, movedFrom: written.MovedFrom}
	allows := func(pattern spec.Name) bool { return wildcard(pattern.Text, u.Name.Text) }
	switch {
	case o.def == nil:
		if _, reported := u.shared[name.Text]; !reported && !c.spec.Broken {
			k.problems.Add(c.unknownComponent(kind.Text, kind.At))
		}
		o.def = newDefinition(&spec.Component{Name: kind, Broken: true})
	case o.def.AllowedUsers != nil && !slices.ContainsFunc(o.def.AllowedUsers, allows):
		k.problems.Add(diag.Errorf(kind.At, codeNotAllowed, "%s may not order %s", u.Name.Text, kind.Text).
			Notef(o.def.Name.At, "it is for its `allowedUsers` only").Helpf("ask its maintainers to add %s", u.Name.Text))
	}
	if name.Text != kind.Text && c.definitions[name.Text] != nil {
		k.problems.Add(diag.Errorf(name.At, codeDuplicate, "`%s` is the name of another component in the catalog", name.Text).
			Helpf("pick another name, so that components.%s always means that one", name.Text))
	}
	for _, field := range written.Params {
		k.orderParam(o, field)
	}
	return o
}

func (k *unit) orderParam(o *order, field spec.Field) {
	d := o.def
	if i := slices.IndexFunc(d.Params, func(p *spec.Param) bool { return p.Name.Text == field.Text }); i >= 0 {
		o.params[field.Text] = k.bind(field, inOrder, secrecy{all: d.Params[i].Secret})
		if p := d.params[i]; !p.Secret {
			k.checkFields(p, field.Value, p.Schema)
		}
		return
	}
	// It may be a secret under a wrong name.
	k.bind(field, inOrder, secrecy{all: slices.ContainsFunc(d.Params, func(p *spec.Param) bool { return p.Secret })})
	if meant, ok := diag.Closest(field.Text, d.names[addr.Param]); ok {
		o.misspelt = append(o.misspelt, meant)
	}
	if !d.mayLack(addr.Param) {
		k.problems.Add(d.unknownParam(field.Name))
	}
}

func (d *definition) unknownParam(name spec.Name) diag.Diagnostic {
	return diag.Errorf(name.At, codeUnknownName, "%s has no param `%s`", d.Name.Text, name.Text).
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
		lacking = append(lacking, s.Get("properties").Data().Keys()...)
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
			k.problems.Add(diag.Errorf(name.At, codeNotOrdered, "`%s` is not ordered for every stage, so it cannot be left out of one", name.Text).
				Helpf("%s", suggest(name.Text, sortedKeys(u.shared), "remove it from `without`")))
		}
	}
	orders := slices.Clone(u.orders)
	for _, written := range s.Orders {
		o := k.order(u, written)
		switch i, shared := u.shared[o.name.Text]; {
		case !shared:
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
	return diag.List{diag.Errorf(at, codeNotOrdered, "%s requires %s, which %s does not order", d.Name.Text, quoted(lacking), p.Stack).
		Notef(d.Requires[0].At, "it says so here").Helpf("order %s too", quoted(lacking))}
}

// bindOrders places each order in the stack, and checks that it has what it needs.
func bindOrders(b *binder) {
	u := b.catalog.users[b.Stack.User]
	orders := u.orders
	if s := u.stages[b.Stack.Stage]; s != nil {
		orders = s.orders
	}
	for _, o := range orders {
		b.place(o)
		b.faulty = b.faulty || o.def.faulty
	}
	for _, o := range orders {
		b.problems.Add(b.unmetRequires(o.def, o.name.At)...)
		var missing []string
		for _, p := range o.def.params {
			if name := p.Name.Text; o.params[name] == nil && p.required() && !slices.Contains(o.misspelt, name) {
				missing = append(missing, name)
			}
		}
		if len(missing) > 0 && !o.def.Broken {
			b.problems.Add(diag.Errorf(o.name.At, codeMissingParam, "%s needs a value for %s in %s", o.name.Text, quoted(missing), b.Stack).
				Helpf("give it in the order, as in `- %s: {%s: …}`", o.def.Name.Text, missing[0]))
		}
	}
}
