package view

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/platc/platc/internal/model/plan"
)

func TestGolden(t *testing.T) {
	for name, p := range map[string]*plan.Plan{"rich": richPlan(t), "fleet": fleetPlan()} {
		golden(t, name+".txt", shown(t, p, "text"))
		golden(t, name+".md", shown(t, p, "markdown"))
	}
	p := richPlan(t)
	for format, name := range map[string]string{"text": "graph.txt", "dot": "graph.dot", "mermaid": "graph.mmd", "svg": "graph.svg"} {
		golden(t, name, drawn(t, "user1/prod", p.Stacks[0].Graph, format))
	}
	var narrow, coloured strings.Builder
	must(t, Plan(&narrow, p, "text", Options{Style: Style{Width: 60}, Command: "platc apply user1/prod"}))
	golden(t, "rich-narrow.txt", narrow.String())
	must(t, Plan(&coloured, p, "text", Options{Style: Style{Color: true}}))
	contains(t, coloured.String(), "\x1b[1;7;31m DELETE \x1b[0m")
}

func TestDriftShowsNothingElse(t *testing.T) {
	for _, format := range []string{"text", "json", "markdown", "html"} {
		var b strings.Builder
		must(t, Drift(&b, richPlan(t), format, Options{Command: "platc apply user1/prod"}))
		contains(t, b.String(), "quota", "spec.hard.cpu")
		lacks(t, b.String(), "airflow", "--approve", "4f1c0a9be27d")
		if format == "text" {
			golden(t, "drift.txt", b.String())
		}
	}
	var b strings.Builder
	must(t, Drift(&b, plan.New(stackOf("a/b", changeOf(plan.Create, "c.d"))), "text", Options{}))
	contains(t, b.String(), "No drift.")
}

func TestOutcome(t *testing.T) {
	refused := stackOf("a/b", changeOf(plan.Delete, "c.d"))
	refused.Notices = []plan.Notice{{Level: plan.Refusal, Kind: "protect", Message: "protected"}}
	crashed := stackOf("a/b", changeOf(plan.Create, "c.d"))
	crashed.Notices = []plan.Notice{{Level: plan.Refusal, Kind: plan.KindRecover, Message: "in doubt"}}
	for name, c := range map[string]struct {
		stack      *plan.Stack
		want, deny string
	}{
		"unchanged": {stackOf("a/b"), "No changes.", "--approve"},
		"failed":    {&plan.Stack{Stack: "a/b", Error: "boom"}, "1 stack could not be planned.", "No changes"},
		"refused":   {refused, "This plan is refused.", "--approve"},
		"crashed":   {crashed, "An apply has to wait for platc recover.", "efused"},
		"unsettled": {crashed, "An apply has to wait for platc recover.", "--approve"},
		"outputs":   {&plan.Stack{Stack: "a/b", Digest: "abc", Outputs: []plan.Diff{{Path: "c.o", After: 1}}}, "--approve abc", "No changes"},
	} {
		for _, format := range []string{"text", "markdown", "html"} {
			t.Run(name+"/"+format, func(t *testing.T) {
				text := shown(t, plan.New(c.stack), format)
				contains(t, text, c.want)
				lacks(t, text, c.deny)
			})
		}
	}
}

func TestEveryFormatGroupsAndRepeats(t *testing.T) {
	for _, format := range []string{"text", "markdown", "html"} {
		text := shown(t, fleetPlan(), format)
		contains(t, text, "same change in 36 stacks", "airflow.‹user›.‹stage›.example", "are each stack", "airflow:2.4")
		if n := strings.Count(text, "airflow.‹user›"); n != 1 {
			t.Errorf("%s shows the shared change %d times", format, n)
		}
		if rich := shown(t, richPlan(t), format); shown(t, fleetPlan(), format) != text || shown(t, richPlan(t), format) != rich {
			t.Errorf("%s differs between runs", format)
		}
	}
}

func TestUnknownFormat(t *testing.T) {
	for _, err := range []error{Plan(io.Discard, fleetPlan(), "pdf", Options{}), Graph(io.Discard, "", nil, "pdf", Style{})} {
		contains(t, fmt.Sprint(err), `unknown format "pdf": use text`)
	}
}

func TestJSONKeepsItsValues(t *testing.T) {
	text := "\u202e\u0085\x7f\U000e0041é"
	var p plan.Plan
	must(t, json.Unmarshal([]byte(shown(t, plan.New(&plan.Stack{Stack: "a/b", Error: text}), "json")), &p))
	if p.Stacks[0].Error != text {
		t.Errorf("got %q", p.Stacks[0].Error)
	}
}

func TestLargeGraphsCollapse(t *testing.T) {
	dense := largeGraph(60, 3)
	for i, from := range dense.Nodes {
		for _, to := range dense.Nodes[i+1:] {
			dense.Edges = append(dense.Edges, plan.Edge{From: from.Address, To: to.Address})
		}
	}
	for want, g := range map[string]*plan.Graph{
		"An arrow points":             largeGraph(6, 10),
		"Unchanged components are":    largeGraph(20, 50),
		"Each component is drawn":     largeGraph(5, 500),
		"without the 1770 edges":      dense,
		"There are no resources":      nil,
		`data-from="0" data-to="0"><`: {Edges: []plan.Edge{{From: "a.b", To: "a.b", Reason: "serial"}}},
	} {
		contains(t, drawn(t, "a/b", g, "svg"), want)
	}
}

func TestTable(t *testing.T) {
	var b strings.Builder
	_ = Table(&b, []string{"STACK", "RESULT", "NOTE"}, [][]string{
		{"user1/prod", "applied", "one two three four five six seven"}, {"漢字/dev", "a\x1bb"},
	}, Style{Width: 44, Color: true})
	want := `STACK       RESULT   NOTE
user1/prod  applied  one two three four five
                     six seven
漢字/dev    a\x1bb
`
	if got := ansi.Strip(b.String()); got != want {
		t.Errorf("got\n%s", got)
	}
}

func BenchmarkPlan(b *testing.B) {
	p := largePlan(1000)
	for _, format := range []string{"text", "markdown", "html"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				must(b, Plan(io.Discard, p, format, Options{}))
			}
		})
	}
}

func BenchmarkFleet(b *testing.B) {
	var stacks []*plan.Stack
	for i := range 1000 {
		s := *richPlan(b).Stacks[0]
		s.Stack = fmt.Sprintf("user%d/prod", i)
		stacks = append(stacks, &s)
	}
	for b.Loop() {
		must(b, Plan(io.Discard, plan.New(stacks...), "text", Options{}))
	}
}

func BenchmarkRollout(b *testing.B) {
	for _, users := range []int{100, 1000} {
		p := rolloutPlan(users)
		b.Run(fmt.Sprint(2*users), func(b *testing.B) {
			for b.Loop() {
				must(b, Plan(io.Discard, p, "html", Options{}))
			}
		})
	}
}

func BenchmarkSVG(b *testing.B) {
	for _, size := range [][2]int{{10, 12}, {100, 100}} {
		g := largeGraph(size[0], size[1])
		b.Run(fmt.Sprint(len(g.Nodes)), func(b *testing.B) {
			for b.Loop() {
				drawn(b, "a/b", g, "svg")
			}
		})
	}
}
