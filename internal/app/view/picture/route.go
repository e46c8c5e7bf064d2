package picture

import "github.com/d2lang/dagro"

// A route runs level through each column that it passes, in the lane that the layout kept free,
// and changes height only between columns. So it never crosses a node.
type route []hop

// A hop crosses the gap between two columns.
type hop struct{ from, to dagro.Point }

// newRoute follows the layout's guide. columns has each column's width by its centre.
func newRoute(from, to rect, guide []dagro.Point, columns map[int]float64) route {
	if from == to {
		x := from.x + from.w
		return route{{dagro.Point{X: x, Y: from.y + 8}, dagro.Point{X: x, Y: from.y + from.h - 8}}}
	}
	stops := []rect{from}
	for i := 1; i < len(guide)-1; i++ {
		if w, ok := columns[pixel(guide[i].X)]; ok {
			stops = append(stops, rect{x: guide[i].X - w/2, y: guide[i].Y, w: w})
		}
	}
	stops = append(stops, to)
	r := make(route, len(stops)-1)
	for i := range r {
		r[i] = hop{port(stops[i], stops[i+1]), port(stops[i+1], stops[i])}
	}
	return r
}

// port is on the side that faces the other stop, and leans its way, so that edges fan out.
func port(r, other rect) dagro.Point {
	middle := r.y + r.h/2
	y := middle + max(-r.h/4, min(r.h/4, (other.y+other.h/2-middle)/8))
	if other.x < r.x {
		return dagro.Point{X: r.x, Y: y}
	}
	return dagro.Point{X: r.x + r.w, Y: y}
}
