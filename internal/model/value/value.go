// Package value is the data that flows through a stack: JSON, plus unknowns, secrets and origins.
package value

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/platc/platc/internal/model/addr"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	KindString
	KindList
	KindMap
	// KindUnknown is a value that exists only after something is applied.
	KindUnknown
	// KindResource is a map of outputs that, sent whole, is a reference to its resource.
	KindResource
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "integer", "number", "string", "list", "map", "unknown", "resource"}[k]
}

// Value is immutable. The zero Value is null.
type Value struct {
	kind  Kind
	open  bool
	plain bool
	// vouched is explained in special.go.
	vouched bool
	bits    uint64
	text    string // a string, or the spelling of a number or boolean
	of      *Type  // what an unknown may turn out to be
	items   []Value
	fields  map[string]Value
	marks   Marks
	// implied is explained in implied.go.
	implied map[string]Value
}

// Marks travel with a value into everything that is made from it.
type Marks struct {
	Secret bool
	// Sources are the resource instances and lookups that the value came from, sorted.
	Sources []addr.Address
}

// Union joins two sets of marks.
func (m Marks) Union(other Marks) Marks {
	m.Secret = m.Secret || other.Secret
	switch {
	case len(m.Sources) == 0:
		m.Sources = other.Sources
	case len(other.Sources) > 0 && !slices.Equal(m.Sources, other.Sources):
		m.Sources = distinct(slices.Concat(m.Sources, other.Sources))
	}
	return m
}

func distinct(sources []addr.Address) []addr.Address {
	slices.SortFunc(sources, addr.Compare)
	return slices.Compact(sources)
}

// MaxInt is the largest integer that survives the engine, which carries numbers as float64.
const MaxInt = 1 << 53

// Null is the null value.
func Null() Value { return Value{} }

// Unknown is a value that is known only after apply.
func Unknown() Value { return Value{kind: KindUnknown} }

// Bool makes a boolean.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, bits: 1}
	}
	return Value{kind: KindBool}
}

// Int makes an integer.
func Int(i int64) Value { return Value{kind: KindInt, bits: uint64(i)} }

// Number makes an integer of a whole number, and a float of any other.
func Number(f float64) Value {
	if f == math.Trunc(f) && math.Abs(f) <= MaxInt {
		return Int(int64(f))
	}
	return Value{kind: KindFloat, bits: math.Float64bits(f)}
}

// String makes a string.
func String(s string) Value { return Value{kind: KindString, text: s} }

// List makes a list, and keeps the slice.
func List(items ...Value) Value { return Value{kind: KindList, items: items} }

// Map makes a map, and keeps the argument.
func Map(fields map[string]Value) Value { return Value{kind: KindMap, fields: fields} }

// Resource makes the value of a resource from its outputs, id among them.
// ref is the backend's name for it.
func Resource(ref string, outputs map[string]Value) Value {
	return Value{kind: KindResource, text: ref, fields: outputs}
}

// Opened is the map or resource with every missing field unknown rather than absent.
func (v Value) Opened() Value {
	v.open = true
	return v
}

// IsOpen reports whether missing fields are unknown.
func (v Value) IsOpen() bool { return v.open }

// Spelled records that the scalar was written without quotes, and how.
func (v Value) Spelled(source string) Value {
	v.text, v.plain = source, true
	return v
}

// Spelling is the source text of a scalar that was written without quotes.
func (v Value) Spelling() (string, bool) { return v.text, v.plain }

// Kind is the value's type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether the value is null.
func (v Value) IsNull() bool { return v.kind == KindNull }

// AsBool is false for anything but true.
func (v Value) AsBool() bool { return v.kind == KindBool && v.bits == 1 }

// AsInt is the value of an integer.
func (v Value) AsInt() int64 { return int64(v.bits) }

// AsFloat is the value of an integer or a float.
func (v Value) AsFloat() float64 {
	if v.kind == KindInt {
		return float64(v.AsInt())
	}
	return math.Float64frombits(v.bits)
}

// Ref is the backend's name for a resource.
func (v Value) Ref() string { return v.text }

// Text is a scalar as it reads inside longer text, secret or not. It is empty for other kinds.
func (v Value) Text() string {
	switch {
	case v.kind == KindString || v.plain:
		return v.text
	case v.kind == KindBool:
		return strconv.FormatBool(v.AsBool())
	case v.kind == KindInt:
		return strconv.FormatInt(v.AsInt(), 10)
	case v.kind == KindFloat:
		return strconv.FormatFloat(v.AsFloat(), 'f', -1, 64)
	}
	return ""
}

// Len counts the items of a list or the fields of a map.
func (v Value) Len() int { return len(v.items) + len(v.fields) }

// Items are the items of a list, each with the list's marks.
func (v Value) Items() []Value {
	items := make([]Value, len(v.items))
	for i := range items {
		items[i] = v.Item(i)
	}
	return items
}

// Item is one item of a list, with the list's marks.
func (v Value) Item(i int) Value { return v.items[i].Marked(v.marks) }

// Keys are the keys of a map or resource in byte order.
func (v Value) Keys() []string { return slices.Sorted(maps.Keys(v.fields)) }

// Unordered visits the fields of a map or resource in no fixed order, each with only its own marks.
// Unlike Keys it does not allocate. Whoever makes output of it must sort.
func (v Value) Unordered() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for key, field := range v.fields {
			if !yield(key, field) {
				return
			}
		}
	}
}

// UnknownParts are the items or fields that are themselves unknown, in no fixed order and without the marks of the whole.
func (v Value) UnknownParts() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := range v.items {
			if v.items[i].kind == KindUnknown && !yield(v.items[i]) {
				return
			}
		}
		for _, field := range v.fields {
			if field.kind == KindUnknown && !yield(field) {
				return
			}
		}
	}
}

// Field is one field of a map or resource, with the map's marks. Every field of an unknown is unknown.
func (v Value) Field(key string) (Value, bool) {
	field, ok := v.fields[key]
	if !ok && (v.open || v.kind == KindUnknown) {
		field, ok = Unknown(), true
	}
	return field.Marked(v.marks), ok
}

// Get is Field, with null for a missing field.
func (v Value) Get(key string) Value {
	field, _ := v.Field(key)
	return field
}

// Marks are the marks on the value itself, without those of its parts.
func (v Value) Marks() Marks { return v.marks }

// Marked is the value with these marks added.
func (v Value) Marked(marks Marks) Value {
	v.marks = v.marks.Union(marks)
	return v
}

// Unmarked is the value without its own marks. Its parts keep theirs.
func (v Value) Unmarked() Value {
	v.marks = Marks{}
	return v
}

// Detached is the value without the sources of any of its parts, which mean nothing in another stack. Secrets stay secret.
func (v Value) Detached() Value {
	v.marks.Sources = nil
	return v.rebuilt(func(_ Segment, part Value) Value { return part.Detached() })
}

// Secret is the value marked secret.
func (v Value) Secret() Value { return v.Marked(Marks{Secret: true}) }

// IsSecret reports whether the value as a whole is secret.
func (v Value) IsSecret() bool { return v.marks.Secret }

// AllMarks joins the marks of the value and of all its parts.
func (v Value) AllMarks() Marks {
	var all Marks
	v.walk(func(part Value) {
		all.Secret = all.Secret || part.marks.Secret
		all.Sources = append(all.Sources, part.marks.Sources...)
	})
	all.Sources = distinct(all.Sources)
	return all
}

// Known reports whether the value and all its parts are known.
func (v Value) Known() bool {
	known := true
	v.walk(func(part Value) { known = known && part.kind != KindUnknown && !part.open })
	return known
}

func (v Value) walk(visit func(Value)) {
	visit(v)
	for _, item := range v.items {
		item.walk(visit)
	}
	for _, field := range v.fields {
		field.walk(visit)
	}
}

// Equal compares data and ignores marks and spelling. An unknown equals nothing.
func (v Value) Equal(other Value) bool {
	if v.kind != other.kind {
		return false
	}
	switch v.kind {
	case KindUnknown:
		return false
	case KindString, KindResource:
		return v.text == other.text
	case KindList:
		return slices.EqualFunc(v.items, other.items, Value.Equal)
	case KindMap:
		return maps.EqualFunc(v.fields, other.fields, Value.Equal)
	default:
		return v.bits == other.bits
	}
}
