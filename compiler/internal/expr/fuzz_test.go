package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/value"
)

// plainText is all the text in v that is not marked secret.
func plainText(v value.Value) string { return fmt.Sprint(v.Masked()) }

// agrees reports whether what was known early is what came out in the end.
func agrees(early, late value.Value) bool {
	switch {
	case early.Kind() == value.KindUnknown:
		return true
	case early.Kind() != late.Kind() || early.Len() != late.Len() && !early.IsOpen():
		return false
	case early.Kind() == value.KindList:
		return slices.EqualFunc(early.Items(), late.Items(), agrees)
	case early.Kind() == value.KindMap || early.Kind() == value.KindResource:
		return !slices.ContainsFunc(early.Keys(), func(key string) bool { return !agrees(early.Get(key), late.Get(key)) })
	}
	return early.Equal(late)
}

// appliedScope is newScope once its unknowns exist.
func appliedScope() *testScope {
	scope := newScope()
	for text, v := range map[string]value.Value{
		"locals.mixed.later": value.String("q"),
		"locals.list[2]":     value.String("q"),
		"resources.later":    value.From(data{"a": 2, "id": "q"}),
		"resources.new":      resource("new", data{"name": "n", "id": "q", "a": 2}),
	} {
		path, _ := value.ParsePath(text)
		scope.names = scope.names.With(path, v)
	}
	return scope
}

func FuzzTemplate(f *testing.F) {
	for row := range strings.Lines(syntaxTable + numberTable + optionalTable + functionTable + unknownTable + marksTable + portedTable) {
		source, _, _ := strings.Cut(strings.TrimSpace(row), " => ")
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if script, mistakes := CompileScript(scalar(source)); script.Constant() == mistakes.HasErrors() {
			t.Fatalf("a script is either literal or wrong: %v", mistakes)
		}
		escaped := strings.ReplaceAll(source, "${", "$${")
		if got, err := compiled(t, scalar(escaped)).Eval(nil); err != nil || got.Text() != source {
			t.Fatalf("escaped text came back as %s, %v", got, err)
		}

		template, _ := Compile(scalar(source))
		scope := newScope()
		scope.resolved = []string{}
		early, err := template.Eval(scope)
		said := fmt.Sprintf("%#v %s", err, plainText(early))
		if !strings.Contains(source, password[:2]) && strings.Contains(said, password) {
			t.Fatalf("a secret got out: %s", said)
		}
		refs := template.Refs(newScope())
		for _, name := range scope.resolved {
			if !slices.ContainsFunc(refs, func(ref Ref) bool { return strings.HasPrefix(strings.Join(ref.Path, "."), name) }) {
				t.Fatalf("%s was read, but the refs are %s", name, showRefs(refs))
			}
		}
		for _, sure := range template.SureRefs() {
			if !slices.ContainsFunc(refs, func(ref Ref) bool { return ref.At == sure.At && slices.Equal(ref.Path, sure.Path) }) {
				t.Fatalf("%v is said to be sure, but the refs are %s", sure.Path, showRefs(refs))
			}
		}
		if again, _ := template.Eval(newScope()); show(again) != show(early) {
			t.Fatalf("gave %s and then %s", show(early), show(again))
		}
		if late, lateErr := template.Eval(appliedScope()); err == nil && lateErr == nil && !agrees(early, late) {
			t.Fatalf("was known as %s, but came out as %s", show(early), show(late))
		}
	})
}
