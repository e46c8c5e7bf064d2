package state

import (
	"context"
	"strings"
	"time"
)

// objects is a flat set of named blobs, in which a finished write is seen by every later read and listing.
type objects interface {
	// get fails with fs.ErrNotExist if the store says that there is no such key, and for no other reason.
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
