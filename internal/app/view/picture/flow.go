package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// OfFlow draws the steps of a plan, with a box for each phase.
func OfFlow(title string, f report.Flow) *Picture {
	if p := ofFlow(title, f); p.small() {
		return p
	}
	return ofFlow(title, f.LinedUp())
}

func ofFlow(title string, f report.Flow) *Picture {
	p := &Picture{Title: title, boxed: "phase"}
	if f.Chained {
		p.note = "The steps are many, so they are lined up as under Order."
	}
	boxes := map[int]*Box{}
	add := func(phase int, n *Node) *Node {
		if boxes[phase] == nil {
			name := fmt.Sprint("Phase ", phase)
			if phase == 0 {
				name = "Without a step"
			}
			boxes[phase] = &Box{Name: name, Title: name}
			p.Boxes = append(p.Boxes, boxes[phase])
		}
		boxes[phase].Nodes = append(boxes[phase].Nodes, p.place(n))
		return n
	}
	followers := map[string]int{}
	for _, t := range f.Tasks {
		followers[fmt.Sprint(t.After)]++
	}
	link, nodes, junctions := p.linker(), make([]*Node, len(f.Tasks)), map[string]*Node{}
	for i, t := range f.Tasks {
		sources := make([]*Node, len(t.After))
		for j, before := range t.After {
			sources[j] = nodes[before]
		}
		// Where many follow many, an edge for each pair would blacken the picture.
		if key := fmt.Sprint(t.After); len(t.After)*followers[key] > len(t.After)+followers[key] {
			if junctions[key] == nil {
				junctions[key] = add(t.Phase, &Node{Name: "then", Kind: "junction", Action: plan.Same})
				for _, from := range sources {
					link(from, junctions[key])
				}
			}
			sources = []*Node{junctions[key]}
		}
		nodes[i] = add(t.Phase, taskNode(t))
		for _, from := range sources {
			link(from, nodes[i])
		}
	}
	return p
}

func taskNode(t report.Task) *Node {
	n := &Node{Address: t.Address, Name: t.Label, Kind: "resource", Action: t.Action, Caption: cmp.Or(t.Type, t.Reason)}
	switch {
	case t.Action == plan.Wait:
		n.Kind, n.Caption = "wait", t.Wait
	case t.Hold:
		n.Kind, n.Caption = "hold", t.Reason
	}
	lines := slices.Concat([]string{t.Type, t.Wait, t.Reason}, t.Addresses())
	n.more = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	return n
}
