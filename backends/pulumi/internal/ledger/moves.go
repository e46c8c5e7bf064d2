package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// Move gives instances and providers new addresses, and their children with them. It edits the state
// rather than use Pulumi's aliases, so that a move holds from the first phase on, whatever that phase leaves alone.
// It gives the old place of each entry that moved, by its new URN.
func (l *Ledger) Move(to map[addr.Address]addr.Address) map[resource.URN]Place {
	if len(to) == 0 {
		return nil
	}
	l.moveRecord(to)
	renamed, origins := map[resource.URN]resource.URN{}, map[resource.URN]Place{}
	for from, target := range to {
		if target.Kind != addr.Whole {
			l.Name(target)
		}
		l.ensureFrame(target.Component)
		if from.Kind == addr.Whole {
			renamed[l.Parent(from.Component)] = l.Parent(target.Component)
		}
	}
	var kept []*Entry
	for _, e := range l.Entries {
		target, moves := to[e.Owner]
		if moves && e.Role == Frame {
			continue
		}
		kept = append(kept, e)
		if !moves {
			continue
		}
		urn := l.URN(target, string(e.Type))
		if l.PlaceOf(e.Parent).Role == Frame {
			e.Parent = l.Parent(target.Component)
		} else {
			// Packages name children after their parent.
			name := strings.Replace(e.URN.Name(), LogicalName(e.Owner), LogicalName(target), 1)
			urn = l.urn(renamed[e.Parent].QualifiedType(), string(e.Type), name)
		}
		renamed[e.URN], origins[urn] = urn, e.Place
	}
	l.Entries = kept
	for _, e := range l.Entries {
		e.rewrite(renamed)
	}
	for i, op := range l.Pending {
		l.Pending[i].Resource = op.Resource.Copy()
		pending := &Entry{State: l.Pending[i].Resource}
		if target, moves := to[l.Locate(op.Resource, l.PlaceOf(op.Resource.Parent)).Owner]; moves && renamed[pending.URN] == "" {
			pending.URN, pending.Parent = l.URN(target, string(pending.Type)), l.Parent(target.Component)
		}
		pending.rewrite(renamed)
	}
	l.arrange()
	return origins
}

// moveRecord makes the record follow the entries, which have not moved yet.
func (l *Ledger) moveRecord(to map[addr.Address]addr.Address) {
	staying := map[string]bool{}
	for _, e := range l.Entries {
		if _, moves := to[e.Owner]; !moves && e.Role != Frame {
			staying[e.Owner.String()], staying[e.Owner.Node().String()], staying[e.Owner.Component] = true, true, true
		}
	}
	// owners has the new addresses of what is recorded of objects, and nodes those of the rules of whole resources.
	owners, nodes := map[string][]string{}, map[string][]string{}
	for _, target := range to {
		if !staying[target.String()] {
			owners[target.String()] = nil // It is from an apply that failed to create anything there.
		}
	}
	for _, from := range slices.SortedFunc(maps.Keys(to), addr.Compare) {
		owners[from.String()] = []string{to[from].String()}
		node, target := from.Node().String(), to[from].Node().String()
		if nodes[node] == nil && staying[node] {
			nodes[node] = []string{node}
		}
		if !slices.Contains(nodes[node], target) {
			nodes[node] = append(nodes[node], target)
		}
	}
	r := &l.Record
	r.Owed, r.Adopted, r.Held = rekeyed(r.Owed, owners), rekeyed(r.Adopted, owners), rekeyed(r.Held, owners)
	r.Waits, r.FormerWaits, r.Late = rekeyed(r.Waits, owners), rekeyed(r.FormerWaits, owners), rekeyed(r.Late, owners)
	r.OwedLate, r.Charts, r.Credentials = rekeyed(r.OwedLate, owners), rekeyed(r.Charts, owners), rekeyed(r.Credentials, owners)
	r.Early, r.Serial, r.Durings = rekeyed(r.Early, nodes), rekeyed(r.Serial, nodes), rekeyed(r.Durings, nodes)
	for holder, stored := range r.Durings {
		rules := stored.Items()
		for i, rule := range rules {
			var names []value.Value
			for _, name := range rule.Get("delete").Items() {
				if nodes[name.Text()] == nil {
					names = append(names, name)
				}
				for _, node := range nodes[name.Text()] {
					names = append(names, value.String(node))
				}
			}
			rules[i] = rule.With(value.Path{}.Child("delete"), value.List(names...))
		}
		r.Durings[holder] = value.List(rules...)
	}
}

// rekeyed puts each value under all of its new keys, in place of one that is there.
func rekeyed[V any](m map[string]V, to map[string][]string) map[string]V {
	out := maps.Clone(m)
	for key := range to {
		delete(out, key)
	}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		for _, target := range to[key] {
			out[target] = m[key]
		}
	}
	return out
}

// rewrite renames every URN that the entry holds.
func (e *Entry) rewrite(renamed map[resource.URN]resource.URN) {
	one := func(urn resource.URN) resource.URN {
		if moved, ok := renamed[urn]; ok {
			return moved
		}
		return urn
	}
	all := func(urns []resource.URN) []resource.URN {
		var out []resource.URN
		for _, urn := range urns {
			out = append(out, one(urn))
		}
		return out
	}
	if provider := e.ProviderURN(); provider != "" {
		e.Provider = string(one(provider)) + e.Provider[len(provider):]
	}
	e.URN, e.Parent, e.DeletedWith, e.ViewOf = one(e.URN), one(e.Parent), one(e.DeletedWith), one(e.ViewOf)
	e.Dependencies, e.ReplaceWith = all(e.Dependencies), all(e.ReplaceWith)
	byProperty := make(map[resource.PropertyKey][]resource.URN, len(e.PropertyDependencies))
	for key, urns := range e.PropertyDependencies {
		byProperty[key] = all(urns)
	}
	e.PropertyDependencies = byProperty
	for _, properties := range []*resource.PropertyMap{&e.Inputs, &e.Outputs} {
		if moved, changed := rewriteReferences(property.FromMap(*properties), one); changed {
			*properties = property.ToMap(moved)
		}
	}
}

func rewriteReferences(v value.Value, rename func(resource.URN) resource.URN) (value.Value, bool) {
	changed := false
	visit := func(path value.Path, part value.Value) {
		if moved, ok := rewriteReferences(part, rename); ok {
			v, changed = v.With(path, moved), true
		}
	}
	switch bare := v.Unmarked(); v.Kind() {
	case value.KindResource:
		urn := rename(resource.URN(v.Ref()))
		fields := map[string]value.Value{}
		for _, key := range bare.Keys() {
			fields[key] = bare.Get(key)
		}
		return value.Resource(string(urn), fields).Marked(v.Marks()), string(urn) != v.Ref()
	case value.KindList:
		for i, item := range bare.Items() {
			visit(value.Path{}.Nth(i), item)
		}
	case value.KindMap:
		for _, key := range bare.Keys() {
			visit(value.Path{}.Child(key), bare.Get(key))
		}
	default:
	}
	return v, changed
}

// Admit makes a pending create an entry of the state, in place of the entry that it was to replace.
func (l *Ledger) Admit(created *Entry) {
	if old := l.live[created.URN]; old != nil {
		old.Delete = true
	}
	l.Entries = slices.DeleteFunc(l.Entries, func(e *Entry) bool { return e.URN == created.URN && e.PendingReplacement })
	l.Entries = append(l.Entries, created)
	l.index()
	l.ensureFrame(created.Owner.Component)
	l.arrange()
}
