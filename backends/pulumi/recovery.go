package pulumi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

func pendingPlace(l *ledger.Ledger, op pkgresource.Operation) ledger.Place {
	parent := l.PlaceOf(op.Resource.Parent)
	return l.Locate(op.Resource, parent)
}

// mayHaveCreated reports whether a pending operation can have left an object that the state does not know.
func mayHaveCreated(l *ledger.Ledger, op pkgresource.Operation) bool {
	return op.Type == pkgresource.OperationTypeCreating && op.Resource.Type != shape.RandomToken && pendingPlace(l, op).Role == ledger.Object
}

// inDoubt lists the objects whose update or delete failed or was cut off, and whose provider can tell what became of them.
func inDoubt(l *ledger.Ledger) (urns []resource.URN) {
	for _, op := range l.Pending {
		if canBeAsked(op) && l.PlaceOf(op.Resource.URN).Role == ledger.Object {
			urns = append(urns, op.Resource.URN)
		}
	}
	return urns
}

func canBeAsked(op pkgresource.Operation) bool {
	changing := op.Type == pkgresource.OperationTypeUpdating || op.Type == pkgresource.OperationTypeDeleting
	return changing && op.Resource.Type != shape.CommandToken && op.Resource.Type != shape.RandomToken
}

// distrustCommands alters what is recorded of each command whose update failed, or whose update or delete was cut off, so that it differs from
// any spec. No provider can read such an object back, and a change that was taken back would else plan as nothing to do.
func distrustCommands(l *ledger.Ledger) {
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

func unfinished(l *ledger.Ledger) []backends.Unfinished {
	var list []backends.Unfinished
	add := func(address, what string) { list = append(list, backends.Unfinished{Address: address, What: what}) }
	for _, op := range l.Pending {
		place := pendingPlace(l, op)
		switch {
		case mayHaveCreated(l, op):
			list = append(list, backends.Unfinished{Address: place.Address, What: "may or may not have been created", InDoubt: true, Blocks: true})
		case place.Role != ledger.Object:
		case op.Type == pkgresource.OperationTypeUpdating:
			list = append(list, backends.Unfinished{Address: place.Address, What: "may or may not have been updated", InDoubt: canBeAsked(op)})
		case op.Type == pkgresource.OperationTypeDeleting:
			list = append(list, backends.Unfinished{Address: place.Address, What: "may or may not have been deleted", InDoubt: canBeAsked(op)})
		}
	}
	for _, e := range l.Entries {
		switch {
		case e.Role != ledger.Object:
		case e.PendingReplacement:
			add(e.Address, "was deleted to be replaced, and is not created again yet")
		case e.Delete:
			add(e.Address, "was replaced, and the old object is not deleted yet")
		}
	}
	for _, e := range l.Holders() {
		add(e.Address, "may still be in its `during` state")
	}
	for owner := range owedWaits(l) {
		add(owner.String(), "is still owed its afterCreate wait")
	}
	slices.SortFunc(list, func(a, b backends.Unfinished) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.What, b.What))
	})
	return list
}

// owedWaits are the owners that got a new object after their afterCreate was last passed.
func owedWaits(l *ledger.Ledger) map[addr.Address]bool {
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

func (s *stack) Recover(ctx context.Context, retry []string, adopt map[string]string) error {
	l, stored, err := s.read(ctx, s.engine.Load)
	if err != nil {
		return err
	}
	open := map[string]pkgresource.Operation{}
	for _, op := range l.Pending {
		if mayHaveCreated(l, op) {
			open[pendingPlace(l, op).Address] = op
		}
	}
	for _, address := range slices.Concat(retry, slices.Sorted(maps.Keys(adopt))) {
		op, ok := open[address]
		if !ok {
			return notPending(address, open)
		}
		delete(open, address)
		l.Pending = slices.DeleteFunc(l.Pending, func(other pkgresource.Operation) bool { return other.Resource.URN == op.Resource.URN })
		if id, ok := adopt[address]; ok {
			if err := s.adoptPending(ctx, l, op.Resource.Copy(), id); err != nil {
				return &backends.Failure{Address: address, Message: newRedactor(l, nil).text(err.Error())}
			}
		}
	}
	if len(stored.Resources)+len(stored.PendingOperations) == 0 {
		return nil
	}
	return s.engine.Save(ctx, l.Snapshot())
}

func notPending(address string, open map[string]pkgresource.Operation) error {
	d := diag.Errorf(diag.Span{}, codeNotPending, "%s has no create to settle", address)
	if len(open) > 0 {
		d = d.Helpf("these have: %s", strings.Join(slices.Sorted(maps.Keys(open)), ", "))
	}
	return diag.List{d}
}

// adoptPending records that a create did happen, and made the object with this id.
func (s *stack) adoptPending(ctx context.Context, l *ledger.Ledger, created *pkgresource.State, id string) (err error) {
	entry := &ledger.Entry{State: created}
	if created.Type.Package() == builtin.Package {
		if created.ID, created.Outputs, err = builtin.Adopted(string(created.Type), created.Inputs, id); err == nil {
			l.Admit(entry)
		}
		return err
	}
	created.ID, created.Outputs = resource.ID(id), created.Inputs
	l.Admit(entry)
	refreshed, _, err := s.refresh(ctx, l, []resource.URN{created.URN}, 0)
	if err != nil {
		return err
	}
	found := refreshed.Live(created.URN)
	if found == nil {
		return fmt.Errorf("its provider knows no object with the id %q", id)
	}
	// The inputs stay as they were sent, which is what the object was created from.
	created.ID, created.Outputs = found.ID, found.Outputs
	return nil
}
