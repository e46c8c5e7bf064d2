package ledger

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/addr"
	"github.com/platc/platc/internal/value"
)

// Move gives instances and providers new addresses, and their children with them. It edits the state
// rather than use Pulumi's aliases, so that a move holds from the first phase on, whatever that phase leaves alone.
// It gives the old address of each entry that moved, by its new URN.
func (l *Ledger) Move(to map[addr.Address]addr.Address) map[resource.URN]string {
	if len(to) == 0 {
		return nil
	}
	renamed, origins, addresses := map[resource.URN]resource.URN{}, map[resource.URN]string{}, map[string]string{}
	for from, target := range to {
		if target.Kind != addr.Whole {
			l.Name(target)
			addresses[from.Node().String()] = target.Node().String()
		}
		addresses[from.String()] = target.String()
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
		renamed[e.URN], origins[urn] = urn, e.Address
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
	l.moveRecord(addresses)
	l.arrange()
	return origins
}

func (l *Ledger) moveRecord(addresses map[string]string) {
	rename := func(address string) (string, bool) {
		if moved, ok := addresses[address]; ok {
			return moved, true
		}
		return address, true
	}
	l.Record.rekey(rename)
	for holder, rules := range l.Record.Durings {
		moved := rules.Items()
		for i, rule := range moved {
			names := rule.Get("delete").Items()
			for j, name := range names {
				address, _ := rename(name.Text())
				names[j] = value.String(address)
			}
			moved[i] = rule.With(value.Path{}.Child("delete"), value.List(names...))
		}
		l.Record.Durings[holder] = value.List(moved...)
	}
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
