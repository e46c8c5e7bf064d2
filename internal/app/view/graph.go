package view

import (
	"fmt"
	"io"

	"github.com/platc/platc/internal/app/view/picture"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// Graph writes the graph as text, dot, mermaid or svg.
func Graph(w io.Writer, title string, g *plan.Graph, format string, s Style) error {
	p := picture.New(title, g)
	switch format {
	case "text":
		return writeString(w, graphText(p, s))
	case "dot":
		return writeString(w, p.DOT())
	case "mermaid":
		return writeString(w, p.Mermaid())
	case "svg":
		svg, err := p.SVG()
		if err != nil {
			return err
		}
		return writeString(w, svg)
	}
	return fmt.Errorf("unknown format %q: use text, dot, mermaid or svg", format)
}

// graphText lists each node with what it comes after, and why.
func graphText(p *picture.Picture, s Style) string {
	t := &sheet{Style: s}
	t.line(0, t.paint(p.Title, bold), report.Count(len(p.Nodes), "node")+", "+report.Count(len(p.Edges), "edge"))
	into := map[*picture.Node][]*picture.Edge{}
	for _, e := range p.Edges {
		into[e.To] = append(into[e.To], e)
	}
	for _, box := range p.Boxes {
		t.gap()
		t.line(0, t.paint(box.Title, bold))
		names := widest(box.Nodes, 40, func(n *picture.Node) string { return n.Name })
		for _, n := range box.Nodes {
			t.line(2, t.sign(n.Action)+" "+pad(n.Name, names), t.paint(n.Caption, faint))
			sources := widest(into[n], 40, func(e *picture.Edge) string { return e.From.Address })
			for _, e := range into[n] {
				for _, reason := range e.Reasons {
					t.line(6, t.paint("after", faint)+" "+pad(e.From.Address, sources), t.paint(reason.Text, cyan), t.paint(reason.At, faint))
				}
			}
		}
	}
	return t.String()
}
