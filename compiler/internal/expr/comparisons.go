package expr

import (
	"slices"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// AnyItem stands in the Path of a Comparison for each item of a list.
const AnyItem = "*"

// Comparison is a name that is compared with literal text or a number, by ==, != or in.
type Comparison struct {
	// Path is as in a Ref. For `o.kind` in orders.exists(o, …) it is orders, AnyItem, kind.
	Path []string
	Text string
	// Number means that Text is written without quotes.
	Number bool
	At     diag.Span
}

// Comparisons lists those on every branch, in the order written.
func (t *Template) Comparisons() []Comparison {
	var found []Comparison
	t.eachHole(func(l *leaf, h hole) {
		variables := map[int][]string{}
		h.program.root.comparisons(variables, func(path []string, literal *node, v value.Value) {
			at := l.span(h, literal.placeOf(v.Text(), h.program.source))
			found = append(found, Comparison{Path: path, Text: v.Text(), Number: v.Kind() != value.KindString, At: at})
		})
	})
	return found
}

// comparisons keeps in variables the path that each one stands for, by its slot.
func (n *node) comparisons(variables map[int][]string, visit func(path []string, literal *node, v value.Value)) {
	if n == nil {
		return
	}
	for i, arg := range n.args {
		if arg.comparisons(variables, visit); i == 0 {
			n.declare(variables)
		}
	}
	if n.op != opCall || !slices.Contains([]string{"==", "!=", "in"}, n.name) {
		return
	}
	name, literal := n.args[0], n.args[1]
	if name.op == opConstant && n.name != "in" {
		name, literal = literal, name
	}
	path := name.pathOf(variables)
	if path == nil || literal.op != opConstant {
		return
	}
	compared := []value.Value{literal.constant.Value}
	if n.name == "in" {
		compared = literal.constant.Items()
	}
	for _, v := range compared {
		if kind := v.Kind(); kind == value.KindString || kind == value.KindInt || kind == value.KindFloat {
			visit(path, literal, v)
		}
	}
}

// declare notes what the variable of a loop or of cel.bind stands for. Of a loop's two, the last is the item.
func (n *node) declare(variables map[int][]string) {
	if n.op != opLoop && n.op != opBind {
		return
	}
	path := n.args[0].pathOf(variables)
	if path != nil && n.op == opLoop {
		path = append(slices.Clip(path), AnyItem)
	}
	variables[n.slots[len(n.slots)-1]] = path
}

// pathOf is nil unless the node reads a name, or a part of one.
func (n *node) pathOf(variables map[int][]string) []string {
	switch {
	case n.op == opReference:
		return n.path
	case n.op == opVariable:
		return variables[n.slots[0]]
	case n.op == opLoop && n.name == "filter":
		return n.args[0].pathOf(variables)
	case n.op == opSelect && n.args[1].op == opConstant:
		if from := n.args[0].pathOf(variables); from != nil {
			return append(slices.Clip(from), n.args[1].constant.Text())
		}
	}
	return nil
}

// placeOf finds one text in a literal. A list of them is a single constant by now, so its items have no places.
func (n *node) placeOf(text, source string) extent {
	for i, end := n.at.start, 0; i < n.at.end; i = end {
		if end = tokenEnd(source, i); source[i:end] == "'"+text+"'" || source[i:end] == `"`+text+`"` {
			return extent{i, end}
		}
	}
	return n.at
}
