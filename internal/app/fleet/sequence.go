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

// stackGraph is a sequence of stacks: an edge from A to B means that B waits for A.
type stackGraph = graph.Graph[addr.Stack]

// anySequence lets every member start at once.
func (r *Run) anySequence() *stackGraph {
	g := graph.New(r.Workspace.Compare)
	for _, m := range r.members {
		g.AddNode(m.Stack)
	}
	return g
}

// readSequence puts each member after the members that its program reads. That is all that planning needs.
func (r *Run) readSequence() *stackGraph {
	g := r.anySequence()
	if r.bound == nil {
		return g
	}
	for _, m := range r.members {
		for _, edge := range r.bound.Reads.In(m.Stack) {
			if r.byStack[edge.From] != nil {
				g.AddEdge(edge)
			}
		}
	}
	return g
}

// rolloutSequence says which members wait for which, when they are applied or destroyed. From the strongest rule down:
//
//	infra/dev ─▶ ann/dev     ann/dev reads infra/dev
//	ann/dev   ─▶ ann/prod    a user's stages go as the platform lists them, and backwards in a destroy
//	bob/dev   ─▶ infra/dev   bob/dev has read infra/dev so far, and now stops or is destroyed
//
// An edge that would close a cycle is left out. In a destroy the last rule is stronger than the stages.
func (r *Run) rolloutSequence(ctx context.Context) *stackGraph {
	g := r.readSequence()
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

// stageEdges chain each user's stages as they stand in r.members.
func (r *Run) stageEdges() (edges []graph.Edge[addr.Stack]) {
	earlier := map[string][]addr.Stack{}
	for _, m := range r.members {
		// Not only neighbours get an edge: if dev ─▶ test is left out, dev ─▶ prod must still count.
		for _, before := range earlier[m.User] {
			edges = append(edges, graph.Edge[addr.Stack]{From: before, To: m.Stack, Reason: reasonStage})
		}
		earlier[m.User] = append(earlier[m.User], m.Stack)
	}
	return edges
}

// leavingEdges make a stack wait for the members that stop reading it, so that it may then remove what they read.
// A state that cannot be read gives no edge: its member will fail by itself, and still counts as a reader.
func (r *Run) leavingEdges(ctx context.Context) (edges []graph.Edge[addr.Stack]) {
	for _, stored := range r.recorded(ctx) {
		for _, name := range slices.Sorted(maps.Keys(stored.Status.History.Reads)) {
			upstream, err := addr.ParseStack(name)
			if err != nil || r.byStack[upstream] == nil || upstream == stored.Stack {
				continue
			}
			if r.bound == nil || !r.bound.Unsound[stored.Stack] && !r.bound.Reads.HasEdge(upstream, stored.Stack) {
				edges = append(edges, graph.Edge[addr.Stack]{From: stored.Stack, To: upstream, Reason: reasonOnceRead})
			}
		}
	}
	return edges
}
