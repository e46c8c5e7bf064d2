package oracle

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// An include is named as in "vm.i1/", and a resource in it as in "vm.i1/disks". It has the traits of a component.

// Around lists the component and the includes that a name lies in, the outermost first.
func Around(name string) (owners []string) {
	if component := ComponentOf(name); component != name {
		owners = append(owners, component)
	}
	for i := range len(name) - 1 {
		if name[i] == '/' {
			owners = append(owners, name[:i+1])
		}
	}
	return owners
}

// within reports whether the address is the owner, or lies in it.
func within(address, owner string) bool {
	return address == owner || slices.Contains(Around(address), owner)
}

func isInclude(name string) bool { return strings.HasSuffix(name, "/") }

// homeOf is the component or include whose file declares a resource or an include. It is empty for a component.
func homeOf(name string) string {
	owners := append([]string{""}, Around(name)...)
	return owners[len(owners)-1]
}

// inside is the name of something in a component or an include.
func inside(owner, name string) string {
	if isInclude(owner) {
		return owner + name
	}
	return owner + "." + name
}

// relative is the reverse of inside.
func relative(owner, name string) string { return strings.TrimPrefix(name, inside(owner, "")) }

// WaitsOutside reports whether an include has its waits where it is included, and not in the file of its component.
func WaitsOutside(name string) bool {
	return isInclude(name) && strings.HasPrefix(relative(homeOf(name), name), "k")
}

// declare adds what a name lies in.
func (p Platform) declare(name string) {
	for _, owner := range Around(name) {
		p[owner] = slices.Clone(p[owner])
	}
}

// tidy drops the includes that are empty, and the traits that no file could state.
func (p Platform) tidy() {
	for _, name := range p.Names() {
		if _, declared := p[name]; declared && isInclude(name) && len(p.Resources(name)) == 0 {
			p.remove(name)
		}
	}
	for name, traits := range p {
		p[name] = slices.DeleteFunc(traits, func(t Trait) bool {
			return slices.Contains(duringKinds, t.Kind) && !within(t.Argument, homeOf(name)) ||
				t.Kind == DependsOn && !isResource(name) && homeOf(t.Argument) != "" && homeOf(t.Argument) != homeOf(name)
		})
	}
}

// Wrap puts a random set of the resources and includes of one file into a new include. It also gives the way back:
// the platform as it was, with a movedFrom on each of them. moves has the new address of each instance by its old one.
func (p Platform) Wrap(seed uint64) (wrapped, unwrapped Platform, moves map[string]string) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 2))} //nolint:gosec // it must repeat
	first := pick(g, slices.DeleteFunc(p.Names(), func(name string) bool { return homeOf(name) == "" }))
	home := homeOf(first)
	chosen := slices.DeleteFunc(p.Names(), func(name string) bool { return homeOf(name) != home || name != first && g.IntN(2) == 0 })
	wrapper := inside(home, pick(g, []string{"list/", "map/"}))
	renamed := func(name string) string {
		if slices.ContainsFunc(chosen, func(c string) bool { return within(ResourceOf(name), c) }) {
			return wrapper + relative(home, name)
		}
		return name
	}
	wrapped, unwrapped, moves = Platform{wrapper: nil}, p.clone(), map[string]string{}
	for name, traits := range p.clone() {
		for i, t := range traits {
			if slices.Contains(targetKinds, t.Kind) {
				traits[i].Argument = renamed(t.Argument)
			}
		}
		wrapped[renamed(name)] = append(traits, Trait{knownAs, name})
		for _, address := range p.Instances(name) {
			if isResource(name) {
				moves[address] = renamed(address)
			}
		}
	}
	for _, name := range chosen {
		wrapped[wrapper] = append(wrapped[wrapper], Trait{takesIn, name})
		unwrapped[name] = append(unwrapped[name], Trait{movedFrom, renamed(name)})
	}
	wrapped.tidy()
	maps.DeleteFunc(moves, func(from, to string) bool { return from == to })
	return wrapped, unwrapped, moves
}
