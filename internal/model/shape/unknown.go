package shape

import "github.com/platc/platc/internal/model/value"

var kindsOf = map[Kind]value.Kinds{
	String: value.Strings, Boolean: value.Bools, Integer: value.Ints, Number: value.Numbers,
	List: value.Lists, Map: value.PlainMaps, Object: value.PlainMaps,
}

// OfUnknown is the type as an unknown carries it. With nullable, it and each of its parts may also be null.
func (t *Type) OfUnknown(nullable bool) *value.Type {
	of, containers := &value.Type{}, 0
	for _, member := range t.members() {
		kinds, described := kindsOf[member.kind()]
		if !described {
			return nil
		}
		if of.Kinds |= kinds; kinds.Any(value.Lists | value.Maps) {
			of.Parts, containers = unknownParts{member.Resolved(), nullable}, containers+1
		}
	}
	if containers > 1 {
		of.Parts = nil
	}
	if of.Kinds == 0 {
		return nil
	}
	if nullable {
		of.Kinds |= value.Nulls
	}
	return of
}

type unknownParts struct {
	whole    *Type
	nullable bool
}

func (p unknownParts) Item() *value.Type { return p.whole.Elem.OfUnknown(p.nullable) }

func (p unknownParts) Field(name string) (*value.Type, bool) {
	field, listed := p.whole.Field(name)
	return field.OfUnknown(p.nullable), listed
}

func (p unknownParts) FieldNames() []string { return p.whole.FieldNames() }
