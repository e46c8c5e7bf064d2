package expr

import (
	"cel.dev/cel-go/common/ast"

	"github.com/platc/platc/internal/model/value"
)

// isBlank is true for what coalesce and compact pass over: null, an absent optional and empty text, as in Terraform.
func (v val) isBlank() bool { return v.IsNull() || v.is(value.KindString) && v.Text() == "" }

// coalescing builds coalesce(a, b, c) as coalesce(a, coalesce(b, c)), so that each node has one guard, as orValue has.
func (b *builder) coalescing(n *node, args []ast.Expr) *node {
	all := b.buildAll(args)
	rest := all[len(all)-1]
	for i := len(all) - 2; i >= 0; i-- {
		rest = b.finished(&node{op: opCoalesce, name: n.name, at: n.at, args: []*node{all[i], rest}})
	}
	return rest
}

func (e *evaluator) coalesce(n *node) val {
	switch first := e.eval(n.args[0]).opened(); {
	case first.err != nil:
		return first
	case first.isUnknown():
		return unknown().typed(e.coalesced(n, first)).marked(first.Marks())
	case first.isBlank():
		return e.eval(n.args[1]).opened().marked(first.Marks())
	default:
		return first
	}
}

func compact(e *evaluator, name string, args []val) val {
	return e.withList(name, args, func() val {
		if !e.spendEach(args[0].Len(), itemCost) {
			return tooCostly()
		}
		var f flattener
		for _, item := range args[0].entries() {
			if item = item.opened(); item.isBlank() {
				f.whole.add(item.Marks())
			} else {
				f.unsure = f.unsure || item.isUnknown()
				f.items.add(item)
			}
		}
		return e.unless(f.unsure, f.items.list().marked(f.whole.marks()))
	})
}

// warnOfNull is for an orValue whose optional holds null. Its author most likely wanted the default there too.
func (e *evaluator) warnOfNull(n *node) {
	if fallback := n.args[1]; fallback.op != opConstant || !fallback.constant.IsNull() {
		e.warn(n.at, failf("this gives null, not its default: orValue stands in only for what is missing, and this is there and null").
			coded(codeDefaultSkipped).helpf("write coalesce(VALUE, DEFAULT), which gives the default for null and for empty text too"))
	}
}
