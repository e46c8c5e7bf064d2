package compiler

import (
	"slices"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// receiver finds the resource whose method a lookup calls, which gives the method its schema and its provider.
// That is the first one that `resource` reads, or else the forEach. Any other can only help to pick an instance.
func (k *unit) receiver(l *lookup) *spec.Resource {
	if l.self == nil || l.self.broken {
		return nil
	}
	refs := l.self.AllRefs()
	for _, list := range l.forEach {
		if l.self.reads("each") && list.source != nil && !list.source.broken {
			refs = append(slices.Clip(refs), list.source.AllRefs()...)
		}
	}
	if at := slices.IndexFunc(refs, func(ref expr.Ref) bool { return ref.Path[0] == "resources" && len(ref.Path) > 1 }); at >= 0 {
		path := refs[at].Path
		i := slices.IndexFunc(k.def.Resources, func(r *spec.Resource) bool { return r.Name.Text == path[1] })
		if k.def.included[path[1]] != nil {
			k.problems.Add(diag.Errorf(l.self.node.At, codeBadValue, "`%s` is an include, which has no methods", path[1]).
				Helpf("call the method in the included component, and give the result as an output"))
		}
		if i < 0 {
			return nil // checkNames reports it.
		}
		if r := k.def.Resources[i]; len(path) == 2 || len(path) == 3 && r.ForEach != nil {
			return r
		}
	}
	k.problems.Add(diag.Errorf(l.self.node.At, codeBadValue, "`resource` must give a resource of this component").Helpf(receiverHelp))
	return nil
}

const receiverHelp = "write ${resources.NAME}, or ${resources.NAME[KEY]} for an instance"

func (l *lookup) describeMethod(schema *shape.Package, s *signature) {
	found, ok := schema.Resource(l.token.Text)
	if !ok {
		return // The resource has that mistake.
	}
	s.packaged = found.Packaged
	method := found.Methods[l.Method.Text]
	if method == nil {
		s.problems.Add(diag.Errorf(l.Method.At, codeUnknownType, "%s has no method `%s`", l.token.Text, l.Method.Text).
			Helpf("%s", suggest(l.Method.Text, sortedKeys(found.Methods), "see the package's documentation")))
		return
	}
	s.token, s.inputs, s.outputs, s.checked = method.Token, method.Inputs, method.Outputs, true
	s.deprecate(l.Method.At, "the method `"+l.Method.Text+"`", method.Deprecated)
}

// self is the instance whose method the lookup calls, or unknown.
func (s *scope) self() value.Value {
	src := s.node.lookup.self
	v := s.eval(src)
	switch v.Kind() {
	case value.KindResource, value.KindUnknown:
		return v
	case value.KindNull:
		s.report(diag.Errorf(src.node.At, codeBadValue, "this resource does not exist here, so it has no method to call").
			Helpf("give the lookup the same `when` as the resource"))
	default:
		s.report(diag.Errorf(src.node.At, codeBadValue, "`resource` must give one resource, and this gives %s", article(v)).Helpf(receiverHelp))
	}
	return s.blind()
}
