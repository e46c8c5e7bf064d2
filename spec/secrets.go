package spec

import (
	"slices"
	"strings"
)

// maskSecrets hides from Line what the files give for secret params.
func (p *Platform) maskSecrets() {
	type param struct{ component, name string }
	secret := map[param]bool{}
	for _, c := range p.Components {
		for _, declared := range c.Params {
			if declared.Secret {
				secret[param{c.Name.Text, declared.Name.Text}] = true
				mask(declared.Schema.Get("default"))
			}
		}
	}
	for _, u := range p.Users {
		orders := slices.Clone(u.Orders)
		for _, stage := range u.Stages {
			orders = append(orders, stage.Orders...)
		}
		for _, order := range orders {
			for _, given := range order.Params {
				if secret[param{order.Component.Text, given.Text}] {
					mask(given.Value)
				}
			}
		}
	}
}

// mask leaves a value that is one expression, which says where a secret is kept and not what it is.
func mask(n *Node) {
	if n == nil {
		return
	}
	for _, item := range n.Items {
		mask(item)
	}
	for _, field := range n.Fields {
		mask(field.Value)
	}
	o := n.origin
	if o == nil || strings.HasPrefix(o.text, "${") && strings.Index(o.text, "}") == len(o.text)-1 {
		return
	}
	f := o.file
	if f.masked == nil {
		f.masked = slices.Clone(f.text)
	}
	o.walk(func(_, _, from, to int) {
		for at := from; at < min(to, len(f.masked)); at++ {
			f.masked[at] = '*'
		}
	})
}
