package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
)

const (
	reasonStage    graph.Reason = "stage"
	reasonOnceRead graph.Reason = "recorded read"
)

type stackGraph = graph.Graph[addr.Stack]

func (r *Run) noOrder() *stackGraph {
	g := graph.New(r.Workspace.Compare)
	for _, m := range r.members {
		g.AddNode(m.Stack)
	}
	return g
}

// readOrder puts each member after the members that its program reads. Plans need no other order.
func (r *Run) readOrder() *stackGraph {
	g := r.noOrder()
	if r.survey == nil {
		return g
	}
	for _, m := range r.members {
		for _, edge := range r.survey.Reads.In(m.Stack) {
			if r.byStack[edge.From] != nil {
				g.AddEdge(edge)
			}
		}
	}
	return g
}

// rolloutOrder is the order in which members are applied or destroyed. Its rules are added
// from the strongest down, and one that would close a cycle gives way.
func (r *Run) rolloutOrder(ctx context.Context) *stackGraph {
	g := r.readOrder()
	if len(r.members) < 2 {
		return g
	}
	rules := [][]graph.Edge[addr.Stack]{r.stageEdges(), r.leavingEdges(ctx)}
	if r.options.Destroy {
		slices.Reverse(rules)
	}
	for _, edge := range slices.Concat(rules...) {
		if g.Path(edge.To, edge.From) == nil {
			g.AddEdge(edge)
		}
	}
	return g
}

// stageEdges chain each user's stages in the order of the members, which for a destroy is reversed.
func (r *Run) stageEdges() (edges []graph.Edge[addr.Stack]) {
	earlier := map[string][]addr.Stack{}
	for _, m := range r.members {
		// Every pair has an edge, so that the rest holds where one gives way.
		for _, before := range earlier[m.User] {
			edges = append(edges, graph.Edge[addr.Stack]{From: before, To: m.Stack, Reason: reasonStage})
		}
		earlier[m.User] = append(earlier[m.User], m.Stack)
	}
	return edges
}

// leavingEdges put a member that stops reading another before it, which is then free to drop what was read.
// A state that cannot be read gives no edge: its member will fail by itself, and still counts as a reader.
func (r *Run) leavingEdges(ctx context.Context) (edges []graph.Edge[addr.Stack]) {
	for _, stored := range r.recorded(ctx) {
		for _, name := range slices.Sorted(maps.Keys(stored.Status.History.Reads)) {
			upstream, err := addr.ParseStack(name)
			if err != nil || r.byStack[upstream] == nil || upstream == stored.Stack {
				continue
			}
			if r.survey == nil || !r.survey.Unsound[stored.Stack] && !r.survey.Reads.HasEdge(upstream, stored.Stack) {
				edges = append(edges, graph.Edge[addr.Stack]{From: stored.Stack, To: upstream, Reason: reasonOnceRead})
			}
		}
	}
	return edges
}

// each calls work for every member that has no error yet, at most Jobs at a time, each after those that the order puts
// before it. Of the members that are ready, the first in the list starts first. An error stops what comes after it.
func (r *Run) each(ctx context.Context, order *stackGraph, work func(*member) error) {
	waiting := make([]int, len(r.members))
	var ready []int
	for i, m := range r.members {
		if waiting[i] = len(order.In(m.Stack)); waiting[i] == 0 {
			ready = append(ready, i)
		}
	}
	ended := make(chan *member)
	for running := 0; running+len(ready) > 0; running-- {
		for ; running < r.jobs() && len(ready) > 0; running++ {
			m := r.members[ready[0]]
			ready = ready[1:]
			go func() {
				if m.err == nil {
					m.err = ctx.Err()
				}
				if m.err == nil {
					m.err = work(m)
				}
				ended <- m
			}()
		}
		m := <-ended
		for _, edge := range order.Out(m.Stack) {
			next := r.byStack[edge.To]
			if m.err != nil && next.err == nil && ctx.Err() == nil {
				next.err = skippedAfter(m)
			}
			if waiting[next.index]--; waiting[next.index] == 0 {
				at, _ := slices.BinarySearch(ready, next.index)
				ready = slices.Insert(ready, at, next.index)
			}
		}
	}
}
