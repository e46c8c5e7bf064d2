package change

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
)

// Scope is what --only, --except, --replace and --forget ask of one stack's plan. The zero Scope asks nothing.
type Scope struct {
	// Chosen are the components to apply. It is nil where that is all of them.
	Chosen map[string]bool
	// Replace and Forget are addresses as the user wrote them.
	Replace, Forget []string
	// Among is nil in the first round of an apply. In a later one it has the objects that Replace named in the first,
	// so that their successors are not replaced in turn.
	Among map[string]bool
}

// Partial reports whether any component is left out.
func (s Scope) Partial() bool { return s.Chosen != nil }

// Omits reports whether the address is in a component that is left out. So is an object in no component,
// which another program has made. What platform.yaml declares is not.
func (s Scope) Omits(a addr.Address) bool {
	return s.Partial() && !s.Chosen[a.Component] && (a.Component != "" || a.Kind == addr.Resource && a.Name != "")
}

// OmitsComponent is Omits for the name of a component.
func (s Scope) OmitsComponent(name string) bool { return s.Omits(addr.Address{Component: name}) }

// ComponentOf gives the component of an address that is only text.
func ComponentOf(address string) string {
	component, _, _ := strings.Cut(address, ".")
	return component
}

// Names reports whether any of the texts names an object: by its own address, or by that of the instance,
// the resource, an include or the component that has it.
func Names(texts []string, address string, owner addr.Address) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		component, include, _ := strings.Cut(text, ".")
		inInclude := include != "" && owner.IsIncluded() && owner.Within(addr.Address{Component: component, Name: include, Kind: addr.Whole})
		return inInclude || text != "" && (text == address || text == owner.Component || text == owner.String() || text == owner.Node().String())
	})
}
