package value

import "strings"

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
	var found []Misfit
	v.Visit(func(path Path, part Value) bool {
		if part.of == nil {
			return part.Holds(isTyped)
		}
		want := t
		for _, at := range path {
			want = want.part(at)
		}
		switch have := part.of; {
		case !want.takes(have):
			found = append(found, Misfit{path, have.Noun(), want.Noun(), !have.Doubtful && !have.MayBeNull()})
		case want != nil && have.Kinds.Only(Lists) && !want.Kinds.Any(Maps) && !want.Item().takes(have.Item()):
			found = append(found, Misfit{path, "a list in which each item is " + have.Item().Noun(), "a list in which each is " + want.Item().Noun(), false})
		}
		return true
	})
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
