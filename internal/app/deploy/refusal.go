package deploy

import (
	"strings"

	"github.com/platc/platc/internal/model/plan"
)

// RefusedError means that nothing was changed, and why.
type RefusedError struct{ Reasons []string }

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
	// Unreviewed is an apply that only --yes approves.
	Unreviewed
)

// Refusal gives a *RefusedError if a notice of the plan stands in the way.
func Refusal(s *plan.Stack, purpose Purpose) error {
	var reasons []string
	for _, n := range s.Notices {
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
