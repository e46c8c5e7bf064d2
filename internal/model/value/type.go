package value

// Kinds is a set of the kinds that a known value can have.
type Kinds uint16

// Sets of kinds. A resource is among the Maps, since an expression reads it as one.
const (
	Nulls     Kinds = 1 << KindNull
	Bools     Kinds = 1 << KindBool
	Ints      Kinds = 1 << KindInt
	Strings   Kinds = 1 << KindString
	Lists     Kinds = 1 << KindList
	PlainMaps Kinds = 1 << KindMap
	Resources Kinds = 1 << KindResource
	Numbers         = Ints | 1<<KindFloat
	Maps            = PlainMaps | Resources
	Scalars         = Bools | Numbers | Strings
)

// Any reports whether the two sets share a kind.
func (k Kinds) Any(of Kinds) bool { return k&of != 0 }

// Only reports whether all but null are among the others.
func (k Kinds) Only(others Kinds) bool { return k&^Nulls != 0 && k&^(Nulls|others) == 0 }

// Type is what an unknown may turn out to be. It may allow too much, and never too little. A nil *Type allows anything.
type Type struct {
	Kinds Kinds
	// Optional means that it comes wrapped, as a.?b does. Only an expression has such values.
	Optional bool
	// Doubtful means that it rests on a claim that may be false, so a mistake that follows from it is only a warning.
	Doubtful bool
	// Exact means that it cannot have a field that Parts does not list.
	Exact bool
	// Parts is nil where nothing is known of its items or fields.
	Parts Parts
}

// Parts describes what is in a list or a map. It is asked step by step, since schemas are large and may hold themselves.
type Parts interface {
	// Item is the type of every item of a list, or of every value of a map.
	Item() *Type
	Field(name string) (t *Type, listed bool)
	FieldNames() []string
}

// Typed gives an unknown its type. Any other value is left as it is.
func (v Value) Typed(t *Type) Value {
	if v.kind == KindUnknown {
		v.of = t
	}
	return v
}

// Type is that of an unknown, or the narrowest that holds a known value.
func (v Value) Type() *Type {
	switch v.kind {
	case KindUnknown:
		return v.of
	case KindList, KindMap, KindResource:
		return &Type{Kinds: 1 << v.kind, Parts: partsOf{v}}
	default:
		return &Type{Kinds: 1 << v.kind}
	}
}

func isTyped(v Value) bool { return v.of != nil }

// Retyped gives each unknown in the value the type that change makes of its own.
func (v Value) Retyped(change func(*Type) *Type) Value {
	if !v.Holds(isTyped) {
		return v
	}
	return v.Rewritten(func(part Value) Value { return part.Typed(change(part.of)) })
}

// Declared gives each unknown in the value the type that t has in its place.
func (v Value) Declared(t *Type) Value {
	if v.Known() {
		return v
	}
	return v.Typed(t).Rebuilt(func(at Segment, part Value) Value { return part.Declared(t.part(at)) })
}

type partsOf struct{ whole Value }

func (p partsOf) Item() *Type {
	if p.whole.open || p.whole.Len() == 0 {
		return nil
	}
	all := &Type{}
	for _, item := range p.whole.items {
		all = all.Or(item.Type())
	}
	for _, field := range p.whole.fields {
		all = all.Or(field.Type())
	}
	return all
}

func (p partsOf) Field(name string) (*Type, bool) {
	if field, ok := p.whole.Field(name); ok {
		return field.Type(), true
	}
	return nil, p.whole.IsSecret() // The keys of a secret are not to be listed.
}

func (p partsOf) FieldNames() []string { return p.whole.Keys() }

// ContainerOf is the type of a list or map whose parts all have one type.
func ContainerOf(kinds Kinds, item *Type) *Type {
	if item != nil && item.Optional {
		item = nil // Whether it is still wrapped depends on whether the container has left its expression.
	}
	return &Type{Kinds: kinds, Parts: alike{item}}
}

type alike struct{ item *Type }

func (a alike) Item() *Type                { return a.item }
func (a alike) Field(string) (*Type, bool) { return a.item, true }
func (a alike) FieldNames() []string       { return nil }

func (t *Type) edited(edit func(*Type)) *Type {
	if t == nil {
		return nil
	}
	changed := *t
	edit(&changed)
	return &changed
}

// OrNull is the type that also allows null.
func (t *Type) OrNull() *Type { return t.edited(func(t *Type) { t.Kinds |= Nulls }) }

// Doubted is the type, marked Doubtful.
func (t *Type) Doubted() *Type { return t.edited(func(t *Type) { t.Doubtful = true }) }

// AsOptional is the type, wrapped or unwrapped.
func (t *Type) AsOptional(optional bool) *Type {
	return t.edited(func(t *Type) { t.Optional = optional })
}

// MayBeNull is true unless the type rules that out. An absent optional leaves an expression as null.
func (t *Type) MayBeNull() bool { return t == nil || t.Optional || t.Kinds.Any(Nulls) }

// Or is the type of a value that has one of the two.
func (t *Type) Or(other *Type) *Type {
	if t == nil || other == nil || t.Optional != other.Optional {
		return nil
	}
	both := &Type{Kinds: t.Kinds | other.Kinds, Optional: t.Optional, Doubtful: t.Doubtful || other.Doubtful}
	if !t.Kinds.Any(Lists | Maps) {
		both.Parts, both.Exact = other.Parts, other.Exact
	} else if !other.Kinds.Any(Lists | Maps) {
		both.Parts, both.Exact = t.Parts, t.Exact
	}
	return both
}

// Item is the type of every item of a list, or of every value of a map.
func (t *Type) Item() *Type {
	if t == nil || t.Parts == nil {
		return nil
	}
	return t.passedOn(t.Parts.Item())
}

// Field is the type of one field of a map. listed is false only if the type lists its fields, and not this one.
func (t *Type) Field(name string) (field *Type, listed bool) {
	if t == nil || t.Parts == nil || !t.Kinds.Any(Maps) || t.Kinds.Any(Lists) {
		return nil, true
	}
	field, listed = t.Parts.Field(name)
	return t.passedOn(field), listed
}

func (t *Type) passedOn(part *Type) *Type {
	if t.Doubtful {
		return part.Doubted()
	}
	return part
}

func (t *Type) part(at Segment) *Type {
	if !at.IsIndex {
		field, _ := t.Field(at.Key)
		return field
	}
	if t == nil || t.Kinds.Any(Maps) {
		return nil
	}
	return t.Item()
}
