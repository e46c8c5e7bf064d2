// Package ledger reads and edits a stack's state in platc's terms: addresses, and the record kept beside them.
package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// Role says what an entry of the state is to platc.
type Role uint8

// The roles of an entry.
const (
	// Object is something real, which a provider manages.
	Object Role = iota
	Provider
	// Group is a package's component, or anything else that is only read or only groups objects.
	Group
	// Frame is the stack itself, an ordered component, a join or a proxy.
	Frame
)

// Place is where an entry belongs in a program.
type Place struct {
	Role Role
	// Owner is the instance or provider that the entry is, or whose child it is.
	Owner   addr.Address
	Address string
	// Child marks a place below a package's component.
	Child bool
}

// ProviderPlace is that of a provider of the program.
func ProviderPlace(a addr.Address) Place { return Place{Role: Provider, Owner: a, Address: a.String()} }

// Entry is a resource of the state.
type Entry struct {
	*pkgresource.State
	Place
}

// Ledger is a private copy of a stack's state. The entry that stores the Record is not among its Entries.
type Ledger struct {
	Names
	Record  rules.Record
	Entries []*Entry
	// Pending are the operations that may or may not have happened.
	Pending []pkgresource.Operation

	frame  deploy.Snapshot // everything else that a snapshot has
	live   map[resource.URN]*Entry
	places map[resource.URN]Place
}

// Read copies a snapshot, and undoes whatever a phase had set up in it.
func Read(names Names, snapshot *deploy.Snapshot) (*Ledger, error) {
	var record rules.Record
	for _, state := range snapshot.Resources {
		var err error
		switch state.Type {
		case RecordType:
			record, err = rules.DecodeRecord(property.FromMap(state.Inputs))
		case NoteType:
			_, err = rules.DecodeNote(property.FromMap(state.Inputs))
		}
		if err != nil {
			return nil, err
		}
	}
	l := With(names, record, snapshot)
	l.upgrade()
	return l, nil
}

// With is Read for a snapshot that this process has made, and whose record it has already.
func With(names Names, record rules.Record, snapshot *deploy.Snapshot) *Ledger {
	l := &Ledger{Names: names, Record: record.Clone(), frame: *snapshot, Pending: slices.Clone(snapshot.PendingOperations)}
	var notes []rules.Note
	for _, state := range snapshot.Resources {
		if state.Type == NoteType {
			note, _ := rules.DecodeNote(property.FromMap(state.Inputs)) // Read has checked a stored one.
			notes = append(notes, note)
		} else if state.Type != RecordType && !isSighting(state) {
			l.Entries = append(l.Entries, &Entry{State: state.Copy()})
		}
	}
	l.Pending = slices.DeleteFunc(l.Pending, func(op pkgresource.Operation) bool { return isSighting(op.Resource) })
	l.dismantle()
	l.foldProxies()
	l.index()
	l.foldNotes(notes)
	return l
}

// Clone gives a copy to edit.
func (l *Ledger) Clone() *Ledger { return With(l.Names, l.Record, l.Bare()) }

// Bare is the state without the record.
func (l *Ledger) Bare() *deploy.Snapshot {
	snapshot := l.frame
	snapshot.PendingOperations = l.Pending
	snapshot.Resources = make([]*pkgresource.State, len(l.Entries), len(l.Entries)+1)
	for i, e := range l.Entries {
		snapshot.Resources[i] = e.State
	}
	return &snapshot
}

// Snapshot is the state to store.
func (l *Ledger) Snapshot() *deploy.Snapshot {
	l.ensureFrame("")
	snapshot := l.Bare()
	record := &pkgresource.State{Type: RecordType, URN: l.urn("", RecordType, RecordName), Parent: l.Root(), Inputs: property.ToMap(l.Record.Encode())}
	root := slices.Index(snapshot.Resources, l.live[l.Root()].State)
	snapshot.Resources = slices.Insert(snapshot.Resources, root+1, record)
	return snapshot
}

// ensureFrame adds the entry of an ordered component, or of the stack for the empty name.
func (l *Ledger) ensureFrame(component string) {
	urn := l.Parent(component)
	if l.live[urn] != nil {
		return
	}
	e, at := &Entry{State: &pkgresource.State{Type: urn.Type(), URN: urn}, Place: Place{Role: Frame}}, 0
	if component != "" {
		l.ensureFrame("")
		e.Parent, at = l.Root(), slices.Index(l.Entries, l.live[l.Root()])+1
		e.Place = l.Locate(e.State, Place{Role: Frame})
	}
	l.Entries = slices.Insert(l.Entries, at, e)
	l.live[urn], l.places[urn] = e, e.Place
}

func (l *Ledger) index() {
	l.live, l.places = make(map[resource.URN]*Entry, len(l.Entries)), make(map[resource.URN]Place, len(l.Entries))
	for _, e := range l.Entries {
		e.Place = l.Locate(e.State, l.PlaceOf(e.Parent))
		l.places[e.URN] = e.Place
		if !e.Delete {
			l.live[e.URN] = e
		}
	}
}

// Instances are the entries that stand for the program's instances now, packages' components among them.
func (l *Ledger) Instances() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, e := range l.Entries {
			if (e.Role == Object || e.Role == Group) && !e.Child && !e.Delete && !e.PendingReplacement && !yield(e) {
				return
			}
		}
	}
}

// PlaceOf is the place of a recorded URN. Any other counts as the stack itself.
func (l *Ledger) PlaceOf(urn resource.URN) Place {
	if place, ok := l.places[urn]; ok {
		return place
	}
	return Place{Role: Frame}
}

// Locate finds the place of a resource, given that of its parent.
func (l *Ledger) Locate(state *pkgresource.State, parent Place) Place {
	typ, name := string(state.Type), state.URN.Name()
	place := Place{Role: Object}
	switch {
	case state.URN == l.Root() || typ == RecordType || typ == NoteType || typ == JoinType || typ == ProxyType || isSighting(state):
		return Place{Role: Frame}
	case strings.HasPrefix(typ, componentPrefix):
		return Place{Role: Frame, Owner: addr.Address{Component: name, Kind: addr.Whole}, Address: name}
	case strings.HasPrefix(typ, providerPrefix):
		place.Role = Provider
	case !state.Custom || state.External || state.ViewOf != "":
		place.Role = Group
	}
	if parent.Role != Frame {
		place.Owner, place.Child = parent.Owner, true
		place.Address = fmt.Sprintf("%s/%s:%s", parent.Owner, typ[strings.LastIndex(typ, ":")+1:], name)
		return place
	}
	component := parent.Owner.Component
	place.Owner = addr.Address{Component: component, Name: name}
	if component != "" {
		place.Owner.Name = strings.TrimPrefix(name, component+"-")
	}
	if place.Role == Provider {
		place.Owner.Kind = addr.Provider
	}
	if recorded, ok := l.Record.Addresses[component+"/"+name]; ok {
		if exact, err := addr.Parse(recorded); err == nil {
			place.Owner.Name, place.Owner.Key, place.Owner.Keyed = exact.Name, exact.Key, exact.Keyed
		}
		// A key such as `a]/b[c` reads as a path through an include. The logical name tells the two apart.
		if head, key, _ := strings.Cut(recorded, "["); place.Owner.Keyed && place.Owner.IsIncluded() && plainName(place.Owner) != name {
			place.Owner.Name, place.Owner.Key = strings.TrimPrefix(head, component+"."), strings.TrimSuffix(key, "]")
		}
	}
	place.Address = place.Owner.String()
	return place
}

// Name records an address, where its logical name does not give it away.
func (l *Ledger) Name(a addr.Address) {
	if name := l.LogicalName(a); a.Keyed || strings.TrimPrefix(name, a.Component+"-") != a.Name {
		l.Record.Addresses[a.Component+"/"+name] = a.String()
	}
}

// Live is the entry of a URN that is not waiting to be deleted, or nil.
func (l *Ledger) Live(urn resource.URN) *Entry { return l.live[urn] }

// Existing is Live, less an entry whose object is deleted and not yet created again.
func (l *Ledger) Existing(urn resource.URN) *Entry {
	if e := l.live[urn]; e != nil && !e.PendingReplacement {
		return e
	}
	return nil
}

// Retains reports whether the URN has an object that is never to be deleted.
func (l *Ledger) Retains(urn resource.URN) bool {
	return l.Existing(urn) != nil && l.Existing(urn).RetainOnDelete
}

// IsPending reports whether an operation on the URN may or may not have happened.
func (l *Ledger) IsPending(urn resource.URN) bool {
	return slices.ContainsFunc(l.Pending, func(op pkgresource.Operation) bool { return op.Resource.URN == urn })
}

// IsReal reports whether the entry stands for an object that exists.
func (e *Entry) IsReal() bool { return e.Role == Object && !e.PendingReplacement }

// Birth tells its object from the others that have had its address.
func (e *Entry) Birth() rules.Birth { return rules.Birth(fmt.Sprint(e.ID, e.Created)) }

// Properties are the entry's recorded inputs.
func (e *Entry) Properties() value.Value { return property.FromMap(e.Inputs) }

// Lay makes the entry read as though its object had these values, so that the next update starts from them.
func (e *Entry) Lay(assignments []compiler.Assignment) {
	e.Inputs = property.ToMap(rules.Assign(e.Properties(), assignments))
	outputs := property.FromMap(e.Outputs)
	echoed := slices.DeleteFunc(slices.Clone(assignments), func(a compiler.Assignment) bool {
		_, ok := outputs.At(a.Path[:1])
		return !ok
	})
	e.Outputs = property.ToMap(rules.Assign(outputs, echoed))
}

// Holders are the existing instances that may be in their `during` state.
func (l *Ledger) Holders() []*Entry {
	var holders []*Entry
	for _, e := range l.Entries {
		if _, held := l.Record.Held[e.Address]; held && e.IsReal() && !e.Delete {
			holders = append(holders, e)
		}
	}
	return holders
}

// Outputs are the stack's outputs, by component.
func (l *Ledger) Outputs() value.Value {
	if root := l.live[l.Root()]; root != nil {
		return property.FromMap(root.Outputs)
	}
	return value.Null()
}

// SetOutputs replaces the stack's outputs.
func (l *Ledger) SetOutputs(outputs value.Value) {
	l.ensureFrame("")
	l.live[l.Root()].Outputs = property.ToMap(outputs)
}

// Births has, for each instance and each component, a digest that changes whenever it gets a new object.
func (l *Ledger) Births() map[addr.Address]string {
	ids := map[addr.Address][]string{}
	for _, e := range l.Entries {
		if e.IsReal() && !e.Delete {
			for _, owner := range append(e.Owner.Wholes(), e.Owner) {
				ids[owner] = append(ids[owner], string(e.Birth()))
			}
		}
	}
	births := make(map[addr.Address]string, len(ids))
	for owner, list := range ids {
		slices.Sort(list)
		sum := sha256.Sum256([]byte(strings.Join(list, "\x00")))
		births[owner] = hex.EncodeToString(sum[:8])
	}
	return births
}

// Digest identifies a stored state. It is the same whether or not the snapshot's secrets are decrypted.
func Digest(snapshot *deploy.Snapshot) string {
	lines := make([]string, 0, len(snapshot.Resources)+len(snapshot.PendingOperations))
	for _, s := range snapshot.Resources {
		var modified int64
		if s.Modified != nil {
			modified = s.Modified.UnixNano()
		}
		sum := sha256.Sum256(fmt.Appendln(nil, s.URN, s.ID, s.Delete, s.PendingReplacement, s.Protect, s.RetainOnDelete, s.Taint, modified,
			s.Provider, slices.Sorted(slices.Values(s.Dependencies)), property.FromMap(s.Inputs), property.FromMap(s.Outputs)))
		lines = append(lines, string(sum[:]))
	}
	for _, op := range snapshot.PendingOperations {
		lines = append(lines, string(op.Type)+string(op.Resource.URN))
	}
	slices.SortFunc(lines, cmp.Compare)
	sum := sha256.Sum256([]byte(strings.Join(lines, "")))
	return hex.EncodeToString(sum[:])
}
