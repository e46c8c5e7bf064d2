package shape_test

import (
	"encoding/json"
	"testing"

	"github.com/platc/platc/internal/model/shape"
)

const defaultsSchema = `{"resources": {"a:b:C": {"inputs": {"kind": "object", "fields": {
  "size": {"kind": "integer", "default": 1, "environment": ["UNSET", "WORD", "NUMBER"]},
  "tree": {"ref": "Tree"},
  "byName": {"kind": "map", "elem": {"ref": "Tree"}},
  "rule": {"kind": "union", "options": [{"kind": "string"},
   {"kind": "object", "fields": {"type": {"kind": "string", "const": "allow"}, "log": {"kind": "boolean", "default": false}}},
   {"kind": "object", "fields": {"type": {"kind": "string", "const": "deny"}, "log": {"kind": "boolean", "default": true}}}]}}}}},
 "types": {"Tree": {"kind": "object", "fields": {"wood": {"kind": "string", "default": "oak"}, "children": {"kind": "list", "elem": {"ref": "Tree"}}}}}}`

func TestDefaults(t *testing.T) {
	var pkg shape.Package
	if err := json.Unmarshal([]byte(defaultsSchema), &pkg); err != nil {
		t.Fatal(err)
	}
	env := func(name string) string { return map[string]string{"WORD": "many", "NUMBER": "7"}[name] }
	for _, c := range []struct{ why, had, given, want string }{
		{"the first variable that fits, and no object is made", "", `{}`, `{"size":7}`},
		{"null asks for none", "", `{"size":null}`, `{"size":null}`},
		{"at any depth", "", `{"size":0,"tree":{"children":[{},{"wood":""}]},"byName":{"a":{}}}`,
			`{"size":0,"tree":{"wood":"oak","children":[{"wood":"oak"},{"wood":""}]},"byName":{"a":{"wood":"oak"}}}`},
		{"the member of a union that fits", "", `{"size":0,"rule":{"type":"deny"}}`, `{"size":0,"rule":{"type":"deny","log":true}}`},
		{"none where two members fit", "", `{"size":0,"rule":{}}`, `{"size":0,"rule":{}}`},
		{"an old object gets none", `{}`, `{"tree":{}}`, `{"tree":{}}`},
		{"but keeps those that it has", `{"size":3,"tree":{"wood":"oak"}}`, `{"tree":{}}`, `{"tree":{"wood":"oak"}}`},
	} {
		defaults := shape.Defaults{All: c.had == "", Env: env}
		if c.had != "" {
			defaults.Had = parse(t, c.had)
		}
		if got := defaults.Fill(pkg.Resources["a:b:C"].Inputs, parse(t, c.given)); !got.Equal(parse(t, c.want)) {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}
