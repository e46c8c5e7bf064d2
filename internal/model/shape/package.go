// Package shape holds what a provider's schema says, in a neutral form, and fits values to it.
package shape

import (
	"encoding/json"
	"maps"
	"slices"
)

// Source finds the schema of a package.
type Source interface {
	Load(Request) (*Package, error)
}

// Request names a package, and the resource and function tokens that must be described in full.
type Request struct {
	Name, Version, Terraform string
	Plugin                   *Plugin
	Tokens                   []string
}

// Package is one provider's schema. Whoever builds one by hand calls Link; after that it is read-only.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Parameter is what makes the package's plugin serve it, if it was made from parameters.
	Parameter []byte `json:"parameter,omitempty"`
	Config    *Type  `json:"config,omitempty"`
	// Resources and Functions are those described in full, by full token.
	Resources map[string]*Resource `json:"resources,omitempty"`
	Functions map[string]*Function `json:"functions,omitempty"`
	// Types are the named types that Type.Ref refers to.
	Types map[string]*Type `json:"types,omitempty"`
	// ResourceNames and FunctionNames are further full tokens, which need not be described.
	ResourceNames []string `json:"resourceNames,omitempty"`
	FunctionNames []string `json:"functionNames,omitempty"`
}

// Resource is a resource type. Outputs need not list id, which every resource but a packaged one has.
type Resource struct {
	Token string `json:"token"`
	// Packaged marks a component, whose children the package registers.
	Packaged bool  `json:"packaged,omitempty"`
	Inputs   *Type `json:"inputs,omitempty"`
	Outputs  *Type `json:"outputs,omitempty"`
	// Aliases are the other tokens of the same kind of object, whichever of the two names the other in the schema.
	Aliases []string `json:"aliases,omitempty"`
	// Methods are by name. Their inputs leave out the resource itself.
	Methods map[string]*Function `json:"methods,omitempty"`
	// Deprecated is the schema's message, if it has one.
	Deprecated string `json:"deprecated,omitempty"`
}

// Function is a provider's function.
type Function struct {
	Token   string `json:"token"`
	Inputs  *Type  `json:"inputs,omitempty"`
	Outputs *Type  `json:"outputs,omitempty"`
	// Deprecated is the schema's message, if it has one.
	Deprecated string `json:"deprecated,omitempty"`
}

// Resource finds a described resource type by its short or full token.
func (p *Package) Resource(token string) (*Resource, bool) {
	if p == nil {
		return nil, false
	}
	return find(p.Resources, token)
}

// Function finds a described function by its short or full token.
func (p *Package) Function(token string) (*Function, bool) {
	if p == nil {
		return nil, false
	}
	return find(p.Functions, token)
}

// ResourceTokens are the full tokens of all resource types, described or not, sorted.
func (p *Package) ResourceTokens() []string {
	if p == nil {
		return nil
	}
	return allTokens(p.Resources, p.ResourceNames)
}

// FunctionTokens are the full tokens of all functions, described or not, sorted.
func (p *Package) FunctionTokens() []string {
	if p == nil {
		return nil
	}
	return allTokens(p.Functions, p.FunctionNames)
}

func allTokens[T any](described map[string]T, names []string) []string {
	all := slices.AppendSeq(slices.Clone(names), maps.Keys(described))
	slices.Sort(all)
	return slices.Compact(all)
}

// Link ties every Type.Ref to its named type. A name that is missing, or that only leads to other names, means any.
func (p *Package) Link() {
	p.link(p.Config)
	for _, resource := range p.Resources {
		if resource != nil {
			p.link(resource.Inputs)
			p.link(resource.Outputs)
			p.linkFunctions(resource.Methods)
		}
	}
	p.linkFunctions(p.Functions)
	for _, named := range p.Types {
		p.link(named)
	}
	for _, resource := range p.Resources {
		if resource != nil && resource.Inputs != nil {
			resource.Inputs.defaulted = resource.Inputs.findDefaults(map[*Type]bool{})
		}
	}
}

func (p *Package) linkFunctions(functions map[string]*Function) {
	for _, function := range functions {
		if function != nil {
			p.link(function.Inputs)
			p.link(function.Outputs)
		}
	}
}

func (p *Package) link(t *Type) {
	if t == nil {
		return
	}
	if t.Ref != "" {
		t.named = p.definition(t.Ref)
	}
	p.link(t.Elem)
	for _, field := range t.Fields {
		p.link(field)
	}
	for _, option := range t.Options {
		p.link(option)
	}
}

func (p *Package) definition(name string) *Type {
	for range len(p.Types) {
		t := p.Types[name]
		if t == nil || t.Ref == "" {
			return t
		}
		name = t.Ref
	}
	return nil
}

// UnmarshalJSON decodes and links.
func (p *Package) UnmarshalJSON(data []byte) error {
	type unlinked Package
	if err := json.Unmarshal(data, (*unlinked)(p)); err != nil {
		return err
	}
	p.Link()
	return nil
}
