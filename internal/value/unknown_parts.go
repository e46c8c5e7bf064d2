package value

import "iter"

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
