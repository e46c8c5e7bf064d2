package order

import (
	"slices"
	"strings"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/addr"
	"github.com/platc/platc/internal/diag"
	"github.com/platc/platc/internal/plan"
)

// hold is a holder's window: it opens before the first trigger and closes after the last.
type hold struct {
	holder addr.Address
	at     diag.Span
	// triggers are the vertices inside the window. The edges from them to the holder's own
	// registration are b.edges[first:last].
	triggers    []int
	first, last int
}

func holdDuring(b *builder) {
	byHolder := map[addr.Address][]int{}
	holders := slices.Clone(b.Held)
	for i, d := range b.Durings {
		byHolder[d.Holder] = append(byHolder[d.Holder], i)
		holders = append(holders, d.Holder)
	}
	slices.SortFunc(holders, addr.Compare)
	for _, holder := range slices.Compact(holders) {
		step := Step{Kind: Hold, Address: holder.String(), Owner: holder, Action: plan.Update}
		h := hold{holder: holder, at: b.Rules[holder.Node()].At}
		var reasons []string
		for _, i := range byHolder[holder] {
			if triggers, why := b.triggers(b.Durings[i]); len(triggers) > 0 {
				step.Durings = append(step.Durings, i)
				h.triggers, reasons = append(h.triggers, triggers...), append(reasons, why...)
				if at := b.Durings[i].At; at.File != "" {
					h.at = at
				}
			}
		}
		if len(h.triggers) == 0 && !slices.Contains(b.Held, holder) {
			continue
		}
		if len(h.triggers) > 0 {
			slices.Sort(reasons)
			step.Reason = "while " + strings.Join(slices.Compact(reasons), " and ")
			b.openWindow(&h, step)
		}
		b.holds = append(b.holds, h)
	}
}

func (b *builder) openWindow(h *hold, step Step) {
	open := b.add(vertex{stage: holding, label: "hold " + step.Address, owner: h.holder, steps: []Step{step}})
	for _, v := range h.triggers {
		b.link(open, v, graph.During, h.at, binding)
	}
	if _, runs := b.nodes[h.holder.Node()]; !runs {
		return
	}
	pass := b.pass(h.holder)
	b.link(open, pass, graph.During, h.at, binding)
	for i, c := range b.Changes {
		if c.Owner == h.holder && c.Action == plan.Replace {
			for _, v := range b.deletions(i) {
				b.link(open, v, graph.During, h.at, binding)
			}
		}
	}
	h.first = len(b.edges)
	for _, v := range h.triggers {
		b.linkExtra(v, pass, graph.During, h.at, merging)
	}
	h.last = len(b.edges)
}

// triggers finds the vertices of the steps that the rule names.
func (b *builder) triggers(d During) (vertices []int, reasons []string) {
	note := func(nodes []addr.Address, owner addr.Address, verb string, found ...int) {
		if len(found) > 0 && owner.Node() != d.Holder.Node() && slices.Contains(nodes, owner.Node()) {
			vertices = append(vertices, found...)
			reasons = append(reasons, owner.Node().String()+" is "+verb)
		}
	}
	for i, c := range b.Changes {
		switch c.Action {
		case plan.Create, plan.Adopt:
			note(d.Create, c.Owner, "created", b.pass(c.Owner))
		case plan.Update:
			note(d.Update, c.Owner, "updated", b.pass(c.Owner))
		case plan.Replace:
			note(d.Create, c.Owner, "created", b.pass(c.Owner))
			if c.Uncertain { // it may turn out to be an update
				note(d.Update, c.Owner, "updated", b.pass(c.Owner))
			}
		}
		note(d.Delete, c.Owner, "deleted", b.deletions(i)...)
	}
	for _, instance := range b.Late {
		if v, ok := b.lates[instance]; ok {
			note(d.Update, instance, "updated", v)
		}
	}
	slices.Sort(vertices)
	return slices.Compact(vertices), reasons
}

// closeWindows adds each restore, once it is known which edges gave way. Where the holder is registered
// after all its triggers, that registration restores it. Otherwise it stays held, and is restored apart.
func (b *builder) closeWindows(dropped map[int]bool) {
	for _, h := range b.holds {
		step := Step{Kind: Restore, Address: h.holder.String(), Owner: h.holder, Action: plan.Update, Reason: "restored"}
		if len(h.triggers) == 0 {
			step.Reason = "restored: an earlier apply left it held"
		}
		_, runs := b.nodes[h.holder.Node()]
		merged := runs
		for e := h.first; e < h.last; e++ {
			merged = merged && !dropped[e]
		}
		if merged {
			pass := &b.vertices[b.pass(h.holder)]
			if own := slices.IndexFunc(pass.steps, func(s Step) bool { return s.Kind == Apply }); own >= 0 {
				pass.steps[own].Kind, pass.steps[own].Reason = Restore, step.Reason
			} else {
				pass.steps = append(pass.steps, step)
			}
			continue
		}
		restore := b.add(vertex{stage: holding, label: "restore " + step.Address, owner: h.holder, steps: []Step{step}})
		for _, v := range h.triggers {
			b.link(v, restore, graph.During, h.at, binding)
		}
		if runs {
			b.link(b.pass(h.holder), restore, graph.During, h.at, binding)
		}
	}
}
