// Package picture draws a stack's graph, or the steps of its plan, as SVG, DOT or Mermaid.
package picture

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// Picture is a graph whose text is visible and whose edges all have both ends.
type Picture struct {
	Title string
	Boxes []*Box
	Nodes []*Node
	Edges []*Edge
	// boxed says what a box is, unless it is a component. note is said below the picture.
	boxed, note string
}

// Box is a component.
type Box struct {
	// Title is Name with any note on the component.
	Name, Title string
	Nodes       []*Node
}

// Node is a node of the graph, or a whole component where that is drawn as one.
type Node struct {
	// Name is Address without the component. Caption is its type, or what else there is to say.
	Address, Name, Caption string
	// Kind is that of a plan.Node, component or hold.
	Kind   string
	Action plan.Action
	index  int
	// more takes the place of the caption where there is room.
	more string
}

// Edge joins all of the graph's edges between two nodes.
type Edge struct {
	From, To *Node
	// Reasons each have their place, where it is known.
	Reasons []Reason
}

// Reason is why an edge exists.
type Reason struct{ Text, At string }

// New prepares a graph for drawing. Nodes and edges keep their sequence.
func New(title string, g *plan.Graph) *Picture {
	p := &Picture{Title: visible.Text(title)}
	g = cmp.Or(g, &plan.Graph{})
	boxes, nodes := map[string]*Box{}, map[string]*Node{}
	add := func(n plan.Node) *Node {
		if node := nodes[n.Address]; node != nil {
			return node
		}
		name := visible.Text(cmp.Or(n.Component, plan.PlatformComponent))
		if boxes[name] == nil {
			boxes[name] = &Box{Name: name, Title: name}
			if note := g.Notes[n.Component]; note != "" {
				boxes[name].Title += " (" + visible.Text(note) + ")"
			}
			p.Boxes = append(p.Boxes, boxes[name])
		}
		node := newNode(n, name)
		nodes[n.Address], boxes[name].Nodes = p.place(node), append(boxes[name].Nodes, node)
		return node
	}
	for _, n := range g.Nodes {
		add(n)
	}
	end := func(address string) *Node {
		component, _, _ := strings.Cut(address, ".")
		return add(plan.Node{Address: address, Component: component})
	}
	link := p.linker()
	for _, e := range g.Edges {
		link(end(e.From), end(e.To), Reason{visible.Text(e.Reason), visible.Text(e.At)})
	}
	return p
}

func newNode(n plan.Node, component string) *Node {
	node := &Node{Address: visible.Text(n.Address), Kind: "resource", Action: report.Known(n.Action)}
	node.Name = strings.TrimPrefix(node.Address, component+".")
	var captions []string
	switch n.Kind {
	case "wait":
		node.Kind, node.Action = n.Kind, plan.Wait
	case "lookup", "provider", "late", "junction":
		node.Kind = n.Kind
	}
	for _, text := range []string{n.Type, n.Detail} {
		if text != "" {
			captions = append(captions, visible.Text(text))
		}
	}
	node.Caption = strings.Join(captions, ", ")
	return node
}

func (p *Picture) place(n *Node) *Node {
	n.index, p.Nodes = len(p.Nodes), append(p.Nodes, n)
	return n
}

// linker adds edges, one for each pair of nodes.
func (p *Picture) linker() func(from, to *Node, reasons ...Reason) {
	edges := map[[2]*Node]*Edge{}
	return func(from, to *Node, reasons ...Reason) {
		edge := edges[[2]*Node{from, to}]
		if edge == nil {
			edge = &Edge{From: from, To: to}
			edges[[2]*Node{from, to}], p.Edges = edge, append(p.Edges, edge)
		}
		for _, reason := range reasons {
			if !slices.Contains(edge.Reasons, reason) {
				edge.Reasons = append(edge.Reasons, reason)
			}
		}
	}
}

// label puts the sign before the name, so that a change shows without colour.
func (n *Node) label() string {
	if n.Action == plan.Same {
		return n.Name
	}
	return report.Sign(n.Action) + " " + n.Name
}

func (e *Edge) waits() bool {
	return e.From.Kind == "wait" || slices.ContainsFunc(e.Reasons, func(r Reason) bool { return r.Text == "wait" })
}

// label names the keys of the spec that change the default sequence of steps. Ordinary edges go without, or the picture would be all words.
func (e *Edge) label() string {
	var keys []string
	for _, key := range []string{"deleteEarly", "during", "serial", "late"} {
		if slices.ContainsFunc(e.Reasons, func(r Reason) bool { return r.Text == key }) {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ", ")
}

// A tint is an action's outline and fill on a light ground. picture.css has the same.
type tint struct{ line, fill string }

var tints = map[plan.Action]tint{
	plan.Same: {"#afb8c1", "#ffffff"}, plan.Create: {"#1a7f37", "#dafbe1"}, plan.Update: {"#9a6700", "#fff8c5"},
	plan.Replace: {"#a028a0", "#fce8fc"}, plan.Delete: {"#cf222e", "#ffebe9"}, plan.Adopt: {"#0e7079", "#d8f6f6"},
	plan.Move: {"#0e7079", "#d8f6f6"}, plan.Deferred: {"#57606a", "#eaeef2"}, plan.Wait: {"#0969da", "#ddf4ff"},
}

// actions lists those in the picture, sorted as totals list them.
func (p *Picture) actions() []plan.Action {
	return slices.DeleteFunc(slices.Concat(plan.ChangeActions, []plan.Action{plan.Wait}), func(action plan.Action) bool {
		return !slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.Action == action })
	})
}
