package stack

import (
	"errors"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/keys"
	"github.com/platc/platc/backends/pulumi/internal/state"
)

// settingsError keeps an error's own words.
type settingsError struct{ error }

func (e settingsError) Unwrap() []error { return []error{e.error, backends.ErrSettings} }

// Classify gives an error the type by which callers know its kind.
func Classify(err error) error {
	if locked, ok := errors.AsType[*state.LockedError](err); ok {
		return &backends.LockedError{Holders: LockOwners(locked.Owners)}
	}
	if errors.Is(err, keys.ErrConfig) || errors.Is(err, engine.ErrUsage) || errors.Is(err, engine.ErrMisplaced) {
		return settingsError{err}
	}
	return err
}

// LockOwners restates who has a lock.
func LockOwners(list []state.Owner) []backends.Holder {
	var out []backends.Holder
	for _, h := range list {
		out = append(out, backends.Holder{User: h.User, Host: h.Host, PID: h.PID, Since: h.Since})
	}
	return out
}

// errorsIn is errors.AsType for all the errors of a tree.
func errorsIn[T error](err error) (found []T) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			found = append(found, errorsIn[T](inner)...)
		}
	} else if one, ok := errors.AsType[T](err); ok {
		found = append(found, one)
	}
	return found
}
