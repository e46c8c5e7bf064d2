package preview

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// describe fills in the properties of a change, and what they come from. goal is nil for a provider or a package's child.
func (f *findings) describe(c *change.Change, o *outcome, goal *program.Goal, recorded *ledger.Entry) {
	c.After = property.Visible(o.last.New.Inputs)
	switch {
	case o.imported != nil:
		c.Before, c.AdoptID = property.Visible(o.imported.New.Inputs), string(o.imported.New.ImportID)
		if o.last == o.imported {
			c.After = c.Before
		}
		c.Before = rules.WithoutUntouched(c.Before, c.After, rules.ParsePaths(o.last.Changed))
	case recorded != nil:
		c.Before = property.Visible(recorded.Inputs)
	}
	if recorded == nil && f.state.Live(o.last.URN) != nil || recorded != nil && len(recorded.InitErrors) > 0 {
		c.Reasons |= change.Unfinished
	}
	if c.Action == plan.Replace {
		slices.Sort(o.forcing)
		c.Replaces = slices.Compact(o.forcing)
	}
	if goal == nil {
		if parent := f.goalOf(c.Owner); parent != nil {
			c.Inputs, c.Sources = parent.Properties, parent.Properties.AllMarks().Sources
		}
		c.Before, c.After = property.Narrow(c.Before, f.run.walk.SentToChild(o.last.URN)), f.run.childInputs(o, c.After)
		if again, ok := f.run.repeated[o.last.URN]; ok {
			f.warnOfMadeUp(c, o, c.After, again)
			c.After, c.Repeatable = rules.OnlyRepeated(c.After, again), true
		}
		return
	}
	// A provider makes up names for new objects only.
	c.Inputs, c.Repeatable = goal.Properties, c.Action == plan.Update
	if goal.Import != "" || f.run.undecided[goal.URN] {
		if c.AdoptID = f.redactor.Secrets(goal.Adopt); goal.SecretAdopt {
			c.AdoptID = value.SecretText
		}
	}
	c.Before = rules.Conceal(property.Narrow(c.Before, goal.Sent), goal.Sent)
	c.After = rules.FromProgram(c.After, goal.Sent, !f.stack.Engine.Embedded())
	if c.Action == plan.Create {
		c.Deciders = goal.Sources
		c.After, c.Sources = goal.Sent, slices.Concat(goal.Sources, goal.Properties.AllMarks().Sources)
		return
	}
	if len(goal.Unknown) > 0 {
		c.After = rules.WithUnknownDefaults(c.Before, c.After)
	}
	if c.Action == plan.Replace {
		c.After = rules.WithoutMadeUp(c.Before, c.After, goal.Sent)
	}
	for key, now := range goal.Properties.Unordered() {
		if !now.Equal(c.Before.Get(key)) {
			c.Sources = append(c.Sources, now.AllMarks().Sources...)
		}
	}
	if slices.Contains(c.Replaces, "provider") {
		c.Sources = append(c.Sources, goal.Resource.Provider)
	}
	if recorded != nil && (c.Action == plan.Update || c.Before.Equal(c.After)) {
		// The provider may have found a difference from the object itself.
		c.Before, c.After = rules.WithFound(c.Before, c.After, property.Visible(recorded.Outputs), property.Visible(o.last.New.Outputs), rules.ParsePaths(o.last.Changed))
	}
}

// uncertain reports whether the change may prove unnecessary once its values are known.
func (f *findings) uncertain(c *change.Change, o *outcome) bool {
	if c.Action != plan.Replace {
		return c.Action == plan.Update && !c.After.Known()
	}
	after := property.Visible(o.last.New.Inputs)
	return !slices.ContainsFunc(rules.ParsePaths(c.Replaces), func(path value.Path) bool {
		now, _ := after.At(path)
		was, _ := c.Before.At(path)
		// Any part of a built-in type's triggers forces a replacement. Of other properties only the provider knows.
		triggered := path.String() == "triggers" && strings.HasPrefix(c.Type, "platc:") && rules.KnownPartDiffers(was, now)
		return path.String() != "provider" && now.Known() || triggered
	}) && (!after.Known() || slices.Contains(c.Replaces, "provider"))
}

func optionChanges(recorded *ledger.Entry, o *outcome) (diffs []plan.Diff) {
	if now := o.last.New; now.Protect != recorded.Protect {
		diffs = append(diffs, plan.Diff{Path: "(protect)", Before: recorded.Protect, After: now.Protect})
	}
	if now := o.last.New; now.RetainOnDelete != recorded.RetainOnDelete {
		diffs = append(diffs, plan.Diff{Path: "(retainOnDelete)", Before: recorded.RetainOnDelete, After: now.RetainOnDelete})
	}
	return diffs
}

// newlySecret shows the properties that change only by becoming secret, which both sides of the change mask alike.
func newlySecret(recorded *ledger.Entry, o *outcome) (diffs []plan.Diff) {
	if o.last.Op != deploy.OpUpdate {
		return nil
	}
	var walk func(path value.Path, was, now value.Value)
	walk = func(path value.Path, was, now value.Value) {
		if now.IsSecret() && !was.IsSecret() && was.Equal(now) {
			diffs = append(diffs, plan.Diff{Path: path.String(), Before: value.SecretText, After: value.SecretText, Secret: true})
		} else if !now.IsSecret() {
			for _, key := range now.Keys() {
				walk(path.Child(key), was.Get(key), now.Get(key))
			}
		}
	}
	if after := property.Visible(o.last.New.Inputs); after.AllMarks().Secret {
		walk(nil, recorded.Properties(), after)
	}
	return diffs
}

// rerecorded reports whether an unchanged resource's entry would change in a way that a later apply acts on.
func (f *findings) rerecorded(goal *program.Goal, recorded *ledger.Entry, o *outcome) bool {
	plain := func(name string) bool {
		return !slices.Contains(recorded.AdditionalSecretOutputs, resource.PropertyKey(name))
	}
	return !f.dependencies.Same(recorded.Dependencies, goal.Dependencies) || goal.Options.Timeouts.Delete.Seconds() != recorded.CustomTimeouts.Delete ||
		slices.ContainsFunc(goal.Options.SecretOutputs, plain) ||
		o.last.New.Inputs.ContainsSecrets() && !recorded.Inputs.ContainsSecrets()
}
