package order

import (
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// beamWidth bounds the search. Each phase has at most three choices, and real applies have few phases.
const beamWidth = 243

// cutter searches for the shortest sequence of phases.
type cutter struct {
	*builder
	sorted   []int
	incoming [][]edge
	// Deletes come last, but for two sorts. An urgent one is a vertex.urgent or must precede one. A needed one
	// must precede a change or a hold.
	urgent, needed []bool
}

// attempt is the start of a schedule. phase has each vertex's phase, counted from 1, or 0 if it is among those left.
type attempt struct {
	phase  []int32
	phases int32
	left   int
}

func newCutter(b *builder, dropped map[int]bool) *cutter {
	sorted, _ := b.graph(dropped).Sort()
	c := &cutter{
		builder: b, sorted: sorted, incoming: make([][]edge, len(b.vertices)),
		urgent: make([]bool, len(b.vertices)), needed: make([]bool, len(b.vertices)),
	}
	for i, e := range b.edges {
		if !dropped[i] {
			c.incoming[e.To] = append(c.incoming[e.To], e)
		}
	}
	for _, v := range slices.Backward(sorted) {
		c.urgent[v] = c.urgent[v] || b.vertices[v].urgent
		c.needed[v] = c.needed[v] || b.vertices[v].run != deleting
		for _, e := range c.incoming[v] {
			c.urgent[e.From] = c.urgent[e.From] || c.urgent[v]
			c.needed[e.From] = c.needed[e.From] || c.needed[v]
		}
	}
	return c
}

// search is breadth first. A phase takes all that it can, so only its kind is a choice.
func (c *cutter) search() attempt {
	frontier := []attempt{{phase: make([]int32, len(c.vertices)), left: len(c.vertices)}}
	if len(c.vertices) == 0 {
		return frontier[0]
	}
	for {
		var next []attempt
		seen := map[string]bool{}
		for _, from := range frontier {
			for _, s := range []runKind{changing, holding, deleting} {
				to := c.advance(from, s)
				if to.left == 0 {
					return to
				}
				if key := to.key(); to.left < from.left && !seen[key] && len(next) < beamWidth {
					seen[key] = true
					next = append(next, to)
				}
			}
		}
		if len(next) == 0 {
			panic("order: an acyclic graph of steps has no schedule")
		}
		frontier = next
	}
}

func (a attempt) key() string {
	passed := make([]byte, len(a.phase))
	for v, phase := range a.phase {
		passed[v] = byte(min(phase, 1))
	}
	return string(passed)
}

func (c *cutter) advance(from attempt, s runKind) attempt {
	to := attempt{phase: slices.Clone(from.phase), phases: from.phases + 1, left: from.left}
	if s != deleting {
		c.take(&to, func(v int) bool { return c.vertices[v].run == s })
	}
	switch {
	case s == holding:
	case !c.anyLeft(to, changing):
		// No holder stays held for the sake of a delete that it does not name.
		last := !c.anyLeft(to, holding)
		c.take(&to, func(v int) bool { return c.vertices[v].run == deleting && (last || c.urgent[v] || c.needed[v]) })
	case s == deleting:
		// Deletes come last, so one that no rule pulls forward waits for every change that can run.
		stuck := !c.canChange(from)
		c.take(&to, func(v int) bool {
			return c.vertices[v].run == deleting && (c.urgent[v] || c.needed[v] && (stuck || len(c.vertices[v].steps) == 0))
		})
	}
	return to
}

func (c *cutter) take(a *attempt, wanted func(v int) bool) {
	for _, v := range c.sorted {
		if a.phase[v] != 0 || !wanted(v) {
			continue
		}
		blocked := slices.ContainsFunc(c.incoming[v], func(e edge) bool {
			return a.phase[e.From] == 0 || e.strict && a.phase[e.From] == a.phases
		})
		if !blocked {
			a.phase[v] = a.phases
			a.left--
		}
	}
}

func (c *cutter) anyLeft(a attempt, s runKind) bool {
	for v, phase := range a.phase {
		if phase == 0 && c.vertices[v].run == s {
			return true
		}
	}
	return false
}

func (c *cutter) canChange(from attempt) bool {
	to := attempt{phase: slices.Clone(from.phase), phases: from.phases + 1}
	c.take(&to, func(v int) bool { return c.vertices[v].run == changing })
	for v, phase := range to.phase {
		if phase == to.phases && len(c.vertices[v].steps) > 0 {
			return true
		}
	}
	return false
}

func (c *cutter) describe(a attempt) *Schedule {
	s := &Schedule{
		Phases: make([]Phase, a.phases), Postponed: c.postponed, Split: c.split,
		nodes: map[addr.Address]int{}, instances: map[addr.Address]int{},
	}
	for node, at := range c.nodes {
		s.nodes[node] = int(a.phase[at.start]) - 1
	}
	for instance, v := range c.passes {
		s.instances[instance] = int(a.phase[v]) - 1
	}
	members := make([][]int, a.phases)
	for _, v := range c.sorted {
		members[a.phase[v]-1] = append(members[a.phase[v]-1], v)
	}
	for i, vertices := range members {
		c.chainLocks(vertices)
		s.Phases[i] = c.phase(vertices, a)
	}
	return s
}

// chainLocks orders the vertices of one phase that share a lock. They are sorted, so no cycle can arise.
func (c *cutter) chainLocks(vertices []int) {
	type key struct {
		lock addr.Address
		run  runKind
	}
	last := map[key]int{}
	for _, v := range vertices {
		for _, lock := range c.vertices[v].locks {
			k := key{lock, c.vertices[v].run}
			if before, ok := last[k]; ok && before != v {
				e := edge{extra: true}
				e.From, e.To = before, v
				c.incoming[v] = append(c.incoming[v], e)
				c.explainLock(v, lock, c.vertices[before].owner)
			}
			last[k] = v
		}
	}
}

func (c *cutter) explainLock(v int, lock, before addr.Address) {
	for i, step := range c.vertices[v].steps {
		if lock.Kind == addr.Resource && step.Reason == "" && step.Action != plan.Wait {
			c.vertices[v].steps[i].Reason = "serial: after " + before.String()
		}
	}
}

func (c *cutter) phase(vertices []int, a attempt) Phase {
	p := Phase{After: map[addr.Address][]addr.Address{}}
	var deletes []int
	for _, v := range vertices {
		switch at := c.vertices[v]; at.run {
		case holding:
			p.Holds = append(p.Holds, at.steps...)
		case deleting:
			deletes = append(deletes, v)
		case changing:
			p.Runs = true
			p.Changes = append(p.Changes, at.steps...)
			for _, e := range c.incoming[v] {
				if from := c.vertices[e.From]; e.extra && from.registers && a.phase[e.From] == a.phase[v] && from.owner != at.owner {
					p.After[at.owner] = append(p.After[at.owner], from.owner)
				}
			}
		}
	}
	c.orderDeletes(&p, deletes)
	return p
}
