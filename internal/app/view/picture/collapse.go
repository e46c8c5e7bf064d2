package picture

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// The layout gives an edge a stand-in node in every column that it crosses, and its time grows
// faster than their number. Past these limits a picture is too dense to read anyway.
const (
	mostNodes = 120
	mostCells = 900

	mostSearched = 3000
)

// simplified is the most detailed picture that fits, and a note on what it leaves out.
func (p *Picture) simplified(fits func(*Picture) bool) (*Picture, string) {
	// Finding the implied edges takes a search for each edge.
	if len(p.Edges) <= mostSearched {
		if lean := p.withoutImplied(); fits(lean) && len(lean.Edges) < len(p.Edges) {
			return lean, "An edge that a longer path implies is left out."
		}
	}
	if fits(p) {
		return p, p.note
	}
	unchanged := func(b *Box) bool { return b.action() == plan.Same }
	if part := p.collapse(unchanged); p.boxed == "" && len(part.Boxes) > 0 && fits(part) {
		return part, "Unchanged components are drawn as one box each."
	}
	whole, note := p.collapse(func(*Box) bool { return true }), "Each "+cmp.Or(p.boxed, "component")+" is drawn as one box"
	if fits(whole) {
		return whole, note + "."
	}
	note += fmt.Sprintf(", without the %s between them.", report.Count(len(whole.Edges), "edge"))
	whole.Edges = nil
	return whole, note
}

// withoutImplied drops the ordinary edges whose ends a longer path already joins. It drops them one by one,
// so that two edges of a cycle cannot each be dropped for the other.
func (p *Picture) withoutImplied() *Picture {
	out, dropped := make([][]*Edge, len(p.Nodes)), map[*Edge]bool{}
	for _, e := range p.Edges {
		if e.label() == "" {
			out[e.From.index] = append(out[e.From.index], e)
		}
	}
	var reaches func(from, to *Node, seen []bool) bool
	reaches = func(from, to *Node, seen []bool) bool {
		seen[from.index] = true
		return from == to || slices.ContainsFunc(out[from.index], func(e *Edge) bool {
			return !dropped[e] && !seen[e.To.index] && reaches(e.To, to, seen)
		})
	}
	lean := *p
	lean.Edges = slices.DeleteFunc(slices.Clone(p.Edges), func(e *Edge) bool {
		if e.label() == "" && !e.waits() && e.From != e.To {
			dropped[e] = true
			dropped[e] = reaches(e.From, e.To, make([]bool, len(p.Nodes)))
		}
		return dropped[e]
	})
	return &lean
}

func (p *Picture) small() bool {
	if len(p.Nodes) > mostNodes || len(p.Edges) > mostCells {
		return false
	}
	const visiting = -1
	columns, before := make([]int, len(p.Nodes)), make([][]int, len(p.Nodes))
	for _, e := range p.Edges {
		before[e.To.index] = append(before[e.To.index], e.From.index)
	}
	var column func(i int) int
	column = func(i int) int {
		if columns[i] == 0 {
			columns[i] = visiting // collapsed components may form a cycle
			deepest := 0
			for _, j := range before[i] {
				deepest = max(deepest, column(j))
			}
			columns[i] = deepest + 1
		}
		return columns[i]
	}
	cells := len(p.Nodes)
	for _, e := range p.Edges {
		span := column(e.To.index) - column(e.From.index)
		cells += max(span, -span)
	}
	return cells <= mostCells
}

// collapse draws the chosen components as one node each.
func (p *Picture) collapse(chosen func(*Box) bool) *Picture {
	out := &Picture{Title: p.Title}
	stand := make([]*Node, len(p.Nodes))
	for _, box := range p.Boxes {
		if chosen(box) {
			whole := out.place(&Node{Address: box.Name, Name: box.Name, Caption: box.caption(), Kind: "component", Action: box.action()})
			for _, n := range box.Nodes {
				stand[n.index] = whole
			}
			continue
		}
		kept := &Box{Name: box.Name, Title: box.Title}
		for _, n := range box.Nodes {
			node := *n
			stand[n.index], kept.Nodes = out.place(&node), append(kept.Nodes, &node)
		}
		out.Boxes = append(out.Boxes, kept)
	}
	link := out.linker()
	for _, e := range p.Edges {
		from, to := stand[e.From.index], stand[e.To.index]
		if from == to {
			continue
		}
		// The places would be too many to list.
		for _, reason := range e.Reasons {
			link(from, to, Reason{Text: reason.Text})
		}
		if e.waits() {
			link(from, to, Reason{Text: "wait"})
		}
	}
	return out
}

func (b *Box) counts() plan.Counts {
	counts := plan.Counts{}
	for _, n := range b.Nodes {
		if n.Kind == "resource" || n.Action != plan.Same && n.Action != plan.Wait {
			counts[n.Action]++
		}
	}
	return counts
}

// action is the gravest of the component's changes.
func (b *Box) action() plan.Action {
	counts := b.counts()
	if i := slices.IndexFunc(plan.ChangeActions, func(a plan.Action) bool { return counts[a] > 0 }); i >= 0 {
		return plan.ChangeActions[i]
	}
	return plan.Same
}

func (b *Box) caption() string {
	counts := b.counts()
	caption := report.Count(counts.Total(), "resource")
	for _, total := range report.Totals(counts, false) {
		caption += fmt.Sprintf("  %s%d", report.Sign(total.Action), total.Count)
	}
	return caption
}
