package deploy

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
)

// histories gives what the stack remembers while the proposal runs, and once it has succeeded. Until every
// round has, the stack keeps the old digests, so that the changes that are left keep their causes.
func (p *Proposal) histories(ctx context.Context) (intent, success backends.History) {
	was := p.preview.History
	intent = was
	intent.User, intent.Program, intent.LeftOut = p.program.Stack.User, "", nil
	if was.Program != "" {
		intent.Created, intent.Deleted = nil, nil
	}
	intent.Components, intent.Reads = map[string]backends.Component{}, map[string][]string{}
	maps.Copy(intent.Components, was.Components)
	for _, c := range p.chosen() {
		// The old kind and version stay for as long as objects of them may.
		intent.Components[c.Name] = cmp.Or(p.recorded(c.Name), backends.Component{Kind: c.Kind, Version: c.Version})
	}
	params := p.program.Params()
	var included map[string]backends.Component
	intent.Included, included = p.includedHistories(params)
	intent.Orders = ordersEver(p.program, was)
	reads := p.reads()
	for _, source := range []map[string][]string{was.Reads, reads} {
		for stack, components := range source {
			intent.Reads[stack] = distinct(intent.Reads[stack], components)
		}
	}

	success = intent
	success.Applied = time.Now().UTC().Truncate(time.Second)
	success.Commit, success.Dirty = "", false
	if origin := p.options.Origin; origin != nil {
		success.Commit, success.Dirty = origin.Commit, origin.Dirty
	}
	success.Created = distinct(intent.Created, p.decidedByLookup(plan.Create))
	success.Deleted = distinct(intent.Deleted, p.decidedByLookup(plan.Delete))
	if len(p.deferred()) > 0 {
		return intent, success
	}
	if was.Program == p.basis.spec && len(p.changes) == 0 {
		success.Created, success.Deleted = was.Created, was.Deleted
	}
	success.Program, success.Inputs, success.Reads = p.basis.spec, p.basis.inputs, reads
	success.Components, success.Definitions = map[string]backends.Component{}, map[string]string{}
	for _, c := range p.program.Components {
		success.Components[c.Name] = p.applied(c, params[addr.Address{Component: c.Name, Kind: addr.Whole}])
	}
	success.Included = included
	success.Orders = ordersOf(p.program)
	for node := range p.program.Resources {
		success.Definitions[node.String()] = p.definitionOf(node)
	}
	maps.Copy(success.Definitions, p.basis.origins)
	if p.options.scope.Partial() {
		return intent, p.partly(success, intent)
	}
	success.Externals = p.options.externals(ctx, p.basis.hasher, p.program)
	return intent, success
}

// definitionOf is empty for a resource that is sure to have no instance.
func (p *Proposal) definitionOf(node addr.Address) string {
	if r := p.program.Resources[node]; !r.Absent {
		return plan.Hash(r.Definition)[:12]
	}
	return ""
}

// recorded is what the stack remembers of a component, under its name or one that it moved from.
func (p *Proposal) recorded(name string) backends.Component {
	for _, n := range p.formerNames(name) {
		if c, ok := p.preview.History.Components[n]; ok {
			return c
		}
	}
	return backends.Component{}
}

// formerNames are those under which the stack may have recorded a component, its own first.
func (p *Proposal) formerNames(name string) []string {
	names := []string{name}
	if c := p.component(name); c != nil {
		names = append(names, c.MovedFrom...)
	}
	return names
}

// formerKinds are the other catalog components whose objects an order takes over, by their name or with movedFrom.
func (p *Proposal) formerKinds(name string) (kinds []string) {
	for _, n := range p.formerNames(name) {
		if kind := p.preview.History.Components[n].Kind; kind != "" && kind != p.kindOf(name) && (n == name || p.component(n) == nil) {
			kinds = append(kinds, kind)
		}
	}
	return distinct(kinds)
}

// heir is the ordered component that takes over a recorded one's objects, or nil.
func (p *Proposal) heir(name string) *compiler.Component {
	if c := p.component(name); c != nil {
		return c
	}
	if at := slices.IndexFunc(p.program.Components, func(c *compiler.Component) bool { return slices.Contains(c.MovedFrom, name) }); at >= 0 {
		return p.program.Components[at]
	}
	return nil
}

// removed are the recorded components that have no heir, or one of another kind that does not keep all their objects.
func (p *Proposal) removed() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(p.preview.History.Components)) {
		if p.omits(name) {
			continue
		}
		heir := p.heir(name)
		if heir == nil || heir.Kind != p.preview.History.Components[name].Kind && slices.ContainsFunc(p.changes, func(c *change.Change) bool {
			return c.Owner.Component == heir.Name && c.Action == plan.Delete
		}) {
			names = append(names, name)
		}
	}
	return names
}

// reads has every stack that the program names, also where its lookup had to wait.
func (p *Proposal) reads() map[string][]string {
	reads := map[string][]string{}
	for _, stack := range p.program.Reads {
		name := stack.String()
		components, seen := p.preview.Reads[name]
		if !seen {
			components = p.preview.History.Reads[name]
		}
		reads[name] = distinct(components)
	}
	return reads
}

// lookupsBehind are the lookups that decided whether the change's object exists. Another stack's outputs
// do not count: they cannot reflect what this stack does.
func (p *Proposal) lookupsBehind(c *change.Change) (lookups []string) {
	for _, source := range c.Deciders {
		if lookup := p.program.Lookups[source]; lookup != nil && lookup.Token != shape.StackLookupToken {
			lookups = append(lookups, source.String())
		}
	}
	return lookups
}

func (p *Proposal) decidedByLookup(action plan.Action) (addresses []string) {
	for _, c := range p.changes {
		if c.Action == action && !c.Has(change.Unfinished) && len(p.lookupsBehind(c)) > 0 {
			addresses = append(addresses, c.Address)
		}
	}
	return addresses
}

func distinct(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// sameHistory reports whether a stack that has a need not be written for the sake of b.
func sameHistory(a, b backends.History) bool {
	// An apply of some components that has nothing to do does not leave the stack partly applied.
	if len(b.LeftOut) > 0 {
		return maps.Equal(a.Components, b.Components) && maps.Equal(a.Inputs, b.Inputs)
	}
	// What was applied from a dirty checkout has been committed since, so there is now a commit to go back to.
	if a.Dirty && b.Commit != "" && !b.Dirty {
		return false
	}
	return a.User == b.User && a.Program == b.Program && maps.Equal(a.Inputs, b.Inputs) && maps.EqualFunc(a.Orders, b.Orders, slices.Equal) &&
		maps.Equal(a.Externals, b.Externals) &&
		maps.EqualFunc(a.Components, b.Components, sameParams) && maps.EqualFunc(a.Included, b.Included, sameParams) &&
		maps.EqualFunc(a.Reads, b.Reads, slices.Equal) && slices.Equal(distinct(a.Created, a.Deleted), distinct(b.Created, b.Deleted))
}
