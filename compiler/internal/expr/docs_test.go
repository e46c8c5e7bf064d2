package expr

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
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

// Each listed difference is put to CEL's own interpreter too.
func TestDifferencesFromCEL(t *testing.T) {
	section := regexp.MustCompile(`(?s)## Differences from CEL.*?\n## `).FindString(manual(t))
	rows := regexp.MustCompile("(?m)^\\| `([^`]+)` \\| (\\S+) \\| (\\S+) \\|").FindAllStringSubmatch(section, -1)
	if len(rows) == 0 {
		t.Fatal("found no differences")
	}
	env := celEnv()
	for _, row := range rows {
		ours, theirs := "error", "error"
		template, mistakes := Compile(scalar("${" + row[1] + "}"))
		if v, err := template.Eval(newScope()); err == nil && len(mistakes) == 0 {
			ours = v.String()
		}
		tree, issues := env.Parse(row[1])
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		if program, err := env.Program(tree); err != nil {
			t.Fatal(err)
		} else if v, _, err := program.Eval(cel.NoVars()); err == nil {
			theirs = fmt.Sprint(v.Value())
		}
		if ours != strings.Trim(row[2], "`") || theirs != strings.Trim(row[3], "`") {
			t.Errorf("%s gives %s, and in CEL %s; the manual says %s and %s", row[1], ours, theirs, row[2], row[3])
		}
	}
}
