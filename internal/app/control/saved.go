package control

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// Saved is an earlier plan that is given as the approval. Nothing runs from it:
// it picks the stacks, and their new plans are compared with it.
type Saved struct {
	// Name is what errors call it, such as the name of its file.
	Name string
	Plan *plan.Plan
}

// fits checks that the plan was made for this kind of request. It reports whether it was made with a refresh,
// which the new plan then needs too.
func (saved *Saved) fits(r Request) (refresh bool, err error) {
	refresh = r.Refresh
	for _, s := range saved.Plan.Stacks {
		name, err := addr.ParseStack(s.Stack)
		switch {
		case err != nil || strings.ContainsAny(s.Stack, "*@"):
			return false, Usagef("%s: %q is not the name of a stack", saved.Name, s.Stack)
		case s.Destroy && !r.Destroy:
			return false, Usagef("%s is a plan to destroy %s; give it to `platc destroy --plan`", saved.Name, name)
		case !s.Destroy && r.Destroy:
			return false, Usagef("%s is not a plan to destroy %s; make one with `platc plan --destroy`", saved.Name, name)
		case s.Refresh != saved.Plan.Stacks[0].Refresh:
			return false, Usagef("%s joins plans with and without --refresh; apply them apart", saved.Name)
		case r.Refresh && !s.Refresh:
			return false, Usagef("%s was planned without --refresh; plan again with it, or leave it out", saved.Name)
		}
		refresh = s.Refresh
	}
	return refresh, nil
}

// byName has the plan of each stack.
func (saved *Saved) byName() map[string]*plan.Stack {
	stacks := map[string]*plan.Stack{}
	for _, s := range saved.Plan.Stacks {
		stacks[s.Stack] = s
	}
	return stacks
}

// targets are the plan's stacks, narrowed by the request. A wildcard may match none of them,
// as when a stage has no changes, but a stack that is named exactly must be there.
func (saved *Saved) targets(ctx context.Context, f *fleet.Fleet, r Request) ([]fleet.Target, error) {
	patterns, err := f.Workspace.ParsePatterns(r.Stacks)
	if err != nil {
		return nil, err
	}
	var stacks []addr.Stack
	for _, name := range slices.Sorted(maps.Keys(saved.byName())) {
		s, _ := addr.ParseStack(name) // fits has checked it
		stacks = append(stacks, s)
	}
	for _, p := range patterns {
		switch {
		case slices.ContainsFunc(stacks, p.Matches):
		case !slices.ContainsFunc(f.Workspace.Stacks(), p.Matches):
			return nil, f.Workspace.NoMatch(p)
		case p.Exact():
			return nil, deploy.Refusef("%s is not in the saved plan", p)
		}
	}
	named := f.Workspace.Stacks()
	r.Stacks = nil
	for _, s := range stacks {
		if !workspace.Matches(patterns, s) {
			continue
		}
		if !r.Destroy && !slices.Contains(named, s) && !f.Workspace.Settings().HasErrors() {
			return nil, deploy.Stalef("%s: the plan has changed since it was approved: no user file names this stack any more", s)
		}
		r.Stacks = append(r.Stacks, s.String())
	}
	// To Select, no pattern would mean every stack.
	if len(r.Stacks) == 0 {
		return nil, nil
	}
	return f.Select(ctx, r.Selection, r.Destroy)
}
