package tfstate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

// The bridge keeps two notes among an object's outputs, from which it gives the provider its state back:
//
//	__meta                     the version of the schema that the state was written for, and the provider's private data
//	__pulumi_raw_state_delta   for each part of the outputs, how to turn it back into Terraform's form
//
// So the provider gets the very attributes that Terraform had, and upgrades them itself if they are of an older version.
const (
	metaKey  = "__meta"
	deltaKey = "__pulumi_raw_state_delta"
	// noID is the id that the bridge gives an object whose type has none.
	noID = "missing ID"
)

// Recorded is an object as the bridge would have recorded it.
type Recorded struct {
	Token, ID string
	// Inputs are the attributes that a configuration can set, since a state does not say which were.
	Inputs, Outputs value.Value
}

// Convert restates an object of a type that the provider has.
func (m *Mapping) Convert(o *Object) (Recorded, error) {
	if value.From(o.attributes).Holds(value.Value.LooksSpecial) {
		return Recorded{}, fmt.Errorf("%s has a value that Pulumi would take for a file, a secret, a resource or an unknown", o.Address)
	}
	var schema block
	if err := json.Unmarshal(m.Provider.Resources[o.Type], &schema); err != nil {
		return Recorded{}, fmt.Errorf("reading the schema of %s: %w", o.Type, err)
	}
	described := m.Resources[o.Type]
	key := func(name string) string { return cmp.Or(described.Fields[name].Name, schema.key(name)) }
	attributes := maps.Clone(o.attributes)
	if timeouts := schema["timeouts"]; timeouts != nil && timeouts.isObject() {
		// This block says nothing of the object, and the bridge cannot read an object that has only some of its limits.
		delete(attributes, "timeouts")
	}
	whole := convertObject(attributes, schema, key, o.sensitive)
	// Terraform marks `tags` and not `tags_all`, or a name and not the ARN that holds it.
	secrets := append(secretTexts(whole.output), o.secrets...)
	r := Recorded{Token: described.Token, ID: noID, Inputs: property.MarkRepeats(whole.input, secrets...)}
	notes := map[string]value.Value{deltaKey: whole.delta}
	if meta := o.meta(); meta != "{}" {
		notes[metaKey] = value.String(meta)
	}
	r.Outputs = property.MarkRepeats(whole.output, secrets...).WithFields(notes)
	if id := schema["id"]; id != nil && id.Type == kindString && (id.Computed || id.Required) {
		text, _ := o.attributes["id"].(string)
		r.ID = cmp.Or(text, noID)
	}
	return r, nil
}

func secretTexts(v value.Value) (texts []string) {
	if v.IsSecret() && v.Kind() == value.KindString {
		return []string{v.Text()}
	}
	for _, item := range v.Items() {
		texts = append(texts, secretTexts(item)...)
	}
	for _, key := range v.Keys() {
		texts = append(texts, secretTexts(v.Get(key))...)
	}
	return texts
}

func (o *Object) meta() string {
	text, _ := json.Marshal(struct { // Bytes and a number cannot fail.
		Private []byte `json:"private_state,omitempty"`
		Version uint64 `json:"schema_version,omitempty,string"`
	}{o.private, o.schemaVersion})
	return string(text)
}

// marks are the ways from a value to its sensitive parts. An index is written as a key.
type marks []value.Path

// below gives the marks of a part. The mark of a whole holds for each of its parts.
func (m marks) below(key string) (inner marks) {
	for _, path := range m {
		if len(path) == 0 || path[0].Key == key {
			inner = append(inner, path[min(1, len(path)):])
		}
	}
	return inner
}

// onWhole reports whether a mark ends at this value, or leads to a part that it does not have.
func (m marks) onWhole(raw any) bool {
	return slices.ContainsFunc(m, func(path value.Path) bool {
		if len(path) == 0 {
			return true
		}
		fields, _ := raw.(map[string]any)
		items, _ := raw.([]any)
		_, isField := fields[path[0].Key]
		index, err := strconv.Atoi(path[0].Key)
		return !isField && (err != nil || index < 0 || index >= len(items))
	})
}

// converted is one of Terraform's values in Pulumi's form.
type converted struct {
	input, output value.Value
	// delta leads back from output to Terraform's value. It is null where the two are alike.
	delta value.Value
}

func note(form string, fields map[string]value.Value) value.Value {
	maps.DeleteFunc(fields, func(_ string, field value.Value) bool { return field.Kind() == value.KindMap && field.Len() == 0 })
	return value.Map(map[string]value.Value{form: value.Map(fields)})
}

// verbatim is the delta that holds Terraform's value itself. The bridge makes it secret, whatever it holds.
func verbatim(raw any) value.Value {
	return value.Map(map[string]value.Value{"replace": value.Map(map[string]value.Value{"raw": value.From(raw)})}).Secret()
}

func convert(raw any, a *attribute, sensitive marks) converted {
	if len(sensitive) > 0 && (a.Type == kindDynamic || sensitive.onWhole(raw)) || a.Sensitive {
		c := convertPlain(raw, a, nil)
		if !c.output.IsNull() {
			c.input, c.output = c.input.Secret(), c.output.Secret()
		}
		return c
	}
	return convertPlain(raw, a, sensitive)
}

func convertPlain(raw any, a *attribute, sensitive marks) converted {
	alike := func(v value.Value) converted { return converted{input: v, output: v} }
	switch raw := raw.(type) {
	case nil:
		return converted{}
	case bool:
		if a.Type == kindBool {
			return alike(value.Bool(raw))
		}
	case string:
		if a.Type == kindString {
			return alike(value.String(raw))
		}
	case json.Number:
		if a.Type == kindInt || a.Type == kindFloat {
			c := alike(value.FromExact(raw))
			if c.output.Kind() == value.KindString {
				c.delta = note("num", nil)
			}
			return c
		}
	case []any:
		if a.isSingle() && len(raw) <= 1 {
			var c converted
			if len(raw) == 1 {
				c = convert(raw[0], a.element(), sensitive.below("0"))
			}
			if len(raw) == 1 && c.output.IsNull() {
				break
			}
			if c.delta.IsNull() {
				c.delta = value.Map(nil)
			}
			c.delta = value.Map(map[string]value.Value{"plu": value.Map(map[string]value.Value{"i": c.delta})})
			return c
		}
		if a.isList() && !a.isSingle() {
			return convertList(raw, a.element(), sensitive)
		}
	case map[string]any:
		switch inner, typed := raw["value"]; {
		case a.Type == kindDynamic && typed:
			return converted{input: value.FromExact(inner), output: value.FromExact(inner), delta: verbatim(raw)}
		case a.isObject():
			return convertObject(raw, a.Element.Resource, a.Element.Resource.key, sensitive)
		case a.Type == kindMap:
			return convertMap(raw, a.element(), sensitive)
		}
	}
	// What another version of the provider wrote and only the provider can upgrade.
	return converted{delta: verbatim(raw)}
}

func convertList(raw []any, element *attribute, sensitive marks) converted {
	inputs, outputs, deltas := make([]value.Value, len(raw)), make([]value.Value, len(raw)), map[string]value.Value{}
	for i, item := range raw {
		c := convert(item, element, sensitive.below(strconv.Itoa(i)))
		if inputs[i], outputs[i] = c.input, c.output; !c.delta.IsNull() {
			deltas[strconv.Itoa(i)] = c.delta
		}
	}
	return converted{value.List(inputs...), value.List(outputs...), note("arr", map[string]value.Value{"el": value.Map(deltas)})}
}

func convertMap(raw map[string]any, element *attribute, sensitive marks) converted {
	inputs, outputs, deltas := map[string]value.Value{}, map[string]value.Value{}, map[string]value.Value{}
	for key, field := range raw {
		c := convert(field, element, sensitive.below(key))
		if inputs[key], outputs[key] = c.input, c.output; !c.delta.IsNull() {
			deltas[key] = c.delta
		}
	}
	return converted{value.Map(inputs), value.Map(outputs), note("map", map[string]value.Value{"el": value.Map(deltas)})}
}

func convertObject(raw map[string]any, schema block, keyOf func(name string) string, sensitive marks) converted {
	inputs, outputs := map[string]value.Value{}, map[string]value.Value{}
	deltas, renamed := map[string]value.Value{}, map[string]value.Value{}
	for name, field := range raw {
		if field == nil {
			continue // A provider takes a missing attribute for null.
		}
		var c converted
		key := "?" + name // The key of an attribute that the provider has dropped must not be another's.
		if a := schema[name]; a == nil {
			c.delta = verbatim(field)
		} else {
			key, c = keyOf(name), convert(field, a, sensitive.below(name))
			if a.Required && !c.input.IsNull() || a.Optional && !isUnset(c.input) {
				inputs[key] = c.input
			}
		}
		if !c.output.IsNull() {
			outputs[key] = c.output
		}
		if !c.delta.IsNull() {
			deltas[key] = c.delta
		}
		if snakeCase(key) != name {
			renamed[key] = value.String(name)
		}
	}
	return converted{value.Map(inputs), value.Map(outputs), note("obj", map[string]value.Value{"ps": value.Map(deltas), "renamed": value.Map(renamed)})}
}

// isUnset tells what older providers store for an attribute that nobody has set.
func isUnset(v value.Value) bool {
	switch v.Kind() {
	case value.KindString:
		return v.Text() == ""
	case value.KindList, value.KindMap:
		return v.Len() == 0
	default:
		return v.IsNull()
	}
}
