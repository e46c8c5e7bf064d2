package compiler

import (
	"maps"
	"sync"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// Evaluation holds the values of one run of a Program. It is safe for concurrent use.
// The caller visits a node only after its predecessors in the Program's graph. Errors are of type diag.List.
type Evaluation struct {
	program *Program

	mu      sync.Mutex
	given   map[addr.Address]value.Value
	cells   map[*node]*cell
	secrets map[string]bool
	matched map[*patch]bool
	// instances counts those of each resource, and total their sum.
	instances map[*node]int
	total     int
	// unfiltered has the copies that withoutWhen has made.
	unfiltered map[*node]*node

	// orders is what the user's file may still cost.
	orders expr.Budget
	// tooCostly has, while checking, what went over a limit. It is not tried again for each further order or instance.
	tooCostly map[*source]diag.List
	// faults counts what is wrong in params. See mostFaults.
	faults int

	// checking is set while a stack is bound. Each node then records what it reads and what is wrong with it,
	// and a node that fails reads as unknown.
	checking bool
	// rehearsal is set while a component is checked on its own, with no stack. See Catalog.rehearse.
	rehearsal bool
	// inspecting makes a rehearsal use types and the providers' schemas. See Catalog.Inspect.
	inspecting bool
	// thorough is set for an inspection and a trial, which refuse no stack. A wrong type is then an error wherever some run may meet it.
	thorough bool
	// choosing is set where the stack's orders and versions are still being chosen. See choices.go.
	choosing bool
	// tracing is explained in outdated.go.
	tracing bool
	linked  map[linkKey]bool
	inputs  map[inputKey]*node
	// binder is set while checking, to flatten an include when it is first read.
	binder *binder
	// departed is explained in departed.go.
	departed map[addr.Address]*node
}

// cell is the outcome of one node. For a resource or lookup it is what can be told before it runs.
type cell struct {
	busy     bool
	value    value.Value
	problems diag.List
	// blinded counts the mistakes that may have made part of the value unknown.
	blinded int
	members *members
	// A provisional cell read a resource or lookup that had not run yet. given is how many had been Set
	// by then, and the cell is computed again once there are more.
	provisional bool
	given       int
}

// Evaluate starts a run.
func (p *Program) Evaluate() *Evaluation {
	e := &Evaluation{
		program: p, given: map[addr.Address]value.Value{}, cells: map[*node]*cell{},
		secrets: map[string]bool{}, matched: map[*patch]bool{}, instances: map[*node]int{}, unfiltered: map[*node]*node{},
	}
	maps.Copy(e.secrets, p.secrets)
	return e
}

// Set gives a Resource, Late or Lookup node its value.
func (e *Evaluation) Set(node addr.Address, v value.Value) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if node.Kind == addr.Lookup && v.Holds(value.Value.LooksSpecial) {
		v = v.Rewritten(func(part value.Value) value.Value { return part.Vouched(false) })
	}
	e.given[node] = v
	e.noteSecrets(v, false)
}

// Value is that of a param, a local or an output.
func (e *Evaluation) Value(node addr.Address) (value.Value, error) {
	return within(e, node, node.Kind, func(s *scope) value.Value {
		if v, ok := e.given[node]; ok {
			return v
		}
		c := e.cell(s.node)
		s.report(c.problems...)
		return c.value
	})
}

// Secrets are the texts of all secret strings and numbers seen so far, sorted.
func (e *Evaluation) Secrets() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return sortedKeys(e.secrets)
}

func (e *Evaluation) noteSecrets(v value.Value, secret bool) {
	secret = secret || v.IsSecret()
	switch v = v.Unpacked(); v.Kind() {
	case value.KindList:
		for i := range v.Len() {
			e.noteSecrets(v.Item(i), secret)
		}
	case value.KindMap, value.KindResource:
		for _, field := range v.Unordered() {
			// A package may call its list of children secret. That makes no secret of each child's kind and namespace.
			e.noteSecrets(field, secret && v.Kind() == value.KindMap)
		}
	case value.KindString, value.KindInt, value.KindFloat:
		if secret && v.Text() != "" {
			e.secrets[v.Text()] = true
		}
	default:
	}
}

// within does one piece of work in the scope of a node.
func within[T any](e *Evaluation, address addr.Address, kind addr.Kind, work func(*scope) T) (T, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var none T
	n := e.program.nodes[address.Node().As(kind)]
	if n == nil {
		return none, diag.List{diag.Errorf(diag.Span{}, codeUnknownName, "%s has no %s", e.program.Stack, address)}
	}
	s := e.scope(n)
	result := work(s)
	if s.failed() {
		return none, e.program.catalog.Conceal(s.problems.Distinct())
	}
	return result, nil
}

// cell computes a node once. It is still busy when the node is reached from itself.
func (e *Evaluation) cell(n *node) *cell {
	if c := e.cells[n]; c != nil && (!c.provisional || c.given == len(e.given)) {
		return c
	}
	c := &cell{busy: true, value: value.Unknown()}
	e.cells[n] = c
	s := e.scope(n)
	v := value.Unknown()
	switch {
	case n.param != nil:
		v = s.declared(s.param())
	case n.output != nil:
		// It is stored as a property is, so it cannot hold an integer that the engine would round.
		v = s.eval(n.binding.source)
		s.conform(nil, v, origin{written: n.binding.source.written(), at: n.at})
	case n.binding != nil:
		if v = s.eval(n.binding.source); n.untrusted {
			s.refuseSpecial(v, origin{written: n.binding.source.written()}, value.Value.LooksSpecial)
		}
	case n.repetition() != nil:
		c.members = s.members()
		v = c.members.outline(n.repetition(), s.instanceType(c.members))
	}
	c.busy, c.problems, c.blinded = false, s.problems, s.blinded
	c.provisional, c.given = s.provisional, len(e.given)
	if s.failed() {
		c.blinded++
	} else {
		c.value = v
	}
	if e.checking {
		n.value = c.value
		n.problems.Add(s.problems...)
	}
	return c
}
