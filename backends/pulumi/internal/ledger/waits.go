package ledger

import (
	"fmt"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// birth tells an object from the others that have had its address, and lasts through updates and moves.
func (e *Entry) birth() string { return fmt.Sprint(e.ID, e.Created) }

func (e *Entry) among(births value.Value) bool {
	return slices.ContainsFunc(births.Items(), value.String(e.birth()).Equal)
}

// WaitOf is the beforeDelete of an instance or component that was recorded for one of its objects, or null.
func (r *Record) WaitOf(owner addr.Address, e *Entry) value.Value {
	for _, former := range r.FormerWaits[owner.String()].Items() {
		if e.among(former.Get("objects")) {
			return former.Get("wait")
		}
	}
	return r.Waits[owner.String()]
}

// SetWait records an owner's beforeDelete, or with null that it has none. A condition is about the
// objects of its time, so those that are still to be deleted keep the wait that they had.
func (r *Record) SetWait(owner addr.Address, wait value.Value, doomed []*Entry) {
	key := owner.String()
	var formers []value.Value
	for _, e := range doomed {
		was := r.WaitOf(owner, e)
		if was.IsNull() || was.Equal(wait) {
			continue
		}
		at := slices.IndexFunc(formers, func(former value.Value) bool { return former.Get("wait").Equal(was) })
		if at < 0 {
			at, formers = len(formers), append(formers, value.Map(map[string]value.Value{"wait": was}))
		}
		objects := append(formers[at].Get("objects").Items(), value.String(e.birth()))
		formers[at] = formers[at].With(value.Path{}.Child("objects"), value.List(objects...))
	}
	if r.FormerWaits[key] = value.List(formers...); len(formers) == 0 {
		delete(r.FormerWaits, key)
	}
	if r.Waits[key] = wait; wait.IsNull() {
		delete(r.Waits, key)
	}
}

// Doomed lists, by instance and by component, the objects that are replaced or pass the test.
func (l *Ledger) Doomed(removed func(*Entry) bool) map[addr.Address][]*Entry {
	doomed := map[addr.Address][]*Entry{}
	for _, e := range l.Entries {
		if whole := (addr.Address{Component: e.Owner.Component, Kind: addr.Whole}); e.IsReal() && (e.Delete || removed(e)) {
			doomed[e.Owner], doomed[whole] = append(doomed[e.Owner], e), append(doomed[whole], e)
		}
	}
	return doomed
}

// Note gives the inputs of an entry of NoteType, which stands for a SetWait. The engine takes the record
// only once in a run, at its start, and a condition may rest on what that run creates.
func Note(owner addr.Address, wait value.Value, removed []*Entry) resource.PropertyMap {
	births := make([]value.Value, len(removed))
	for i, e := range removed {
		births[i] = value.String(e.birth())
	}
	return property.ToMap(value.Map(map[string]value.Value{"owner": value.String(owner.String()), "wait": wait, "removed": value.List(births...)}))
}

// readNotes folds into the record what a run has noted.
func (l *Ledger) readNotes(notes []*pkgresource.State) {
	if len(notes) == 0 {
		return
	}
	all := l.Doomed(func(*Entry) bool { return true })
	for _, state := range notes {
		note := property.FromMap(state.Inputs)
		if owner, err := addr.Parse(note.Get("owner").Text()); err == nil {
			stays := func(e *Entry) bool { return !e.Delete && !e.among(note.Get("removed")) }
			l.Record.SetWait(owner, note.Get("wait"), slices.DeleteFunc(slices.Clone(all[owner]), stays))
		}
	}
}
