package packages

import (
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/shape"
)

// These types read the part of Pulumi's package schema that describes values.
// Pulumi's own would also hold the documentation, which is most of a schema.

type packageSpec struct {
	Name, Version string
	Config        struct{ Variables map[string]*typeSpec }
	Provider      resourceSpec
	Types         map[string]*typeSpec
	Resources     map[string]resourceSpec
	Functions     map[string]functionSpec
}

type resourceSpec struct {
	Properties, InputProperties map[string]*typeSpec
	RequiredInputs              []string
	IsComponent                 bool
	Aliases                     []struct{ Type string }
	Methods                     map[string]string
	DeprecationMessage          string
	// An overlay lives in the language SDKs. The plugin does not know it.
	IsOverlay bool
}

type functionSpec struct {
	Inputs, Outputs    typeSpec
	IsOverlay          bool
	DeprecationMessage string
}

// typeSpec is a property, a named type, or the type of an element.
type typeSpec struct {
	Type                        string
	Ref                         string `json:"$ref"`
	Items, AdditionalProperties *typeSpec
	OneOf                       []*typeSpec
	Properties                  map[string]*typeSpec
	Required                    []string
	Enum                        []struct{ Value any }
	Const, Default              any
	DefaultInfo                 struct{ Environment []string }
	Secret                      bool
	DeprecationMessage          string
}

// convert describes everything in a schema. The result is not linked.
func convert(schema []byte) (*shape.Package, error) {
	var spec packageSpec
	if err := json.Unmarshal(schema, &spec); err != nil {
		return nil, err
	}
	if spec.Name == "" {
		return nil, errors.New("what it sent names no package")
	}
	pkg := &shape.Package{
		Name: spec.Name, Version: spec.Version, Config: spec.config(),
		Resources: map[string]*shape.Resource{}, Functions: map[string]*shape.Function{}, Types: map[string]*shape.Type{},
	}
	for token, named := range spec.Types {
		pkg.Types[token] = named.shape()
	}
	for token, r := range spec.Resources {
		if !r.IsOverlay {
			pkg.Resources[token] = &shape.Resource{Token: token, Packaged: r.IsComponent, Methods: spec.methods(r), Deprecated: deprecation(r.DeprecationMessage),
				Inputs: object(r.InputProperties, r.RequiredInputs), Outputs: object(r.Properties, nil)}
		}
	}
	spec.linkAliases(pkg)
	for token, f := range spec.Functions {
		if _, method := f.Inputs.Properties["__self__"]; !method && !f.IsOverlay {
			pkg.Functions[token] = &shape.Function{Token: token, Deprecated: deprecation(f.DeprecationMessage),
				Inputs: object(f.Inputs.Properties, f.Inputs.Required), Outputs: object(f.Outputs.Properties, nil)}
		}
	}
	pkg.ResourceNames, pkg.FunctionNames = pkg.ResourceTokens(), pkg.FunctionTokens()
	return pkg, nil
}

// methods describes those of a resource. Each is a function that takes the resource as __self__.
func (p *packageSpec) methods(owner resourceSpec) map[string]*shape.Function {
	methods := map[string]*shape.Function{}
	for name, token := range owner.Methods {
		if f, ok := p.Functions[token]; ok && !f.IsOverlay {
			inputs := maps.Clone(f.Inputs.Properties)
			delete(inputs, "__self__")
			methods[name] = &shape.Function{Token: token, Deprecated: deprecation(f.DeprecationMessage),
				Inputs: object(inputs, f.Inputs.Required), Outputs: object(f.Outputs.Properties, nil)}
		}
	}
	return methods
}

// linkAliases makes each alias hold both ways, so that a spec may go from either type to the other.
func (p *packageSpec) linkAliases(pkg *shape.Package) {
	link := func(token, alias string) {
		if r := pkg.Resources[token]; r != nil && alias != "" && alias != token {
			r.Aliases = slices.Compact(slices.Sorted(slices.Values(append(r.Aliases, alias))))
		}
	}
	for token, r := range p.Resources {
		for _, alias := range r.Aliases {
			link(token, alias.Type)
			link(alias.Type, token)
		}
	}
}

// config joins the two places where a schema describes a provider's settings.
// A setting is secret if either says so.
func (p *packageSpec) config() *shape.Type {
	fields := p.Provider.InputProperties
	if fields == nil {
		fields = map[string]*typeSpec{}
	}
	for name, variable := range p.Config.Variables {
		if input := fields[name]; input == nil {
			fields[name] = variable
		} else if variable != nil && variable.Secret {
			input.Secret = true
		}
	}
	config := object(fields, p.Provider.RequiredInputs)
	for name, field := range config.Fields {
		if field != nil && field.Kind == shape.String && credential.MatchString(name) {
			field.Secret = true
		}
	}
	return config
}

// credential catches settings that schemas fail to mark, such as the secretKey
// of Terraform's AWS provider, which would be stored in state as plain text.
var credential = regexp.MustCompile(`(?i)(password|passphrase|secret|token|kubeconfig|(secret|private|client|api)key)$`)

// object does not require what the environment can supply. A required field with
// a constant or a plain default stays in the list, which is how shape knows to
// fill it in.
func object(properties map[string]*typeSpec, required []string) *shape.Type {
	t := &shape.Type{Kind: shape.Object}
	if len(properties) > 0 {
		t.Fields = make(map[string]*shape.Type, len(properties))
	}
	for name, property := range properties {
		t.Fields[name] = property.shape()
	}
	for _, name := range required {
		if property := properties[name]; property != nil && len(property.DefaultInfo.Environment) == 0 {
			t.Required = append(t.Required, name)
		}
	}
	slices.Sort(t.Required)
	return t
}

func (s *typeSpec) shape() *shape.Type {
	if s == nil {
		return nil
	}
	t := s.structure()
	t.Const, t.Default, t.Secret = s.Const, s.Default, s.Secret
	t.Environment, t.Deprecated = s.DefaultInfo.Environment, deprecation(s.DeprecationMessage)
	for _, member := range s.Enum {
		t.Enum = append(t.Enum, member.Value)
	}
	return t
}

// deprecation is a message on one line. The bridge has only the word itself for most of Terraform's attributes.
func deprecation(message string) string {
	if message == "Deprecated" {
		return "see the provider's documentation for what takes its place"
	}
	return strings.Join(strings.Fields(message), " ")
}

// structure looks at `type` last: beside $ref or oneOf it is only a fallback
// for languages without unions.
func (s *typeSpec) structure() *shape.Type {
	switch {
	case s.Ref != "":
		return reference(s.Ref)
	case len(s.OneOf) > 0:
		union := &shape.Type{Kind: shape.Union}
		for _, option := range s.OneOf {
			union.Options = append(union.Options, option.shape())
		}
		return union
	case len(s.Properties) > 0:
		return object(s.Properties, s.Required)
	case s.Type == "object":
		return &shape.Type{Kind: shape.Map, Elem: s.AdditionalProperties.shape()}
	case s.Type == "array":
		return &shape.Type{Kind: shape.List, Elem: s.Items.shape()}
	}
	return &shape.Type{Kind: scalars[s.Type]}
}

var scalars = map[string]shape.Kind{
	"string": shape.String, "boolean": shape.Boolean, "integer": shape.Integer, "number": shape.Number,
}

// reference takes another package's types, assets and archives for any value.
func reference(ref string) *shape.Type {
	document, pointer, _ := strings.Cut(ref, "#")
	if pointer == "/provider" || strings.HasPrefix(pointer, "/resources/") {
		return &shape.Type{Kind: shape.Reference}
	}
	if document == "pulumi.json" && (pointer == "/Asset" || pointer == "/Archive") {
		return &shape.Type{Wants: strings.ToLower(pointer[1:])}
	}
	if escaped, ok := strings.CutPrefix(pointer, "/types/"); ok && document == "" {
		if name, err := url.PathUnescape(escaped); err == nil {
			return &shape.Type{Ref: name}
		}
	}
	return &shape.Type{}
}
