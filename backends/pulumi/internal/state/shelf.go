package state

import (
	"context"
	"strings"
)

// auditDir is apart from Pulumi's history, which goes when a stack is removed.
const auditDir = ".pulumi/platc/history/"

// Shelf is the folder with platc's history of one stack. It is an audit.Shelf.
type Shelf struct {
	store *Store
	ref   Ref
}

// Shelf reads and writes nothing yet.
func (s *Store) Shelf(ref Ref) Shelf { return Shelf{s, ref} }

func (s Shelf) key(name string) string { return auditDir + s.ref.String() + "/" + name }

func (s Shelf) Where(name string) string { return s.store.place.of(s.key(name)) }

func (s Shelf) CheckLock(ctx context.Context) error { return s.store.checkLock(ctx, s.ref) }

func (s Shelf) Get(ctx context.Context, name string) ([]byte, error) {
	if err := s.ref.check(); err != nil {
		return nil, err
	}
	return s.store.objects.get(ctx, s.key(name))
}

// Put is for the holder of the stack's lock.
func (s Shelf) Put(ctx context.Context, name string, data []byte) error {
	return s.store.put(ctx, s.key(name), data, synced)
}

func (s Shelf) List(ctx context.Context) ([]string, error) {
	found, err := s.store.objects.list(ctx, s.key(""))
	names := keysOf(found)
	for i, key := range names {
		names[i] = strings.TrimPrefix(key, s.key(""))
	}
	return names, err
}
