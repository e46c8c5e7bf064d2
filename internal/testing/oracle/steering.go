package oracle

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// Steered is the scenario of a seed, in which some edits are first applied with --only, --replace or both.
func Steered(seed uint64) (s Scenario) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), counter: 1000} //nolint:gosec // it must repeat
	plain := Generate(seed)
	for i, stage := range plain {
		if i > 0 && g.IntN(4) > 0 {
			s = append(s, g.emergency(plain[i-1].Platform, stage.Platform))
		}
		s = append(s, stage)
	}
	return s
}

// emergency steers the next edit or, since few components can go alone through so large a one, a smaller.
func (g *generator) emergency(was, next Platform) Stage {
	if len(next) == 0 || g.IntN(2) == 0 {
		next = was
		for range 1 + g.IntN(4) {
			next = g.try(next, pick(g, []func(Platform){g.bump(Version), g.bump(Version), g.bump(Generation), g.changeKeys, g.removeResource}))
		}
	}
	stage, kind := g.stage(next), g.IntN(4)
	if kind > 0 {
		for range 1 + g.IntN(2) {
			stage.Only = append(stage.Only, ComponentOf(pick(g, was.Names())))
		}
	}
	resources := slices.DeleteFunc(next.Resources(""), func(name string) bool { return stage.leavesOut(name) || len(was.Instances(name)) == 0 })
	if resource := pick(g, resources); kind < 2 && resource != "" {
		stage.Replace = []string{pick(g, []string{resource, resource, pick(g, was.Instances(resource)), ComponentOf(resource)})}
	}
	return stage
}

// Steering is what an apply is told besides its platform.
type Steering struct {
	// Only are components, and Replace components, resources or instances.
	Only, Replace []string
}

func (s Steering) leavesOut(address string) bool {
	return len(s.Only) > 0 && !slices.Contains(s.Only, ComponentOf(address))
}

// Named lists the objects that an apply which starts now is to replace.
func (w *World) Named(s Steering) []*Object {
	return slices.DeleteFunc(slices.Clone(w.Objects), func(o *Object) bool {
		return o.Superseded || !slices.ContainsFunc(s.Replace, func(name string) bool {
			return name == o.Address || name == ResourceOf(o.Address) || name == ComponentOf(o.Address)
		})
	})
}

// asItIs gives each resource that is left out the instances that it has, too. The chosen components read those.
func (w *World) asItIs(p Platform, s Steering) Platform {
	p = p.clone()
	for _, o := range w.Objects {
		resource, key, keyed := strings.Cut(strings.TrimSuffix(o.Address, "]"), "[")
		if _, declared := p[resource]; !declared || !s.leavesOut(resource) || o.Superseded || keyed != p.Has(resource, Each) {
			continue
		}
		if p.Has(resource, Off) {
			p[resource] = slices.DeleteFunc(p[resource], func(t Trait) bool { return t.Kind == Off || t.Kind == Key })
		}
		if !p.wants(o.Address) {
			p[resource] = append(p[resource], Trait{Key, key})
		}
	}
	return p
}

// lacks reports whether a resource reads an instance that is left out and does not exist. It then keeps the values that it has.
func (w *World) lacks(p Platform, resource string, s Steering) bool {
	return slices.ContainsFunc(p.Arguments(resource, Reads, ReadsID, BoundTo, BoundToID, Late), func(source string) bool {
		return s.leavesOut(source) && slices.ContainsFunc(p.Instances(source), func(address string) bool { return w.Live(address) == nil })
	})
}

// checkLeftOut makes sure that nothing of a component that is left out runs, and that no step goes ahead of one of its own.
func (t *trial) checkLeftOut() {
	for _, s := range t.Log {
		if t.leavesOut(s.Address) {
			t.fault("only", "%s runs, although it is left out", s)
		}
	}
	for _, o := range t.old {
		if !t.leavesOut(o.Address) {
			continue
		}
		leaving := !t.spec.wants(o.Address)
		for _, need := range o.Needs {
			reads := !slices.ContainsFunc(o.Specs, func(p Platform) bool {
				return !slices.Contains(p.Arguments(ResourceOf(o.Address), Reads, ReadsID, BoundTo, BoundToID), ResourceOf(need.Address))
			})
			if t.ran[deletion(need)] != nil && (leaving || o.Superseded || reads) {
				t.fault("only", "%s is deleted from under %s, which is left out", need.Address, o.Address)
			}
		}
		if early, _ := t.has(o, DeleteEarly); early && leaving && !o.Superseded {
			for _, dependent := range t.live {
				if t.ran[point{role: applying, address: dependent.Address}] != nil && slices.Contains(dependent.Needs, o) {
					t.fault("only", "%s changes before the early delete of %s, which is left out", dependent.Address, o.Address)
				}
			}
		}
	}
}
