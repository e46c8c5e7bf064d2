package expr

import (
	"os"
	"regexp"
	"testing"
)

func manual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestExamplesInTheManual(t *testing.T) {
	rows := regexp.MustCompile("(?m)^\\| `([^`]+)` \\| `([^`]+)` \\|").FindAllStringSubmatch(manual(t), -1)
	if len(rows) == 0 {
		t.Fatal("found no examples")
	}
	for _, row := range rows {
		if got, err := compiled(t, scalar("${"+row[1]+"}")).Eval(newScope()); err != nil || got.String() != row[2] {
			t.Errorf("%s gives %s, %v; the manual says %s", row[1], got, err, row[2])
		}
	}
}

func TestFunctionsInTheManualExist(t *testing.T) {
	table := regexp.MustCompile(`(?s)\| For \| Functions \|.*?\n## `).FindString(manual(t))
	names := regexp.MustCompile("`([\\w.]+)`").FindAllStringSubmatch(table, -1)
	if len(names) == 0 {
		t.Fatal("found no functions")
	}
	for _, name := range names {
		if functions()[name[1]] == nil {
			t.Errorf("there is no function %s", name[1])
		}
	}
}
