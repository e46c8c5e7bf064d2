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

// widened adds each component or include that waits as one, and that has a target but not the name.
func (p Platform) widened(name string, targets []string) []string {
	for _, target := range targets {
		for _, c := range Around(target) {
			if !within(name, c) && (p.Has(c, AfterCreate) || p.Has(c, BeforeDelete)) {
				targets = append(targets, c)
			}
		}
	}
	return targets
}

// declared lists what is written of a resource or of what it lies in. A component or an include stands for its resources.
func (p Platform) declared(name string) []string {
	var inherited []string
	for _, owner := range Around(name) {
		inherited = append(inherited, p.Arguments(owner, DependsOn)...)
	}
	if !isResource(name) {
		return slices.Concat(p.Resources(name), p.Arguments(name, DependsOn), inherited)
	}
	return append(p.widened(name, p.Arguments(name, edgeKinds...)), inherited...)
}

// awaited adds that a component's beforeCreate follows all that its resources need from outside.
func (p Platform) awaited(name string) []string {
	targets := p.declared(name)
	for _, owner := range append(Around(name), name) {
		if isResource(owner) || !p.Has(owner, BeforeCreate) {
			continue
		}
		for _, sibling := range p.Resources(owner) {
			targets = append(targets, slices.DeleteFunc(p.declared(sibling), func(t string) bool { return within(t, owner) })...)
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
