package deploy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// A plan's digest is what an approval names. It covers what the plan was made from, which is in basis.go,
// and what the plan would do. plan.Seal gives it its form.

// The keys of a plan's basis that name no input.
const (
	keySpec    = "spec"
	keyState   = "state"
	keyChanges = "changes"
	keyWaits   = "waits"
	keyDrift   = "drift"
)

// seal gives the plan its basis and its digest.
func (p *Proposal) seal() error {
	p.Plan.Basis, p.Plan.Digest = p.digests(p.basis)
	if p.basis.err != nil || p.basis.draft == nil {
		return p.basis.err
	}
	return p.sealDraft()
}

// digests leaves any error in b.
func (p *Proposal) digests(b *basis) (map[string]string, string) {
	basis, partOf := maps.Clone(b.inputs), maps.Clone(b.parts)
	// The spec's digest covers spellings already. Without them here, a plan that the first release saved still applies.
	maps.Copy(basis, b.unspelt)
	// A component's own digest leaves out all that might be secret where a resource is conditional.
	definitions := map[string][]string{}
	for node := range p.program.Resources {
		definitions[node.Component] = append(definitions[node.Component], node.Name+" "+p.definitionOf(node))
	}
	for _, c := range p.program.Components {
		name := "component " + c.Name
		basis[name], partOf[name] = plan.Hash(append(distinct(definitions[c.Name]), words.Versioned(c.Kind, c.Version), c.Definition)...), plan.PartDefinitions
	}
	basis[keySpec], basis[keyChanges] = plan.Hash(b.spec), p.changesDigest(b)
	basis[keyState], partOf[keyState] = plan.Hash(p.preview.State), plan.PartState
	basis[keyDrift], partOf[keyDrift] = p.driftDigest(b), plan.PartState
	basis[keyWaits], partOf[keyWaits] = p.waitsDigest(b), plan.PartWaits
	for _, flag := range plan.Flags(p.options.Steering) {
		basis[flag.Name], partOf[flag.Name] = plan.Hash(flag.Values...), plan.PartStacks
	}

	all := []string{p.Plan.Stack, fmt.Sprint(p.options.Destroy)}
	parts := map[plan.Part][]string{plan.PartStacks: slices.Clone(all)}
	for _, c := range p.program.Components {
		parts[plan.PartInputs] = distinct(parts[plan.PartInputs], []string{c.Name})
	}
	for _, name := range slices.Sorted(maps.Keys(basis)) {
		all = append(all, name, basis[name])
		parts[partOf[name]] = append(parts[partOf[name]], name, basis[name])
	}
	return basis, plan.Seal(plan.Hash(all...), parts)
}

// changesDigest covers what the program gives, and what a provider makes of it where every preview gives the same.
func (p *Proposal) changesDigest(b *basis) string {
	var parts []string
	for _, c := range p.changes {
		// After is also marked where it merely holds the text of a secret.
		inputs := asSent(c.Inputs).Marked(value.Marks{Secret: c.After.AllMarks().Secret})
		parts = append(parts, c.Address, c.Type, string(c.Action), c.MovedFrom, c.AdoptID, fmt.Sprint(c.Replaces, c.Options), b.value(inputs))
		if c.Repeatable {
			parts = append(parts, b.value(asSent(c.After)))
		}
		if c.AdoptID != "" {
			parts = append(parts, b.value(c.Before))
		}
		if c.Step != change.None {
			parts = append(parts, fmt.Sprint(c.DeleteFirst, c.Retained, c.Postponed))
		}
	}
	// Whoever approves a plan must have seen what it needs a review for.
	for _, n := range p.preview.Findings.Notices {
		if n.Level == plan.Review {
			parts = append(parts, n.Kind, n.Address)
		}
	}
	for _, n := range p.Plan.Notices {
		if n.Level == plan.Review && n.Kind == plan.KindPolicy {
			parts = append(parts, n.Message)
		}
	}
	return plan.Hash(parts...)
}

// asSent gives each whole resource in a value as the provider gets it: a name and an id. Its other outputs
// may hold a name that each preview makes up anew.
func asSent(v value.Value) value.Value {
	isResource := func(part value.Value) bool { return part.Kind() == value.KindResource }
	if !v.Holds(isResource) {
		return v
	}
	return v.Rewritten(func(part value.Value) value.Value {
		if isResource(part) {
			return value.List(value.String(part.Ref()), part.Get("id"))
		}
		return part
	})
}

func (p *Proposal) driftDigest(b *basis) string {
	var parts []string
	for _, c := range p.preview.Drift {
		// What is found in the place of a secret is likely to be one.
		found := c.After.Marked(value.Marks{Secret: c.Before.AllMarks().Secret})
		parts = append(parts, plan.Hash(c.Address, string(c.Action), b.value(found)))
	}
	return plan.Hash(distinct(parts)...)
}

func (p *Proposal) waitsDigest(b *basis) string {
	var parts []string
	for _, phase := range p.schedule.Phases {
		for _, step := range phase.Steps() {
			if pause := p.pauseOf(step); pause != nil {
				parts = append(parts, fmt.Sprint(step.Address, step.Kind, pause.Delay, pause.Every, pause.Timeout, b.value(pause.Until)))
			}
		}
	}
	slices.Sort(parts)
	return plan.Hash(parts...)
}
