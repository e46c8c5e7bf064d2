package rules

// The engine's steps hold properties as a provider has filled them in. These functions make of them
// what a reviewer should see: secrets marked, and nothing shown as sure that the apply may do otherwise.

import (
	"maps"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// pairwise rebuilds a value, with each leaf replaced by what pick makes of it and of the part of
// guide at the same place. given is false where guide has nothing there.
func pairwise(v, guide value.Value, given bool, pick func(leaf, guide value.Value, given bool) value.Value) value.Value {
	if v.IsSecret() || guide.IsSecret() || given && v.Kind() != guide.Kind() {
		return pick(v, guide, given)
	}
	if v.Kind() != value.KindMap && v.Kind() != value.KindList {
		return pick(v, guide, given)
	}
	return v.Rebuilt(func(at value.Segment, part value.Value) value.Value {
		same, ok := guide.At(value.Path{at})
		return pairwise(part, same, ok, pick)
	})
}

// Conceal marks secret whatever is secret in the program's properties.
func Conceal(v, sent value.Value) value.Value {
	return pairwise(v, sent, true, func(leaf, guide value.Value, _ bool) value.Value {
		// What is absent has no part to hide. Marked for one secret, it would make all the properties beside it look secret.
		return leaf.Marked(value.Marks{Secret: guide.IsSecret() || !leaf.IsNull() && guide.AllMarks().Secret})
	})
}

// FromProgram is Conceal. Where the engine has blinded secrets, it takes them from the program's properties.
func FromProgram(v, sent value.Value, blinded bool) value.Value {
	v = pairwise(Conceal(v, sent), sent, true, func(leaf, guide value.Value, given bool) value.Value {
		if blinded && given && leaf.IsSecret() {
			return guide.Secret()
		}
		return leaf
	})
	return property.Narrow(v, sent)
}

// WithFound adds the paths at which a provider found the object to differ from unchanged properties. What the program
// does not give is not always removed: the provider may compute it, as it does the sum of own and default tags.
func WithFound(before, after, recorded, planned value.Value, changed []value.Path) (_, _ value.Value) {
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

// WithoutMadeUp shows as unknown the text that a provider makes up anew for a replacement, such as a
// name with a random suffix: the apply will make up another.
func WithoutMadeUp(before, after, sent value.Value) value.Value {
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

// OnlyRepeated makes unknown each part in which two previews of one object differ.
func OnlyRepeated(first, second value.Value) value.Value {
	kind := first.Kind()
	switch {
	case first.Equal(second):
		return first
	case (kind == value.KindMap || kind == value.KindList) && second.Kind() == kind && first.Len() == second.Len() && slices.Equal(first.Keys(), second.Keys()):
		return first.Rebuilt(func(at value.Segment, part value.Value) value.Value {
			return OnlyRepeated(part, second.Unmarked().Part(at))
		})
	default:
		return value.Unknown().Marked(first.AllMarks())
	}
}

// WithoutUntouched leaves out the properties that an import read, that the program does not give, and that
// the provider will not change. They would read as being removed. Without changed paths, nobody can tell.
func WithoutUntouched(read, given value.Value, changed []value.Path) value.Value {
	for _, key := range read.Keys() {
		path := value.Path{}.Child(key)
		_, isGiven := given.Field(key)
		if !isGiven && len(changed) > 0 && !slices.ContainsFunc(changed, func(p value.Path) bool { return len(p) == 0 || p[0] == path[0] }) {
			read = read.Without(path)
		}
	}
	return read
}

// WithUnknownDefaults shows as unknown what an object had and is not given now. A provider whose
// config is unknown has not filled in its defaults, so nobody can tell yet whether those go.
func WithUnknownDefaults(before, after value.Value) value.Value {
	if before.Kind() != value.KindMap || after.Kind() != value.KindMap {
		return after
	}
	for _, key := range before.Keys() {
		now, given := after.Field(key)
		if !given {
			now = value.Unknown()
		}
		after = after.With(value.Path{}.Child(key), WithUnknownDefaults(before.Get(key), now))
	}
	return after
}

// OnlyForeseeable makes unknown each output that is neither given nor recorded. A provider's preview
// may hold a name with a random suffix, or a version number, that the apply will not repeat.
func OnlyForeseeable(outputs, sent, recorded value.Value, schema *shape.Type) value.Value {
	var sift func(v, sent, recorded value.Value, t *shape.Type) value.Value
	sift = func(v, sent, recorded value.Value, t *shape.Type) value.Value {
		switch {
		case v.Kind() == value.KindResource && v.Ref() == sent.Ref() && sent.Kind() == value.KindResource:
			return sent.Marked(v.Marks()) // The package's own copy has the names that this preview made up.
		case v.Equal(recorded) && !HoldsReference(v):
			return v
		case v.Equal(sent) && !HoldsReference(v):
			// A provider that cannot ask its service yet only repeats what it was sent.
			return t.Unfinished(v)
		case v.Kind() == value.KindResource && v.Ref() == recorded.Ref() && v.Get("id").Equal(recorded.Get("id")):
			return recorded.Opened().Marked(v.Marks())
		case v.Kind() == value.KindMap:
			return v.Rebuilt(func(at value.Segment, field value.Value) value.Value {
				fieldType, _ := t.Field(at.Key)
				return sift(field, sent.Get(at.Key), recorded.Get(at.Key), fieldType)
			}).Opened()
		case v.Kind() == value.KindList && (v.Len() == sent.Len() || v.Len() == recorded.Len()) && v.Len() > 0:
			return v.Rebuilt(func(at value.Segment, item value.Value) value.Value {
				return sift(item, sent.Part(at), recorded.Part(at), t.Item())
			})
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

// Fulfils reports whether a value is what was previewed, wherever the preview knew it.
func Fulfils(actual, previewed value.Value) bool {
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
			if !Fulfils(actual.Get(key), field) {
				return false
			}
		}
		return true
	case previewed.Kind() == value.KindList && actual.Kind() == value.KindList:
		if actual.Len() != previewed.Len() {
			return !previewed.Known() // an unknown item may turn out to be null, and be left out
		}
		for i, item := range previewed.Items() {
			if !Fulfils(actual.Item(i), item) {
				return false
			}
		}
		return true
	default:
		return actual.Equal(previewed)
	}
}

// WithoutDefaults is what a program gave of an object's visible inputs, going by the provider's notes among all of them.
func WithoutDefaults(all, visible value.Value) value.Value {
	for _, key := range all.Get("__defaults").Items() {
		visible = visible.Without(value.Path{}.Child(key.Text()))
	}
	if visible.Get("metadata").Get("annotations").Get("pulumi.com/autonamed").Text() == "true" {
		visible = visible.Without(value.Path{{Key: "metadata"}, {Key: "name"}})
	}
	return visible
}
