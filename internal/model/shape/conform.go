package shape

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

// Conform fits a value to the type. It converts scalars that YAML read as another type, fills in constants and
// marks what the schema calls secret. Unknowns and nulls pass. Problems are sorted by path and never quote a secret.
func (t *Type) Conform(v value.Value) (value.Value, []Problem) {
	result := t.fit(v, scope{})
	for i, problem := range result.problems {
		subject := "the value"
		if len(problem.Path) > 0 {
			subject = "`" + problem.Path.String() + "`"
		}
		result.problems[i].Message = subject + " " + problem.Message
	}
	slices.SortStableFunc(result.problems, func(a, b Problem) int {
		return strings.Compare(a.Path.String(), b.Path.String())
	})
	return result.value, result.problems
}

// scope is what a part inherits from the values around it.
type scope struct {
	secret bool
	// produced is set for what a resource or lookup gave, as opposed to what someone wrote.
	produced bool
}

type fitted struct {
	value    value.Value
	changed  bool
	problems []Problem
}

func (t *Type) fit(v value.Value, in scope) fitted {
	if v.IsNull() {
		return fitted{value: v}
	}
	marks, definition := v.Marks(), t.Resolved()
	classified := t.IsSecret()
	in.secret = in.secret || marks.Secret || classified
	in.produced = in.produced || len(marks.Sources) > 0

	result := fitted{value: v}
	if v.Kind() != value.KindUnknown {
		result = definition.fitKind(v.Unmarked(), in)
		if len(result.problems) == 0 && t != nil {
			result = t.restrict(result, in)
		}
	}
	result.value = result.value.Marked(marks)
	if classified && !marks.Secret {
		result.value, result.changed = result.value.Secret(), true
	}
	return result
}

func (t *Type) fitKind(v value.Value, in scope) fitted {
	switch kind := t.kind(); {
	case kind == Union:
		return t.fitUnion(v, in)
	case v.Kind() == value.KindList && kind == Any:
		return fitItems(nil, v, in)
	case v.Kind() == value.KindList && kind == List:
		return fitItems(t.Elem, v, in)
	case v.Kind() == value.KindMap && (kind == Any || kind == Map || kind == Object):
		return t.fitFields(v, in)
	}
	converted, ok := convert(t.kind(), v, in)
	switch {
	case !ok:
		return fitted{value: v, problems: mismatch(t, v, in.secret)}
	case inexact(converted):
		return fitted{value: v, problems: tooLarge(t)}
	}
	return fitted{value: converted, changed: converted.Kind() != v.Kind()}
}

// restrict applies what narrows a type: a constant, an enum, and the rules of the built-in types.
func (t *Type) restrict(result fitted, in scope) fitted {
	var allowed []any
	if definition := t.Resolved(); t.Const != nil {
		allowed = []any{t.Const}
	} else if definition != nil {
		allowed = definition.Enum
	}
	v := result.value
	if len(allowed) > 0 && !slices.ContainsFunc(allowed, func(one any) bool { return value.From(one).Equal(v) }) {
		choices := make([]string, len(allowed))
		for i, one := range allowed {
			choices[i] = value.From(one).Text()
		}
		word := v.Text()
		if in.secret {
			word = ""
		}
		result.problems = wrong(choose(word, choices), "cannot be %s", describe(v, in.secret))
	} else if t.refine != nil {
		result.value, result.problems = t.refine(v)
		result.changed = result.changed || result.value.Text() != v.Text()
		for i, problem := range result.problems {
			if in.secret && problem.OnKey {
				result.problems[i].Path = value.Path{{Key: value.SecretText}}
			}
		}
	}
	return result
}

func fitItems(elem *Type, v value.Value, in scope) fitted {
	result := fitted{value: v}
	var items []value.Value
	for i := range v.Len() {
		item := elem.fit(v.Item(i), in)
		result.problems = append(result.problems, within(value.Segment{Index: i, IsIndex: true}, item.problems)...)
		if item.changed {
			if items == nil {
				items = v.Items()
			}
			items[i] = item.value
		}
	}
	if items != nil {
		result.value, result.changed = value.List(items...), true
	}
	return result
}

func (t *Type) fitFields(v value.Value, in scope) fitted {
	var problems []Problem
	var changes map[string]value.Value
	closed := t.kind() == Object && t.Fields != nil
	for key, field := range v.Unordered() {
		fieldType, known := t.Field(key)
		// The keys of a secret map are as secret as its values, unless the schema names them.
		segment := value.Segment{Key: key}
		if in.secret && (!closed || !known || t.Open && fieldType == nil) {
			segment.Key = value.SecretText
		}
		if !known {
			problems = append(problems, Problem{Path: value.Path{segment}, Kind: UnknownField, OnKey: true,
				Message: "is not a known property", Help: choose(key, t.FieldNames())})
			continue
		}
		part := fieldType.fit(field, in)
		problems = append(problems, within(segment, part.problems)...)
		if part.changed {
			changes = put(changes, key, part.value)
		}
	}
	if closed {
		changes, problems = t.complete(v, changes, problems)
	}
	if changes == nil {
		return fitted{value: v, problems: problems}
	}
	return fitted{value: v.WithFields(changes), changed: true, problems: problems}
}

// complete fills in or reports the fields that an object lacks.
func (t *Type) complete(v value.Value, changes map[string]value.Value, problems []Problem) (map[string]value.Value, []Problem) {
	for name, field := range t.Fields {
		if field != nil && field.Const != nil && v.Get(name).IsNull() {
			changes = put(changes, name, value.From(field.Const))
		}
	}
	for _, name := range t.Required {
		switch field := t.Fields[name]; {
		case !v.Get(name).IsNull() || !changes[name].IsNull():
		case field != nil && field.Default != nil:
			changes = put(changes, name, value.From(field.Default).Marked(value.Marks{Secret: field.Secret}))
		case !misspelt(name, problems):
			problems = append(problems, Problem{Path: value.Path{{Key: name}}, Kind: MissingField,
				Message: "is required", Help: "add `" + name + ":` with " + field.noun()})
		}
	}
	return changes, problems
}

// misspelt reports whether a missing name was already offered for an unknown one: that is one mistake, not two.
func misspelt(name string, problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool {
		return p.Kind == UnknownField && len(p.Path) == 1 && p.Help == choose(name, []string{name})
	})
}

func put(fields map[string]value.Value, key string, field value.Value) map[string]value.Value {
	if fields == nil {
		fields = map[string]value.Value{}
	}
	fields[key] = field
	return fields
}

// fitUnion prefers a member that takes the value as it is to one that converts it.
// If none does, the problems are those of the member that came nearest.
func (t *Type) fitUnion(v value.Value, in scope) fitted {
	members := t.members()
	if len(members) == 0 {
		return (*Type)(nil).fit(v, in)
	}
	var nearest fitted
	for _, exact := range [...]bool{true, false} {
		for _, member := range members {
			if holds(member.kind(), v) != exact {
				continue
			}
			if _, ok := convert(member.kind(), v, in); !ok {
				continue
			}
			result := member.fit(v, in)
			if len(result.problems) == 0 {
				return result
			}
			if nearest.problems == nil || len(result.problems) < len(nearest.problems) {
				nearest = result
			}
		}
	}
	if nearest.problems == nil {
		return fitted{value: v, problems: mismatch(t, v, in.secret)}
	}
	return nearest
}
