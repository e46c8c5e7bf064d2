package value

import "iter"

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
