package deploy

import (
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/plan"
)

// ordersOf has what the platform and each bundle order in a stack, as History.Orders keeps it.
func ordersOf(program *compiler.Program) map[string][]string {
	orders := map[string][]string{}
	for _, c := range program.Components {
		if c.Bundle && orders[c.Name] == nil {
			orders[c.Name] = []string{}
		}
		for _, by := range c.OrderedBy {
			orders[by.Name] = distinct(orders[by.Name], []string{c.Name})
		}
	}
	return orders
}

// ordersEver adds what they ordered in the last apply.
func ordersEver(program *compiler.Program, was backends.History) map[string][]string {
	orders := ordersOf(program)
	for by, names := range was.Orders {
		orders[by] = append([]string{}, distinct(orders[by], names)...)
	}
	return orders
}

// withMembers adds to these names all that they order, to any depth.
func withMembers(orders map[string][]string, names []string) []string {
	orders, all := maps.Clone(orders), slices.Clone(names)
	for i := 0; i < len(all); i++ {
		members := orders[all[i]]
		delete(orders, all[i])
		all = append(all, members...)
	}
	return all
}

// orderers are those besides the user who order a component. For one that has left, they are those who did.
func (p *Proposal) orderers(name string) (names []string) {
	if c := p.component(name); c != nil {
		for _, by := range c.OrderedBy {
			names = append(names, by.Name)
		}
		return distinct(names)
	}
	was := p.preview.History.Orders
	return slices.DeleteFunc(slices.Sorted(maps.Keys(was)), func(by string) bool { return !slices.Contains(was[by], name) })
}

// orderCauses are those of a component that joins or leaves the stack: the first text where only the user ordered it,
// and otherwise the second, with those who did.
func (p *Proposal) orderCauses(name, byUser, byOthers string) []cause {
	orderers := p.orderers(name)
	if len(orderers) == 0 {
		return []cause{{text: byUser, by: name}}
	}
	text := byOthers + " " + strings.ReplaceAll(strings.Join(orderers, " and "), plan.PlatformComponent, "the platform")
	causes := []cause{{text: text, by: name}}
	for _, by := range orderers {
		if by != plan.PlatformComponent {
			causes = append(causes, cause{text: text, by: by})
		}
	}
	return causes
}

// overlookBundles keeps a plan empty where a bundle takes the place of its single orders, or the other way round.
// One that has no objects and no outputs is only a list, and the next apply takes note of it.
func (p *Proposal) overlookBundles() {
	orders := ordersEver(p.program, p.preview.History)
	onlyList := func(c plan.Component) bool {
		_, bundle := orders[c.Name]
		return bundle && (c.Action == plan.Create || c.Action == plan.Delete) &&
			len(c.Changes)+p.preview.OutputsBefore.Get(c.Name).Len()+p.preview.OutputsAfter.Get(c.Name).Len() == 0
	}
	rest := *p.Plan
	if rest.Components = slices.DeleteFunc(slices.Clone(rest.Components), onlyList); !plan.Acts(&rest) && !p.options.Destroy {
		p.Plan.Components = rest.Components
	}
}
