package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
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
	defer l.carryAdoptions()()
	l.moveRecord(to)
	renamed, origins := map[resource.URN]resource.URN{}, map[resource.URN]Place{}
	for from, target := range to {
		if target.Kind != addr.Whole {
			l.Name(target)
		}
		l.ensureFrame(target.Component)
		if from.Kind == addr.Whole && from.Name == "" {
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
			name := strings.Replace(e.URN.Name(), l.LogicalName(e.Owner), l.LogicalName(target), 1)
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
		if target, moves := to[l.PendingPlace(op).Owner]; moves && renamed[pending.URN] == "" {
			pending.URN, pending.Parent = l.URN(target, string(pending.Type)), l.Parent(target.Component)
		}
		pending.rewrite(renamed)
	}
	l.arrange()
	return origins
}

// carryAdoptions is called before entries move, and its result afterwards. An adopted object stays so at any address,
// also that of a package's child, which is no address of the spec and so is unknown to moveRecord.
func (l *Ledger) carryAdoptions() (finish func()) {
	ids := map[*Entry]string{}
	for _, e := range l.Entries {
		if e.IsReal() && !e.Delete && l.IsAdopted(e) {
			ids[e] = l.Record.Adopted[e.Address]
		}
	}
	for e := range ids {
		delete(l.Record.Adopted, e.Address)
	}
	return func() {
		for e, id := range ids {
			l.Record.Adopted[e.Address] = id
		}
	}
}

// moveRecord makes the record follow the entries, which have not moved yet.
func (l *Ledger) moveRecord(to map[addr.Address]addr.Address) {
	staying := map[string]bool{}
	for _, e := range l.Entries {
		if _, moves := to[e.Owner]; !moves && e.Role != Frame {
			rules.NoteOwner(staying, e.Owner)
		}
	}
	l.Record.Move(to, staying)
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
	moves := func(part value.Value) bool {
		return part.Kind() == value.KindResource && one(resource.URN(part.Ref())) != resource.URN(part.Ref())
	}
	for _, properties := range []*resource.PropertyMap{&e.Inputs, &e.Outputs} {
		if v := property.FromMap(*properties); v.Holds(moves) {
			*properties = property.ToMap(v.Rewritten(func(part value.Value) value.Value {
				if !moves(part) {
					return part
				}
				return value.Resource(string(one(resource.URN(part.Ref()))), maps.Collect(part.Unmarked().Unordered())).Marked(part.Marks())
			}))
		}
	}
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

// Add takes in entries that no run has made, or with none only sorts those that were edited.
// Dependencies on what the state lacks are dropped.
func (l *Ledger) Add(entries ...*Entry) {
	for _, e := range entries {
		if e.Owner.Name != "" {
			l.Name(e.Owner)
		}
		l.ensureFrame(e.Owner.Component)
	}
	l.Entries = append(l.Entries, entries...)
	l.arrange()
}
