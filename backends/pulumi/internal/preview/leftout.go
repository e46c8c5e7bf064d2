package preview

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
)

// A plan with --only or --except is that of a spec in which the components that are left out are as the state has them.
// The scheduler knows no changes of theirs, so where a rule would tie a chosen change to one, this file refuses the plan.

// refuseWithout says that the plan cannot do something at an address unless the component of other is applied too.
func (a *adjustments) refuseWithout(other addr.Address, address, format string, args ...any) {
	a.notice(plan.Refusal, plan.KindLeftOut, address, "apply "+other.Component+" too, which is left out", format, args...)
}

// borders looks at where the chosen components meet the others.
type borders struct {
	*findings
	change.Scope
	objects []order.Object
	// users has, for each object, those that the state says depend on it.
	users map[int][]int
}

func (f *findings) checkBorders() {
	if !f.run.options.Scope.Partial() {
		return
	}
	b := borders{findings: f, Scope: f.run.options.Scope, objects: f.state.Objects(), users: map[int][]int{}}
	for i, object := range b.objects {
		for _, used := range object.DependsOn {
			b.users[used] = append(b.users[used], i)
		}
	}
	b.refuseNeeds()
	b.refuseDependents()
	b.refuseEarlyDeletes()
	b.refuseHolds()
	b.refuseCircles()
	b.refuseBystanders()
	b.reviewHeirs()
}

// refuseNeeds is for what the plan would change or run after something that is left out.
func (b borders) refuseNeeds() {
	touched := slices.Clone(b.run.waiting)
	for _, c := range b.found.Changes {
		if c.Action != plan.Move {
			touched = append(touched, c.Owner.Node())
		}
		for _, whole := range c.Owner.Wholes() {
			if b.stack.Program.Wholes[whole] && c.Step != change.None && c.Action != plan.Update {
				touched = append(touched, whole, whole.As(addr.Entry)) // Its wait runs, and may read values too.
			}
		}
	}
	for _, late := range b.preview.Order.Late {
		touched = append(touched, late.Node().As(addr.Late))
	}
	for _, address := range b.preview.Rerecorded {
		if a, err := addr.Parse(address); err == nil {
			touched = append(touched, a.Node())
		}
	}
	for owner, waits := range b.preview.Order.Waits {
		if waits.Owed {
			touched = append(touched, owner.Node())
		}
	}
	for _, c := range b.stack.Program.Components {
		was, now := b.preview.OutputsBefore.Get(c.Name), b.preview.OutputsAfter.Get(c.Name)
		for _, output := range c.Outputs {
			if v := now.Get(output.Name); !v.Known() || !v.Equal(was.Get(output.Name)) {
				touched = append(touched, output)
			}
		}
	}
	// One refusal says all there is to do about a pair of components.
	told := map[[2]string]bool{}
	for _, node := range slices.Compact(slices.SortedFunc(slices.Values(touched), addr.Compare)) {
		for _, need := range b.run.walk.Needs(node) {
			if pair := [2]string{node.Component, need.Of.Component}; !told[pair] && !b.Omits(node) {
				told[pair] = true
				b.learnt.refuseWithout(need.Of, node.String(), "%s needs %s, which %s", node, need.Of, need.Which)
			}
		}
	}
}

// eachUser visits the objects that depend on one, directly or through providers and groups.
// reads says whether a value of theirs, or of their provider, came from it.
func (b borders) eachUser(object int, visit func(e *ledger.Entry, reads bool)) {
	owner := b.state.Entries[object].Owner
	type step struct {
		user  int
		reads bool
	}
	seen := map[step]bool{}
	var follow func(used int, reads bool)
	follow = func(used int, reads bool) {
		for _, user := range b.users[used] {
			next := step{user, reads || user < len(b.state.Entries) && b.state.Reads(b.state.Entries[user], owner)}
			if seen[next] {
				continue
			}
			if seen[next] = true; b.realAt(user) != nil {
				visit(b.realAt(user), next.reads)
			} else {
				follow(user, next.reads)
			}
		}
	}
	follow(object, owner.Kind == addr.Provider)
}

// refuseDependents keeps an object for those that use it. One that only comes after it, and still does so in the spec,
// would not change in a full apply either.
func (b borders) refuseDependents() {
	before := map[addr.Address]map[addr.Address]bool{}
	follows := func(e *ledger.Entry, old addr.Address) bool {
		if e.Delete || !b.run.walk.Wants(e.Owner) {
			return false
		}
		node := e.Owner.Node()
		if before[node] == nil {
			before[node] = b.stack.Program.Graph.Ancestors(node)
		}
		return before[node][old.Node()] || before[node][old.Wholes()[0]]
	}
	for _, c := range b.found.Steps {
		if c.Object == change.None || c.Action != plan.Replace && (c.Action != plan.Delete || c.Retained) {
			continue
		}
		b.eachUser(c.Object, func(e *ledger.Entry, reads bool) {
			if b.Omits(e.Owner) && (reads || !follows(e, c.Owner)) {
				b.learnt.refuseWithout(e.Owner, c.Owner.Node().String(), "the %s of %s needs a change to %s, which depends on it", c.Action, c.Owner.Node(), e.Owner.Node())
			}
		})
	}
}

// refuseEarlyDeletes is for a removal with deleteEarly, which must come before the changes of what has depended on it.
func (b borders) refuseEarlyDeletes() {
	changing := map[*ledger.Entry]bool{}
	for _, c := range b.found.Changes {
		changing[entryOf(b.state, c)] = c.Action == plan.Update || c.Action == plan.Replace
	}
	for i, early := range b.state.Entries {
		node := early.Owner.Node()
		declared := b.stack.Program.Resources[node]
		if !b.Omits(node) || !early.IsReal() || early.Delete || b.run.walk.Wants(early.Owner) ||
			!b.state.Record.Early[node.String()] && (declared == nil || !declared.DeleteEarly) {
			continue
		}
		b.eachUser(i, func(e *ledger.Entry, _ bool) {
			if changing[e] {
				b.learnt.refuseWithout(node, e.Owner.Node().String(), "%s may change only after the removals of %s, which has `deleteEarly`", e.Owner.Node(), node)
			}
		})
	}
}

// refuseHolds is for a recorded `during` that has followed its resource into another component.
func (b borders) refuseHolds() {
	deleted := map[addr.Address]bool{}
	for _, c := range b.found.Steps {
		deleted[c.Owner.Node()] = deleted[c.Owner.Node()] || c.Action == plan.Delete || c.Action == plan.Replace
	}
	for _, e := range b.state.Entries {
		for _, rule := range b.state.Record.RecordedDurings(e.Owner) {
			if at := slices.IndexFunc(rule.Delete, func(node addr.Address) bool { return deleted[node] }); at >= 0 && b.Omits(e.Owner) {
				b.learnt.refuseWithout(e.Owner, rule.Delete[at].String(), "a delete of %s needs %s in its `during` state", rule.Delete[at], e.Owner.Node())
			}
		}
	}
}

// refuseCircles is for a dependency that the spec has turned round. With only one end applied,
// the state would have it both ways, and no order to delete in.
func (b borders) refuseCircles() {
	joint, kept := graph.New(addr.Compare), map[addr.Address]bool{}
	nodeOf := func(object int) addr.Address {
		if e := b.realAt(object); e != nil {
			return e.Owner.Node()
		}
		return addr.Address{Kind: addr.Barrier, Name: strconv.Itoa(object)}
	}
	for i, object := range b.objects {
		kept[nodeOf(i)] = b.Omits(nodeOf(i))
		for _, used := range object.DependsOn {
			joint.AddEdge(graph.Edge[addr.Address]{From: nodeOf(used), To: nodeOf(i)})
		}
	}
	for _, node := range b.stack.Program.Graph.Nodes() {
		for _, e := range b.stack.Program.Graph.In(node) {
			if !kept[node] {
				joint.AddEdge(e)
			}
		}
	}
	tangles, chosen := joint.Tangles(), map[int]addr.Address{}
	nodes := slices.SortedFunc(maps.Keys(tangles), addr.Compare)
	for _, node := range slices.Backward(nodes) {
		if node.Kind == addr.Resource && !b.Omits(node) {
			chosen[tangles[node]] = node
		}
	}
	for _, node := range nodes {
		if first, found := chosen[tangles[node]]; found && kept[node] {
			b.learnt.refuseWithout(node, first.String(), "%s would depend on %s, which as it was last applied depends on it", first, node)
		}
	}
}

// refuseBystanders is for the objects that a chosen change may reach without any dependency. See bystanders.go.
func (b borders) refuseBystanders() {
	takes := func(address string, e *ledger.Entry) {
		if e != nil && b.Omits(e.Owner) {
			b.learnt.refuseWithout(e.Owner, address, "the change to %s may take the object of %s with it", address, e.Address)
		}
	}
	for urn, suspect := range b.learnt.suspects {
		takes(suspect.Of, b.state.Live(urn))
	}
	inv := b.run.inventory()
	for _, c := range b.found.Steps {
		old := entryOf(b.state, c)
		if old == nil || c.Retained || c.Action != plan.Delete && c.Action != plan.Replace {
			continue
		}
		for _, installed := range inv.Objects[old].Installed() {
			for _, e := range inv.Same(nil, installed) {
				takes(c.Address, e)
			}
		}
		if rules.HoldsOthers(string(old.Type)) {
			for _, e := range inv.Entries {
				if inv.Objects[old].Contains(inv.Objects[e]) {
					takes(c.Address, e)
				}
			}
		}
	}
	for _, o := range b.run.creations() {
		for _, e := range inv.Same(nil, b.run.planned(o)) {
			if b.Omits(e.Owner) {
				b.learnt.refuseWithout(e.Owner, o.place.Address, "%s would be the object that %s has", o.place.Address, e.Address)
			}
		}
	}
}

// reviewHeirs is for a delete that a full apply might turn into a move. Only the heir's provider could tell.
func (b borders) reviewHeirs() {
	for node, declared := range b.stack.Program.Resources {
		if !b.Omits(node) || declared.Absent || !b.run.walk.MayCreate(node) {
			continue
		}
		for _, c := range b.found.Steps {
			if c.Action == plan.Delete && !c.Retained && !c.Has(change.Superseded) && (declared.Adopts || stack.HasIdentity(URN(c))) && b.mayPass(c, node) {
				help := fmt.Sprintf("apply %s too, which keeps the object if so; or %s", node.Component, approveHelp)
				b.learnt.notice(plan.Review, plan.KindLeftOut, c.Address, help, "%s is deleted, and %s, which is left out, may be meant to take over its object", c.Address, node)
			}
		}
	}
}

// mayPass reports whether the object that a change deletes could be one that a resource of the program comes to have.
func (f *findings) mayPass(c *change.Change, heir addr.Address) bool {
	declared := f.stack.Program.Resources[heir]
	anyKind := declared.Packaged || declared.Token == shape.ReleaseToken
	return anyKind && rules.IsKubernetes(c.Type) || f.stack.SameKind(string(URN(c).Type()), declared.Token)
}
