package order

import (
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// recorded is what the state's dependencies say about the changes. Every index is one of Input.Changes.
type recorded struct {
	in *Input
	neighbours
	// awaited are the resources that a waiting lookup depends on.
	awaited map[addr.Address]bool
	// split replacements and forced deletes come before a delete-first replacement that they depended on.
	// postponed deletes wait for a later round, because a deferred resource still uses their object.
	split, forced, postponed map[int]bool
	unseen                   map[int]bool

	rootsMemo   map[int][]int
	followsMemo map[[2]addr.Address]bool
	// needs and rank describe the program's graph: each node's predecessors, and its place in an order.
	needs map[addr.Address][]addr.Address
	rank  map[addr.Address]int
}

func readState(in *Input, chosen choices) recorded {
	r := recorded{
		in: in, neighbours: readNeighbours(in, chosen.scattered), awaited: map[addr.Address]bool{},
		split: chosen.split, unseen: chosen.unseen, forced: map[int]bool{}, postponed: map[int]bool{},
		rootsMemo: map[int][]int{}, followsMemo: map[[2]addr.Address]bool{},
	}
	for _, lookup := range in.Waiting {
		for node := range in.Graph.Ancestors(lookup) {
			r.awaited[node] = true
		}
	}
	r.pullForward()
	r.postpone()
	return r
}

// deletesApart reports whether the change deletes an object in a step of its own.
func (r *recorded) deletesApart(i int) bool {
	c := r.in.Changes[i]
	if c.Object == NoObject || r.in.Objects[c.Object].Conduit {
		return false
	}
	return c.Action == plan.Delete || c.Action == plan.Replace && (!c.DeleteFirst || r.split[i])
}

func (r *recorded) deletesFirst(i int) bool {
	return r.in.Changes[i].Action == plan.Replace && r.in.Changes[i].DeleteFirst
}

func (r *recorded) early(i int) bool {
	c := r.in.Changes[i]
	return c.Action == plan.Delete && !c.Superseded && r.in.Rules[c.Owner.Node()].DeleteEarly
}

// roots are the replacements whose registration deletes this one's old object.
func (r *recorded) roots(i int) []int {
	if roots, ok := r.rootsMemo[i]; ok {
		return roots
	}
	r.rootsMemo[i] = []int{i}
	var roots []int
	for _, j := range r.in.Changes[i].With {
		roots = append(roots, r.roots(j)...)
	}
	if slices.Sort(roots); len(roots) > 0 {
		r.rootsMemo[i] = slices.Compact(roots)
	}
	return r.rootsMemo[i]
}

// follows reports whether the program itself puts one instance after another.
func (r *recorded) follows(later, earlier addr.Address) bool {
	pair := [2]addr.Address{later.Node(), earlier.Node()}
	if _, known := r.followsMemo[pair]; !known {
		r.followsMemo[pair] = r.leadsBack(pair[0], pair[1])
	}
	return r.followsMemo[pair]
}

func (r *recorded) leadsBack(from, goal addr.Address) bool {
	if r.rank == nil {
		nodes, _ := r.in.Graph.Sort()
		r.needs, r.rank = map[addr.Address][]addr.Address{}, map[addr.Address]int{}
		for at, node := range nodes {
			r.rank[node] = at
			for _, e := range r.in.Graph.In(node) {
				r.needs[node] = append(r.needs[node], e.From)
			}
		}
	}
	seen := map[addr.Address]bool{}
	for queue := []addr.Address{from}; len(queue) > 0; queue = queue[1:] {
		for _, need := range r.needs[queue[0]] {
			if need == goal {
				return true
			}
			if !seen[need] && r.rank[need] > r.rank[goal] {
				seen[need], queue = true, append(queue, need)
			}
		}
	}
	return false
}

// replacedAfter reports whether i's replacement, taken as one step, can start only once j has its new object.
func (r *recorded) replacedAfter(i, j int) bool {
	return len(r.in.Changes[i].With) == 0 && r.follows(r.in.Changes[i].Owner, r.in.Changes[j].Owner)
}

// isContested reports whether a sure replacement reads the replacements of several resources. The preview does not
// tell which of them takes it along, so the engine may leave it standing while one of the others is deleted.
func (r *recorded) isContested(i int) bool {
	roots := r.roots(i)
	first := r.in.Changes[roots[0]].Owner.Node()
	return !r.in.Changes[i].Uncertain && slices.ContainsFunc(roots, func(j int) bool { return r.in.Changes[j].Owner.Node() != first })
}

// pullForward finds what must go before a delete-first replacement. The engine takes along only the
// dependents that the replacement itself forces out; the others would outlive what they depend on.
// Where a disk and a VM both use a network that is replaced delete-first:
//
//	delete disk (forced: it left the spec) ─┬─▶ replace network ─▶ create vm
//	delete vm (split: it is replaced too) ──┘
func (r *recorded) pullForward() {
	var queue []int
	for i := range r.in.Changes {
		if r.deletesFirst(i) {
			queue = append(queue, i)
		}
	}
	// Members of a crowd that are alike pull the same users, so the first of them does it for all.
	type pull struct {
		crowd *crowd
		by    likeness
	}
	pulled := map[pull]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		j := queue[0]
		for _, i := range r.dependentsOf(j, func(c *crowd) bool { return choose(pulled, pull{c, r.likenessOf(j)}) }) {
			switch c := r.in.Changes[i]; {
			case c.Action == plan.Delete && !r.forced[i]:
				r.forced[i], queue = true, append(queue, i)
			case r.split[i]:
			case r.split[j] && (r.canSplit(i) || slices.Contains(c.With, j)), r.deletesFirst(j) && r.canSplit(i) && (r.replacedAfter(i, j) || r.isContested(i)):
				r.split[i], queue = true, append(queue, i)
			}
		}
	}
	for i := range r.split {
		r.forced[i] = true
	}
}

// canSplit reports whether a replacement may delete in a step of its own. An object is never
// deleted on the chance that its replacement proves necessary.
func (r *recorded) canSplit(i int) bool {
	c := r.in.Changes[i]
	if !r.deletesFirst(i) || c.Object == NoObject || r.in.Objects[c.Object].Conduit {
		return false
	}
	return !c.Uncertain || slices.ContainsFunc(r.roots(i), func(j int) bool { return !r.in.Changes[j].Uncertain })
}

// postpone keeps what a deferred resource still depends on, until a later round has updated that resource.
func (r *recorded) postpone() {
	var keep func(object int)
	kept := map[int]bool{}
	keep = func(object int) {
		if !choose(kept, object) {
			return
		}
		for _, dep := range r.in.Objects[object].DependsOn {
			if j, changed := r.changeOf[dep]; changed && r.deletesApart(j) && !r.pulled(j) {
				r.postponed[j] = true
			} else if !r.in.Objects[dep].Conduit {
				continue
			}
			keep(dep)
		}
	}
	for object, o := range r.in.Objects {
		if _, changed := r.changeOf[object]; !changed && r.in.Deferred[o.Owner.Node()] {
			keep(object)
		}
	}
}

// pulled reports whether some rule needs the delete before changes.
func (r *recorded) pulled(i int) bool {
	c := r.in.Changes[i]
	return r.early(i) || r.forced[i] || c.Action == plan.Delete && !c.Superseded && r.awaited[c.Owner.Node()] && !r.unseen[i]
}
