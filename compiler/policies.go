package compiler

import (
	"cmp"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// PolicyInput is one change, as a policy sees it.
type PolicyInput struct {
	Address, Type, Action string
	// Component is the ordered name, and Kind the catalog name.
	Component, Kind string
	Before, After   value.Value
}

// Verdict is a policy whose condition holds for a change.
type Verdict struct {
	Policy, Message string
	// Deny is false for a warning.
	Deny bool
}

type policy struct {
	*spec.Policy
	condition, message *source
}

func (k *unit) policy(written *spec.Policy) *policy {
	return &policy{Policy: written, condition: k.compile(cmp.Or(written.Deny, written.Warn), inPolicy), message: k.compile(written.Message, inPolicy)}
}

// policyScope is apart from the stack's nodes: what a policy reads changes nothing that is deployed.
func (p *Program) policyScope(change value.Value) *scope {
	s := p.Evaluate().scope(&node{owner: p.platform})
	s.change = change
	return s
}

func (c PolicyInput) value(before, after value.Value) value.Value {
	return value.Map(map[string]value.Value{
		"address": value.String(c.Address), "type": value.String(c.Type), "action": value.String(c.Action),
		"component": value.String(c.Component), "kind": value.String(c.Kind), "before": before, "after": after,
	})
}

// Judge applies the policies to a change. A condition that is not known yet counts as holding.
func (p *Program) Judge(c PolicyInput) ([]Verdict, error) {
	if len(p.catalog.policies) == 0 {
		return nil, nil
	}
	s := p.policyScope(c.value(c.Before, c.After))
	var verdicts []Verdict
	for _, policy := range p.catalog.policies {
		holds := s.condition(policy.condition)
		if s.failed() {
			for i, d := range s.problems {
				s.problems[i] = d.Notef(policy.Name.At, "while this policy judged the %s of %s", c.Action, c.Address)
			}
			return nil, p.catalog.Conceal(s.problems)
		}
		if !isFalse(holds) {
			verdicts = append(verdicts, Verdict{Policy: policy.Name.Text, Message: p.explain(policy, c), Deny: policy.Deny != nil})
		}
	}
	return verdicts, nil
}

// explain masks the change first, so that one secret in a message does not hide the rest of it.
// A message that fails must not stand in the way of its verdict, and is shown as written.
func (p *Program) explain(policy *policy, c PolicyInput) string {
	s := p.policyScope(c.value(value.From(c.Before.Masked()), value.From(c.After.Masked())))
	switch message := s.eval(policy.message); {
	case s.failed():
		return policy.Message.Value.Text()
	case message.IsSecret():
		return value.SecretText
	case !isScalar(message):
		return message.String()
	default:
		return message.Text()
	}
}

// checkPolicies finds what would go wrong in this stack whatever the change.
func checkPolicies(b *binder) {
	if len(b.catalog.policies) == 0 {
		return
	}
	s := b.policyScope(value.Unknown())
	for _, policy := range b.catalog.policies {
		s.condition(policy.condition)
	}
	b.problems.Add(s.problems...)
}
