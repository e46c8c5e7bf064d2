package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/model/addr"
)

const (
	exitFailed      = 1
	exitChanges     = 2
	exitUsage       = 3
	exitRefused     = 4
	exitPartial     = 5
	exitInterrupted = 130
)

var exitCodes = map[control.Class]int{
	control.Failed:      exitFailed,
	control.Invalid:     exitUsage,
	control.Refused:     exitRefused,
	control.Partial:     exitPartial,
	control.Interrupted: exitInterrupted,
}

func has[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[silent](err); ok && !errors.Is(err, context.Canceled) {
		return int(code)
	}
	return exitCodes[control.Classify(err)]
}

// silent is an exit code whose reason has been printed already.
type silent int

func (s silent) Error() string { return fmt.Sprintf("exit code %d", int(s)) }

// inStack says in which stack an error happened, and keeps its exit code.
func inStack(stack addr.Stack, err error) error {
	return &fleet.Error{Outcomes: []fleet.Outcome{{Stack: stack, Err: err}}}
}
