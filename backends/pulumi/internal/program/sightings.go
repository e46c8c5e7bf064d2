package program

import (
	"cmp"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
)

// Sighting is an object that a lookup reads, or will read once it has waited.
type Sighting struct {
	Lookup, Provider addr.Address
	Token, ID        string
}

// sight notes one id of the object of a call. The id that finds it need not be the one that its provider then gives.
func (w *Walk) sight(q question, call compiler.Call, id string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.sightings = append(w.sightings, Sighting{Lookup: q.address(call), Provider: q.Provider, Token: q.Token, ID: id})
}

// Sightings lists the objects of the run's lookups whose ids are known, by lookup.
func (w *Walk) Sightings() []Sighting {
	return slices.SortedFunc(slices.Values(w.sightings), func(a, b Sighting) int {
		return cmp.Or(addr.Compare(a.Lookup, b.Lookup), cmp.Compare(a.ID, b.ID))
	})
}
