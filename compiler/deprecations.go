package compiler

import (
	"cmp"
	"slices"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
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
		in, kind := n.owner, n.owner.def.Name.Text
		if !seen[in] {
			seen[in] = true
			b.deprecated(in.at, "the component "+kind, in.def.Deprecated)
		}
		if n.param == nil || n.binding == nil {
			continue
		}
		n.param.eachGiven(n.binding.Name, value.Path{}.Child(n.name), n.binding.source.written(), n.param.Schema, func(at diag.Span, path value.Path, schema *spec.Node) {
			b.deprecated(at, "the param `"+path.String()+"` of "+kind, schema.Deprecation())
		})
	}
	b.Deprecations = b.catalog.Conceal(b.Deprecations.Distinct())
	b.problems.Add(b.Deprecations...)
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
	s.e.program.deprecated(ref.At, "the output `"+n.name+"` of "+n.owner.def.Name.Text, n.output.deprecated)
}
