// Package projection evaluates a whole stack without running anything. What resources and lookups give comes from a Source,
// and all else follows from that as it would in an apply.
package projection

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
	Resource(p *Projection, instance compiler.Instance) value.Value
	Lookup(p *Projection, instance addr.Address, call compiler.Call) value.Value
}

// Projection is what can be told of a stack.
type Projection struct {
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

// Make projects a program. Its error is a diag.List.
func Make(program *compiler.Program, source Source) (*Projection, error) {
	p := &Projection{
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
		if found, ok := errors.AsType[diag.List](p.visit(node)); ok {
			mistakes, failed[node] = append(mistakes, found...), true
		}
	}
	return p, mistakes.Distinct().Err()
}

func (p *Projection) visit(node addr.Address) (err error) {
	switch node.Kind {
	case addr.Resource:
		return p.visitResource(node)
	case addr.Late:
		return p.visitLate(node)
	case addr.Lookup:
		return p.visitLookup(node)
	case addr.Provider:
		p.Made[node], err = p.Values.Config(node)
	case addr.Param, addr.Local, addr.Output:
		p.Made[node], err = p.Values.Value(node)
	case addr.Whole:
		if p.Program.Wholes[node] {
			var waits compiler.Waits
			waits, err = p.Values.WaitsOf(node)
			p.Made[node] = conditions(waits)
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

func (p *Projection) undecided(node addr.Address, sources []addr.Address) {
	p.Undecided[node] = sources
	p.Values.Set(node, value.Unknown().Marked(value.Marks{Sources: sources}))
}

func (p *Projection) visitResource(node addr.Address) error {
	x, err := p.Values.Expand(node)
	switch {
	case err != nil:
		return err
	case x.Deferred:
		p.undecided(node, x.WaitsFor)
	default:
		p.Instances[node], p.keyed[node] = x.Instances, x.Keyed && !x.Disabled
		p.give(node)
	}
	return nil
}

// give sets the value of a resource, or of its Late node.
func (p *Projection) give(node addr.Address) {
	resource, byKey := node.As(addr.Resource), map[string]value.Value{}
	var made []value.Value
	for _, instance := range p.Instances[resource] {
		byKey[instance.Address.Key] = withSecrets(p.source.Resource(p, instance), instance.Options.SecretOutputs)
		made = append(made, instance.Properties, conditions(instance.Waits))
	}
	v := byKey[""]
	if p.keyed[resource] {
		v = value.Map(byKey)
	}
	p.Made[node] = value.List(made...)
	p.Values.Set(resource, v)
	p.Values.Set(node, v)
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

func (p *Projection) visitLate(node addr.Address) error {
	instances, decided := p.Instances[node.As(addr.Resource)]
	for i, instance := range instances {
		late, err := p.Values.Late(instance.Address)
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
		p.give(node)
	}
	return nil
}

func (p *Projection) visitLookup(node addr.Address) error {
	x, err := p.Values.Calls(node)
	if err != nil {
		return err
	}
	if x.Undecided {
		p.undecided(node, x.Marks.Sources)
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
		result := p.Program.Lookups[node].Outputs.Classify(withSecrets(p.source.Lookup(p, instance, call), x.SecretOutputs))
		byKey[call.Key], made = result.Marked(value.Marks{Secret: asked.AllMarks().Secret}), append(made, asked)
	}
	v := byKey[""]
	if x.Keyed && !x.Disabled {
		v = value.Map(byKey)
	}
	p.Made[node] = value.List(made...)
	p.Values.Set(node, v)
	return nil
}
