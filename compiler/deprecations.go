package compiler

import (
	"cmp"
	"slices"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

// Deprecations are found when a stack is bound, since only then is it known which components it has,
// and which branches of their expressions count.

// deprecated warns of one use. what names the component, param or output.
func (p *Program) deprecated(at diag.Span, what string, mark *spec.Deprecation) {
	if mark == nil {
		return
	}
	d := warning(diag.Errorf(at, codeDeprecated, "%s is deprecated", what)).Helpf("%s", cmp.Or(mark.Advice, "stop using it before it is removed"))
	d.Subject = what
	p.Deprecations.Add(d)
}

// warnOfDeprecated goes through the components and params that the stack has. The readers of outputs are known by now.
func warnOfDeprecated(b *binder) {
	seen := map[*placed]bool{}
	for _, n := range b.used {
		in := n.owner
		if !seen[in] {
			seen[in] = true
			b.warnOfComponent(in)
		}
		for _, given := range n.given() {
			n.param.eachGiven(given.Name, value.Path{}.Child(n.name), given.source.written(), n.param.Schema, func(at diag.Span, path value.Path, schema *spec.Node) {
				b.deprecated(at, "the param `"+path.String()+"` of "+in.def.title(), schema.Deprecation())
			})
		}
	}
	b.Deprecations = b.catalog.Conceal(b.Deprecations.Distinct())
	b.problems.Add(b.Deprecations...)
}

// warnOfComponent tells each who orders it: the user, bundles and the platform.
func (b *binder) warnOfComponent(in *placed) {
	d := in.def
	if d.Deprecated == nil {
		return
	}
	what := "the component " + d.Name.Text
	if len(b.catalog.versionsOf(d.Name.Text)) > 1 {
		what = words.Version(d.Version) + " of " + d.Name.Text
	}
	b.deprecated(in.at, what, d.Deprecated)
	for _, by := range in.order.orderers {
		b.deprecated(by.At, what, d.Deprecated)
	}
}

// given is each place that has a say in a param. It is empty for one that takes its default, and for any other node.
func (n *node) given() (all []*binding) {
	for _, c := range n.givers() {
		all = append(all, c.params[n.name])
	}
	if all == nil && n.param != nil && n.binding != nil {
		return []*binding{n.binding}
	}
	return all
}

// eachGiven visits the schemas of a param, and of each part of it that is written out. The keys of a secret are secret too.
func (p *param) eachGiven(key spec.Name, path value.Path, written, schema *spec.Node, visit func(diag.Span, value.Path, *spec.Node)) {
	if schema == nil || written == nil {
		return
	}
	for _, s := range p.applying(schema, "allOf") {
		if visit(key.At, path, s); p.Secret {
			continue
		}
		for i, item := range written.Items {
			p.eachGiven(spec.Name{At: item.At}, path.Nth(i), item, itemSchema(s, i), visit)
		}
		for _, field := range written.Fields {
			p.eachGiven(field.Name, path.Child(field.Text), field.Value, fieldSchema(s, field.Text), visit)
		}
	}
}

// noteReading warns of a reference that names a deprecated output. To read a component as a whole is no use of one.
func (s *scope) noteReading(n *node, ref expr.Ref) {
	if n.output == nil || s.relayed || !slices.Contains(ref.Path[min(2, len(ref.Path)):], n.name) {
		return
	}
	s.e.program.deprecated(ref.At, "the output `"+n.name+"` of "+n.owner.def.title(), n.output.deprecated)
}
