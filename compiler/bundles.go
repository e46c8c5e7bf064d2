package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/spec"
)

// A stack's orders come from platform.yaml, from the user's file, and from the bundles among them. Each of those makes
// a claim on a name, and all claims on one name are settled into one order:
//
//	platform.yaml ───────────────▶ monitoring
//	users/shop.yaml ─▶ data-team ─▶ database ◀─ web-team ◀─ users/shop.yaml
//
// What a bundle orders can rest on its params, so it is settled only after all the bundles that may order it.

// Orderer is a bundle, or the platform, that orders a component.
type Orderer struct {
	// Name is the bundle's ordered name, or "(platform)".
	Name string
	At   diag.Span
	// Imposed means that it is the platform, or a bundle that the platform orders.
	Imposed bool
}

// claim is an order as one file has written it.
type claim struct {
	*order
	// by is as Orderer.Name, and empty for the user's file.
	by string
	// root is the line, in the user's file or in platform.yaml, that leads to it.
	root diag.Span
	// imposed means that the platform orders it, itself or through bundles, so that the user cannot undo it.
	imposed bool
}

func (c claim) author() string {
	switch c.by {
	case "":
		return "the user's file"
	case plan.PlatformComponent:
		return "the platform"
	}
	return c.by
}

// compileOrders compiles `orders` and `versions`, which are checked against components that are compiled already.
func (c *Catalog) compileOrders() diag.List {
	if c.spec.Broken {
		return nil
	}
	problems := c.compileUnit(c.platform, &c.platform.faulty, func(k *unit) {
		k.checkGroups()
		k.rollouts()
		for _, written := range c.spec.Orders {
			o := k.bundledOrder(written, inPlatformOrder)
			o.when, k.def.orders = k.platformChoice(written.When, inPlatformWhen), append(k.def.orders, o)
		}
	})
	for _, d := range c.entries {
		problems.Add(c.compileUnit(d, &d.faulty, func(k *unit) {
			for _, written := range d.Orders {
				o := k.bundledOrder(written, inComponent)
				o.when, d.orders = k.choice(written.When, inBundleWhen), append(d.orders, o)
			}
		})...)
	}
	return problems
}

// bundledOrder compiles an order of a bundle or of the platform. Whether the user may have it shows only in a stack.
func (k *unit) bundledOrder(written *spec.Order, where site) *order {
	if kind := written.Component; k.catalog.definitions[kind.Text] == nil {
		k.problems.Add(k.catalog.unknownComponent(kind.Text, kind.At))
	}
	return k.writtenOrder(written, where)
}

// bundled has the names that the platform, or a bundle among these orders, may order in some stack.
func (c *Catalog) bundled(orders []*spec.Order) map[string]bool {
	names, seen := map[string]bool{}, map[string]bool{}
	for _, o := range c.spec.Orders {
		names[o.Name.Text] = true
	}
	for queue := slices.Concat(c.spec.Orders, orders); len(queue) > 0; queue = queue[1:] {
		if kind := queue[0].Component.Text; !seen[kind] {
			seen[kind] = true
			for _, d := range c.versionsOf(kind) {
				for _, o := range d.Orders {
					names[o.Name.Text], queue = true, append(queue, o)
				}
			}
		}
	}
	return names
}

// gathering finds the orders of one stack.
type gathering struct {
	*binder
	claims map[string][]claim
	// names has the claimed names of each kind.
	names   map[string][]string
	settled map[string]*order
	// members has the names that each bundle claims.
	members map[string][]string
}

// gatherOrders gives the stack's orders: the platform's, and then the user's, each followed by what it orders.
func (b *binder) gatherOrders() []*order {
	g := &gathering{binder: b, claims: map[string][]claim{}, names: map[string][]string{}, settled: map[string]*order{}, members: map[string][]string{}}
	own, without := b.ownOrders()
	for _, o := range b.catalog.platform.orders {
		if o.when == nil || b.holds(o.when, b.choices().platform) {
			g.add(claim{order: o, by: plan.PlatformComponent, root: o.name.At, imposed: true})
		}
	}
	for _, o := range own {
		g.add(claim{order: o, root: o.name.At})
	}
	roots := slices.Concat(g.members[plan.PlatformComponent], g.members[""])
	var kinds []string
	for _, name := range roots {
		kinds = append(kinds, g.claims[name][0].kind.Text)
	}
	for _, kind := range b.bundlesFirst(kinds, b.definitionOf) {
		for _, name := range g.names[kind] {
			if !g.leftOut(name, without) {
				g.settled[name] = b.settle(g.claims[name])
				g.open(g.settled[name])
			}
		}
	}
	return g.list(nil, roots)
}

// ownOrders are what the user's file lists for the stage, and what it leaves out.
func (b *binder) ownOrders() (own []*order, without []spec.Name) {
	if b.trial != nil {
		return b.trial.orders(), nil
	}
	u := b.catalog.users[b.Stack.User]
	if s := u.stages[b.Stack.Stage]; s != nil {
		return s.orders, s.without
	}
	return u.orders, nil
}

func (g *gathering) add(c claim) {
	name, kind := c.name.Text, c.kind.Text
	switch earlier := g.claims[name]; {
	case len(earlier) == 0:
		g.names[kind] = append(g.names[kind], name)
	case earlier[0].kind.Text != kind:
		first, second := earlier[0], c
		if first.by == "" {
			first, second = second, first
		}
		g.problems.Add(diag.Errorf(second.root, codeDuplicate, "in %s, `%s` names an order of %s by %s, and one of %s by %s",
			g.Stack, name, first.kind.Text, first.author(), second.kind.Text, second.author()).
			Notef(first.name.At, "%s orders it here", first.author()).Helpf("give one of them another name"))
		return
	}
	g.claims[name], g.members[c.by] = append(g.claims[name], c), append(g.members[c.by], name)
}

func (g *gathering) leftOut(name string, without []spec.Name) bool {
	i := slices.IndexFunc(without, func(n spec.Name) bool { return n.Text == name })
	if i < 0 {
		return false
	}
	for _, c := range g.claims[name] {
		if c.imposed {
			g.problems.Add(diag.Errorf(without[i].At, codeNotAllowed, "%s cannot leave out %s, which the platform orders", g.Stack, name).
				Notef(c.name.At, "it is ordered here").Helpf("remove it from `without`"))
			return false
		}
	}
	return true
}

// open makes the claims of a bundle.
func (g *gathering) open(bundle *order) {
	if len(bundle.def.orders) == 0 {
		return
	}
	choices, name := g.choices(), bundle.name.Text
	choices.place(bundle)
	choices.declare(choices.placed[name])
	for _, o := range bundle.def.orders {
		if g.holds(o.when, choices.placed[name]) {
			g.add(claim{order: o, by: name, root: bundle.root, imposed: bundle.imposed})
		}
	}
}

// list takes each order out of settled as it lists it, so that a shared one comes once.
func (g *gathering) list(orders []*order, names []string) []*order {
	for _, name := range names {
		if o := g.settled[name]; o != nil {
			delete(g.settled, name)
			orders = g.list(append(orders, o), g.members[name])
		}
	}
	return orders
}

// bundlesFirst sorts these kinds, and all that they may order, so that each comes before what it orders.
// It reports a bundle that orders itself.
func (b *binder) bundlesFirst(kinds []string, definitionOf func(kind string) *definition) []string {
	var sorted []string
	var path []*order
	// depth has the length of path when a kind was entered, and -1 once it is left.
	depth := map[string]int{}
	var visit func(kind string)
	visit = func(kind string) {
		if at, seen := depth[kind]; seen {
			if at >= 0 {
				b.problems.Add(ordersItself(path[at:]))
			}
			return
		}
		depth[kind] = len(path)
		if d := definitionOf(kind); d != nil {
			for _, o := range d.orders {
				path = append(path, o)
				visit(o.kind.Text)
				path = path[:len(path)-1]
			}
		}
		depth[kind], sorted = -1, append(sorted, kind)
	}
	for _, kind := range slices.Backward(kinds) {
		visit(kind)
	}
	slices.Reverse(sorted)
	return sorted
}

// ordersItself starts a circle at the same place wherever it was entered, so that it is reported once.
func ordersItself(circle []*order) diag.Diagnostic {
	last := slices.MinFunc(circle, func(x, y *order) int { return strings.Compare(x.kind.Text, y.kind.Text) })
	start := slices.Index(circle, last) + 1
	circle = slices.Concat(circle[start:], circle[:start])
	names := []string{last.kind.Text}
	d := diag.Diagnostic{At: circle[0].kind.At, Code: codeCycle, Help: "components that belong together can be listed under the `orders` of a third"}
	for i, o := range circle {
		if names = append(names, o.kind.Text); i > 0 {
			d = d.Notef(o.kind.At, "%s orders %s", names[i], o.kind.Text)
		}
	}
	d.Message = names[0] + " orders itself: " + strings.Join(names, " → ")
	return d
}

// rehearseOrders finds a circle that any stack would have, which is one that passes through no choice of version.
func (b *binder) rehearseOrders(d *definition) {
	if len(d.orders) == 0 {
		return
	}
	b.bundlesFirst([]string{d.Name.Text}, func(kind string) *definition {
		if kind == d.Name.Text {
			return d
		} else if versions := b.catalog.versionsOf(kind); len(versions) == 1 {
			return versions[0]
		}
		return nil
	})
}

// Components lists what a stack orders, bundles and versions resolved, without binding it. They have no Definition
// and no Outputs. Where the files have mistakes, which Bind reports, the list has what can be told.
func (c *Catalog) Components(s addr.Stack) []*Component {
	if c.users[s.User] == nil {
		return nil
	}
	b := c.newBinder(s)
	var components []*Component
	for _, o := range b.gatherOrders() {
		components = append(components, b.component(o))
	}
	return components
}

// component has what the order alone says.
func (b *binder) component(o *order) *Component {
	kind := o.def.Name.Text
	return &Component{
		Name: o.name.Text, Kind: kind, At: o.name.At, Version: o.def.Version, VersionAt: b.versionRule(kind).at,
		OrderedBy: o.orderers, Listed: o.listed, Bundle: len(o.def.Orders) > 0,
	}
}
