package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// concealSources marks what secrets are made from: the var behind secret(vars.token) is as secret as the result,
// although nobody marked it.
func concealSources(b *binder) {
	var conceal func(*node)
	conceal = func(n *node) {
		n.feedsSecret = n.lookup != nil
		if n.isValue() && n.role != roleOrdered && !n.concealed {
			n.concealed = true
			if n.param != nil && n.binding != nil && n.itemOwner(n.binding.source) != nil {
				n.owner.inclusion.secretEach = true
			}
			b.hideGiven(n)
			for _, read := range n.reads {
				conceal(read)
			}
		}
	}
	for _, n := range slices.Concat(b.used, inputsOf(b.used)) {
		for _, print := range n.prints() {
			for _, sink := range print.sinks {
				if sink.sure {
					b.readBy(b.scopeOf(n, print), sink.source, conceal)
				}
			}
		}
	}
}

// hideGiven keeps out of diagnostics the lines that give a param from which a secret is made. It need not be marked
// secret itself: a bundle or an include may pass it on to one that is.
func (b *binder) hideGiven(n *node) {
	if n.param == nil || n.binding == nil {
		return
	}
	var p printer
	p.source(n.binding.source, secrecy{all: true})
	for _, c := range n.givers() {
		p.source(c.params[n.name].source, secrecy{all: true})
	}
	b.catalog.hideLines(p.done())
}

// scopeOf is that in which a part of a node was written: its own, or that of the bundle which gives it as a param.
func (b *binder) scopeOf(n *node, part *fingerprint) *scope {
	s := b.evaluation.scope(n)
	for _, c := range n.givers() {
		if c.params[n.name].print == part {
			return s.as(c)
		}
	}
	return s
}

// readBy visits what one of a node's sources can read.
func (b *binder) readBy(s *scope, src *source, visit func(*node)) {
	s = s.at(src)
	for _, ref := range src.AllRefs() {
		if pathLength(ref.Path[0]) > 1 {
			_ = s.reach(s.named(ref.Path), visit)
		}
	}
	if p := s.node.itemOwner(src); p != nil {
		p.inclusion.secretEach = true
		for _, list := range p.inclusion.by.include.forEach {
			b.readBy(b.evaluation.scope(p.inclusion.by), list.source, visit)
		}
	}
	for _, call := range src.Calls() {
		path, _ := confine(call.Arg)
		for key, input := range b.evaluation.inputs {
			if key.role == roleOf(call) && (!call.Literal || key.name == call.Arg || key.name == path) {
				visit(input)
			}
		}
	}
}

// itemOwner is the included component whose item one of a node's sources reads as each, or nil.
func (n *node) itemOwner(src *source) *placed {
	if f := n.frame; f != nil && f.inner != nil && src.reads("each") {
		return f.inner
	}
	for p := n.owner; p.inclusion != nil; p = p.outer() {
		if p.outer().def == src.home && src.reads("each") {
			return p
		}
	}
	return nil
}

// feedingSecrets are the params and locals from which some part of the definition makes a secret.
func (d *definition) feedingSecrets(prints map[member]*fingerprint, sources map[member]*source) map[member]bool {
	found := map[member]bool{}
	var visit func(*source)
	visit = func(src *source) {
		for _, ref := range src.AllRefs() {
			kind, isGroup := groups[ref.Path[0]]
			names := d.names[kind]
			if len(ref.Path) > 1 {
				names = ref.Path[1:2]
			}
			for _, name := range names {
				key := member{kind, name}
				if inner, isValue := sources[key]; isGroup && isValue && !found[key] {
					if found[key] = true; inner != nil {
						visit(inner)
					}
				}
			}
		}
	}
	for _, print := range prints {
		for _, sink := range print.sinks {
			visit(sink.source)
		}
	}
	return found
}

type line struct {
	file   string
	number int
}

func (c *Catalog) hideLines(f *fingerprint) {
	for _, n := range f.hidden {
		c.hideScalar(n)
	}
}

func (c *Catalog) hideScalar(n *spec.Node) {
	text := n.Value.Text()
	if text == "" {
		return
	}
	last := max(n.At.Line, n.Span(len(strings.TrimRight(text, " \n"))-1, len(text)).Line)
	for number := n.At.Line; number <= last; number++ {
		c.secretLines.Store(line{n.At.File, number}, true)
	}
}

func (c *Catalog) hideCallsOfSecret(t *expr.Template) {
	for _, scalar := range t.SecretCalls() {
		if !namesOnly.MatchString(scalar.Value.Text()) {
			c.hideScalar(scalar)
		}
	}
}

// Conceal marks the diagnostics that would show a line with a secret on it. Those of this package are marked already.
func (c *Catalog) Conceal(list diag.List) diag.List {
	hidden := func(at diag.Span) bool {
		_, ok := c.secretLines.Load(line{at.File, at.Line})
		return ok
	}
	list = slices.Clone(list)
	for i, d := range list {
		list[i].Conceal = d.Conceal || hidden(d.At) || slices.ContainsFunc(d.Notes, func(n diag.Note) bool { return hidden(n.At) })
	}
	return list
}
