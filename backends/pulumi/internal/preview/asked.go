package preview

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
)

// --replace and --forget ask for what no spec says. The engine is told of the replacements run by run, and the state
// never is: an apply that stops before one of them leaves nothing behind that the next would act on.

const (
	kindForget  = "forget"
	flagReplace = "--replace"
	flagForget  = "--forget"
)

// asksToReplace reports whether --replace names the entry's object. The entry may be nil.
func (d *dryRun) asksToReplace(e *ledger.Entry) bool {
	scope := d.options.Scope
	return e != nil && change.Names(scope.Replace, e.Address, e.Owner) && e.IsReal() && !e.Delete && !scope.Omits(e.Owner) &&
		(scope.Among == nil || scope.Among[string(e.Birth())])
}

func (d *dryRun) toReplace() (urns []resource.URN) {
	for _, e := range d.state.Entries {
		if d.asksToReplace(e) {
			urns = append(urns, e.URN)
		}
	}
	return urns
}

// deletesFirstUnasked is for a replacement that no difference calls for, so that the provider is not asked how to go
// about it. The new object has the properties of the old one, and the two can stand side by side only under two names.
// followObjects knows the names in Kubernetes.
func (d *dryRun) deletesFirstUnasked(goal *program.Goal, recorded *ledger.Entry) bool {
	token := goal.Resource.Token
	return recorded != nil && (recorded.Taint || d.asksToReplace(recorded)) &&
		token != shape.RandomToken && !rules.IsKubernetes(token) && mayClash(goal, recorded)
}

// noteForced marks a replacement that is sure, whatever its values prove to be.
func (f *findings) noteForced(c *change.Change, recorded *ledger.Entry) {
	if recorded.Taint {
		c.Reasons |= change.Tainted
	}
	if f.run.asksToReplace(recorded) {
		c.Reasons |= change.Asked
	}
	if c.Has(change.Tainted | change.Asked) {
		// For want of a property, the engine blames the id.
		c.Uncertain, c.Replaces = false, slices.DeleteFunc(c.Replaces, func(path string) bool { return path == "id" })
	}
}

// forgets reports whether --forget names an entry that goes. One of a deferred resource may only be on its way to a replacement.
func (f *findings) forgets(e *ledger.Entry) bool {
	_, deferred := f.run.deferred()[e.Owner.Node()]
	return change.Names(f.run.options.Scope.Forget, e.Address, e.Owner) && f.run.goes(e) && (e.Delete || !deferred)
}

// surelyForgets is forgets for before the dry run. Where it is wrong, the plan is refused.
func surelyForgets(p *compiler.Program, scope change.Scope, e *ledger.Entry) bool {
	declared := p.Resources[e.Owner.Node()]
	return change.Names(scope.Forget, e.Address, e.Owner) && (declared == nil || declared.Absent || slices.Contains(scope.Forget, e.Address))
}

// reviewAsked refuses an address that does nothing, which is likely to be a slip.
func (f *findings) reviewAsked() {
	scope := f.run.options.Scope
	f.found.ToReplace = map[string]bool{}
	for _, e := range f.state.Entries {
		if f.run.asksToReplace(e) {
			f.found.ToReplace[string(e.Birth())] = true
		}
	}
	if scope.Among != nil {
		return // An earlier round may have done it.
	}
	for _, text := range scope.Replace {
		// What is created is new anyway, as when a replacement that failed halfway is asked for again.
		f.reviewAddress(flagReplace, kindReplace, text, "has left the spec, so there is nothing to make anew", func(c *change.Change) bool {
			return c.Has(change.Asked) || c.Action == plan.Create
		})
	}
	for _, text := range scope.Forget {
		f.reviewAddress(flagForget, kindForget, text, "is still in the spec, and only what has left it can be forgotten", func(c *change.Change) bool {
			return c.Has(change.Forgotten)
		})
	}
}

// reviewAddress looks for a change that serves the flag. otherwise is what is wrong with an object that has none.
func (f *findings) reviewAddress(flag, kind, text, otherwise string, serves func(*change.Change) bool) {
	texts, component := []string{text}, change.ComponentOf(text)
	named := slices.DeleteFunc(slices.Clone(f.state.Entries), func(e *ledger.Entry) bool { return !e.IsReal() || !change.Names(texts, e.Address, e.Owner) })
	_, recorded := f.preview.History.Components[component]
	refuse := func(help, why string) {
		f.learnt.notice(plan.Refusal, kind, text, help, "%s names %s, which %s", flag, text, why)
	}
	switch {
	case !recorded && !slices.ContainsFunc(f.stack.Program.Components, func(c *compiler.Component) bool { return c.Name == component }):
		// It is meant for another stack of the command.
	case f.run.options.Scope.OmitsComponent(component):
		refuse("apply "+component+" too", "is left out")
	case slices.ContainsFunc(named, func(e *ledger.Entry) bool { return f.preview.Order.Deferred[e.Owner.Node()] }):
		f.learnt.notice(plan.Warning, kind, text, "", "%s names %s, of which only a further round can tell what is still in the spec", flag, text)
	case slices.ContainsFunc(f.found.Changes, func(c *change.Change) bool { return serves(c) && change.Names(texts, c.Address, c.Owner) }):
	case len(named) > 0:
		refuse("", otherwise)
	default:
		refuse("write it as a plan does: COMPONENT, COMPONENT.RESOURCE or COMPONENT.RESOURCE[KEY]", "has no object in this stack")
	}
}
