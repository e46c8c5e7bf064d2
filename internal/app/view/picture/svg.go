package picture

import (
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// CSS styles the element that Inline gives.
//
//go:embed picture.css
var CSS string

const (
	margin     = 20.0
	headHeight = 34.0
	footHeight = 34.0
	arrowSize  = 7.0
	loopSize   = 24.0
)

// SVG is the picture as a file of its own.
func (p *Picture) SVG() (string, error) { return p.svg("<style>\n" + CSS + "</style>\n") }

// Inline is the same picture for a page that has CSS.
func (p *Picture) Inline() (string, error) { return p.svg("") }

type canvas struct{ strings.Builder }

// draw escapes every string among the arguments, so that no text can become markup.
func (c *canvas) draw(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = html.EscapeString(arg)
		case float64:
			args[i] = pixel(arg)
		}
	}
	fmt.Fprintf(c, format, args...)
}

func (p *Picture) svg(style string) (string, error) {
	p, note := p.simplified((*Picture).small)
	l, err := p.layOut()
	if err != nil {
		return "", err
	}
	if len(p.Nodes) == 0 {
		note = "There are no resources."
	}
	var legend canvas
	bounds := l.bounds()
	w := 2*margin + max(bounds.w, textWidth(p.Title, nameCell+1), legend.legend(p.actions(), note))
	h := 2*margin + headHeight + bounds.h + footHeight

	var c canvas
	c.draw(`<svg xmlns="http://www.w3.org/2000/svg" class="picture" role="img" aria-label="Graph of %v" width="%v" height="%v" viewBox="0 0 %[2]v %[3]v">`+"\n", p.Title, w, h)
	c.WriteString(style)
	c.draw(`<rect class="ground" width="%v" height="%v" rx="8"/>`+"\n", w, h)
	c.draw(`<text class="heading" x="%v" y="%v">%v</text>`+"\n", margin, margin+14, p.Title)
	c.draw(`<g transform="translate(%v %v)">`+"\n", margin-bounds.x, margin+headHeight-bounds.y)
	for _, r := range l.boxes {
		c.draw(`<rect class="box" x="%v" y="%v" width="%v" height="%v" rx="10"/>`+"\n", r.x, r.y, r.w, r.h)
	}
	for i, e := range p.Edges {
		c.edge(e, l.routes[i])
	}
	// Titles lie above the edges that cross them.
	for i, box := range p.Boxes {
		c.draw(`<text class="title" x="%v" y="%v">%v</text>`+"\n", l.boxes[i].x+boxPadding, l.boxes[i].y+21, clipped(box.Title))
	}
	for i, n := range p.Nodes {
		c.node(n, l.nodes[i])
	}
	c.draw("</g>\n"+`<g transform="translate(%v %v)">`+"\n", margin, h-margin-12)
	return c.String() + legend.String() + "</g>\n</svg>\n", nil
}

func (c *canvas) node(n *Node, r rect) {
	radius, baseline := 6.0, r.y+r.h/2+4.5
	if n.Kind == "wait" {
		radius = r.h / 2
	}
	if n.Caption != "" {
		baseline -= 7.5
	}
	c.draw(`<g class="node %v %v" data-node="%v" data-address="%v"><title>%v</title>`, n.Kind, string(n.Action), n.index, n.Address, strings.TrimSpace(n.Address+"\n"+cmp.Or(n.more, n.Caption)))
	c.draw(`<rect x="%v" y="%v" width="%v" height="%v" rx="%v"/>`, r.x, r.y, r.w, r.h, radius)
	c.draw(`<text class="name" x="%v" y="%v">%v</text>`, r.x+r.w/2, baseline, clipped(n.label()))
	if n.Caption != "" {
		c.draw(`<text class="caption" x="%v" y="%v">%v</text>`, r.x+r.w/2, baseline+16, clipped(n.Caption))
	}
	c.draw("</g>\n")
}

// edge draws its own arrowhead in place of an SVG marker, because a marker needs an id, and one page holds many pictures.
func (c *canvas) edge(e *Edge, r route) {
	class := "edge"
	if e.waits() {
		class += " waits"
	}
	c.draw(`<g class="%v" data-from="%v" data-to="%v"><title>%v</title>`, class, e.From.index, e.To.index,
		strings.TrimSuffix(cmp.Or(e.From.Address, e.From.Name)+" before "+cmp.Or(e.To.Address, e.To.Name)+": "+e.reasons(), ": "))
	c.draw(`<path class="line" d="`)
	move, tip, direction := "M", r[len(r)-1].to, 1.0
	for i, hop := range r {
		from, to := hop.from, hop.to
		direction = math.Copysign(1, to.X-from.X)
		if from.X == to.X {
			direction = -1 // a loop comes back
		}
		if i == len(r)-1 {
			to.X -= direction * arrowSize
		}
		bend := (from.X + to.X) / 2
		if hop.from.X == hop.to.X {
			bend += loopSize
		}
		c.draw("%v%v %vC%v %v %v %v %v %v", move, from.X, from.Y, bend, from.Y, bend, to.Y, to.X, to.Y)
		move = "L"
	}
	c.draw(`"/><path class="head" d="M%v %vl%v -4v8z"/>`, tip.X, tip.Y, -direction*arrowSize)
	if label := e.label(); label != "" && e.From != e.To {
		hop := r[len(r)/2]
		c.draw(`<text class="caption" x="%v" y="%v">%v</text>`, (hop.from.X+hop.to.X)/2, (hop.from.Y+hop.to.Y)/2+4, label)
	}
	c.draw("</g>\n")
}

// legend draws the key to the colours, and gives its width.
func (c *canvas) legend(actions []plan.Action, note string) float64 {
	x := 0.0
	for _, action := range actions {
		text := report.Sign(action) + " " + string(action)
		c.draw(`<g class="key %v"><rect x="%v" width="12" height="12" rx="3"/><text class="note" x="%v" y="10">%v</text></g>`+"\n", string(action), x, x+17, text)
		x += textWidth(text, captionCell) + 34
	}
	if note == "" {
		note = "An arrow points to what runs later."
	}
	c.draw(`<text class="note" x="%v" y="10">%v</text>`+"\n", x, note)
	return x + textWidth(note, captionCell)
}
