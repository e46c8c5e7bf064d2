package state

import (
	"context"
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

func (r remote) get(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*callTimeout)
	defer cancel()
	data, err := r.objects.get(ctx, key)
	return data, r.place.scrub(err)
}

func (r remote) put(ctx context.Context, key string, data []byte, d durability) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout+time.Duration(len(data)/slowestLink)*time.Second)
	defer cancel()
	return r.place.scrub(r.objects.put(ctx, key, data, d))
}

func (r remote) remove(ctx context.Context, keys ...string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return r.place.scrub(r.objects.remove(ctx, keys...))
}

func (r remote) list(ctx context.Context, prefix string) ([]object, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	found, err := r.objects.list(ctx, prefix)
	return found, r.place.scrub(err)
}
