package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

var _ backend.JournalPersister = (*Journal)(nil)

var errCommitted = errors.New("the journal is already committed")

// Journal records one update of a stack, step by step. It is safe for concurrent use, and holds nothing open.
type Journal struct {
	store    *Store
	ref      Ref
	id       string
	base     apitype.TypedDeployment
	baseHash string
	// inherited are the journals that the base superseded, some of whose objects may be left.
	inherited []string

	mu      sync.Mutex
	flushed sync.Cond
	entries []apitype.JournalEntry
	// durable counts the entries that are stored.
	durable int
	// running holds the operations that have begun and not ended, and results those that have ended.
	running  map[int64]apitype.OperationType
	results  []result
	flushing bool
	// failure ends all writing, since the store may hold any part of the write that failed.
	failure error
	// settled says that the store has all results, in a checkpoint or beside one.
	settled bool

	// rescuing guards the rescue file, and is taken before mu. rescued is what that file holds.
	rescuing sync.Mutex
	rescued  extent

	// Only the goroutine that is flushing uses these.
	segments []string
	fenced   time.Time
}

// Begin writes base as the stack's state, and starts a journal on it. base must not change afterwards.
func (s *Store) Begin(ctx context.Context, ref Ref, base apitype.TypedDeployment) (*Journal, error) {
	written, inherited, err := s.write(ctx, ref, base)
	if err != nil {
		return nil, err
	}
	j := &Journal{
		store: s, ref: ref, id: rand.Text(), base: filled(base), baseHash: written.hash(), inherited: inherited,
		running: map[int64]apitype.OperationType{}, fenced: time.Now(),
	}
	j.flushed.L = &j.mu
	head, err := appendRecord(nil, 0, header{Format: journalFormat, Stack: ref.String(), Base: j.baseHash})
	if err == nil {
		err = j.addSegment(ctx, head)
	}
	if err != nil {
		return nil, fmt.Errorf("starting the journal of %s: %w", ref, err)
	}
	return j, nil
}

// Append records an entry, which must not change afterwards. If it starts or ends an operation, Append returns once
// it and all before it are durable, whatever becomes of ctx. Any other entry is stored with the next such one.
//
// After a failed write every Append fails, so nothing new starts, but Replay still learns how running operations ended.
// So does the rescue file, also while a write only hangs: the process may be killed before that write fails.
func (j *Journal) Append(ctx context.Context, entry apitype.JournalEntry) error {
	record, err := j.add(entry)
	if record == 0 {
		return err
	}
	overdue := time.AfterFunc(j.store.rescueAfter, func() { _ = j.rescue() })
	if err = j.await(ctx, record); !overdue.Stop() || err != nil {
		_ = j.rescue() // Commit tries again, and tells.
	}
	return err
}

// add gives the number of the entry's record if that has to be waited for, and else 0.
func (j *Journal) add(entry apitype.JournalEntry) (record int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	begins := entry.Kind == apitype.JournalEntryKindBegin
	if begins && (j.failure != nil || entry.Operation == nil) {
		// Without an operation, as before a same or a refresh, a begin leaves no trace in a replay.
		return 0, j.failure
	}
	j.entries = append(j.entries, entry)
	if begins {
		j.running[entry.OperationID] = entry.Operation.Type
	} else if kind, ok := j.running[entry.OperationID]; ok {
		delete(j.running, entry.OperationID)
		j.results = append(j.results, result{len(j.entries), kind})
	} else {
		return 0, j.failure
	}
	return len(j.entries), nil
}

// await returns once the record is durable. Whoever finds no flush under way stores all that has gathered, for everyone who waits.
func (j *Journal) await(ctx context.Context, record int) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.durable < record {
		switch {
		case j.failure != nil:
			return j.failure
		case j.flushing:
			j.flushed.Wait()
		default:
			j.flush(ctx)
		}
	}
	return nil
}

// flush is called with mu held, and lets go of it while it writes.
func (j *Journal) flush(ctx context.Context) {
	first, batch := j.durable+1, j.entries[j.durable:]
	j.flushing = true
	j.mu.Unlock()
	err := j.persist(ctx, first, batch)
	j.mu.Lock()
	j.flushing = false
	if err == nil {
		j.durable += len(batch)
	} else {
		j.failure = fmt.Errorf("writing the journal of %s: %w", j.ref, err)
	}
	j.flushed.Broadcast()
}

func (j *Journal) persist(ctx context.Context, first int, batch []apitype.JournalEntry) (err error) {
	var records []byte
	for i := range batch {
		if records, err = appendRecord(records, first+i, &batch[i]); err != nil {
			return err
		}
	}
	if time.Since(j.fenced) >= j.store.fenceEvery {
		if err := j.store.insist(ctx, j.fence); err != nil {
			return err
		}
		j.fenced = time.Now()
	}
	if file, ok := j.store.objects.(appender); ok {
		// One try only: after a failed sync, the system may have dropped what it had not yet written.
		return file.append(j.segments[0], records)
	}
	return j.addSegment(ctx, records)
}

func (j *Journal) addSegment(ctx context.Context, records []byte) error {
	key := segmentKey(j.ref, j.id, len(j.segments))
	j.segments = append(j.segments, key)
	return j.store.put(ctx, key, records, synced)
}

// fence stops an update whose lock or journal was taken away, so that it does not work beside another.
func (j *Journal) fence(ctx context.Context) error {
	if err := j.store.checkLock(ctx, j.ref); err != nil {
		return err
	}
	found, err := j.store.objects.list(ctx, j.segments[0])
	if err == nil && len(found) == 0 {
		return fmt.Errorf("%w: someone removed %s", ErrConflict, j.store.place.of(j.segments[0]))
	}
	return err
}

// Replay gives the state that the entries so far lead to, also those that could not be stored.
func (j *Journal) Replay() (apitype.TypedDeployment, error) {
	j.mu.Lock()
	entries := slices.Clone(j.entries)
	if j.failure != nil {
		// An operation whose start could not be stored was refused, so it is not pending.
		unstored := slices.DeleteFunc(entries[j.durable:], func(e apitype.JournalEntry) bool { return e.Kind == apitype.JournalEntryKindBegin })
		entries = entries[:j.durable+len(unstored)]
	}
	j.mu.Unlock()
	return replay(j.base, entries)
}

// Commit makes final the stack's checkpoint, with history and a backup, and drops the journal, whatever becomes of ctx.
// If the store stays away, the journal stays too, and Commit may be called again. The error then holds
// an *UnsavedError if the journal lacks a result.
// If someone else has written the stack meanwhile, final is saved beside it, and the error wraps ErrConflict.
func (j *Journal) Commit(ctx context.Context, final apitype.TypedDeployment, info backend.UpdateInfo) error {
	j.mu.Lock()
	for j.flushing {
		j.flushed.Wait()
	}
	if j.failure == nil {
		j.failure = errCommitted
	}
	j.mu.Unlock()

	s := j.store
	ctx = context.WithoutCancel(ctx)
	next, err := s.encode(j.ref, final, append(slices.Clone(j.inherited), j.id))
	var old checkpoint
	if err == nil {
		err = s.insist(ctx, func(ctx context.Context) error {
			current, err := s.fetch(ctx, j.ref)
			switch {
			case err != nil:
				return err
			case current.hash() == j.baseHash:
				old = current
			case current.hash() != next.hash(): // A try that reported failure may have gone through.
				return ErrConflict
			}
			return s.replace(ctx, current, next)
		})
	}
	if errors.Is(err, ErrConflict) {
		return j.setAside(ctx, final)
	}
	if err != nil {
		if unsaved := j.rescue(); unsaved != nil {
			return errors.Join(fmt.Errorf("writing the state of %s: %w", j.ref, err), unsaved)
		}
		return fmt.Errorf("writing the state of %s: %w. Its journal stays, and the next run goes on from it", j.ref, err)
	}
	j.settle()
	return s.tidy(ctx, j.ref, old, next, &info, j.segments)
}

// setAside keeps the result of an update whose stack has moved on, in the form that `pulumi stack import` takes.
func (j *Journal) setAside(ctx context.Context, final apitype.TypedDeployment) error {
	s := j.store
	conflict := fmt.Errorf("%w: someone else changed or removed the state of %s during this update, and it was left as it is", ErrConflict, j.ref)
	key := rejectedDir + j.ref.String() + "/" + j.id + ".json"
	data, err := compactJSON{}.Marshal(filled(final))
	if err == nil {
		err = s.put(ctx, key, data, synced)
	}
	if err != nil {
		failure := fmt.Errorf("%w. What this update did could not be saved: %w", conflict, err)
		if unsaved := j.rescue(); unsaved != nil {
			return errors.Join(failure, unsaved)
		}
		return failure
	}
	j.settle()
	// A whole journal stays, to stop the next run. The stray end of one that another run took in is of no use.
	if _, err := s.objects.get(ctx, j.segments[0]); errors.Is(err, fs.ErrNotExist) {
		_ = s.remove(ctx, j.segments...)
	}
	return fmt.Errorf("%w. What this update did is in %s: compare the two, and adopt what the state lacks", conflict, s.place.of(key))
}
