package shape

import (
	"maps"
	"slices"

	"github.com/platc/platc/internal/model/value"
)

// Kind is the sort of a Type.
type Kind string

// The kinds of type.
const (
	Any     Kind = ""
	String  Kind = "string"
	Boolean Kind = "boolean"
	Integer Kind = "integer"
	Number  Kind = "number"
	List    Kind = "list"
	Map     Kind = "map"
	Object  Kind = "object"
	Union   Kind = "union"
	// Reference is a whole resource, sent as a resource reference.
	Reference Kind = "resource"
)

// Type describes a value. A nil *Type is any.
type Type struct {
	Kind Kind `json:"kind,omitempty"`
	// Ref stands for an entry of Package.Types. Secret, Const and Default still apply beside it.
	Ref string `json:"ref,omitempty"`
	// Elem is the type of a list's items or of a map's values.
	Elem *Type `json:"elem,omitempty"`
	// Fields and Required describe an object. One without Fields accepts any key.
	Fields   map[string]*Type `json:"fields,omitempty"`
	Required []string         `json:"required,omitempty"`
	// Open makes an object accept any key besides its Fields.
	Open bool `json:"open,omitempty"`
	// Options are the members of a union.
	Options []*Type `json:"options,omitempty"`
	// Enum, Const and Default hold scalars as encoding/json decodes them.
	Enum []any `json:"enum,omitempty"`
	// Const is a field's only value, which is filled in.
	Const any `json:"const,omitempty"`
	// Default is filled in for a required field. Whether an optional one is sent it is up to Defaults.
	Default any `json:"default,omitempty"`
	// Environment are the variables that come before Default.
	Environment []string `json:"environment,omitempty"`
	Secret      bool     `json:"secret,omitempty"`
	// Deprecated is what the schema says of a field that should no longer be used.
	Deprecated string `json:"deprecated,omitempty"`
	// Wants is "asset" or "archive" where the schema says so. The Kind is then Any, since providers take more than that.
	Wants string `json:"wants,omitempty"`

	named *Type
	// defaulted is HasDefaults, which Link works out.
	defaulted bool
	// refine is a further rule of a built-in type. It sees known values that already have the type.
	refine func(value.Value) (value.Value, []Problem)
}

// Resolved is the type that t stands for: its named type if it has a Ref. It is nil for a name that is not described.
func (t *Type) Resolved() *Type {
	if t != nil && t.Ref != "" {
		return t.named
	}
	return t
}

// Field is the type of one field. Where the type does not list its fields, every name is one.
func (t *Type) Field(name string) (*Type, bool) {
	switch t = t.Resolved(); {
	case t == nil || t.Kind == Any || t.Kind == Reference || t.Kind == Object && t.Fields == nil:
		return nil, true
	case t.Kind == Map:
		return t.Elem, true
	case t.Kind == Union:
		var found []*Type
		for _, option := range t.members() {
			if field, ok := option.Field(name); ok {
				found = append(found, field)
			}
		}
		if len(found) == 1 {
			return found[0], true
		}
		return nil, len(found) > 0
	}
	field, ok := t.Fields[name]
	return field, ok || t.Open
}

// FieldNames are the fields that the type lists, sorted.
func (t *Type) FieldNames() []string {
	var names []string
	for _, member := range t.members() {
		if member = member.Resolved(); member != nil {
			names = slices.AppendSeq(names, maps.Keys(member.Fields))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// members flattens unions, which may name each other in a circle. Any other type is its own one member.
func (t *Type) members() []*Type {
	if r := t.Resolved(); r != nil && r.Kind == Union && !slices.ContainsFunc(r.Options, (*Type).isUnion) {
		return r.Options
	}
	var flat, seen []*Type
	for queue := []*Type{t}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !next.isUnion() {
			flat = append(flat, next)
		} else if union := next.Resolved(); !slices.Contains(seen, union) {
			seen, queue = append(seen, union), append(queue, union.Options...)
		}
	}
	return flat
}

func (t *Type) isUnion() bool { return t.kind() == Union }

func (t *Type) kind() Kind {
	if t = t.Resolved(); t == nil {
		return Any
	}
	return t.Kind
}
