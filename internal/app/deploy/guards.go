package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// guard adds the notices that a reviewer must see, and that may refuse the plan.
func (p *Proposal) guard(q *inquiry) error {
	p.guardRecovery()
	p.guardUser()
	expected := q.expected(withMembers(ordersEver(p.program, p.preview.History), p.options.Expect))
	for _, c := range p.changes {
		if err := p.guardPolicies(c); err != nil {
			return err
		}
		p.guardObject(c)
		if len(p.options.Expect) > 0 && !expected(c) {
			p.notice(plan.Refusal, "expect", c.Address, "expect this component too, or apply that change apart",
				"%s of %s is neither in nor caused by %s (%s)", c.Action, c.Address, strings.Join(p.options.Expect, ", "), q.text(c))
		}
	}
	for _, step := range p.holds() {
		if err := p.guardHold(step); err != nil {
			return err
		}
	}
	if err := p.guardBreaches(q); err != nil {
		return err
	}
	p.guardDeprecations()
	for _, n := range p.preview.Findings.Notices {
		p.notice(n.Level, n.Kind, n.Address, n.Help, "%s", n.Message)
	}
	p.guardRolls()
	p.guardFlipFlop()
	p.guardRenames()
	p.guardKinds()
	for _, warning := range p.preview.Warnings {
		p.notice(plan.Warning, "patch", "", warning.Help, "%s", warning.Error())
	}
	if dropped := p.preview.Dropped; len(dropped) > 0 {
		p.notice(plan.Warning, "rule", "", "deletes in later applies will go without them", "this apply drops the %s", words.Few(dropped, 5))
	}
	if rerecorded := p.preview.Rerecorded; len(rerecorded) > 0 && !plan.Acts(p.Plan) {
		p.notice(plan.Warning, plan.KindRecord, "", "apply, so that a later delete follows them",
			"no object changes, but the recorded dependencies or deletion rules of %s do", words.Few(rerecorded, 5))
	}
	return nil
}

func (p *Proposal) notice(level plan.Level, kind, address, help, format string, args ...any) {
	// A message may have several lines, and the key of an instance must not add to them.
	message := strings.ReplaceAll(fmt.Sprintf(format, args...), address, strings.ReplaceAll(address, "\n", `\n`))
	p.Plan.Notices = append(p.Plan.Notices, plan.Notice{Level: level, Kind: kind, Address: address, Message: message, Help: help})
}

func (p *Proposal) guardRecovery() {
	for _, file := range p.preview.Rescues {
		p.notice(plan.Refusal, plan.KindRecover, "", fmt.Sprintf("run `platc recover %s`, which takes them in", p.Plan.Stack),
			"the store lacks the last results of an apply, which are kept in %s", file)
	}
	if len(p.preview.Rescues) > 0 {
		return // They may settle all that is in doubt.
	}
	for _, u := range p.preview.Unfinished {
		switch {
		case u.Blocks && p.preview.History.User == "":
			help := fmt.Sprintf("another program left this: settle it with that program, and then run `platc import %s`; or give the user another `project`", p.Plan.Stack)
			p.notice(plan.Refusal, plan.KindRecover, u.Address, help, "%s %s", u.Address, u.What)
		case u.Blocks:
			help := fmt.Sprintf("look whether it exists, then run `platc recover %s --retry %s` if not, or `--adopt %s` if so", p.Plan.Stack, words.Shell(u.Address), words.Shell(u.Address+"=ID"))
			p.notice(plan.Refusal, plan.KindRecover, u.Address, help, "%s %s", u.Address, u.What)
		case u.InDoubt:
			p.notice(plan.Warning, plan.KindRecover, u.Address, "this plan goes by what its provider says now; if that work is still under way, plan again later", "%s %s", u.Address, u.What)
		}
	}
}

func (p *Proposal) guardUser() {
	if p.changesUser() {
		p.notice(plan.Review, "user", "", "if that is another user's stack, give this one another `project`; if the user was renamed, approve this plan at the prompt or with --approve",
			"the project %s was last applied for the user %s, not %s", p.program.Project, p.preview.History.User, p.program.Stack.User)
	}
	// An order chooses its project, and the store may hold other programs' stacks too.
	foreign := func(c *change.Change) bool {
		return c.Action == plan.Delete && (p.preview.History.User == "" || c.Owner.Component == "")
	}
	if slices.ContainsFunc(p.changes, foreign) {
		help := "to keep them and take that stack over, run `platc import " + p.Plan.Stack + "`; to leave it alone, give the user another `project`. " +
			"Approve this plan, at the prompt or with --approve, only to DELETE them"
		p.notice(plan.Review, "user", "", help,
			"the project %s holds resources that platc has no record of, and the plan would delete them", p.program.Project)
	}
}

func (p *Proposal) guardPolicies(c *change.Change) error {
	if c.Deferred() {
		return nil // the round that plans it will judge it
	}
	verdicts, err := p.judge(c)
	p.noteVerdicts(c, fmt.Sprintf("%s of %s", c.Action, c.Address), verdicts)
	return err
}

// guardHold judges the two updates of a `during`: into the held state, and back.
func (p *Proposal) guardHold(step order.Step) error {
	hold := *p.preview.Findings.Holders[step.Owner]
	hold.After = hold.Before
	for _, a := range p.preview.SetOf(step) {
		if hold.After = hold.After.With(a.Path, a.Value); a.Value.IsNull() {
			hold.After = hold.After.Without(a.Path)
		}
	}
	restore := hold
	restore.Before, restore.After = hold.After, hold.Before
	verdicts, err := p.judge(&hold, &restore)
	p.noteVerdicts(&hold, "update that `during` makes to "+hold.Address, verdicts)
	return err
}

func (p *Proposal) noteVerdicts(c *change.Change, subject string, verdicts []compiler.Verdict) {
	for _, v := range verdicts {
		p.noteVerdict(c.Address, "the "+subject, v)
	}
}

func (p *Proposal) noteVerdict(address, subject string, v compiler.Verdict) {
	what, help := p.explained(subject, v), "`--override "+v.Policy+"` lifts it for one run"
	if v.Unknown {
		help = "its condition is not known until the apply, and so counts as true; " + help
	}
	switch {
	case v.Failure != "":
		p.notice(plan.Lifted, plan.KindPolicy, address, "", "--override lifts policy %s, which fails on %s: %s", v.Policy, subject, p.preview.Redact(v.Failure))
	case !v.Deny:
		p.notice(plan.Warning, plan.KindPolicy, address, "", "policy %s warns of %s", v.Policy, what)
	case slices.Contains(p.options.Override, v.Policy):
		p.notice(plan.Lifted, plan.KindPolicy, address, "", "--override lifts policy %s, which denies %s", v.Policy, what)
	default:
		p.notice(plan.Refusal, plan.KindPolicy, address, help, "policy %s denies %s", v.Policy, what)
	}
}

// explained adds the policy's message to what it is about.
func (p *Proposal) explained(subject string, v compiler.Verdict) string {
	if v.Message == "" {
		return subject
	}
	return subject + ": " + p.preview.Redact(v.Message)
}

// judge gives the verdict of each policy that holds for any of the changes.
func (p *Proposal) judge(changes ...*change.Change) (verdicts []compiler.Verdict, err error) {
	for _, c := range changes {
		for _, input := range p.guises(c) {
			input.Override = p.options.Override
			found, err := p.program.Judge(input)
			if err != nil {
				return nil, err
			}
			for _, v := range found {
				if !slices.ContainsFunc(verdicts, func(earlier compiler.Verdict) bool { return earlier.Policy == v.Policy }) {
					verdicts = append(verdicts, v)
				}
			}
		}
	}
	return verdicts, nil
}

// guises are the change as it is, and under the kind and the type that an existing object has had until now.
// So nobody can relabel an object on its way out.
func (p *Proposal) guises(c *change.Change) (inputs []compiler.PolicyInput) {
	now := compiler.PolicyInput{
		Address: c.Address, Type: c.Type, Action: string(c.Action), Component: c.Owner.Component, Kind: p.kindOf(c.Owner.Component), Before: c.Before, After: c.After,
	}
	if c.Action != plan.Create {
		for _, kind := range p.formerKinds(c.Owner.Component) {
			former := now
			former.Kind = kind
			inputs = append(inputs, former)
		}
	}
	if c.FormerType != "" {
		former := now
		former.Type, former.Kind = c.FormerType, p.kindBefore(c)
		inputs = append(inputs, former)
	}
	return p.underIncludedKinds(c, append(inputs, now))
}

// kindBefore is that of the component which had a moved object.
func (p *Proposal) kindBefore(c *change.Change) string {
	return cmp.Or(p.preview.History.Components[c.FormerComponent].Kind, p.kindOf(c.FormerComponent))
}

func (p *Proposal) guardObject(c *change.Change) {
	if c.Action == plan.Replace && c.AdoptID != "" {
		p.notice(plan.Refusal, "adopt", c.Address, "make those properties match the object, or drop `adopt`",
			"adopting %q as %s would replace it, because of %s", c.AdoptID, c.Address, strings.Join(c.Replaces, ", "))
	}
	if c.Adopter != "" && !c.Postponed {
		p.notice(plan.Review, "adopt", c.Address, "if they are one object, use `movedFrom`; if not, approve this plan at the prompt or with --approve",
			"%s must be deleted before the plan can tell whether %s adopts its object", c.Address, c.Adopter)
	}
	if !c.Protected {
		return
	}
	if change.Names(p.options.Unprotect, c.Address, c.Owner) {
		p.notice(plan.Lifted, "protect", c.Address, "", "--unprotect allows the %s of the protected %s", c.Action, c.Address)
	} else {
		p.notice(plan.Refusal, "protect", c.Address, "`--unprotect "+words.Shell(c.Address)+"` lifts that for one run",
			"%s is protected, and the plan would %s it", c.Address, c.Action)
	}
}

func (p *Proposal) guardFlipFlop() {
	history := p.preview.History
	if history.Program != p.basis.spec {
		return
	}
	undone, lookups := map[plan.Action][]string{}, map[plan.Action][]string{}
	for _, c := range p.changes {
		_, created := slices.BinarySearch(history.Created, c.Address)
		_, deleted := slices.BinarySearch(history.Deleted, c.Address)
		if behind := p.lookupsBehind(c); len(behind) > 0 && (c.Action == plan.Delete && created && !c.Has(change.Unfinished) || c.Action == plan.Create && deleted) {
			undone[c.Action], lookups[c.Action] = append(undone[c.Action], c.Address), distinct(lookups[c.Action], behind)
		}
	}
	const help = "a lookup that sees the resource it decides on never settles: declare the resource always, with `adopt` to take over one that exists. " +
		"If the world really changed, approve this plan at the prompt or with --approve"
	for _, pair := range [][2]plan.Action{{plan.Delete, plan.Create}, {plan.Create, plan.Delete}} {
		if addresses := undone[pair[0]]; len(addresses) > 0 {
			p.notice(plan.Review, plan.KindFlipFlop, addresses[0], help,
				"this plan flip-flops: the spec is unchanged, yet it would %s %s, which the last apply %sd, because of the lookup %s",
				pair[0], words.Few(addresses, 5), pair[1], strings.Join(lookups[pair[0]], ", "))
		}
	}
}
