package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const schemaFile = "../../../schemas/plan.json"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sparse() *Plan {
	return New(&Stack{Stack: "a/b"}, &Stack{
		Stack: "c/d", Components: []Component{{Action: Same}, {Action: Update, Changes: []Change{{Action: Create}}}},
		Phases: []Phase{{}}, Drift: []Drift{{Action: Delete}}, Graph: &Graph{},
	})
}

func written(t *testing.T, p *Plan) []byte {
	var b bytes.Buffer
	must(t, p.Write(&b))
	return b.Bytes()
}

func TestWriteHasNoNullLists(t *testing.T) {
	p := sparse()
	if text := slices.Concat(written(t, p), written(t, New())); bytes.Contains(text, []byte("null")) {
		t.Errorf("got %s", text)
	}
	if !reflect.DeepEqual(p, sparse()) {
		t.Error("Write changed the plan")
	}
}

func TestNumbersKeepTheirSpelling(t *testing.T) {
	first := written(t, New(&Stack{Stack: "a/b", Outputs: []Diff{{Before: json.Number("1.10"), After: []any{json.Number("9007199254740993"), "<&>"}}}}))
	p, err := Read(bytes.NewReader(first))
	must(t, err)
	if second := written(t, p); !bytes.Equal(first, second) || !bytes.Contains(second, []byte("1.10")) {
		t.Errorf("got %s", second)
	}
}

func TestReadRefuses(t *testing.T) {
	const head = `{"formatVersion": 1, "stacks": `
	for text, want := range map[string]string{
		``:                                  "not a platc plan",
		`user1/prod  no changes`:            "not a platc plan",
		`[1]`:                               "unexpected array",
		`{"version": 3}`:                    "needs formatVersion and stacks",
		`{"formatVersion": 2, "stacks": 7}`: "format version 2, and this platc reads up to 1",
		head + `[]} {}`:                     "after top-level value",
		head + `[null]}`:                    "stacks[0] has no name",
		head + `[{"stack": "a/b"}, {"stack": "a/b"}]}`:                                 `"a/b" twice`,
		head + `[{"stack": "a/b", "components": [{"changes": [{"action": "zap"}]}]}]}`: `unknown action "zap"`,
	} {
		if _, err := Read(strings.NewReader(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestDigestAndMerge(t *testing.T) {
	a, b, newerB := &Stack{Stack: "a/x", Digest: "1"}, &Stack{Stack: "b/x", Digest: "2"}, &Stack{Stack: "b/x", Digest: "3"}
	// Saved digests must go on matching, so this one is pinned.
	const both = "684e12991c3e04b04cea2b2a"
	merged, err := Merge(New(b), New(a, b))
	must(t, err)
	if got := []string{New(a).Digest, New(a, b).Digest, New(b, a).Digest, merged.Digest}; !slices.Equal(got, []string{"1", both, both, both}) || len(merged.Stacks) != 2 {
		t.Errorf("got %v and %d stacks", got, len(merged.Stacks))
	}
	if New(a, newerB).Digest == both {
		t.Error("the digest does not cover a stack's")
	}
	if _, err := Merge(New(a, b), New(newerB)); !strings.Contains(fmt.Sprint(err), `"b/x" has two different plans`) {
		t.Errorf("got %v", err)
	}
}

func TestCounts(t *testing.T) {
	s := &Stack{Components: []Component{{Changes: []Change{{Action: Deferred}, {Action: Update}, {Action: Delete}}}, {Changes: []Change{{Action: Update}}}}}
	if got := New(s, s).Counts(); got.String() != "2 to delete, 4 to update, 2 deferred" || got.Total() != 8 || New().Counts().String() != "no changes" {
		t.Errorf("got %v", got)
	}
}

type schema struct {
	Ref                     string `json:"$ref"`
	Type, Description       string
	Required                []string
	AllOf                   []*schema
	Items                   *schema
	Properties, Definitions map[string]*schema
}

func TestSchemaAgreesWithTheTypes(t *testing.T) {
	data, err := os.ReadFile(schemaFile)
	must(t, err)
	var root schema
	must(t, json.Unmarshal(data, &root))
	kinds := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object"}
	var compare func(path string, typ reflect.Type, s *schema)
	compare = func(path string, typ reflect.Type, s *schema) {
		if len(s.AllOf) == 1 {
			s = s.AllOf[0]
		}
		if s.Ref != "" {
			s = root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
		}
		if typ.Kind() == reflect.Pointer {
			typ = typ.Elem()
		}
		if s.Type != kinds[typ.Kind()] {
			t.Fatalf("%s is %s in Go and %q in the schema", path, typ, s.Type)
		}
		if typ.Kind() == reflect.Slice {
			compare(path, typ.Elem(), s.Items)
		}
		if typ.Kind() != reflect.Struct {
			return
		}
		unseen := maps.Clone(s.Properties)
		for field := range typ.Fields() {
			name, optional := strings.CutSuffix(strings.Replace(field.Tag.Get("json"), ",omitzero", ",omitempty", 1), ",omitempty")
			property := s.Properties[name]
			if property == nil || property.Description == "" || slices.Contains(s.Required, name) == optional {
				t.Fatalf("%s needs %s.%s with a description, and required unless it is omitempty", schemaFile, path, name)
			}
			delete(unseen, name)
			compare(path+"."+name, field.Type, property)
		}
		for name := range unseen {
			t.Errorf("%s.%s is only in the schema", path, name)
		}
	}
	compare("plan", reflect.TypeFor[Plan](), &root)
}

func TestSchemaTakesPlans(t *testing.T) {
	published, err := jsonschema.NewCompiler().Compile(schemaFile)
	must(t, err)
	rich, err := os.ReadFile("../../app/view/testdata/rich.json")
	must(t, err)
	for i, text := range [][]byte{bytes.Replace(rich, []byte(`"replace"`), []byte(`"zap"`), 1), rich, written(t, sparse())} {
		instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		must(t, err)
		if err := published.Validate(instance); (err != nil) != (i == 0) {
			t.Errorf("plan %d: %v", i, err)
		}
	}
}
