package compiler

import (
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// lookup is a compiled declaration.
type lookup struct {
	*spec.Lookup
	*target
	arguments, when *source
	dependsOn       []dependency
}

func (k *unit) lookup(written *spec.Lookup, where site) *lookup {
	var scripts []string
	if shape.SameToken(written.Function.Text, shape.CommandLookupToken) {
		scripts = []string{"run"}
	}
	l := &lookup{
		Lookup: written, arguments: k.withScripts(written.Arguments, where, scripts),
		when: k.compile(written.When, where), dependsOn: k.dependencies(written.DependsOn),
	}
	l.target = k.target(written.Function, written.Provider, l.describe)
	return l
}

func (l *lookup) describe(schema *shape.Package, s *signature) {
	if found, ok := schema.Function(l.Function.Text); ok {
		s.token, s.inputs, s.outputs, s.checked = found.Token, found.Inputs, found.Outputs, true
		for _, ref := range l.def.selections[member{addr.Lookup, l.Name.Text}] {
			s.checkSelection(s.outputs, ref.Path[2:], ref.At, "output")
		}
	} else if schema != nil {
		s.problems.Add(unknownToken(l.Function, "function", schema.FunctionTokens()))
	}
	var p printer
	p.text(shape.ShortToken(l.Function.Text), l.Provider.Text)
	p.source(l.arguments, secrecy{of: s.inputs, unsure: s.unseen})
	p.sources(l.when)
	p.dependencies(l.dependsOn)
	s.own = p.done()
	s.print = s.own
}

// Arguments gives a lookup's when, which is a boolean or unknown, and unless that is false its arguments.
func (e *Evaluation) Arguments(lookup addr.Address) (args, when value.Value, err error) {
	args, err = within(e, lookup, addr.Lookup, func(s *scope) value.Value {
		if when = s.condition(s.node.lookup.when); isFalse(when) || s.failed() {
			return value.Null()
		}
		args := s.arguments()
		// Until when is known, nothing says that the arguments have to make sense.
		if when.Kind() == value.KindUnknown && s.failed() {
			s.problems = nil
			return when
		}
		return args
	})
	return args, when, err
}

func (s *scope) arguments() value.Value {
	l := s.node.lookup
	return s.conform(s.node.signature.inputs, s.object(l.arguments, "arguments"), origin{written: l.arguments.written(), at: l.Name.At})
}

// stackRead is the stack that a platc:stack lookup names. Stacks are put in order before any of them runs.
func (s *scope) stackRead(arguments value.Value) (addr.Stack, bool) {
	name := arguments.Get("stack")
	if s.failed() || name.IsNull() {
		return addr.Stack{}, false
	}
	written := s.node.lookup.arguments
	if name.Kind() == value.KindUnknown {
		s.mustBeKnown(written, "the name of the stack")
		return addr.Stack{}, false
	}
	part, _, _ := locate(written.node, value.Path{{Key: "stack"}})
	p := s.e.program
	stack, err := addr.ParseStack(name.Text())
	switch {
	case name.IsSecret():
		s.report(diag.Errorf(part.At, codeBadValue, "the name of a stack cannot be secret").Helpf("make it from values that are not"))
	case err == nil && s.e.rehearsal: // its file may be yet to come, as long as nobody reads it
	case err != nil || !p.catalog.has(stack):
		s.report(p.catalog.unknownStack(part.At, name.Text()))
	case stack == p.Stack:
		s.report(diag.Errorf(part.At, codeCycle, "%s cannot read its own outputs through a lookup", stack).
			Helpf("read them as ${components.NAME.OUTPUT}, or give the lookup a `when`"))
	default:
		return stack, true
	}
	return addr.Stack{}, false
}
