package platc

import (
	"context"
	"errors"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/model/diag"
)

// ErrNoInit is what Open gives in a program that has not called [Init].
var ErrNoInit = errors.New("platc.Init was not called: make it the first call in main, because platc starts this executable again as a plugin")

// Test for these with [errors.Is]. An error is at most one of ErrInvalid, ErrRefused and ErrPartial, which are the
// command's exit codes 3, 4 and 5. Any other is a failure, or holds the error of a context that has ended.
var (
	// ErrInvalid is a mistake in the spec or in the call. [errors.As] finds those of the spec as [Diagnostics].
	ErrInvalid = errors.New("the spec or the request has a mistake")
	// ErrRefused means that nothing was changed, because of a guard, a lock or the approval.
	ErrRefused = errors.New("refused, and nothing was changed")
	// ErrStale comes with ErrRefused where the plan is no longer the approved one. Plan again, and approve that.
	ErrStale = errors.New("the plan has changed since it was approved")
	// ErrLocked comes with ErrRefused where another run has a stack. Try again later.
	ErrLocked = errors.New("another run has locked the stack")
	// ErrPartial means that what was approved is applied, or some of it, and that the rest needs a new approval.
	ErrPartial = errors.New("partly applied, and the rest needs a new approval")
)

// classifiedError keeps the words of an error, and adds what errors.Is and errors.As are to find in it.
type classifiedError struct {
	error
	parts []error
}

func (e *classifiedError) Unwrap() []error { return e.parts }

func invalid(message string) error {
	return classified(context.Background(), control.Usagef("%s", message))
}

// classified turns an internal error, or nil, into what a caller gets.
func classified(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	// The errors of several stacks are not unwrapped by themselves, since the gravest alone decides the class.
	causes := []error{err}
	if stacks, ok := errors.AsType[*fleet.Error](err); ok {
		for _, outcome := range stacks.Outcomes {
			causes = append(causes, outcome.Err)
		}
	}
	parts := sentinels(ctx, control.Classify(err), errors.Join(causes...))
	if mistakes := mistakesIn(causes); len(mistakes) > 0 {
		parts = append(parts, mistakes)
	}
	return &classifiedError{err, append(parts, causes...)}
}

func sentinels(ctx context.Context, class control.Class, causes error) []error {
	switch {
	case ctx.Err() != nil:
		return []error{ctx.Err()}
	case class == control.Invalid:
		return []error{ErrInvalid}
	case class == control.Partial:
		return []error{ErrPartial}
	case class != control.Refused:
		return nil
	}
	found := []error{ErrRefused}
	if errors.Is(causes, deploy.ErrStale) {
		found = append(found, ErrStale)
	}
	if _, locked := errors.AsType[*backends.LockedError](causes); locked {
		found = append(found, ErrLocked)
	}
	return found
}

// mistakesIn makes one list of those of all stacks, where errors.As would find only the first stack's.
func mistakesIn(causes []error) (all diag.List) {
	for _, cause := range causes {
		if list, ok := errors.AsType[diag.List](cause); ok {
			all.Add(list...)
		} else if one, ok := errors.AsType[diag.Diagnostic](cause); ok {
			all.Add(one)
		}
	}
	return all.Distinct()
}
