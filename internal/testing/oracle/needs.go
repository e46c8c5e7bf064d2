package oracle

import (
	"maps"
	"slices"
)

// relation leads from a resource or a component to the next ones.
type relation func(name string) []string

// closure lists all that one or more steps lead to.
func (next relation) closure(name string) []string {
	seen := map[string]bool{}
	for queue := slices.Clone(next(name)); len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, next(queue[0])...)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// widened adds the whole component of each outside target whose component waits as one.
func (p Platform) widened(name string, targets []string) []string {
	for _, target := range targets {
		if c := ComponentOf(target); c != ComponentOf(name) && (p.Has(c, AfterCreate) || p.Has(c, BeforeDelete)) {
			targets = append(targets, c)
		}
	}
	return targets
}

// declared lists what is written of a resource or its component. A component stands for its resources.
func (p Platform) declared(name string) []string {
	inherited := p.Arguments(ComponentOf(name), DependsOn)
	if !isResource(name) {
		return append(p.Resources(name), inherited...)
	}
	return append(p.widened(name, p.Arguments(name, edgeKinds...)), inherited...)
}

// awaited adds that a component's beforeCreate follows all that its resources need from outside.
func (p Platform) awaited(name string) []string {
	targets, component := p.declared(name), ComponentOf(name)
	if p.Has(component, BeforeCreate) {
		for _, sibling := range p.Resources(component) {
			targets = append(targets, slices.DeleteFunc(p.declared(sibling), func(t string) bool { return ComponentOf(t) == component })...)
		}
	}
	return targets
}

func (p Platform) lateSources(name string) []string { return p.widened(name, p.Arguments(name, Late)) }

// needs lists the instances on which a resource depends directly. What has none passes the dependency on.
func (p Platform) needs(resource string) (addresses []string) {
	through := relation(func(name string) []string {
		if name != resource && isResource(name) && len(p.Instances(name)) > 0 {
			return nil
		}
		return p.declared(name)
	})
	for _, name := range through.closure(resource) {
		if isResource(name) {
			addresses = append(addresses, p.Instances(name)...)
		}
	}
	return addresses
}

// ancestry has, for each name, all that comes before it.
type ancestry struct {
	// before leaves late properties out, and around counts them as edges.
	before, around map[string][]string
}

func (p Platform) ancestry() ancestry {
	plain, withLate := map[string][]string{}, map[string][]string{}
	for name := range p {
		plain[name] = p.awaited(name)
		withLate[name] = slices.Concat(plain[name], p.lateSources(name))
	}
	a := ancestry{map[string][]string{}, map[string][]string{}}
	for name := range p {
		a.before[name] = relation(func(n string) []string { return plain[n] }).closure(name)
		a.around[name] = relation(func(n string) []string { return withLate[n] }).closure(name)
	}
	return a
}

func (a ancestry) follows(later, earlier string) bool {
	return slices.Contains(a.before[ResourceOf(later)], ResourceOf(earlier))
}

// inCycle reports whether the late properties of a resource rest on its dependent.
func (a ancestry) inCycle(dependent, late string) bool {
	return slices.Contains(a.around[ResourceOf(late)], ResourceOf(dependent))
}

// valid reports whether no resource needs itself.
func (p Platform) valid() bool {
	a := p.ancestry()
	return !slices.ContainsFunc(p.Names(), func(name string) bool { return a.follows(name, name) })
}
