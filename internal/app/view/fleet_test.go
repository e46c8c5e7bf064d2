package view

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

const stopReason = `environment.STATE = "stopped" while vm.disks is deleted`

// rolloutPlan raises a default in the stacks of many users. One gets another value, one also loses a disk, and one is refused.
func rolloutPlan(users int) *plan.Plan {
	var stacks []*plan.Stack
	for i := range 2 * users {
		user, stage := fmt.Sprint("user", 1+i/2), []string{"dev", "prod"}[i%2]
		name := user + "/" + stage
		content := func(workers int) string {
			return fmt.Sprintf("host: airflow.%s.example\nworkers: %d\nprincipal: %x\n", user, workers, 7919*(i+600))
		}
		update := changeOf(plan.Update, "airflow.deployment", plan.Diff{Path: "content", Before: content(2), After: content(3)})
		if name == "user7/prod" {
			update.Diff[0].After = content(30)
		}
		s := stackOf(name, update, changeOf(plan.Create, "airflow.logs["+user+"]",
			plan.Diff{Path: "path", After: "out/" + user + "-" + stage + "/airflow.log"}, plan.Diff{Path: "share", After: `C:\logs`}))
		switch name {
		case "user2/dev":
			s = stackOf(name)
		case "user4/dev":
			s.Components = append(s.Components, stackOf(name, changeOf(plan.Delete, "vm.disks[data]", plan.Diff{Path: "size", Before: 512})).Components...)
			s.Phases = heldPhases(s.Phases[0].Steps...)
		case "user9/prod":
			s.Notices = []plan.Notice{{Level: plan.Refusal, Kind: "policy", Address: "airflow.deployment", Message: "policy frozen-prod denies the update", Help: "`--override frozen-prod` lifts it"}}
		}
		stacks = append(stacks, s)
	}
	return plan.New(stacks...)
}

// heldPhases stop a VM for the delete of a disk, and restore it and wait for it in the middle of many steps that have a reason too.
func heldPhases(rest ...plan.Step) []plan.Phase {
	for i := range 40 {
		rest = append(rest, plan.Step{Address: fmt.Sprint("vm.part", i), Action: plan.Update, Reason: "late: its values exist now"})
		if i == 30 {
			rest = append(rest, plan.Step{Address: "vm.power", Action: plan.Update, Reason: "restored"})
		}
	}
	return []plan.Phase{
		{Steps: []plan.Step{{Address: "vm.power", Action: plan.Update, Reason: stopReason}}},
		{Steps: []plan.Step{{Address: "vm.disks[data]", Action: plan.Delete}}},
		{Steps: append(rest, plan.Step{Address: "vm.agent", Action: plan.Wait, Wait: &plan.Pause{Moment: "afterCreate", Delay: "45s"}})},
	}
}

func TestExceptionsComeFirstInEveryFormat(t *testing.T) {
	p := rolloutPlan(100)
	screen := newReviewScreen(report.Of(p), Style{})
	contains(t, screen.draw(), "user9/prod", "REFUSED", "workers: 30", "vm.disks[data]")
	for _, format := range []string{"text", "markdown", "html"} {
		text := shown(t, p, format)
		overview := regexp.MustCompile(`(?s)3 stacks differ from the rest.*?frozen-prod.*?user7/prod.*?workers: 30.*?workers: 3\b.*?user4/dev.*?vm.disks\[data\]`).FindStringIndex(text)
		if common := strings.Index(text, "same change in 198 stacks"); overview == nil || common < overview[1] {
			t.Errorf("%s does not have the exceptions, and then the common change:\n%.3000s", format, text)
		}
		if n := strings.Count(text, "workers: 2"); n != 2 {
			t.Errorf("%s shows the old value %d times", format, n)
		}
		if format != "text" {
			lacks(t, text, "`` `--override", ">`--override")
		}
	}
	contains(t, shown(t, p, "markdown"), "<details open><summary><code>~ airflow</code>: same change in 198 stacks", "`user9/prod` · **REFUSED**", "Help: `--override frozen-prod` lifts it")
	contains(t, shown(t, plan.New(p.Stacks[1:3]...), "text"), "1 to change, 1 unchanged")
}

func TestHoldsAndWaitsAreNeverFoldedAway(t *testing.T) {
	held := func(p *plan.Plan) *plan.Plan {
		p.Stacks[0].Phases = heldPhases(p.Stacks[0].Phases[0].Steps...)
		return p
	}
	small := held(largePlan(20))
	screen := newReviewScreen(report.Of(small), Style{})
	screen.choose(len(screen.pages) - 1)
	texts := map[string]string{"review": strings.Join(screen.lines, "\n")}
	for _, format := range []string{"text", "markdown", "html"} {
		texts[format] = shown(t, small, format)
	}
	for name, text := range texts {
		t.Run(name+" unfolds", func(t *testing.T) { contains(t, text, "vm.part39") })
	}
	// A comment gives up detail by degrees.
	for _, n := range []int{1000, 10000} {
		texts[fmt.Sprint("a comment on ", n)] = comment(t, held(largePlan(n)))
	}
	texts["a comment on deletes"] = comment(t, held(deletes(9000, func(i int) string { return fmt.Sprintf("vm%d.disk", i) })))
	for name, text := range texts {
		t.Run(name, func(t *testing.T) { contains(t, text, "stopped", "restored", "wait 45s") })
	}
}

func TestMermaidStaysWithinItsLimits(t *testing.T) {
	chain := func(edges int) *plan.Graph {
		g := &plan.Graph{}
		for i := range edges {
			g.Edges = append(g.Edges, plan.Edge{From: fmt.Sprintf("c%d.r%d", i/100, i), To: fmt.Sprintf("c%d.r%d", (i+1)/100, i+1)})
		}
		return g
	}
	implied := chain(500)
	implied.Edges = append(implied.Edges, plan.Edge{From: "c0.r0", To: "c0.r2"})
	lacks(t, drawn(t, "a/b", chain(500), "mermaid"), "note[")
	for want, g := range map[string]*plan.Graph{
		"all 502 nodes and 501 edges": chain(501),
		"a longer path implies":       implied,
		"Unchanged components":        largeGraph(20, 50),
		"without the 600 edges":       chain(60000),
		"Nothing is drawn":            largeGraph(3000, 1),
	} {
		text := drawn(t, "a/b", g, "mermaid")
		if contains(t, text, want, "Mermaid draws at most 500 edges"); strings.Count(text, "-->") > 500 || len(text) > 50000 {
			t.Errorf("%s: %d edges in %d bytes", want, strings.Count(text, "-->"), len(text))
		}
	}
}
