package compiler

import (
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// frame is the two ends of a group of resources: of a component, or of an include around one.
// Each has its own wait and dependsOn. Entry is there only with dependsOn or beforeCreate.
//
//	Entry ─▶ Entry of db ─▶ Entry of db/ ─▶ db/server ─▶ Whole db/ ─▶ Whole db ─▶ Whole
//
// An include with forEach has a frame for each instance, and around those one without a wait.
type frame struct {
	whole, entry *node
	wait         *wait
	dependsOn    []dependency
	// inner and each are the component and the item of one instance of an include with forEach.
	inner *placed
	each  value.Value
	outer *frame
}

func (b *binder) declareFrame(owner *placed, name string, at diag.Span, f *frame) *frame {
	f.whole = b.add(owner, addr.Whole, name, at, &node{frame: f})
	return f
}

func (b *binder) declareEntry(f *frame, dependsOn []dependency) {
	if f.dependsOn = dependsOn; len(dependsOn) > 0 || f.wait != nil && f.wait.beforeCreate != nil {
		f.entry = b.add(f.whole.owner, addr.Entry, f.whole.name, f.whole.at, &node{frame: f})
	}
}

// declareFrames makes that of a component, and those of its includes.
func (b *binder) declareFrames(p *placed) {
	d := p.def
	p.frame = &frame{wait: d.wait}
	if p.inclusion != nil {
		p.frame.outer = p.inclusion.around
	}
	b.declareEntry(b.declareFrame(p, "", d.Name.At, p.frame), d.dependsOn)
	for _, in := range d.includes {
		f := b.declareFrame(p, in.Name.Text, in.Name.At, &frame{outer: p.frame})
		if f.whole.include, f.whole.reads = in, p.deciders(); in.forEach == nil {
			f.wait = in.wait
		}
	}
}

// linkStructure puts a node between the two ends of its component, and after the start of all that is around that.
//
//	Entry ─▶ resource ─▶ Whole
//	            └─▶ Late
func (b *binder) linkStructure(n *node) {
	kind, around := n.address.Kind, n.owner.frame
	switch kind {
	case addr.Resource:
		b.edge(n, around.whole, graph.DependsOn, n.at)
	case addr.Late:
		b.edge(b.nodes[n.address.As(addr.Resource)], n, graph.Late, n.at)
		return
	case addr.Whole:
		if around = n.frame; around.outer != nil {
			b.edge(n, around.outer.whole, graph.DependsOn, n.at)
		}
	case addr.Entry:
		around = n.frame.outer
	case addr.Lookup:
	default:
		return
	}
	for f := around; f != nil; f = f.outer {
		switch {
		case f.entry == nil:
		case len(f.dependsOn) > 0:
			b.edge(f.entry, n, graph.DependsOn, f.dependsOn[0].at)
		case kind != addr.Lookup:
			b.edge(f.entry, n, graph.Wait, f.wait.beforeCreate.At)
		}
	}
}

// framed is a frame that has a wait, with all the resources in it.
type framed struct {
	*frame
	resources []addr.Address
}

// waitingFrames lists the ordered components first, in the order of the user's list.
func (b *binder) waitingFrames() []framed {
	resources := map[*frame][]addr.Address{}
	var frames []*frame
	for _, p := range b.ordered {
		frames = append(frames, p.frame)
	}
	for _, n := range b.used {
		if n.address.Kind == addr.Whole && n.address.Name != "" {
			frames = append(frames, n.frame)
		}
		for f := n.owner.frame; f != nil && n.address.Kind == addr.Resource; f = f.outer {
			if f.wait != nil {
				resources[f] = append(resources[f], n.address)
			}
		}
	}
	var waiting []framed
	for _, f := range frames {
		if len(resources[f]) > 0 {
			waiting = append(waiting, framed{f, resources[f]})
		}
	}
	return waiting
}
