package expr

import (
	"errors"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

func (e *evaluator) reference(n *node) val {
	depth := min(n.depth, len(n.path))
	for depth < len(n.path) && e.split(n.path[:depth]) {
		depth++
	}
	mayLack := func(i int) bool { return n.optional > 0 && i >= n.optional }
	data, err := e.scope.Resolve(n.path[:depth:depth])
	// A group is put together anew for each reading, and the Scope spells out what is wrong with a name that it lacks.
	if err != nil && !e.surcharge(1, mistakeCost) || depth < n.depth && !e.surchargeGroup(data, n.depth-depth) {
		return tooCostly()
	}
	if err != nil {
		if mayLack(depth-1) && errors.Is(err, ErrAbsent) {
			return absent()
		}
		return unresolved(n.path[depth-1], err)
	}
	v := plain(data)
	if mayLack(depth - 1) {
		v = optional(v)
	}
	for i := depth; i < len(n.path) && v.err == nil; i++ {
		v = e.choose(n, v, str(n.path[i]), mayLack(i))
	}
	return v
}

func unresolved(name string, err error) val {
	v := scopeFailure(err)
	if hyphen := strings.LastIndexByte(name, '-'); hyphen > 0 && !v.err.fatal && looksSubtracted(name[hyphen+1:], nil) {
		v.err.Help = strings.TrimSuffix(subtractionHelp(name, hyphen)+"; otherwise, "+v.err.Help, "; otherwise, ")
	}
	return v
}

func (e *evaluator) selection(n *node) val {
	if ref, marks := e.narrowed(n); ref != nil {
		return e.eval(ref).marked(marks)
	}
	from := e.eval(n.args[0])
	if from.err != nil || from.isAbsent() {
		return from
	}
	before := e.typing.count()
	key := e.eval(n.args[1])
	if key.err != nil {
		return key
	}
	if from.isUnknown() && (from.Type() == nil || from.Type().Optional) {
		e.typing.spare(before) // The key of an absent optional is never evaluated.
	}
	if !e.spend(len(key.Text())) {
		return tooCostly()
	}
	return e.choose(n, from, key, n.optional != 0)
}

// pick takes one part out of a list or map, with the marks of that part alone.
// As in CEL, whatever is selected from an optional is optional.
func (e *evaluator) pick(from, key val, mayLack bool) val {
	if from.isAbsent() {
		return from
	}
	if from.isOptional() {
		from, mayLack = from.present(), true
	}
	var part val
	found := false
	switch {
	case from.isUnknown():
		return from.marked(key.Marks())
	case key.isUnknown():
		return key.marked(from.Marks())
	case key.Text() == "json" && printsJSON(from):
		part, found = e.printedJSON(from), true
	case from.isMap() && key.isScalar():
		// An implied field is there only for a selection that would otherwise fail, so it changes nothing that worked without it.
		if part, found = from.field(key.Text()); !found && !mayLack {
			part.Value, found = from.Implied().Field(key.Text())
		}
	case from.is(value.KindList) && key.is(value.KindInt):
		if found = key.AsInt() >= 0 && key.AsInt() < int64(from.Len()); found {
			part = from.item(int(key.AsInt()))
		}
	case !from.is(value.KindNull) || !mayLack:
		return unselectable(from, key).mistyped().marked(from.Marks()).marked(key.Marks())
	}
	switch {
	case found && mayLack:
		part = optional(part)
	case found:
	case mayLack:
		part = absent().marked(from.Marks())
	case !e.spendEach(from.Len(), itemCost) || !e.surcharge(from.Len(), min(len(key.Text()), 200)*min(len(key.Text()), 200)):
		return tooCostly()
	default:
		part = missing(from, key).marked(from.Marks())
	}
	return part.marked(key.Marks())
}

func badKey(key val) val {
	return failf("a key must be a string, a number or a boolean, and this is %s", key.describe()).marked(key.Marks())
}

func unselectable(from, key val) val {
	switch {
	case from.is(value.KindList):
		return failf("a list is indexed by an integer, and this is %s", key.describe()).
			helpf("take one item, as in list[0], or go through them all, as in list.map(x, x.name)")
	case !key.isScalar():
		return badKey(key)
	case from.is(value.KindNull):
		return failf("cannot read %s of null", quoted(key)).
			helpf("a resource or lookup whose `when` is false is null; select with ?., as in a.?b, or test a != null first")
	}
	return failf("cannot read %s of %s", quoted(key), from.describe()).helpf("only maps, lists and resources have parts")
}

func missing(from, key val) val {
	if from.is(value.KindList) {
		return failf("there is no item %s in a list of %s", quoted(key), quoted(plain(value.Int(int64(from.Len()))).marked(from.Marks()))).
			helpf("items count from 0; write list[?i] if it may be missing")
	}
	if from.IsAssetOrArchive() && !key.IsSecret() && (key.Text() == "path" || key.Text() == "hash") {
		return failf("this is %s with no file, so it has no %s", from.describe(), key.Text()).coded(codeUnknownName).
			helpf("only asset('file') and archive('folder') have one; pass text as it is, or write it with a platc:File")
	}
	help := "write a.?b or has(a.b) if it may be missing"
	if !from.IsSecret() && !key.IsSecret() {
		const mostListed = 12
		keys := from.Keys()
		if closest := suggest(key.Text(), keys); closest != "" {
			help = closest
		} else if len(keys) > 0 && len(keys) <= mostListed {
			help = "it has " + shortened(strings.Join(keys, ", ")) + "; " + help
		}
	}
	return failf("this %s has no field %s", from.Kind(), quoted(key)).coded(codeUnknownName).helpf("%s", help)
}
