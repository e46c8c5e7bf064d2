package state

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// objects is a flat set of named blobs, in which a finished write is seen by every later read and listing.
type objects interface {
	// get fails with fs.ErrNotExist if there is no such key.
	get(ctx context.Context, key string) ([]byte, error)
	// put replaces the object whole or not at all.
	put(ctx context.Context, key string, data []byte, d durability) error
	// remove does not mind keys that are gone.
	remove(ctx context.Context, keys ...string) error
	// list gives every object whose key starts with prefix, in byte order.
	list(ctx context.Context, prefix string) ([]object, error)
	close() error
}

// An appender can grow an object in place, durably. It fails with fs.ErrNotExist if there is no such key.
type appender interface {
	append(key string, data []byte) error
}

type object struct {
	key      string
	modified time.Time
}

// durability says whether a write must survive a power cut. Only files make a difference.
type durability bool

const (
	synced   durability = true
	unsynced durability = false
)

// requests is how many calls one job makes to a store at once.
const requests = 16

func keysOf(found []object) []string {
	keys := make([]string, len(found))
	for i, o := range found {
		keys[i] = o.key
	}
	return keys
}

func byKey(a, b object) int { return strings.Compare(a.key, b.key) }

// remote guards a store across a network. No call hangs for ever, since some cannot be interrupted,
// and no error repeats a credential of the URL.
type remote struct {
	objects
	place place
}

const (
	callTimeout = 2 * time.Minute
	// slowestLink is the rate, in bytes a second, that a large write is given time for.
	slowestLink = 100_000
)

// call does not rely on do to heed its context: PostgreSQL's driver does not while the server is silent.
func call[T any](ctx context.Context, p place, timeout time.Duration, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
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
		o.err = fmt.Errorf("no answer from %s: %w", p.name, ctx.Err())
	}
	return o.value, p.scrub(o.err)
}

func (r remote) get(ctx context.Context, key string) ([]byte, error) {
	return call(ctx, r.place, 5*callTimeout, func(ctx context.Context) ([]byte, error) { return r.objects.get(ctx, key) })
}

func (r remote) put(ctx context.Context, key string, data []byte, d durability) error {
	timeout := callTimeout + time.Duration(len(data)/slowestLink)*time.Second
	_, err := call(ctx, r.place, timeout, func(ctx context.Context) (struct{}, error) { return struct{}{}, r.objects.put(ctx, key, data, d) })
	return err
}

func (r remote) remove(ctx context.Context, keys ...string) error {
	_, err := call(ctx, r.place, callTimeout, func(ctx context.Context) (struct{}, error) { return struct{}{}, r.objects.remove(ctx, keys...) })
	return err
}

func (r remote) list(ctx context.Context, prefix string) ([]object, error) {
	return call(ctx, r.place, callTimeout, func(ctx context.Context) ([]object, error) { return r.objects.list(ctx, prefix) })
}
