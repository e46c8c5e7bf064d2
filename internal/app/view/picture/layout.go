package picture

import (
	"fmt"
	"math"
	"strconv"

	"github.com/charmbracelet/x/ansi"
	"github.com/d2lang/dagro"
)

// Sizes in pixels. Text is monospaced, so that its width is known without a font.
const (
	nameCell    = 7.9
	captionCell = 6.7
	nodeHeight  = 46.0
	nodePadding = 14.0
	boxPadding  = 13.0
	boxHeader   = 32.0
	longestText = 40
)

type rect struct{ x, y, w, h float64 }

func (r rect) union(o rect) rect {
	x, y := min(r.x, o.x), min(r.y, o.y)
	return rect{x, y, max(r.x+r.w, o.x+o.w) - x, max(r.y+r.h, o.y+o.h) - y}
}

// A layout has a place for each node, box and edge of a picture, at the same index as in the picture.
type layout struct {
	nodes, boxes []rect
	routes       []route
}

func clipped(text string) string { return ansi.Truncate(text, longestText, "…") }

func textWidth(text string, cell float64) float64 { return float64(ansi.StringWidth(text)) * cell }

func (p *Picture) layOut() (*layout, error) {
	l := &layout{nodes: make([]rect, len(p.Nodes))}
	for i, n := range p.Nodes {
		text := max(textWidth(clipped(n.label()), nameCell), textWidth(clipped(n.Caption), captionCell))
		l.nodes[i] = rect{w: math.Ceil(text) + 2*nodePadding, h: nodeHeight}
	}
	for _, box := range p.Boxes {
		// The box must be as wide as its title.
		first := &l.nodes[box.Nodes[0].index]
		first.w = max(first.w, textWidth(clipped(box.Title), nameCell))
	}
	if len(p.Edges) == 0 && len(p.Boxes) == 0 {
		l.grid()
	} else if err := l.columns(p); err != nil {
		return nil, fmt.Errorf("laying out the graph: %w", err)
	}
	for _, box := range p.Boxes {
		r := l.nodes[box.Nodes[0].index]
		for _, n := range box.Nodes {
			r = r.union(l.nodes[n.index])
		}
		l.boxes = append(l.boxes, rect{r.x - boxPadding, r.y - boxHeader, r.w + 2*boxPadding, r.h + boxHeader + boxPadding})
	}
	return l, nil
}

func (l *layout) grid() {
	const gap = 14
	across, widest := int(math.Ceil(math.Sqrt(float64(len(l.nodes))/2))), 0.0
	for _, r := range l.nodes {
		widest = max(widest, r.w)
	}
	for i := range l.nodes {
		l.nodes[i] = rect{float64(i%across) * (widest + gap), float64(i/across) * (nodeHeight + gap), widest, nodeHeight}
	}
}

// columns lays the nodes out from left to right, and keeps those of a component together.
func (l *layout) columns(p *Picture) error {
	// Two boxes end up nodesep + 2·edgesep apart, which must hold a header, the padding and a gap.
	g := dagro.NewGraph(dagro.GraphOptions{Compound: true, Multigraph: true}).
		SetGraph(dagro.Attrs{"rankdir": "LR", "nodesep": 18, "edgesep": 24, "ranksep": 64})
	id := func(n *Node) string { return "n" + strconv.Itoa(n.index) }
	for i, n := range p.Nodes {
		g.SetNode(id(n), dagro.Attrs{"width": l.nodes[i].w, "height": l.nodes[i].h})
	}
	for i, box := range p.Boxes {
		parent := "b" + strconv.Itoa(i)
		g.SetNode(parent, dagro.Attrs{})
		for _, n := range box.Nodes {
			if err := g.SetParent(id(n), parent); err != nil {
				return err
			}
		}
	}
	edges := make([]dagro.Attrs, len(p.Edges))
	for i, e := range p.Edges {
		if edges[i] = (dagro.Attrs{}); e.From == e.To {
			continue
		}
		if label := e.label(); label != "" {
			edges[i] = dagro.Attrs{"width": textWidth(label, captionCell), "height": 14, "labelpos": "c"}
		}
		g.SetEdge(id(e.From), id(e.To), edges[i], "e")
	}
	if err := dagro.Layout(g); err != nil {
		return err
	}
	for i, n := range p.Nodes {
		centre, r := pointOf(g.Node(id(n)).(dagro.Attrs)), &l.nodes[i]
		r.x, r.y = centre.X-r.w/2, centre.Y-r.h/2
	}
	columns := l.align()
	for i, e := range p.Edges {
		guide, _ := edges[i]["points"].([]dagro.Point)
		l.routes = append(l.routes, newRoute(l.nodes[e.From.index], l.nodes[e.To.index], guide, columns))
	}
	return nil
}

// align makes the nodes of a column equally wide, and gives each column's width by its centre.
func (l *layout) align() map[int]float64 {
	columns := map[int]float64{}
	for _, r := range l.nodes {
		column := pixel(r.x + r.w/2)
		columns[column] = max(columns[column], r.w)
	}
	for i, r := range l.nodes {
		w := columns[pixel(r.x+r.w/2)]
		l.nodes[i].x, l.nodes[i].w = r.x+(r.w-w)/2, w
	}
	return columns
}

// pixel rounds so that the last bits, in which processors differ, do not count.
func pixel(x float64) int { return int(math.Floor(x + 0.501)) }

func pointOf(attrs dagro.Attrs) dagro.Point {
	x, _ := attrs["x"].(float64)
	y, _ := attrs["y"].(float64)
	return dagro.Point{X: x, Y: y}
}

func (l *layout) bounds() rect {
	if len(l.nodes) == 0 {
		return rect{}
	}
	all := l.nodes[0]
	for _, rects := range [][]rect{l.nodes, l.boxes} {
		for _, r := range rects {
			all = all.union(r)
		}
	}
	for _, route := range l.routes {
		for _, hop := range route {
			all = all.union(rect{x: hop.from.X, y: hop.from.Y}).union(rect{x: hop.to.X, y: hop.to.Y})
		}
	}
	return all
}
