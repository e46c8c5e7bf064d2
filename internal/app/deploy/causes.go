package deploy

import (
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
)

// cause is one reason for a change.
type cause struct {
	text string
	// by is the component whose order, params or definition it is, if any.
	by string
	// via are the changes that it follows from.
	via []*change.Change
	// definition and param say which part of by has changed, if one of them has.
	definition, param bool
	// node is that part, where it is known.
	node addr.Address
}

// inquiry finds the causes of a proposal's changes, by comparing the program with what the stack remembers.
type inquiry struct {
	*Proposal
	byOwner map[addr.Address][]*change.Change // by instance, and by resource
	drifted map[string]bool
	known   map[*change.Change][]cause
	inputs  map[reading][]cause
}

// reading is a node as a component reads it: all of it, or only what decides on its instances.
type reading struct {
	node      addr.Address
	reader    string
	existence bool
}

func newInquiry(p *Proposal) *inquiry {
	q := &inquiry{
		Proposal: p, byOwner: map[addr.Address][]*change.Change{}, drifted: map[string]bool{},
		known: map[*change.Change][]cause{}, inputs: map[reading][]cause{},
	}
	if p.options.earlier != nil {
		maps.Copy(q.known, p.options.earlier.known)
	}
	for _, c := range p.changes {
		q.byOwner[c.Owner] = append(q.byOwner[c.Owner], c)
		if c.Owner.Keyed {
			q.byOwner[c.Owner.Node()] = append(q.byOwner[c.Owner.Node()], c)
		}
	}
	for _, c := range p.preview.Drift {
		q.drifted[c.Address] = true
	}
	return q
}

func (q *inquiry) causes(c *change.Change) []cause {
	if _, ok := q.known[c]; !ok {
		q.known[c] = append(demands(c), q.withVersions(q.find(c), c.Owner.Component)...)
	}
	return q.known[c]
}

// demands are the causes that lie neither in the spec nor in the world.
func demands(c *change.Change) (found []cause) {
	if c.Has(change.Asked) {
		found = append(found, cause{text: "--replace asks for it", by: c.Owner.Component})
	}
	if c.Has(change.Tainted) {
		found = append(found, cause{text: "it is tainted"})
	}
	if c.Has(change.Forgotten) {
		found = append(found, cause{text: "--forget keeps the object", by: c.Owner.Component})
	}
	return found
}

func (q *inquiry) find(c *change.Change) []cause {
	component, node := c.Owner.Component, c.Owner.Node()
	switch {
	case q.options.Destroy:
		return []cause{{text: "the stack is destroyed", by: component}}
	case c.Action == plan.Move:
		return []cause{{text: "moved from " + c.MovedFrom, by: component}}
	case component != "" && q.component(component) == nil:
		return q.orderCauses(component, "removed", "no longer ordered by")
	case component != "" && q.recorded(component).Definition == "" && c.MovedFrom == "":
		return q.orderCauses(component, "ordered", "ordered by")
	case len(q.formerKinds(component)) > 0:
		return []cause{{text: "ordered in place of " + strings.Join(q.formerKinds(component), " and "), by: component}}
	}
	// An instance comes or goes because of its when and forEach, whatever its properties read.
	existence := (c.Action == plan.Create || c.Action == plan.Delete) && !c.Child && !c.Has(change.Unfinished)
	sources := c.Sources
	if existence {
		sources = c.Deciders
	}
	read := reading{node, component, existence}
	found, followed := slices.Clone(q.changedInputs(read)), q.changedSources(c, sources)
	if !q.drifted[c.Address] {
		found = append(found, q.respeltInputs(read, func(i compiler.Influence) bool { return showsRespelling(c, i.Value) })...)
	}
	explained := len(found)+len(followed) > 0
	if q.definitionChanged(node, explained && existence) && (c.MovedFrom == "" || !explained) {
		found = append(found, q.definitionCauseOf(node, component))
	}
	found = append(found, followed...)
	if c.Has(change.ChartEdited) {
		found = append(found, cause{text: "its chart was edited", by: component})
	}
	if c.Has(change.MadeUp) {
		found = append(found, cause{text: "its chart makes up values on each run", by: component})
	}
	if q.drifted[c.Address] {
		found = append(found, cause{text: "drift"})
	}
	if len(found) > 0 || c.Has(change.Asked|change.Tainted) {
		return found
	}
	return q.fallback(c, read)
}

func (q *inquiry) influences(r reading) []compiler.Influence {
	provenance := q.program.Provenance(r.node)
	if r.existence {
		return provenance.Deciders
	}
	return provenance.Inputs
}

func (q *inquiry) changedInputs(r reading) []cause {
	if found, ok := q.inputs[r]; ok {
		return found
	}
	var found []cause
	for _, influence := range q.influences(r) {
		name := influenceName(influence)
		was, recorded := q.recordedInput(name, r.reader)
		switch {
		case influence.Kind == "ordered":
			if now := q.component(influence.Name) != nil; now && q.recorded(influence.Name).Definition == "" {
				found = append(found, cause{text: influence.Name + " was ordered", by: influence.Name})
			} else if !now && q.recorded(influence.Name).Kind != "" {
				found = append(found, cause{text: influence.Name + " was removed", by: influence.Name})
			}
		case recorded && was != q.basis.inputs[name] && !q.isRespelt(name):
			found = append(found, q.inputCause(influence, r.reader))
		}
	}
	q.inputs[r] = found
	return found
}

func (q *inquiry) inputCause(i compiler.Influence, reader string) cause {
	node := addr.Address{Component: i.Component, Name: i.Name}
	switch {
	case isWritten(i):
		return q.definitionCauseOf(node, reader)
	case i.Kind == "inGroup" && i.Value.AsBool():
		return cause{text: "the user joined the group " + i.Name}
	case i.Kind == "inGroup":
		return cause{text: "the user left the group " + i.Name}
	case i.Kind != "param" && i.Kind != "expression":
		return cause{text: influenceName(i) + " changed"}
	}
	text := "param " + i.Name + " changed"
	if i.Component != reader {
		text = "param " + i.Component + "." + i.Name + " changed"
	}
	if i.Kind == "param" && q.isByDefault(i) {
		text = "the default of " + text
	}
	return cause{text: text, by: i.Component, param: true, node: node}
}

func definitionCause(component, reader string) cause {
	switch component {
	case "":
		return cause{text: "the platform's definition changed"}
	case reader:
		return cause{text: "the component's definition changed", by: component, definition: true}
	default:
		return cause{text: "the definition of " + component + " changed", by: component, definition: true}
	}
}

// definitionChanged has nothing to compare for a resource that had no instance, or now has none. decided says that
// its when or forEach accounts for that. It may then have been written long ago, since no apply was needed for it.
func (q *inquiry) definitionChanged(node addr.Address, decided bool) bool {
	if node.Kind != addr.Resource {
		return false
	}
	if q.program.Resources[node] == nil {
		return !decided || !node.IsIncluded()
	}
	was, recorded := q.preview.History.Definitions[node.String()]
	if now := q.definitionOf(node); was != "" && now != "" {
		return was != now
	}
	return !decided && (!recorded || q.redefined(node.Component))
}

func (q *inquiry) redefined(name string) bool {
	c := q.component(name)
	return c != nil && (c.Definition != q.recorded(name).Definition || q.versionChange(name) != "")
}

func (q *inquiry) changedSources(c *change.Change, sources []addr.Address) (found []cause) {
	for _, source := range slices.Compact(slices.SortedFunc(slices.Values(sources), addr.Compare)) {
		if source.Kind == addr.Lookup {
			found = append(found, q.lookupCauses(source, c.Owner.Component)...)
		} else if via := q.byOwner[source]; len(via) > 0 && source != c.Owner && via[0].Action != plan.Move {
			text := "a value from " + source.Node().String() + " changed"
			if via[0].Action == plan.Deferred {
				text = source.Node().String() + " is deferred"
			}
			found = append(found, cause{text: text, via: via})
		}
	}
	return found
}

func (q *inquiry) lookupCauses(lookup addr.Address, reader string) []cause {
	if q.options.scope.Omits(lookup) {
		return nil
	}
	name := lookupName(lookup)
	inputs := q.changedInputs(reading{node: lookup, reader: reader})
	if now, ran := q.basis.inputs[name]; ran {
		if was, recorded := q.preview.History.Inputs[name]; len(inputs) == 0 && recorded && was != now {
			return []cause{{text: "the result of " + lookup.String() + " changed"}}
		}
		return inputs
	}
	var via []*change.Change
	for _, ancestor := range slices.SortedFunc(maps.Keys(q.program.Graph.Ancestors(lookup)), addr.Compare) {
		via = append(via, q.byOwner[ancestor]...)
	}
	if len(via) == 0 {
		return append(slices.Clip(inputs), cause{text: "the result of " + lookup.String() + " may change"})
	}
	return append(slices.Clip(inputs), cause{text: lookup.String() + " waits for a change to " + via[0].Owner.Node().String(), via: via})
}

// fallback looks further off, at the components whose definitions feed the change.
func (q *inquiry) fallback(c *change.Change, read reading) (found []cause) {
	component := c.Owner.Component
	if c.Has(change.Unfinished) {
		return []cause{{text: "an earlier apply left it unfinished", by: component}}
	}
	if earlier := q.options.earlier; earlier != nil && len(earlier.byOwner[c.Owner.Node()]) > 0 {
		return earlier.causes(earlier.byOwner[c.Owner.Node()][0]) // the round that deferred it still saw why
	}
	feeding := map[string]bool{component: true}
	if q.program.Graph.Has(c.Owner.Node()) {
		for ancestor := range q.program.Graph.Ancestors(c.Owner.Node()) {
			feeding[ancestor.Component] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(feeding)) {
		if q.redefined(name) {
			found = append(found, definitionCause(name, component))
		}
	}
	lookups := q.lookupsBehind(c)
	switch history := q.preview.History; {
	case len(found)+len(lookups) == 0 && slices.Contains(history.LeftOut, component):
		return []cause{{text: "an earlier apply left it out", by: component}}
	case history.Program == "" && len(history.LeftOut)+len(lookups) == 0:
		return []cause{{text: "an earlier apply left it unfinished", by: component}}
	case len(found) > 0:
		return found
	case len(lookups) > 0:
		return []cause{{text: "the result of " + strings.Join(lookups, ", ") + " changed"}}
	case history.Program != q.basis.spec && len(history.LeftOut) == 0:
		if respelt := q.respeltInputs(read, func(compiler.Influence) bool { return true }); len(respelt) > 0 {
			return respelt
		}
		return []cause{definitionCause("", component)}
	case c.Child:
		return []cause{{text: "what its package reads changed", by: component}}
	default:
		return []cause{{text: "drift"}}
	}
}

// maxCauses keeps the line of a change that reads many others short.
const maxCauses = 3

func (q *inquiry) text(c *change.Change) string {
	var texts []string
	for _, found := range q.causes(c) {
		if !slices.Contains(texts, found.text) {
			texts = append(texts, found.text)
		}
	}
	if len(texts) > maxCauses {
		texts = append(texts[:maxCauses], "and more")
	}
	return strings.Join(texts, "; ")
}

// trail follows causes from change to change. Late values can lead it in a circle.
type trail[T any] struct {
	seen map[*change.Change]T
	step func(c *change.Change, follow func(*change.Change) T) T
	// meanwhile is the answer for a change that is still being followed.
	meanwhile T
}

func (t *trail[T]) follow(c *change.Change) T {
	if _, ok := t.seen[c]; !ok {
		t.seen[c] = t.meanwhile
		t.seen[c] = t.step(c, t.follow)
	}
	return t.seen[c]
}

// origins gives the components that set a change off.
func (q *inquiry) origins() func(*change.Change) []string {
	t := &trail[[]string]{seen: map[*change.Change][]string{}}
	t.step = func(c *change.Change, follow func(*change.Change) []string) (names []string) {
		for _, found := range q.causes(c) {
			if found.by != "" {
				names = append(names, found.by)
			}
			for _, via := range found.via {
				names = distinct(names, follow(via))
			}
		}
		return distinct(names)
	}
	return t.follow
}

// expected tells whether a change is in one of the components, or has no cause but them.
func (q *inquiry) expected(components []string) func(*change.Change) bool {
	t := &trail[bool]{seen: map[*change.Change]bool{}, meanwhile: true}
	t.step = func(c *change.Change, follow func(*change.Change) bool) bool {
		return slices.Contains(components, c.Owner.Component) || !slices.ContainsFunc(q.causes(c), func(found cause) bool {
			if len(found.via) == 0 {
				return !slices.Contains(components, found.by)
			}
			return slices.ContainsFunc(found.via, func(via *change.Change) bool { return !follow(via) })
		})
	}
	return t.follow
}
