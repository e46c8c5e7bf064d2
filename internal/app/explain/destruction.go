package explain

import (
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// destruction is what the scheduler makes of destroying a stack that was applied as the Program stands:
//
//	Program ─▶ the dependencies that its state would record ─order.Cut─▶ waves of deletes and waits
//
// The schedule decides which waits there are and what goes before what. The outline adds each edge's reason and place.
type destruction struct {
	*stack
	outline
	// wave says when each node is passed, counted from 0.
	wave map[addr.Address]int
	// waited are the Barrier and Whole nodes at which the schedule waits.
	waited map[addr.Address]bool
}

func (s *stack) destruction() *destruction {
	d := &destruction{stack: s, outline: s.recorded(), wave: map[addr.Address]int{}, waited: map[addr.Address]bool{}}
	schedule, err := order.Cut(d.input())
	if err != nil {
		panic("explain: deletes alone cannot contradict each other, yet: " + err.Error())
	}
	var waves [][]order.Step
	for _, phase := range schedule.Phases {
		waves = append(waves, phase.Deletes...)
	}
	// Backward, so that a component that waits twice stands at its first wait.
	for i, wave := range slices.Backward(waves) {
		for _, step := range wave {
			a := step.Owner
			if step.Kind == order.BeforeDelete {
				if a.Kind == addr.Resource {
					a = a.As(addr.Barrier)
				}
				d.waited[a] = true
			}
			d.wave[a] = i
		}
	}
	d.keepScheduled()
	return d
}

// recorded cuts the graph down to what the state would know of it.
func (s *stack) recorded() outline {
	return newOutline(s.Graph, func(a addr.Address) showing {
		switch a.Kind {
		case addr.Resource:
			return either(!s.absent(a), bridged)
		case addr.Late: // what a late property reads is not recorded as a dependency
			return dropped
		case addr.Barrier:
			return either(!s.absent(a) && s.waits(a).mayPrecedeDelete(), dropped)
		case addr.Provider:
			return either(s.configured(a), dropped)
		case addr.Entry:
			return either(len(s.Graph.In(a)) > 0, dropped)
		case addr.Whole:
			return s.wholeShowing(a, s.waits(a).beforeDelete != "")
		default:
			return bridged
		}
	})
}

func (w waits) mayPrecedeDelete() bool { return w.beforeDelete != "" || w.deferred }

// input has one object to delete for all the instances of a resource. Every other node only passes dependencies on.
func (d *destruction) input() *order.Input {
	in := &order.Input{Graph: graph.New(addr.Compare), Rules: map[addr.Address]order.Rules{}, Waits: map[addr.Address]order.Waits{}}
	index := make(map[addr.Address]int, len(d.nodes))
	for i, a := range d.nodes {
		index[a] = i
		object := order.Object{Owner: a, Conduit: !d.isDeleted(a)}
		for _, e := range d.into[a] {
			object.DependsOn = append(object.DependsOn, index[e.From])
		}
		in.Objects = append(in.Objects, object)
		if d.isDeleted(a) || a.Kind == addr.Whole {
			in.Waits[a] = order.Waits{BeforeDelete: d.waits(a).mayPrecedeDelete()}
		}
		if d.isDeleted(a) {
			r := d.resource(a)
			instances := d.expand(r).Instances
			retained := len(instances) > 0 && !slices.ContainsFunc(instances, func(i compiler.Instance) bool { return !isRetained(i) })
			in.Changes = append(in.Changes, order.Change{Address: a.String(), Owner: a, Action: plan.Delete, Object: i, Retained: retained})
			in.Rules[a] = order.Rules{At: r.At, Serial: r.Serial, DeleteEarly: r.DeleteEarly}
		}
	}
	return in
}

func (s *stack) isDeleted(a addr.Address) bool { return a.Kind == addr.Resource && !s.absent(a) }

// keepScheduled takes out of the outline the waits that do not run, and the edges that the schedule does not keep.
// A node without a step of its own is passed as soon as its last dependent is.
func (d *destruction) keepScheduled() {
	idle := func(a addr.Address) bool {
		return !d.waited[a] && (a.Kind == addr.Barrier || a.Kind == addr.Whole && len(d.Graph.Out(a)) == 0)
	}
	d.nodes = slices.DeleteFunc(d.nodes, idle)
	for _, a := range slices.Backward(d.nodes) {
		d.into[a] = slices.DeleteFunc(d.into[a], func(e edge) bool {
			if !d.isDeleted(e.From) && !d.waited[e.From] {
				d.wave[e.From] = max(d.wave[e.From], d.wave[a])
			}
			return idle(e.From) || d.wave[e.From] < d.wave[a]
		})
	}
}

// scheduledWaits are the waits of a resource or a component, or none if nothing of it is really deleted.
func (d *destruction) scheduledWaits(a addr.Address) waits {
	if a.Kind == addr.Resource {
		a = a.As(addr.Barrier)
	}
	if !d.waited[a] {
		return waits{}
	}
	return d.waits(a)
}

// precedes reports whether one resource must be gone before another is deleted.
func (d *destruction) precedes(first, then addr.Address) bool {
	seen := map[addr.Address]bool{}
	for queue := []addr.Address{first}; len(queue) > 0; queue = queue[1:] {
		for _, e := range d.into[queue[0]] {
			if !seen[e.From] {
				seen[e.From], queue = true, append(queue, e.From)
			}
		}
	}
	return seen[then]
}
