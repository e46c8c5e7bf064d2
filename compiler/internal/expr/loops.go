package expr

import "github.com/platc/platc/internal/model/value"

// loop evaluates a comprehension. The marks of what it goes through land on the result as a whole.
func (e *evaluator) loop(n *node) val {
	over := e.eval(n.args[0])
	switch {
	case over.isUnknown():
		return e.unknownLoop(n, over)
	case !over.is(value.KindList) && (!over.isMap() || n.name == "sortBy"):
		return mismatch(n.name, over).marked(over.Marks())
	case over.IsOpen():
		return unknown().marked(over.Marks())
	case over.isMap() && (!e.spendEach(over.Len(), stepCost) || !e.surcharge(over.Len(), itemCost)):
		return tooCostly()
	}
	if e.typing != nil && mayMissTurns(n, over) {
		defer e.typing.spare(e.typing.count())
	}
	var v val
	switch n.name {
	case "all", "exists":
		v = e.quantify(n, over)
	case "exists_one", "existsOne":
		v = e.exactlyOne(n, over)
	case "transformMap", "transformMapEntry":
		v = e.collectMap(n, over)
	case "sortBy":
		if v = e.collectList(n, over); !v.isUnknown() {
			v = e.sorted(over, v)
		}
	default:
		v = e.collectList(n, over)
	}
	return v.marked(over.Marks())
}

// assign sets a loop's variables. A lone variable is the item of a list, or the key of a map.
func (e *evaluator) assign(n *node, over, key, part val) {
	switch {
	case len(n.slots) == 2:
		e.slots[n.slots[0]], e.slots[n.slots[1]] = slot{val: key}, slot{val: part}
	case over.Kind() == value.KindList:
		e.slots[n.slots[0]] = slot{val: part}
	default:
		e.slots[n.slots[0]] = slot{val: key}
	}
}

func (e *evaluator) quantify(n *node, over val) val {
	j := junction{deciding: n.name == "exists"}
	for key, part := range over.entries() {
		if e.assign(n, over, key, part); j.add(e.condition(n.args[2])) {
			break
		}
	}
	return j.result()
}

func (e *evaluator) exactlyOne(n *node, over val) val {
	var read gathered
	count, unsure := 0, false
	for key, part := range over.entries() {
		e.assign(n, over, key, part)
		v := e.condition(n.args[2])
		if v.err != nil {
			return v
		}
		read.add(v.Marks())
		if unsure = unsure || v.isUnknown(); v.AsBool() {
			count++
		}
	}
	return e.unless(unsure, boolean(count == 1).marked(read.marks()))
}

// turn evaluates a loop's filter and then its body, and reports whether the result stays.
func (e *evaluator) turn(n *node, whole *gathered, unsure *bool) (val, bool) {
	if filter := n.args[1]; filter != nil {
		keep := e.condition(filter)
		whole.add(keep.Marks())
		if *unsure = *unsure || keep.isUnknown(); !keep.AsBool() {
			return keep, false
		}
	}
	if !e.spend(itemCost) {
		return tooCostly(), false
	}
	return e.eval(n.args[2]), true
}

func (e *evaluator) collectList(n *node, over val) val {
	var items listBuilder
	var whole gathered
	var unsure bool
	for key, part := range over.entries() {
		e.assign(n, over, key, part)
		item, stays := e.turn(n, &whole, &unsure)
		if item.err != nil {
			return item
		}
		if stays {
			items.add(item)
		}
	}
	return e.unless(unsure, items.list().marked(whole.marks()))
}

func (e *evaluator) collectMap(n *node, over val) val {
	var m mapMaker
	for key, part := range over.entries() {
		e.assign(n, over, key, part)
		v, stays := e.turn(n, &m.whole, &m.unsure)
		switch {
		case v.err != nil || !stays:
		case n.name == "transformMap":
			v = m.put(e, key, v)
		default:
			v = m.putAll(e, v)
		}
		if v.err != nil {
			return v
		}
	}
	return m.made(e)
}

// putAll adds the fields of a map. What it returns matters only if it failed.
func (m *mapMaker) putAll(e *evaluator, from val) val {
	m.whole.add(from.Marks())
	if m.unsure = m.unsure || from.isUnknown() || from.IsOpen(); !from.isMap() && !from.isUnknown() {
		return failf("each turn of transformMapEntry must give a map, and this gave %s", from.describe()).marked(from.Marks())
	}
	for key, field := range from.entries() {
		if failed := m.put(e, key, field); failed.err != nil {
			return failed
		}
	}
	return val{}
}
