// Package schemas holds the JSON Schemas of platc's files, for editors and other tools.
package schemas

import (
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"strings"
)

//go:embed *.json
var files embed.FS

// object is part of a schema.
type object = map[string]any

// Names lists what Get takes, in alphabetical order.
func Names() []string {
	names, _ := fs.Glob(files, "*.json") // fails only for a bad pattern
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".json")
	}
	return names
}

// Get gives a schema that refers to no other file. The name may end in .json.
func Get(name string) ([]byte, bool) {
	name = strings.TrimSuffix(name, ".json")
	text, err := files.ReadFile(name + ".json")
	if err == nil && name == "platform" {
		text, err = bundle(text, "component", "user")
	} else if err == nil && name == "test" {
		text, err = bundle(text, "user")
	}
	return text, err == nil
}

// bundle copies the named schemas into one that refers to their files.
func bundle(text []byte, names ...string) ([]byte, error) {
	parts := object{}
	for _, name := range names {
		home := `"#/definitions/` + name
		part, err := files.ReadFile(name + ".json")
		if err != nil {
			return nil, err
		}
		schema, err := decode(bytes.ReplaceAll(part, []byte(`"#/`), []byte(home+"/")))
		if err != nil {
			return nil, err
		}
		delete(schema, "$schema")
		parts[name] = schema
		text = []byte(strings.NewReplacer(`"`+name+`.json#`, home, `"`+name+`.json`, home).Replace(string(text)))
	}
	schema, err := decode(text)
	if err != nil {
		return nil, err
	}
	return withDefinitions(schema, parts)
}

func decode(text []byte) (object, error) {
	var schema object
	err := json.Unmarshal(text, &schema)
	return schema, err
}

// withDefinitions encodes a schema with these definitions added, or put in place of its own.
func withDefinitions(schema, added object) ([]byte, error) {
	own, _ := schema["definitions"].(object)
	for name, definition := range own {
		if added[name] == nil {
			added[name] = definition
		}
	}
	schema["definitions"] = added
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(schema)
	return text.Bytes(), err
}
