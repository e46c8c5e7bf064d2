// Package expr compiles and evaluates the ${…} expressions in YAML data.
//
// CEL's parser reads an expression and CEL's library supplies its operators and functions. The walk over
// the tree is done here, because CEL's values have no room for a secret, an origin or a spelling on each part.
package expr

import (
	"slices"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// Template is YAML data with its expressions compiled. It is immutable and safe for concurrent use.
// A nil *Template is a key that was left out: it gives null and refers to nothing.
type Template struct {
	kind spec.NodeKind
	at   diag.Span
	// fixed is the result, unless the template is dynamic. For a scalar with a mistake it is unknown.
	fixed   value.Value
	dynamic bool
	leaf    *leaf
	parts   []*Template // the items of a list, or the values of a map
	keys    []*Template // the keys of a map
	// secretCall is the scalar as written, if it calls secret().
	secretCall *spec.Node
}

// Compile compiles every expression in n. A scalar with a mistake evaluates to unknown and refers to nothing.
func Compile(n *spec.Node) (*Template, diag.List) {
	var c compiler
	t := c.compile(n)
	return t, c.mistakes
}

type compiler struct {
	mistakes diag.List
	// budget is nil unless the file is an order.
	budget *Budget
}

func (c *compiler) compile(n *spec.Node) *Template {
	if n == nil {
		return nil
	}
	if n.Kind == spec.Scalar {
		return c.scalar(n)
	}
	t := &Template{kind: n.Kind, at: n.At}
	for _, item := range n.Items {
		t.add(nil, c.compile(item))
	}
	for _, field := range n.Fields {
		if warning, ok := pulumiCall(field.Name); ok {
			c.mistakes.Add(warning)
		}
		key := &spec.Node{At: field.At, Value: value.String(field.Text)}
		t.add(c.scalar(key), c.compile(field.Value))
	}
	return t.sealed()
}

// Object assembles a map from compiled parts. The keys are literal, and a nil part is left out.
func Object(at diag.Span, keys []string, parts []*Template) *Template {
	t := &Template{kind: spec.Map, at: at}
	for i, key := range keys {
		t.add(&Template{at: at, fixed: value.String(key)}, parts[i])
	}
	return t.sealed()
}

func (t *Template) add(key, part *Template) {
	if part == nil {
		return
	}
	t.parts = append(t.parts, part)
	if key != nil {
		t.keys = append(t.keys, key)
	}
}

// sealed finishes a list or map, and works out its value if nothing in it can vary.
func (t *Template) sealed() *Template {
	varies := func(part *Template) bool { return part.dynamic }
	t.dynamic = slices.ContainsFunc(t.parts, varies) || slices.ContainsFunc(t.keys, varies)
	if !t.dynamic {
		var r run
		t.fixed = r.assemble(t)
		// A key that repeats another is reported by Eval.
		t.dynamic = len(r.mistakes) > 0
	}
	return t
}

// Constant reports whether the template holds no expression.
func (t *Template) Constant() bool { return t == nil || !t.dynamic }

// At is the template of the part at p. It is false if that part is not written out in the YAML.
func (t *Template) At(p value.Path) (*Template, bool) {
	for _, segment := range p {
		i := t.find(segment)
		if i < 0 {
			return nil, false
		}
		t = t.parts[i]
	}
	return t, t != nil
}

// Without is the template less the part at p, or the same template if that part is not written out.
func (t *Template) Without(p value.Path) *Template {
	if _, ok := t.At(p); !ok || len(p) == 0 {
		return t
	}
	i := t.find(p[0])
	rest := &Template{kind: t.kind, at: t.at, parts: slices.Clone(t.parts), keys: t.keys}
	if len(p) > 1 {
		rest.parts[i] = t.parts[i].Without(p[1:])
		return rest.sealed()
	}
	rest.parts = slices.Delete(rest.parts, i, i+1)
	if t.kind == spec.Map {
		rest.keys = slices.Delete(slices.Clone(t.keys), i, i+1)
	}
	return rest.sealed()
}

func (t *Template) find(segment value.Segment) int {
	switch {
	case t == nil:
		return -1
	case !segment.IsIndex:
		return slices.IndexFunc(t.keys, func(key *Template) bool { return !key.dynamic && key.fixed.Text() == segment.Key })
	case t.kind == spec.List && segment.Index < len(t.parts):
		return segment.Index
	}
	return -1
}

// Eval gives the template's value. The error is a diag.List of every scalar that failed; those are unknown in the value.
func (t *Template) Eval(s Scope) (value.Value, error) {
	if t == nil {
		return value.Null(), nil
	}
	if !t.dynamic {
		return t.fixed, nil
	}
	r := run{evaluator: evaluator{scope: s, typing: typingFor(s)}}
	if s != nil && s.Budget() != nil {
		r.file = s.Budget()
		defer r.file.values.charged(t, &r.evaluator)()
	}
	v := r.template(t)
	if r.refused() {
		return value.Unknown(), r.file.refusal
	}
	if r.file != nil {
		r.mistakes = r.mistakes.Distinct() // aliases repeat a mistake
	}
	return v, r.mistakes.Err()
}

// run is one evaluation of a template.
type run struct {
	evaluator
	mistakes diag.List
	file     *Budget
}

func (r *run) refused() bool { return r.file != nil && r.file.refusal != nil }

func (r *run) template(t *Template) value.Value {
	switch {
	case r.refused():
		return value.Unknown()
	case t.leaf != nil:
		return r.leaf(t.leaf)
	case !t.dynamic || t.kind == spec.Scalar:
		return t.fixed
	}
	return r.assemble(t)
}

// part evaluates an item or a field, and reports whether it stays. One that is left out has nowhere to
// keep its origins, so they go to whole, the marks of the list or map.
func (r *run) part(t *Template, whole *gathered) (value.Value, bool) {
	v := r.template(t)
	if t.leaf != nil && v.IsNull() {
		whole.add(value.Marks{Sources: v.Marks().Sources})
		return v, false
	}
	return r.typing.kept(v), true
}

func (r *run) assemble(t *Template) value.Value {
	if t.kind == spec.Map {
		return r.assembleMap(t)
	}
	var whole gathered
	items := make([]value.Value, 0, len(t.parts))
	for _, part := range t.parts {
		if item, stays := r.part(part, &whole); stays {
			items = append(items, item)
		}
	}
	r.typing.shifted(items)
	return value.List(items...).Marked(whole.marks())
}

func (r *run) assembleMap(t *Template) value.Value {
	var whole gathered
	fields, known := make(map[string]value.Value, len(t.parts)), true
	for i, part := range t.parts {
		key := r.key(t.keys[i])
		whole.add(key.Marks())
		field, stays := r.part(part, &whole)
		if !stays {
			continue
		}
		if _, taken := fields[key.Text()]; key.Kind() == value.KindUnknown {
			known = false
			whole.add(field.AllMarks())
		} else if taken {
			known = false
			r.mistakes.Add(diag.Errorf(t.keys[i].at, codeFailed, "the key %s is in this map twice", quoted(plain(key.Marked(whole.marks())))).
				Helpf("make the keys differ, or use merge() to let one win"))
		} else {
			fields[key.Text()] = field
		}
	}
	if !known {
		return value.Unknown().Marked(whole.marks().Union(value.Map(fields).AllMarks()))
	}
	return value.Map(fields).Marked(whole.marks())
}

func (r *run) key(t *Template) value.Value {
	if t.leaf == nil {
		return t.fixed
	}
	return r.text(t.leaf)
}
