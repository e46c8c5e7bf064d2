package order

import (
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// recorded is what the state's dependencies say about the changes. Every index is one of Input.Changes.
type recorded struct {
	in       *Input
	changeOf map[int]int // by object
	// near are the changed objects that each change's object depended on, directly or through conduits.
	near [][]int
	// groups stand for the rest of near where a removed object depended on a conduit with several changes.
	groups []*group
	// awaited are the resources that a waiting lookup depends on.
	awaited map[addr.Address]bool
	// split replacements and forced deletes come before a delete-first replacement that they depended on.
	// postponed deletes wait for a later round, because a deferred resource still uses their object.
	split, forced, postponed map[int]bool
	unseen                   map[int]bool

	nearMemo, rootsMemo map[int][]int
	// needs and rank describe the program's graph: each node's predecessors, and its place in an order.
	needs map[addr.Address][]addr.Address
	rank  map[addr.Address]int
}

// group is a conduit, with the changes behind it and the removals that depended on it.
type group struct{ members, users []int }

func readState(in *Input, chosen choices) recorded {
	r := recorded{
		in: in, changeOf: map[int]int{}, near: make([][]int, len(in.Changes)), awaited: map[addr.Address]bool{},
		split: chosen.split, unseen: chosen.unseen, forced: map[int]bool{}, postponed: map[int]bool{},
		nearMemo: map[int][]int{}, rootsMemo: map[int][]int{},
	}
	for i, c := range in.Changes {
		if c.Object != NoObject {
			r.changeOf[c.Object] = i
		}
	}
	groups := map[int]*group{}
	for i, c := range in.Changes {
		if c.Action == plan.Delete && !c.Superseded {
			r.readRemoval(i, groups)
		} else if c.Object != NoObject {
			r.near[i] = r.nearOf(c.Object)
		}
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

func (r *recorded) readRemoval(i int, groups map[int]*group) {
	for _, dep := range r.in.Objects[r.in.Changes[i].Object].DependsOn {
		if j, changed := r.changeOf[dep]; changed {
			r.near[i] = append(r.near[i], j)
		}
		if !r.in.Objects[dep].Conduit {
			continue
		}
		members := r.nearOf(dep)
		if len(members) < 2 {
			r.near[i] = append(r.near[i], members...)
			continue
		}
		if groups[dep] == nil {
			groups[dep] = &group{members: members}
			r.groups = append(r.groups, groups[dep])
		}
		groups[dep].users = append(groups[dep].users, i)
	}
}

func (r *recorded) nearOf(object int) []int {
	if found, ok := r.nearMemo[object]; ok {
		return found
	}
	r.nearMemo[object] = nil // ends the walk should the state hold a cycle
	var found []int
	for _, dep := range r.in.Objects[object].DependsOn {
		if i, changed := r.changeOf[dep]; changed {
			found = append(found, i)
		}
		if r.in.Objects[dep].Conduit {
			found = append(found, r.nearOf(dep)...)
		}
	}
	slices.Sort(found)
	r.nearMemo[object] = slices.Compact(found)
	return r.nearMemo[object]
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
	goal, seen := earlier.Node(), map[addr.Address]bool{}
	for queue := []addr.Address{later.Node()}; len(queue) > 0; queue = queue[1:] {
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

// pullForward finds what must go before a delete-first replacement. The engine takes along only the
// dependents that the replacement itself forces out; the others would outlive what they depend on.
// Where a disk and a VM both use a network that is replaced delete-first:
//
//	delete disk (forced: it left the spec) ─┬─▶ replace network ─▶ create vm
//	delete vm (split: it is replaced too) ──┘
func (r *recorded) pullForward() {
	dependents := make([][]int, len(r.near))
	var queue []int
	for i, near := range r.near {
		for _, j := range near {
			dependents[j] = append(dependents[j], i)
		}
		if r.deletesFirst(i) {
			queue = append(queue, i)
		}
	}
	groupsOf, pulled := map[int][]*group{}, map[*group]bool{}
	for _, g := range r.groups {
		for _, j := range g.members {
			groupsOf[j] = append(groupsOf[j], g)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		j := queue[0]
		for _, g := range groupsOf[j] {
			if choose(pulled, g) {
				dependents[j] = append(dependents[j], g.users...)
			}
		}
		for _, i := range dependents[j] {
			switch c := r.in.Changes[i]; {
			case c.Action == plan.Delete && !r.forced[i]:
				r.forced[i], queue = true, append(queue, i)
			case r.split[i]:
			case r.split[j] && (r.canSplit(i) || slices.Contains(c.With, j)), r.deletesFirst(j) && r.canSplit(i) && r.replacedAfter(i, j):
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
	keep = func(object int) {
		for _, j := range r.nearOf(object) {
			c := r.in.Changes[j]
			pulled := r.early(j) || r.forced[j] || c.Action == plan.Delete && !c.Superseded && r.awaited[c.Owner.Node()] && !r.unseen[j]
			if r.deletesApart(j) && !pulled && !r.postponed[j] {
				r.postponed[j] = true
				keep(c.Object)
			}
		}
	}
	for object, o := range r.in.Objects {
		if _, changed := r.changeOf[object]; !changed && r.in.Deferred[o.Owner.Node()] {
			keep(object)
		}
	}
}
