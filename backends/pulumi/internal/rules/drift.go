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

// withoutRespelt takes back the inputs that a refresh has only put in the provider's own words, as it may
// sort the keys of a JSON policy. The output of the same name tells that the object is as it was.
func withoutRespelt(inputs, refreshed, was, now value.Value) value.Value {
	for _, key := range inputs.Keys() {
		if output := was.Get(key); !output.IsNull() && output.Equal(now.Get(key)) {
			refreshed = refreshed.With(value.Path{}.Child(key), inputs.Get(key))
		}
	}
	return refreshed
}

// echoed is the part of the outputs that the inputs set. The rest, such as a status, moves by itself.
func echoed(inputs, outputs value.Value) value.Value {
	if inputs.Kind() != value.KindMap || outputs.Kind() != value.KindMap {
		return outputs.Marked(inputs.Marks())
	}
	fields := map[string]value.Value{}
	for _, key := range inputs.Keys() {
		if output, ok := outputs.Field(key); ok {
			fields[key] = echoed(inputs.Get(key), output)
		}
	}
	return value.Map(fields)
}

// Properties are an object's inputs and outputs.
type Properties struct{ Inputs, Outputs value.Value }

// Drift compares an object as it is recorded with what its provider has read now. differing are the paths at which the
// provider finds that it departs from its properties. The two results are equal if nothing has changed that matters.
func Drift(was, now Properties, differing []value.Path) (before, after value.Value) {
	now.Outputs = EmptyAsBefore(was.Outputs, now.Outputs)
	before, after = was.Inputs, withoutRespelt(was.Inputs, EmptyAsBefore(was.Inputs, now.Inputs), was.Outputs, now.Outputs)
	if before.Equal(after) {
		// Some providers leave the inputs alone, and tell only in the outputs.
		before, after = echoed(before, was.Outputs), echoed(after, now.Outputs)
	}
	// Where the properties tell of no change, as for an added tag, the outputs are shown.
	for _, path := range differing {
		if path = wholeList(path); len(path) > 0 && agreeAt(before, after, path) && !agreeAt(was.Outputs, now.Outputs, path) {
			at := []value.Path{path}
			before, after = Conceal(Assign(before, Current(was.Outputs, at)), before), Conceal(Assign(after, Current(now.Outputs, at)), after)
		}
	}
	return before, EmptyAsBefore(before, after)
}
