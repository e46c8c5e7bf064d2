package cli

import (
	"cmp"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/explain"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// bundledIn finds the edit's component where a bundle or the platform orders it, in the first stack that has it so.
func bundledIn(w *workspace.Workspace, edit spec.OrderEdit) (stack string, found *compiler.Component) {
	name := cmp.Or(edit.Name, edit.Component)
	for _, s := range w.Stacks() {
		if s.User != edit.User || edit.Stage != "" && s.Stage != edit.Stage {
			continue
		}
		for _, c := range w.Catalog.Components(s) {
			if c.Name == name && len(c.OrderedBy) > 0 {
				return s.String(), c
			}
		}
	}
	return "", nil
}

// fitToBundles tells an edit what the user's file does not show: that others order the component, and of what kind it is.
func (a *app) fitToBundles(w *workspace.Workspace, edit *spec.OrderEdit) error {
	stack, c := bundledIn(w, *edit)
	if c == nil {
		return nil
	}
	if !edit.Remove {
		if edit.Component == c.Name {
			edit.Component, edit.Name = c.Kind, c.Name
		}
		return nil
	}
	imposed := slices.ContainsFunc(c.OrderedBy, func(by compiler.Orderer) bool { return by.Imposed })
	if edit.Bundled = !imposed; lists(w.User(edit.User), c.Name, edit.Stage) || edit.Bundled && edit.Stage != "" {
		return nil
	}
	d := diag.Errorf(c.OrderedBy[0].At, "cannot-edit", "%s has %s because it is ordered by %s", stack, c.Name, explain.Orderers(c))
	if imposed {
		return diag.List{d.Helpf("a user cannot leave out what the platform orders")}
	}
	return diag.List{d.Helpf("remove that, or leave %s out of one stage: %s", c.Name, shellWords(append(a.invocation("order"), stack, c.Name, "--remove")...))}
}

// lists reports whether the user's file orders the name for a stage, or with none for any stage.
func lists(user *spec.User, name, stage string) bool {
	orders := user.Orders
	for _, s := range user.Stages {
		if stage == "" || s.Name.Text == stage {
			orders = slices.Concat(orders, s.Orders)
		}
	}
	return slices.ContainsFunc(orders, func(o *spec.Order) bool { return o.Name.Text == name })
}

// warnOfBundles says where a component stays although the user's file no longer lists it.
func (a *app) warnOfBundles(w *workspace.Workspace, edit spec.OrderEdit) {
	if stack, c := bundledIn(w, edit); c != nil {
		a.warn("%s: %s keeps %s, since it is ordered by %s", c.OrderedBy[0].At, stack, c.Name, explain.Orderers(c))
	}
}
