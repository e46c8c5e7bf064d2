package expr

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var updateLanguage = flag.Bool("update-language", false, "write testdata/language.txt anew; only ever to add to it")

// language lists all that an expression can call, one way of calling it on each line.
func language() []string {
	var lines []string
	for name, f := range functions() {
		lines = append(lines, fmt.Sprintf("function %s: as f(…) %v, as x.f(…) %v, variadic %v",
			name, slices.Sorted(slices.Values(f.global)), slices.Sorted(slices.Values(f.method)), f.variadic))
	}
	for name, decl := range celLibrary() {
		if functions()[name] == nil {
			continue
		}
		for _, overload := range decl.OverloadDecls() {
			lines = append(lines, fmt.Sprintf("overload %s: %v gives %v, method %v", name, overload.ArgTypes(), overload.ResultType(), overload.IsMemberFunction()))
		}
	}
	for name, f := range forms {
		lines = append(lines, fmt.Sprintf("macro %s: as x.f(…) %v", name, slices.Sorted(maps.Keys(f.variables))))
	}
	for name := range typeNames {
		lines = append(lines, "type "+name)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// If this fails after an upgrade of CEL, mend library.go: users' specs rest on what the file lists.
func TestTheLanguageIsPinned(t *testing.T) {
	const path = "testdata/language.txt"
	got := language()
	if *updateLanguage {
		if err := os.WriteFile(path, []byte(strings.Join(got, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	pinned := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range pinned {
		if !slices.Contains(got, line) {
			t.Errorf("the language lost: %s", line)
		}
	}
	for _, line := range got {
		if !slices.Contains(pinned, line) {
			t.Errorf("the language gained: %s", line)
		}
	}
}
