package packages

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"github.com/platc/platc/internal/model/shape"
)

var box = shape.Request{Name: "toy", Version: "1.2.3", Tokens: []string{"toy:shed:Box"}}

func TestConvertsOnlyWhatWasAskedFor(t *testing.T) {
	m := newMachine(t)
	m.toyOnPath()
	got, err := json.Marshal(m.load(shape.Request{Name: "toy", Tokens: []string{"toy:shed:Box", "toy:shed/getBox:getBox", "toy:count", "toy:Nothing"}}))
	m.must(err)
	const want = `{"name": "toy", "version": "1.2.3",
		"config": {"kind": "object", "required": ["host"], "fields": {
			"pin": {"kind": "string", "secret": true}, "adminPassword": {"kind": "string", "secret": true},
			"useToken": {"kind": "boolean"}, "host": {"kind": "string"}, "region": {"kind": "string", "environment": ["TOY_REGION"]}, "retries": {"kind": "integer"}}},
		"resources": {"toy:shed/box:Box": {"token": "toy:shed/box:Box",
			"inputs": {"kind": "object", "required": ["lid", "size"], "fields": {
				"kind": {"kind": "string", "const": "Box"}, "lid": {"kind": "boolean", "default": true},
				"size": {"ref": "toy:shed/Size:Size"},
				"port": {"kind": "union", "options": [{"kind": "integer"}, {"kind": "string"}]},
				"trees": {"kind": "map", "elem": {"ref": "toy:shed/Tree:Tree"}},
				"role": {"kind": "resource"}, "foreign": {}, "blob": {}}},
			"outputs": {"kind": "object", "fields": {"serial": {"kind": "string", "secret": true}}}}},
		"functions": {
			"toy:index:count": {"token": "toy:index:count", "inputs": {"kind": "object"}, "outputs": {"kind": "object"}},
			"toy:shed/getBox:getBox": {"token": "toy:shed/getBox:getBox",
				"inputs": {"kind": "object", "required": ["name"], "fields": {"name": {"kind": "string"}}},
				"outputs": {"kind": "object", "fields": {"weight": {"kind": "number"}}}}},
		"types": {
			"toy:shed/Size:Size": {"kind": "string", "enum": ["small", "large"]},
			"toy:shed/Tree:Tree": {"kind": "object", "required": ["key"], "fields": {
				"children": {"kind": "list", "elem": {"ref": "toy:shed/Tree:Tree"}}, "key": {"kind": "string", "secret": true}}}},
		"resourceNames": ["toy:index:Kit", "toy:shed/box:Box"],
		"functionNames": ["toy:index:count", "toy:shed/getBox:getBox"]}`
	var a, b any
	m.must(json.Unmarshal(got, &a))
	m.must(json.Unmarshal([]byte(want), &b))
	if !reflect.DeepEqual(a, b) {
		t.Errorf("got %s", got)
	}
}

func TestACachedSchemaStartsNoProcess(t *testing.T) {
	m := newMachine(t)
	m.toyOnPath()
	m.load(box)
	pkg := m.load(shape.Request{Name: "toy", Version: "v1.2.3", Tokens: []string{"toy:Kit", "toy:shed:Box", "toy:Typo"}})
	m.wantStarts(1)
	if !m.resource(pkg, "toy:Kit").Packaged || m.resource(pkg, "toy:shed:Box").Packaged {
		t.Error("only Kit is a component")
	}
	if m.resource(pkg, "toy:shed:Box").Inputs.Fields["size"].Resolved() == nil {
		t.Error("named types are not linked")
	}
}

func TestManyStacksStartThePluginOnce(t *testing.T) {
	m := newMachine(t)
	m.toyOnPath()
	// Not even where the cache cannot be written.
	t.Setenv("PLATC_CACHE", filepath.Join(m.bin, "pulumi-resource-toy", "below-a-file"))
	loader := New(m.root)
	var stacks sync.WaitGroup
	for i := range 16 {
		stacks.Go(func() {
			token := []string{"toy:Kit", "toy:shed:Box"}[i%2]
			pkg, err := loader.Load(shape.Request{Name: "toy", Tokens: []string{token}})
			if _, ok := pkg.Resource(token); !ok {
				t.Errorf("%s is not described: %v", token, err)
			}
		})
	}
	stacks.Wait()
	m.wantStarts(1)
}

func TestARebuiltPluginIsAskedAgain(t *testing.T) {
	m := newMachine(t)
	m.toyOnPath()
	m.load(box)
	schema := filepath.Join(m.root, "schema.json")
	m.write(schema, `{"name": "toy", "resources": {"toy:index:New": {}}}`)
	m.write(filepath.Join(m.bin, "pulumi-resource-toy"), m.toy(schema))
	if got := m.load(box).ResourceTokens(); !reflect.DeepEqual(got, []string{"toy:index:New"}) {
		t.Errorf("got %v", got)
	}
}

func TestDamageIsNeverBelieved(t *testing.T) {
	m := newMachine(t)
	m.toyOnPath()
	want := m.load(box)
	files, err := filepath.Glob(filepath.Join(m.cache, "schemas", "*"))
	if err != nil || len(files) != 1 {
		t.Fatalf("the cache holds %v, %v", files, err)
	}
	good, err := os.ReadFile(files[0])
	m.must(err)

	for i := range good {
		damaged := []byte(string(good))
		damaged[i] ^= 0x10
		if got, err := (&cacheFile{unsaved: damaged}).read(box.Tokens); err == nil {
			if got.Link(); !reflect.DeepEqual(got, want) {
				t.Fatalf("a flipped bit in byte %d changed the schema", i)
			}
		}
	}
	m.write(files[0], string(good[:len(good)/2]))
	if !reflect.DeepEqual(m.load(box), want) {
		t.Error("the rebuilt schema differs")
	}
	m.load(box)
	m.wantStarts(2)
}

func TestFailuresSayWhatToDo(t *testing.T) {
	m := newMachine(t)
	m.wantError(box, "plugin toy 1.2.3 is not installed", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION",
		"put pulumi-resource-toy on PATH", "`pulumi plugin install resource toy 1.2.3`")
	m.wantError(shape.Request{Name: "toy"}, "plugin toy is not installed")
	m.wantError(shape.Request{Name: "toy", Version: "1.10"}, `"1.10"`, "all three numbers")

	plugin := filepath.Join(m.bin, "pulumi-resource-toy")
	m.write(plugin, "#!/bin/sh\nexit 1\n")
	m.wantError(box, "plugin toy 1.2.3 did not start")
	schema := filepath.Join(m.root, "schema.json")
	m.write(schema, "{}")
	m.write(plugin, m.toy(schema))
	m.wantError(box, "plugin toy 1.2.3 gave no schema")
}
