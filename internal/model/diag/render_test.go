package diag

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func rendered(t *testing.T, color bool, line string, list ...Diagnostic) string {
	t.Helper()
	var out strings.Builder
	if err := Render(&out, list, func(string, int) (string, bool) { return line, true }, color); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var sample = Errorf(Span{"a.yaml", 14, 9, 4}, "not-ordered", "logs is not ordered").
	Notef(Span{"b.yaml", 2, 3, 2}, "it is read here").Helpf("order it:\n- logs")

func TestRender(t *testing.T) {
	warning := Diagnostic{Message: "no place", Code: "odd", Warning: true}
	want := `a.yaml:14:9: error: logs is not ordered [not-ordered]
   14 |   id: ${logs.id}
      |         ^^^^
  b.yaml:2:3: note: it is read here
    2 |   id: ${logs.id}
      |   --
  help: order it:
        - logs

warning: no place [odd]
`
	if got := rendered(t, false, "  id: ${logs.id}", sample, warning); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := rendered(t, true, "", sample); !strings.Contains(got, "\x1b[1;31merror:\x1b[0m") {
		t.Errorf("no colour in %q", got)
	}
}

func TestMarksStayUnderTheirText(t *testing.T) {
	long := strings.Repeat("x", 500)
	for _, c := range []struct {
		line         string
		col, length  int
		shown, marks string
	}{
		{"\ta\x1b\u202eb", 5, 1, `\ta\x1b\u202eb`, "             ^"},
		{"日本e\u0301 語", 6, 1, "日本e\u0301 語", "      ^^"},
		{"ab", 9, 5, "ab", "  ^"},
		{long + "!" + long, 501, 1, "…" + long[:40] + "!" + long[:79] + "…", strings.Repeat(" ", 41) + "^"},
		{long, 1, 500, long[:120] + "…", strings.Repeat("^", 120)},
	} {
		lines := strings.Split(rendered(t, false, c.line, Errorf(Span{"f", 3, c.col, c.length}, "c", "m")), "\n")
		if lines[1] != "    3 | "+c.shown || lines[2] != "      | "+c.marks {
			t.Errorf("got\n%s\n%s", lines[1], lines[2])
		}
	}
}

func TestConcealShowsNoLine(t *testing.T) {
	d := sample
	d.Conceal = true
	if got := rendered(t, false, "key: canary", d); strings.Contains(got, "canary") || !strings.Contains(got, "a.yaml:14:9") {
		t.Errorf("got\n%s", got)
	}
}

func TestUsersTextCannotControlTheTerminal(t *testing.T) {
	const text = "\x1b[2J\r"
	at := Span{text, 2, 1, 1}
	if got := rendered(t, false, text, Errorf(at, "c", text).Notef(at, text).Helpf(text)); strings.ContainsAny(got, "\x1b\r") {
		t.Errorf("got %q", got)
	}
}

func TestRenderJSON(t *testing.T) {
	for want, list := range map[string]List{
		`{"formatVersion":1,"diagnostics":[]}`: nil,
		`{"formatVersion":1,"diagnostics":[{"file":"a.yaml","line":14,"column":9,"endColumn":13,"severity":"error","code":"not-ordered",` +
			`"message":"logs is not ordered","help":"order it:\n- logs",` +
			`"notes":[{"file":"b.yaml","line":2,"column":3,"endColumn":5,"message":"it is read here"}]}]}`: {sample},
	} {
		var out, got bytes.Buffer
		if err := RenderJSON(&out, list); err != nil {
			t.Fatal(err)
		}
		if err := json.Compact(&got, out.Bytes()); err != nil || got.String() != want {
			t.Errorf("got %s, %v", &got, err)
		}
	}
}

func TestRenderGitHub(t *testing.T) {
	hostile := Diagnostic{At: Span{File: "a,b:c%.yaml"}, Code: "odd", Message: "100%\r\n::error::x", Warning: true}
	var out strings.Builder
	if err := RenderGitHub(&out, List{sample, hostile}, func(file string) string { return "infra/" + file }); err != nil {
		t.Fatal(err)
	}
	want := `::error file=infra/a.yaml,line=14,col=9,endColumn=12,title=platc not-ordered::logs is not ordered%0Ainfra/b.yaml:2:3: note: it is read here%0Ahelp: order it:%0A- logs
::warning file=infra/a%2Cb%3Ac%25.yaml,title=platc odd::100%25\r%0A::error::x
`
	if out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}
