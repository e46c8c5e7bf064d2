package ledger

import (
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/addr"
)

// Doomed lists, by instance and by component, the objects that have been replaced or pass the test.
func (l *Ledger) Doomed(removed func(*Entry) bool) map[addr.Address][]rules.Birth {
	doomed := map[addr.Address][]rules.Birth{}
	for _, e := range l.Entries {
		if e.IsReal() && (e.Delete || removed(e)) {
			for _, owner := range append(e.Owner.Wholes(), e.Owner) {
				doomed[owner] = append(doomed[owner], e.Birth())
			}
		}
	}
	return doomed
}

// foldNotes puts into the record the waits and the turns that a run has noted.
func (l *Ledger) foldNotes(notes []rules.Note) {
	if len(notes) == 0 {
		return
	}
	all, replaced := l.Doomed(func(*Entry) bool { return true }), l.Doomed(func(*Entry) bool { return false })
	passed := map[addr.Address]bool{}
	for _, note := range notes {
		if note.Turn != "" {
			passed[note.Owner] = passed[note.Owner] || note.Turn == rules.Passed
			continue
		}
		stays := func(b rules.Birth) bool {
			return !slices.Contains(replaced[note.Owner], b) && !slices.Contains(note.Removed, b)
		}
		l.Record.SetWait(note.Owner, note.Wait, slices.DeleteFunc(slices.Clone(all[note.Owner]), stays))
	}
	for instance, done := range passed {
		if l.Record.Owed[instance.String()] = rules.InTurn; done {
			delete(l.Record.Owed, instance.String())
		}
	}
}

// OwedWaits are the owners that got a new object, or their turn in a roll, after their afterCreate was last passed.
func (l *Ledger) OwedWaits() map[addr.Address]bool {
	owed := map[addr.Address]bool{}
	if len(l.Record.Owed) > 0 {
		for owner, birth := range l.Births() {
			if before, ok := l.Record.Owed[owner.String()]; ok && before != birth {
				owed[owner] = true
			}
		}
	}
	return owed
}

// OwesLate reports whether an instance has a new object that has not had its ignored late properties yet.
func (l *Ledger) OwesLate(instance addr.Address) bool {
	before, noted := l.Record.OwedLate[instance.String()]
	return noted && before != l.Births()[instance]
}

// IsAdopted reports whether the entry, which may be nil, is of an object that platc did not create.
func (l *Ledger) IsAdopted(e *Entry) bool {
	if e == nil {
		return false
	}
	id, ok := l.Record.Adopted[e.Address]
	return ok && (id == "" || id == string(e.ID))
}
