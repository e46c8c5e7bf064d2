package graph_test

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/diag"
)

// build reads edges written as two letters each.
func build(edges string) *graph.Graph[byte] {
	g := graph.New(cmp.Compare[byte])
	for _, e := range strings.Fields(edges) {
		g.AddEdge(graph.Edge[byte]{From: e[0], To: e[1], Reason: graph.Reference})
	}
	return g
}

func spell(paths ...[]graph.Edge[byte]) string {
	var words []string
	for _, path := range paths {
		for _, e := range path {
			words = append(words, string([]byte{e.From, e.To}))
		}
	}
	return strings.Join(words, " ")
}

func TestCycles(t *testing.T) {
	for edges, want := range map[string]string{
		"":                  "",
		"ab bc ac":          "",
		"aa ab":             "aa",
		"ab bc cd da dc":    "cd dc",
		"yx xy ax ab bc ca": "ab bc ca xy yx",
	} {
		g := build(edges)
		if got := spell(g.Cycles()...); got != want {
			t.Errorf("cycles of %q are %q, want %q", edges, got, want)
		}
		if _, ok := g.Sort(); ok != (want == "") {
			t.Errorf("Sort of %q says %v", edges, ok)
		}
	}
}

func TestPathsAndReach(t *testing.T) {
	g := build("ab bc cd ac xd")
	for got, want := range map[string]string{
		spell(g.Path('a', 'd')): "ac cd",
		spell(g.Path('d', 'a'), g.Path('a', 'a'), g.Path('?', 'a')): "",
		string(slices.Sorted(maps.Keys(g.Ancestors('d')))):          "abcx",
		string(slices.Sorted(maps.Keys(g.Descendants('b')))):        "cd",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPairKeepsOneEdgeForEachReason(t *testing.T) {
	g := build("ab ab")
	at := diag.Span{File: "f", Line: 2}
	g.AddEdge(graph.Edge[byte]{From: 'a', To: 'b', Reason: graph.Wait, At: at})
	g.AddEdge(graph.Edge[byte]{From: 'a', To: 'b', Reason: graph.Wait, At: diag.Span{File: "f", Line: 9}})
	want := []graph.Edge[byte]{{From: 'a', To: 'b', Reason: graph.Reference}, {From: 'a', To: 'b', Reason: graph.Wait, At: at}}
	if got := g.In('b'); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnswersIgnoreTheOrderOfAdding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edges := rapid.SliceOfN(rapid.StringMatching("[a-j]{2}"), 0, 12).Draw(t, "edges")
		a := build(strings.Join(edges, " "))
		b := build(strings.Join(rapid.Permutation(edges).Draw(t, "shuffled"), " "))
		answers := func(g *graph.Graph[byte]) []any {
			sorted, _ := g.Sort()
			return []any{sorted, g.Nodes(), g.Cycles(), g.Path('a', 'b'), g.In('c'), g.Out('c')}
		}
		if !reflect.DeepEqual(answers(a), answers(b)) {
			t.Fatalf("%v differs from %v", answers(a), answers(b))
		}
		if sorted, ok := a.Sort(); ok {
			for _, e := range edges {
				if slices.Index(sorted, e[0]) >= slices.Index(sorted, e[1]) {
					t.Fatalf("%s points backward in %s", e, sorted)
				}
			}
		}
	})
}

func BenchmarkBuildAndSort100000(b *testing.B) {
	for b.Loop() {
		g := graph.New(cmp.Compare[int])
		for i := 1; i < 100_000; i++ {
			g.AddEdge(graph.Edge[int]{From: i - 1, To: i, Reason: graph.Reference})
			g.AddEdge(graph.Edge[int]{From: 0, To: i, Reason: graph.Provider})
		}
		if _, ok := g.Sort(); !ok {
			b.Fatal("a chain has no cycle")
		}
	}
}
