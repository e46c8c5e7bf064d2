package spec

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

func (r *reader) component(f Field) *Component {
	o := r.definition(f, "a component", "give it `resources`; to keep it without any, write `resources: {}`")
	defer o.close()
	var includes []*Include
	c := &Component{
		Name:         f.Name,
		Description:  r.prose(o.take("description")),
		Requires:     r.literals(o.take("requires")),
		AllowedUsers: r.allowedUsers(o.take("allowedUsers")),
		Orders:       r.conditionalOrders(o.take("orders")),
		Params:       each(r.named(o.take("params"), "param"), r.param),
		Locals:       r.named(o.take("locals"), "local"),
		Lookups:      each(r.named(o.take("lookups"), "lookup"), r.lookup),
		Providers:    each(r.named(o.take("providers"), "provider"), r.provider),
		Resources:    r.resources(o.take("resources"), &includes),
		Outputs:      each(r.named(o.take("outputs"), "output"), r.output),
		Patches:      r.patches(o.take("patches")),
		Policies:     r.policies(o.take("policies"), false),
		Deprecated:   o.deprecation(),
		DependsOn:    r.literals(o.take("dependsOn")),
		Wait:         r.wait(o.take("wait")),
	}
	c.Includes = includes
	return c
}

func (r *reader) allowedUsers(f Field) []Name {
	if f.Value == nil {
		return nil
	}
	// Deleting the last name must not open the component to everyone.
	if f.Value.isNull() {
		r.wrong(f, "a list", "write `allowedUsers: []` for nobody, or leave it out for everyone")
	}
	return append([]Name{}, r.literals(f)...)
}

func (r *reader) output(f Field) *Output {
	if f.Value.Get("value") == nil {
		return &Output{Name: f.Name, Value: f.Value}
	}
	o := r.object(f, "an output with `value`")
	o.hint = "to give a map that has a key `value`, put the whole map under `value`; "
	defer o.close()
	return &Output{
		Name:        f.Name,
		Value:       o.take("value").Value,
		Description: r.prose(o.take("description")),
		Public:      r.flag(o.take("public")),
		Deprecated:  o.deprecation(),
		DependsOn:   r.literals(o.take("dependsOn")),
	}
}

func (r *reader) param(f Field) *Param {
	param := &Param{Name: f.Name, Schema: &Node{Kind: Map, At: f.At}}
	switch {
	case f.Value.isNull():
	case f.Value.Kind != Map:
		r.wrong(f, "a JSON Schema", "write it like `{type: integer, default: 2}`")
	default:
		param.Schema.At = f.Value.At
		for _, field := range f.Value.Fields {
			if field.Text == "secret" {
				param.Secret = r.flag(field)
			} else {
				param.Schema.Fields = append(param.Schema.Fields, field)
			}
		}
		r.checkKeywords(param.Schema)
	}
	return param
}

// The keywords of JSON Schema, by what they hold.
var (
	schemaKeywords = strings.Fields(`items prefixItems contains unevaluatedItems additionalProperties propertyNames
		unevaluatedProperties allOf anyOf oneOf not if then else contentSchema`)
	schemaMapKeywords = strings.Fields(`properties patternProperties dependentSchemas $defs definitions`)
	keywords          = slices.Concat(schemaKeywords, schemaMapKeywords, strings.Fields(`type default description title
		enum const examples deprecated readOnly writeOnly minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
		minLength maxLength pattern format contentEncoding contentMediaType minItems maxItems uniqueItems minContains
		maxContains required dependentRequired minProperties maxProperties $ref $schema $id $anchor $comment
		nullable example externalDocs`))
)

// formats are those that the validator enforces, and then OpenAPI's. It lets any other pass.
var formats = strings.Fields(`date date-time duration email hostname ipv4 ipv6 iri iri-reference json-pointer period regex
	relative-json-pointer semver time uri uri-reference uri-template uuid
	int32 int64 uint32 uint64 float double byte binary password int-or-string`)

// checkKeywords refuses unknown keywords, which JSON Schema would ignore along with the rule meant.
func (r *reader) checkKeywords(schema *Node) {
	for _, item := range schema.Items {
		r.checkKeywords(item)
	}
	for _, field := range schema.Fields {
		switch {
		case slices.Contains(schemaKeywords, field.Text):
			r.checkKeywords(field.Value)
		case slices.Contains(schemaMapKeywords, field.Text):
			for _, inner := range field.Value.Fields {
				r.checkKeywords(inner.Value)
			}
		case field.Text == "format" && !slices.Contains(formats, field.Value.Value.Text()):
			r.report(diag.Errorf(field.Value.At, codeBadValue, "there is no format %s, so nothing would be enforced", quote(field.Value.Value.Text())).
				Helpf("write a `pattern`, or use one of %s", strings.Join(formats, ", ")))
		case strings.HasPrefix(field.Text, "x-"): // for other tools
		case field.Text == "nullable" && field.Value.Value.Kind() != value.KindBool:
			r.wrong(field, "true or false", "write `nullable: true` to allow null")
		case field.Text == "deprecated":
			r.checkDeprecated(field)
		case field.Text == "secret":
			r.report(diag.Errorf(field.At, codeUnknownKey, "part of a param cannot be `secret` by itself").
				Helpf("mark the whole param secret, or make this part a param of its own"))
		case !slices.Contains(keywords, field.Text):
			d := diag.Errorf(field.At, codeUnknownKey, "a param's schema has no keyword %s", quote(field.Text)).
				Helpf("use JSON Schema's, such as type, default, description, enum and minimum; an object's fields go under `properties`")
			if keyword, ok := diag.Closest(field.Text, append(slices.Clip(keywords), "secret")); ok {
				d = d.Helpf("did you mean `%s`?", keyword)
			}
			r.report(d)
		}
	}
}
