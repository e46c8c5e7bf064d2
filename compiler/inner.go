package compiler

import (
	"strings"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// This file has what crosses an include: the outer component reads the outputs of the inner one,
// and what it writes for the inner one is evaluated with its own names.

var _ expr.Splitter = (*scope)(nil)

// at is the scope in which a source was written. A definition is only once among those around a node.
func (s *scope) at(src *source) *scope {
	if src.home == s.in.def {
		return s
	}
	for p := s.in; p.inclusion != nil; p = p.outer() {
		if p.outer().def == src.home {
			outside := *s
			outside.in, outside.each = p.outer(), p.inclusion.each
			return &outside
		}
	}
	return s
}

// includeNamed is the node of one of a component's includes, or nil. Its expansion is nil where the component has left the spec.
func (s *scope) includeNamed(in *placed, name string) *node {
	if in.def.included[name] == nil {
		return nil
	}
	n := s.e.node(in.address(addr.Whole, name))
	if n != nil && s.e.binder != nil {
		s.e.binder.expand(n)
	}
	return n
}

func (x *expansion) isOpen() bool { return x != nil && x.instances != nil && !x.disabled }

// Split implements expr.Splitter. An include is a map of its outputs, and with forEach a map of those by key.
func (s *scope) Split(path []string) bool {
	if path[0] != "resources" || len(path) < 2 || len(path) > 3 {
		return false
	}
	n := s.includeNamed(s.in, path[1])
	return n != nil && n.expansion.isOpen() && (len(path) == 2 || n.include.forEach != nil && n.expansion.instances[path[2]] != nil)
}

// named is the part of a path that names a node or a group.
func (s *scope) named(path []string) []string {
	length := min(pathLength(path[0]), len(path))
	for length < len(path) && s.Split(path[:length]) {
		length++
	}
	return path[:length]
}

// findIncluded is find for a path into an include. Where it has no instance, its own node gives null or an empty map.
func (s *scope) findIncluded(n *node, path []string) (*node, []string, error) {
	x, key, rest := n.expansion, "", path[2:]
	switch {
	case x == nil || s.e.rehearsal:
		return nil, nil, errReported
	case len(rest) == 0 && len(x.keys) == 0:
		return n, nil, nil
	case n.include.forEach != nil && len(rest) == 0:
		return nil, x.keys, nil
	case n.include.forEach != nil:
		key, rest = rest[0], rest[1:]
	}
	inner := x.instances[key]
	switch {
	case inner == nil:
		return nil, nil, absence{diag.Errorf(diag.Span{}, codeUnknownName, "`%s` has no instance %q", n.name, key).
			Helpf("%s", suggest(key, x.keys, "write resources."+n.name+"[?KEY] if it may be missing"))}
	case inner.def.mayLack(addr.Output):
		return nil, nil, errReported
	case len(rest) == 0:
		return nil, inner.def.names[addr.Output], nil
	}
	if output := s.e.node(inner.address(addr.Output, rest[0])); output != nil {
		return output, nil, nil
	}
	return nil, nil, s.lacksOutput(inner.def, []string{"resources", inner.def.Name.Text, rest[0]})
}

// unknownOutputs looks at every branch that reads the include of the scope, taken or not.
func (s *scope) unknownOutputs(d *definition) (problems diag.List) {
	for _, ref := range s.in.def.selections[member{addr.Resource, s.node.name}] {
		selected := s.node.include.selected(ref)
		if len(selected) > 0 && ref.Optional == 0 && !d.declares(addr.Output, selected[0]) && !d.mayLack(addr.Output) {
			problems.Add(d.unknownOutput(ref.At, []string{"resources", d.title(), selected[0]}, false))
		}
	}
	return problems
}

// resourcesAt are those that a name in `during` stands for: one resource, all of an include, or as db/disks one of those.
func (s *scope) resourcesAt(in *placed, name spec.Name) (found []addr.Address) {
	head, rest, _ := strings.Cut(name.Text, "/")
	n := s.includeNamed(in, head)
	switch {
	case n == nil && in != s.in && (rest != "" || !in.def.declares(addr.Resource, head)):
		s.report(diag.Errorf(name.At, codeUnknownName, "%s has no resource `%s`", in.def.Name.Text, name.Text).
			Helpf("%s", suggest(head, in.def.names[addr.Resource], "remove it")))
		return nil
	case n == nil:
		return []addr.Address{in.address(addr.Resource, name.Text)}
	}
	for _, key := range n.expansion.keys {
		inner, names := n.expansion.instances[key], []string{rest}
		if rest == "" {
			names = inner.def.names[addr.Resource]
		}
		for _, text := range names {
			found = append(found, s.resourcesAt(inner, spec.Name{Text: text, At: name.At})...)
		}
	}
	return found
}
