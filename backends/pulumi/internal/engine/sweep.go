package engine

import (
	"context"
	"fmt"
	"sync"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"golang.org/x/sync/errgroup"
)

// Sweep is a set of deletes whose order is the caller's. Left to itself the engine deletes in waves, each as slow
// as its slowest step, and takes a time to find them that grows with the square of the state.
type Sweep struct {
	// Doomed are entries of the run's Snapshot. Nothing may depend on them, and they have no views.
	Doomed []*pkgresource.State
	// Order calls remove once for each of them, from any goroutine, and returns when all its calls have.
	// The reason why a delete failed is told as for any step, and remove then gives context.Canceled.
	Order func(remove func(*pkgresource.State) error) error
}

// sweeper runs the engine's own delete steps beside the engine, through the same watcher and so the same journal.
type sweeper struct {
	watcher *stepWatcher
	// snapshot is the engine's copy of the run's.
	snapshot *deploy.Snapshot

	// running is held for reading during each step.
	running sync.RWMutex
	closed  bool
}

// close lets the running steps end, and no other start.
func (s *sweeper) close() {
	s.running.Lock()
	defer s.running.Unlock()
	s.closed = true
}

func (s *sweeper) unlessClosed(work func() error) error {
	s.running.RLock()
	defer s.running.RUnlock()
	if s.closed {
		return context.Canceled
	}
	return work()
}

// sweep gives ErrHalt if all went well, so that the engine deletes nothing by itself.
func (s *sweeper) sweep(run Run) error {
	deployment := s.watcher.deployment.Load()
	copies := make(map[*pkgresource.State]*pkgresource.State, len(s.snapshot.Resources))
	for i, state := range run.Snapshot.Resources {
		copies[state] = s.snapshot.Resources[i]
	}
	if err := s.unlessClosed(func() error { return startProviders(deployment, run.Sweep.Doomed) }); err != nil {
		return err
	}
	err := run.Sweep.Order(func(state *pkgresource.State) error {
		old, others := copies[state], map[resource.URN]bool{}
		step := deploy.NewDeleteStep(deployment, others, old, nil)
		if old.Delete {
			step = deploy.NewDeleteReplacementStep(deployment, others, old, false, nil)
		}
		return s.unlessClosed(func() error { return s.watcher.take(step) })
	})
	if err != nil {
		return err
	}
	return ErrHalt
}

// startProviders comes before the first delete, so that a provider that cannot start leaves everything in place.
func startProviders(deployment *deploy.Deployment, doomed []*pkgresource.State) error {
	var starts errgroup.Group
	started := map[string]bool{}
	for _, state := range doomed {
		if !started[state.Provider] && !state.RetainOnDelete {
			started[state.Provider] = true
			starts.Go(func() error { return startProvider(deployment, state) })
		}
	}
	return starts.Wait()
}

func startProvider(deployment *deploy.Deployment, of *pkgresource.State) error {
	if err := deployment.EnsureProvider(of.Provider); err != nil {
		return fmt.Errorf("could not load provider for resource %v: %w", of.URN, err)
	}
	return nil
}

// take runs a step as the engine would. It gives context.Canceled unless that went well: the session has the reason.
func (w *stepWatcher) take(step deploy.Step) error {
	mutation, err := w.BeginMutation(step)
	if err != nil {
		return context.Canceled
	}
	if _, _, err = step.Apply(); err != nil {
		step.Deployment().Diag().Errorf(diag.RawMessage(step.URN(), err.Error()))
	}
	if unrecorded := mutation.End(step, err == nil); unrecorded != nil || err != nil {
		w.session.stop()
		return context.Canceled
	}
	return nil
}
