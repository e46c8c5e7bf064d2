package expr

import (
	"slices"

	"github.com/platc/platc/internal/model/value"
)

// The functions here move parts about without reading them, so known parts stay known
// and each part keeps its own marks.

// parts are the items of a list, without the list's own origins.
func (v val) parts() []val {
	parts := make([]val, 0, v.Len())
	for _, part := range v.entries() {
		parts = append(parts, part)
	}
	return parts
}

// withList runs body if the first argument is a list and none is unknown, and marks the result with their own marks.
func (e *evaluator) withList(name string, args []val, body func() val) val {
	var v val
	switch {
	case slices.ContainsFunc(args, val.isUnknown):
		return e.unless(true, listOf(args))
	case !args[0].is(value.KindList):
		return mismatch(name, args...)
	default:
		v = body()
	}
	for _, arg := range args {
		v = v.marked(arg.Marks())
	}
	return v
}

// newList pays for a list of count items before making it.
func (e *evaluator) newList(count int, item func(i int) val) val {
	if !e.spendEach(count, itemCost) {
		return tooCostly()
	}
	items := listBuilder{items: make([]value.Value, 0, count)}
	for i := range count {
		items.add(item(i))
	}
	return items.list()
}

func size(ofText operation) operation {
	return func(e *evaluator, name string, args []val) val {
		switch v := args[0]; {
		case v.IsOpen() && !v.isOptional():
			return unknown().marked(v.Marks())
		case v.is(value.KindList) || v.isMap():
			return e.count(v)
		}
		return e.compute(ofText, name, args)
	}
}

// count is unknown while a part is, since a part that turns out to be null may be left out.
func (e *evaluator) count(v val) val {
	if !e.spend(v.Len()) {
		return tooCostly()
	}
	var waiting gathered
	unsure := false
	for part := range v.UnknownParts() {
		unsure = true
		waiting.add(value.Marks{Sources: part.Marks().Sources})
	}
	if unsure {
		return unknown().marked(v.Marks()).marked(waiting.marks())
	}
	return plain(value.Int(int64(v.Len()))).marked(v.Marks())
}

// concatenate is the operator +.
func concatenate(add operation) operation {
	return func(e *evaluator, name string, args []val) val {
		if args[0].isMap() && args[1].isMap() {
			return mismatch(name, args...).helpf("join maps with merge(a, b)")
		}
		if !args[0].is(value.KindList) || !args[1].is(value.KindList) {
			return e.compute(add, name, args)
		}
		a, b := args[0].lightened(), args[1].lightened()
		return e.newList(a.Len()+b.Len(), func(i int) val {
			if i < a.Len() {
				return a.item(i)
			}
			return b.item(i - a.Len())
		}).marked(args[0].Marks()).marked(args[1].Marks())
	}
}

func reverse(ofText operation) operation {
	return func(e *evaluator, name string, args []val) val {
		if !args[0].is(value.KindList) {
			return e.compute(ofText, name, args)
		}
		list := args[0].lightened()
		return e.newList(list.Len(), func(i int) val { return list.item(list.Len() - 1 - i) }).marked(args[0].Marks())
	}
}

func firstOrLast(e *evaluator, name string, args []val) val {
	return e.withList(name, args, func() val {
		index := 0
		if name == "last" {
			index = args[0].Len() - 1
		}
		return e.pick(args[0], plain(value.Int(int64(index))), true)
	})
}

func slice(e *evaluator, name string, args []val) val {
	return e.withList(name, args, func() val {
		list, start, end := args[0].lightened(), args[1], args[2]
		if !start.is(value.KindInt) || !end.is(value.KindInt) {
			return mismatch(name, args...)
		}
		if start.AsInt() < 0 || start.AsInt() > end.AsInt() || end.AsInt() > int64(list.Len()) {
			return failf("cannot slice from %s to %s", quoted(start), quoted(end)).helpf("keep 0 <= start <= end <= size(list)")
		}
		return e.newList(int(end.AsInt()-start.AsInt()), func(i int) val { return list.item(int(start.AsInt()) + i) })
	})
}

func flatten(e *evaluator, name string, args []val) val {
	return e.withList(name, args, func() val {
		depth := int64(1)
		if len(args) > 1 {
			if depth = args[1].AsInt(); !args[1].is(value.KindInt) || depth < 0 {
				return failf("the depth of flatten must be an integer, 0 or more")
			}
		}
		var f flattener
		if !f.add(e, args[0], depth) {
			return tooCostly()
		}
		return e.unless(f.unsure, f.items.list().marked(f.whole.marks()))
	})
}

type flattener struct {
	items  listBuilder
	whole  gathered
	unsure bool
}

func (f *flattener) add(e *evaluator, list val, depth int64) bool {
	f.whole.add(list.Marks())
	for _, item := range list.entries() {
		if !e.spend(itemCost) {
			return false
		}
		if depth == 0 || !item.is(value.KindList) {
			// An unknown may turn out to be a list.
			f.unsure = f.unsure || depth > 0 && item.isUnknown()
			f.items.add(item)
		} else if !f.add(e, item, depth-1) {
			return false
		}
	}
	return true
}

// unwrap keeps the values of the optionals in a list that have one.
func unwrap(e *evaluator, name string, args []val) val {
	return e.withList(name, args, func() val {
		if !e.spendEach(args[0].Len(), itemCost) {
			return tooCostly()
		}
		var f flattener
		for _, item := range args[0].entries() {
			switch {
			case item.isUnknown():
				f.unsure = true
				f.items.add(item)
			case item.isAbsent():
				f.whole.add(item.Marks())
			case item.isOptional():
				f.items.add(item.present())
			default:
				return notOptional(name, item)
			}
		}
		return e.unless(f.unsure, f.items.list().marked(f.whole.marks()))
	})
}

// merge lays maps over each other, one level deep. Null and absent arguments count as empty.
func merge(e *evaluator, name string, args []val) val {
	var fields mapBuilder
	var marks value.Marks
	open := false
	for _, arg := range args {
		if arg.isOptional() {
			arg = arg.present()
		}
		switch marks = marks.Union(arg.Marks()); {
		case !e.spendEach(arg.Len()+len(fields.fields), itemCost):
			return tooCostly()
		case arg.isUnknown() || arg.IsOpen():
			// It may have any key, so nothing that came before is certain.
			covered := e.unless(true, fields.result(false))
			if covered.err != nil {
				return covered
			}
			fields, open = mapBuilder{}, true
			marks = marks.Union(value.Marks{Sources: covered.Marks().Sources})
		case !arg.isMap() && !arg.is(value.KindNull):
			return mismatch(name, arg).helpf("merge takes maps")
		}
		for key, field := range arg.entries() {
			fields.set(key.Text(), field)
		}
	}
	if open && len(fields.fields) == 0 {
		return e.unless(true, listOf(args))
	}
	return fields.result(open).marked(marks)
}

// total is sum(list), by the rules of the operator +.
func total(add operation) operation {
	return func(e *evaluator, name string, args []val) val {
		if !args[0].is(value.KindList) {
			return mismatch(name, args...)
		}
		if !e.spendEach(args[0].Len(), 2*stepCost) {
			return tooCostly()
		}
		sum := plain(value.Int(0))
		for _, item := range args[0].entries() {
			if !item.isNumber() {
				return mismatch(name, item).helpf("every item must be a number")
			}
			if sum = add(e, name, []val{sum, item}); sum.err != nil {
				break
			}
		}
		return sum
	}
}
