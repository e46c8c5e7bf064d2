package expr

import "slices"

// trend is how a value may move when a list that it reads gets more items. True is more than false,
// and a list is more than a part of it.
type trend uint8

const (
	steady    trend = 0
	rises     trend = 1
	falls     trend = 2
	eitherWay       = rises | falls
)

func (t trend) reversed() trend { return (t&rises)<<1 | (t&falls)>>1 }

// HoldsWithMore reports whether a condition that is true stays so whatever items are added to the list of that name,
// as a limit does: orders.filter(o, …).size() > 3. It goes by the condition's form, and gives false when in doubt.
func (t *Template) HoldsWithMore(list string) bool {
	if t.Constant() {
		return true
	}
	return t.leaf != nil && len(t.leaf.holes) == 1 && t.leaf.holes[0].program.root.trend(list)&falls == 0
}

func (n *node) trend(list string) trend {
	if n == nil {
		return steady
	}
	if n.op == opReference && slices.Equal(n.path, []string{list}) {
		return rises
	}
	// first is the trend of the first operand, and rest that of the others together.
	var first, rest trend
	for i, arg := range n.args {
		if i == 0 {
			first = arg.trend(list)
		} else {
			rest |= arg.trend(list)
		}
	}
	is := func(op op, names ...string) bool { return n.op == op && slices.Contains(names, n.name) }
	switch {
	case n.op == opReference && n.path[0] == list:
		return eitherWay
	case n.op == opAnd, n.op == opOr, is(opCall, "+"), first|rest == steady:
		return first | rest
	case is(opCall, ">", ">="):
		return first | rest.reversed()
	case is(opCall, "<", "<="):
		return first.reversed() | rest
	case rest == steady && (is(opLoop, "exists", "filter", "map") || is(opCall, "size", "flatten", "distinct")):
		return first
	case rest == steady && (is(opLoop, "all") || is(opCall, "!")):
		return first.reversed()
	case first == steady && (n.op == opConditional || is(opCall, "in")):
		return rest
	}
	return eitherWay
}
