package ledger

import (
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

// upgrade reads a state that the first release wrote as a later one would have written it. The next write stores that.
func (l *Ledger) upgrade() {
	if !l.Record.FirstRelease.IsZero() {
		return
	}
	l.Record.FirstRelease = time.Unix(0, 0).UTC()
	secretIDs := map[resource.URN]string{}
	for _, e := range l.Entries {
		if !e.IsReal() {
			continue
		}
		if e.Created != nil && e.Created.After(l.Record.FirstRelease) {
			l.Record.FirstRelease = e.Created.UTC()
		}
		secret := e.Inputs.ContainsSecrets() || e.Outputs.ContainsSecrets()
		if secret && property.IDRepeatsSecret(string(e.ID), value.List(e.Properties(), property.FromMap(e.Outputs))) {
			secretIDs[e.URN] = string(e.ID)
		}
	}
	// Those ids are secret now. Unmarked, every copy of one would plan as a change.
	for urn, id := range secretIDs {
		for _, e := range l.Entries {
			if e.URN == l.Root() || slices.Contains(e.Dependencies, urn) {
				e.Inputs = property.ToMap(property.MarkRepeats(e.Properties(), id))
				e.Outputs = property.ToMap(property.MarkRepeats(property.FromMap(e.Outputs), id))
			}
		}
	}
}

// IsFromFirstRelease reports whether that release created the entry's object.
func (l *Ledger) IsFromFirstRelease(e *Entry) bool {
	return e.Created != nil && !e.Created.After(l.Record.FirstRelease)
}
