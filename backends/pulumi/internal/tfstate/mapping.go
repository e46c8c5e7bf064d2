package tfstate

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/pulumi/inflector"
)

// Mapping is how the bridge presents one Terraform provider as a Pulumi package.
type Mapping struct {
	Provider struct {
		// Resources are the provider's schemas, by Terraform's name of the type. Few are ever read.
		Resources map[string]json.RawMessage
	}
	Resources map[string]struct {
		Token string `json:"tok"`
		// Fields have names for the attributes that clash with Pulumi's own, such as `id`.
		Fields map[string]struct{ Name string }
	}
}

// ParseMapping reads what the bridge answers to GetMapping.
func ParseMapping(data []byte) (*Mapping, error) {
	var m Mapping
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, fmt.Errorf("reading the bridge's mapping: %w", err)
	}
	return &m, nil
}

// Token is the full token of one of Terraform's types, or empty if the provider does not have it.
func (m *Mapping) Token(terraformType string) string { return m.Resources[terraformType].Token }

// kind is the bridge's number for a type. It calls a set a list, and an object a map.
type kind int

const (
	kindBool kind = iota + 1
	kindInt
	kindFloat
	kindString
	kindList
	kindMap
	kindSet
	kindDynamic
)

// block is the schema of a resource or of an object in it, by Terraform's names.
type block map[string]*attribute

// attribute is the schema of an attribute, of a nested block, or of an element.
type attribute struct {
	Type                                    kind
	Optional, Required, Computed, Sensitive bool
	MaxItems                                int
	// Element has a Schema for the elements of a list or a map, and otherwise the attributes of an object or of a list's objects.
	Element *struct {
		Schema   *attribute
		Resource block
	}
}

func (a *attribute) isList() bool { return a.Type == kindList || a.Type == kindSet }

// isSingle tells a block of which there can be only one. Pulumi has that one, or nothing, in place of a list.
func (a *attribute) isSingle() bool { return a.isList() && a.MaxItems == 1 }

func (a *attribute) isObject() bool {
	return a.Type == kindMap && a.Element != nil && a.Element.Schema == nil
}

// element describes the items of a list or the values of a map.
func (a *attribute) element() *attribute {
	switch {
	case a.Element == nil:
		return &attribute{}
	case a.Element.Schema != nil:
		return a.Element.Schema
	}
	return &attribute{Type: kindMap, Element: a.Element}
}

// key is Pulumi's name for an attribute: in camel case, and for a list in the plural unless that name is taken.
func (b block) key(name string) string {
	if a := b[name]; a.isList() && !a.isSingle() {
		if plural := inflector.Pluralize(name); b[plural] == nil {
			name = plural
		}
	}
	body := strings.TrimLeft(name, "_")
	key := name[:len(name)-len(body)]
	for i, word := range strings.Split(body, "_") {
		if i > 0 && word != "" && word[0] >= 'a' && word[0] <= 'z' {
			word = strings.ToUpper(word[:1]) + word[1:]
		}
		key += word
	}
	if strings.HasSuffix(body, "_") {
		key += "_"
	}
	return key
}

// snakeCase is the name that the bridge takes a key for, unless it is told another.
func snakeCase(key string) string {
	var name strings.Builder
	for i, c := range key {
		if c >= 'A' && c <= 'Z' {
			if c = unicode.ToLower(c); i > 0 {
				name.WriteByte('_')
			}
		}
		name.WriteRune(c)
	}
	return name.String()
}
