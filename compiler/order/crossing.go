package order

import "slices"

// cutOutage gives the batches of an outage. Early deletes go before its changes where that saves a run.
func (c *cutter) cutOutage(o *outage) []batch {
	usual, hurried := c.newCrossing(o).finish(false), c.newCrossing(o).finish(true)
	if len(hurried) < len(usual) {
		return hurried
	}
	return usual
}

// crossing is a way through one outage, while it is being found.
type crossing struct {
	*cutter
	batches []batch
	// left are the vertices that no batch has yet, sorted, and needs has for each those of them that it follows.
	left  []int
	needs map[int][]int
	// closed are the windows that are still to be opened, and closes counts those that end at a vertex.
	closed []window
	closes map[int]int
	// open counts the open windows, and waiting those of them whose restore needs a vertex.
	open    int
	waiting map[int]int
}

func (c *cutter) newCrossing(o *outage) *crossing {
	x := &crossing{
		cutter: c, left: slices.Clone(o.vertices), needs: make(map[int][]int, len(o.vertices)),
		closes: map[int]int{}, waiting: map[int]int{},
	}
	for _, v := range o.vertices {
		var needs []int
		for _, e := range c.incoming[v] {
			if x.isLeft(e.From) {
				needs = append(needs, e.From)
			}
		}
		x.needs[v] = needs
	}
	x.take(changing, func(int) bool { return false }) // passes what is idle
	for _, w := range o.windows {
		x.closes[w.close]++
		if w.open != none {
			x.closed = append(x.closed, w)
		}
		if w.inherited {
			x.await(w)
		}
	}
	return x
}

func (x *crossing) isLeft(v int) bool {
	_, left := x.needs[v]
	return left
}

// blockers are the vertices that are left, and that v follows directly.
func (x *crossing) blockers(v int) []int {
	x.needs[v] = slices.DeleteFunc(x.needs[v], func(need int) bool { return !x.isLeft(need) })
	return x.needs[v]
}

// await counts a window as open.
func (x *crossing) await(w window) {
	x.open++
	seen := map[int]bool{w.close: true}
	for queue := []int{w.close}; len(queue) > 0; queue = queue[1:] {
		x.waiting[queue[0]]++
		for _, need := range x.blockers(queue[0]) {
			if choose(seen, need) {
				queue = append(queue, need)
			}
		}
	}
}

// finish restores each holder as soon as it can, and holds it only when the next step needs that.
// Steps that every open window waits for go first, since they keep nothing held in vain. Where there
// is none, the windows' own steps run side by side, so that each waits for the slowest and not for the sum.
func (x *crossing) finish(hurry bool) []batch {
	restores := func(v int) bool { return x.closes[v] > 0 }
	shared := func(v int) bool { return x.waiting[v] == x.open || restores(v) }
	awaited := func(v int) bool { return x.waiting[v] > 0 }
	advance := func(wanted func(v int) bool) bool {
		return hurry && x.take(deleting, func(v int) bool { return x.urgent[v] && wanted(v) }) ||
			x.take(changing, wanted) || x.take(deleting, wanted) || x.holdFor(wanted)
	}
	for len(x.left) > 0 {
		// In a run that restores every holder, each restore follows its own steps and waits for no others.
		last := !slices.ContainsFunc(x.left, func(v int) bool { return !x.idle[v] && x.vertices[v].run != changing || x.followsStrictly(v, x.isLeft) })
		switch {
		case last && x.take(changing, awaited):
		case x.take(holding, restores):
		case x.canRestore() && x.take(changing, shared):
		case advance(func(v int) bool { return x.waiting[v] == x.open }) || advance(awaited):
		default:
			panic("order: an outage has no way to its end")
		}
	}
	return x.batches
}

func (x *crossing) canRestore() bool {
	return slices.ContainsFunc(x.left, func(v int) bool { return x.closes[v] > 0 && len(x.blockers(v)) == 0 })
}

func (x *crossing) followsStrictly(v int, among func(v int) bool) bool {
	return slices.ContainsFunc(x.incoming[v], func(e edge) bool { return e.strict && among(e.From) })
}

// take adds a batch of all the wanted vertices that can run, unless there is none.
// A restore that the program makes joins any run of the program in which it can.
func (x *crossing) take(kind runKind, wanted func(v int) bool) bool {
	b, taken := batch{kind: kind}, map[int]bool{}
	x.left = slices.DeleteFunc(x.left, func(v int) bool {
		fits := x.vertices[v].run == kind
		due := x.idle[v] || fits && (wanted(v) || x.closes[v] > 0 && len(taken) > 0)
		if !due || len(x.blockers(v)) > 0 || x.followsStrictly(v, func(v int) bool { return taken[v] }) {
			return false
		}
		if !x.idle[v] || fits && kind == deleting && len(taken) > 0 {
			b.vertices, taken[v] = append(b.vertices, v), true
		}
		x.open -= x.closes[v]
		delete(x.needs, v)
		return true
	})
	if len(taken) > 0 {
		x.batches = append(x.batches, b)
	}
	return len(taken) > 0
}

// holdFor holds what the first wanted step needs held, and with it all that has the same triggers.
func (x *crossing) holdFor(wanted func(v int) bool) bool {
	at := slices.IndexFunc(x.left, func(v int) bool { return !x.idle[v] && x.vertices[v].run != holding && wanted(v) })
	if at < 0 {
		return false
	}
	holds := map[int]bool{}
	for _, v := range x.blockers(x.left[at]) {
		holds[v] = true
	}
	var sets [][]int
	known := func(w window) bool {
		return slices.ContainsFunc(sets, func(triggers []int) bool { return slices.Equal(triggers, w.triggers) })
	}
	for _, w := range x.closed {
		if holds[w.open] && !known(w) {
			sets = append(sets, w.triggers)
		}
	}
	var opened []window
	x.closed = slices.DeleteFunc(x.closed, func(w window) bool {
		if holds[w.open] = known(w); holds[w.open] && !w.inherited {
			opened = append(opened, w)
		}
		return holds[w.open]
	})
	took := x.take(holding, func(v int) bool { return holds[v] })
	for _, w := range opened {
		x.await(w)
	}
	return took
}
