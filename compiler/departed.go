package compiler

import (
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// An instance of an include that has left the stack has no nodes. Its rules about deleting still count, as those
// of a resource whose `when` is false do, so an evaluation that is asked for them places the instance by itself.

// node is that of the Program or of such an instance, or nil.
func (e *Evaluation) node(address addr.Address) *node {
	if n := e.program.nodes[address]; n != nil {
		return n
	}
	return e.departed[address]
}

// declared is the node that the spec has for an address, or would have with other `when` and `forEach` on its includes.
func (e *Evaluation) declared(address addr.Address) *node {
	address = address.Node()
	if n := e.node(address); n != nil {
		return n
	}
	path := address.Name
	if addr.IsInclude(address) {
		path += "/"
	}
	p := e.program.placed[address.Component]
	for _, step := range addr.Steps(path) {
		if p != nil {
			p = e.instanceAt(p, step)
		}
	}
	return e.node(address)
}

func (e *Evaluation) instanceAt(outer *placed, step string) *placed {
	if whole := e.node(outer.address(addr.Whole, step+"/")); whole != nil {
		return whole.owner
	}
	name, key, keyed := strings.Cut(strings.TrimSuffix(step, "]"), "[")
	n := e.node(outer.address(addr.Whole, name))
	if n == nil || keyed != (n.include.forEach != nil) {
		return nil
	}
	d := e.program.catalog.newBinder(e.program.Stack).definitionOf(n.include.Component.Text)
	if d == nil || d.faulty {
		return nil
	}
	items := e.itemsAt(n, n.address.Instance(key))
	each := items[0]
	if !each.Equal(items[len(items)-1]) {
		each = value.Unknown()
	}
	if e.departed == nil {
		e.departed = map[addr.Address]*node{}
	}
	b := &binder{Program: &Program{nodes: e.departed}, isUsed: map[*node]bool{}}
	return b.placeIncluded(n, d, key, each)
}
