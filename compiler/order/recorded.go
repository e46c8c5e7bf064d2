package order

import (
	"slices"

	"github.com/platc/platc/internal/addr"
	"github.com/platc/platc/internal/plan"
)

// recorded is what the state's dependencies say about the changes. Every index is one of Input.Changes.
type recorded struct {
	in       *Input
	changeOf map[int]int // by object
	// near are the changed objects that each change's object depended on, directly or through conduits.
	near [][]int
	// awaited are the resources that a waiting lookup depends on.
	awaited map[addr.Address]bool
	// split replacements and forced deletes come before a delete-first replacement that they depended on.
	split, forced, postponed map[int]bool

	nearMemo map[int][]int
}

func readState(in *Input, split map[int]bool) recorded {
	r := recorded{
		in: in, changeOf: map[int]int{}, near: make([][]int, len(in.Changes)), awaited: map[addr.Address]bool{},
		split: split, forced: map[int]bool{}, postponed: map[int]bool{},
		nearMemo: map[int][]int{},
	}
	for i, c := range in.Changes {
		if c.Object != NoObject {
			r.changeOf[c.Object] = i
		}
	}
	for i, c := range in.Changes {
		if c.Object != NoObject {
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
	var roots []int
	seen := map[int]bool{i: true}
	for queue := []int{i}; len(queue) > 0; queue = queue[1:] {
		with := r.in.Changes[queue[0]].With
		if len(with) == 0 {
			roots = append(roots, queue[0])
		}
		for _, next := range with {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return roots
}

// pullForward finds what must go before a delete-first replacement. The engine takes along only the
// dependents that the replacement itself forces out; the others would outlive what they depend on.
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
	for ; len(queue) > 0; queue = queue[1:] {
		j := queue[0]
		for _, i := range dependents[j] {
			switch c := r.in.Changes[i]; {
			case c.Action == plan.Delete && !r.forced[i]:
				r.forced[i], queue = true, append(queue, i)
			case r.split[j] && !r.split[i] && (r.canSplit(i) || slices.Contains(c.With, j)):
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
			pulled := r.early(j) || r.forced[j] || c.Action == plan.Delete && !c.Superseded && r.awaited[c.Owner.Node()]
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
