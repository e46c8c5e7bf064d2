package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// Outcome is how one stack came out of a command.
type Outcome struct {
	Stack addr.Stack
	// Result is a few words, such as "2 created" or "failed".
	Result string
	Took   time.Duration
	Err    error
}

// Error has the stacks that did not succeed, less those that were only skipped.
type Error struct {
	Outcomes []Outcome
	// Changed means that some other stack was changed.
	Changed bool
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Outcomes))
	for i, o := range e.Outcomes {
		lines[i] = fmt.Sprintf("%s: %v", o.Stack, o.Err)
	}
	return strings.Join(lines, "\n")
}

// skipped says why a stack was left alone because of others.
type skipped string

func (s skipped) Error() string { return "skipped: " + string(s) }

// skippedAfter names the stack that failed, also where m was itself only skipped.
func skippedAfter(m *member) error {
	if first, ok := errors.AsType[skipped](m.err); ok {
		return first
	}
	if m.ahead {
		return skipped("it comes after the pilot " + m.String())
	}
	return skipped("it comes after " + m.String())
}

// Outcomes are those of all the stacks so far, sorted as they roll out.
func (r *Run) Outcomes() []Outcome {
	outcomes := make([]Outcome, len(r.members))
	for i, m := range r.members {
		outcomes[i] = Outcome{Stack: m.Stack, Result: resultOf(m.result, m.err), Took: m.took, Err: m.err}
	}
	return outcomes
}

// Err is an *Error if any stack has not succeeded so far.
func (r *Run) Err() error {
	var e Error
	for i, o := range r.Outcomes() {
		e.Changed = e.Changed || r.members[i].changed
		if _, left := errors.AsType[skipped](o.Err); o.Err != nil && !left {
			e.Outcomes = append(e.Outcomes, o)
		}
	}
	if len(e.Outcomes) == 0 {
		return nil
	}
	return &e
}

func has[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

func resultOf(success string, err error) string {
	switch {
	case err == nil:
		return success
	case has[skipped](err):
		return err.Error()
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case has[*deploy.PartialError](err):
		return "needs a new approval"
	case has[*deploy.RefusedError](err):
		return "refused"
	case has[*backends.LockedError](err):
		return "locked"
	}
	return "failed"
}

var pastTense = map[plan.Action]string{
	plan.Create: "created", plan.Update: "updated", plan.Replace: "replaced", plan.Delete: "deleted", plan.Adopt: "adopted", plan.Move: "moved",
}

// toDo says what a plan would do.
func toDo(counts plan.Counts, pending bool) string {
	if pending && counts.Total() == 0 {
		return "to be recorded, with no change to any resource"
	}
	return counts.String()
}

// Done says what an apply did.
func Done(counts plan.Counts, changed bool) string {
	var parts []string
	for _, action := range plan.ChangeActions {
		if n := counts[action]; n > 0 && pastTense[action] != "" {
			parts = append(parts, fmt.Sprintf("%d %s", n, pastTense[action]))
		}
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case changed:
		return "recorded, with no change to any resource"
	}
	return "no changes"
}
