package spec

import (
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/value"
)

func TestScalars(t *testing.T) {
	read := func(source string) value.Value {
		return mustLoad(t, files{componentFile: local + source}).Components[0].Locals[0].Value.Data()
	}
	for kind, sources := range map[value.Kind]string{
		value.KindString: `012345678912 0644 00 NO yes on off y 2026-01-02 2026-01-02T03:04:05Z 12:30 0x1F 0o17 0b1 1_000 +4930 1.2.3
			.inf .nan 1e999 1e-999 1234e56 9223372036854775808 9007199254740993.0 $${world} ${} ${open “Quoted”,he_said`,
		value.KindInt:   "0 -7 1048576 1.0 1e3 9007199254740993 9223372036854775807",
		value.KindFloat: "1.10 -0.5 .5 1e-7",
		value.KindBool:  "true True FALSE",
		value.KindNull:  "null ~",
	} {
		for source := range strings.FieldsSeq(sources) {
			v := read(source)
			if spelling, ok := v.Spelling(); v.Kind() != kind || !ok || spelling != source {
				t.Errorf("%s is %v spelled %q, want %v as typed", source, v.Kind(), spelling, kind)
			}
		}
	}
	equal(t, read("9007199254740993").AsInt(), 9007199254740993)
	for source, want := range map[string]string{
		`"1.10"`: `"1.10"`, `'true'`: `"true"`, "|\n    7\n": `"7\n"`, "!!str 7": `"7"`, "!!str null": `"null"`,
		`!!int "0x1F"`: "31", "!!float '1.5'": "1.5", "!!bool yes": "true", "!!null": "null", "!!seq [!!map {}]": "[{}]",
	} {
		v := read(source)
		if _, spelled := v.Spelling(); v.String() != want || spelled {
			t.Errorf("%s is %v, spelled %v; want %s", source, v, spelled, want)
		}
	}
}

func TestACommentAfterAWholeExpressionIsAComment(t *testing.T) {
	p := mustLoad(t, files{componentFile: local + "${x + '}'} # see {this}"})
	equal(t, p.Components[0].Locals[0].Value.Value.Text(), "${x + '}'}")
}

// scalarStyles each hold the word HERE once.
var scalarStyles = []string{
	"k: é ${HERE}",
	"é: &anchor !!str # note\n  a HERE",
	"k: one\n  two\n\n  HERE three",
	"k: 'it''s ''HERE'''",
	`k: "\"a\\ \t\n\x41\u00e9\U0001F600\x20 HERE"`,
	"k: \"a \\\n   \\ b\n\n  HERE\"",
	"k: | # note\n  a\n    # b\n\n  c HERE\n",
	"k: >-\n\n  a\n  b\n     c\n  HERE\n",
	"k: |2+\n     😀 HERE\n\n",
	"{\"😀\": \"a HERE\"}",
}

func TestSpanFindsTextInEveryStyle(t *testing.T) {
	for _, source := range scalarStyles {
		f, root, problems := parse("f", []byte(source))
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		n := root.Fields[0].Value
		start := strings.Index(n.Value.Text(), "HERE")
		at := n.Span(start, start+len("HERE"))
		from := f.offset(at.Line, at.Col)
		if got := f.slice(from, from+at.Len); got != "HERE" {
			t.Errorf("in %q the span %v holds %q", source, at, got)
		}
	}
}

func TestSpanStaysOnOneLineAndInsideTheScalar(t *testing.T) {
	_, root, _ := parse("f", []byte("k: |\n  ab\n  cd\ne: ''"))
	for _, c := range []struct{ start, end, line, col, length int }{{0, 5, 2, 3, 2}, {2, 99, 3, 3, 2}, {1, 1, 2, 4, 1}, {99, 99, 1, 4, 1}} {
		at := root.Get("k").Span(c.start, c.end)
		equal(t, [3]int{at.Line, at.Col, at.Len}, [3]int{c.line, c.col, c.length})
	}
	equal(t, root.Get("e").Span(0, 0), root.Get("e").At)
	equal(t, root.Get("absent").Get("deeper").Data().IsNull(), true)
}
