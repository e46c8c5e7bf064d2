package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/pkg/v3/display"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// stepWatcher stands between the embedded engine and its snapshot manager, which is the one place where
// the engine waits for an answer before and after each step, and shows its secrets unblinded.
type stepWatcher struct {
	// SnapshotManager is the journal's. A dry run has none, and calls only BeginMutation.
	engine.SnapshotManager
	session *session
	host    *host
	slots   *slots
	// deployment is the engine's, from its first step on.
	deployment atomic.Pointer[deploy.Deployment]

	flushes sync.Map // by token, a channel to close when its message comes out of the engine
	failed  sync.Map // the URNs of steps that the engine has called failed

	mu      sync.Mutex
	changes display.ResourceChanges
}

func (w *stepWatcher) BeginMutation(step deploy.Step) (engine.SnapshotMutation, error) {
	if state := step.New(); state != nil {
		state.Lock.Lock()
		state.SourcePosition, state.StackTrace = "", nil
		state.Lock.Unlock()
	}
	if err := w.session.run.Replacements.before(step, w.take); err != nil {
		if !errors.Is(err, context.Canceled) {
			w.session.refuse(err)
		}
		return nil, errStopped
	}
	if w.SnapshotManager == nil {
		return watchedStep{watcher: w}, nil
	}
	w.deployment.Store(step.Deployment())
	described, slot := describe(step), false
	// A view only reports what its owner's step is doing anyway.
	if _, view := step.(*deploy.ViewStep); !view {
		var err error
		if slot, err = w.slots.enter(step); err != nil {
			w.session.stop()
		}
		if !w.session.permit(described) {
			return nil, errStopped
		}
	}
	recorded, err := w.SnapshotManager.BeginMutation(step)
	if err != nil {
		w.session.refuse(storageError{err})
		return nil, errStopped
	}
	if described.New != nil {
		w.host.borrower.register(described.New)
	}
	w.session.started(described)
	return watchedStep{w, recorded, slot}, nil
}

type watchedStep struct {
	watcher  *stepWatcher
	recorded engine.SnapshotMutation
	hasSlot  bool
}

// End is told of success also for a partial failure, which leaves a resource that has to be recorded.
func (m watchedStep) End(step deploy.Step, successful bool) error {
	w := m.watcher
	w.session.run.Replacements.after(step)
	if m.hasSlot {
		defer w.slots.leave(step) // Last, so that a failure is known before the next step is asked about.
	}
	described := describe(step)
	if !successful && w.session.killed.Err() != nil {
		// Without an end in the journal the operation stays pending, which is all that is known of it.
		w.session.finished(described, ErrKilled)
		return nil // The session has the error.
	}
	var failure error
	if !successful || described.New != nil && len(described.New.InitErrors) > 0 {
		failure = w.failure(step, successful)
	}
	switch {
	case m.recorded == nil:
	case !successful && cutOff(failure):
		failure = inDoubt(failure) // It stays pending too.
	case !successful && mayBeHalfDone(described):
	default:
		if successful && failure != nil {
			conceal(step.New())
		}
		if err := m.recorded.End(step, successful); err != nil {
			if failure == nil {
				err = fmt.Errorf("it is done, but could not be recorded: %w", err)
			}
			w.session.finished(described, errors.Join(failure, storageError{err}))
			return errStopped
		}
	}
	if failure == nil && step.Logical() {
		w.mu.Lock()
		w.changes[step.Op()]++
		w.mu.Unlock()
	}
	w.session.finished(described, failure)
	return nil
}

// failure finds a step's error. The engine has put it in its queue of events by now,
// so a message sent after it comes out when the error has.
func (w *stepWatcher) failure(step deploy.Step, successful bool) error {
	token, flushed := rand.Text(), make(chan struct{})
	w.flushes.Store(token, flushed)
	step.Deployment().Diag().Debugf(diag.RawMessage(resource.URN(token), "flush"))
	select {
	case <-flushed:
	case <-w.session.killed.Done():
	}
	if _, failed := w.failed.LoadAndDelete(step.URN()); successful && !failed {
		return nil
	}
	logged := w.session.stepError(step.URN())
	if fault, ok := w.host.faults.LoadAndDelete(step.URN()); ok {
		return fault.(error)
	}
	return logged
}

// listen reads the engine's events until they are closed.
func (w *stepWatcher) listen(events <-chan engine.Event) {
	for event := range events {
		switch event.Type { //nolint:exhaustive // Steps are seen through BeginMutation.
		case engine.ResourceOperationFailed:
			w.failed.Store(event.Payload().(engine.ResourceOperationFailedPayload).Metadata.URN, true)
		case engine.DiagEvent:
			said := event.Payload().(engine.DiagEventPayload)
			if flushed, ok := w.flushes.LoadAndDelete(string(said.URN)); ok {
				close(flushed.(chan struct{}))
				continue
			}
			w.session.diagnostic(said.URN, said.Severity, said.Message)
			if said.Severity == diag.Error {
				w.slots.end()
			}
		}
	}
}

func describe(step deploy.Step) Step {
	described := Step{Op: step.Op(), URN: step.URN(), Old: copyState(step.Old()), New: copyState(step.New())}
	var detail map[string]plugin.PropertyDiff
	var changed, replaces []resource.PropertyKey
	if s, ok := step.(interface {
		Diffs() []resource.PropertyKey
		DetailedDiff() map[string]plugin.PropertyDiff
	}); ok {
		detail, changed = s.DetailedDiff(), s.Diffs()
	}
	if s, ok := step.(interface{ Keys() []resource.PropertyKey }); ok {
		replaces = s.Keys()
	}
	described.Changed, described.Replaces = differences(detail, func(d plugin.PropertyDiff) bool { return d.Kind.IsReplace() }, changed, replaces)
	return described
}

// differences prefers the paths of a provider's detailed diff to its lists of top-level keys.
func differences[Diff any, Key ~string](
	detail map[string]Diff, forcesReplacement func(Diff) bool, changedKeys, replaceKeys []Key,
) (changed, replaces []string) {
	for _, path := range slices.Sorted(maps.Keys(detail)) {
		changed = append(changed, path)
		if forcesReplacement(detail[path]) {
			replaces = append(replaces, path)
		}
	}
	if changed == nil {
		changed = sortedKeys(changedKeys)
	}
	if replaces == nil {
		replaces = sortedKeys(replaceKeys)
	}
	return changed, replaces
}

func sortedKeys[Key ~string](keys []Key) []string {
	var sorted []string
	for _, key := range keys {
		sorted = append(sorted, string(key))
	}
	slices.Sort(sorted)
	return slices.Compact(sorted)
}
