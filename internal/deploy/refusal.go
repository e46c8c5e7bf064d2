package deploy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/plan"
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
		refuses := n.Level == plan.Refusal && (purpose > Showing || n.Kind != kindRecover) || n.Level == plan.Review && purpose == Unreviewed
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

// minDigest is the shortest start of a digest that approves a plan.
const minDigest = 12

// Stale gives a *RefusedError unless the plan is the approved one. With the saved plan it can say more of what differs.
func Stale(approved string, saved, now *plan.Stack) error {
	if len(approved) >= minDigest && strings.HasPrefix(now.Digest, approved) {
		return nil
	}
	differences := hintedDifferences(approved, now.Digest)
	if saved != nil && len(saved.Basis) > 0 {
		differences = basisDifferences(saved.Basis, now.Basis)
	}
	reason := fmt.Sprintf("%s: the plan has changed since it was approved (its digest is %s, not %s)", now.Stack, now.Digest, approved)
	for _, difference := range differences {
		reason += "\n  differs: " + difference
	}
	return &RefusedError{Reasons: []string{reason + "\n  help: review the new plan, and approve that"}}
}

func hintedDifferences(approved, now string) (differences []string) {
	if size := digestCore + len(hintedParts)*hintWidth; len(approved) != size || len(now) != size {
		return nil
	}
	for i, part := range hintedParts {
		if at := digestCore + i*hintWidth; approved[at:at+hintWidth] != now[at:at+hintWidth] {
			differences = append(differences, part.words)
		}
	}
	return differences
}

func basisDifferences(saved, now map[string]string) (differences []string) {
	both := maps.Clone(saved)
	maps.Copy(both, now)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if saved[key] == now[key] {
			continue
		}
		if at := slices.IndexFunc(hintedParts, func(p hintedPart) bool { return p.key == key }); at >= 0 {
			key = hintedParts[at].words
		} else if key == "changes" {
			key = "the changes"
		}
		differences = append(differences, key)
	}
	return differences
}
