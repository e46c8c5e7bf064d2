package spec

import (
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/diag"
)

// FuzzLoad reads its input as each of the three kinds of file.
func FuzzLoad(f *testing.F) {
	for _, name := range []string{platformFile, "components/store.yaml", "users/shop.yaml"} {
		content, err := os.ReadFile("testdata/full/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}
	for _, mistake := range mistakes {
		f.Add([]byte(mistake.text))
	}
	for _, scalar := range scalarStyles {
		f.Add([]byte(scalar))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		text := string(content)
		p, problems := load(files{platformFile: text, componentFile: text, userFile: text})
		for _, d := range problems {
			line, ok := p.Line(d.At.File, d.At.Line)
			if !ok || d.At.Col < 1 || d.At.Col > utf8.RuneCountInString(line)+1 || d.Code == "" || d.Help == "" {
				t.Errorf("a mistake lacks its place, its code or its fix: %#v", d)
			}
		}
		if err := diag.Render(io.Discard, problems, p.Line, false); err != nil {
			t.Fatal(err)
		}
		if source, root, problems := parse("f", content); len(problems) == 0 {
			checkSpans(t, source, root, map[*Node]bool{})
		}
	})
}

// checkSpans asserts that the span of each character of a scalar holds that character, or an escape.
func checkSpans(t *testing.T, f *file, n *Node, seen map[*Node]bool) {
	if seen[n] {
		return
	}
	seen[n] = true
	for _, item := range n.Items {
		checkSpans(t, f, item, seen)
	}
	for _, field := range n.Fields {
		checkSpans(t, f, field.Value, seen)
	}
	if n.origin == nil {
		return
	}
	for i, r := range n.origin.text {
		at := n.Span(i, i+utf8.RuneLen(r))
		if got := f.char(f.offset(at.Line, at.Col)); !isBlank(r) && got != r && got != '\\' {
			t.Fatalf("byte %d of %q is placed at %v, which holds %q", i, n.origin.text, at, got)
		}
	}
}

// FuzzEditOrder checks that an edit is refused or gives a sound file, whatever the file and the value.
func FuzzEditOrder(f *testing.F) {
	for i, edit := range edits {
		f.Add(edit.before, "4", uint8(i))
	}
	f.Fuzz(func(t *testing.T, content, param string, choice uint8) {
		edit := OrderEdit{User: "ann", Component: "db", AllStages: []string{"dev", "prod"}, Stage: []string{"", "dev"}[choice%2]}
		switch choice / 2 % 3 {
		case 0:
			edit.Remove = true
		case 1:
			edit.Params = []ParamEdit{{"size", param}}
		}
		after, err := EditOrder(userFile, []byte(content), edit)
		if err != nil {
			return
		}
		_, root, problems := parse(userFile, after)
		r := reader{problems: problems}
		if r.user(Field{Value: root}); len(r.problems) > 0 {
			t.Fatalf("%q has mistakes: %v", after, r.problems)
		}
		again, err := EditOrder(userFile, after, edit)
		if edit.Remove && (err == nil || !strings.Contains(err.Error(), "has not ordered")) {
			t.Fatalf("%q still has the order", after)
		}
		if !edit.Remove && (err != nil || string(again) != string(after)) {
			t.Fatalf("the same edit turns %q into %q (%v)", after, again, err)
		}
	})
}
