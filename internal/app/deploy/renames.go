package deploy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// guardKinds warns where objects pass to another component of the catalog, which no diff of theirs need show.
func (p *Proposal) guardKinds() {
	for _, c := range p.chosen() {
		if kinds := p.formerKinds(c.Name); len(kinds) > 0 {
			p.notice(plan.Warning, "rename", c.Name, "after this apply, policies see them with the kind "+c.Kind,
				"%s is ordered as %s, and takes over objects that were made as %s", c.Name, c.Kind, strings.Join(kinds, " and "))
		}
	}
}

// guardRenames warns where a delete and a create look like one object under a new name. The create runs first,
// so where both stand for the same thing, the delete would remove what the stack then believes it has.
func (p *Proposal) guardRenames() {
	// A likeness has the key of an instance that may have moved, or else the resource whose key may have changed.
	// The nearest comes first, since each use of a component has objects that look like those of the others.
	type likeness struct {
		typ, properties, key string
		within, node         addr.Address
	}
	likenesses := func(c *change.Change, properties value.Value) []likeness {
		text, _ := json.Marshal(properties.Revealed())
		var all []likeness
		for _, within := range slices.Backward(append([]addr.Address{{}}, c.Owner.Wholes()...)) {
			all = append(all, likeness{typ: c.Type, properties: string(text), key: c.Owner.Key, within: within})
		}
		return append(all, likeness{typ: c.Type, properties: string(text), node: c.Owner.Node()})
	}
	deleted := map[likeness]*change.Change{}
	for _, c := range p.changes {
		if c.Action == plan.Delete && !c.Has(change.Superseded) && !c.Retained {
			for _, l := range likenesses(c, c.Before) {
				deleted[l] = c
			}
		}
	}
	warned := map[string]bool{}
	for _, c := range p.changes {
		if len(deleted) == 0 || c.Action != plan.Create || !c.After.Known() {
			continue
		}
		var old *change.Change
		for _, l := range likenesses(c, c.After) {
			old = cmp.Or(old, deleted[l])
		}
		if old == nil {
			continue
		}
		if help := p.renameAdvice(old, c); help != "" && !warned[help] {
			warned[help] = true
			p.notice(plan.Warning, "rename", c.Address, help, "%s is created with the same properties as %s, which is deleted", c.Address, old.Address)
		}
	}
}

// renameAdvice is empty where the likeness of the two means nothing, or does no harm.
func (p *Proposal) renameAdvice(old, now *change.Change) string {
	from, to := old.Owner, now.Owner
	moved := func(name, where string) string {
		return "if it was renamed, add `movedFrom: " + name + "` to " + where + ", which keeps the object"
	}
	// A movedFrom names what lies in its own component, or deeper.
	inner, beside := strings.CutPrefix(from.Name, to.Home().Name)
	switch {
	case from.Component == to.Component && !beside:
		return includeAdvice(from, to)
	case from.Component == to.Component && from.Name != to.Name:
		return moved(inner, "the resource")
	case p.component(from.Component) == nil && p.kindOf(from.Component) == p.kindOf(to.Component):
		return moved(from.Component, "the order")
	case now.Type == shape.ShortToken(shape.RandomToken):
		return ""
	case from.Component != to.Component:
		return moved(from.Node().String(), "the resource")
	case from == to || p.preview.Order.Rules[from.Node()].DeleteEarly:
		return ""
	default:
		return "if both stand for one object, keep its key, or give " + to.Node().String() + " `deleteEarly: true` so that the delete comes first"
	}
}
