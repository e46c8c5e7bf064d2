package workspace

import "slices"

// PolicyNames are the names of the platform's policies, and of the components'. Some may repeat.
func (w *Workspace) PolicyNames() (names []string) {
	policies := slices.Clone(w.Platform.Policies)
	for _, c := range w.Platform.Components {
		policies = append(policies, c.Policies...)
	}
	for _, policy := range policies {
		names = append(names, policy.Name.Text)
	}
	return names
}

// ComponentNames are the names in the catalog, and those under which users have ordered components. Some may repeat.
func (w *Workspace) ComponentNames() (names []string) {
	for _, c := range w.Platform.Components {
		names = append(names, c.Name.Text)
	}
	for _, user := range w.Platform.Users {
		orders := user.Orders
		for _, stage := range user.Stages {
			orders = slices.Concat(orders, stage.Orders)
		}
		for _, order := range orders {
			names = append(names, order.Name.Text)
		}
	}
	return names
}
