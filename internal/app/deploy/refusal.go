package deploy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/platc/platc/internal/model/plan"
)

// RefusedError means that nothing was changed, and why.
type RefusedError struct {
	Reasons []string
	// Stale means that the plan is no longer the one that was approved.
	Stale bool
}

// ErrStale is in every RefusedError that is Stale.
var ErrStale = errors.New("the plan has changed since it was approved")

// Refusef makes a RefusedError with one reason.
func Refusef(format string, args ...any) error {
	return &RefusedError{Reasons: []string{fmt.Sprintf(format, args...)}}
}

// Stalef makes a RefusedError that is Stale.
func Stalef(format string, args ...any) error {
	return &RefusedError{Reasons: []string{fmt.Sprintf(format, args...)}, Stale: true}
}

// Is lets errors.Is find a stale plan among the refusals of many stacks.
func (e *RefusedError) Is(target error) bool { return e.Stale && target == ErrStale }

func (e *RefusedError) Error() string { return strings.Join(e.Reasons, "\n") }

// PartialError means that what was approved is applied, or some of it, and that the rest needs a new approval.
type PartialError struct{ Cause error }

func (e *PartialError) Error() string { return e.Cause.Error() }

func (e *PartialError) Unwrap() error { return e.Cause }

// Purpose is what a plan is about to be used for.
type Purpose uint8

// The purposes, from the least demanding.
const (
	// Showing is `platc plan`.
	Showing Purpose = iota
	// Reviewed is an apply that someone approved by digest, by file or at the prompt.
	Reviewed
	// Unreviewed is an apply whose plan no person has seen, as with --yes.
	Unreviewed
)

// Refusal gives a *RefusedError if a notice of the plan stands in the way.
func Refusal(s *plan.Stack, purpose Purpose) error {
	var reasons []string
	for _, n := range plan.Folded(s.Notices) {
		refuses := n.Level == plan.Refusal && (purpose > Showing || !n.BlocksApply()) || n.Level == plan.Review && purpose == Unreviewed
		if !refuses {
			continue
		}
		reason := s.Stack + ": " + n.Message
		if n.Help != "" {
			reason += "\n  help: " + n.Help
		}
		reasons = append(reasons, reason)
	}
	if len(reasons) == 0 {
		return nil
	}
	return &RefusedError{Reasons: reasons}
}
