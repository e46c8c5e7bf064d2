package order

import "slices"

// maxAttempts bounds the search, which so stays linear. Few applies have more than two or three ways to go.
const maxAttempts = 32

// queue says what an item of the search is waiting for, once all that it follows is done.
type queue uint8

const (
	changes queue = iota
	// An outage costs the same runs wherever it stands, so it goes at once, unless it has a delete that may wait.
	outagesNow
	outagesLater
	urgentDeletes
	neededDeletes
	lastDeletes
	// nothing is what an idle vertex waits for.
	nothing
)

// item is a vertex outside every outage, or a whole outage.
type item struct {
	queue  queue
	vertex int
	// batches are those of an outage.
	batches []batch
	// next are the items that follow it, and later those that cannot do so within its batch.
	next, later []int
}

// attempt is the start of a schedule.
type attempt struct {
	*cutter
	items   []item
	batches []batch
	// blockers counts, for each item, the edges from items that are not done.
	blockers []int32
	ready    [nothing][]int
	// pending counts the changes and outages that are not done.
	pending int
	// walked says that the program has run since the last outage, or in its last batch.
	walked bool
}

// search finds the fewest phases that leave every outage as short as it is.
// A batch takes all that it can, so only its kind is a choice. Of equally short schedules, the one that deletes latest wins.
func (c *cutter) search() []batch {
	var best []batch
	untried, made := []*attempt{c.firstAttempt()}, 1
	for len(untried) > 0 {
		a := untried[len(untried)-1]
		untried = untried[:len(untried)-1]
		for a.pending > 0 {
			moves := a.moves()
			if len(moves) > 1 && made < maxAttempts {
				other := a.clone()
				moves[1](other)
				untried, made = append(untried, other), made+1
			}
			moves[0](a)
		}
		if a.end(); best == nil || phaseCount(a.batches) < phaseCount(best) {
			best = a.batches
		}
	}
	return best
}

func (c *cutter) firstAttempt() *attempt {
	a := &attempt{cutter: c, items: make([]item, 0, len(c.vertices))}
	itemOf, inherited := slices.Repeat([]int{none}, len(c.vertices)), none
	for _, o := range c.outages {
		it := item{queue: outagesNow, batches: c.cutOutage(o)}
		for _, v := range o.vertices {
			if itemOf[v] = len(a.items); c.queueOf(v) == neededDeletes {
				it.queue = outagesLater
			}
		}
		if o.inherited {
			it.queue, inherited = outagesNow, len(a.items)
		}
		a.items = append(a.items, it)
	}
	for _, v := range c.sorted {
		if itemOf[v] == none {
			itemOf[v], a.items = len(a.items), append(a.items, item{queue: c.queueOf(v), vertex: v})
		}
	}
	a.blockers = make([]int32, len(a.items))
	for v, edges := range c.incoming {
		for _, e := range edges {
			from, to := itemOf[e.From], itemOf[v]
			if from == to {
				continue
			}
			if a.blockers[to]++; e.strict {
				a.items[from].later = append(a.items[from].later, to)
			} else {
				a.items[from].next = append(a.items[from].next, to)
			}
		}
	}
	var first []int
	for i, it := range a.items {
		if it.queue < urgentDeletes {
			a.pending++
		}
		if a.blockers[i] == 0 {
			a.blockers[i], first = 1, append(first, i)
		}
	}
	a.release(first)
	// What an earlier apply left held is held now, so its outage goes ahead of all others.
	if at := slices.Index(a.ready[outagesNow], inherited); at > 0 {
		a.ready[outagesNow] = slices.Insert(slices.Delete(a.ready[outagesNow], at, at+1), 0, inherited)
	}
	return a
}

func (c *cutter) queueOf(v int) queue {
	switch {
	case c.idle[v]:
		return nothing
	case c.vertices[v].run == changing:
		return changes
	case c.vertices[v].run == holding:
		return outagesNow
	case c.urgent[v]:
		return urgentDeletes
	case c.needed[v]:
		return neededDeletes
	default:
		return lastDeletes
	}
}

func (a *attempt) clone() *attempt {
	other := *a
	other.batches, other.blockers = slices.Clone(a.batches), slices.Clone(a.blockers)
	for q, items := range a.ready {
		other.ready[q] = slices.Clone(items)
	}
	return &other
}

// moves lists the one or two things that may come next.
// Deletes come last, so one that no rule pulls forward waits for every change that can run.
func (a *attempt) moves() (moves []func(*attempt)) {
	has := func(q queue) bool { return len(a.ready[q]) > 0 }
	offer := func(possible bool, move func(*attempt)) {
		if possible {
			moves = append(moves, move)
		}
	}
	switch {
	case has(outagesNow):
		offer(true, func(a *attempt) { a.cross(outagesNow) })
	case has(changes):
		offer(true, func(a *attempt) { a.take(changing, changes) })
		offer(has(urgentDeletes), func(a *attempt) { a.take(deleting, urgentDeletes) })
	default:
		offer(has(outagesLater), func(a *attempt) { a.cross(outagesLater) })
		offer(has(urgentDeletes) || has(neededDeletes), func(a *attempt) { a.take(deleting, urgentDeletes, neededDeletes) })
	}
	return moves
}

// end runs the whole program once nothing is held, and then the deletes that are left.
func (a *attempt) end() {
	if !a.walked && len(a.nodes) > 0 {
		a.batches = append(a.batches, batch{kind: changing})
	}
	a.take(deleting, urgentDeletes, neededDeletes, lastDeletes)
}

// drain does the items of the queues, and those that enter them meanwhile.
func (a *attempt) drain(do func(it item), queues ...queue) {
	for again := true; again; {
		again = false
		for _, q := range queues {
			items := a.ready[q]
			a.ready[q], again = nil, again || len(items) > 0
			for _, i := range items {
				do(a.items[i])
			}
		}
	}
}

// take adds a batch of all that is or becomes ready in the queues.
func (a *attempt) take(kind runKind, queues ...queue) {
	b := batch{kind: kind}
	var later []int
	a.drain(func(it item) {
		b.vertices, later = append(b.vertices, it.vertex), append(later, it.later...)
		if junctions := a.release(it.next); kind == deleting {
			b.vertices = append(b.vertices, junctions...)
		} else {
			a.pending--
		}
	}, queues...)
	if a.release(later); len(b.vertices) > 0 {
		a.batches, a.walked = append(a.batches, b), a.walked || kind == changing
	}
}

// cross adds the outages of a queue, one after another.
func (a *attempt) cross(q queue) {
	a.drain(func(it item) {
		a.batches = append(a.batches, it.batches...)
		a.walked = a.batches[len(a.batches)-1].kind == changing
		a.pending--
		a.release(it.next)
		a.release(it.later)
	}, q)
}

// release takes one blocker from each item, and gives the idle vertices that are passed thereby.
func (a *attempt) release(items []int) (passed []int) {
	for todo := [][]int{items}; len(todo) > 0; todo = todo[1:] {
		for _, i := range todo[0] {
			if a.blockers[i]--; a.blockers[i] > 0 {
				continue
			}
			if it := &a.items[i]; it.queue == nothing {
				passed, todo = append(passed, it.vertex), append(todo, it.next)
			} else {
				a.ready[it.queue] = append(a.ready[it.queue], i)
			}
		}
	}
	return passed
}
