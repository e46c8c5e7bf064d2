package compiler

import (
	"slices"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// A param is held to its schema before anything reads it. So while it is unknown it has the schema's type,
// whatever it was given: text may become a number on the way in.

var jsonKinds = map[string]value.Kinds{
	"string": value.Strings, "boolean": value.Bools, "integer": value.Ints, "number": value.Numbers,
	"array": value.Lists, "object": value.Maps, "null": value.Nulls,
}

// typeOf is nil where the schema does not tell. Of several keywords that each narrow the type, it goes by the first.
func (p *param) typeOf(schema *spec.Node, depth int) *value.Type {
	if schema == nil || depth > deepestSchema {
		return nil
	}
	var t *value.Type
	all := p.applying(schema, "allOf")
	for _, s := range all {
		if t == nil {
			t = p.ownType(s, all, depth)
		}
	}
	if slices.ContainsFunc(all, func(s *spec.Node) bool {
		return s.Get("default") != nil && s.Get("default").Data().IsNull() || s.Get("nullable") != nil
	}) {
		return t.OrNull()
	}
	return t
}

func (p *param) ownType(schema *spec.Node, all []*spec.Node, depth int) *value.Type {
	t := &value.Type{}
	if names := typesOf(schema); len(names) > 0 {
		for _, name := range names {
			t.Kinds |= jsonKinds[name]
		}
		if t.Kinds.Any(value.Lists) != t.Kinds.Any(value.Maps) {
			t.Parts, t.Exact = paramParts{p, all, t.Kinds.Any(value.Lists)}, true
		}
		return t
	}
	for _, choice := range schema.Get("enum").Data().Items() {
		t.Kinds |= choice.Type().Kinds
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if options := schema.Get(keyword); options != nil && t != nil && t.Kinds == 0 {
			for _, option := range options.Items {
				// Options may name each other in a circle, and only a few levels are worth following.
				t = t.Or(p.typeOf(option, depth+deepestSchema/3))
			}
		}
	}
	if t == nil || t.Kinds == 0 {
		return nil
	}
	return t
}

type paramParts struct {
	p *param
	// schemas all apply to the list or object.
	schemas []*spec.Node
	isList  bool
}

func (pp paramParts) Item() *value.Type {
	every, some := "additionalProperties", []string{"properties", "patternProperties"}
	if pp.isList {
		every, some = "items", []string{"prefixItems"}
	}
	for _, s := range pp.schemas {
		if item := s.Get(every); item != nil && !slices.ContainsFunc(some, func(keyword string) bool { return s.Get(keyword) != nil }) {
			return pp.p.typeOf(item, 0)
		}
	}
	return nil
}

func (pp paramParts) Field(name string) (*value.Type, bool) {
	for _, s := range pp.schemas {
		if field := fieldSchema(s, name); field != nil {
			return pp.p.typeOf(field, 0), field.Kind != spec.Scalar || !isFalse(field.Value)
		}
	}
	return nil, true
}

func (pp paramParts) FieldNames() (names []string) {
	for _, s := range pp.schemas {
		names = append(names, s.Get("properties").Data().Keys()...)
	}
	return names
}

// declared gives the unknown parts of the node's param their types.
func (s *scope) declared(v value.Value) value.Value {
	p := s.node.param
	if !s.e.typing() || v.Known() {
		return v
	}
	isRemark := func(f spec.Field) bool {
		return slices.Contains([]string{"description", "title", "examples", "deprecated", "default"}, f.Text)
	}
	switch saysNothing := !slices.ContainsFunc(p.Schema.Fields, func(f spec.Field) bool { return !isRemark(f) }); {
	case p.validator == nil:
		return v.Declared(nil)
	case saysNothing && !v.Type().MayBeNull():
		return v
	}
	return v.Declared(p.typeOf(p.Schema, 0))
}

// checkUnknownParam holds the parts that are not known yet against the schema.
func (s *scope) checkUnknownParam(v value.Value, from *source) {
	p := s.node.param
	if !s.e.typing() || from == nil || v.Known() {
		return
	}
	for _, m := range p.typeOf(p.Schema, 0).Misfits(v) {
		part, _, _ := locate(from.node, m.Path)
		subject := "the param `" + p.Name.Text + "`"
		if len(m.Path) > 0 {
			subject = "this part of " + subject
		}
		s.mistyped(misfit(part.At, codeBadParam, subject, m).Notef(p.Name.At, "it is declared here"), m.Sure)
	}
}
