package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// rejectCycles reports each tangle once, as its shortest cycle.
func rejectCycles(b *binder) {
	for _, cycle := range b.Graph.Cycles() {
		if slices.ContainsFunc(cycle, func(e edge) bool {
			// A file with mistakes may have lost a `when` or a `late`.
			return b.catalog.reported[start(e.At)] || b.nodes[e.To].owner.def.Broken
		}) {
			b.faulty = true
			continue
		}
		// People read it from the dependent to what it needs.
		slices.Reverse(cycle)
		names := []string{cycle[0].To.String()}
		d := diag.Diagnostic{At: cycle[0].At, Code: codeCycle, Help: waysOut(cycle)}
		for _, e := range cycle {
			names = append(names, e.From.String())
			d = d.Notef(e.At, "%s (%s)", hop(e), e.Reason)
		}
		d.Message = names[0] + " needs itself: " + strings.Join(names, " → ")
		b.problems.Add(d)
	}
}

func hop(e edge) string {
	from, to := e.From.String(), e.To.String()
	switch {
	case e.Reason == graph.Reference:
		return to + " reads " + from
	case e.Reason == graph.Provider:
		return to + " uses " + from
	case e.To.Kind == addr.Whole && e.From.Within(e.To):
		return to + " as a whole includes " + from
	case e.From.Kind == addr.Whole:
		return to + " waits for all of " + from
	}
	return to + " comes after " + from
}

func waysOut(cycle []edge) string {
	var ways []string
	offer := func(way string, applies func(edge) bool) {
		if slices.ContainsFunc(cycle, applies) {
			ways = append(ways, way)
		}
	}
	offer("list a property that can be set afterwards under `late`, or split it off into a resource of its own",
		func(e edge) bool { return e.Reason == graph.Reference && e.To.Kind == addr.Resource })
	offer("drop the component's `wait`, or move it to the resources that need it", func(e edge) bool { return e.Reason == graph.Wait })
	offer("remove a `dependsOn`, or read just the output that is needed", func(e edge) bool {
		return e.Reason == graph.DependsOn && e.To.Kind != addr.Whole
	})
	offer("give the resource another `provider`", func(e edge) bool { return e.Reason == graph.Provider })
	offer("split a value, so that each reader takes only the part that it needs",
		func(e edge) bool { return e.Reason == graph.Reference && e.To.Kind != addr.Resource })
	return strings.Join(ways, "; or ")
}
