package backends

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

// ErrSettings is in an error that the platform's state, organization or secretsProvider setting causes, or a command's arguments.
var ErrSettings = errors.New("the platform's settings cannot work")

// ErrStateChanged means that someone wrote the stack's state after it was previewed.
var ErrStateChanged = errors.New("the stack's state has changed since it was planned")

// Failure is an operation that failed.
type Failure struct {
	Address string
	Action  plan.Action
	At      diag.Span
	Message string
	// Foreseen marks an operation that failed in a preview, and so never ran.
	Foreseen bool
}

func (f *Failure) Error() string {
	text := f.Message
	if f.Address != "" {
		verb := "failed"
		if f.Foreseen && f.Action != "" {
			verb = string(f.Action) + " would fail"
		} else if f.Action != "" {
			verb = string(f.Action) + " failed"
		}
		text = fmt.Sprintf("%s: %s: %s", f.Address, verb, text)
	}
	if f.At.File != "" {
		text = f.At.String() + ": " + text
	}
	return text
}

// UnreviewedError means that an apply stopped before a step that its plan did not have.
type UnreviewedError struct {
	Address string
	// What completes "ADDRESS would …".
	What string
	// Replan marks a step that a preview cannot always foresee, and that loses nothing: an update in place,
	// or the create of a package's child. It leads to a further round.
	Replan bool
}

func (e *UnreviewedError) Error() string {
	return fmt.Sprintf("%s would %s, which the reviewed plan did not show", e.Address, e.What)
}

// LockedError means that another run has the stack.
type LockedError struct{ Holders []Holder }

func (e *LockedError) Error() string {
	holders := make([]string, len(e.Holders))
	for i, holder := range e.Holders {
		holders[i] = holder.String()
	}
	return "locked by " + strings.Join(holders, ", and by ")
}

func (h Holder) String() string {
	if h.PID == 0 {
		return "a run whose lock cannot be read, since " + h.Since.UTC().Format(time.RFC3339)
	}
	return fmt.Sprintf("%s@%s (pid %d) since %s", h.User, h.Host, h.PID, h.Since.UTC().Format(time.RFC3339))
}
