package audit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/model/plan"
)

// Reader reads one stack's history, and checks each object against the hash that leads to it. It needs no key and no lock.
type Reader struct {
	Shelf Shelf
	// Holders gives those who hold the stack's lock.
	Holders func(context.Context) ([]backends.Holder, error)
}

// Query picks entries. The zero value picks all.
type Query struct {
	// Since leaves out what had ended before it.
	Since     time.Time
	Component string
	// Limit, unless it is 0, keeps the newest so many.
	Limit int
}

// Found is an entry that was read. It always has an Outcome.
type Found struct {
	Entry
	// Hash is that of its last part, and so vouches for all entries up to it.
	Hash string `json:"hash"`
}

// Page is the answer to a Query.
type Page struct {
	// Entries has the newest first.
	Entries []Found
	// Total counts all of the stack's entries, and More says that the Limit may have left some out.
	Total int
	More  bool
}

// Read gives what is sound also with an error, which then names what is not.
func (r Reader) Read(ctx context.Context, q Query) (page Page, err error) {
	at, err := newest(ctx, r.Shelf)
	if err != nil {
		return page, err
	}
	page.Total = at.Number
	var damaged []error
	for at.Number > 0 {
		if page.More = q.Limit > 0 && len(page.Entries)+len(damaged) >= q.Limit; page.More {
			break
		}
		last, found, err := r.open(ctx, at, at.Number == page.Total)
		if _, broken := errors.AsType[*damage](err); broken {
			damaged, at = append(damaged, err), link{Number: at.Number - 1}
			continue
		}
		if err != nil {
			return page, errors.Join(brokenChain(damaged), err)
		}
		if found.Outcome != Running && cmp.Or(found.Ended, found.Started).Before(q.Since) {
			break
		}
		if q.Component == "" || found.concerns(q.Component) {
			page.Entries = append(page.Entries, found)
		}
		if at = last.Previous; q.Component != "" {
			at = last.Earlier.of(q.Component)
		}
	}
	return page, brokenChain(damaged)
}

func brokenChain(damaged []error) error {
	const named = 10
	if len(damaged) == 0 {
		return nil
	}
	lines := []string{"the history's chain of hashes is broken:"}
	for _, err := range damaged[:min(named, len(damaged))] {
		lines = append(lines, err.Error())
	}
	if len(damaged) > named {
		lines = append(lines, fmt.Sprintf("and so are %d more", len(damaged)-named))
	}
	return errors.New(strings.Join(append(lines, "help: restore that from a backup of the store; until then nothing vouches for the entries before it"), "\n  "))
}

// open reads an entry, and says what has become of one that has no end.
func (r Reader) open(ctx context.Context, at link, isNewest bool) (*record, Found, error) {
	last, err := follow(ctx, r.Shelf, at)
	if err != nil {
		return nil, Found{}, err
	}
	unended := Crashed
	if last.Entry.Outcome == "" && isNewest {
		holders, err := r.Holders(ctx)
		if err != nil {
			return nil, Found{}, err
		}
		if slices.ContainsFunc(holders, last.Entry.isBy) {
			unended = Running
		} else if last, err = follow(ctx, r.Shelf, at); err != nil { // It may have ended and unlocked just now.
			return nil, Found{}, err
		}
	}
	found := Found{last.Entry, last.at.Hash}
	found.Outcome = cmp.Or(found.Outcome, unended)
	return last, found, nil
}

// isBy allows for containers, in which every run may have the same pid and host name.
func (e *Entry) isBy(h backends.Holder) bool {
	return h.PID == e.PID && h.Host == e.Host && !h.Since.Truncate(time.Millisecond).After(e.Started)
}

// NoEntryError is for a number that the history does not have.
type NoEntryError struct{ Number, Total int }

func (e *NoEntryError) Error() string {
	if e.Total == 0 {
		return "its history is empty"
	}
	return fmt.Sprintf("its history has no entry %d: the newest is %d", e.Number, e.Total)
}

// Entry reads one entry, and checks it against the one after it.
func (r Reader) Entry(ctx context.Context, number int) (Found, error) {
	at, err := newest(ctx, r.Shelf)
	if err != nil {
		return Found{}, err
	}
	isNewest := number == at.Number
	if number < 1 || number > at.Number {
		return Found{}, &NoEntryError{number, at.Number}
	}
	if !isNewest {
		next, err := follow(ctx, r.Shelf, link{Number: number + 1})
		if err != nil {
			return Found{}, explained(err)
		}
		at = next.Previous
	}
	_, found, err := r.open(ctx, at, isNewest)
	return found, explained(err)
}

// Plan reads the plan of a round.
func (r Reader) Plan(ctx context.Context, round Round) (*plan.Plan, error) {
	if len(round.Plan) != len(hashOf(nil)) || strings.Trim(round.Plan, "0123456789abcdef") != "" {
		return nil, explained(&damage{"the entry", "names no plan by its hash"})
	}
	data, err := fetch(ctx, r.Shelf, planName(round.Plan), round.Plan)
	if err != nil {
		return nil, explained(err)
	}
	return plan.Read(bytes.NewReader(data))
}

func explained(err error) error {
	if _, damaged := errors.AsType[*damage](err); damaged {
		return brokenChain([]error{err})
	}
	return err
}
