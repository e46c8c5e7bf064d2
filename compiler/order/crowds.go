package order

import (
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// A thousand objects that depend on a thousand others, through a conduit, must not take a million edges.
// The changes behind the conduit are a crowd. Those of them that the rules treat alike share a junction:
//
//	update nodes[a] ─┐              ┌─▶ delete disks[a]
//	                 ├─▶ junction ──┤
//	update nodes[b] ─┘              └─▶ delete disks[b]

// crowd is a conduit with several changes behind it that delete an object, and the changes that depended on it.
type crowd struct {
	conduit        int
	members, users []int
	kin            []kin
}

// uses are the changes that delete what one object depended on.
type uses struct {
	direct []int
	crowds []*crowd
}

// neighbours indexes the state's dependencies by change, both ways.
type neighbours struct {
	input     *Input
	changeOf  map[int]int // by object
	scattered map[int]bool
	// near has what each change's object used. dependents and crowdsOf lead back.
	near       []uses
	dependents [][]int
	crowdsOf   map[int][]*crowd
	behind     map[int]*crowd // by conduit
}

func readNeighbours(in *Input, scattered map[int]bool) neighbours {
	n := neighbours{
		input: in, changeOf: make(map[int]int, len(in.Changes)), scattered: scattered,
		near: make([]uses, len(in.Changes)), dependents: make([][]int, len(in.Changes)), crowdsOf: map[int][]*crowd{}, behind: map[int]*crowd{},
	}
	for i, c := range in.Changes {
		if c.Object != NoObject {
			n.changeOf[c.Object] = i
		}
	}
	for i, c := range in.Changes {
		if c.Object == NoObject {
			continue
		}
		// A cascade tells its root from the others, so it cannot take them as a crowd.
		n.near[i] = n.usesOf(c.Object, len(c.With) > 0)
		for _, j := range n.near[i].direct {
			n.dependents[j] = append(n.dependents[j], i)
		}
		for _, used := range n.near[i].crowds {
			if used.users = append(used.users, i); len(used.users) == 1 {
				for _, j := range used.members {
					n.crowdsOf[j] = append(n.crowdsOf[j], used)
				}
			}
		}
	}
	return n
}

// usesOf finds them directly and through conduits. With singly set it makes no crowds.
func (n *neighbours) usesOf(object int, singly bool) (u uses) {
	for _, dep := range n.input.Objects[object].DependsOn {
		if j, changed := n.changeOf[dep]; changed && (n.input.Changes[j].Action == plan.Delete || n.input.Changes[j].Action == plan.Replace) {
			u.direct = append(u.direct, j)
		}
		if !n.input.Objects[dep].Conduit {
			continue
		}
		if n.behind[dep] == nil {
			n.behind[dep] = &crowd{conduit: dep} // ends the walk should the state hold a cycle
			n.behind[dep].members = n.usesOf(dep, true).direct
		}
		if c := n.behind[dep]; singly || n.scattered[dep] || len(c.members) < 2 {
			u.direct = append(u.direct, c.members...)
		} else {
			u.crowds = append(u.crowds, c)
		}
	}
	slices.Sort(u.direct)
	u.direct = slices.Compact(u.direct)
	return u
}

// dependentsOf lists the changes whose object used that of j, directly or through the crowds that pass the test.
func (n *neighbours) dependentsOf(j int, through func(*crowd) bool) []int {
	dependents := slices.Clip(n.dependents[j])
	for _, c := range n.crowdsOf[j] {
		if through(c) {
			dependents = append(dependents, c.users...)
		}
	}
	return dependents
}

// likeness is all that a rule may ask about a change whose object another one used.
type likeness struct {
	action                              plan.Action
	superseded, split, forced, apart    bool
	postponed, early, awaited, cascades bool
	// node is set for a replacement that deletes first, whose place in the program matters.
	node addr.Address
}

func (r *recorded) likenessOf(j int) likeness {
	c := r.in.Changes[j]
	l := likeness{
		action: c.Action, superseded: c.Superseded, split: r.split[j], forced: r.forced[j], apart: r.deletesApart(j),
		postponed: r.postponed[j], early: r.early(j), awaited: r.awaited[c.Owner.Node()], cascades: r.deletesFirst(j),
	}
	if l.cascades {
		l.node = c.Owner.Node()
	}
	return l
}

// kin are changes that are alike, so that a rule need only look at the first. Unless it is alone, they are of one crowd.
type kin struct {
	changes []int
	crowd   *crowd
}

func (b *builder) kinOf(u uses) []kin {
	all := make([]kin, len(u.direct))
	for at := range u.direct {
		all[at].changes = u.direct[at : at+1]
	}
	for _, c := range u.crowds {
		if c.kin == nil {
			places := map[likeness]int{}
			for _, j := range c.members {
				l := b.likenessOf(j)
				if _, ok := places[l]; !ok {
					places[l], c.kin = len(c.kin), append(c.kin, kin{crowd: c})
				}
				c.kin[places[l]].changes = append(c.kin[places[l]].changes, j)
			}
		}
		all = append(all, c.kin...)
	}
	return all
}

// junction names the vertex that comes after the deletes of some kin, or before them.
type junction struct {
	conduit, first int
	after          bool
	// A component's beforeDelete follows the deletes of other components and all changes, but not its own deletes.
	// So those have a junction that they own.
	owner addr.Address
}

// before gives the vertices that from must lead to, to come before the deletes of all the kin.
func (b *builder) before(k kin, from int) (vertices []int) {
	// Within a run of the program only an edge between two registrations is kept.
	if len(k.changes) == 1 || b.vertices[from].run == changing && b.removals[k.changes[0]] == none {
		for _, j := range k.changes {
			vertices = append(vertices, b.deletions(j)...)
		}
		return vertices
	}
	key := junction{conduit: k.crowd.conduit, first: k.changes[0]}
	if user := b.vertices[from]; user.run == deleting {
		// The innermost one that waits lies within all the others.
		for _, whole := range user.owner.Wholes() {
			if b.Waits[whole].BeforeDelete {
				key.owner = whole
			}
		}
	}
	return []int{b.junction(key, k, func(v, deletion, j int) { b.link(v, deletion, graph.Removed, b.at(j), binding) })}
}

// after gives the vertex at which all the kin, which are removed, are gone.
func (b *builder) after(k kin) int {
	if len(k.changes) == 1 {
		return b.removals[k.changes[0]]
	}
	key := junction{conduit: k.crowd.conduit, first: k.changes[0], after: true}
	return b.junction(key, k, func(v, deletion, j int) { b.link(deletion, v, graph.Removed, b.at(j), binding) })
}

func (b *builder) junction(key junction, k kin, link func(v, deletion, j int)) int {
	v, ok := b.junctions[key]
	if !ok {
		v = b.add(vertex{run: deleting, owner: key.owner})
		b.junctions[key] = v
		for _, j := range k.changes {
			for _, deletion := range b.deletions(j) {
				link(v, deletion, j)
			}
		}
	}
	return v
}

// scatter gives up each junction that is on a cycle, where an edge may have to give way for one pair and not for
// the others. It gives edges whose remedy is to build the graph again with those pairs.
func (b *builder) scatter(tangles map[int]int) map[int]bool {
	conduits, dropped := map[int]int{}, map[int]bool{}
	for key, v := range b.junctions {
		if tangles[v] != 0 {
			conduits[v] = key.conduit
		}
	}
	for i, e := range b.edges {
		if conduit, tangled := conduits[e.From]; tangled {
			b.edges[i].remedy, dropped[i] = func() bool { return choose(b.scattered, conduit) }, true
		}
	}
	return dropped
}
