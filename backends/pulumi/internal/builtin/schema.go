package builtin

import (
	"context"
	"encoding/json"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"

	"github.com/platc/platc/internal/model/shape"
)

// GetSchema says in Pulumi's form what shape.Builtin says, and adds the barrier.
func (*provider) GetSchema(context.Context, plugin.GetSchemaRequest) (plugin.GetSchemaResponse, error) {
	recorded := &shape.Type{Fields: map[string]*shape.Type{"target": nil, "pause": nil}}
	lookup := shape.Builtin().Functions[shape.CommandLookupToken]
	spec := schema.PackageSpec{
		Name:      Package,
		Resources: map[string]schema.ResourceSpec{BarrierType: resourceSpec(recorded, recorded)},
		Functions: map[string]schema.FunctionSpec{
			lookup.Token: {Inputs: new(objectSpec(lookup.Inputs)), Outputs: new(objectSpec(lookup.Outputs))},
		},
	}
	for token, described := range shape.Builtin().Resources {
		spec.Resources[token] = resourceSpec(described.Inputs, described.Outputs)
	}
	text, err := json.Marshal(spec)
	return plugin.GetSchemaResponse{Schema: text}, err
}

func resourceSpec(inputs, outputs *shape.Type) schema.ResourceSpec {
	return schema.ResourceSpec{
		ObjectTypeSpec:  objectSpec(outputs),
		InputProperties: objectSpec(inputs).Properties,
		RequiredInputs:  inputs.Required,
	}
}

func objectSpec(object *shape.Type) schema.ObjectTypeSpec {
	spec := schema.ObjectTypeSpec{Type: "object", Required: object.Required, Properties: map[string]schema.PropertySpec{}}
	for name, field := range object.Fields {
		spec.Properties[name] = schema.PropertySpec{TypeSpec: typeSpec(field)}
	}
	return spec
}

func typeSpec(t *shape.Type) schema.TypeSpec {
	switch {
	case t == nil || t.Kind == shape.Any:
		return schema.TypeSpec{Ref: "pulumi.json#/Any"}
	case t.Kind == shape.List:
		return schema.TypeSpec{Type: "array", Items: new(typeSpec(t.Elem))}
	case t.Kind == shape.Map:
		return schema.TypeSpec{Type: "object", AdditionalProperties: new(typeSpec(t.Elem))}
	case t.Kind == shape.Union:
		var union schema.TypeSpec
		for _, option := range t.Options {
			union.OneOf = append(union.OneOf, typeSpec(option))
		}
		return union
	}
	return schema.TypeSpec{Type: string(t.Kind)}
}
