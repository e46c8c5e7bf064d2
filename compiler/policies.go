package compiler

import (
	"cmp"
	"fmt"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// PolicyInput is one change, as a policy sees it.
type PolicyInput struct {
	Address, Type, Action string
	// Component is the ordered name, and Kind the catalog name.
	Component, Kind string
	Before, After   value.Value
	// Override names the policies that give a Verdict, and no error, if they fail to evaluate.
	Override []string
}

// Verdict is a policy whose condition holds.
type Verdict struct {
	Policy, Message string
	// Deny is false for a warning.
	Deny bool
	// Unknown means that the condition is not known yet, and only counts as holding.
	Unknown bool
	// Failure is why an overridden policy could not be evaluated.
	Failure string
}

// subject is what a policy is asked about, one at a time.
type subject string

const (
	eachChange    subject = "change"
	eachResource  subject = "resource"
	eachStack     subject = "stack"
	eachComponent subject = "component"
)

var policySites = map[subject]site{
	eachChange:    newSite("a policy on each change", "user stage vars change"),
	eachResource:  newSite("a policy on each resource", "user stage vars resource"),
	eachStack:     newSite("a policy on each stack", "user stage vars orders"),
	eachComponent: newSite("a component's policy", "user stage self vars params locals"),
}

type policy struct {
	*spec.Policy
	each               subject
	condition, message *source
}

// policies compiles those of one file. each is the subject of those that name none.
func (k *unit) policies(written []*spec.Policy, each subject) (compiled []*policy) {
	for _, w := range written {
		p := &policy{Policy: w, each: cmp.Or(subject(w.Each.Text), each)}
		p.condition, p.message = k.compile(cmp.Or(w.Deny, w.Warn), policySites[p.each]), k.compile(w.Message, policySites[p.each])
		k.checkComparisons(p.condition)
		compiled = append(compiled, p)
	}
	return compiled
}

// policiesOn gives the platform's policies with one subject.
func (c *Catalog) policiesOn(each subject) (found []*policy) {
	for _, p := range c.policies {
		if p.each == each {
			found = append(found, p)
		}
	}
	return found
}

// labels are the fields that `change` and `resource` share.
func (c PolicyInput) labels() value.Value {
	return value.Map(map[string]value.Value{
		"address": value.String(c.Address), "type": value.String(c.Type), "component": value.String(c.Component), "kind": value.String(c.Kind),
	})
}

func (c PolicyInput) asChange() value.Value {
	return c.labels().WithFields(map[string]value.Value{"action": value.String(c.Action), "before": c.Before, "after": c.After})
}

func (c PolicyInput) asResource() value.Value {
	return c.labels().WithFields(map[string]value.Value{"properties": c.After})
}

var changeFields, resourceFields = PolicyInput{}.asChange().Keys(), PolicyInput{}.asResource().Keys()

// Judge applies the policies with `each: change` to one. A condition that is not known yet counts as holding.
func (p *Program) Judge(c PolicyInput) ([]Verdict, error) {
	policies := p.catalog.policiesOn(eachChange)
	if len(policies) == 0 {
		return nil, nil
	}
	j := &judge{e: p.Evaluate(), override: c.Override}
	var verdicts []Verdict
	for _, policy := range policies {
		if v, holds := j.decide(j.hear(policy, p.platform, c.asChange()), fmt.Sprintf("the %s of %s", c.Action, c.Address)); holds {
			verdicts = append(verdicts, v)
		}
	}
	if j.problems.HasErrors() {
		return nil, p.catalog.Conceal(j.problems)
	}
	return verdicts, nil
}
