package compiler

import (
	"slices"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

var inStack = newSite("a condition on the whole stack", "user stage vars components")

// Eval evaluates YAML that is no part of the spec, as if it were written at an address: in a component, in an instance
// of a resource or a lookup, or for the zero Address in no component. It also gives what its references have read.
func (e *Evaluation) Eval(at addr.Address, written *spec.Node) (v value.Value, read []Assignment, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	catalog, n, where := e.program.catalog, e.program.nodes[at.Node()], inComponent
	switch {
	case at == addr.Address{}:
		n, where = &node{owner: e.program.platform}, inStack
	case n == nil:
		return v, nil, diag.List{diag.Errorf(written.At, codeUnknownName, "%s has no %s", e.program.Stack, at)}
	case n.owner == e.program.platform:
		where = inProvider
	}
	// A node of its own reads as any other does, and so also sees the node that it stands in.
	s := e.scope(&node{owner: n.owner, at: written.At})
	if r := n.repetition(); r != nil && at.Keyed {
		for _, list := range r.forEach {
			where.each = append(where.each, list.Text)
		}
		items := e.cell(n).members.items
		if i := slices.IndexFunc(items, func(it item) bool { return it.key == at.Key }); i >= 0 {
			s.each = items[i].each
		}
	}
	src, problems := catalog.compileAside(n.owner.def, written, where)
	if !problems.HasErrors() {
		v = s.eval(src)
		problems.Add(s.problems...)
	}
	if problems.HasErrors() {
		return value.Null(), nil, catalog.Conceal(problems.Distinct())
	}
	return v, s.valuesOf(src.Refs(s)), nil
}

// compileAside leaves no trace in the definition, which notes what its expressions read.
func (c *Catalog) compileAside(d *definition, written *spec.Node, where site) (src *source, problems diag.List) {
	aside := *d
	aside.selections = map[member][]expr.Ref{}
	problems = c.compileUnit(&aside, new(false), func(k *unit) { src = k.compile(written, where) })
	src.home = d
	return src, problems
}

// valuesOf follows each reference as far as it leads.
func (s *scope) valuesOf(refs []expr.Ref) (read []Assignment) {
	for _, ref := range refs {
		named := min(len(ref.Path), pathLength(ref.Path[0]))
		v, err := s.Resolve(ref.Path[:named])
		var path value.Path
		for i, name := range ref.Path {
			if i >= named {
				field, ok := v.Field(name)
				if !ok {
					break
				}
				v = field
			}
			path = path.Child(name)
		}
		if err == nil && !slices.ContainsFunc(read, func(a Assignment) bool { return slices.Equal(a.Path, path) }) {
			read = append(read, Assignment{Path: path, Value: v})
		}
	}
	return read
}

// YAML writes a value as toYaml does, with its secrets and unknowns masked.
func YAML(v value.Value) string { return expr.YAML(value.From(v.Masked())) }
