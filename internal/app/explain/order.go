package explain

import (
	"fmt"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/spec"
)

// Order gives the path that puts one thing after another, or says that it runs the other way or that there is none.
// The error means that the stack has no such thing.
func Order(p *compiler.Program, platform *spec.Platform, later, earlier string) (Answer, error) {
	q := inquiry{newStack(p), platform}
	a, err := q.find(later)
	if err != nil {
		return Answer{}, err
	}
	b, err := q.find(earlier)
	if err != nil {
		return Answer{}, err
	}
	if a == b {
		return Answer{}, fmt.Errorf("%s is given twice; name two things, or only one", a)
	}
	for _, subject := range []addr.Address{a, b} {
		if q.absent(subject.Node()) {
			return Why(p, platform, subject.String())
		}
	}

	forward, backward := q.path(b, a), q.path(a, b)
	rules := slices.Concat(q.rulesBetween(a, b), q.rulesBetween(b, a))
	if a.Node() == b.Node() && q.resource(a).Serial {
		rules = append(rules, q.serialRule(a.Node()))
	}
	var answer Answer
	switch {
	case forward != nil && backward != nil:
		answer.Summary = fmt.Sprintf("Part of %s comes after %s, and part of %[2]s comes after %[1]s.", a, b)
	case forward != nil:
		answer.Summary = fmt.Sprintf("%s comes after %s.", a, b)
	case backward != nil:
		answer.Summary = fmt.Sprintf("It is the other way round: %s comes after %s.", b, a)
	case rules != nil:
		answer.Summary = fmt.Sprintf("Neither of %s and %s depends on the other, but a rule orders them.", a, b)
	default:
		answer.Summary = fmt.Sprintf("Nothing orders %s and %s: they may run at the same time.", a, b)
	}
	for _, path := range [][]edge{forward, backward} {
		if path != nil {
			answer.add(fmt.Sprintf("From %s back to %s", path[0].To, path[len(path)-1].From), q.hops(path))
			rules = append(q.deleteRules(path), rules...)
		}
	}
	answer.add("Rules of order", rules)
	return answer, nil
}

// path is a shortest one, listed from the dependent to what it needs. It is nil if there is none.
func (q inquiry) path(from, to addr.Address) []edge {
	if from.Node() == to.Node() {
		return nil
	}
	reached := map[addr.Address]edge{}
	for queue := q.members(from); len(queue) > 0; queue = queue[1:] {
		for _, e := range q.Graph.Out(queue[0]) {
			if _, seen := reached[e.To]; seen || q.within(e.To, from) && e.To.Kind != addr.Late {
				continue
			}
			reached[e.To], queue = e, append(queue, e.To)
			if !q.within(e.To, to) || q.within(e.To, from) {
				continue
			}
			var path []edge
			for ok := true; ok; e, ok = reached[e.From] {
				path = append(path, e)
			}
			return path
		}
	}
	return nil
}

// within reports whether a node is the subject, its late update, or one of its resources.
func (q inquiry) within(n, subject addr.Address) bool {
	if n.Kind == addr.Late && subject.Kind != addr.Late {
		n = n.As(addr.Resource)
	}
	return n == subject.Node() || subject.Kind == addr.Whole && n.Within(subject) && n.Kind == addr.Resource && !q.absent(n)
}

func (q inquiry) hops(path []edge) (rows [][]string) {
	for _, e := range path {
		verb := "comes after"
		switch {
		case e.Reason == graph.Reference:
			verb = "reads"
		case e.Reason == graph.Provider:
			verb = "uses"
		case e.To.Kind == addr.Whole && e.From.Within(e.To):
			verb = "as a whole includes"
		case e.From.Kind == addr.Whole:
			verb = "waits for all of"
		}
		text := join(" ", e.To.String(), verb, e.From.String(), when(q.absent(e.From), "(which does not exist, and passes it on)"))
		rows = append(rows, []string{text, string(e.Reason), place(e.At)})
	}
	return append(rows, q.waitsOn(path, func(owner addr.Address) string {
		w := q.waits(owner)
		return join(", ", w.afterCreate, w.unknown())
	})...)
}

// waitsOn are the waits of what a path leads out of. Their barriers stand beside the shortest path, not on it.
func (q inquiry) waitsOn(path []edge, describe func(owner addr.Address) string) (rows [][]string) {
	for _, e := range path {
		if text := describe(e.From); e.From.Kind == addr.Resource && text != "" {
			rows = append(rows, []string{e.From.String() + " waits: " + text, "wait", place(q.declaration(e.From).Wait.At)})
		}
		for _, whole := range around(e.From) {
			if text := describe(whole); !e.To.Within(whole) && text != "" && (e.From == whole || q.Graph.Path(whole, e.To) != nil) {
				rows = append(rows, []string{whole.String() + " waits: " + text, "wait", place(q.writtenWait(whole).At)})
			}
		}
	}
	return rows
}

// deleteRules say what the scheduler does when the resources at both ends of a path are deleted.
func (q inquiry) deleteRules(path []edge) [][]string {
	dependent, needed := path[0].To, path[len(path)-1].From
	if dependent.Kind != addr.Resource || needed.Kind != addr.Resource {
		return nil
	}
	d := q.destruction()
	if !d.precedes(dependent, needed) {
		return nil
	}
	return append([][]string{{"when both go, " + dependent.String() + " is deleted before " + needed.String()}},
		q.waitsOn(path, func(owner addr.Address) string { return d.scheduledWaits(owner).beforeDelete })...)
}

// rulesBetween are the rules of one subject's resources that bear on the other.
func (q inquiry) rulesBetween(owner, other addr.Address) (rows [][]string) {
	if owner.Node() == other.Node() || other.Kind != addr.Resource && other.Kind != addr.Whole {
		return nil
	}
	for _, n := range q.members(owner) {
		r := q.Resources[n]
		if r == nil {
			continue
		}
		rows = append(rows, duringRules(r, func(t addr.Address) bool { return q.within(t, other) })...)
		if r.DeleteEarly && (n.Component == other.Component || q.path(n, other) != nil) {
			rows = append(rows, q.earlyRule(n, other.String()))
		}
	}
	return rows
}
