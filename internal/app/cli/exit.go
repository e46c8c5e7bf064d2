package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

const (
	exitFailed      = 1
	exitChanges     = 2
	exitUsage       = 3
	exitRefused     = 4
	exitPartial     = 5
	exitInterrupted = 130
)

// exitCodes maps an error to its code. The first row that holds wins, and with none the operation has failed.
var exitCodes = []struct {
	holds func(error) bool
	code  int
}{
	{has[*deploy.PartialError], exitPartial},
	{func(err error) bool { return errors.Is(err, backends.ErrSettings) }, exitUsage},
	{has[*backends.Failure], exitFailed},
	{has[diag.List], exitUsage},
	{has[diag.Diagnostic], exitUsage},
	{has[usageError], exitUsage},
	{has[*deploy.RefusedError], exitRefused},
	{has[*backends.LockedError], exitRefused},
}

// severity ranks the codes of several stacks, from the mildest.
var severity = []int{exitRefused, exitPartial, exitUsage, exitFailed, exitInterrupted}

func has[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	if code, ok := errors.AsType[silent](err); ok {
		return int(code)
	}
	if stacks, ok := errors.AsType[*fleet.Error](err); ok {
		worst := 0
		if stacks.Changed {
			worst = slices.Index(severity, exitPartial)
		}
		for _, outcome := range stacks.Outcomes {
			worst = max(worst, slices.Index(severity, exitCode(outcome.Err)))
		}
		return severity[worst]
	}
	for _, row := range exitCodes {
		if row.holds(err) {
			return row.code
		}
	}
	return exitFailed
}

// usageError means that the command line is wrong.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// silent is an exit code for which all has been said.
type silent int

func (s silent) Error() string { return fmt.Sprintf("exit code %d", int(s)) }

// inStack says in which stack an error happened, and keeps its exit code.
func inStack(stack addr.Stack, err error) error {
	return &fleet.Error{Outcomes: []fleet.Outcome{{Stack: stack, Err: err}}}
}
