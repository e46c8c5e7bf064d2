package rules

import "github.com/platc/platc/internal/model/value"

func isEmpty(v value.Value) bool {
	return v.IsNull() || v.Len() == 0 && (v.Kind() == value.KindList || v.Kind() == value.KindMap)
}

// EmptyAsBefore gives what a provider has read, with each part that was empty and still is written as it was.
// Terraform's providers do not tell an empty list or map from an absent one.
func EmptyAsBefore(was, now value.Value) value.Value {
	if isEmpty(was) && isEmpty(now) {
		return was
	}
	if was.Kind() != now.Kind() {
		return now
	}
	now = now.Rebuilt(func(at value.Segment, part value.Value) value.Value {
		return EmptyAsBefore(was.Unmarked().Part(at), part)
	})
	if now.Kind() != value.KindMap {
		return now
	}
	for _, key := range append(was.Keys(), now.Keys()...) {
		before, had := was.Unmarked().Field(key)
		switch path := (value.Path{{Key: key}}); {
		case !isEmpty(before) || !isEmpty(now.Get(key)):
		case had:
			now = now.With(path, before)
		default:
			now = now.Without(path)
		}
	}
	return now
}

// Sample picks a few entries to read, so as to learn whether a provider finds them. It takes as many types as it can,
// since some are found wherever the provider looks, as an IAM role is in any region.
func Sample[T any](entries []T, typeOf func(T) string) []T {
	const least, most = 3, 12
	var firsts, others []T
	seen := map[string]bool{}
	for _, entry := range entries {
		if seen[typeOf(entry)] {
			others = append(others, entry)
		} else {
			firsts, seen[typeOf(entry)] = append(firsts, entry), true
		}
	}
	return append(firsts, others...)[:min(max(len(firsts), least), most, len(entries))]
}

// Pinned names a setting of a provider that changes, and whose old value an object has taken as its own.
// The AWS provider does that with `region`: it still finds the object, in the old region, and plans nothing.
func Pinned(before, after, inputs, outputs value.Value) string {
	for _, key := range before.Keys() {
		was, now := before.Get(key), after.Get(key)
		if was.Kind() == value.KindString && now.Kind() == value.KindString && !now.Equal(was) && inputs.Get(key).IsNull() && outputs.Get(key).Equal(was) {
			return key
		}
	}
	return ""
}
