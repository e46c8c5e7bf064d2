package deploy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// A stack that would break a `deny` is refused, even by a plan without changes. But a rule must not trap what it
// condemns: with two offenders, removing either would be refused for the other. So a plan that removes something passes
// the breaches that stand: those that the stack has already, and whose condition reads nothing that the plan changes.

// guardBreaches judges the stack as it would be after the apply. One that is destroyed breaks no rule.
func (p *Proposal) guardBreaches(q *inquiry) error {
	if p.options.Destroy {
		return nil
	}
	planned := compiler.Planned{Children: p.preview.Findings.Children, Applied: map[string]string{}, Override: p.options.Override}
	for _, c := range p.program.Components {
		if !p.isNew(c.Name) {
			planned.Applied[c.Name] = p.recorded(c.Name).Version
		}
	}
	for _, name := range p.Removed {
		was := p.preview.History.Components[name]
		planned.Removed = append(planned.Removed, compiler.Component{Name: name, Kind: was.Kind, Version: was.Version})
	}
	breaches, problems := p.preview.Values.Breaches(planned)
	if problems.HasErrors() {
		return problems
	}
	removes := p.removes()
	for _, b := range breaches {
		if b.Unknown && p.preview.Order.Deferred[b.Owner.Node()] {
			continue // the round that plans it will judge it
		}
		if p.omitsAll(b.Orders) {
			continue // the apply that has those components will judge them
		}
		subject := cmp.Or(b.Address, "the stack's orders")
		if b.Address == "" && len(b.Orders) > 0 {
			subject += " (" + strings.Join(b.Orders, ", ") + ")"
		}
		stands := value.Bool(false)
		if removes && b.Deny && !b.Unknown && !slices.Contains(p.options.Override, b.Policy) {
			stands = q.stands(b)
		}
		switch {
		case stands.AsBool():
			p.notice(plan.Warning, plan.KindPolicy, b.Address, "that was so before, and does not stop a removal; a plan that removes nothing is refused",
				"policy %s still denies %s", b.Policy, p.explained(subject, b.Verdict))
		case !stands.Known():
			p.notice(plan.Review, plan.KindPolicy, b.Address, "only the params of what is removed could tell whether that is new; approve this plan at the prompt or with --approve",
				"policy %s denies %s", b.Policy, p.explained(subject, b.Verdict))
		default:
			p.noteVerdict(b.Address, subject, b.Verdict)
		}
	}
	return nil
}

// removes reports whether this round, or one before it, takes a component or an object out of the stack.
func (p *Proposal) removes() bool {
	return len(p.Removed) > 0 || slices.ContainsFunc(p.changes, func(c *change.Change) bool { return c.Action == plan.Delete }) ||
		p.options.earlier != nil && p.options.earlier.removes()
}

// stands gives true if the plan neither causes the breach nor can make it worse, and unknown if the state cannot tell.
func (q *inquiry) stands(b compiler.Breach) value.Value {
	switch {
	case slices.ContainsFunc(b.Inputs, q.differs) || len(q.changedSources(&change.Change{}, b.Sources)) > 0:
		return value.Bool(false)
	case b.Address == "":
		// Where no order can be blamed, any new one may be at fault.
		suspect := func(c *compiler.Component) bool {
			return q.isNew(c.Name) && (len(b.Orders) == 0 || slices.Contains(b.Orders, c.Name))
		}
		if slices.ContainsFunc(q.program.Components, suspect) {
			return value.Bool(false)
		}
		return b.Earlier
	case q.isNew(b.Orders[0]):
		return value.Bool(false)
	case b.Owner == addr.Address{}:
		// The policy may have come with a new version, and so may the deletes.
		return value.Bool(!q.changesVersions(b.Orders[0]) && !slices.ContainsFunc(q.changes, func(c *change.Change) bool { return c.Owner.Component == b.Orders[0] && gains(c) }))
	}
	return value.Bool(!slices.ContainsFunc(q.byOwner[b.Owner], func(c *change.Change) bool {
		return c.Address == b.Address && c.Action != plan.Delete && (gains(c) || slices.ContainsFunc(b.Properties, func(path value.Path) bool {
			before, _ := c.Before.At(path)
			after, _ := c.After.At(path)
			return !before.Equal(after)
		}))
	}))
}

// gains reports whether a change gives its address an object that it did not have.
func gains(c *change.Change) bool {
	return c.Action == plan.Create || c.AdoptID != "" || c.MovedFrom != "" || c.FormerType != ""
}

// isNew reports whether an order was not applied before, as this component of the catalog.
func (p *Proposal) isNew(name string) bool {
	return p.preview.History.Components[name].Kind != p.kindOf(name)
}

// differs reports whether an input is not what the last apply had. One that no resource reads cannot make anything worse.
func (q *inquiry) differs(i compiler.Influence) bool {
	if i.Kind == "ordered" {
		return i.Value.AsBool() != (q.preview.History.Components[i.Name].Kind != "")
	}
	name := influenceName(i)
	now, read := q.basis.inputs[name]
	return read && q.preview.History.Inputs[name] != now && !q.isRespelt(name)
}

// guardDeprecations repeats in the plan what the catalog has deprecated, for those who see only the review.
func (p *Proposal) guardDeprecations() {
	told := map[string]bool{}
	for _, d := range p.program.Deprecations {
		if !told[d.Message] {
			told[d.Message] = true
			p.notice(plan.Warning, "deprecated", "", d.Help, "%s", d.Message)
		}
	}
}
