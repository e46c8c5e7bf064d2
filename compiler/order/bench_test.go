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

// add makes a change of a recorded object, and gives the index of both.
func (b *bulk) add(c Change, address string, needs ...int) int {
	c.Address, c.Owner, c.Object = address, at(address), len(b.Objects)
	b.Objects, b.Changes = append(b.Objects, Object{Owner: c.Owner, DependsOn: needs}), append(b.Changes, c)
	if c.Action != plan.Delete {
		b.Graph.AddNode(c.Owner.Node())
		for _, need := range needs {
			if from := b.Objects[need].Owner.Node(); b.Graph.Has(from) {
				b.Graph.AddEdge(graph.Edge[addr.Address]{From: from, To: c.Owner.Node(), Reason: graph.Reference})
			}
		}
	}
	return c.Object
}

var layouts = []struct {
	name  string
	build func(b *bulk, n int)
}{
	{"chain of updates", func(b *bulk, n int) {
		b.add(Change{Action: plan.Update}, "a.r0")
		for i := 1; i < n; i++ {
			b.add(Change{Action: plan.Update}, fmt.Sprint("a.r", i), i-1)
		}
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
	{"chain of replacements", func(b *bulk, n int) {
		b.add(Change{Action: plan.Replace, DeleteFirst: true}, "a.r0")
		for i := 1; i < n; i++ {
			b.add(Change{Action: plan.Replace, DeleteFirst: true}, fmt.Sprint("a.r", i), i-1)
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
