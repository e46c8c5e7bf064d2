package compiler

import (
	"errors"
	"slices"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// task is one piece of work on one node. It goes on after a mistake, with an unknown in place of what failed.
type task struct {
	e        *Evaluation
	node     *node
	problems diag.List
	// blinded counts the values that are unknown because of a mistake elsewhere. What follows from them is not reported.
	blinded int
	// provisional means that it read a resource or lookup that has not run yet, so its result must not be kept for good.
	provisional bool
	// relayed is set while reading a resource or lookup that is switched off, as by `when: false`.
	// What it refers to is then linked, but is no input of the stack. See link.relayed.
	relayed bool
	// among are the instances that it evaluates, and tentative is set for what only some runs evaluate. See task.Mistyped.
	among     *members
	tentative bool
}

// scope gives the expressions of a task their names.
type scope struct {
	*task
	in        *placed
	untrusted bool
	each      value.Value
	// through, if set, is asked for names first. See hearing.
	through expr.Scope
}

var _ expr.Scope = (*scope)(nil)

func (e *Evaluation) scope(n *node) *scope {
	s := &scope{task: &task{e: e, node: n}, in: n.owner, untrusted: n.untrusted}
	if n.frame != nil {
		s.each = n.frame.each
	}
	if e.rehearsal {
		s.blinded = 1
	}
	return s
}

func (t *task) report(ds ...diag.Diagnostic) { t.problems.Add(ds...) }

func (t *task) failed() bool { return t.problems.HasErrors() }

// blind gives the unknown that stands in for a value lost to a mistake, so that one mistake causes no further errors.
func (t *task) blind() value.Value {
	t.blinded++
	return value.Unknown()
}

// absence is the error for a name that the stack lacks. has() and ?. turn it into "not there".
type absence struct{ diag.Diagnostic }

func (a absence) Unwrap() []error { return []error{a.Diagnostic, expr.ErrAbsent} }

// errReported stands for a name whose absence is a mistake that was reported elsewhere.
var errReported = errors.New("already reported")

// pathLength is how many elements of a path name one node.
func pathLength(root string) int {
	switch _, isGroup := groups[root]; {
	case root == "components":
		return 3
	case isGroup || root == "vars":
		return 2
	}
	return 1
}

// Resolve implements expr.Scope.
func (s *scope) Resolve(path []string) (value.Value, error) {
	stack := s.e.program.Stack
	switch root := path[0]; {
	case root == "each" && s.each.IsNull(): // reported when the file was read or compiled
		return s.blind(), nil
	case root == "each":
		return s.each, nil
	case isJudged(root): // only a policy has these, as was reported when the file was compiled
		return s.blind(), nil
	case s.e.rehearsal && (pathLength(root) != 2 || root == "vars"):
		return s.blind().Typed(stackTypes[root]), nil
	case s.e.choosing && (root == "components" || root == "resources" || root == "lookups"):
		return value.Unknown(), nil
	case root == "user":
		return value.String(stack.User), nil
	case root == "stage":
		return value.String(stack.Stage), nil
	case root == "self":
		return value.Map(map[string]value.Value{"name": value.String(s.in.self)}), nil
	}
	n, names, err := s.find(path)
	switch {
	case errors.Is(err, errReported):
		return s.blind(), nil
	case err != nil:
		return value.Null(), err
	case n != nil:
		v, err := s.read(n)
		return s.e.traced(n, v), err
	}
	fields := make(map[string]value.Value, len(names))
	for _, name := range names {
		if fields[name], err = s.Resolve(append(slices.Clip(path), name)); err != nil {
			return value.Null(), err
		}
	}
	return value.Map(fields), nil
}

// find gives the node at a path, or else the names in the group that it leads to. A group, such as `locals`
// read as a whole, leaves out the node that reads it, which would otherwise need itself.
func (s *scope) find(path []string) (*node, []string, error) {
	p := s.e.program
	without := func(names []string, own string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == own })
	}
	switch root := path[0]; {
	case root == "components" && len(path) == 1:
		return nil, without(sortedKeys(p.placed), s.node.owner.name), nil
	case root == "components":
		return s.findOutput(path)
	case root == "vars" && len(path) == 1:
		return nil, slices.DeleteFunc(sortedKeys(p.vars), func(name string) bool { return p.vars[name] == s.node }), nil
	case root == "vars":
		if n := p.vars[path[1]]; n != nil {
			return n, nil, nil
		}
		return nil, nil, absence{diag.Errorf(diag.Span{}, codeUnknownName, "the var `%s` is not set for %s", path[1], p.Stack).
			Helpf("give it a default under `vars` in platform.yaml, or read it as vars.?%s.orValue(…)", path[1])}
	case len(path) == 1 && groups[root] == s.node.address.Kind && s.in == s.node.owner:
		return nil, without(s.in.def.names[groups[root]], s.node.name), nil
	case len(path) == 1:
		return nil, s.in.def.names[groups[root]], nil
	}
	if path[0] == "resources" {
		if n := s.includeNamed(s.in, path[1]); n != nil {
			return s.findIncluded(n, path)
		}
	}
	if n := s.e.node(s.in.address(groups[path[0]], path[1])); n != nil {
		return n, nil, nil
	}
	return nil, nil, errReported
}

func (s *scope) findOutput(path []string) (*node, []string, error) {
	p, name := s.e.program, path[1]
	other := p.placed[name]
	switch {
	case other == nil && slices.Contains(texts(s.in.def.Requires), name):
		return nil, nil, errReported
	case other == nil:
		return nil, nil, absence{s.notOrdered(name)}
	case other.def.mayLack(addr.Output):
		return nil, nil, errReported
	case len(path) == 2:
		return nil, other.def.visibleOutputs(s.untrusted), nil
	case s.untrusted && other.def.isPrivate(path[2]):
		return nil, nil, privateOutput(diag.Span{}, path)
	}
	if n := p.nodes[other.address(addr.Output, path[2])]; n != nil {
		return n, nil, nil
	}
	return nil, nil, s.lacksOutput(other.def, path)
}

func (s *scope) lacksOutput(def *definition, path []string) absence {
	p, d := s.e.program, def.unknownOutput(diag.Span{}, path, s.untrusted)
	if len(p.catalog.versionsOf(def.Name.Text)) > 1 {
		d.Message += " in " + words.Version(def.Version) + ", which " + p.Stack.String() + " gets"
	}
	return absence{d}
}

func (s *scope) notOrdered(name string) diag.Diagnostic {
	d := diag.Errorf(diag.Span{}, codeNotOrdered, "%s is not ordered in %s", name, s.e.program.Stack)
	switch {
	case s.untrusted || s.in.name == "":
		return d.Helpf("order it, or read it only where it is: ordered('%s') ? … : …", name)
	case s.node.resource != nil:
		return d.Helpf("add `when: ${ordered('%s')}` to this resource, or list it under `requires`", name)
	}
	return d.Helpf("read it only where it is, as in ordered('%s') ? … : …, or list it under `requires`", name)
}

func (s *scope) read(n *node) (value.Value, error) {
	e := s.e
	if late := n.address.As(addr.Late); n.resource != nil && len(n.resource.late) > 0 && e.program.Graph.HasEdge(late, s.node.address) {
		if v, ok := e.given[late]; ok {
			return v, nil
		}
	}
	if v, ok := e.given[n.address]; ok {
		return v, nil
	}
	c := e.cell(n)
	s.provisional = s.provisional || c.provisional || !n.isValue() && n.include == nil && !e.checking
	switch {
	case c.busy && n.role == roleVar:
		return value.Null(), diag.Errorf(diag.Span{}, codeCycle, "the var `%s` is made from itself", n.name).
			Notef(n.at, "it is set here").Helpf("a var cannot read the value that it overrides: give that one another name")
	case c.busy:
		return s.blind(), nil // the graph has the cycle
	case !e.checking && c.problems.HasErrors():
		return value.Null(), c.problems
	case e.choosing && n.role == roleVar:
		s.report(c.problems...) // its warnings, which are lost if nothing else reads it
	}
	s.blinded += min(c.blinded, 1)
	return c.value, nil
}

// Conceal implements expr.Scope.
func (s *scope) Conceal(v value.Value) {
	s.e.noteSecrets(v, true)
	s.concealFiles(v)
}

// Warn implements expr.Scope.
func (s *scope) Warn(d diag.Diagnostic) { s.report(d) }

// Budget implements expr.Scope.
func (s *scope) Budget() *expr.Budget {
	if !s.untrusted {
		return nil
	}
	return &s.e.orders
}
