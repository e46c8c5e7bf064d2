package state

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// remote guards a store across a network. No call hangs for ever, since some cannot be interrupted,
// and no error repeats a credential of the URL.
type remote struct {
	objects
	place place
	// patience is how long a call may take. Once one has used it up the store is silent, and calls get only recheck
	// until one is answered: a run that ends has several left to make for each stack.
	patience, recheck time.Duration
	silent            atomic.Bool
}

func newRemote(o objects, p place) *remote {
	return &remote{objects: o, place: p, patience: 2 * time.Minute, recheck: 10 * time.Second}
}

const (
	// slowestLink is the rate, in bytes a second, that a large write is given time for.
	slowestLink = 100_000
	// largeRead is the further time for reading a state, whose size is not known.
	largeRead = 8 * time.Minute
)

// call does not rely on do to heed its context: PostgreSQL's driver does not while the server is silent.
func call[T any](ctx context.Context, r *remote, more time.Duration, do func(context.Context) (T, error)) (T, error) {
	timeout := r.patience + more
	if r.silent.Load() {
		timeout = r.recheck
	}
	silence := fmt.Errorf("no answer from %s in %s: %w", r.place.name, timeout, context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, silence)
	defer cancel()
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := do(ctx)
		done <- outcome{value, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		o.err = fmt.Errorf("no answer from %s: %w", r.place.name, ctx.Err())
	}
	if o.err != nil && errors.Is(context.Cause(ctx), silence) {
		o.err = silence
		r.silent.Store(true)
	} else if ctx.Err() == nil {
		r.silent.Store(false)
	}
	return o.value, r.place.scrub(o.err)
}

func (r *remote) get(ctx context.Context, key string) ([]byte, error) {
	var more time.Duration
	if strings.HasPrefix(key, stacksDir) || strings.HasPrefix(key, journalsDir) {
		more = largeRead
	}
	return call(ctx, r, more, func(ctx context.Context) ([]byte, error) { return r.objects.get(ctx, key) })
}

func (r *remote) put(ctx context.Context, key string, data []byte, d durability) error {
	more := time.Duration(len(data)/slowestLink) * time.Second
	_, err := call(ctx, r, more, func(ctx context.Context) (struct{}, error) { return struct{}{}, r.objects.put(ctx, key, data, d) })
	return err
}

func (r *remote) remove(ctx context.Context, keys ...string) error {
	_, err := call(ctx, r, 0, func(ctx context.Context) (struct{}, error) { return struct{}{}, r.objects.remove(ctx, keys...) })
	return err
}

func (r *remote) list(ctx context.Context, prefix string) ([]object, error) {
	return call(ctx, r, 0, func(ctx context.Context) ([]object, error) { return r.objects.list(ctx, prefix) })
}

// close hardly waits: a bucket will not close under a call that was given up, and nothing is lost with a connection.
func (r *remote) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, err := call(ctx, r, 0, func(context.Context) (struct{}, error) { return struct{}{}, r.objects.close() })
	if ctx.Err() != nil || r.silent.Load() {
		return nil
	}
	return err
}
