package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// An entry is never rewritten, and yet must be there before its command changes anything. So it is stored in parts,
// each with all that is known by then: one before each round, and one at the end. Each links to the part before it:
//
//	1-1 ◀─ 1-2 ◀─ 2-1 ◀─ 3-1 ◀─ 3-2 ◀─ 3-3 ◀┄ newest.json
//	       end    crashed       round  end
//
// A reader needs only the last part of each entry.

// FormatVersion is the version of that form.
const FormatVersion = 1

// newestName is the one object that is rewritten. It saves listing the rest, and shows if the last ones were removed.
const newestName = "newest.json"

// Shelf holds the objects of one stack's history.
type Shelf interface {
	// Get fails with fs.ErrNotExist if there is no such object.
	Get(ctx context.Context, name string) ([]byte, error)
	// Put is durable, and goes on when the context ends.
	Put(ctx context.Context, name string, data []byte) error
	List(ctx context.Context) (names []string, err error)
	// CheckLock fails if this process has locked the stack, and someone has cleared that lock.
	CheckLock(ctx context.Context) error
	// Where names an object for a message.
	Where(name string) string
}

// ErrNotKept is the error of a store that has no place for a history.
var ErrNotKept = errors.New("platc keeps no history in Pulumi Cloud")

// link names a part. Without a Hash it stands for the last part of its entry, whatever that holds.
type link struct {
	Number int    `json:"number"`
	Part   int    `json:"part"`
	Hash   string `json:"hash"`
}

const partPattern = "%08d-%d.json"

func (l link) name() string { return fmt.Sprintf(partPattern, l.Number, l.Part) }

func planName(hash string) string { return "plans/" + hash + ".json" }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// record is one part, as it is stored.
type record struct {
	Format int   `json:"format"`
	Part   int   `json:"part"`
	Entry  Entry `json:"entry"`
	// Previous is the last part of the entry before, and PreviousPart the hash of this entry's part before this one.
	Previous     link   `json:"previous,omitzero"`
	PreviousPart string `json:"previousPart,omitempty"`
	// Earlier leads to the last entry that changed each component, so a search for one reads no others.
	Earlier index `json:"earlier,omitempty"`

	// at is where it was read.
	at link
}

// index has links by component. The one under anyComponent is for all that have none of their own.
type index map[string]link

const anyComponent = "*"

func (i index) of(component string) link { return cmp.Or(i[component], i[anyComponent]) }

// mayChangeAnything is true of Pulumi's own commands and of a rescue, whose entries do not say what they change.
func (e *Entry) mayChangeAnything() bool {
	return e.Command == Rescue || strings.HasPrefix(string(e.Command), string(Pulumi))
}

func (e *Entry) concerns(component string) bool {
	_, changed := e.Changes[component]
	return changed || e.mayChangeAnything()
}

// damage is an object that is not what the chain says.
type damage struct{ where, what string }

func (d *damage) Error() string { return d.where + " " + d.what }

// fetch checks an object against its hash, if there is one.
func fetch(ctx context.Context, shelf Shelf, name, hash string) ([]byte, error) {
	data, err := shelf.Get(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &damage{shelf.Where(name), "is missing"}
	case err == nil && hash != "" && hashOf(data) != hash:
		return nil, &damage{shelf.Where(name), "has been changed since it was written"}
	}
	return data, err
}

// follow reads the part that a link names.
func follow(ctx context.Context, shelf Shelf, to link) (r *record, err error) {
	if to.Hash == "" {
		if to.Part, err = lastPart(ctx, shelf, to.Number); err != nil {
			return nil, err
		}
	}
	data, err := fetch(ctx, shelf, to.name(), to.Hash)
	if err != nil {
		return nil, err
	}
	r = &record{at: link{to.Number, to.Part, hashOf(data)}}
	// The format is known even where a later one does not fit these types.
	if err = json.Unmarshal(data, r); r.Format > FormatVersion {
		return nil, fmt.Errorf("%s was written by a newer platc (history format %d, this one reads %d): upgrade platc", shelf.Where(to.name()), r.Format, FormatVersion)
	}
	if err != nil || !r.fits() {
		return nil, &damage{shelf.Where(to.name()), "cannot be read as that entry"}
	}
	return r, nil
}

// fits also makes sure that every link leads back, so that each walk ends.
func (r *record) fits() bool {
	for _, earlier := range r.Earlier {
		if earlier.Number >= r.at.Number {
			return false
		}
	}
	return r.Format > 0 && r.Entry.Number == r.at.Number && r.Part == r.at.Part && r.Previous.Number == r.at.Number-1
}

func exists(ctx context.Context, shelf Shelf, l link) (bool, error) {
	_, err := shelf.Get(ctx, l.name())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func lastPart(ctx context.Context, shelf Shelf, number int) (int, error) {
	for part := 1; ; part++ {
		if more, err := exists(ctx, shelf, link{Number: number, Part: part + 1}); !more {
			return part, err
		}
	}
}

// newest finds the last entry. Its Number is 0 if there is none.
func newest(ctx context.Context, shelf Shelf) (at link, err error) {
	data, err := shelf.Get(ctx, newestName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return at, err
	}
	if err != nil || json.Unmarshal(data, &at) != nil || at.Number < 1 {
		return highest(ctx, shelf)
	}
	// It names the last entry that ended. Those that crashed since, and one that is running, come after it.
	for {
		next := link{Number: at.Number + 1, Part: 1}
		if more, err := exists(ctx, shelf, next); !more {
			return at, err
		}
		at = next
	}
}

func highest(ctx context.Context, shelf Shelf) (at link, err error) {
	names, err := shelf.List(ctx)
	for _, name := range names {
		var l link
		if _, err := fmt.Sscanf(name, "%d-%d.json", &l.Number, &l.Part); err == nil && l.Number > at.Number {
			at = l
		}
	}
	return at, err
}
