package pulumi

import (
	"maps"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// pairwise rebuilds a value, with each leaf replaced by what pick makes of it and of the part of
// guide at the same place. given is false where guide has nothing there.
func pairwise(v, guide value.Value, given bool, pick func(leaf, guide value.Value, given bool) value.Value) value.Value {
	if v.IsSecret() || guide.IsSecret() || given && v.Kind() != guide.Kind() {
		return pick(v, guide, given)
	}
	switch v.Kind() {
	case value.KindMap:
		fields := maps.Collect(v.Unordered())
		for key, field := range fields {
			part, ok := guide.Field(key)
			fields[key] = pairwise(field, part, ok, pick)
		}
		return value.Map(fields)
	case value.KindList:
		items := v.Items()
		for i := range items {
			part, ok := guide.At(value.Path{}.Nth(i))
			items[i] = pairwise(items[i], part, ok, pick)
		}
		return value.List(items...)
	default:
		return pick(v, guide, given)
	}
}

// conceal marks secret whatever is secret in the program's properties.
func conceal(v, sent value.Value) value.Value {
	return pairwise(v, sent, true, func(leaf, guide value.Value, _ bool) value.Value {
		// What is absent has no part to hide. Marked for one secret, it would make all the properties beside it look secret.
		return leaf.Marked(value.Marks{Secret: guide.IsSecret() || !leaf.IsNull() && guide.AllMarks().Secret})
	})
}

// fromProgram is conceal. Where the engine has blinded secrets, it takes them from the program's properties.
func fromProgram(v, sent value.Value, blinded bool) value.Value {
	v = pairwise(conceal(v, sent), sent, true, func(leaf, guide value.Value, given bool) value.Value {
		if blinded && given && leaf.IsSecret() {
			return guide.Secret()
		}
		return leaf
	})
	return property.Narrow(v, sent)
}

// withFound adds the paths at which a provider found the object to differ from unchanged properties. What the program
// does not give is not always removed: the provider may compute it, as it does the sum of own and default tags.
func withFound(before, after, recorded, planned value.Value, changed []value.Path) (_, _ value.Value) {
	had, given := before, after
	for _, path := range changed {
		if !agreeAt(had, given, wholeList(path)) {
			continue
		}
		was, _ := recorded.At(path)
		next, _ := planned.At(path)
		if now, _ := given.At(path); now.IsNull() && !next.IsNull() {
			if !next.Known() {
				continue
			}
			after = after.With(path, next)
		}
		if !was.IsNull() {
			before = before.With(path, was)
		}
	}
	return before, after
}

// wholeList cuts a path short at its first list, whose items may have shifted.
func wholeList(path value.Path) value.Path {
	if item := slices.IndexFunc(path, func(s value.Segment) bool { return s.IsIndex }); item >= 0 {
		return path[:item]
	}
	return path
}

func agreeAt(a, b value.Value, path value.Path) bool {
	first, _ := a.At(path)
	second, _ := b.At(path)
	return first.Equal(second)
}

// withoutMadeUp shows as unknown the text that a provider makes up anew for a replacement, such as a
// name with a random suffix: the apply will make up another.
func withoutMadeUp(before, after, sent value.Value) value.Value {
	var walk func(path value.Path, v value.Value)
	walk = func(path value.Path, v value.Value) {
		if v.Kind() == value.KindMap {
			for _, key := range v.Keys() {
				walk(path.Child(key), v.Get(key))
			}
			return
		}
		was, existed := before.At(path)
		if _, given := sent.At(path); !given && existed && v.Kind() == value.KindString && !v.Equal(was) {
			after = after.With(path, value.Unknown().Marked(v.Marks()))
		}
	}
	walk(nil, after)
	return after
}

// onlyRepeated makes unknown each part in which two previews of one object differ.
func onlyRepeated(first, second value.Value) value.Value {
	bare, other := first.Unmarked(), second.Unmarked()
	switch kind := first.Kind(); {
	case first.Equal(second):
		return first
	case kind == value.KindMap && second.Kind() == kind && slices.Equal(first.Keys(), second.Keys()):
		fields := map[string]value.Value{}
		for key, field := range bare.Unordered() {
			fields[key] = onlyRepeated(field, other.Get(key))
		}
		return value.Map(fields).Marked(first.Marks())
	case kind == value.KindList && second.Kind() == kind && first.Len() == second.Len():
		items := bare.Items()
		for i := range items {
			items[i] = onlyRepeated(items[i], other.Item(i))
		}
		return value.List(items...).Marked(first.Marks())
	default:
		return value.Unknown().Marked(first.AllMarks())
	}
}

// withoutUntouched leaves out the properties that an import read, that the program does not give, and that
// the provider will not change. They would read as being removed. Without changed paths, nobody can tell.
func withoutUntouched(read, given value.Value, changed []value.Path) value.Value {
	for _, key := range read.Keys() {
		path := value.Path{}.Child(key)
		_, isGiven := given.Field(key)
		if !isGiven && len(changed) > 0 && !slices.ContainsFunc(changed, func(p value.Path) bool { return len(p) == 0 || p[0] == path[0] }) {
			read = read.Without(path)
		}
	}
	return read
}

// withUnknownDefaults shows as unknown what an object had and is not given now. A provider whose
// config is unknown has not filled in its defaults, so nobody can tell yet whether those go.
func withUnknownDefaults(before, after value.Value) value.Value {
	if before.Kind() != value.KindMap || after.Kind() != value.KindMap {
		return after
	}
	for _, key := range before.Keys() {
		now, given := after.Field(key)
		if !given {
			now = value.Unknown()
		}
		after = after.With(value.Path{}.Child(key), withUnknownDefaults(before.Get(key), now))
	}
	return after
}

// onlyForeseeable makes unknown each output that is neither given nor recorded. A provider's preview
// may hold a name with a random suffix, or a version number, that the apply will not repeat.
func onlyForeseeable(outputs, sent, recorded value.Value, schema *shape.Type) value.Value {
	var sift func(v, sent, recorded value.Value, t *shape.Type) value.Value
	sift = func(v, sent, recorded value.Value, t *shape.Type) value.Value {
		bare := v.Unmarked()
		switch {
		case v.Kind() == value.KindResource && v.Ref() == sent.Ref() && sent.Kind() == value.KindResource:
			return sent.Marked(v.Marks()) // The package's own copy has the names that this preview made up.
		case v.Equal(recorded) && !rules.HoldsReference(v):
			return v
		case v.Equal(sent) && !rules.HoldsReference(v):
			// A provider that cannot ask its service yet only repeats what it was sent.
			return t.Unfinished(v)
		case v.Kind() == value.KindResource && v.Ref() == recorded.Ref() && v.Get("id").Equal(recorded.Get("id")):
			return recorded.Opened().Marked(v.Marks())
		case v.Kind() == value.KindMap:
			fields := map[string]value.Value{}
			for key, field := range bare.Unordered() {
				fieldType, _ := t.Field(key)
				fields[key] = sift(field, sent.Get(key), recorded.Get(key), fieldType)
			}
			return value.Map(fields).Opened().Marked(v.Marks())
		case v.Kind() == value.KindList && (v.Len() == sent.Len() || v.Len() == recorded.Len()) && v.Len() > 0:
			items := bare.Items()
			for i := range items {
				given, _ := sent.At(value.Path{}.Nth(i))
				was, _ := recorded.At(value.Path{}.Nth(i))
				items[i] = sift(items[i], given, was, t.Item())
			}
			return value.List(items...).Marked(v.Marks())
		default:
			return value.Unknown().Marked(v.AllMarks())
		}
	}
	fields := maps.Collect(outputs.Unordered())
	for key, field := range fields {
		if key != "id" {
			fieldType, _ := schema.Field(key)
			fields[key] = sift(field, sent.Get(key), recorded.Get(key), fieldType)
		}
	}
	return value.Resource(outputs.Ref(), fields)
}

// fulfils reports whether a value is what was previewed, wherever the preview knew it.
func fulfils(actual, previewed value.Value) bool {
	switch {
	case previewed.Kind() == value.KindUnknown || previewed.IsOpen():
		return true
	case previewed.Kind() == value.KindMap && actual.Kind() == value.KindMap:
		for key := range actual.Unordered() {
			if _, ok := previewed.Field(key); !ok {
				return false
			}
		}
		for key, field := range previewed.Unordered() {
			if !fulfils(actual.Get(key), field) {
				return false
			}
		}
		return true
	case previewed.Kind() == value.KindList && actual.Kind() == value.KindList:
		if actual.Len() != previewed.Len() {
			return !previewed.Known() // an unknown item may turn out to be null, and be left out
		}
		for i, item := range previewed.Items() {
			if !fulfils(actual.Item(i), item) {
				return false
			}
		}
		return true
	default:
		return actual.Equal(previewed)
	}
}
