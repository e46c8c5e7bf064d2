package compiler

import (
	"cmp"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Expand gives a resource's instances.
func (e *Evaluation) Expand(resource addr.Address) (Expansion, error) {
	return within(e, resource, addr.Resource, func(s *scope) Expansion {
		c := e.cell(s.node)
		if s.report(c.problems...); s.failed() {
			return Expansion{}
		}
		m := *c.members
		x := Expansion{Disabled: m.disabled, Keyed: s.node.resource.forEach != nil, Sources: m.marks.Sources}
		for _, it := range m.items {
			if c.members.deferred || s.failed() {
				break
			}
			s.each = it.each
			instance, pending := s.instance(it)
			if x.Instances = append(x.Instances, instance); pending.Kind() == value.KindUnknown {
				m.await(pending)
			}
		}
		if m.deferred {
			x.Deferred, x.WaitsFor, x.Instances = true, m.pending.Sources, nil
			for _, p := range s.node.signature.patches {
				e.matched[p] = true // it may match once the instances are known
			}
		}
		return x
	})
}

// instance evaluates one instance. pending is unknown if it cannot be registered yet.
func (s *scope) instance(it item) (instance Instance, pending value.Value) {
	n, r := s.node, s.node.resource
	instance.Address = n.address
	if r.forEach != nil {
		instance.Address = n.address.Instance(it.key)
	}

	s.setOptions(r.options, &instance.Options)
	written := s.object(r.early, "properties")
	edits, unsure := s.patch(n.signature.token, n.signature.inputs, written, &instance.Options)
	properties := edited(written, edits)
	for _, late := range r.late {
		properties = properties.Without(late.path)
	}
	instance.Properties = s.conform(n.signature.inputs, properties, origin{written: r.Properties, edits: edits, at: n.at, partial: unsure})
	if n.signature.token == shape.CommandToken {
		instance.Options.SecretOutputs = secretStreams(instance)
	}
	s.concealValueFiles(instance.Properties)
	if keysUnknown(written) {
		pending = value.Unknown().Marked(written.AllMarks())
	}

	marks := it.marks
	if r.adopt != nil {
		id := s.typed(r.adopt, textType)
		if marks = marks.Union(id.Marks()); id.Kind() == value.KindUnknown {
			pending = id.Marked(pending.Marks())
		}
		s.refuseSpecial(id, origin{written: r.Adopt}, value.Value.LooksUnknown)
		s.e.noteSecrets(id, false)
		instance.Adopt, instance.SecretAdopt = id.Text(), id.IsSecret()
	}
	instance.Sources, instance.Waits = marks.Sources, s.waits(r.wait)
	return instance, pending
}

// secretStreams makes a command's stdout and json secret together, since one may well repeat the other.
// Without `read`, json is made from stdout where it is selected, and needs no mark of its own.
func secretStreams(command Instance) []string {
	names := command.Options.SecretOutputs
	if slices.Contains(names, "json") || slices.Contains(names, "stdout") && !command.Properties.Get("read").IsNull() {
		return slices.Compact(slices.Sorted(slices.Values(append([]string{"json", "stdout"}, names...))))
	}
	return names
}

// Late gives an instance's late properties, one for each path of Resource.Late. A null Value is absent.
func (e *Evaluation) Late(instance addr.Address) ([]Assignment, error) {
	return within(e, instance, addr.Resource, func(s *scope) []Assignment {
		if !s.enter(instance) || len(s.node.resource.late) == 0 {
			return nil
		}
		return s.late()
	})
}

// enter makes each the item of an instance.
func (s *scope) enter(instance addr.Address) bool {
	c := s.e.cell(s.node)
	if s.report(c.problems...); s.failed() {
		return false
	}
	i, found := slices.BinarySearchFunc(c.members.items, instance.Key, func(it item, key string) int { return cmp.Compare(it.key, key) })
	if !found {
		s.report(diag.Errorf(s.node.at, codeUnknownName, "there is no instance %s", instance))
		return false
	}
	s.each = c.members.items[i].each
	return true
}

// late lays the late properties over the others and the patches over both, since a patch has the last word.
func (s *scope) late() []Assignment {
	n, r := s.node, s.node.resource
	written := s.object(r.early, "properties")
	patched, _ := s.patch(n.signature.token, n.signature.inputs, written, &Options{})

	later := s.e.scope(s.e.program.nodes[n.address.As(addr.Late)])
	later.each, later.among = s.each, s.among
	properties := edited(edited(written, later.edits(r.late)), patched)
	s.report(later.problems...)

	properties = s.conform(n.signature.inputs, properties, origin{written: r.Properties, edits: patched, at: n.at, partial: true})
	assignments := make([]Assignment, len(r.late))
	for i, late := range r.late {
		assignments[i].Path = late.path
		assignments[i].Value, _ = properties.At(late.path)
	}
	return assignments
}
