package workspace

import (
	"slices"

	"github.com/platc/platc/spec"
)

// PolicyNames are the names of the platform's policies, and of the components'. Some may repeat.
func (w *Workspace) PolicyNames() (names []string) {
	policies := slices.Clone(w.Platform.Policies)
	for _, c := range w.Versions() {
		policies = append(policies, c.Policies...)
	}
	for _, policy := range policies {
		names = append(names, policy.Name.Text)
	}
	return names
}

// ComponentNames are the names in the catalog, and those under which components are ordered. Some may repeat.
func (w *Workspace) ComponentNames() (names []string) {
	orders := slices.Clone(w.Platform.Orders)
	for _, c := range w.Versions() {
		names, orders = append(names, c.Name.Text), append(orders, c.Orders...)
	}
	for _, user := range w.Platform.Users {
		orders = append(orders, user.Orders...)
		for _, stage := range user.Stages {
			orders = append(orders, stage.Orders...)
		}
	}
	for _, order := range orders {
		names = append(names, order.Name.Text)
	}
	return names
}

// Versions lists every version of every component.
func (w *Workspace) Versions() (all []*spec.Component) {
	for _, c := range w.Platform.Components {
		all = append(all, c.EveryVersion()...)
	}
	return all
}
