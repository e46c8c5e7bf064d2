package report

import (
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

// around makes the two sides of a text, in which "<old|new>" is what changes.
func around(text string) plan.Diff {
	d := plan.Diff{Path: "content", Before: "", After: ""}
	for _, piece := range strings.Split(text, ">") {
		kept, edited, _ := strings.Cut(piece, "<")
		before, after, _ := strings.Cut(edited, "|")
		d.Before, d.After = d.Before.(string)+kept+before, d.After.(string)+kept+after
	}
	return d
}

func TestTheSameLinesInAnotherPlace(t *testing.T) {
	list := func(after ...any) plan.Diff {
		return plan.Diff{Path: "rules", Before: []any{"a", "deny"}, After: after}
	}
	for name, c := range map[string]struct {
		ann, bob plan.Diff
		shared   bool
	}{
		"above or below a line":   {around("a\n<|allow\n>deny\n"), around("a\ndeny\n<|allow\n>"), false},
		"above or below an item":  {list("a", "allow", "deny"), list("a", "deny", "allow"), false},
		"moved further":           {around("<x\n|>a\nb\n<|x\n>c\nd\n"), around("<x\n|>a\nb\nc\n<|x\n>d\n"), false},
		"in place or elsewhere":   {around("<x|y>\na\nb\n"), around("<x\n|>a\nb\n<|y\n>"), false},
		"heading with a colon":    {around("[program:web]\nn=<2|3>\n"), around("[program:db]\nn=<2|3>\n"), false},
		"heading with CRLF":       {around("[web]\r\nn=<2|3>\r\n"), around("[db]\r\nn=<2|3>\r\n"), false},
		"heading with a comment":  {around("[web] ; x\nn=<2|3>\n"), around("[db] ; x\nn=<2|3>\n"), false},
		"block with an =":         {around("location = /a {\n  <deny|allow> all;\n}\n"), around("location = /b {\n  <deny|allow> all;\n}\n"), false},
		"after a comment":         {around("web:\n# size\n  n: <2|3>\n"), around("db:\n# size\n  n: <2|3>\n"), false},
		"another item":            {around("- name: DEBUG\n  value: <on|off>\n"), around("- name: TLS\n  value: <on|off>\n"), false},
		"an item named below":     {around("- value: <on|off>\n  name: DEBUG\n"), around("- value: <on|off>\n  name: TLS\n"), false},
		"another item of JSON":    {around(`[{"a":1,"n":<2|3>,"name":"web"}]`), around(`[{"a":1,"n":<2|3>,"name":"db"}]`), false},
		"another table of TOML":   {around("[[app]]\nname = 'web'\nn = <2|3>\n"), around("[[app]]\nname = 'db'\nn = <2|3>\n"), false},
		"another document":        {around("name: a\n---\nname: web\nn: <2|3>\n"), around("name: a\n---\nname: db\nn: <2|3>\n"), false},
		"after lines of its own":  {around("a\nid: 1\n<|allow\n>deny\n"), around("a\nid: 2\nb\n<|allow\n>deny\n"), true},
		"set among others":        {around("a: 1\nn: <2|3>\nb: 1\n"), around("b: 1\nn: <2|3>\na: 1\n"), true},
		"after another block":     {around("db:\n  a: 1\nweb:\n  a: 1\n<|  b: 1\n>"), around("web:\n  a: 1\n<|  b: 1\n>db:\n  a: 1\n"), true},
		"an item further down":    {around("- name: web\n  n: <2|3>\n"), around("- name: db\n  n: 2\n- name: web\n  n: <2|3>\n"), true},
		"an item with its own id": {around("- id: 1\n  name: web\n  n: <2|3>\n"), around("- id: 2\n  name: web\n  n: <2|3>\n"), true},
		"JSON with its own name":  {around(`{"name":"x1","n":<2|3>}`), around(`{"name":"x2","n":<2|3>}`), true},
		"added to longer JSON":    {around(`[{"name":"a"}<|,{"name":"z"}>]`), around(`[{"name":"a"},{"name":"b"}<|,{"name":"z"}>]`), true},
	} {
		stack := func(name string, d plan.Diff) *plan.Stack {
			return &plan.Stack{Stack: name, Components: []plan.Component{
				{Name: "c", Action: plan.Update, Changes: []plan.Change{{Address: "c.r", Action: plan.Update, Diff: []plan.Diff{d}}}},
			}}
		}
		p := plan.New(stack("ann/dev", c.ann), stack("bob/dev", c.bob), stack("cy/dev", c.ann), stack("di/dev", c.ann))
		groups, odd := Alike(p), Of(p).Exceptions
		if c.shared && (len(groups) != 1 || len(odd) != 0) || !c.shared && (len(groups) != 2 || len(odd) != 1 || odd[0].Stacks[0] != "bob/dev") {
			t.Errorf("%s: the groups are %q, and the exceptions %+v", name, groups, odd)
		}
	}
}
