package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

func comment(t *testing.T, p *plan.Plan) string {
	t.Helper()
	text := shown(t, p, "markdown")
	if len(text) >= 65536 {
		t.Fatalf("the comment has %d bytes", len(text))
	}
	if opened, closed := strings.Count(text, "<details"), strings.Count(text, "</details>"); opened != closed || strings.Count(text, "```")%2 != 0 {
		t.Error("the comment is cut inside a section")
	}
	return text
}

func deletes(n int, address func(int) string) *plan.Plan {
	changes := make([]plan.Change, n)
	for i := range changes {
		changes[i] = changeOf(plan.Delete, address(i))
	}
	return plan.New(stackOf("a/b", changes...))
}

func TestMarkdownCutsDetailBeforeDeletes(t *testing.T) {
	for _, n := range []int{100, 1000, 10000} {
		text := comment(t, largePlan(n))
		for i := 0; i < n; i += 10 {
			contains(t, text, fmt.Sprintf("- part%d.route[key-%d]", i*20/n, i))
		}
		if cut := strings.Contains(text, "Every delete and replacement is listed"); cut != (n > 100) {
			t.Errorf("with %d changes, the note on cutting is there: %v", n, cut)
		}
		contains(t, text, "--approve")
	}
}

func TestMarkdownCutsOnlyWhatIsLarge(t *testing.T) {
	text := comment(t, plan.New(stackOf("a/b",
		changeOf(plan.Create, "big.file", plan.Diff{Path: "content", After: strings.Repeat("a line\n", 20000)}),
		changeOf(plan.Create, "small.file", plan.Diff{Path: "content", After: strings.Repeat("x\n", 50) + "the end\n"}))))
	contains(t, text, "19980 more lines cut", "the end")
}

func TestMarkdownCountsDeletesThatOverflow(t *testing.T) {
	text := comment(t, deletes(9000, func(i int) string { return fmt.Sprintf("vm.disks%d[%d]", i%2, i) }))
	contains(t, text, "- vm.disks0  DELETE ×4500", "- vm.disks1  DELETE ×4500", "counted for each resource")

	text = comment(t, deletes(9000, func(i int) string { return fmt.Sprintf("vm.disk%d", i) }))
	contains(t, text, "- vm  DELETE ×9000", "counted for each component")

	text = comment(t, deletes(9000, func(i int) string { return fmt.Sprintf("vm%d.disk", i) }))
	contains(t, text, "**9000 to delete**", "more lines, which the totals above include")

	var stacks []*plan.Stack
	for i := range 1500 {
		s := stackOf(fmt.Sprintf("user%d/prod", i), changeOf(plan.Delete, fmt.Sprintf("vm.disks[%d]", i)))
		s.Notices = []plan.Notice{{Level: plan.Warning, Kind: "patch", Message: fmt.Sprint("warning ", i)}}
		stacks = append(stacks, s)
	}
	stacks[1499].Notices[0].Level = plan.Refusal
	contains(t, comment(t, plan.New(stacks...)), "- vm.disks  DELETE ×1500", "warning 1499", "more errors and notices do not fit")
}
