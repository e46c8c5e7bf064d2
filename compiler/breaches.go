package compiler

import (
	"errors"
	"maps"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// A policy on each change judges what a plan does. All other policies judge what the stack would be afterwards,
// whether or not that is new. So `check` can ask them too, with the same code and fewer values known.

// Breach is a policy that a component, a resource or the stack as a whole breaks.
type Breach struct {
	Verdict
	// Address is that of the component or the resource, and empty for the stack. Owner is zero unless it is a resource.
	Address string
	Owner   addr.Address
	// Orders are the ordered components that are to blame. A stack that lacks something has none.
	Orders []string

	// The rest tells a plan whether it causes the breach. Inputs, Sources and Properties are what the condition has read.
	Inputs     []Influence
	Sources    []addr.Address
	Properties []value.Path
	// Earlier is the condition of a policy on the stack, for the orders and versions of the last apply.
	Earlier value.Value

	policy *policy
	// at is the place in the orders.
	at diag.Span
}

// Planned is what a plan knows beyond the program.
type Planned struct {
	// Children gives the objects of packages' components, each with its properties as After. It may be nil.
	Children func() []*change.Change
	// Applied has the version that each order had in the last apply, and lacks those that are new.
	Applied map[string]string
	// Removed are the components that leave the stack.
	Removed []Component
	// Override is as in a PolicyInput.
	Override []string
}

// Breaches asks the components' policies, and the platform's on each resource and each stack.
// The diagnostics are of policies that fail to evaluate, whatever their subject.
func (e *Evaluation) Breaches(planned Planned) ([]Breach, diag.List) {
	p, j := e.program, &judge{e: e, override: planned.Override}
	var found []Breach
	for _, policy := range p.catalog.policiesOn(eachChange) {
		// This finds what would go wrong in this stack whatever the change.
		if h := j.hear(policy, p.platform, value.Unknown()); !isFalse(h.holds()) && len(h.problems) > 0 {
			if v, _ := j.verdict(h, value.Bool(false), p.Stack.String()); v.Failure != "" {
				found = append(found, Breach{Verdict: v, policy: policy})
			}
		}
	}
	found = slices.Concat(found, j.stackBreaches(planned), j.componentBreaches(), j.resourceBreaches(planned.Children))
	return found, p.catalog.Conceal(j.problems.Distinct())
}

// breach fills in all that the hearing can tell.
func (h *hearing) breach(v Verdict, answer value.Value) Breach {
	inputs := append(provenanceOf([]*node{{reads: h.consulted}}), h.asked...)
	return Breach{Verdict: v, Inputs: inputs, Sources: answer.Marks().Sources, policy: h.policy}
}

// governed are the components of the stack that have policies.
func (p *Program) governed() []*placed {
	found := map[*placed]bool{}
	for _, n := range p.nodes {
		if len(n.owner.def.policies) > 0 {
			found[n.owner] = true
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b *placed) int { return addr.Compare(a.address(addr.Whole, ""), b.address(addr.Whole, "")) })
}

func (j *judge) componentBreaches() (found []Breach) {
	for _, in := range j.e.program.governed() {
		ordered := j.e.program.placed[in.name]
		for _, policy := range in.def.policies {
			h := j.hear(policy, in, value.Null())
			answer := h.holds()
			if v, holds := j.verdict(h, answer, in.title()); holds {
				b := h.breach(v, answer)
				b.Address, b.Orders, b.at = in.title(), []string{ordered.name}, ordered.placeOf(h.consulted)
				found = append(found, b)
			}
		}
	}
	return found
}

// placeOf is the last of the params that these values rest on and that the user's file gives, to the order or to a bundle.
// The last one that a condition reads is what settles it. With none, it is the line that leads to the order.
func (p *placed) placeOf(values []*node) diag.Span {
	for _, read := range slices.Backward(values) {
		for _, n := range append([]*node{read}, inputsOf([]*node{read})...) {
			if n.param != nil && n.binding != nil && n.givers() == nil && (n.owner == p || len(n.owner.def.orders) > 0) {
				return n.binding.At
			}
		}
	}
	return p.order.root
}

func (j *judge) resourceBreaches(children func() []*change.Change) (found []Breach) {
	p := j.e.program
	policies := p.catalog.policiesOn(eachResource)
	if len(policies) == 0 {
		return nil
	}
	objects := j.declaredObjects()
	if children != nil {
		objects = append(objects, children()...)
	}
	for _, object := range objects {
		ordered := p.placed[object.Owner.Component]
		input := PolicyInput{Address: object.Address, Type: object.Type, Component: ordered.name, After: object.After}
		// An included object is judged under the kind of each component around it.
		kinds := []string{ordered.def.Name.Text}
		for _, whole := range object.Owner.Wholes() {
			if c := p.Included[whole]; c != nil {
				kinds = append(kinds, c.Kind)
			}
		}
		for _, policy := range policies {
			for _, input.Kind = range kinds {
				h := j.hear(policy, p.platform, input.asResource())
				if v, holds := j.decide(h, object.Address); holds {
					b := h.breach(v, value.Null())
					b.Address, b.Owner, b.Orders, b.at = object.Address, object.Owner, []string{ordered.name}, ordered.order.root
					b.Properties = policy.propertiesRead()
					found = append(found, b)
					break
				}
			}
		}
	}
	return found
}

// declaredObjects are the instances that are known, with their properties as the spec gives them, patched and late ones
// included. A package's component is no object: its children are.
func (j *judge) declaredObjects() (objects []*change.Change) {
	resources := j.e.program.Resources
	for _, address := range slices.SortedFunc(maps.Keys(resources), addr.Compare) {
		r := resources[address]
		if r.Absent || r.Packaged {
			continue
		}
		expansion, err := j.e.Expand(address)
		j.note(err)
		for _, instance := range expansion.Instances {
			late, err := j.e.Late(instance.Address)
			j.note(err)
			for _, a := range late {
				if !a.Value.IsNull() {
					instance.Properties = instance.Properties.With(a.Path, a.Value)
				}
			}
			objects = append(objects, &change.Change{
				Address: instance.Address.String(), Owner: instance.Address, Type: shape.ShortToken(r.Token), After: instance.Properties,
			})
		}
	}
	return objects
}

// note keeps an error of the Evaluation, so that no resource goes unjudged in silence.
func (j *judge) note(err error) {
	if problems, ok := errors.AsType[diag.List](err); ok {
		j.problems.Add(problems...)
	}
}

// propertiesRead are the paths under resource.properties that the condition names. An empty one is all of them.
func (p *policy) propertiesRead() (paths []value.Path) {
	for _, ref := range p.condition.AllRefs() {
		if ref.Path[0] != "resource" || len(ref.Path) > 1 && ref.Path[1] != "properties" {
			continue
		}
		var path value.Path
		for _, key := range ref.Path[min(2, len(ref.Path)):] {
			path = path.Child(key)
		}
		paths = append(paths, path)
	}
	return paths
}
