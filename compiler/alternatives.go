package compiler

import (
	"errors"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// Under anyOf and oneOf, the value itself says which schema it is to be read by. Stacks exist that were made
// before platc looked there, so a value that an alternative takes as it is must stay as it is:
//
//	{port: 80}        fits as written       unchanged; the alternative's defaults are implied, not filled in
//	{version: 1.10}   fits none as written  read by the first alternative that it can be converted to

// descent says where in a param's schema a value is met.
type descent struct {
	depth int
	// chosen means that it is inside an alternative, and tries counts those around it that are only being tried.
	chosen bool
	tries  int
	// converting is set if no alternative took the value as it was, and unsure if an unknown part leaves the choice open.
	converting, unsure bool
}

// mostTries bounds the work on a schema that refers to itself, where each level would try all that is below it again.
const mostTries = 5

// read gives a value as the param's schema means it.
func (p *param) read(v value.Value) value.Value {
	if v = p.fit(v, p.Schema, 0); !p.hasAlternatives {
		return v
	}
	return p.choose(v, p.Schema, descent{})
}

func (p *param) choose(v value.Value, schema *spec.Node, at descent) value.Value {
	if at.depth++; schema == nil || v.IsOpen() || v.Kind() == value.KindUnknown || at.depth > 8*deepestSchema {
		return v
	}
	schemas := p.applying(schema, "allOf")
	if v.Kind() == value.KindMap {
		v = p.imply(v, schemas, at)
	} else if at.converting && isScalar(v) {
		v = respell(v, typesIn(schemas))
	}
	v = v.Rebuilt(func(segment value.Segment, part value.Value) value.Value {
		if at.converting {
			part = part.Marked(v.Marks()) // as in fit
		}
		for _, inner := range partSchemas(schemas, segment) {
			part = p.choose(part, inner, at)
		}
		return part
	})
	for _, s := range schemas {
		for _, list := range []*spec.Node{s.Get("anyOf"), s.Get("oneOf")} {
			if list != nil {
				v = p.among(v, list.Items, at)
			}
		}
	}
	return v
}

// among reads a value by the first alternative that takes it.
func (p *param) among(v value.Value, alternatives []*spec.Node, at descent) value.Value {
	fitting := slices.DeleteFunc(slices.Clone(alternatives), func(a *spec.Node) bool { return !p.mayTake(a, v) })
	at.chosen, at.converting = true, false
	if len(fitting) == 1 || len(fitting) > 1 && v.Known() {
		return p.choose(v, fitting[0], at)
	}
	if at.tries++; at.tries > mostTries {
		return v
	}
	if len(fitting) > 1 {
		at.unsure = true
		for _, a := range fitting {
			v = p.choose(v, a, at)
		}
		return v
	}
	at.converting = true
	for _, a := range alternatives {
		if converted := p.choose(v, a, at); p.mayTake(a, converted) {
			return converted
		}
	}
	return v
}

// imply gives an object the defaults of the fields that it lacks. One that is required is filled in, or nothing would fit.
func (p *param) imply(object value.Value, schemas []*spec.Node, at descent) value.Value {
	defaults := map[string]value.Value{}
	if at.chosen {
		defaults = p.fillDefaults(maps.Collect(object.Unordered()), schemas[0], 0)
	}
	var required []string
	for _, s := range schemas {
		for _, name := range s.Get("required").Data().Items() {
			required = append(required, name.Text())
		}
		for _, field := range propertiesOf(s) {
			if _, has := defaults[field.Text]; !has {
				if holder := p.withDefault(field.Value); holder != nil {
					defaults[field.Text] = p.defaults[holder]
				}
			}
		}
	}
	filled := map[string]value.Value{}
	for name, fallback := range defaults {
		if _, given := object.Field(name); given {
			delete(defaults, name)
			continue
		}
		for _, inner := range partSchemas(schemas, value.Segment{Key: name}) {
			fallback = p.fit(fallback, inner, at.depth)
		}
		if at.unsure {
			fallback = value.Unknown()
		}
		if defaults[name] = fallback; at.converting && slices.Contains(required, name) {
			filled[name] = fallback
		}
	}
	if len(filled) > 0 {
		object = object.WithFields(filled)
	}
	return object.Implying(defaults)
}

// withDefault is the first schema that has a default, among this one and those that it takes in.
func (p *param) withDefault(schema *spec.Node) *spec.Node {
	for _, s := range p.applying(schema, "allOf", "anyOf", "oneOf") {
		if _, ok := p.defaults[s]; ok {
			return s
		}
	}
	return nil
}

func (p *param) noAlternativeTakes(schema *spec.Node, v value.Value) bool {
	return slices.ContainsFunc([]*spec.Node{schema.Get("anyOf"), schema.Get("oneOf")}, func(list *spec.Node) bool {
		return list != nil && !slices.ContainsFunc(list.Items, func(a *spec.Node) bool { return p.mayTake(a, v) })
	})
}

// mayTake reports whether an alternative takes the value, or may once the value is known in all its parts.
func (p *param) mayTake(alternative *spec.Node, v value.Value) bool {
	validator := p.inner[alternative]
	return validator != nil && !slices.ContainsFunc(p.faults(validator, alternative, v), func(fault *jsonschema.ValidationError) bool {
		part, _ := v.At(pathIn(v, fault.InstanceLocation))
		switch fault.ErrorKind.(type) {
		case *kind.Required, *kind.AdditionalProperties, *kind.Type:
			return !keysUnknown(part)
		}
		return part.Known()
	})
}

// faults are the separate things that the validator of a schema finds wrong. A field that may be null is not among
// them for being null, which `type` alone cannot say of one that has a $ref or alternatives.
func (p *param) faults(validator *jsonschema.Schema, schema *spec.Node, v value.Value) []*jsonschema.ValidationError {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](validator.Validate(v.Revealed()))
	if !ok {
		return nil
	}
	return slices.DeleteFunc(causes(invalid), func(fault *jsonschema.ValidationError) bool {
		if len(p.nullable) == 0 {
			return false
		}
		path, schemas := pathIn(v, fault.InstanceLocation), p.applying(schema, "allOf")
		if part, _ := v.At(path); !part.IsNull() {
			return false
		}
		for _, segment := range path {
			outer := partSchemas(schemas, segment)
			schemas = nil
			for _, s := range outer {
				schemas = append(schemas, p.applying(s, "allOf")...)
			}
		}
		return slices.ContainsFunc(schemas, func(s *spec.Node) bool { return p.nullable[s] })
	})
}

// partSchemas are what the schemas say of one item or field.
func partSchemas(schemas []*spec.Node, at value.Segment) (found []*spec.Node) {
	for _, s := range schemas {
		inner := itemSchema(s, at.Index)
		if !at.IsIndex {
			inner = fieldSchema(s, at.Key)
		}
		if inner != nil {
			found = append(found, inner)
		}
	}
	return found
}

func propertiesOf(schema *spec.Node) []spec.Field {
	if properties := schema.Get("properties"); properties != nil {
		return properties.Fields
	}
	return nil
}

func typesIn(schemas []*spec.Node) (types []string) {
	for _, s := range schemas {
		types = append(types, typesOf(s)...)
	}
	return types
}
