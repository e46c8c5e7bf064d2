package control

import (
	"context"
	"errors"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/migration"
)

// Import brings objects that exist into the one stack that the request names.
type Import struct {
	Request
	Source migration.Request
	// Busy is called with the slow part, and must run it.
	Busy func(work func())
	// Show is given the matching, also one that is refused.
	Show func(*deploy.Import) error
	// Approve decides on an import that could be stored, and approves by giving nil. If it is nil itself, nothing is locked or stored.
	Approve func(context.Context, *deploy.Import) error
	// Unasked says that Approve asks nobody.
	Unasked bool
}

// Run gives the advice on the source, if it has stored anything.
func (i Import) Run(ctx context.Context, f *fleet.Fleet) (advice []string, err error) {
	i.Origin = new(f.Workspace.Origin(ctx, i.Author, ""))
	if i.Origin.Approval, i.Origin.Reviewed = audit.AtPrompt, !i.Unasked; i.Unasked {
		i.Origin.Approval = audit.ByYes
	}
	run, err := i.start(ctx, f, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	stack, err := workspace.Only(i.Stacks[0], fleet.StacksOf(run.Members()))
	if err != nil {
		return nil, err
	}
	var found *deploy.Import
	if i.Busy(func() { found, err = run.Import(ctx, i.Source, i.Approve != nil) }); err != nil {
		return nil, &fleet.Error{Outcomes: []fleet.Outcome{{Stack: stack, Err: err}}}
	}
	if err := i.Show(found); err != nil || found.Plan == nil || i.Approve == nil {
		return nil, errors.Join(err, found.Objection)
	}
	if err := i.Approve(ctx, found); err != nil {
		return nil, err
	}
	return found.Store(ctx)
}
