// Package survey evaluates a whole stack without running anything. What resources and lookups give comes from a Source,
// and all else follows from that as it would in an apply.
package survey

import (
	"errors"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// Source gives the values of instances, which may be unknown in any part.
type Source interface {
	Resource(s *Survey, instance compiler.Instance) value.Value
	Lookup(s *Survey, instance addr.Address, call compiler.Call) value.Value
}

// Survey is what can be told of a stack.
type Survey struct {
	Program *compiler.Program
	Values  *compiler.Evaluation
	// Instances are by resource. Their properties have the late ones too.
	Instances map[addr.Address][]compiler.Instance
	// Undecided has the resources and lookups whose instances are not known, each with the sources that this rests on.
	Undecided map[addr.Address][]addr.Address
	// Made has, for each node, all that its expressions gave.
	Made map[addr.Address]value.Value

	source Source
	keyed  map[addr.Address]bool
}

// Take surveys a program. Its error is a diag.List.
func Take(program *compiler.Program, source Source) (*Survey, error) {
	s := &Survey{
		Program: program, Values: program.Evaluate(), source: source, keyed: map[addr.Address]bool{},
		Instances: map[addr.Address][]compiler.Instance{}, Undecided: map[addr.Address][]addr.Address{}, Made: map[addr.Address]value.Value{},
	}
	var mistakes diag.List
	failed := map[addr.Address]bool{}
	nodes, _ := program.Graph.Sort() // A program has no cycle.
	for _, node := range nodes {
		if failed[node] = slices.ContainsFunc(program.Graph.In(node), func(e graph.Edge[addr.Address]) bool { return failed[e.From] }); failed[node] {
			continue
		}
		if found, ok := errors.AsType[diag.List](s.visit(node)); ok {
			mistakes, failed[node] = append(mistakes, found...), true
		}
	}
	return s, mistakes.Distinct().Err()
}

func (s *Survey) visit(node addr.Address) (err error) {
	switch node.Kind {
	case addr.Resource:
		return s.visitResource(node)
	case addr.Late:
		return s.visitLate(node)
	case addr.Lookup:
		return s.visitLookup(node)
	case addr.Provider:
		s.Made[node], err = s.Values.Config(node)
	case addr.Param, addr.Local, addr.Output:
		s.Made[node], err = s.Values.Value(node)
	case addr.Whole:
		if s.Program.Wholes[node] {
			var waits compiler.Waits
			waits, err = s.Values.WaitsOf(node)
			s.Made[node] = conditions(waits)
		}
	case addr.Entry, addr.Barrier:
	}
	return err
}

func conditions(waits compiler.Waits) value.Value {
	var all []value.Value
	for _, pause := range []*compiler.Pause{waits.BeforeCreate, waits.AfterCreate, waits.BeforeDelete} {
		if pause != nil {
			all = append(all, pause.Until)
		}
	}
	return value.List(all...)
}

func (s *Survey) undecided(node addr.Address, sources []addr.Address) {
	s.Undecided[node] = sources
	s.Values.Set(node, value.Unknown().Marked(value.Marks{Sources: sources}))
}

func (s *Survey) visitResource(node addr.Address) error {
	x, err := s.Values.Expand(node)
	switch {
	case err != nil:
		return err
	case x.Deferred:
		s.undecided(node, x.WaitsFor)
	default:
		s.Instances[node], s.keyed[node] = x.Instances, x.Keyed && !x.Disabled
		s.give(node)
	}
	return nil
}

// give sets the value of a resource, or of its Late node.
func (s *Survey) give(node addr.Address) {
	resource, byKey := node.As(addr.Resource), map[string]value.Value{}
	var made []value.Value
	for _, instance := range s.Instances[resource] {
		byKey[instance.Address.Key] = withSecrets(s.source.Resource(s, instance), instance.Options.SecretOutputs)
		made = append(made, instance.Properties, conditions(instance.Waits))
	}
	v := byKey[""]
	if s.keyed[resource] {
		v = value.Map(byKey)
	}
	s.Made[node] = value.List(made...)
	s.Values.Set(resource, v)
	s.Values.Set(node, v)
}

func withSecrets(outputs value.Value, secret []string) value.Value {
	if len(secret) == 0 || outputs.Len() == 0 {
		return outputs
	}
	marked := map[string]value.Value{}
	for name, output := range outputs.Unordered() {
		marked[name] = output.Marked(value.Marks{Secret: slices.Contains(secret, name)})
	}
	if outputs.Kind() != value.KindResource {
		return outputs.WithFields(marked)
	}
	whole := value.Resource(outputs.Ref(), marked).Marked(outputs.Marks())
	if outputs.IsOpen() {
		return whole.Opened()
	}
	return whole
}

func (s *Survey) visitLate(node addr.Address) error {
	instances, decided := s.Instances[node.As(addr.Resource)]
	for i, instance := range instances {
		late, err := s.Values.Late(instance.Address)
		if err != nil {
			return err
		}
		for _, a := range late {
			if !a.Value.IsNull() {
				instances[i].Properties = instances[i].Properties.With(a.Path, a.Value)
			}
		}
	}
	if decided {
		s.give(node)
	}
	return nil
}

func (s *Survey) visitLookup(node addr.Address) error {
	x, err := s.Values.Calls(node)
	if err != nil {
		return err
	}
	if x.Undecided {
		s.undecided(node, x.Marks.Sources)
		return nil
	}
	byKey := map[string]value.Value{}
	var made []value.Value
	for _, call := range x.Calls {
		instance := node
		if x.Keyed {
			instance = node.Instance(call.Key)
		}
		asked := value.List(call.Arguments, call.Subject)
		result := s.Program.Lookups[node].Outputs.Classify(withSecrets(s.source.Lookup(s, instance, call), x.SecretOutputs))
		byKey[call.Key], made = result.Marked(value.Marks{Secret: asked.AllMarks().Secret}), append(made, asked)
	}
	v := byKey[""]
	if x.Keyed && !x.Disabled {
		v = value.Map(byKey)
	}
	s.Made[node] = value.List(made...)
	s.Values.Set(node, v)
	return nil
}
