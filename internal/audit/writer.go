package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/platc/platc/internal/model/plan"
)

// Writer adds one entry. Its user holds the stack's lock, fills in the Entry, and has it stored at each step.
type Writer struct {
	Entry Entry
	// Shelf may be nil. Nothing is stored then, and Warn is told if that loses a message.
	Shelf Shelf
	Warn  func(string)

	// last is the part that was stored last, or nil.
	last *record
}

// Begin stores the entry as it is so far, along with the plan that is about to run, if there is one.
// It comes before the stack is written, and again before each further round.
func (w *Writer) Begin(ctx context.Context, p *plan.Stack) error {
	if w.Shelf == nil {
		if w.Entry.Message != "" {
			w.Warn(ErrNotKept.Error() + ", so the message is not stored")
			w.Entry.Message = ""
		}
		return nil
	}
	err := w.Shelf.CheckLock(ctx)
	if err == nil {
		err = w.store(ctx, p)
	}
	if err != nil {
		return fmt.Errorf("adding to the history, which comes before any change: %w", err)
	}
	return nil
}

// End stores the outcome. It does nothing for an entry that has not begun.
func (w *Writer) End(ctx context.Context, outcome Outcome) error {
	if w.last == nil {
		return nil
	}
	w.Entry.Outcome, w.Entry.Ended = outcome, now()
	if err := w.store(ctx, nil); err != nil {
		return fmt.Errorf("the history will show this command as crashed, since its end (%s) could not be stored: %w", outcome, err)
	}
	// Readers find the entry without this too.
	if data, err := json.Marshal(w.last.at); err == nil {
		_ = w.Shelf.Put(ctx, newestName, append(data, '\n'))
	}
	return nil
}

// Around stores the entry of work that has no plan and no rounds. It does not run if that cannot begin.
func (w *Writer) Around(ctx context.Context, work func() error) error {
	if err := w.Begin(ctx, nil); err != nil {
		return err
	}
	err := work()
	if err == nil {
		for component, changes := range w.Entry.Changes {
			w.Entry.Changes[component] = Changes{Planned: changes.Planned, Done: changes.Planned}
		}
	}
	if unstored := w.End(ctx, OutcomeOf(err)); unstored != nil {
		return errors.Join(err, unstored)
	}
	return err
}

// OutcomeOf tells success, an interrupt and a failure apart.
func OutcomeOf(err error) Outcome {
	switch {
	case err == nil:
		return Succeeded
	case errors.Is(err, context.Canceled):
		return Interrupted
	}
	return Failed
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (w *Writer) store(ctx context.Context, p *plan.Stack) error {
	next, err := w.nextPart(ctx)
	if err != nil {
		return err
	}
	if p != nil {
		var text bytes.Buffer
		if err := plan.New(p).Write(&text); err != nil {
			return err
		}
		hash := hashOf(text.Bytes())
		if err := w.Shelf.Put(ctx, planName(hash), text.Bytes()); err != nil {
			return err
		}
		w.Entry.Rounds = append(w.Entry.Rounds, Round{Digest: p.Digest, Plan: hash})
	}
	next.Entry = w.Entry
	data, err := json.MarshalIndent(next, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	next.at = link{w.Entry.Number, next.Part, hashOf(data)}
	if err := w.Shelf.Put(ctx, next.at.name(), data); err != nil {
		return err
	}
	w.last = next
	return nil
}

// nextPart has its links, and lacks the entry.
func (w *Writer) nextPart(ctx context.Context) (*record, error) {
	if last := w.last; last != nil {
		return &record{Format: FormatVersion, Part: last.Part + 1, Previous: last.Previous, PreviousPart: last.at.Hash, Earlier: last.Earlier}, nil
	}
	at, err := newest(ctx, w.Shelf)
	if err != nil {
		return nil, err
	}
	w.Entry.Number, w.Entry.Started = at.Number+1, now()
	first := &record{Format: FormatVersion, Part: 1}
	if at.Number == 0 {
		return first, nil
	}
	before, err := follow(ctx, w.Shelf, at)
	if _, damaged := errors.AsType[*damage](err); damaged {
		// That must not hold up an emergency. The link stays as it was, so readers go on finding the damage.
		first.Previous, first.Earlier = at, index{anyComponent: at}
		return first, nil
	}
	if err != nil {
		return nil, err
	}
	first.Previous, first.Earlier = before.at, index{anyComponent: before.at}
	if !before.Entry.mayChangeAnything() {
		clear(first.Earlier)
		maps.Copy(first.Earlier, before.Earlier)
		for component := range before.Entry.Changes {
			first.Earlier[component] = before.at
		}
	}
	return first, nil
}
