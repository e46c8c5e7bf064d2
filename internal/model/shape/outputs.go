package shape

import "github.com/platc/platc/internal/model/value"

// IsSecret reports whether the schema calls a whole value of this type secret.
func (t *Type) IsSecret() bool {
	definition := t.Resolved()
	return t != nil && t.Secret || definition != nil && definition.Secret
}

// Classify marks the parts of a provider's answer that the schema calls secret. A provider need not do that itself:
// it may leave it to the SDKs that are generated from its schema.
func (t *Type) Classify(v value.Value) value.Value {
	switch {
	case t == nil || v.IsNull() || v.IsSecret():
		return v
	case t.IsSecret():
		return v.Secret()
	}
	return t.eachPart(v, (*Type).Classify)
}

// Unfinished opens each object in the value, since a provider may add fields to it: a Service that is given
// ports gains a cluster IP. A map, such as labels, stays as it is, so that it can be shown and iterated.
func (t *Type) Unfinished(v value.Value) value.Value {
	if v = t.eachPart(v, (*Type).Unfinished); v.Kind() == value.KindMap && t.kind() != Map {
		return v.Opened()
	}
	return v
}

// Item is the type of a list's items, or nil for any.
func (t *Type) Item() *Type {
	for _, member := range t.members() {
		if member.kind() == List {
			return member.Resolved().Elem
		}
	}
	return nil
}

// eachPart rebuilds a list or map from what change makes of each part and its type.
func (t *Type) eachPart(v value.Value, change func(*Type, value.Value) value.Value) value.Value {
	var elem *Type
	if v.Kind() == value.KindList {
		elem = t.Item()
	}
	return v.Rebuilt(func(at value.Segment, part value.Value) value.Value {
		if at.IsIndex {
			return change(elem, part)
		}
		fieldType, _ := t.Field(at.Key)
		return change(fieldType, part)
	})
}
