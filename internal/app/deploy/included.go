package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// includedHistories gives what the stack remembers of its included components, as histories does of the ordered ones.
func (p *Proposal) includedHistories(params map[addr.Address]value.Value) (intent, success map[string]backends.Component) {
	was := p.preview.History.Included
	intent, success = map[string]backends.Component{}, map[string]backends.Component{}
	maps.Copy(intent, was)
	for whole, c := range p.program.Included {
		name := whole.String()
		success[name] = p.applied(c, params[whole])
		if !p.omits(whole.Component) {
			intent[name] = cmp.Or(was[name], backends.Component{Kind: c.Kind, Version: c.Version})
		}
	}
	return intent, success
}

// includedKinds are those of the included components that have an object, or have had it until this plan.
func (p *Proposal) includedKinds(c *change.Change) (kinds []string) {
	for _, owner := range []addr.Address{c.Owner, c.FormerOwner} {
		for _, whole := range owner.Wholes()[1:] {
			if now := p.program.Included[whole]; now != nil && owner == c.Owner {
				kinds = append(kinds, now.Kind)
			}
			if was, recorded := p.preview.History.Included[whole.String()]; recorded && c.Object != change.None {
				kinds = append(kinds, was.Kind)
			}
		}
	}
	return distinct(kinds)
}

// underIncludedKinds adds to the guises of a change those that it has by the includes around it.
func (p *Proposal) underIncludedKinds(c *change.Change, guises []compiler.PolicyInput) []compiler.PolicyInput {
	outer := guises
	for _, kind := range p.includedKinds(c) {
		for _, guise := range outer {
			guise.Kind = kind
			guises = append(guises, guise)
		}
	}
	return guises
}

// definitionCauseOf names the included component that declares a node, if that is what was edited.
func (q *inquiry) definitionCauseOf(node addr.Address, reader string) cause {
	found, home := definitionCause(node.Component, reader), node.Home()
	if c, was := q.program.Included[home], q.preview.History.Included[home.String()]; c != nil && was.Kind == c.Kind && was.Definition != c.Definition {
		found.text = "the definition of the included " + c.Kind + " changed"
	}
	found.node = node
	return found
}

// includedVersionChange is versionChange for the outermost include around a node that has one.
func (p *Proposal) includedVersionChange(node addr.Address) string {
	for _, whole := range node.Wholes() {
		if c, was := p.program.Included[whole], p.preview.History.Included[whole.String()]; c != nil && was.Kind == c.Kind && was.Version != c.Version {
			return c.Name + " gets " + words.Version(c.Version) + " of " + c.Kind + " in place of " + words.Version(was.Version)
		}
	}
	return ""
}

// changesVersions reports whether an ordered component, or any that it includes, gets another version.
func (p *Proposal) changesVersions(name string) bool {
	for whole := range p.program.Included {
		if whole.Component == name && p.includedVersionChange(whole) != "" {
			return true
		}
	}
	return p.versionChange(name) != ""
}

// includeAdvice is renameAdvice for an object that may have moved into an include.
func includeAdvice(from, to addr.Address) string {
	old, steps := from.Name, addr.Steps(to.Name)
	for len(steps) > 1 && strings.HasPrefix(old, steps[0]+"/") {
		old, steps = old[len(steps[0])+1:], steps[1:]
	}
	include, _, keyed := strings.Cut(steps[0], "[")
	inner := strings.Join(append(steps[1:], to.Member()), "/")
	if keyed { // Plain text would stand for the old resource's instance with the same key.
		return fmt.Sprintf("if it was moved there, add `movedFrom: {%q: \"${CONDITION ? '%s' : ''}\"}` to the include %s, with a condition on `each` that holds only for %s",
			inner, old, include, steps[0])
	}
	return fmt.Sprintf("if it was moved there, add `movedFrom: {%q: %q}` to the include %s, which keeps the object", inner, old, include)
}
