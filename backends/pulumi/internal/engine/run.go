package engine

import (
	"context"
	"errors"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/constant"

	"github.com/platc/platc/backends/pulumi/internal/state"
)

func (s *stack) Preview(ctx context.Context, run Run) error {
	_, err := s.perform(ctx, preview, run)
	return err
}

func (s *stack) Refresh(ctx context.Context, run Run) (*deploy.Snapshot, error) {
	fresh, err := s.perform(ctx, refresh, run)
	if err != nil {
		return nil, err
	}
	return fresh, nil
}

func (s *stack) Update(ctx context.Context, run Run) (*deploy.Snapshot, error) {
	return s.perform(ctx, update, run)
}

// perform hands a run to its driver, with a copy of the snapshot that is the driver's to edit.
func (s *stack) perform(ctx context.Context, op operation, run Run) (_ *deploy.Snapshot, err error) {
	if run.Snapshot == nil {
		if run.Snapshot, err = s.Load(ctx); err != nil {
			return nil, err
		}
	}
	base, err := soundCopy(run.Snapshot)
	if err != nil {
		return run.Snapshot, err
	}
	e := s.engine
	e.mu.Lock()
	if e.closed.Err() != nil {
		e.mu.Unlock()
		return base, errClosed
	}
	e.runs.Add(1)
	e.mu.Unlock()
	defer e.runs.Done()

	session := newSession(ctx, e.closed, op, run)
	defer session.end()
	if session.stopping.Err() != nil {
		return base, session.outcome(nil)
	}
	// What a run has begun is recorded whatever becomes of its context.
	ctx = context.WithoutCancel(ctx)
	if op == update {
		if err := s.keepTaggedKey(ctx); err != nil {
			return base, unstored(nil, err)
		}
	}
	switch {
	case op == update && s.Embedded():
		return s.updateInProcess(ctx, session, base)
	case op == update:
		return s.updateViaCLI(ctx, session, base)
	case s.Embedded():
		dry := &inProcess{session: session, engine: e, at: s.at, snapshot: base}
		return base, session.outcome(dry.run())
	}
	return s.dryRunViaCLI(ctx, session, base)
}

// unbatched hides that a manager can encrypt in batches, each of which allocates room for a thousand secrets.
// The journaler would start one for every entry.
type unbatched struct{ secrets.Manager }

// updateInProcess runs the embedded engine over a journal, and folds that into the checkpoint.
func (s *stack) updateInProcess(ctx context.Context, session *session, base *deploy.Snapshot) (*deploy.Snapshot, error) {
	began := time.Now()
	sealed, err := s.seal(ctx, base)
	if err != nil {
		return base, unstored(nil, err)
	}
	journal, err := s.store.Begin(ctx, s.at.ref(), sealed)
	if err != nil {
		return base, unstored(nil, err)
	}
	s.sealing.Store(sealed.Deployment.SecretsProviders)
	key := base.SecretsManager

	inner := &inProcess{session: session, engine: s.engine, at: s.at, snapshot: base}
	// Given the base, the journaler would encode it a second time, and never use it.
	journaler, err := backend.NewJournaler(ctx, journal, unbatched{key}, nil)
	if err == nil {
		inner.manager, err = engine.NewJournalSnapshotManager(journaler, base, key)
	}
	if err == nil {
		err = errors.Join(inner.run(), inner.manager.Close())
	}
	outcome := session.outcome(err)

	// If any of this fails, the journal stays for the next reader.
	replayed, err := journal.Replay()
	if err != nil {
		return nil, unstored(outcome, err)
	}
	left, err := deserialize(ctx, replayed, key)
	if err != nil {
		return nil, unstored(outcome, err)
	}
	session.keepDoubts(left)
	left, outcome = settle(left, session.run.Settle, outcome)
	left.SecretsManager = key
	if sealed, err = serialize(ctx, left); err != nil {
		return nil, unstored(outcome, err)
	}
	history := backend.UpdateInfo{
		Kind:            apitype.UpdateUpdate,
		StartTime:       began.Unix(),
		EndTime:         time.Now().Unix(),
		Environment:     map[string]string{backend.ExecutionKind: constant.ExecKindAutoInline, backend.ExecutionAgent: "platc"},
		Result:          backend.SucceededResult,
		ResourceChanges: inner.changes,
	}
	if outcome != nil {
		history.Result = backend.FailedResult
	}
	if err = journal.Commit(ctx, sealed, history); errors.Is(err, state.ErrConflict) {
		left = nil // A further run from it would write over what the other has stored.
	}
	return left, unstored(outcome, err)
}
