package compiler

import (
	"cmp"
	"strings"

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
	repetition
	// token is its function or type, or the type whose method it calls.
	token spec.Name
	// receiver is the resource whose method it calls.
	receiver *spec.Resource
	// id is that of the object to read, and self gives the instance of the receiver.
	arguments, id, self *source
	dependsOn           []dependency
}

func (k *unit) lookup(written *spec.Lookup, where site) *lookup {
	var scripts []string
	if shape.SameToken(written.Function.Text, shape.CommandLookupToken) {
		scripts = []string{"run"}
	}
	inInstance := where.within(written.ForEach)
	l := &lookup{
		Lookup: written, arguments: k.withScripts(written.Arguments, inInstance, scripts),
		repetition: k.repetition(written.When, written.ForEach, written.Key, where), dependsOn: k.dependencies(written.DependsOn),
		id: k.compile(written.ID, inInstance), self: k.compile(written.Resource, inInstance),
	}
	provider := written.Provider
	l.token = cmp.Or(written.Function, written.Type)
	if l.receiver = k.receiver(l); l.receiver != nil {
		l.token, provider = l.receiver.Type, l.receiver.Provider
	}
	l.target = k.target(l.token, provider, l.describe)
	return l
}

func (l *lookup) describe(schema *shape.Package, s *signature) {
	switch {
	case schema == nil:
	case l.Method.Text != "":
		l.describeMethod(schema, s)
	case l.Type.Text != "":
		l.describeObject(schema, s)
	default:
		if found, ok := schema.Function(l.Function.Text); ok {
			s.token, s.inputs, s.outputs, s.checked = found.Token, found.Inputs, found.Outputs, true
			s.deprecate(l.Function.At, l.Function.Text, found.Deprecated)
		} else {
			s.problems.Add(unknownToken(l.Function, "function", schema.FunctionTokens()))
		}
	}
	l.checkSelections(s)
	var p printer
	p.text(shape.ShortToken(l.token.Text), l.Provider.Text)
	p.source(l.arguments, secrecy{of: s.inputs, unsure: s.unseen})
	p.sources(l.when)
	p.dependencies(l.dependsOn)
	// A lookup that has none of these keys keeps the digest that it had before they existed.
	if l.Function.Text == "" || l.forEach != nil || len(l.SecretOutputs) > 0 {
		p.text(l.Method.Text)
		p.sources(l.id, l.self, l.key)
		p.names(l.SecretOutputs)
		l.printLists(&p)
	}
	s.own = p.done()
	s.print = s.own
}

func (l *lookup) describeObject(schema *shape.Package, s *signature) {
	found, ok := schema.Resource(l.Type.Text)
	switch {
	case !ok:
		s.problems.Add(unknownToken(l.Type, "resource type", schema.ResourceTokens()))
	case schema.Name == builtinPackage:
		s.problems.Add(diag.Errorf(l.Type.At, codeBadValue, "%s is built in, and has no objects that others manage", l.Type.Text).
			Helpf("read a file with file(), and anything else with `function: platc:command`"))
	case found.Packaged:
		s.problems.Add(diag.Errorf(l.Type.At, codePackagedOption, "%s is a package's component, so it has no id to be read by", l.Type.Text).
			Helpf("it stands for several objects; read one of those"))
	default:
		s.token, s.outputs, s.checked = found.Token, found.Outputs, true
		s.deprecate(l.Type.At, l.Type.Text, found.Deprecated)
	}
}

func (l *lookup) checkSelections(s *signature) {
	isID := func(name string) bool { return name == "id" && l.id != nil }
	for _, ref := range l.def.selections[member{addr.Lookup, l.Name.Text}] {
		if selected := l.selected(ref); len(selected) > 0 && !isID(selected[0]) {
			s.checkSelection(s.outputs, selected, ref.At, "output")
		}
	}
	for _, name := range l.SecretOutputs {
		if isID(name.Text) {
			s.problems.Add(secretID(name.At))
		} else {
			s.checkSelection(s.outputs, []string{name.Text}, name.At, "output")
		}
	}
}

func secretID(at diag.Span) diag.Diagnostic {
	return diag.Errorf(at, codeBadValue, "the id to read cannot be secret, since the engine keeps ids in plain text").
		Helpf("use one of the provider's functions to find such an object")
}

// Calls gives what a lookup asks.
func (e *Evaluation) Calls(lookup addr.Address) (Calls, error) {
	return within(e, lookup, addr.Lookup, func(s *scope) Calls {
		c := e.cell(s.node)
		if s.report(c.problems...); s.failed() {
			return Calls{}
		}
		l, m := s.node.lookup, c.members
		calls := Calls{
			Object: l.id != nil, SecretOutputs: texts(l.SecretOutputs),
			Disabled: m.disabled, Undecided: m.deferred, Keyed: l.forEach != nil, Marks: m.marks.Union(m.pending),
		}
		if l.receiver != nil {
			calls.Receiver = s.in.address(addr.Resource, l.receiver.Name.Text)
		}
		for _, it := range m.items {
			if m.deferred || s.failed() {
				break
			}
			calls.Calls = append(calls.Calls, s.call(it))
		}
		return calls
	})
}

func (s *scope) call(it item) Call {
	l := s.node.lookup
	s.each = it.each
	call := Call{Key: it.key, Arguments: s.arguments(), Sources: it.marks.Sources}
	switch {
	case l.id != nil:
		call.Subject = s.objectID()
	case l.self != nil:
		call.Subject = s.self()
	}
	return call
}

func (s *scope) objectID() value.Value {
	src := s.node.lookup.id
	id := s.typed(src, textType)
	s.refuseSpecial(id, origin{written: src.node}, value.Value.LooksUnknown)
	switch {
	case id.IsSecret():
		s.report(secretID(src.node.At))
	case id.Known() && id.Text() == "":
		s.report(diag.Errorf(src.node.At, codeBadValue, "this gives no id").Helpf("give the lookup a `when` if there may be nothing to read"))
	}
	return id
}

// Arguments gives a lookup's when, which is a boolean or unknown, and unless that is false its arguments.
// What reads each is unknown in both. Calls has it.
func (e *Evaluation) Arguments(lookup addr.Address) (args, when value.Value, err error) {
	args, err = within(e, lookup, addr.Lookup, func(s *scope) value.Value {
		s.each = value.Unknown()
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

func (b *binder) checkLookup(s *scope) {
	n, l := s.node, s.node.lookup
	c := s.e.cell(n)
	n.absent, s.among = len(c.members.items) == 0, c.members
	b.sign(s, l.target, l.token)
	s.dependOn(l.dependsOn)
	if n.absent {
		s.relayRepetition(l.repetition, l.arguments, l.id, l.self)
		return
	}
	if l.forEach != nil {
		s.blinded += c.blinded
	}
	for _, it := range c.members.items {
		arguments := s.call(it).Arguments
		if n.signature.token == shape.StackLookupToken {
			if stack, ok := s.stackRead(arguments); ok {
				b.stacksRead[n] = append(b.stacksRead[n], stack)
			}
		}
		if s.failed() {
			break // Further instances would most likely repeat the mistake.
		}
	}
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
	case err == nil && s.e.thorough && stack != p.Stack && strings.Contains(stack.User, p.Stack.User): // a trial's user has no stacks
	case stack == p.Stack && s.e.thorough && !written.reads("user"): // the trial has picked the one user who is read
	case err != nil || !p.catalog.has(stack) && stack != p.Stack:
		s.report(p.catalog.unknownStack(part.At, name.Text()))
	case stack == p.Stack:
		s.report(diag.Errorf(part.At, codeCycle, "%s cannot read its own outputs through a lookup", stack).
			Helpf("read them as ${components.NAME.OUTPUT}, or give the lookup a `when`"))
	default:
		return stack, true
	}
	return addr.Stack{}, false
}
