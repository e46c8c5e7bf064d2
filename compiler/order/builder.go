package order

import (
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

// runKind says in which part of a phase a vertex belongs: the run of the program, the holds, or the deletes.
type runKind uint8

const (
	changing runKind = iota
	holding
	deleting
)

// vertex is a point in an apply. One without steps does nothing, and only joins edges.
type vertex struct {
	run   runKind
	label string
	owner addr.Address
	steps []Step
	// locks name what the vertex must have to itself while it runs.
	locks []addr.Address
	// registers marks a vertex at which the program hands its owner to the engine, which may then change it.
	registers bool
	// urgent marks a delete that does not wait for the unrelated changes.
	urgent bool
}

// strength says which edge gives way where edges form a cycle: the weakest. Only binding edges never do.
type strength uint8

const (
	// sharing lets several deletes have one beforeDelete. Without it each waits on its own.
	sharing strength = iota
	// resuming changes a holder's dependents only after it is restored.
	resuming
	// merging puts a holder's own update after its triggers, so that the update also restores it.
	merging
	// courteous updates or deletes a former dependent before a delete-first replacement takes away what it used.
	courteous
	// yielding updates a former dependent before a delete, where another rule may need that delete sooner.
	yielding
	// observing runs a lookup after the deletes that it depends on.
	observing
	// retiring deletes the old object of a replacement before what that object depended on.
	retiring
	binding
)

type edge struct {
	graph.Edge[int]
	strength strength
	// strict edges cannot lie within one phase.
	strict bool
	// extra edges are not in the program's graph, so the run must be told of them.
	extra bool
	// remedy is called if the edge gives way. It makes a choice that may keep it, and reports whether that is new.
	remedy func() bool
}

// span is the pair of vertices between which all the instances of a node run.
type span struct{ start, done int }

const none = -1

// choices are the steps that are taken apart, because as one they cannot keep every edge.
type choices struct {
	// split replacements delete in one step and create in another.
	split map[int]bool
	// apart are the holders whose restore is not their own update.
	apart map[addr.Address]bool
	// alone are the changes whose delete shares no wait.
	alone map[int]bool
	// unseen are the deletes that a lookup cannot wait for, and that so have no reason to hurry.
	unseen map[int]bool
	// scattered are the conduits whose crowd has an edge for each pair, so that each can give way alone.
	scattered map[int]bool
}

func newChoices() choices {
	return choices{
		split: map[int]bool{}, apart: map[addr.Address]bool{}, alone: map[int]bool{}, unseen: map[int]bool{}, scattered: map[int]bool{},
	}
}

func choose[K comparable](set map[K]bool, key K) (fresh bool) {
	fresh, set[key] = !set[key], true
	return fresh
}

// builder holds the graph of steps while the rules add to it. Before any rule, each node of the program is a span
// with a pass for each instance that changes, and each delete that is a step of its own is a removal:
//
//	start ─┬─▶ pass disks[a] ─┬─▶ done
//	       └─▶ pass disks[b] ─┘
//	                └─▶ removal of the old disks[b]      if it is replaced, and created first
type builder struct {
	*Input
	recorded
	apart map[addr.Address]bool
	alone map[int]bool

	vertices []vertex
	edges    []edge
	windows  []window
	// junctions are the vertices that stand between a crowd and its users.
	junctions map[junction]int

	nodes  map[addr.Address]span
	passes map[addr.Address]int // where an instance is registered in its new form
	lates  map[addr.Address]int
	// removals is, for each change, the vertex of its own that deletes the old object.
	removals []int
	// byNode has the changes of each resource, and lateOf the vertices of its late updates.
	byNode, lateOf map[addr.Address][]int
}

func newBuilder(in *Input, chosen choices) *builder {
	b := &builder{
		Input:     in,
		recorded:  readState(in, chosen),
		apart:     chosen.apart,
		alone:     chosen.alone,
		junctions: map[junction]int{},
		byNode:    map[addr.Address][]int{},
		lateOf:    map[addr.Address][]int{},
		nodes:     map[addr.Address]span{},
		passes:    map[addr.Address]int{},
		lates:     map[addr.Address]int{},
		removals:  make([]int, len(in.Changes)),
	}
	for _, node := range in.Graph.Nodes() {
		if !in.Deferred[node] {
			label := node.String()
			s := span{b.add(vertex{label: label, owner: node}), b.add(vertex{label: label, owner: node})}
			b.nodes[node] = s
			b.link(s.start, s.done, "", diag.Span{}, binding)
		}
	}
	for i, c := range in.Changes {
		b.removals[i] = none
		b.byNode[c.Owner.Node()] = append(b.byNode[c.Owner.Node()], i)
		if c.Action != plan.Delete {
			pass := &b.vertices[b.pass(c.Owner)]
			pass.label = string(c.Action) + " " + c.Owner.String()
			pass.steps = append(pass.steps, b.applyStep(i))
		}
		if b.deletesApart(i) && !b.postponed[i] {
			b.removals[i] = b.add(vertex{
				run: deleting, label: "delete " + c.Address, owner: c.Owner,
				steps: []Step{b.removeStep(i)}, urgent: b.early(i) || b.forced[i],
			})
			if c.Action == plan.Replace && b.split[i] {
				b.link(b.removals[i], b.pass(c.Owner), graph.Replace, b.at(i), binding)
			} else if c.Action == plan.Replace {
				b.link(b.pass(c.Owner), b.removals[i], graph.Replace, b.at(i), binding)
			}
		}
	}
	for i, c := range in.Changes {
		if c.Action == plan.Replace && c.DeleteFirst && !b.split[i] {
			for _, root := range b.deletions(i) {
				if root != b.pass(c.Owner) {
					b.linkExtra(root, b.pass(c.Owner), graph.Replace, b.at(i), retiring, nil)
				}
			}
		}
	}
	return b
}

func (b *builder) applyStep(i int) Step {
	c := b.Changes[i]
	step := Step{Kind: Apply, Address: c.Address, Owner: c.Owner, Action: c.Action, Changes: []int{i}}
	switch {
	case b.split[i]:
		step.Action, step.Reason = plan.Create, "replaces the object that was deleted before"
	case len(c.With) > 0:
		step.Reason = "deleted ahead of " + b.Changes[c.With[0]].Address + ", then created again"
	}
	return step
}

func (b *builder) removeStep(i int) Step {
	c := b.Changes[i]
	step := Step{Kind: Remove, Address: c.Address, Owner: c.Owner, Action: plan.Delete, Changes: []int{i}}
	switch {
	case b.early(i):
		step.Reason = "deleteEarly: before the rest of " + c.Owner.Component + " and its dependents change"
	case b.forced[i]:
		step.Reason = "before what it depends on is deleted to be replaced"
	case c.Action == plan.Replace || c.Superseded:
		step.Reason = "the old object, now replaced"
	}
	return step
}

func (b *builder) add(v vertex) int {
	b.vertices = append(b.vertices, v)
	return len(b.vertices) - 1
}

func (b *builder) link(from, to int, reason graph.Reason, at diag.Span, s strength) *edge {
	b.edges = append(b.edges, edge{Edge: graph.Edge[int]{From: from, To: to, Reason: reason, At: at}, strength: s})
	return &b.edges[len(b.edges)-1]
}

// linkExtra links two vertices unless they are the same one.
func (b *builder) linkExtra(from, to int, reason graph.Reason, at diag.Span, s strength, remedy func() bool) {
	if from != to {
		e := b.link(from, to, reason, at, s)
		e.extra, e.remedy = true, remedy
	}
}

// pass is the vertex at which the instance is registered.
func (b *builder) pass(instance addr.Address) int {
	if v, ok := b.passes[instance]; ok {
		return v
	}
	v := b.add(vertex{label: instance.String(), owner: instance, registers: true})
	b.passes[instance] = v
	if node, ok := b.nodes[instance.Node()]; ok {
		b.link(node.start, v, "", diag.Span{}, binding)
		b.link(v, node.done, "", diag.Span{}, binding)
	}
	return v
}

// deletions are the vertices at which the change's old object may be deleted.
func (b *builder) deletions(i int) []int {
	c := b.Changes[i]
	if b.removals[i] != none {
		return []int{b.removals[i]}
	}
	if c.Action != plan.Replace || !c.DeleteFirst {
		return nil
	}
	var vertices []int
	for _, root := range b.roots(i) {
		vertices = append(vertices, b.pass(b.Changes[root].Owner))
	}
	slices.Sort(vertices)
	return slices.Compact(vertices)
}

// latestDeletions add the instance's own registration, which deletes it should what takes it along prove unnecessary.
func (b *builder) latestDeletions(i int) []int {
	c := b.Changes[i]
	if b.removals[i] == none && len(c.With) > 0 && slices.ContainsFunc(b.roots(i), func(j int) bool { return b.Changes[j].Uncertain }) {
		return append(b.deletions(i), b.pass(c.Owner))
	}
	return b.deletions(i)
}

// alterations are the vertices at which the change first touches something that stays in the spec.
func (b *builder) alterations(i int) []int {
	c := b.Changes[i]
	switch {
	case c.Action == plan.Delete:
		return nil
	case c.DeleteFirst:
		return append(b.deletions(i), b.pass(c.Owner))
	default:
		return []int{b.pass(c.Owner)}
	}
}

func (b *builder) at(i int) diag.Span { return b.Rules[b.Changes[i].Owner.Node()].At }
