package schemas

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

func compile(t *testing.T, text []byte) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource("urn:schema", document); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("urn:schema")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func load(files map[string]string) (*spec.Platform, diag.List) {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return spec.Load(spec.Source{FS: fsys})
}

// yamlData reads YAML the only way this package can: as the value of a var.
func yamlData(t *testing.T, text string) any {
	t.Helper()
	p, problems := load(map[string]string{"platform.yaml": "stages: a\nvars:\n v:\n  " + strings.ReplaceAll(text, "\n", "\n  ")})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return p.Vars[0].Value.Data().Revealed()
}

func TestEverySchemaStandsAlone(t *testing.T) {
	for _, name := range Names() {
		text, _ := Get(name)
		compile(t, text)
	}
	if _, ok := Get("absent"); ok {
		t.Error("got a schema that does not exist")
	}
}

// visit calls f for each schema that applies to a part of data, with that part.
func visit(s *jsonschema.Schema, data any, f func(*jsonschema.Schema, any)) {
	if s == nil || s.Validate(data) != nil {
		return
	}
	f(s, data)
	for _, same := range append([]*jsonschema.Schema{s.Ref, s.Then, s.Else}, s.AnyOf...) {
		visit(same, data, f)
	}
	items, _ := data.([]any)
	for _, item := range items {
		inner, _ := s.Items.(*jsonschema.Schema)
		visit(inner, item, f)
	}
	fields, _ := data.(object)
	for key, field := range fields {
		inner, ok := s.Properties[key]
		if !ok {
			inner, _ = s.AdditionalProperties.(*jsonschema.Schema)
		}
		visit(inner, field, f)
	}
}

// The samples hold every key. Each map in them that has fixed keys is changed in turn,
// and the schema and the reader must then say the same.
func TestSchemasAgreeWithTheReader(t *testing.T) {
	for name, file := range map[string]string{"platform": "platform.yaml", "component": "components/store.yaml", "user": "users/shop.yaml", "test": "tests/store.yaml"} {
		t.Run(name, func(t *testing.T) {
			sample, err := os.ReadFile("../spec/testdata/full/" + file)
			if err != nil {
				t.Fatal(err)
			}
			text, _ := Get(name)
			a := agreement{T: t, schema: compile(t, text), data: yamlData(t, string(sample)), file: file}
			if err := a.schema.Validate(a.data); err != nil {
				t.Fatal(err)
			}
			checked := map[string]bool{}
			visit(a.schema, a.data, func(s *jsonschema.Schema, part any) {
				if fields, ok := part.(object); ok && s.AdditionalProperties == false {
					checked[s.Location] = true
					a.sameKeys(s, fields)
					a.sameValues(s, fields)
				}
			})
			// The platform's schema embeds the other two, which have samples of their own.
			own, _ := files.ReadFile(name + ".json")
			if want := bytes.Count(own, []byte(`"additionalProperties": false`)); len(checked) < want {
				t.Errorf("the sample reaches %d of the schema's %d kinds of map", len(checked), want)
			}
		})
	}
}

type agreement struct {
	*testing.T
	schema *jsonschema.Schema
	data   any
	file   string
}

func (a agreement) read() diag.List {
	text, _ := json.Marshal(a.data)
	files := map[string]string{"platform.yaml": "stages: [test, live, text]"}
	files[a.file] = string(text)
	p, problems := load(files)
	if name, isTest := strings.CutPrefix(a.file, "tests/"); isTest {
		_, problems = p.LoadTest(fstest.MapFS{name: {Data: text}}, name, a.file)
	}
	// No schema can say that names must differ.
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Code == "duplicate" })
}

// sameKeys gets the reader's keys from what it says of an unknown one.
func (a agreement) sameKeys(s *jsonschema.Schema, fields object) {
	fields["qqqqqqqqqq"] = 1
	problems := a.read()
	delete(fields, "qqqqqqqqqq")
	_, list, _ := strings.Cut(append(problems, diag.Diagnostic{})[0].Help, "its keys are ")
	got, want := slices.Sorted(strings.SplitSeq(list, ", ")), slices.Sorted(maps.Keys(s.Properties))
	if !slices.Equal(got, want) {
		a.Errorf("%s\nreader: %v\nschema: %v", s.Location, got, want)
	}
}

func (a agreement) sameValues(s *jsonschema.Schema, fields object) {
	compare := func(what string) {
		if problems, err := a.read(), a.schema.Validate(a.data); (len(problems) == 0) != (err == nil) {
			a.Errorf("%s, %s\nreader: %v\nschema: %v", s.Location, what, problems, err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		original := fields[key]
		delete(fields, key)
		compare("without " + key)
		for _, other := range []any{nil, "text", []any{"text"}, object{}} {
			fields[key] = other
			compare(fmt.Sprintf("%s: %v", key, other))
		}
		fields[key] = original
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	for _, name := range []string{"platform", "component", "user", "test"} {
		text, _ := files.ReadFile(name + ".json")
		schema, _ := decode(text)
		bundled, _ := Get("component")
		component, _ := decode(bundled)
		for _, definition := range append(slices.Collect(maps.Values(schema["definitions"].(object))), schema) {
			properties, _ := definition.(object)["properties"].(object)
			for key, property := range properties {
				shared, _ := component["definitions"].(object)[key].(object)
				own, _ := schema["definitions"].(object)[key].(object)
				if property.(object)["description"] == nil && shared["description"] == nil && own["description"] == nil {
					t.Errorf("%s: %s has no description", name, key)
				}
			}
		}
	}
}

func TestForOrders(t *testing.T) {
	p, problems := load(map[string]string{"platform.yaml": `
stages: [dev, prod]
userVars: [zone]
components:
  net: {}
  db:
    description: A database.
    params:
      size: {type: integer, minimum: 1, description: In GiB.}
      version: {type: string, enum: [9.6, "16"]}
      public: {type: boolean}
      key: {type: string, secret: true, default: canary, examples: [canary]}
      backup: {type: object, required: [days], additionalProperties: false, properties: {days: {type: array, items: {type: integer}}}}
`})
	text, err := ForOrders(p)
	if len(problems) > 0 || err != nil {
		t.Fatal(problems, err)
	}
	if !bytes.Contains(text, []byte("A database.")) || !bytes.Contains(text, []byte("In GiB.")) || bytes.Contains(text, []byte("canary")) {
		t.Errorf("the schema should hold descriptions and no secret:\n%s", text)
	}
	schema := compile(t, text)
	for order, valid := range map[string]bool{
		"components: [net, db: , db: {size: 2, version: 9.6, public: yes}]":       true,
		`components: [db: {size: "${vars.n}", backup: {days: [1, "${vars.n}"]}}]`: true,
		"components: [{component: db, name: two, params: {size: 2}}]":             true,
		"stages: {dev: {components: [two: {size: 2}], without: net}}":             true,
		"{stages: [prod], vars: {zone: a}}":                                       true,
		"components: [dbs]":                                                       false,
		"components: [db: {sise: 2}]":                                             false,
		"components: [db: {size: 0}]":                                             false,
		"components: [db: {size: big}]":                                           false,
		"components: [db: {version: 15}]":                                         false,
		"components: [db: {backup: {days: [x]}}]":                                 false,
		"components: [{component: web}]":                                          false,
		"components: [{component: net, params: {size: 2}}]":                       false,
		"stages: {dev: {components: [db: {sise: 2}]}}":                            false,
		"stages: [qa]":      false,
		"stages: {qa: {}}":  false,
		"vars: {domain: a}": false,
	} {
		if err := schema.Validate(yamlData(t, order)); (err == nil) != valid {
			t.Errorf("%s: want valid %v, got %v", order, valid, err)
		}
	}

	empty, _ := ForOrders(&spec.Platform{})
	if err := compile(t, empty).Validate(yamlData(t, "components: []")); err != nil {
		t.Errorf("with an empty catalog: %v", err)
	}
}
