package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// KnownBreaches are those that are sure without a state. The diagnostics are as for Evaluation.Breaches.
func (p *Program) KnownBreaches() ([]Breach, diag.List) {
	if len(p.catalog.policies) == 0 && len(p.governed()) == 0 {
		return nil, nil
	}
	breaches, problems := p.Evaluate().Breaches(Planned{})
	return slices.DeleteFunc(breaches, func(b Breach) bool { return b.Unknown }), problems
}

// Diagnose tells of breaches at the lines of their orders. The resources of one order that break one policy count as one.
func (p *Program) Diagnose(breaches []Breach) diag.List {
	type offence struct {
		policy *policy
		orders string
	}
	var first []Breach
	addresses := map[offence][]string{}
	for _, b := range breaches {
		key := offence{b.policy, strings.Join(b.Orders, " ")}
		if addresses[key] == nil {
			first = append(first, b)
		}
		addresses[key] = append(addresses[key], b.Address)
	}
	var problems diag.List
	for _, b := range first {
		problems.Add(p.diagnose(b, addresses[offence{b.policy, strings.Join(b.Orders, " ")}]))
	}
	return p.catalog.Conceal(problems)
}

func (p *Program) diagnose(b Breach, addresses []string) diag.Diagnostic {
	verb, what := "denies", "the orders of "+p.Stack.String()
	if !b.Deny {
		verb = "warns of"
	}
	if b.Address != "" {
		what = words.Few(addresses, 3) + " in " + p.Stack.String()
	}
	if b.Message != "" {
		what += ": " + b.Message
	}
	d := diag.Errorf(b.at, codePolicy, "policy %s %s %s", b.Policy, verb, what)
	d.Warning, d.Subject = !b.Deny, fmt.Sprint(b.policy.Name.At, p.Stack, b.Orders)
	for i, name := range b.Orders {
		switch o := p.placed[name].order; {
		case i > 0:
			d = d.Notef(o.name.At, "%s breaks it too", name)
		case !o.listed && o.name.At != b.at:
			d = d.Notef(o.name.At, "%s is ordered here", name)
		}
	}
	help := "change the order"
	if r := p.Resources[b.Owner.Node()]; r != nil {
		d, help = d.Notef(r.At, "the resource is declared here"), "change the order or the component"
	}
	if d = d.Notef(b.policy.Name.At, "the policy is here"); b.Deny {
		d = d.Helpf("%s; a plan or an apply with `--override %s` lifts it for one run", help, b.Policy)
	}
	return d
}

// SamePolicies reports whether two programs of one stack are held to the same rules, with the same outcome as far as
// that is known. Policies on each change do not count, since they have nothing to say of a stack that stays as it is.
func (p *Program) SamePolicies(other *Program) bool { return slices.Equal(p.ruling(), other.ruling()) }

// ruling holds secrets.
func (p *Program) ruling() (lines []string) {
	e := p.Evaluate()
	add := func(in *placed, policies []*policy) {
		for _, policy := range policies {
			line := []string{in.address(addr.Whole, "").String(), policy.Name.Text, string(policy.each), fmt.Sprint(policy.Deny != nil), cmp.Or(policy.Deny, policy.Warn).Value.Text()}
			// Only a plan can judge some resources, so a new limit counts even if no outcome here shows it.
			for _, ref := range policy.condition.AllRefs() {
				if ref.Path[0] == "vars" {
					v, _ := e.scope(&node{owner: in}).Resolve(ref.Path[:min(2, len(ref.Path))])
					line = append(line, value.From(v.Revealed()).String())
				}
			}
			for _, call := range policy.condition.Calls() {
				if call.Name == string(roleGroup) && call.Literal {
					member, _ := e.scope(&node{owner: in}).InGroup(call.Arg)
					line = append(line, member.String())
				}
			}
			lines = append(lines, strings.Join(line, "\x00"))
		}
	}
	add(p.platform, slices.Concat(p.catalog.policiesOn(eachResource), p.catalog.policiesOn(eachStack)))
	for _, in := range p.governed() {
		add(in, in.def.policies)
	}
	breaches, problems := p.KnownBreaches()
	for _, b := range breaches {
		lines = append(lines, b.Policy+" "+b.Address)
	}
	slices.Sort(lines)
	return append(lines, fmt.Sprint(problems.HasErrors()))
}
