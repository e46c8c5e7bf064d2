package compiler

import "slices"

// Required reports whether an order of a catalog component must give this param.
func (c *Catalog) Required(component, name string) bool {
	d := c.definitions[component]
	return d != nil && slices.ContainsFunc(d.params, func(p *param) bool { return p.Name.Text == name && p.required() })
}
