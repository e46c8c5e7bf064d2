package value

import (
	"slices"
	"strings"
)

// Misfit is an unknown that cannot turn out to have the type that its place wants.
type Misfit struct {
	Path Path
	// Have and Want name the two types, as in "a list".
	Have, Want string
	// Sure is false if it may yet fit: by being null or an empty list, or because its type is Doubtful.
	Sure bool
}

// Misfits finds those in a value. It allows for all that is converted on the way: any scalar to text, and text to any scalar.
func (t *Type) Misfits(v Value) []Misfit {
	found := t.misfits(v)
	slices.SortFunc(found, func(a, b Misfit) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	return found
}

// misfits lets paths grow on the way out, so a value that fits costs none.
func (t *Type) misfits(v Value) (found []Misfit) {
	switch have := v.of; {
	case t == nil:
		return nil
	case !t.takes(have):
		return []Misfit{{Have: have.Noun(), Want: t.Noun(), Sure: !have.Doubtful && !have.MayBeNull()}}
	case have != nil && have.Kinds.Only(Lists) && !t.Kinds.Any(Maps) && !t.Item().takes(have.Item()):
		return []Misfit{{Have: "a list in which each item is " + have.Item().Noun(), Want: "a list in which each is " + t.Item().Noun()}}
	}
	enter := func(at Segment, part Value) {
		if !part.Holds(isTyped) {
			return
		}
		for _, m := range t.part(at).misfits(part) {
			m.Path = slices.Insert(m.Path, 0, at)
			found = append(found, m)
		}
	}
	for i, item := range v.items {
		enter(Segment{Index: i, IsIndex: true}, item)
	}
	for key, field := range v.fields {
		enter(Segment{Key: key}, field)
	}
	return found
}

func (t *Type) takes(have *Type) bool {
	if t == nil || have == nil || have.Kinds == Nulls {
		return true
	}
	taken := t.Kinds &^ Nulls
	if taken.Any(Scalars) {
		taken |= Strings
	}
	if t.Kinds.Any(Strings) {
		taken |= Scalars
	}
	return have.Kinds.Any(taken)
}

// Noun names the type for a message.
func (t *Type) Noun() string {
	var nouns []string
	left := t.Kinds
	for _, name := range []struct {
		kinds Kinds
		noun  string
	}{
		{Strings, "a string"}, {Numbers &^ Ints, "a number"}, {Ints, "an integer"}, {Bools, "a boolean"},
		{Lists, "a list"}, {PlainMaps, "a map"}, {Resources, "a resource"},
	} {
		if !left.Any(name.kinds) {
			continue
		}
		nouns = append(nouns, name.noun)
		// A number may be an integer and a map a resource, which needs no saying.
		for _, family := range []Kinds{Numbers, Maps} {
			if family.Any(name.kinds) {
				left &^= family
			}
		}
	}
	if nouns == nil {
		return "null"
	}
	return strings.Join(nouns, " or ")
}
