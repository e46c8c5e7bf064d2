package rules

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// GetsFreshName reports whether a new object of a Terraform provider gets a name of its own, so that it can stand
// beside the one that it replaces. The bridge makes up a `name` that is not given, and a provider completes a prefix.
// All else is replaced as Terraform does it, by deleting first: the two might be one thing, such as a grant.
func GetsFreshName(inputs *shape.Type, properties value.Value) bool {
	madeUp := func(name string) bool {
		field, _ := inputs.Field(name)
		return field.Resolved() != nil && field.Resolved().Kind == shape.String && properties.Get(name).IsNull()
	}
	return madeUp("name") || slices.ContainsFunc(properties.Keys(), func(key string) bool {
		name, isPrefix := strings.CutSuffix(key, "Prefix")
		return isPrefix && madeUp(name)
	})
}

// KeepsValue reports whether a property is sure to get from source what it had. now has its marks, and was is as recorded.
func KeepsValue(was, now value.Value, source addr.Address) bool {
	reads, keeps := false, true
	now.Visit(func(path value.Path, part value.Value) bool {
		if !slices.Contains(part.Marks().Sources, source) {
			return true
		}
		before, _ := was.At(path)
		reads, keeps = true, keeps && Unchanged(before, part)
		return false
	})
	return reads && keeps
}

// Unchanged reports whether a value is sure to be as it was. A reference is not: it follows its resource to a new object.
func Unchanged(was, now value.Value) bool {
	return now.Known() && now.Equal(was) && !HoldsReference(now)
}

// HoldsReference reports whether any part of a value is a whole resource.
func HoldsReference(v value.Value) bool {
	return v.Holds(func(part value.Value) bool { return part.Kind() == value.KindResource })
}

// Overlaps reports whether a pattern of ignoreChanges names the path, something around it or something inside it.
func Overlaps(pattern string, path value.Path) bool {
	parsed, err := value.ParsePath(pattern)
	for i := range min(len(parsed), len(path)) {
		if parsed[i] != path[i] && parsed[i].Key != "*" {
			return false
		}
	}
	return err == nil
}

// Ignored reports whether any of the patterns overlaps any of the paths.
func Ignored(patterns []string, paths ...value.Path) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(paths, func(path value.Path) bool { return Overlaps(pattern, path) })
	})
}

// Covered reports whether any of the patterns names the path, or something around it.
func Covered(patterns []string, path value.Path) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		parsed, _ := value.ParsePath(pattern)
		return len(parsed) <= len(path) && Overlaps(pattern, path)
	})
}

// KnownPartDiffers reports whether a value is sure to differ from what it was, whatever its unknown parts prove to be.
func KnownPartDiffers(was, now value.Value) bool {
	switch kind := now.Kind(); {
	case now.Known():
		return !now.Unmarked().Equal(was.Unmarked())
	case kind == value.KindMap && was.Kind() == kind:
		return slices.ContainsFunc(now.Keys(), func(key string) bool { return KnownPartDiffers(was.Get(key), now.Get(key)) })
	case kind == value.KindList && was.Kind() == kind:
		// An unknown item may prove null and be left out, so only the items before it are in their places.
		for i := 0; i < min(was.Len(), now.Len()) && now.Item(i).Known(); i++ {
			if KnownPartDiffers(was.Item(i), now.Item(i)) {
				return true
			}
		}
		return false
	default:
		return false
	}
}
