package deploy

import (
	"encoding/json"
	"strings"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/plan"
	"github.com/platc/platc/internal/value"
)

// guardKinds warns where objects pass to another component of the catalog, which no diff of theirs need show.
func (p *Proposal) guardKinds() {
	for _, c := range p.program.Components {
		if kinds := p.formerKinds(c.Name); len(kinds) > 0 {
			p.notice(plan.Warning, "rename", c.Name, "after this apply, policies see them with the kind "+c.Kind,
				"%s is ordered as %s, and takes over objects that were made as %s", c.Name, c.Kind, strings.Join(kinds, " and "))
		}
	}
}

// guardRenames warns where a delete and a create look like one object under a new name. The create runs first,
// so where both stand for the same thing, the delete would remove what the stack then believes it has.
func (p *Proposal) guardRenames() {
	type likeness struct{ kind, typ, key, properties string }
	of := func(c *backends.Change, properties value.Value) likeness {
		text, _ := json.Marshal(properties.Revealed())
		return likeness{p.kindOf(c.Owner.Component), c.Type, c.Owner.Key, string(text)}
	}
	deleted := map[likeness]*backends.Change{}
	for i := range p.preview.Changes {
		if c := &p.preview.Changes[i]; c.Action == plan.Delete && !c.Unfinished && !p.preview.Order.Changes[c.Step].Retained {
			deleted[of(c, c.Before)] = c
		}
	}
	warned := map[string]bool{}
	for i := range p.preview.Changes {
		c := &p.preview.Changes[i]
		if len(deleted) == 0 || c.Action != plan.Create || !c.After.Known() {
			continue
		}
		old := deleted[of(c, c.After)]
		if old == nil || old.Owner.Node() == c.Owner.Node() {
			continue
		}
		from, to, where := old.Owner.Name, c.Owner.Node().String(), "the resource"
		if old.Owner.Component != c.Owner.Component {
			if p.component(old.Owner.Component) != nil {
				continue
			}
			from, to, where = old.Owner.Component, c.Owner.Component, "the order"
		}
		if !warned[to] {
			warned[to] = true
			p.notice(plan.Warning, "rename", c.Address, "if it was renamed, add `movedFrom: "+from+"` to "+where+", which keeps the object",
				"%s is created with the same properties as %s, which is deleted", c.Address, old.Address)
		}
	}
}
