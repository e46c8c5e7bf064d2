package expr

import (
	"cmp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"

	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

func equals(e *evaluator, name string, args []val) val {
	v := e.equal(args[0], args[1])
	if name == "!=" && !v.isUnknown() {
		return boolean(!v.AsBool()).marked(v.Marks())
	}
	return v
}

// equal compares as far as it must: a resource differs from null before any of its outputs is known.
func (e *evaluator) equal(a, b val) val {
	var same val
	switch {
	case !e.spend(stepCost + min(len(a.Text()), len(b.Text()))):
		return tooCostly()
	case a.isUnknown() || b.isUnknown():
		same = unknown()
	case a.isAbsent() || b.isAbsent():
		same = boolean(a.isAbsent() == b.isAbsent())
	case a.isOptional() && b.isOptional():
		return e.equal(a.present(), b.present())
	case a.isOptional() || b.isOptional():
		// CEL would say false, whatever the optional holds.
		same = failf("an optional is compared with a plain value").helpf("give the optional a default with .orValue(…), or ask .hasValue()")
	case a.isForeign() || b.isForeign():
		same = boolean(a.isForeign() && b.isForeign() && a.extra.cel.Equal(b.extra.cel) == types.True)
	case a.isNumber() && b.isNumber():
		sign, _ := compare(a, b)
		same = boolean(sign == 0)
	case a.Kind() == value.KindResource && b.Kind() == value.KindResource && a.Ref() != "" && b.Ref() != "":
		same = boolean(a.Ref() == b.Ref())
	case a.isMap() && b.isMap(), a.is(value.KindList) && b.is(value.KindList):
		same = e.equalParts(a, b)
	case readsAs(a, b) || readsAs(b, a):
		// CEL would say false, though both were written alike and only YAML's guess at a type tells them apart.
		same = failf("%s is compared with %s that differs only in its type", a.describe(), b.describe()).
			helpf("where the value is written, quote it if it is text, or write true or false; or convert it, as with string()")
	default:
		same = boolean(a.Equal(b.Value))
	}
	return same.marked(a.Marks()).marked(b.Marks())
}

var scalarTypes = map[value.Kind]*shape.Type{
	value.KindString: {Kind: shape.String}, value.KindBool: {Kind: shape.Boolean},
	value.KindInt: {Kind: shape.Number}, value.KindFloat: {Kind: shape.Number},
}

// readsAs reports whether an unquoted scalar would be the other value where that one's type is wanted.
func readsAs(written, other val) bool {
	if _, unquoted := written.Spelling(); !unquoted || written.Kind() == other.Kind() || !written.isScalar() || !other.isScalar() {
		return false
	}
	converted, problems := scalarTypes[other.Kind()].Conform(written.Value)
	return len(problems) == 0 && converted.Equal(other.Value)
}

func (e *evaluator) equalParts(a, b val) val {
	switch {
	case a.IsOpen() || b.IsOpen():
		return unknown()
	case !e.spendEach(a.Len(), itemCost):
		return tooCostly()
	case a.Len() != b.Len():
		// An unknown part may turn out to be left out.
		return e.unlessUnknownIn(a, b)
	}
	j, other := junction{}, b.lightened()
	for key, part := range a.entries() {
		partner := e.pick(other, key, true)
		if partner.isAbsent() {
			return e.unlessUnknownIn(a, b)
		}
		if partner.isOptional() {
			partner = partner.present()
		}
		if j.add(e.equal(part, partner)) {
			break
		}
	}
	return j.result()
}

// unlessUnknownIn is false, or unknown if one of the containers has a part that is.
func (e *evaluator) unlessUnknownIn(containers ...val) val {
	for _, container := range containers {
		if !e.spendEach(container.Len(), stepCost) {
			return tooCostly()
		}
		for _, part := range container.entries() {
			if part.isUnknown() {
				return part
			}
		}
	}
	return boolean(false)
}

// contains is the operator in.
func contains(e *evaluator, name string, args []val) val {
	wanted, within := args[0], args[1]
	switch {
	case within.isUnknown():
		return within.marked(wanted.Marks())
	case within.isMap():
		return hasValue(e, name, []val{e.pick(within, wanted, true)})
	case within.is(value.KindString):
		return mismatch(name, args...).helpf("to search text, write text.contains(part)")
	case !within.is(value.KindList):
		return mismatch(name, args...)
	}
	j := junction{deciding: true}
	for _, item := range within.entries() {
		if j.add(e.equal(wanted, item)) {
			break
		}
	}
	return j.result().marked(within.Marks()).marked(wanted.Marks())
}

// compare gives -1, 0 or 1 for two known scalars, and reports whether they can be compared.
func compare(a, b val) (int, bool) {
	switch {
	case a.is(value.KindInt) && b.is(value.KindInt):
		return cmp.Compare(a.AsInt(), b.AsInt()), true
	case a.isNumber() && b.isNumber():
		return cmp.Compare(a.AsFloat(), b.AsFloat()), true
	case a.is(value.KindString) && b.is(value.KindString):
		return strings.Compare(a.Text(), b.Text()), true
	}
	if first, ok := toCEL(a).(traits.Comparer); ok {
		sign, ok := first.Compare(toCEL(b)).(types.Int)
		return int(sign), ok
	}
	return 0, false
}

func sortList(e *evaluator, name string, args []val) val {
	return e.withList(name, args, func() val { return e.sorted(args[0], args[0]) })
}

// sorted sorts a list by a list of keys. Where an item ends up reveals something of every key, so the result has all their marks.
func (e *evaluator) sorted(list, keys val) val {
	return e.compute(func(e *evaluator, name string, _ []val) val {
		if !e.spendEach(list.Len(), itemCost) || !e.surcharge(list.Len(), itemCost) {
			return tooCostly()
		}
		by, indexes := keys.parts(), make([]int, keys.Len())
		for i, key := range by {
			if _, ok := compare(by[0], key); !ok {
				return mismatch(name, by[0], key)
			}
			indexes[i] = i
		}
		slices.SortStableFunc(indexes, func(i, j int) int {
			sign, _ := compare(by[i], by[j])
			return sign
		})
		var items listBuilder
		from := list.lightened()
		for _, i := range indexes {
			items.add(from.item(i))
		}
		return items.list()
	}, "sort", []val{keys})
}

// extreme is math.least for -1 and math.greatest for 1.
func extreme(sign int) operation {
	return func(_ *evaluator, name string, args []val) val {
		if len(args) == 1 && args[0].is(value.KindList) {
			args = args[0].parts()
		}
		if len(args) == 0 {
			return failf("%s needs at least one number", name)
		}
		best := args[0]
		for _, arg := range args {
			if !arg.isNumber() {
				return mismatch(name, arg)
			}
			if side, _ := compare(arg, best); side == sign {
				best = arg
			}
		}
		return best
	}
}

func distinct(e *evaluator, name string, args []val) val {
	if !args[0].is(value.KindList) {
		return mismatch(name, args...)
	}
	var items listBuilder
	// Items that print alike are nearly always equal, which keeps this linear.
	alike := map[string][]val{}
	for _, item := range args[0].entries() {
		printed := string(appendJSON(nil, item.Value, false))
		if !slices.ContainsFunc(alike[printed], func(seen val) bool { return e.equal(seen, item).AsBool() }) {
			alike[printed] = append(alike[printed], item)
			items.add(item)
		}
		if !e.spend(itemCost) {
			return tooCostly()
		}
	}
	return items.list()
}
