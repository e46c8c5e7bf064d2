package compiler

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// deepestSchema ends a walk through schemas that refer to themselves.
const deepestSchema = 16

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// survey goes through a schema, evaluates the defaults below the param's own, and notes what else the validator
// does not tell. pointer leads to the schema from the param's.
func (k *unit) survey(p *param, schema *spec.Node, pointer string) {
	for i, item := range schema.Items {
		inner := pointer + "/" + strconv.Itoa(i)
		if k.survey(p, item, inner); strings.HasSuffix(pointer, "/anyOf") || strings.HasSuffix(pointer, "/oneOf") {
			p.pointers[item], p.hasAlternatives = inner, true
		}
	}
	for _, field := range schema.Fields {
		switch field.Text {
		case "enum", "const", "examples", "example", "externalDocs":
		case "properties", "patternProperties", "dependentSchemas", "dependentRequired", "$defs", "definitions":
			for _, inner := range field.Value.Fields {
				k.survey(p, inner.Value, pointer+"/"+field.Text+"/"+url.PathEscape(pointerEscapes.Replace(inner.Text)))
			}
		case "format":
			p.needsWary = p.needsWary || isWary(field.Value.Value.Text())
		case "nullable":
			p.nullable[schema] = p.nullable[schema] || field.Value.Value.AsBool()
		case "deprecated":
			p.annotated[schema] = true
		case "default":
			if schema == p.Schema {
				continue
			}
			if s := k.compile(field.Value, inComponent); s.Constant() {
				p.defaults[schema], _ = s.Eval(nil)
				p.pointers[schema] = pointer
				p.nullable[schema] = p.nullable[schema] || p.defaults[schema].IsNull()
			} else if !s.broken {
				k.problems.Add(diag.Errorf(field.Value.At, codeBadSchema, "the default of a field cannot hold an expression").
					Helpf("put it in the default of the whole param, or in a local"))
			}
		default:
			if !strings.HasPrefix(field.Text, "x-") {
				k.survey(p, field.Value, pointer+"/"+field.Text)
			}
		}
	}
}

// dropMistypedDefaults forgets a default that is not even of its field's type. To JSON Schema a default is a remark,
// and published schemas have such as "See values.yaml" for an object. Filled in, it would refuse every order.
func (k *unit) dropMistypedDefaults(p *param) {
	var mistyped []*spec.Node
	for schema, fallback := range p.defaults {
		if p.inner[schema] == nil || fallback.IsNull() {
			continue
		}
		if slices.ContainsFunc(p.faults(p.inner[schema], schema, p.fit(fallback, schema, 0)), func(fault *jsonschema.ValidationError) bool {
			_, isType := fault.ErrorKind.(*kind.Type)
			return isType && len(fault.InstanceLocation) == 0
		}) {
			mistyped = append(mistyped, schema)
		}
	}
	var found diag.List
	for _, schema := range mistyped {
		delete(p.defaults, schema)
		d := diag.Errorf(schema.Get("default").At, codeBadSchema, "this default is not of its field's type, so it is not filled in").Helpf("correct it, or remove it")
		if d.Conceal = p.Secret; len(mistyped) > 1 {
			d.Message += fmt.Sprintf("; `%s` has %d such defaults", p.Name.Text, len(mistyped))
		}
		found.Add(warning(d))
	}
	if len(found) > 0 {
		k.problems.Add(found.Distinct()[0])
	}
}

// document is a schema as JSON. Its choices are read by the same rules as the values that they are compared with.
func (p *param) document(schema *spec.Node) any {
	switch schema.Kind {
	case spec.List:
		items := make([]any, len(schema.Items))
		for i, item := range schema.Items {
			items[i] = p.document(item)
		}
		return items
	case spec.Map:
		fields := map[string]any{}
		for _, field := range schema.Fields {
			switch inner := field.Value; {
			case field.Text == "deprecated" && p.annotated[schema]:
			case field.Text == "const" && inner.Kind == spec.Scalar:
				fields[field.Text] = respell(inner.Value, typesOf(schema)).Revealed()
			case field.Text == "enum" && inner.Kind == spec.List:
				fields[field.Text] = inner.Data().Rebuilt(func(_ value.Segment, choice value.Value) value.Value {
					return respell(choice, typesOf(schema))
				}).Revealed()
			case field.Text == "type" && inner.Kind == spec.List:
				var names []any
				for _, name := range typesOf(schema) {
					names = append(names, name)
				}
				fields[field.Text] = names
			default:
				fields[field.Text] = p.document(inner)
			}
		}
		if p.nullable[schema] {
			allowNull(fields)
		}
		return fields
	}
	return schema.Value.Revealed()
}

// allowNull makes a field with `default: null` or `nullable: true` optional whatever its type, as a param is.
func allowNull(schema map[string]any) {
	if name, ok := schema["type"].(string); ok {
		schema["type"] = []any{name}
	}
	for keyword, null := range map[string]any{"type": "null", "enum": nil} {
		if allowed, ok := schema[keyword].([]any); ok && !slices.Contains(allowed, null) {
			schema[keyword] = append(allowed, null)
		}
	}
}

// typesOf reads `type`, in which an unquoted null is the name of a type.
func typesOf(schema *spec.Node) []string {
	written := schema.Get("type")
	if written == nil {
		return nil
	}
	var names []string
	for _, n := range append(slices.Clip(written.Items), written) {
		if n.Kind == spec.Scalar {
			names = append(names, n.Value.Text())
		}
	}
	return names
}

// applying lists the schema and those that it takes in through $ref and the given keywords.
func (p *param) applying(schema *spec.Node, keywords ...string) []*spec.Node {
	all := []*spec.Node{schema}
	for i := 0; i < len(all); i++ {
		var next []*spec.Node
		if pointer, ok := strings.CutPrefix(all[i].Get("$ref").Data().Text(), "#"); ok {
			referred := p.Schema
			for _, step := range strings.Split(pointer, "/")[1:] {
				referred = referred.Get(step)
			}
			next = append(next, referred)
		}
		for _, keyword := range keywords {
			if list := all[i].Get(keyword); list != nil {
				next = append(next, list.Items...)
			}
		}
		for _, n := range next {
			if n != nil && !slices.Contains(all, n) {
				all = append(all, n)
			}
		}
	}
	return all
}

// hasDefaults reports whether an object can be left out: some field has a default, and so has each required one.
func (p *param) hasDefaults(schema *spec.Node, depth int) bool {
	filled := p.fillDefaults(map[string]value.Value{}, schema, depth)
	for _, s := range p.applying(schema, "allOf") {
		for _, name := range s.Get("required").Data().Items() {
			if _, ok := filled[name.Text()]; !ok {
				return false
			}
		}
	}
	return len(filled) > 0
}

func (p *param) fillDefaults(fields map[string]value.Value, schema *spec.Node, depth int) map[string]value.Value {
	for _, s := range p.applying(schema, "allOf") {
		for _, field := range propertiesOf(s) {
			if _, given := fields[field.Text]; given {
				continue
			}
			inner := p.applying(field.Value, "allOf")
			if i := slices.IndexFunc(inner, func(n *spec.Node) bool { _, ok := p.defaults[n]; return ok }); i >= 0 {
				fields[field.Text] = p.defaults[inner[i]]
			} else if field.Value.Get("$ref") == nil && depth < deepestSchema && p.hasDefaults(field.Value, depth+1) {
				// Only an object that is written in place: one behind $ref may contain itself.
				fields[field.Text] = value.Map(nil)
			}
		}
	}
	return fields
}

// fit reads scalars as the schema's types, and fills in the defaults of fields.
func (p *param) fit(v value.Value, schema *spec.Node, depth int) value.Value {
	if schema == nil || v.IsOpen() || depth > 8*deepestSchema {
		return v
	}
	switch v.Kind() {
	case value.KindMap:
		schemas := p.applying(schema, "allOf")
		filled := v.WithFields(p.fillDefaults(maps.Collect(v.Unordered()), schema, 0))
		return filled.Rebuilt(func(at value.Segment, field value.Value) value.Value {
			for _, s := range schemas {
				field = p.fit(field, fieldSchema(s, at.Key), depth+1)
			}
			return field
		})
	case value.KindList:
		// Every alternative has a say in the items. If they spoil them for each other, one is chosen later.
		fitted := p.fitItems(v, p.applying(schema, "allOf", "anyOf", "oneOf"), depth)
		if schemas := p.applying(schema, "allOf"); slices.ContainsFunc(schemas, func(s *spec.Node) bool { return p.noAlternativeTakes(s, fitted) }) {
			return p.fitItems(v, schemas, depth)
		}
		return fitted
	}
	return respell(v, p.allowedTypes(schema))
}

// allowedTypes are those that a schema names, in any of its alternatives.
func (p *param) allowedTypes(schema *spec.Node) []string {
	return typesIn(p.applying(schema, "allOf", "anyOf", "oneOf"))
}

func (p *param) fitItems(list value.Value, schemas []*spec.Node, depth int) value.Value {
	return list.Rebuilt(func(at value.Segment, item value.Value) value.Value {
		item = item.Marked(list.Marks()) // text that a resource gave may convert to a number, and the list's marks say so
		for _, inner := range partSchemas(schemas, at) {
			item = p.fit(item, inner, depth+1)
		}
		return item
	})
}

func itemSchema(list *spec.Node, index int) *spec.Node {
	if prefix := list.Get("prefixItems"); prefix != nil && index < len(prefix.Items) {
		return prefix.Items[index]
	}
	return list.Get("items")
}

func fieldSchema(object *spec.Node, key string) *spec.Node {
	if schema := object.Get("properties").Get(key); schema != nil {
		return schema
	}
	if patterns := object.Get("patternProperties"); patterns != nil {
		for _, pattern := range patterns.Fields {
			if matched, _ := regexp.MatchString(pattern.Text, key); matched {
				return pattern.Value
			}
		}
	}
	return object.Get("additionalProperties")
}

// respell gives a scalar the first of the types that it can be read as, unless it already has one of them.
func respell(v value.Value, types []string) value.Value {
	has := func(name string) bool { return slices.Contains(types, name) }
	switch kind := v.Kind(); {
	case kind == value.KindBool && has("boolean"):
		return value.Bool(v.AsBool()).Marked(v.Marks())
	case kind == value.KindInt && (has("integer") || has("number")):
		return value.Int(v.AsInt()).Marked(v.Marks())
	case kind == value.KindFloat && has("number"):
		return value.Number(v.AsFloat()).Marked(v.Marks())
	case kind == value.KindString && has("string"):
		return v
	}
	for _, kind := range []shape.Kind{shape.String, shape.Boolean, shape.Integer, shape.Number} {
		if has(string(kind)) {
			if converted, problems := (&shape.Type{Kind: kind}).Conform(v); len(problems) == 0 {
				return converted
			}
		}
	}
	return v
}
