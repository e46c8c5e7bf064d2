package compiler

import (
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// placed is a catalog component as one stack has ordered it, under the name that the order gives it.
// One that is included has the name of the ordered component around it, and a path from there.
type placed struct {
	name  string
	at    diag.Span
	def   *definition
	order *order

	// self is its self.name.
	path, self string
	frame      *frame
	inclusion  *inclusion
}

func (p *placed) address(kind addr.Kind, name string) addr.Address {
	return addr.Address{Component: p.name, Kind: kind, Name: p.path + name}
}

// role is the Kind of an Influence. Other nodes have none.
type role string

const (
	roleParam   role = "param"
	roleLocal   role = "local"
	roleVar     role = "var"
	roleOrdered role = "ordered"
	roleGroup   role = "inGroup"
	roleEnv     role = "env"
	roleFile    role = "file"
	roleAsset   role = "asset"
	roleArchive role = "archive"
)

// node is a node of a stack's graph, or an input of the stack, which has no address.
type node struct {
	address addr.Address
	at      diag.Span
	owner   *placed
	role    role
	name    string

	// binding is the source of a var, a local or an output, or what the order gives for a param.
	binding   *binding
	untrusted bool
	param     *param
	output    *output
	lookup    *lookup
	provider  *provider
	resource  *resource
	signature *signature
	// frame is that of an Entry or a Whole. The outermost Whole of an include has that too.
	frame     *frame
	include   *include
	expansion *expansion

	// The passes of Bind fill in the rest.
	value value.Value
	// reads are the values and inputs that its expressions read.
	reads []*node
	// reads[:deciding] are those of a resource's when, forEach and key, which decide what instances it has.
	deciding int
	// feedsSecret means that a secret is made from this lookup's result. Its arguments stay public.
	feedsSecret bool
	// concealed means that a secret is made from this value, as from the var in secret(vars.token).
	concealed bool
	absent    bool
	links     []link
	problems  diag.List
}

// link says that a node comes after another. linkReferences turns links into edges of the graph.
type link struct {
	from   *node
	reason graph.Reason
	at     diag.Span
	// relayed marks a link of a resource or lookup that is switched off. It is kept only so that
	// what depends on that node still comes after from. See linkReferences.
	relayed bool
}

// pathName tells the node from those of the same name in other parts of its ordered component.
func (n *node) pathName() string { return n.owner.path + n.name }

func (n *node) inGraph() bool { return n.address != addr.Address{} }

// isValue is true for what the compiler works out itself, and false for a resource, lookup or provider.
func (n *node) isValue() bool { return n.role != "" || n.output != nil }

// onDemand reports whether the node is in a stack only if something needs it.
func (n *node) onDemand() bool { return n.provider != nil || n.address.Component == "" }

func (b *binder) place(o *order) {
	p := &placed{name: o.name.Text, at: o.name.At, def: o.def, order: o, self: o.name.Text}
	b.placed[p.name], b.ordered = p, append(b.ordered, p)
}

// declareNodes makes a node for each param, local, lookup, provider, resource and output.
func declareNodes(b *binder) {
	b.declare(b.platform)
	for _, name := range sortedKeys(b.placed) {
		b.declare(b.placed[name])
	}
}

func (b *binder) add(p *placed, kind addr.Kind, name string, at diag.Span, n *node) *node {
	n.address, n.name, n.at, n.owner = p.address(kind, name), name, at, p
	b.nodes[n.address] = n
	if !n.onDemand() {
		b.use(n)
	}
	return n
}

func (b *binder) declare(p *placed) {
	add := func(kind addr.Kind, name string, at diag.Span, n *node) { b.add(p, kind, name, at, n) }
	d := p.def
	for _, param := range d.params {
		n := &node{role: roleParam, param: param, binding: p.order.params[param.Name.Text]}
		if p.inclusion != nil && n.binding != nil && n.binding.source.reads("each") {
			n.reads = p.deciders()
		}
		add(addr.Param, param.Name.Text, param.Name.At, n)
	}
	for _, local := range d.locals {
		add(addr.Local, local.Text, local.At, &node{role: roleLocal, binding: local})
	}
	for _, l := range d.lookups {
		add(addr.Lookup, l.Name.Text, l.Name.At, &node{lookup: l})
	}
	for _, providers := range [][]*provider{d.providers, d.implied} {
		for _, provider := range providers {
			add(addr.Provider, provider.Text, provider.At, &node{provider: provider})
		}
	}
	for _, r := range d.resources {
		add(addr.Resource, r.Name.Text, r.Name.At, &node{resource: r, reads: p.deciders()})
		if len(r.late) > 0 {
			add(addr.Late, r.Name.Text, r.late[0].at, &node{resource: r})
		}
	}
	for _, o := range d.outputs {
		add(addr.Output, o.Text, o.At, &node{output: o, binding: o.binding})
	}
	if p != b.platform {
		b.declareFrames(p)
	}
}
