package shape

import (
	"slices"

	"github.com/platc/platc/internal/model/value"
)

// Defaults says which of a schema's defaults an object is sent. Some providers leave them to the SDKs that are
// generated from the schema, so an object that was made without them has others, and must not be changed by them now.
type Defaults struct {
	// All is for an object that has been sent them from its start.
	All bool
	// Had are the properties that it has. A default that it has already is sent in any case, or it would be taken away.
	Had value.Value
	// Env gives an environment variable. Without it, no default is sent.
	Env func(string) string
}

// HasDefaults reports whether the inputs of a resource have a default at any depth.
func (t *Type) HasDefaults() bool { return t != nil && t.defaulted }

func (t *Type) findDefaults(seen map[*Type]bool) bool {
	if t != nil && (t.Default != nil || len(t.Environment) > 0) {
		return true
	}
	if t = t.Resolved(); t == nil || seen[t] {
		return false
	}
	seen[t] = true
	for _, field := range t.Fields {
		if field.findDefaults(seen) {
			return true
		}
	}
	return t.Elem.findDefaults(seen) || slices.ContainsFunc(t.Options, func(option *Type) bool { return option.findDefaults(seen) })
}

// Fill adds the defaults to each object that the value has. Like an SDK, it makes no object for their sake.
func (d Defaults) Fill(t *Type, v value.Value) value.Value {
	if !t.HasDefaults() || d.Env == nil {
		return v
	}
	return d.fill(t, v, d.Had)
}

func (d Defaults) fill(t *Type, v, had value.Value) value.Value {
	if t = t.memberFor(v); t == nil || v.IsOpen() {
		return v
	}
	v = v.Rebuilt(func(at value.Segment, part value.Value) value.Value {
		inner := t.Elem
		if t.Kind == Object {
			inner = t.Fields[at.Key]
		}
		return d.fill(inner, part, had.Part(at))
	})
	var changes map[string]value.Value
	for name, field := range t.Fields {
		// A null that is written out says that nothing is to be sent.
		if _, given := v.Field(name); !given && field != nil && v.Kind() == value.KindMap {
			if fallback, ok := d.of(field, had.Get(name)); ok {
				changes = put(changes, name, fallback.Marked(value.Marks{Secret: field.IsSecret()}))
			}
		}
	}
	if changes == nil {
		return v
	}
	return v.WithFields(changes)
}

// memberFor is the definition that a list or map has. It is nil in a union of which no member, or several, would take it.
func (t *Type) memberFor(v value.Value) (found *Type) {
	if v.Kind() != value.KindList && v.Kind() != value.KindMap {
		return nil
	}
	if !t.isUnion() {
		return t.Resolved()
	}
	for _, member := range t.members() {
		if member.kind() == Any || len(member.fit(v, scope{}).problems) > 0 {
			continue
		}
		if found != nil {
			return nil
		}
		found = member.Resolved()
	}
	return found
}

// of gives the first of the field's variables that is set and fits, or else its constant default.
func (d Defaults) of(field *Type, had value.Value) (_ value.Value, send bool) {
	fallback := value.From(field.Default)
	for _, name := range field.Environment {
		if text := d.Env(name); text != "" {
			if fitted := field.fit(environmental(field, text), scope{produced: true}); len(fitted.problems) == 0 {
				fallback = fitted.value
				break
			}
		}
	}
	return fallback, !fallback.IsNull() && (d.All || had.Equal(fallback))
}

// environmental reads 1 and 0 as SDKs do for a boolean.
func environmental(field *Type, text string) value.Value {
	if field.kind() == Boolean && (text == "1" || text == "0") {
		return value.Bool(text == "1")
	}
	return value.String(text)
}
