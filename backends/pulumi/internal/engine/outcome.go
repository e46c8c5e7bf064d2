package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/result"

	"github.com/platc/platc/internal/system/shell"
)

// StorageError is the part of an update's error that says it failed to record its state, or to record it soundly.
// The user has to hear of that whatever else went wrong. It is nil if there is none.
func StorageError(err error) error {
	failure, _ := errors.AsType[storageError](err)
	return failure.error
}

type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

// unstored adds a failure to store the state, if there was one, to a run's outcome.
func unstored(outcome, err error) error {
	if err == nil {
		return outcome
	}
	return errors.Join(outcome, storageError{err})
}

// cutOff says whether a step failed only in that its provider or its command died, or ran out of time, so that nobody has told how it ended.
// The engine takes that for an operation that did not happen, and hands on nothing but the text.
func cutOff(failure error) bool {
	const lostConnection = "error reading from server" // gRPC's words
	// What follows an exit status was printed by a command that ended by itself.
	text, _, _ := strings.Cut(failure.Error(), "exit status ")
	return strings.Contains(text, lostConnection) || strings.Contains(text, shell.ErrSignaled.Error()) ||
		strings.Contains(text, errTimedOut.Error()) || strings.Contains(text, errProviderClosed.Error())
}

// mayBeHalfDone tells the steps that can fail after they have changed part of an object. The engine keeps the old
// entry for them, so taking the edit back would plan as nothing to do. They stay pending instead, as after a crash.
func mayBeHalfDone(step Step) bool {
	return step.Op == deploy.OpUpdate && step.New != nil && step.New.Custom && !providers.IsProviderType(step.URN.Type())
}

// inDoubt is the error of a step that was cut off.
func inDoubt(failure error) error {
	return fmt.Errorf("%w\nIt may or may not have happened, and `platc status` says how to go on", failure)
}

// keepDoubts carries over the pending operations on resources that the run has not changed. Pulumi keeps only creates.
func (s *session) keepDoubts(left *deploy.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, op := range s.run.Snapshot.PendingOperations {
		if !s.changed[op.Resource.URN] {
			addPending(left, op)
		}
	}
}

func addPending(to *deploy.Snapshot, op pkgresource.Operation) {
	known := slices.ContainsFunc(to.PendingOperations, func(other pkgresource.Operation) bool {
		return other.Type == op.Type && other.Resource.URN == op.Resource.URN
	})
	if !known {
		to.PendingOperations = append(to.PendingOperations, op)
	}
}

// outcome is the run's error, given the engine's, which seldom says more than that there was one.
func (s *session) outcome(engineErr error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var told, untold []error
	if s.killed.Err() != nil {
		told = append(told, ErrKilled)
		untold = append(untold, context.Canceled)
	}
	if s.refusal != nil {
		told = append(told, s.refusal)
	}
	told = append(told, s.failures...)
	if engineErr != nil {
		for _, c := range s.complaints {
			told = append(told, c.asError())
		}
		if !result.IsBail(engineErr) {
			told = append(told, engineErr)
		}
	}
	// The engine may report success for a run whose last deletes it skipped.
	if err := s.interrupted(); err != nil && s.killed.Err() == nil {
		told = append(told, err)
	}
	halted := errors.Is(s.programErr, ErrHalt)
	switch {
	case s.programErr == nil || halted:
	case s.echo && len(told) > 0:
		untold = append(untold, s.programErr)
	default:
		told = append(told, s.programErr)
	}
	switch {
	case len(told) > 0:
		return &runError{errors.Join(told...), untold}
	case halted:
		return nil
	}
	return engineErr
}

func (c complaint) asError() error {
	if !c.urn.IsValid() {
		return errors.New(c.message)
	}
	return fmt.Errorf("%s: %s", c.urn.Name(), c.message)
}

// runError tells of the causes of a failure, and lets errors.As find its consequences too.
type runError struct {
	told   error
	untold []error
}

func (e *runError) Error() string   { return e.told.Error() }
func (e *runError) Unwrap() []error { return append([]error{e.told}, e.untold...) }
