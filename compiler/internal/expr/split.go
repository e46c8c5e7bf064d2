package expr

import (
	"slices"

	"github.com/platc/platc/internal/model/value"
)

// A Splitter is a Scope with names that are maps of further names, as an include is of its outputs.
// Reading one entry then neither evaluates the others nor refers to them, so two such maps can read each other.
type Splitter interface {
	// Split reports whether Resolve takes this path with one more element.
	Split(path []string) bool
}

func (e *evaluator) split(path []string) bool {
	s, ok := e.scope.(Splitter)
	return ok && s.Split(path)
}

// narrowed is the reference that a selection comes to where its computed keys pick from split maps, or nil.
// With k as 'eu', resources.db[k].url is resources.db.eu.url. marks are those of the keys.
func (e *evaluator) narrowed(n *node) (ref *node, marks value.Marks) {
	if n.op == opReference {
		return n, marks
	}
	if n.op != opSelect || !n.args[0].refers {
		return nil, marks
	}
	from, marks := e.narrowed(n.args[0])
	if from == nil || !e.split(from.path) {
		return nil, marks
	}
	key := e.eval(n.args[1])
	if key.err != nil || key.isUnknown() || key.isOptional() || !key.isScalar() || key.IsSecret() {
		return nil, marks
	}
	longer := *from
	if n.optional != 0 && from.optional == 0 {
		longer.optional = len(from.path)
	}
	longer.path, longer.at = append(slices.Clip(from.path), key.Text()), n.at
	return &longer, marks.Union(key.Marks())
}

// narrowedReferences visits what such a selection refers to, and reports whether it is one.
func (e *evaluator) narrowedReferences(n *node, visit func(*node)) bool {
	ref, _ := e.narrowed(n)
	if ref == nil {
		return false
	}
	visit(ref)
	for ; n.op == opSelect; n = n.args[0] {
		e.references(n.args[1], visit)
	}
	return true
}
