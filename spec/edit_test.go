package spec

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/diag"
)

// request reads `[-]STAGE/COMPONENT[@NAME] PARAM=VALUE…`, where - removes.
func request(text string) OrderEdit {
	edit := OrderEdit{User: "ann", AllStages: []string{"dev", "prod"}}
	text, edit.Remove = strings.CutPrefix(text, "-")
	words := strings.Fields(text)
	edit.Stage, text, _ = strings.Cut(words[0], "/")
	edit.Component, edit.Name, _ = strings.Cut(text, "@")
	for _, param := range words[1:] {
		name, val, _ := strings.Cut(param, "=")
		edit.Params = append(edit.Params, ParamEdit{name, val})
	}
	return edit
}

var edits = []struct{ request, before, after string }{
	{"/db", "", "components:\n  - db\n"},
	{"/db a=1", "# mine", "# mine\ncomponents:\n  - db: {a: 1}\n"},
	{"/db", "---\n# mine\n", "---\n# mine\ncomponents:\n  - db\n"},
	{"/db", "vars: {a: 1} # v\n", "vars: {a: 1} # v\ncomponents:\n  - db\n"},
	{"/db", "components: # none\nvars: {}\n", "components: # none\n  - db\nvars: {}\n"},
	{"/db", "components: [] # none\n", "components: # none\n  - db\n"},
	{"/db", "components:\n- a # one\n\n# next\nvars: {}", "components:\n- a # one\n- db\n\n# next\nvars: {}"},
	{"/db", "components:\n    - a:\n        x: 1\n        # y: 2", "components:\n    - a:\n        x: 1\n        # y: 2\n    - db"},
	{"/db a=1", "components: [a, b] # c\n", "components: [a, b, {db: {a: 1}}] # c\n"},
	{"/db", "components: [\n  a, # one\n  b # two\n]\n", "components: [\n  a, # one\n  b, # two\n  db\n]\n"},
	{"/db", "components: [\n  a,\n]\n", "components: [\n  a,\n  db,\n]\n"},
	{"/db", "components: a\n", "components: [a, db]\n"},
	{"/db", `{"components": ["a"]}`, `{"components": ["a", db]}`},
	{"/db", "components: [db]", "components: [db]"},
	{"/null", "components: [a]", `components: [a, "null"]`},
	{"/db@two a=1", "components:\n  - db\n", "components:\n  - db\n  - {component: db, name: two, params: {a: 1}}\n"},

	{"/db a=1 b=x", "components:\n  - db # main\n", "components:\n  - db: {a: 1, b: x} # main\n"},
	{"/db a=1", "components:\n  - db: # main\n", "components:\n  - db: {a: 1} # main\n"},
	{"/db a=1", "components: db\n", "components:\n  - db: {a: 1}\n"},
	{"/db a=2 c=3", "components: [db: {a: 1, b: 1.10}, x]", "components: [db: {a: 2, b: 1.10, c: 3}, x]"},
	{"/db a=2 c=3", "components:\n  - db:\n      a: 'é'  # why\n      b: 1\n", "components:\n  - db:\n      a: 2  # why\n      b: 1\n      c: 3\n"},
	{"/db a=[3]", "components:\n  - db:\n      a: # list\n        - 1\n        - 2\n      b: 1\n", "components:\n  - db:\n      a: [3] # list\n      b: 1\n"},
	{"/db a=x", "components:\n  - db:\n      a: |\n        text\n  - z\n", "components:\n  - db:\n      a: x\n  - z\n"},
	{"/two a=1", "components:\n  - component: db\n    name: two\n", "components:\n  - component: db\n    name: two\n    params: {a: 1}\n"},
	{"/db a=2", "x-d: &d {a: 1}\ncomponents: [db: {<<: *d}]", "x-d: &d {a: 1}\ncomponents: [db: {<<: *d, a: 2}]"},

	{"prod/db", "components: [a]\n", "components: [a]\nstages:\n  dev: {}\n  prod:\n    components:\n      - db\n"},
	{"prod/db", "", "stages:\n  dev: {}\n  prod:\n    components:\n      - db\n"},
	{"dev/db", "stages: [dev] # few\n", "stages: # few\n  dev:\n    components:\n      - db\n"},
	{"dev/db", "stages:\n- dev # d\n# between\n- prod # p\n", "stages:\n  dev: # d\n    components:\n      - db\n# between\n  prod: {} # p\n"},
	{"dev/db", "stages: [\n  dev, # d\n  prod\n]\n", "stages: {\n  dev: {components: [db]}, # d\n  prod: {}\n}\n"},
	{"prod/db", "components: [db]\nstages: [dev]\n", "components: [db]\nstages: [dev, prod]\n"},
	{"prod/db", "components: [db]\n", "components: [db]\n"},
	{"dev/db a=2", "components: [db]\nstages: {dev: {}}\n", "components: [db]\nstages: {dev: {components: [{db: {a: 2}}]}}\n"},
	{
		"dev/two a=2", "components: [{component: db, name: two}]\nstages:\n  dev:\n",
		"components: [{component: db, name: two}]\nstages:\n  dev:\n    components:\n      - {component: db, name: two, params: {a: 2}}\n",
	},
	{"dev/db", "components: [db]\nstages:\n  dev:\n    without: [db]\n", "components: [db]\nstages:\n  dev: {}\n"},
	{"/db", "components: [db, a]\nstages: {dev: {without: [a, db]}}", "components: [db, a]\nstages: {dev: {without: [a]}}"},
	{"/db a=1", "components: [db]\nstages: {dev: {without: db}}", "components: [{db: {a: 1}}]\nstages: {dev: {without: db}}"},

	{"-/db", "components:\n  # first\n  - db: # gone\n      a: 1\n  # second\n  - a\n", "components:\n  # first\n  # second\n  - a\n"},
	{"-/db", "components:\n  - a\n  - db", "components:\n  - a"},
	{"-/db", "components: # all\n  - db\n", "components: [] # all\n"},
	{"-/db", "components: db\n", "components: []\n"},
	{"-/db", "components: [db]", "components: []"},
	{"-/db", "components: [db, a]", "components: [a]"},
	{"-/db", "components: [a, db: {x: 1}, b]", "components: [a, b]"},
	{"-/db", "components: [\n  a, # one\n  db # two\n]", "components: [\n  a, # one\n]"},
	{
		"-/db", "components: [db]\nstages:\n  dev: {without: [db]}\n  prod:\n    vars: {}\n    components:\n      - db: {a: 1}\n",
		"components: []\nstages:\n  dev: {}\n  prod:\n    vars: {}\n",
	},
	{"-dev/db", "components: [db]\n", "components: [db]\nstages:\n  dev:\n    without: [db]\n  prod: {}\n"},
	{"-dev/db", "components: [db, a]\nstages: {dev: {components: [db], without: a}}", "components: [db, a]\nstages: {dev: {without: [a, db]}}"},
	{"-dev/db", "stages:\n  dev:\n    components: [db]\n", "stages:\n  dev: {}\n"},
}

func TestEditsChangeOnlyWhatTheyMust(t *testing.T) {
	for _, c := range edits {
		if got, err := EditOrder(userFile, []byte(c.before), request(c.request)); err != nil || string(got) != c.after {
			t.Errorf("%s on %q\n got %q, %v\nwant %q", c.request, c.before, got, err, c.after)
		}
	}
}

func TestEditsKeepEncodingAndLineEndings(t *testing.T) {
	for _, enc := range []encoding{{marks: 1}, {binary.LittleEndian, 1}, {binary.BigEndian, 0}} {
		store := func(text string) []byte { return enc.encode(strings.ReplaceAll(text, "\n", "\r\n")) }
		for _, c := range edits {
			if got, _ := EditOrder(userFile, store(c.before), request(c.request)); strings.Contains(c.before, "\n") && string(got) != string(store(c.after)) {
				t.Errorf("%s on %q in %v gives %q", c.request, c.before, enc, got)
			}
		}
	}
	got, _ := EditOrder(userFile, []byte("# a\ncomponents:\r\n  - a\r\n# b\n"), request("/db"))
	equal(t, string(got), "# a\ncomponents:\r\n  - a\r\n  - db\n# b\n")
}

func TestEditInPlatformFile(t *testing.T) {
	edit := request("/db")
	edit.InPlatformFile = true
	for before, after := range map[string]string{
		"stages: dev\n":                                 "stages: dev\nusers:\n  ann:\n    components:\n      - db\n",
		"users:\n  bob: {}\nstages: dev\n":              "users:\n  bob: {}\n  ann:\n    components:\n      - db\nstages: dev\n",
		"users:\n  ann: {components: [a]}\n  bob: {}\n": "users:\n  ann: {components: [a, db]}\n  bob: {}\n",
	} {
		got, _ := EditOrder(platformFile, []byte(before), edit)
		equal(t, string(got), after)
	}
}

func TestAValueIsYAMLOnlyWhenItCleanlyIs(t *testing.T) {
	written := func(val string) *Node {
		edit := request("/db")
		edit.Params = []ParamEdit{{"a", val}}
		got, err := EditOrder(userFile, nil, edit)
		if err != nil {
			t.Fatalf("%q: %v", val, err)
		}
		return mustLoad(t, files{userFile: string(got)}).Users[0].Orders[0].Params[0].Value
	}
	for val, want := range map[string]string{"4": "4", "true": "true", "[a, 1]": `["a",1]`, "{k: [v]}": `{"k":["v"]}`, `"4"`: `"4"`, "null": "null"} {
		equal(t, written(val).Data().String(), want)
	}
	for _, text := range []string{
		"", " a", "a ", "007", "1.10", "a, b", "a: b", "a #b", "#", "- a", "*a", "&a b", "!x", "!!str a", "|", "[a", "a}", "{a}", "1} # x", "1, b: 2",
		"${a ? b : c}", "one\ntwo\r\n", "\x1b\u2028\u0085\ufeff\x7f", "“a”", `a'; touch x; $(id) $${env('HOME')} <b>\|`, `"a" "b"`, "---",
	} {
		equal(t, written(text).Value.Text(), text)
	}
}

func TestEditsRefuseRatherThanCorrupt(t *testing.T) {
	for _, c := range []struct{ request, before, says string }{
		{"/db", "components: [a", "not valid YAML"},
		{"/db", "componets: [a]", "no key"},
		{"qa/db", "", "no stage"},
		{"/DB", "", "not a valid component name"},
		{"/db a.b=1", "", "not a valid param name"},
		{"/db a=1 a=2", "", "twice"},
		{"-/db a=1", "components: [db]", "takes no params"},
		{"-/db", "components: [a]", "ann has not ordered"},
		{"-prod/db", "components: [db]\nstages: [dev]", "ann/prod has not ordered"},
		{"/db@a", "components: [a]", "already the name"},
		{"/db", "x-all: &all [a]\ncomponents: *all", "something else"},
		{"/db", "x-all: &all {components: [a]}\n<<: *all", "something else"},
		{"dev/db", "stages:\n  dev: &same {components: [a]}\n  prod: *same", "something else"},
		{"/db a=2", "components:\n  - db: {a: &n 1}\n  - web: {a: *n}", "something else"},
	} {
		got, err := EditOrder(userFile, []byte(c.before), request(c.request))
		if _, ok := errors.AsType[diag.List](err); !ok || got != nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s on %q gives %q, %v; want a refusal with %q", c.request, c.before, got, err, c.says)
		}
	}
}
