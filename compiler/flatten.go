package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// An include is flattened: each of its instances is placed in the stack as an ordered component is, and its nodes
// join the one graph. Its `when` and `forEach` may read the outputs of another include, so each is expanded
// when it is first needed, and flattenIncludes sees to the rest.

// expansion is what an include has come to in one stack.
type expansion struct {
	// instances are by key, and keys are sorted. Both are nil for as long as the include is undecided.
	instances map[string]*placed
	keys      []string
	// disabled means that its `when` is false.
	disabled bool
}

// Included lists the components that others include in a stack, as Components does the ordered ones.
// The Name of each is the address of its include.
func (c *Catalog) Included(s addr.Stack) (components []*Component) {
	if c.users[s.User] == nil || !slices.ContainsFunc(c.entries, func(d *definition) bool { return len(d.includes) > 0 }) {
		return nil
	}
	b := c.newBinder(s)
	bindOrders(b)
	declareNodes(b)
	flattenIncludes(b)
	for _, p := range b.included {
		component := b.component(p.order)
		component.Name, components = p.title(), append(components, component)
	}
	return components
}

func flattenIncludes(b *binder) {
	// The list grows as the included components are declared.
	for i := 0; i < len(b.used) && b.flattened <= mostIncluded; i++ {
		if n := b.used[i]; n.include != nil {
			b.expand(n)
		}
	}
	b.checkSelfNames()
}

func (b *binder) expand(n *node) {
	if n.expansion != nil {
		return
	}
	x, in, s := &expansion{}, n.include, b.evaluation.scope(n)
	n.expansion, n.absent = x, true
	defer func() { n.problems.Add(s.problems...) }()
	c := s.e.cell(n)
	n.deciding = len(n.reads)
	d := b.definitionOf(in.Component.Text)
	switch {
	case d == nil || d.faulty:
		b.faulty = b.faulty || d == nil || len(c.members.items) > 0
	case s.e.rehearsal:
		b.rehearseInclude(s, d)
		return
	}
	if !b.decided(s, c) || d == nil || !b.admits(s, d, len(c.members.items)) {
		c.value, c.blinded = value.Unknown(), c.blinded+1
		return
	}
	x.instances, x.disabled, n.absent = map[string]*placed{}, c.members.disabled, len(c.members.items) == 0
	if n.absent {
		return
	}
	for _, problem := range in.mismatches(d) {
		s.report(b.noteVersion(problem, d))
	}
	s.report(b.unmetRequires(d, b.placed[s.in.name].order.root)...)
	if in.forEach == nil {
		b.declareEntry(n.frame, in.dependsOn)
	}
	for _, it := range c.members.items {
		p := b.placeIncluded(n, d, it.key, it.each)
		x.keys, x.instances[it.key], b.included = append(x.keys, it.key), p, append(b.included, p)
	}
}

// decided reports whether the instances of an include are known in full, as they must be to have nodes.
func (b *binder) decided(s *scope, c *cell) bool {
	in, m := s.node.include, c.members
	switch {
	case c.problems.HasErrors() || s.e.rehearsal:
		return false
	case m.deferred || slices.ContainsFunc(m.items, func(it item) bool { return !it.each.Known() }):
		s.blinded += c.blinded
		what, src := "the `when` of an include", in.when
		if in.forEach != nil && (src == nil || in.filters || s.condition(src).Known()) {
			what, src = "the `when`, `forEach` and `key` of an include", in.forEach[0].source
		}
		s.mustBeKnown(src, what)
		// Whatever has made it unknown, a Program without its resources would delete them.
		b.faulty = b.faulty || !b.catalog.host.CheckOnly
		return false
	}
	for _, it := range m.items {
		if strings.ContainsAny(it.key, "[]") {
			s.report(diag.Errorf(in.forEach[0].At, codeBadKey, "the key %q has a bracket, which that of an include cannot have", it.key).
				Helpf("write a `key` that leaves it out"))
			return false
		}
	}
	return true
}

// placeIncluded declares one instance of the include that a node stands for. It changes no other node.
func (b *binder) placeIncluded(n *node, d *definition, key string, each value.Value) *placed {
	in, outer, around := n.include, n.owner, n.frame
	step := in.Name.Text
	if in.forEach != nil {
		step += "[" + key + "]"
		around = b.declareFrame(outer, step, in.Name.At, &frame{wait: in.wait, each: each, outer: n.frame})
		b.declareEntry(around, in.dependsOn)
	}
	p := &placed{
		name: outer.name, path: outer.path + step + "/", at: in.Name.At, def: d, order: &order{name: in.Name, kind: in.Component, def: d, params: in.params},
		inclusion: &inclusion{
			by: n, key: key, each: each, around: around, depth: outer.depth() + 1,
			patches: slices.Concat(in.patches, outer.def.patches, outer.inherited()),
		},
	}
	if p.self = p.selfName(); in.forEach != nil {
		around.inner = p
	}
	b.declare(p)
	return p
}

// rehearseInclude checks the params of an include, and goes no deeper: the included component has its own rehearsal.
// Of a component with several versions, it says only what fits none.
func (b *binder) rehearseInclude(s *scope, d *definition) {
	against := func(version *definition) diag.List {
		return slices.Concat(s.node.include.mismatches(version), s.unknownOutputs(version))
	}
	if len(d.versions) == 1 {
		s.report(against(d)...)
		b.placeIncluded(s.node, &definition{Component: d.Component, params: d.params}, "", value.Unknown())
	} else if !slices.ContainsFunc(d.versions, func(version *definition) bool { return version.faulty || !against(version).HasErrors() }) {
		s.report(against(d)...)
	}
}

// inclusion says how an included component came into the stack.
type inclusion struct {
	// by is the node of the include, and key and each say which of its instances this is.
	by   *node
	key  string
	each value.Value
	// secretEach means that a secret is made from each.
	secretEach bool
	around     *frame
	depth      int
	// patches are those of the includes and the components around it, the nearest first.
	patches []*patch
	// movedFrom are the former addresses of the component as a whole.
	movedFrom []move
}

// outer is the component that includes this one, or nil.
func (p *placed) outer() *placed {
	if p.inclusion == nil {
		return nil
	}
	return p.inclusion.by.owner
}

func (p *placed) depth() int {
	if p.inclusion == nil {
		return 0
	}
	return p.inclusion.depth
}

func (p *placed) inherited() []*patch {
	if p.inclusion == nil {
		return nil
	}
	return p.inclusion.patches
}

// deciders are what the when and forEach of all the includes around the component read.
func (p *placed) deciders() []*node {
	if p.inclusion == nil {
		return nil
	}
	n := p.inclusion.by
	return n.reads[:n.deciding:n.deciding]
}

// patches are all that could apply to a resource, in their order. The platform's come last.
func (n *node) patches() []*patch {
	own, inherited := n.resource.patches, n.owner.inherited()
	if len(inherited) == 0 {
		return own
	}
	at := len(n.resource.Patches) + len(n.owner.def.patches)
	return slices.Concat(own[:at], inherited, own[at:])
}

// checkAbsentInclude links an include that has no instance, so that its dependents follow what it would have followed.
func (b *binder) checkAbsentInclude(s *scope) {
	in := s.node.include
	s.relayed = true
	s.dependOn(in.dependsOn)
	var params []*source
	for _, field := range in.Params {
		params = append(params, in.params[field.Text].source)
	}
	s.relayRepetition(in.repetition, params...)
	for _, p := range slices.Concat(in.patches, s.in.def.patches, s.in.inherited()) {
		b.matches[p] = false // It may be meant for what this stack leaves out.
	}
}

// includeOf is the include that has no instance for this address any more, or nil.
func (p *Program) includeOf(address addr.Address) *node {
	at := addr.Address{Component: address.Component, Kind: addr.Whole}
	for _, step := range addr.Steps(address.Name) {
		outer := at
		if at.Name += step + "/"; p.nodes[at] == nil {
			name, _, _ := strings.Cut(step, "[")
			outer.Name += name
			return p.nodes[outer]
		}
	}
	return nil
}
