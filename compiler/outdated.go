package compiler

import (
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// The state does not have the params, locals, vars, items and lookups that an object was made from. So a beforeDelete
// that is evaluated for an object that exists may read a value which has changed since. The object's properties give that away:
//
//	params.host ─▶ the condition
//	            └▶ a property, which the spec now gives otherwise than the state has it
//
// To find those, an evaluation marks each such value as a source, part by part.

// Outdated tells whether the beforeDelete of owner reads a value that has changed since an instance got these properties.
// It is unsure where the property that differs is made from other values too. The evaluation is of no other use afterwards.
func (e *Evaluation) Outdated(owner, instance addr.Address, properties value.Value) (outdated, sure bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tracing = true
	waiter, n := e.declared(owner), e.declared(instance)
	if waiter == nil || n == nil || n.resource == nil {
		return false, false
	}
	s := e.scope(n)
	s.each = e.traced(n, e.itemsAt(n, instance)[0])
	read := s.conditionSources(waiter, instance)
	isRead := func(source addr.Address) bool { return slices.Contains(read, source) }
	now := s.eval(n.resource.early)
	now.Visit(func(path value.Path, _ value.Value) bool {
		part, _ := now.At(path)
		was, had := properties.At(path)
		sources := tracedSources(part)
		if had && part.Known() && part.Len() == 0 && part.Text() != was.Text() && slices.ContainsFunc(sources, isRead) {
			outdated, sure = true, sure || len(slices.DeleteFunc(sources, isRead)) == 0
		}
		return true
	})
	return outdated, sure
}

// conditionSources gives what the waiter's beforeDelete reads for the instance of the scope. What the key tells cannot have changed.
func (s *scope) conditionSources(waiter *node, instance addr.Address) []addr.Address {
	var written *wait
	var items []value.Value
	if waiter.resource != nil {
		written, items = waiter.resource.wait, s.e.itemsFromKey(waiter, instance)
	} else {
		written, items = waiter.frame.wait, []value.Value{waiter.frame.each}
	}
	pause := s.e.agreedPause(waiter, written.beforeDelete, items)
	if !pause.Until.Known() && waiter.resource != nil {
		pause = s.e.agreedPause(waiter, written.beforeDelete, []value.Value{s.each})
	}
	return tracedSources(pause.Until)
}

// traced marks each part of a node's value, or of a resource's item, unless it comes from somewhere else.
func (e *Evaluation) traced(n *node, v value.Value) value.Value {
	if !e.tracing {
		return v
	}
	var mark func(path value.Path, part value.Value) value.Value
	mark = func(path value.Path, part value.Value) value.Value {
		if part.Len() > 0 || len(part.Marks().Sources) > 0 {
			return part.Rebuilt(func(at value.Segment, inner value.Value) value.Value {
				return mark(append(slices.Clip(path), at), inner)
			})
		}
		source := addr.Address{Component: n.address.String(), Kind: addr.Local, Name: n.name}
		return part.Marked(value.Marks{Sources: []addr.Address{source.Instance(path.String())}})
	}
	return mark(nil, v)
}

// tracedSources leaves out resources, which are read as the state has them.
func tracedSources(v value.Value) []addr.Address {
	return slices.DeleteFunc(v.AllMarks().Sources, func(source addr.Address) bool { return source.Kind == addr.Resource })
}
