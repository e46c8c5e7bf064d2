package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// ErrDamaged is in the error for a checkpoint or journal that cannot be read. Nothing is written over a damaged journal.
var ErrDamaged = errors.New("damaged state")

// ErrConflict is in the error for a stack that someone else changed or unlocked during an update.
var ErrConflict = errors.New("conflicting state")

// A view is what was stored for a stack at one moment.
type view struct {
	checkpoint checkpoint
	// journals are all that have objects left, spent ones too.
	journals []storedJournal
	// entries are those of the journal that the checkpoint has not taken in.
	entries []apitype.JournalEntry
}

// live gives the journals that the checkpoint has not taken in.
func (v view) live() []storedJournal {
	if len(v.journals) == 0 {
		return nil
	}
	spent := v.checkpoint.supersedes()
	return slices.DeleteFunc(slices.Clone(v.journals), func(j storedJournal) bool { return slices.Contains(spent, j.id) })
}

// observe reads a stack without a lock. What looks like damage may be a writer moving on between two reads,
// so an error stands only once it has been seen twice beside the same checkpoint.
func (s *Store) observe(ctx context.Context, ref Ref) (view, error) {
	if err := ref.check(); err != nil {
		return view{}, err
	}
	const tries = 50
	var previous string
	for try := 1; ; try++ {
		v, err := s.glance(ctx, ref)
		if err == nil {
			return v, nil
		}
		racing := errors.Is(err, ErrDamaged) || errors.Is(err, ErrConflict) || errors.Is(err, fs.ErrNotExist)
		seen := v.checkpoint.hash() + err.Error()
		if !racing || seen == previous || try == tries {
			return view{}, fmt.Errorf("reading the state of %s: %w", ref, err)
		}
		previous = seen
	}
}

// glance lists journals before it reads the checkpoint. The other way round, it could see an old checkpoint
// and then no journal, and miss a whole update.
func (s *Store) glance(ctx context.Context, ref Ref) (v view, err error) {
	if v.journals, err = s.listJournals(ctx, ref); err != nil {
		return v, err
	}
	if v.checkpoint, err = s.fetch(ctx, ref); err != nil {
		return v, err
	}
	for _, journal := range v.live() {
		entries, err := s.loadJournal(ctx, ref, journal, v.checkpoint)
		if err != nil {
			return v, err
		}
		if len(entries) > 0 && len(v.entries) > 0 {
			return v, fmt.Errorf("%w: two updates ran at once, and each left a journal in %s. Nothing was changed. "+
				"Move the files of one away, and check by hand what it did", ErrConflict, s.place.of(journalDir(ref)))
		}
		v.entries = append(v.entries, entries...)
	}
	return v, nil
}

// Read gives a stack's state with its journal replayed, or nil if there is no such stack. Secrets stay encrypted.
func (s *Store) Read(ctx context.Context, ref Ref) (*apitype.TypedDeployment, error) {
	d, err := s.read(ctx, ref)
	if errors.Is(err, errLost) {
		// The stack's first update may have ended between the look at its checkpoint and that at its history.
		return s.read(ctx, ref)
	}
	return d, err
}

func (s *Store) read(ctx context.Context, ref Ref) (*apitype.TypedDeployment, error) {
	v, err := s.observe(ctx, ref)
	if err != nil {
		return nil, err
	}
	if !v.checkpoint.exists() {
		return nil, s.refuseLost(ctx, ref, "is missing")
	}
	d, err := v.checkpoint.decode()
	if err != nil {
		return nil, s.unreadable(ctx, ref, v.checkpoint, err)
	}
	if d.Deployment == nil && len(v.entries) == 0 {
		if err := s.refuseLost(ctx, ref, "is that of a new stack"); err != nil {
			return nil, err
		}
	}
	if d, err = replay(filled(d), v.entries); err != nil {
		return nil, s.damaged(ref, journalDir(ref), err)
	}
	return &d, nil
}

// Journaled says whether any part of a journal is left, which a Write must clear before Pulumi works on the stack.
// A spent journal counts too: Pulumi would write the checkpoint without the list that disowns it.
func (s *Store) Journaled(ctx context.Context, ref Ref) (bool, error) {
	if err := ref.check(); err != nil {
		return false, err
	}
	journals, err := s.listJournals(ctx, ref)
	if err != nil {
		return false, fmt.Errorf("reading the state of %s: %w", ref, err)
	}
	return len(journals) > 0, nil
}

// Write replaces a stack's state, durably and in one step, and supersedes its journal.
// It refuses if Read would refuse that journal, or if this store's lock on the stack was taken away.
func (s *Store) Write(ctx context.Context, ref Ref, d apitype.TypedDeployment) error {
	_, _, err := s.write(ctx, ref, d)
	return err
}

// write gives the new checkpoint, and the journals that it supersedes.
func (s *Store) write(ctx context.Context, ref Ref, d apitype.TypedDeployment) (checkpoint, []string, error) {
	// What is being saved may be the only record of something that happened.
	ctx = context.WithoutCancel(ctx)
	v, err := s.observe(ctx, ref)
	if err != nil {
		return checkpoint{}, nil, err
	}
	var ids, leftovers []string
	for _, journal := range v.journals {
		ids, leftovers = append(ids, journal.id), append(leftovers, journal.keys...)
	}
	next, err := s.encode(ref, d, ids)
	if err == nil {
		err = s.prepare(ctx)
	}
	if err == nil {
		err = s.insist(ctx, func(ctx context.Context) error {
			if err := s.checkLock(ctx, ref); err != nil {
				return err
			}
			return s.replace(ctx, v.checkpoint, next)
		})
	}
	if err != nil {
		return checkpoint{}, nil, fmt.Errorf("writing the state of %s: %w", ref, err)
	}
	return next, ids, s.tidy(ctx, ref, v.checkpoint, next, arrival(v.checkpoint, d), leftovers)
}
