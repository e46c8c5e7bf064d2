package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/migration"
	"github.com/platc/platc/internal/model/plan"
)

// Import is objects that exist, matched to a stack's addresses and tried on a copy of its state.
type Import struct {
	Matches []migration.Match
	// Count is that of the objects that the stack gains.
	Count int
	// Objection is why it cannot be stored, or nil.
	Objection error
	// Plan is what an apply would do afterwards. It is nil if there is nothing to store.
	Plan *plan.Stack

	imported []string
	proposal *Proposal
	store    func(context.Context, backends.History) ([]string, error)
}

// PlanImport writes nothing. A caller that may store the import holds the stack's lock.
func PlanImport(ctx context.Context, stack backends.Stack, program *compiler.Program, request migration.Request, options Options) (*Import, error) {
	importer, ok := stack.(migration.Importer)
	if !ok {
		return nil, fmt.Errorf("this backend cannot import: %w", errors.ErrUnsupported)
	}
	found, err := importer.Import(ctx, request, options.ofPreview())
	if err != nil {
		return nil, err
	}
	i := &Import{Matches: found.Matches, Count: len(found.Imported), Objection: found.Failure, imported: found.Imported, store: found.Store}
	for _, reason := range found.Refusals {
		i.Objection = errors.Join(i.Objection, Refusef("%s: %s", program.Stack, reason))
	}
	if found.Preview != nil {
		if i.proposal, err = propose(ctx, stack, program, options, found.Preview); err != nil {
			return nil, err
		}
		i.Plan = i.proposal.Plan
	}
	return i, nil
}

// Store writes the state, and gives the advice on the source. An import that leaves nothing to do counts as an apply.
func (i *Import) Store(ctx context.Context) (advice []string, err error) {
	if i.proposal == nil {
		return nil, i.Objection
	}
	history, success := i.proposal.histories(ctx)
	if err := i.proposal.basis.draft.unusable(); err != nil {
		return nil, err
	}
	if i.proposal.onlyOrders() {
		history = success
	}
	account := i.proposal.newAccount(audit.Import)
	account.Entry.Objects = i.imported
	for _, address := range i.imported {
		account.Entry.Of(address).Planned[plan.Adopt]++
	}
	err = account.Around(ctx, func() (err error) {
		advice, err = i.store(ctx, history)
		return err
	})
	if errors.Is(err, backends.ErrStateChanged) {
		return nil, Stalef("%s: %v; import again", i.Plan.Stack, err)
	}
	return advice, err
}

// onlyOrders reports whether an apply would do nothing but note the components that are new to the stack.
func (p *Proposal) onlyOrders() bool {
	other := func(c plan.Component) bool { return c.Action != plan.Same && c.Action != plan.Create }
	return len(p.changes)+len(p.preview.Rerecorded)+len(p.Plan.Outputs) == 0 && !slices.ContainsFunc(p.Plan.Components, other)
}
