package workspace

import (
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/spec"
)

// Ordered has one order for each component of a stack: the first that names it, since a later one only sets params.
func (w *Workspace) Ordered(s addr.Stack) []*spec.Order {
	var first []*spec.Order
	seen := map[string]bool{}
	for _, order := range w.orders(s) {
		if !seen[order.Name.Text] {
			seen[order.Name.Text], first = true, append(first, order)
		}
	}
	return first
}
