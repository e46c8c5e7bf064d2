package view

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/platc/platc/internal/model/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if got != string(want) {
		t.Errorf("run with -update if this is meant:\n%s", udiff.Unified(path, "got", string(want), got))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.3000s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q in:\n%.3000s", part, text)
		}
	}
}

func shown(t testing.TB, p *plan.Plan, format string) string {
	t.Helper()
	var b strings.Builder
	must(t, Plan(&b, p, format, Options{Command: "platc apply STACKS"}))
	return b.String()
}

func drawn(t testing.TB, title string, g *plan.Graph, format string) string {
	t.Helper()
	var b strings.Builder
	must(t, Graph(&b, title, g, format, Style{}))
	return b.String()
}

// richPlan is one stack with every action and kind of diff.
func richPlan(t testing.TB) *plan.Plan {
	file, err := os.Open("testdata/rich.json")
	must(t, err)
	defer func() { _ = file.Close() }()
	p, err := plan.Read(file)
	must(t, err)
	return p
}

func stackOf(name string, changes ...plan.Change) *plan.Stack {
	s := &plan.Stack{Stack: name, Digest: "digest-of-" + name}
	var steps []plan.Step
	for _, change := range changes {
		component, _, _ := strings.Cut(change.Address, ".")
		if n := len(s.Components); n == 0 || s.Components[n-1].Name != component {
			s.Components = append(s.Components, plan.Component{Name: component, Action: plan.Update})
		}
		last := &s.Components[len(s.Components)-1]
		last.Changes = append(last.Changes, change)
		steps = append(steps, plan.Step{Address: change.Address, Action: change.Action})
	}
	if steps != nil {
		s.Phases = []plan.Phase{{Steps: steps}}
	}
	return s
}

func changeOf(action plan.Action, address string, diff ...plan.Diff) plan.Change {
	return plan.Change{Address: address, Type: "platc:Command", Action: action, Cause: "the definition changed", Diff: diff}
}

// fleetPlan has 40 stacks: most with one change, one odd, one unchanged, two failed and one refused.
func fleetPlan() *plan.Plan {
	var stacks []*plan.Stack
	for i := 1; i <= 20; i++ {
		for _, stage := range []string{"dev", "prod"} {
			user := fmt.Sprint("user", i)
			name, old := user+"/"+stage, "airflow:2.9"
			if name == "user7/prod" {
				old = "airflow:2.4"
			}
			changes := []plan.Change{changeOf(plan.Update, "airflow.release",
				plan.Diff{Path: "image", Before: old, After: "airflow:3.0"},
				plan.Diff{Path: "host", After: "airflow." + user + "." + stage + ".example"})}
			if i <= 3 && stage == "dev" {
				changes = append(changes, changeOf(plan.Delete, "vm.disks[scratch]"))
			}
			s := stackOf(name, changes...)
			switch {
			case len(changes) > 1:
				s.Phases[0].Steps[1].Reason = "deleteEarly"
			case name == "user7/prod":
				s.Notices = []plan.Notice{{Level: plan.Refusal, Kind: "policy", Address: "airflow.release", Message: "one-major-at-a-time: Upgrade to 2.9 first.", Help: "pass --override one-major-at-a-time"}}
			case name == "user19/prod":
				s = stackOf(name)
			case i == 20:
				s = &plan.Stack{Stack: name, Error: "reading state: access denied\n\tbucket acme-" + stage}
			}
			stacks = append(stacks, s)
		}
	}
	return plan.New(stacks...)
}

// largePlan has n changes in 20 components, of which every tenth is a delete.
func largePlan(n int) *plan.Plan {
	changes := make([]plan.Change, n)
	for i := range changes {
		action := plan.Update
		if i%10 == 0 {
			action = plan.Delete
		}
		changes[i] = changeOf(action, fmt.Sprintf("part%d.route[key-%d]", i*20/n, i),
			plan.Diff{Path: "cidr", Before: fmt.Sprintf("before-%d-end", i), After: "10.0.0.0/16"},
			plan.Diff{Path: "script", Before: "set -e\nrun old\n", After: "set -e\nrun new\n"})
	}
	s := stackOf("user1/prod", changes...)
	s.Graph = largeGraph(20, n/20)
	return plan.New(s)
}

// largeGraph chains the resources of each component, and links each to the component before.
func largeGraph(components, resources int) *plan.Graph {
	g := &plan.Graph{}
	address := func(c, r int) string { return fmt.Sprintf("part%d.r%d", c, r) }
	for c := range components {
		for r := range resources {
			g.Nodes = append(g.Nodes, plan.Node{Address: address(c, r), Component: fmt.Sprint("part", c), Kind: "resource", Type: "platc:Command"})
			if r > 0 {
				g.Edges = append(g.Edges, plan.Edge{From: address(c, r/2), To: address(c, r), Reason: "reference"})
			}
			if c > 0 && r%3 == 0 {
				g.Edges = append(g.Edges, plan.Edge{From: address((c-1)/3, r), To: address(c, r), Reason: "reference"})
			}
		}
	}
	g.Nodes[0].Action = plan.Update
	return g
}

// hostile tries the markup of every format, and the controls of a terminal.
const hostile = "EVIL</code></summary></details></title></style></script><script>window.hit=1</script><img src=x onerror=\"window.hit=1\">" +
	"\x1b[2J\a\r\n```\n# head\u202e\u2066\u200b\u0085\x9b | `tick` @octocat #12 [a](http://x.example) www.x.example a@x.example :smile: $x$ **b** \\| \" ]; %%{init}%% direction TB &lt; \\"

// hostilePlan has that text in every field that is shown.
func hostilePlan() *plan.Plan {
	const h = hostile
	stack := func(name string, own ...plan.Component) *plan.Stack {
		diff := []plan.Diff{
			{Path: h, Before: "x", After: strings.ReplaceAll(h, "\n", ""), ForcesReplace: true},
			{Path: "lines", Before: "a\nb", After: h},
			{Path: "map", After: map[string]any{h: []any{h}}},
			{Path: "json", Before: `{}`, After: "{\"<script>\u202e\": \"```\"}"},
		}
		change := plan.Change{Address: h, Type: h, Action: plan.Replace, Cause: h, Diff: diff, MovedFrom: h, AdoptID: h, WaitsFor: []string{h}}
		return &plan.Stack{
			Stack: name, Digest: h, Outputs: diff,
			Components: append(own, plan.Component{Name: h, Kind: h + "k", Action: h, Changes: []plan.Change{change, changeOf(plan.Create, h)}}, plan.Component{Name: h + "same", Action: plan.Same}),
			Phases:     []plan.Phase{{Steps: []plan.Step{{Address: h, Action: h, Reason: h}, {Address: h, Action: plan.Wait, Wait: &plan.Pause{Moment: h, Delay: h, Until: h, Timeout: h}}}}},
			Drift:      []plan.Drift{{Component: h, Address: h, Type: h, Action: plan.Update, Diff: diff}},
			Notices:    []plan.Notice{{Level: h, Kind: h, Address: h, Message: h, Help: h}},
			Graph: &plan.Graph{
				Nodes: []plan.Node{{Address: h, Component: h, Kind: h, Type: h, Action: h, Detail: h}, {Address: "b", Kind: "wait", Detail: h}},
				Edges: []plan.Edge{{From: h, To: "b", Reason: h, At: h}, {From: h + "missing", To: h, Reason: h}},
			},
		}
	}
	odd := plan.Component{Name: h + "odd", Action: plan.Create, Changes: []plan.Change{{Address: h, Action: plan.Create, Cause: h}}}
	p := plan.New(stack(h+"/a", odd), stack(h+"/b"), &plan.Stack{Stack: h + "/c", Error: h}, &plan.Stack{Stack: h + "/d"})
	p.Digest = h
	return p
}
