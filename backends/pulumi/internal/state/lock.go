package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Owner is a process that holds a lock. Only Since is set if its lock cannot be read.
type Owner struct {
	User, Host string
	PID        int
	Since      time.Time
}

func (h Owner) String() string {
	who := fmt.Sprintf("%s@%s (pid %d)", h.User, h.Host, h.PID)
	if h.PID == 0 {
		who = "a run whose lock cannot be read"
	}
	return who + " since " + h.Since.UTC().Format("2006-01-02 15:04:05 MST")
}

// LockedError says who holds a lock that could not be taken.
type LockedError struct{ Owners []Owner }

func (e *LockedError) Error() string {
	names := make([]string, len(e.Owners))
	for i, h := range e.Owners {
		names[i] = h.String()
	}
	return "the stack is locked by " + strings.Join(names, " and ")
}

// LockOptions say how to take a lock.
type LockOptions struct {
	// Timeout is how long to wait for others. Zero refuses at once.
	Timeout time.Duration
	// Engine also takes Pulumi's own lock. Leave it off when a Pulumi CLI will do the work, and take that lock itself.
	Engine bool
	// Waiting, if set, is told once of each owner that is waited for.
	Waiting func(Owner)
}

// Lock is a lock that this process holds.
type Lock struct {
	store *Store
	ref   Ref
	name  string
	keys  []string
	// witness is the local file that its claim names.
	witness string
}

// lockDirs gives the folder of platc's locks on a stack, then that of Pulumi's.
func lockDirs(ref Ref) []string {
	return []string{locksDir + ref.String() + ".platc/", locksDir + ref.String() + "/"}
}

// Lock takes the stack's lock, or fails with a *LockedError. A live lock of either kind is in its way.
func (s *Store) Lock(ctx context.Context, ref Ref, options LockOptions) (*Lock, error) {
	if err := ref.check(); err != nil {
		return nil, err
	}
	l := &Lock{store: s, ref: ref, name: rand.Text() + ".json"}
	for i, dir := range lockDirs(ref) {
		if i == 0 || options.Engine {
			l.keys = append(l.keys, dir+l.name)
		}
	}
	deadline := time.Now().Add(options.Timeout)
	poll, backoff := 50*time.Millisecond, 10*time.Millisecond
	var told []Owner
	for {
		started := time.Now()
		owners, collided, err := l.try(ctx)
		if err != nil {
			return nil, fmt.Errorf("locking %s: %w", ref, err)
		}
		if len(owners) == 0 {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.held[ref] = l
			return l, nil
		}
		var pause time.Duration
		if collided {
			// Both may have stepped back, so this does not count as a refusal, even with no timeout.
			backoff = min(2*backoff, time.Second)
			pause = mathrand.N(backoff + 2*time.Since(started))
		} else {
			left := time.Until(deadline)
			if left <= 0 {
				return nil, &LockedError{owners}
			}
			for _, h := range owners {
				if options.Waiting != nil && !slices.Contains(told, h) {
					told = append(told, h)
					options.Waiting(h)
				}
			}
			poll = min(poll*3/2, 2*time.Second)
			pause = min(poll/2+mathrand.N(poll/2), left)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("locking %s: %w", ref, context.Cause(ctx))
		case <-time.After(pause):
		}
	}
}

// try follows Pulumi's protocol, which needs no conditional write: look, write, look again.
// Of two that both write, at least one sees the other, and steps back.
func (l *Lock) try(ctx context.Context) (owners []Owner, collided bool, err error) {
	s := l.store
	owners, dead, err := s.readLocks(ctx, l.ref, l.name)
	if err != nil || len(owners) > 0 {
		return owners, false, err
	}
	for _, key := range dead {
		if err := s.remove(ctx, key); err != nil {
			return nil, false, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	if err := s.prepare(ctx); err != nil {
		return nil, false, err
	}
	own := ownClaim()
	own.Witness = leaveWitness()
	l.witness = own.Witness
	content, err := json.Marshal(own)
	if err != nil {
		return nil, false, err
	}
	var group errgroup.Group
	for _, key := range l.keys {
		// No interrupt cuts this write, which could else still land after the removal below.
		group.Go(func() error { return s.put(ctx, key, content, unsynced) })
	}
	if err = group.Wait(); err == nil {
		owners, _, err = s.readLocks(ctx, l.ref, l.name)
	}
	if err != nil || len(owners) > 0 {
		return owners, true, errors.Join(err, l.withdraw(ctx))
	}
	return nil, false, nil
}

func (l *Lock) withdraw(ctx context.Context) error {
	if err := l.store.remove(ctx, l.keys...); err != nil {
		return err // The witness stays, so that the lock clears itself later.
	}
	_ = os.Remove(l.witness)
	return nil
}

// Release gives the lock up, whatever has become of ctx. Doing so twice is harmless.
func (l *Lock) Release(ctx context.Context) error {
	l.store.mu.Lock()
	if l.store.held[l.ref] == l {
		delete(l.store.held, l.ref)
	}
	l.store.mu.Unlock()
	if err := l.withdraw(ctx); err != nil {
		return fmt.Errorf("%w. Clear the lock with `platc recover STACK --unlock`", err)
	}
	return nil
}

// checkLock fails if this store took a lock on the stack, and someone has cleared any part of it.
// Stock `pulumi cancel` clears only Pulumi's part, which is all that keeps stock Pulumi out.
func (s *Store) checkLock(ctx context.Context, ref Ref) error {
	s.mu.Lock()
	l := s.held[ref]
	s.mu.Unlock()
	if l == nil {
		return nil
	}
	found, err := s.listLocks(ctx, ref)
	if err != nil {
		return err
	}
	for _, key := range l.keys {
		if !slices.Contains(keysOf(found), key) {
			return fmt.Errorf("%w: someone cleared this run's lock", ErrConflict)
		}
	}
	return nil
}

// Owners lists the processes that hold a lock of either kind on the stack and may be alive, oldest first.
func (s *Store) Owners(ctx context.Context, ref Ref) ([]Owner, error) {
	if err := ref.check(); err != nil {
		return nil, err
	}
	owners, _, err := s.readLocks(ctx, ref, "")
	if err != nil {
		return nil, fmt.Errorf("reading the locks of %s: %w", ref, err)
	}
	return owners, nil
}

// Unlock clears every lock on the stack, whoever holds it, and sees that they are gone.
func (s *Store) Unlock(ctx context.Context, ref Ref) error {
	if err := ref.check(); err != nil {
		return err
	}
	found, err := s.listLocks(ctx, ref)
	if err == nil {
		err = s.remove(ctx, keysOf(found)...)
	}
	for _, key := range keysOf(found) {
		if err == nil {
			err = s.confirmGone(ctx, key)
		}
	}
	if err != nil {
		return fmt.Errorf("clearing the locks of %s: %w", ref, err)
	}
	return nil
}

// confirmGone fails unless a listing lacks the key.
func (s *Store) confirmGone(ctx context.Context, key string) error {
	found, err := s.objects.list(ctx, key)
	if slices.Contains(keysOf(found), key) {
		return fmt.Errorf("%s is still there", s.place.of(key))
	}
	return err
}

// listLocks gives platc's locks before Pulumi's.
func (s *Store) listLocks(ctx context.Context, ref Ref) ([]object, error) {
	var found [2][]object
	var group errgroup.Group
	for i, dir := range lockDirs(ref) {
		group.Go(func() (err error) {
			found[i], err = s.objects.list(ctx, dir)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found[:]...), err
}

// readLocks sorts the stack's locks, bar the one named own, into live owners and the keys of dead ones.
func (s *Store) readLocks(ctx context.Context, ref Ref, own string) (owners []Owner, dead []string, err error) {
	found, err := s.listLocks(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	var crashed []claim
	for _, o := range found {
		if path.Base(o.key) == own || path.Ext(o.key) != ".json" {
			continue
		}
		data, err := s.objects.get(ctx, o.key)
		if err != nil && s.confirmGone(ctx, o.key) == nil {
			continue
		}
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		var c claim
		if json.Unmarshal(data, &c) != nil || c.PID <= 0 {
			c = claim{Timestamp: o.modified}
		}
		// Nothing is known of a lock that could not be fetched, so it is held.
		if err == nil && c.dead(s.place.local() || slices.ContainsFunc(crashed, c.follows)) {
			dead, crashed = append(dead, o.key), append(crashed, c)
		} else if h := (Owner{c.Username, c.Hostname, c.PID, c.Timestamp.UTC()}); !slices.Contains(owners, h) {
			owners = append(owners, h)
		}
	}
	// platc's dead lock is the evidence against its child's, so it is removed last.
	slices.Reverse(dead)
	slices.SortFunc(owners, func(a, b Owner) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.PID, b.PID)) })
	return owners, dead, nil
}
