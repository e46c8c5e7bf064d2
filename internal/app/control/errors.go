package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/model/diag"
)

// UsageError means that the request is wrong, whatever the spec and the state are.
type UsageError struct{ error }

// Usage marks an error as a UsageError.
func Usage(err error) error { return UsageError{err} }

// Usagef makes a UsageError.
func Usagef(format string, args ...any) error { return Usage(fmt.Errorf(format, args...)) }

// Class is what an error means for the caller. The CLI has an exit code for each.
type Class int

// The classes, from the mildest. Where several stacks have errors, the gravest counts.
const (
	// Refused means that nothing was changed, because of a guard, a lock or a missing approval.
	Refused Class = iota
	// Partial means that something was applied, and the rest needs a new approval.
	Partial
	// Invalid is a mistake in the spec or in the request.
	Invalid
	Failed
	Interrupted
)

// classes are tried from the top. An error that fits none is Failed.
var classes = []struct {
	fits  func(error) bool
	class Class
}{
	{has[*deploy.PartialError], Partial},
	{func(err error) bool { return errors.Is(err, backends.ErrSettings) }, Invalid},
	{has[*backends.Failure], Failed},
	{has[diag.List], Invalid},
	{has[diag.Diagnostic], Invalid},
	{has[UsageError], Invalid},
	{has[*deploy.RefusedError], Refused},
	{has[*backends.LockedError], Refused},
}

func has[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// Classify gives the class of an error that is not nil.
func Classify(err error) Class {
	if errors.Is(err, context.Canceled) {
		return Interrupted
	}
	if stacks, ok := errors.AsType[*fleet.Error](err); ok {
		gravest := Refused
		if stacks.Changed {
			gravest = Partial
		}
		for _, outcome := range stacks.Outcomes {
			gravest = max(gravest, Classify(outcome.Err))
		}
		return gravest
	}
	for _, row := range classes {
		if row.fits(err) {
			return row.class
		}
	}
	return Failed
}
