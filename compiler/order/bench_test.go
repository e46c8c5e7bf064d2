package order

import (
	"fmt"
	"testing"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// bulk builds a large input.
type bulk struct{ Input }

// add makes a change of a recorded object, and gives the object's index. That is the change's too, until there is a conduit.
func (b *bulk) add(c Change, address string, needs ...int) int {
	c.Address, c.Owner, c.Object = address, at(address), len(b.Objects)
	if c.Action == plan.Create {
		c.Object = NoObject
	}
	b.Objects, b.Changes = append(b.Objects, Object{Owner: c.Owner, DependsOn: needs}), append(b.Changes, c)
	if c.Action != plan.Delete {
		b.Graph.AddNode(c.Owner.Node())
		for _, need := range needs {
			if from := b.Objects[need].Owner.Node(); b.Graph.Has(from) {
				b.Graph.AddEdge(graph.Edge[addr.Address]{From: from, To: c.Owner.Node(), Reason: graph.Reference})
			}
		}
	}
	return len(b.Objects) - 1
}

var (
	creation    = Change{Action: plan.Create}
	update      = Change{Action: plan.Update}
	removal     = Change{Action: plan.Delete}
	createFirst = Change{Action: plan.Replace}
	deleteFirst = Change{Action: plan.Replace, DeleteFirst: true}
)

// each makes the same change of n instances of a resource.
func (b *bulk) each(c Change, resource string, n int, needs ...int) (objects []int) {
	for i := range n {
		objects = append(objects, b.add(c, fmt.Sprintf("%s[%d]", resource, i), needs...))
	}
	return objects
}

// join adds a conduit to the members.
func (b *bulk) join(members []int) int {
	b.Objects = append(b.Objects, Object{Conduit: true, DependsOn: members})
	return len(b.Objects) - 1
}

func chainOf(c Change) func(*bulk, int) {
	return func(b *bulk, n int) {
		b.add(c, "a.r0")
		for i := 1; i < n; i++ {
			b.add(c, fmt.Sprint("a.r", i), i-1)
		}
	}
}

// twoForEach has all instances of one resource depend on all of another, through one conduit.
func twoForEach(first, second Change) func(*bulk, int) {
	return func(b *bulk, n int) {
		b.each(second, "a.second", n/2, b.join(b.each(first, "a.first", n/2)))
		b.Waits[at("a")] = Waits{BeforeDelete: true}
		if second.Action != plan.Delete {
			b.Graph.AddEdge(graph.Edge[addr.Address]{From: at("a.first"), To: at("a.second"), Reason: graph.DependsOn})
		}
	}
}

var layouts = []struct {
	name  string
	build func(b *bulk, n int)
}{
	{"chain of updates", chainOf(update)},
	{"chain of deletes", chainOf(removal)},
	{"chain of replacements", chainOf(deleteFirst)},
	{"chain of create-first replacements", chainOf(createFirst)},
	{"chain of late updates", func(b *bulk, n int) {
		for i := range n {
			resource := at(fmt.Sprint("a.r", i+1))
			b.Graph.AddEdge(graph.Edge[addr.Address]{From: at(fmt.Sprint("a.r", i)).As(addr.Late), To: resource})
			b.Graph.AddEdge(graph.Edge[addr.Address]{From: resource, To: resource.As(addr.Late)})
			b.add(creation, resource.String())
			b.Late = append(b.Late, resource)
		}
	}},
	{"serial deletes", func(b *bulk, n int) {
		b.each(removal, "a.r", n)
		b.Rules[at("a.r")] = Rules{Serial: true}
	}},
	{"shrunk forEach", func(b *bulk, n int) {
		b.add(update, "a.user", b.each(removal, "a.r", n)...)
	}},
	{"all replaced delete-first", func(b *bulk, n int) {
		b.add(deleteFirst, "a.user", b.each(deleteFirst, "a.r", n)...)
	}},
	{"two forEach created", twoForEach(creation, creation)},
	{"two forEach updated", twoForEach(update, update)},
	{"two forEach destroyed", twoForEach(removal, removal)},
	{"two forEach, one shrunk and one updated", twoForEach(removal, update)},
	{"two forEach replaced create-first", twoForEach(createFirst, createFirst)},
	{"two forEach replaced delete-first", twoForEach(deleteFirst, deleteFirst)},
	{"a holder whose triggers depend on it", func(b *bulk, n int) {
		b.each(update, "a.r", n, b.add(update, "a.holder"))
		b.Durings = []During{{Holder: at("a.holder"), Update: []addr.Address{at("a.r")}}}
	}},
	{"machines that lose disks", func(b *bulk, n int) {
		for i := range n / 4 {
			vm := fmt.Sprint("vm", i)
			first, second := b.add(Change{Action: plan.Delete}, vm+".disks[a]"), b.add(Change{Action: plan.Delete}, vm+".disks[b]")
			b.add(Change{Action: plan.Update}, vm+".power", b.add(Change{Action: plan.Update}, vm+".boot", first, second))
			b.Rules[at(vm+".disks")] = Rules{Serial: true, DeleteEarly: true}
			b.Durings = append(b.Durings, During{Holder: at(vm + ".power"), Delete: []addr.Address{at(vm + ".disks")}})
		}
	}},
	{"one cascade", func(b *bulk, n int) {
		root := b.add(Change{Action: plan.Replace, DeleteFirst: true}, "a.root")
		for i := 1; i < n; i++ {
			b.add(Change{Action: plan.Replace, DeleteFirst: true, Uncertain: true, With: []int{root}}, fmt.Sprintf("a.r[%d]", i), root)
			b.Waits[b.Changes[i].Owner] = Waits{BeforeDelete: true}
		}
	}},
	{"replacements that give way", func(b *bulk, n int) {
		root := b.add(Change{Action: plan.Replace, DeleteFirst: true}, "a.root")
		for i := 1; i < n; i++ {
			b.add(Change{Action: plan.Replace}, fmt.Sprintf("a.r[%d]", i), root)
		}
	}},
	{"destroy of a component that depends on another", func(b *bulk, n int) {
		var members []int
		for i := range n / 2 {
			members = append(members, b.add(Change{Action: plan.Delete}, fmt.Sprintf("a.r[%d]", i)))
		}
		b.Objects, b.Waits[at("a")] = append(b.Objects, Object{Conduit: true, DependsOn: members}), Waits{BeforeDelete: true}
		for i := range n / 2 {
			b.add(Change{Action: plan.Delete}, fmt.Sprintf("b.r[%d]", i), len(members))
		}
	}},
}

// BenchmarkCut reports the time for each change, which should stay about the same as their number grows.
func BenchmarkCut(b *testing.B) {
	for _, layout := range layouts {
		for _, n := range []int{1000, 10000} {
			b.Run(fmt.Sprint(layout.name, "/", n), func(b *testing.B) {
				in := &bulk{Input{Graph: graph.New(addr.Compare), Rules: map[addr.Address]Rules{}, Waits: map[addr.Address]Waits{}}}
				layout.build(in, n)
				b.ReportAllocs()
				for b.Loop() {
					if _, err := Cut(&in.Input); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/change")
			})
		}
	}
}
