package projection

import (
	"maps"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Rendered is one instance of a resource, or a resource whose instances are not known yet. It holds no secret.
type Rendered struct {
	Address string `json:"address"`
	Type    string `json:"type"`
	// Properties is null for a resource that is deferred, which then has WaitsFor.
	Properties value.Value `json:"properties"`
	WaitsFor   []string    `json:"waitsFor,omitempty"`
	// Unchecked means that its schema could not be had. Only that says which properties are secret, so all are masked.
	Unchecked bool `json:"unchecked,omitempty"`
}

// Render lists the resources in a component, or for the zero Address all, sorted by address.
func (p *Projection) Render(component addr.Address) []Rendered {
	rendered, mask := []Rendered{}, p.Masker()
	for _, node := range slices.SortedFunc(maps.Keys(p.Program.Resources), addr.Compare) {
		if component != (addr.Address{}) && !node.Within(component) {
			continue
		}
		declared := p.Program.Resources[node]
		r := Rendered{Address: node.String(), Type: shape.ShortToken(declared.Token)}
		if sources, deferred := p.Undecided[node]; deferred {
			for _, source := range sources {
				r.WaitsFor = append(r.WaitsFor, source.String())
			}
			rendered = append(rendered, r)
		}
		for _, instance := range p.Instances[node] {
			provider, properties := p.Program.Providers[declared.Provider], instance.Properties
			if r.Unchecked = provider != nil && provider.Unchecked; r.Unchecked {
				properties = properties.Rewritten(func(part value.Value) value.Value {
					return part.Marked(value.Marks{Secret: part.Text() != "" && part.Len() == 0})
				})
			}
			r.Address, r.Properties = instance.Address.String(), mask(properties)
			rendered = append(rendered, r)
		}
	}
	return rendered
}

// Masker gives a function that makes plain data of a value, without its secrets and without text that repeats one of the stack's.
func (p *Projection) Masker() func(value.Value) value.Value {
	var secrets redact.Filter
	secrets.Add(p.Values.Secrets()...)
	return func(v value.Value) value.Value {
		return value.From(v.Masked()).Rewritten(func(part value.Value) value.Value {
			if text := secrets.Text(part.Text()); text != part.Text() && part.Kind() != value.KindBool && part.Text() != value.SecretText {
				return value.String(text)
			}
			return part
		})
	}
}
