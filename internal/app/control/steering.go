package control

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

// steering is what the saved plan was made with, which the new plan needs too. The request may repeat it.
func (saved *Saved) steering(r Request) (plan.Steering, error) {
	alike := func(a, b plan.Steering) bool { return reflect.DeepEqual(plan.Flags(a), plan.Flags(b)) }
	found := r.Steering
	for _, s := range saved.Plan.Stacks {
		switch found = s.Steering; {
		case !alike(found, saved.Plan.Stacks[0].Steering):
			return found, Usagef("%s joins plans that differ in --only, --except, --replace or --forget; apply them apart", saved.Name)
		case len(plan.Flags(r.Steering)) > 0 && !alike(found, r.Steering):
			return found, Usagef("%s was not planned with this --only, --except, --replace and --forget; plan again with them, or leave them out", saved.Name)
		}
	}
	return found, nil
}

// explainMistakes is for whoever hoped to get round a mistake by leaving its component out.
func (r Request) explainMistakes(err error) error {
	if _, mistakes := errors.AsType[diag.List](err); !mistakes || len(r.Only)+len(r.Except) == 0 {
		return err
	}
	return errors.Join(err, errors.New("--only and --except still read what they leave out, to learn what depends on it and what is secret\n"+
		"help: if an edit has broken such a component, put its file back as it was last applied; `platc status` shows that commit"))
}

// checkSteering rejects a component that no stack of the run has: a slip in --except would apply just what was to be
// left alone. Where the run is only a part of what was asked for, any stack may have it.
func (r Request) checkSteering(ctx context.Context, run *fleet.Run, part bool) error {
	stacks := fleet.StacksOf(run.Members())
	if part {
		stacks = append(stacks, run.Workspace.Stacks()...)
	}
	ordered := func(name string) bool {
		return slices.ContainsFunc(stacks, func(s addr.Stack) bool {
			program, _ := run.Workspace.Bind(s)
			return program != nil && slices.ContainsFunc(program.Components, func(c *compiler.Component) bool { return c.Name == name })
		})
	}
	for _, flag := range plan.Flags(r.Steering) {
		if r.Destroy && flag.Name != "--forget" {
			return Usagef("%s does not go with a destroy; to remove some components, take them out of the order and apply", flag.Name)
		}
		known := run.Workspace.ComponentNames()
		for _, text := range flag.Values {
			name := change.ComponentOf(text)
			switch {
			case name != text && (flag.Name == "--only" || flag.Name == "--except"):
				return Usagef("%s takes whole components, such as %s, and not %q", flag.Name, name, text)
			case len(run.Members()) == 0, ordered(name), run.Records(ctx, name):
			case slices.Contains(known, name):
				return Usagef("%s: none of these stacks has a component named %q; give the name under which it is ordered", flag.Name, name)
			default:
				return unknownName(flag.Name, "component", name, known)
			}
		}
	}
	return nil
}
