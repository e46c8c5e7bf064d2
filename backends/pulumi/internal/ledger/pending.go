package ledger

import (
	"cmp"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// An operation is pending from its start until its result is stored. One that is still pending when a state is read
// was cut off, or failed half way, and may or may not have happened.

// PendingPlace is the place of an operation's resource, which need not be in the state.
func (l *Ledger) PendingPlace(op pkgresource.Operation) Place {
	return l.Locate(op.Resource, l.PlaceOf(op.Resource.Parent))
}

// MayHaveCreated reports whether a pending operation can have left an object that the state does not know.
func (l *Ledger) MayHaveCreated(op pkgresource.Operation) bool {
	return op.Type == pkgresource.OperationTypeCreating && op.Resource.Type != shape.RandomToken && l.PendingPlace(op).Role == Object
}

// InDoubt lists the objects whose update or delete failed or was cut off, and whose provider can tell what became of them.
func (l *Ledger) InDoubt() (urns []resource.URN) {
	for _, op := range l.Pending {
		if canBeAsked(op) && l.PlaceOf(op.Resource.URN).Role == Object {
			urns = append(urns, op.Resource.URN)
		}
	}
	return urns
}

func canBeAsked(op pkgresource.Operation) bool {
	changing := op.Type == pkgresource.OperationTypeUpdating || op.Type == pkgresource.OperationTypeDeleting
	return changing && op.Resource.Type != shape.CommandToken && op.Resource.Type != shape.RandomToken
}

// DistrustCommands alters what is recorded of each command whose update failed, or whose update or delete was cut off, so that it differs from
// any spec. No provider can read such an object back, and a change that was taken back would else plan as nothing to do.
func (l *Ledger) DistrustCommands() {
	for _, op := range l.Pending {
		e := l.Existing(op.Resource.URN)
		if e == nil || e.Type != shape.CommandToken {
			continue
		}
		_, held := l.Record.Held[e.Address]
		recorded := e.Properties()
		runsUpdates := !recorded.Get("update").IsNull() || recorded.Get("delete").IsNull()
		switch {
		case op.Type == pkgresource.OperationTypeDeleting && e.ID == op.Resource.ID && !op.Resource.Delete:
			recorded = recorded.With(value.Path{}.Child("triggers"), value.String("its delete was interrupted"))
		case op.Type == pkgresource.OperationTypeUpdating && runsUpdates && !held:
			recorded = recorded.With(value.Path{}.Child("environment").Child("PLATC_INTERRUPTED"), value.String("update"))
		}
		e.Inputs = property.ToMap(recorded)
	}
}

// Unfinished lists all that earlier applies began and did not end.
func (l *Ledger) Unfinished() []backends.Unfinished {
	var list []backends.Unfinished
	add := func(address, what string) { list = append(list, backends.Unfinished{Address: address, What: what}) }
	for _, op := range l.Pending {
		place := l.PendingPlace(op)
		switch {
		case l.MayHaveCreated(op):
			list = append(list, backends.Unfinished{Address: place.Address, What: "may or may not have been created", InDoubt: true, Blocks: true})
		case place.Role != Object:
		case op.Type == pkgresource.OperationTypeUpdating:
			list = append(list, backends.Unfinished{Address: place.Address, What: "may or may not have been updated", InDoubt: canBeAsked(op)})
		case op.Type == pkgresource.OperationTypeDeleting:
			list = append(list, backends.Unfinished{Address: place.Address, What: "may or may not have been deleted", InDoubt: canBeAsked(op)})
		}
	}
	for _, e := range l.Entries {
		switch {
		case e.Role != Object:
		case e.PendingReplacement:
			add(e.Address, "was deleted to be replaced, and is not created again yet")
		case e.Delete:
			add(e.Address, "was replaced, and the old object is not deleted yet")
		}
	}
	for _, e := range l.Holders() {
		add(e.Address, "may still be in its `during` state")
	}
	for owner := range l.OwedWaits() {
		add(owner.String(), "is still owed its afterCreate wait")
	}
	slices.SortFunc(list, func(a, b backends.Unfinished) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.What, b.What))
	})
	return list
}
