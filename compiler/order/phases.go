package order

import (
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// cutter cuts a graph of steps without cycles into phases.
type cutter struct {
	*builder
	sorted   []int
	incoming [][]edge
	// Deletes come last, but for two sorts. An urgent one is a vertex.urgent or must precede one. A needed one
	// must precede a change or a hold.
	urgent, needed []bool
	// idle vertices are no reason to run the engine. They are passed as soon as all before them are.
	idle    []bool
	outages []*outage
}

// batch is one run of the engine. It lists only the vertices that are not idle, and the junctions between its deletes.
type batch struct {
	kind     runKind
	vertices []int
}

func newCutter(b *builder, dropped map[int]bool) *cutter {
	sorted, _ := b.graph(dropped).Sort()
	c := &cutter{
		builder: b, sorted: sorted, incoming: make([][]edge, len(b.vertices)),
		urgent: make([]bool, len(b.vertices)), needed: make([]bool, len(b.vertices)), idle: make([]bool, len(b.vertices)),
	}
	for v, at := range b.vertices {
		c.idle[v] = len(at.steps) == 0 && !at.registers
	}
	for _, lookup := range b.Waiting {
		if node, ok := b.nodes[lookup]; ok {
			c.idle[node.start] = false
		}
	}
	for i, e := range b.edges {
		if !dropped[i] {
			c.incoming[e.To] = append(c.incoming[e.To], e)
			// A run must come before a strict edge, and after a delete that the program waits for.
			c.idle[e.From] = c.idle[e.From] && !e.strict
			c.idle[e.To] = c.idle[e.To] && (b.vertices[e.To].run != changing || b.vertices[e.From].run == changing)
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
	c.outages = c.findOutages()
	return c
}

// phaseCount gives the number of phases. Each batch is one, but deletes that follow the last changes share theirs.
func phaseCount(batches []batch) int {
	if n := len(batches); n >= 2 && batches[n-1].kind == deleting && batches[n-2].kind == changing {
		return n - 1
	}
	return len(batches)
}

// place gives each vertex its phase, or none for a junction that joins no deletes of one phase.
//
// A holder waits for the whole of each run in its window. So until the last window has closed, the program
// goes no further than its steps need, and the rest of it is left to the first run that ends with nothing held.
func (c *cutter) place(batches []batch) []int {
	phaseOf, last := slices.Repeat([]int{none}, len(c.vertices)), phaseCount(batches)-1
	for i, b := range batches {
		for _, v := range b.vertices {
			phaseOf[v] = min(i, last)
		}
	}
	free := 0
	for _, w := range c.windows {
		free = max(free, phaseOf[w.close])
	}
	free += slices.IndexFunc(batches[free:], func(b batch) bool { return b.kind == changing })
	passed := func(v int) bool { return c.idle[v] && c.vertices[v].run == changing }
	for _, v := range c.sorted {
		if passed(v) {
			phaseOf[v] = free
			for _, e := range c.incoming[v] {
				phaseOf[v] = max(phaseOf[v], phaseOf[e.From])
			}
		}
	}
	for _, v := range slices.Backward(c.sorted) {
		for _, e := range c.incoming[v] {
			if passed(e.From) && c.vertices[v].run == changing {
				phaseOf[e.From] = min(phaseOf[e.From], phaseOf[v])
			}
		}
	}
	return phaseOf
}

func (c *cutter) describe(batches []batch) *Schedule {
	s := &Schedule{
		Phases: make([]Phase, phaseCount(batches)), Postponed: c.postponed, Split: c.split,
		nodes: make(map[addr.Address]int, len(c.nodes)), instances: make(map[addr.Address]int, len(c.passes)),
	}
	phaseOf := c.place(batches)
	for node, at := range c.nodes {
		s.nodes[node] = phaseOf[at.start]
	}
	for instance, v := range c.passes {
		s.instances[instance] = phaseOf[v]
	}
	members := make([][]int, len(s.Phases))
	for _, v := range c.sorted {
		if i := phaseOf[v]; i != none {
			members[i] = append(members[i], v)
		}
	}
	for i, vertices := range members {
		c.chainLocks(vertices)
		s.Phases[i] = c.phase(vertices, phaseOf)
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

func (c *cutter) phase(vertices, phaseOf []int) Phase {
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
				if from := c.vertices[e.From]; e.extra && from.registers && phaseOf[e.From] == phaseOf[v] && from.owner != at.owner {
					p.After[at.owner] = append(p.After[at.owner], from.owner)
				}
			}
		}
	}
	c.orderDeletes(&p, deletes)
	return p
}
