package expr

import (
	"slices"

	"github.com/platc/platc/internal/model/value"
)

// Refs lists the references on the branches that may be taken under s, in the order written.
func (t *Template) Refs(s Scope) []Ref {
	var refs []Ref
	e := evaluator{scope: s}
	if s != nil && s.Budget() != nil {
		if s.Budget().refusal != nil {
			return nil
		}
		defer s.Budget().references.charged(t, &e)()
	}
	t.eachHole(func(l *leaf, h hole) {
		e.budget = costLimit
		e.enter(h.program)
		e.references(h.program.root, func(n *node) { refs = append(refs, l.ref(h, n)) })
	})
	return refs
}

// AllRefs lists the references on every branch, in the order written.
func (t *Template) AllRefs() []Ref { return t.Refs(nil) }

// SureRefs lists the references that Refs gives under every scope, because no condition comes before them.
// In `a ? b : c` that is only a.
func (t *Template) SureRefs() []Ref {
	var refs []Ref
	t.eachHole(func(l *leaf, h hole) {
		h.program.root.sureReferences(func(n *node) { refs = append(refs, l.ref(h, n)) })
	})
	return refs
}

func (l *leaf) ref(h hole, n *node) Ref {
	return Ref{Path: slices.Clip(n.path), Optional: n.optional, At: l.span(h, n.at)}
}

// Calls lists the uses of the functions that read the outside, or make an asset, on every branch.
func (t *Template) Calls() []Call {
	var calls []Call
	t.eachHole(func(l *leaf, h hole) {
		for _, n := range h.program.calls {
			call := Call{Name: n.name, At: l.span(h, n.at)}
			if arg := n.args[0]; arg.op == opConstant && arg.constant.is(value.KindString) {
				call.Arg, call.Literal = arg.constant.Text(), true
			}
			if call.Fixed = call.Literal; call.Literal && n.name == "archive" && len(n.args) > 1 {
				if call.Fixed = n.args[1].op == opConstant; call.Fixed {
					call.Exclude, call.Fixed = textsOf(*n.args[1].constant)
				}
			}
			calls = append(calls, call)
		}
	})
	return calls
}

func (t *Template) eachHole(visit func(*leaf, hole)) {
	if t.Constant() {
		return
	}
	if t.leaf != nil {
		for _, h := range t.leaf.holes {
			visit(t.leaf, h)
		}
	}
	for i, part := range t.parts {
		if t.keys != nil {
			t.keys[i].eachHole(visit)
		}
		part.eachHole(visit)
	}
}

// references visits the references below n. Without a scope it takes every branch.
func (e *evaluator) references(n *node, visit func(*node)) {
	if n == nil || !n.refers {
		return
	}
	if n.op == opReference {
		visit(n)
		return
	}
	if e.narrowedReferences(n, visit) {
		return
	}
	e.references(n.args[0], visit)
	for _, i := range n.slots {
		// A condition that reads a loop's variable may go either way.
		if e.slots[i] = (slot{val: unknown()}); n.op == opBind {
			e.slots[i].pending = n.args[0]
		}
	}
	for _, arm := range e.reachable(n) {
		e.references(arm, visit)
	}
}

// sureReferences leaves out each operand that reachable might.
func (n *node) sureReferences(visit func(*node)) {
	if n == nil || !n.refers {
		return
	}
	operands := n.args
	switch n.op {
	case opReference:
		visit(n)
	case opConditional, opAnd, opOr, opOrElse, opOptMap, opCoalesce:
		operands = operands[:1]
	case opLoop:
		if filter := operands[1]; filter != nil {
			operands = operands[:2]
		}
	}
	for _, operand := range operands {
		operand.sureReferences(visit)
	}
}

// reachable gives the operands after the first that may be evaluated.
func (e *evaluator) reachable(n *node) []*node {
	arms := n.args[1:]
	if e.scope == nil || !slices.ContainsFunc(arms, func(arm *node) bool { return arm != nil && arm.refers }) {
		return arms
	}
	switch n.op {
	case opConditional:
		if test := e.condition(n.args[0]); test.AsBool() {
			return arms[:1]
		} else if !test.isUnknown() {
			return arms[1:]
		}
	case opAnd, opOr:
		if test := e.condition(n.args[0]); !test.isUnknown() && test.AsBool() == (n.op == opOr) {
			return nil
		}
	case opOrElse, opOptMap:
		if test := e.eval(n.args[0]); test.isOptional() && test.isAbsent() == (n.op == opOptMap) {
			return nil
		}
	case opCoalesce:
		if test := e.eval(n.args[0]).opened(); !test.isUnknown() && !test.isBlank() {
			return nil
		}
	case opLoop:
		if filter := arms[0]; filter != nil && arms[1].refers {
			if test := e.condition(filter); !test.isUnknown() && !test.AsBool() {
				return arms[:1]
			}
		}
	}
	return arms
}
