package oracle

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

type generator struct {
	*rand.Rand
	// kinds are those that this scenario uses. Leaving some out makes the others meet more often.
	kinds   []Kind
	counter int
	// homes are the components and includes that get new resources.
	homes []string
}

// Generate makes the scenario of a seed: a platform, some edits of it, and a destroy.
func Generate(seed uint64) Scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), kinds: []Kind{DependsOn}} //nolint:gosec // it must repeat
	for _, kind := range slices.Concat(targetKinds, waitKinds, []Kind{BoundTo, BoundToID, Off, Each, CreateFirst, Serial, DeleteEarly, BeforeDelete}) {
		if g.IntN(2) == 0 {
			g.kinds = append(g.kinds, kind)
		}
	}
	if g.homes = []string{"a", "a", "a", "a", "b", "b", "c"}; seed%2 == 0 {
		g.homes = []string{"a", "a.i/", "a.i/", "a.i/k/", "a.k/", "a.k/i/", "b", "b.k/", "c"}
	}
	p := Platform{}
	for range 4 + g.IntN(4) {
		g.addResource(p)
	}
	for range len(p.Resources("")) * (2 + g.IntN(5)) {
		p = g.try(p, g.addTrait)
	}
	s := Scenario{g.stage(p)}
	edits := []func(Platform){
		g.addResource, g.addTrait, g.addTrait, g.dropTrait, g.reverseEdge, g.removeResource, g.addTrait,
		g.bump(Version), g.bump(Version), g.bump(Generation), g.bump(Generation), g.bump(Generation), g.changeKeys, g.changeKeys, g.cancel,
	}
	for range 3 {
		for range 2 + g.IntN(11) {
			p = g.try(p, pick(g, edits))
		}
		s = append(s, g.stage(p))
	}
	return append(s, g.stage(Platform{}))
}

func pick[T any](g *generator, from []T) (item T) {
	if len(from) > 0 {
		item = from[g.IntN(len(from))]
	}
	return item
}

func (g *generator) stage(p Platform) Stage {
	switch g.IntN(12) {
	case 0, 1, 2:
		return Stage{Platform: p, Fail: 1 + g.IntN(20)}
	case 3:
		return Stage{Platform: p, Interrupt: 1 + g.IntN(20)}
	default:
		return Stage{Platform: p}
	}
}

// try keeps an edit unless it leaves a cycle, or no resource.
func (g *generator) try(p Platform, edit func(Platform)) Platform {
	edited := p.clone()
	edit(edited)
	if edited.tidy(); len(edited.Resources("")) > 0 && edited.valid() {
		return edited
	}
	return p
}

func (g *generator) next() string {
	g.counter++
	return strconv.Itoa(g.counter)
}

func (g *generator) addResource(p Platform) {
	name, others := inside(pick(g, g.homes), "r"+g.next()), p.Resources("")
	p[name] = nil
	p.declare(name)
	if len(others) > 0 && g.IntN(4) > 0 {
		p[name] = []Trait{{pick(g, []Kind{DependsOn, Reads, ReadsID, BoundTo, BoundToID}), pick(g, others)}}
	}
}

func (g *generator) addTrait(p Platform) {
	name, trait := pick(g, p.Resources("")), Trait{Kind: pick(g, g.kinds)}
	switch {
	case trait.Kind == LooksUp:
		trait.Argument = pick(g, p.Resources(ComponentOf(name)))
	case slices.Contains(duringKinds, trait.Kind):
		trait.Argument = pick(g, p.Resources(homeOf(name)))
	case trait.Kind == DependsOn && g.IntN(3) == 0:
		if trait.Argument = g.owner(pick(g, p.Names())); g.IntN(2) == 0 {
			name = g.owner(name)
		}
		if isInclude(name) && g.IntN(2) == 0 {
			trait.Argument = pick(g, p.Resources(homeOf(name)))
		}
	case slices.Contains(targetKinds, trait.Kind):
		trait.Argument = pick(g, p.Resources(""))
	case slices.Contains(waitKinds, trait.Kind) && g.IntN(3) == 0:
		name = g.owner(name)
	}
	if trait.Argument == name || trait.Kind == Off && g.IntN(3) > 0 || slices.Contains(p[name], trait) {
		return
	}
	p[name] = append(p[name], trait)
	if (trait.Kind == Each || trait.Kind == Serial) && !p.Has(name, Key) {
		p[name] = slices.DeleteFunc(p[name], func(t Trait) bool { return t.Kind == Each })
		p[name] = append(p[name], Trait{Kind: Each}, Trait{Key, g.next()}, Trait{Key, g.next()})
	}
}

// owner picks the component that a name is or lies in, or one of the includes around it.
func (g *generator) owner(name string) string {
	if owners := Around(name); len(owners) > 1 {
		return pick(g, owners)
	}
	return ComponentOf(name)
}

func (g *generator) dropTrait(p Platform) {
	name := pick(g, p.Names())
	p.drop(name, pick(g, p[name]))
}

func (p Platform) drop(name string, trait Trait) {
	p[name] = slices.DeleteFunc(p[name], func(t Trait) bool { return t == trait })
}

func (g *generator) reverseEdge(p Platform) {
	name := pick(g, p.Resources(""))
	if trait := pick(g, p[name]); slices.Contains(edgeKinds, trait.Kind) && isResource(trait.Argument) {
		p.drop(name, trait)
		p.drop(trait.Argument, Trait{trait.Kind, name})
		p[trait.Argument] = append(p[trait.Argument], Trait{trait.Kind, name})
	}
}

func (g *generator) removeResource(p Platform) { p.remove(pick(g, p.Resources(""))) }

func (g *generator) cancel(p Platform) {
	if g.IntN(4) == 0 {
		p.remove(g.owner(pick(g, p.Names())))
	}
}

func (g *generator) bump(kind Kind) func(Platform) {
	return func(p Platform) {
		name := pick(g, p.Resources(""))
		p[name] = append(slices.DeleteFunc(p[name], func(t Trait) bool { return t.Kind == kind }), Trait{kind, g.next()})
	}
}

func (g *generator) changeKeys(p Platform) {
	name := pick(g, slices.DeleteFunc(p.Resources(""), func(name string) bool { return !p.Has(name, Each) }))
	if name == "" {
		return
	}
	if g.IntN(3) > 0 {
		p.drop(name, Trait{Key, pick(g, p.Arguments(name, Key))})
	}
	if g.IntN(2) == 0 {
		p[name] = append(p[name], Trait{Key, g.next()})
	}
}

// Shrink leaves out of a scenario all that it can while it still fails.
func Shrink(s Scenario, fails func(Scenario) bool) Scenario {
	for shrunk := true; shrunk; {
		shrunk = false
		for _, cut := range cuts(s) {
			smaller := slices.Clone(s)
			for i := range smaller {
				smaller[i].Platform = smaller[i].Platform.clone()
			}
			if smaller = cut(smaller); smaller.String() != s.String() && fails(smaller) {
				s, shrunk = smaller, true
			}
		}
	}
	return s
}

func cuts(s Scenario) (all []func(Scenario) Scenario) {
	edit := func(from, to int, change func(*Stage)) {
		all = append(all, func(s Scenario) Scenario {
			for i := from; i < min(to, len(s)); i++ {
				change(&s[i])
				s[i].Platform.tidy()
			}
			return s
		})
	}
	for i := range slices.Backward(s) {
		all = append(all, func(s Scenario) Scenario { return slices.Delete(s, min(i, len(s)), min(i+1, len(s))) })
		edit(i, i+1, func(stage *Stage) { stage.Fail, stage.Interrupt = 0, 0 })
		edit(i, i+1, func(stage *Stage) { stage.Only = nil })
		edit(i, i+1, func(stage *Stage) { stage.Replace = nil })
	}
	for _, reach := range []int{len(s), 1} {
		for i, stage := range s {
			for _, name := range stage.Platform.Names() {
				edit(i, i+reach, func(stage *Stage) { stage.Platform.remove(name) })
				for _, trait := range stage.Platform[name] {
					edit(i, i+reach, func(stage *Stage) {
						if _, ok := stage.Platform[name]; ok {
							stage.Platform.drop(name, trait)
						}
					})
				}
			}
		}
	}
	return all
}
