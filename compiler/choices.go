package compiler

import (
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// The `when` of an order or of a version decides what a stack is made of. So it is evaluated before the stack has
// its nodes, on copies of those that it may need, and cannot ask what is ordered.

var (
	inVersions      = newSite("the `when` of a version", "user stage vars")
	inPlatformWhen  = newSite("the `when` of the platform's orders", "user stage vars")
	inPlatformOrder = newSite("the platform's orders", "user stage vars components")
	inBundleWhen    = newSite("the `when` of an order", "user stage self vars params locals")
)

// choices evaluates those conditions for one stack.
type choices struct {
	*binder
	versions map[string]versionRule
}

func (b *binder) choices() *choices {
	if b.chosen == nil {
		b.chosen = &choices{binder: b.catalog.newBinder(b.Stack), versions: map[string]versionRule{}}
		if b.trial != nil {
			b.chosen.binder = b.trial.binder()
		}
		b.chosen.evaluation = b.chosen.Evaluate()
		b.chosen.evaluation.choosing = true
	}
	return b.chosen
}

// holds evaluates a condition that the platform or a bundle has written. The owner is one of b.choices.
func (b *binder) holds(when *source, owner *placed) bool {
	if when == nil {
		return true
	}
	s := b.choices().evaluation.scope(&node{owner: owner, at: when.node.At})
	v := s.condition(when)
	if v.Kind() == value.KindUnknown {
		if s.blinded == 0 && !owner.def.faulty {
			s.report(diag.Errorf(when.node.At, codeNotKnownYet, "the `when` of an order must be known before the stack is put together").
				Helpf("make it from params, vars and locals that rest on no resource, lookup or other component"))
		}
		// A check goes on without a variable that is not set. Nothing that runs may take a guess for an answer.
		b.faulty = b.faulty || !b.catalog.host.CheckOnly
	}
	b.problems.Add(s.problems...)
	return v.AsBool()
}

// choice compiles such a condition.
func (k *unit) choice(written *spec.Node, where site) *source {
	when := k.compile(written, where)
	if when == nil {
		return nil
	}
	for _, call := range when.Calls() {
		if call.Name == string(roleOrdered) {
			k.problems.Add(askedTooSoon(call.At))
		}
	}
	return when
}

func askedTooSoon(at diag.Span) diag.Diagnostic {
	return diag.Errorf(at, codeNotAllowed, "the `when` of an order or a version cannot rest on ordered()").
		Helpf("to bring one component along with another, list it under the `orders` of that one")
}

// platformChoice compiles one in which no user may have a say.
func (k *unit) platformChoice(written *spec.Node, where site) *source {
	when := k.choice(written, where)
	if when == nil {
		return nil
	}
	for _, ref := range when.AllRefs() {
		if ref.Path[0] == "vars" && k.catalog.ordersSet(ref.Path, map[string]bool{}) {
			k.problems.Add(diag.Errorf(ref.At, codeNotAllowed, "%s cannot read a var that an order can change", where.what).
				Helpf("the platform decides this: go by `stage`, inGroup() or a var that is not under `userVars`"))
		}
	}
	return when
}
