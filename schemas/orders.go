package schemas

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// ForOrders is the schema of one platform's order files. It knows the stages, the vars that
// users may set, the components and their params. It requires no param, since a stage may give it.
func ForOrders(p *spec.Platform) ([]byte, error) {
	text, err := files.ReadFile("user.json")
	if err != nil {
		return nil, err
	}
	schema, err := decode(text)
	if err != nil {
		return nil, err
	}

	var stages, catalog []string
	for _, stage := range p.Stages {
		stages = append(stages, stage.Name.Text)
	}
	vars := object{}
	for _, name := range p.UserVars {
		vars[name.Text] = object{}
	}
	definitions := object{"stageName": among(stages), "vars": closed(vars), "expression": object{"type": "string", "pattern": `\$\{`}}

	var bare []any
	short := object{}
	long := []any{ref("longOrder")}
	for _, c := range p.Components {
		name, params := c.Name.Text, "params-of-"+c.Name.Text
		catalog = append(catalog, name)
		definitions[params] = paramsOf(c)
		bare = append(bare, deprecated(described(object{"const": name}, c.Description), deprecationOf(c)))
		short[name] = deprecated(described(ref(params), c.Description), deprecationOf(c))
		long = append(long, object{
			"if":   object{"required": []string{"component"}, "properties": object{"component": object{"const": name}}},
			"then": object{"properties": object{"params": ref(params)}},
		})
	}
	long = append(long, object{"properties": object{"component": among(catalog)}})
	definitions["order"] = anyOf(append(bare, object{"allOf": []any{ref("shortOrder"), closed(short)}}, object{"allOf": long})...)
	// A stage may also go by the name of a second instance, which only the order file knows.
	instance := object{"allOf": []any{ref("lowerName")}, "not": among(catalog)}
	definitions["stageOrder"] = anyOf(ref("order"), instance, object{"allOf": []any{ref("shortOrder")}, "propertyNames": instance})
	return withDefinitions(schema, definitions)
}

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func anyOf(schemas ...any) object { return object{"anyOf": schemas} }

func among(names []string) any {
	if len(names) == 0 {
		return false
	}
	return object{"enum": names}
}

func closed(properties object) object {
	return object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
}

func described(schema object, description string) object {
	if description != "" {
		schema["description"] = description
	}
	return schema
}

// deprecated adds JSON Schema's keyword, and the one whose text editors show.
func deprecated(schema object, mark *spec.Deprecation) object {
	if mark != nil {
		schema["deprecated"], schema["deprecationMessage"] = true, cmp.Or(mark.Advice, "This is deprecated.")
	}
	return schema
}

// deprecationOf is nil while some version is not deprecated, since an order does not choose which it gets.
func deprecationOf(c *spec.Component) *spec.Deprecation {
	if slices.ContainsFunc(c.Versions, func(version *spec.Component) bool { return version.Deprecated == nil }) {
		return nil
	}
	return c.Deprecated
}

// paramsOf takes what any version takes, since one list of orders may be for stacks that get different ones.
func paramsOf(c *spec.Component) object {
	params := object{}
	for _, version := range c.EveryVersion() {
		for _, param := range version.Params {
			schema := forEditor(param.Schema, param.Secret)
			if earlier, ok := params[param.Name.Text]; ok && !reflect.DeepEqual(earlier, schema) {
				schema = anyOf(earlier, schema)
			}
			params[param.Name.Text] = schema
		}
	}
	return closed(params)
}

var (
	// Keywords that mean the same before and after expressions are evaluated and defaults filled in.
	plainKeywords = strings.Fields(`type minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength
		pattern maxItems minItems enum const examples`)
	// Keywords that could give a secret away.
	valueKeywords = []string{"enum", "const", "examples"}
)

// forEditor turns a param's schema into one for what is written in an order. Any part may be
// an expression, and a rule that an editor could get wrong is left for platc to check.
func forEditor(schema *spec.Node, secret bool) any {
	if schema.Kind != spec.Map {
		return schema.Value.Kind() != value.KindBool || schema.Value.AsBool()
	}
	literal := object{}
	for _, field := range schema.Fields {
		switch key, n := field.Text, field.Value; {
		case secret && slices.Contains(valueKeywords, key):
		case key == "enum" && schema.Get("type").Data().Text() == "string":
			literal[key] = spellings(n)
		case slices.Contains(plainKeywords, key):
			literal[key] = n.Data().Revealed()
		case key == "items" && schema.Get("prefixItems") == nil, key == "additionalProperties" && schema.Get("patternProperties") == nil:
			literal[key] = forEditor(n, secret)
		case key == "properties":
			properties := object{}
			for _, property := range n.Fields {
				properties[property.Text] = forEditor(property.Value, secret)
			}
			literal[key] = properties
		}
	}
	choices := []any{literal, ref("expression")}
	// platc reads an unquoted scalar as the type asks, which an editor's YAML parser does not.
	switch literal["type"] {
	case "string":
		literal["type"] = []string{"string", "number", "boolean"}
	case "boolean":
		choices = append(choices, object{"type": "string", "pattern": "^([Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$"})
	}
	out := deprecated(described(anyOf(choices...), schema.Get("description").Data().Text()), schema.Deprecation())
	if fallback := schema.Get("default"); fallback != nil && !secret {
		out["default"] = fallback.Data().Revealed()
	}
	return out
}

// spellings are the choices for a string, each also as what it reads as without quotes.
func spellings(choices *spec.Node) []any {
	out := []any{}
	for _, choice := range choices.Items {
		for _, spelling := range []any{choice.Value.Text(), choice.Value.Revealed()} {
			if !slices.Contains(out, spelling) {
				out = append(out, spelling)
			}
		}
	}
	return out
}
