package deploy

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// scopeOf works out what the flags mean for one stack. Where they leave nothing out, the apply is a full one.
func scopeOf(ctx context.Context, stack backends.Stack, program *compiler.Program, asked plan.Steering) (change.Scope, error) {
	scope := change.Scope{Replace: asked.Replace, Forget: asked.Forget}
	if len(asked.Only)+len(asked.Except) == 0 {
		return scope, nil
	}
	status, err := stack.Status(ctx)
	if err != nil {
		return scope, err
	}
	// A bundle stands for all that it orders, and a renamed component is one under both of its names.
	meant := func(names []string) []string {
		names = withMembers(ordersEver(program, status.History), names)
		for _, c := range program.Components {
			former := slices.DeleteFunc(slices.Clone(c.MovedFrom), func(old string) bool { return slices.Contains(namesOf(program), old) })
			if all := slices.Concat(former, []string{c.Name}); slices.ContainsFunc(all, func(name string) bool { return slices.Contains(names, name) }) {
				names = append(names, all...)
			}
		}
		return names
	}
	all, only, except := componentsOf(program, status.History), meant(asked.Only), meant(asked.Except)
	scope.Chosen = map[string]bool{}
	for _, name := range all {
		if (len(only) == 0 || slices.Contains(only, name)) && !slices.Contains(except, name) {
			scope.Chosen[name] = true
		}
	}
	if len(scope.Chosen) == len(all) {
		scope.Chosen = nil
	}
	return scope, nil
}

func namesOf(program *compiler.Program) (names []string) {
	for _, c := range program.Components {
		names = append(names, c.Name)
	}
	return names
}

// componentsOf are those that the stack has or is to have, sorted.
func componentsOf(program *compiler.Program, was backends.History) []string {
	return distinct(namesOf(program), slices.Collect(maps.Keys(was.Components)))
}

func (p *Proposal) omits(component string) bool { return p.options.scope.OmitsComponent(component) }

// omitsAll reports whether there are components, and they are left out with all that they order.
func (p *Proposal) omitsAll(names []string) bool {
	return p.options.scope.Partial() && len(names) > 0 &&
		!slices.ContainsFunc(withMembers(ordersOf(p.program), names), func(name string) bool { return !p.omits(name) })
}

// chosen are the ordered components that are not left out.
func (p *Proposal) chosen() []*compiler.Component {
	return slices.DeleteFunc(slices.Clone(p.program.Components), func(c *compiler.Component) bool { return p.omits(c.Name) })
}

// describePartial says what is left out, in a notice since every format shows those.
func (p *Proposal) describePartial() {
	if !p.options.scope.Partial() {
		return
	}
	p.Plan.LeftOut = slices.DeleteFunc(componentsOf(p.program, p.preview.History), func(name string) bool { return !p.omits(name) })
	var flags []string
	for _, flag := range plan.Flags(plan.Steering{Only: p.options.Only, Except: p.options.Except}) {
		flags = append(flags, flag.Name+" "+strings.Join(flag.Values, ","))
	}
	p.notice(plan.Warning, plan.KindLeftOut, "", "what is left out stays as it is, and may have changes pending until a full apply",
		"%s leaves out %s", strings.Join(flags, " "), words.Few(p.Plan.LeftOut, 20))
}

// inputIn is the key of an input for one component, which has got a value that those left out do not have.
func inputIn(name, component string) string { return name + " in " + component }

// recordedInput is the digest of an input as the last apply of a component had it.
func (p *Proposal) recordedInput(name, component string) (string, bool) {
	if own, apart := p.preview.History.Inputs[inputIn(name, component)]; apart {
		return own, true
	}
	shared, recorded := p.preview.History.Inputs[name]
	return shared, recorded
}

// partly turns the history of a full apply into that of one which leaves components out. They keep what was recorded.
func (p *Proposal) partly(full, intent backends.History) backends.History {
	was, history := p.preview.History, full
	history.Program, history.LeftOut, history.Reads, history.Orders = "", p.Plan.LeftOut, intent.Reads, intent.Orders
	history.Components = overlaid(was.Components, full.Components, p.omits)
	history.Included = overlaid(was.Included, full.Included, p.omits)
	history.Definitions = overlaid(was.Definitions, full.Definitions, p.omits)

	readers, omitted := map[string][]string{}, map[string]bool{}
	eachInput(p.program, func(reader addr.Address, name string, _ compiler.Influence) {
		if p.options.scope.Chosen[reader.Component] {
			readers[name] = append(readers[name], reader.Component)
		} else {
			omitted[name] = true // So may a provider of the platform be.
		}
	})
	history.Inputs = map[string]string{}
	maps.Copy(history.Inputs, was.Inputs)
	for name, now := range full.Inputs {
		if !omitted[name] {
			history.Inputs[name] = now
		}
		for _, component := range readers[name] {
			if delete(history.Inputs, inputIn(name, component)); history.Inputs[name] != now {
				history.Inputs[inputIn(name, component)] = now
			}
		}
	}
	return history
}

// overlaid has the old values at the addresses that are left out, and the new ones at the others.
func overlaid[V any](was, now map[string]V, omits func(component string) bool) map[string]V {
	all := map[string]V{}
	for address, v := range was {
		if omits(change.ComponentOf(address)) {
			all[address] = v
		}
	}
	for address, v := range now {
		if !omits(change.ComponentOf(address)) {
			all[address] = v
		}
	}
	return all
}
