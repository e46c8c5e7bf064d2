package stack

import (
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
	"github.com/platc/platc/internal/model/diag"
)

// Recover settles creates by address. Given none, it takes in the stack's rescue files.
func (s *Stack) Recover(ctx context.Context, retry []string, adopt map[string]string) error {
	if len(retry)+len(adopt) == 0 {
		return s.takeInRescues(ctx)
	}
	l, stored, err := s.Read(ctx, s.Engine.Load)
	if err != nil {
		return err
	}
	open := map[string]pkgresource.Operation{}
	for _, op := range l.Pending {
		if l.MayHaveCreated(op) {
			open[l.PendingPlace(op).Address] = op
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
				return &backends.Failure{Address: address, Message: newRedactor(l, nil).Text(err.Error())}
			}
		}
	}
	if len(stored.Resources)+len(stored.PendingOperations) == 0 {
		return nil
	}
	return s.Engine.Save(ctx, l.Snapshot())
}

func notPending(address string, open map[string]pkgresource.Operation) error {
	d := diag.Errorf(diag.Span{}, codeNotPending, "%s has no create to settle", address)
	if len(open) > 0 {
		d = d.Helpf("these have: %s", strings.Join(slices.Sorted(maps.Keys(open)), ", "))
	}
	return diag.List{d}
}

// adoptPending records that a create did happen, and made the object with this id.
func (s *Stack) adoptPending(ctx context.Context, l *ledger.Ledger, created *pkgresource.State, id string) (err error) {
	entry := &ledger.Entry{State: created}
	created.ID, created.Outputs = resource.ID(id), created.Inputs
	isBuiltin := created.Type.Package() == builtin.Package
	if isBuiltin {
		if created.ID, created.Outputs, err = builtin.Adopted(string(created.Type), created.Inputs, id); err != nil {
			return err
		}
	}
	if l.Admit(entry); isBuiltin && !created.Inputs.HasValue("read") {
		return nil
	}
	refreshed, _, err := s.Refresh(ctx, l, []resource.URN{created.URN}, 0)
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
