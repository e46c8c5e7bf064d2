package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// complaints is a tree of errors, flattened so that each is said once.
type complaints struct {
	mistakes    diag.List
	others      []complaint
	interrupted bool
	// shown are the reasons for refusing that need no repeating.
	shown *sync.Map
}

// complaint is one thing that went wrong, with every stack in which it did.
type complaint struct {
	label, text string
	stacks      []string
}

// add walks joined errors by hand, because errors.As would find only the first of each kind.
//
//nolint:errorlint // as above
func (c *complaints) add(stack string, err error) {
	switch e := err.(type) {
	case nil, silent:
	case *fleet.Error:
		for _, outcome := range e.Outcomes {
			c.add(outcome.Stack.String(), outcome.Err)
		}
	case diag.List:
		c.mistakes.Add(e...)
	case diag.Diagnostic:
		c.mistakes.Add(e)
	case *deploy.RefusedError:
		for _, reason := range e.Reasons {
			if of, ok := c.shown.Load(reason); ok {
				c.say("refused", fmt.Sprint(of), "the plan above says why")
			} else {
				c.say("refused", "", reason)
			}
		}
	case *deploy.PartialError:
		c.add(stack, e.Cause)
		c.say("stopped", stack, "what was approved is applied, or some of it; the rest needs a new approval")
	case *backends.LockedError:
		c.say("refused", stack, fmt.Sprintf("%v\n  help: wait for it with --lock-timeout; if that process is gone, run `platc recover %s --unlock`", e, cmp.Or(stack, "STACK")))
	case interface{ Unwrap() []error }:
		if parts := e.Unwrap(); errors.Join(parts...).Error() == err.Error() {
			for _, part := range parts {
				c.add(stack, part)
			}
			return
		}
		c.say("error", stack, err.Error())
	default:
		if mistakes, ok := errors.AsType[diag.List](err); ok && !has[*backends.Failure](err) {
			c.mistakes.Add(mistakes...)
		} else if errors.Is(err, context.Canceled) && !has[*backends.Failure](err) {
			c.interrupted = true
		} else {
			c.say("error", stack, err.Error())
		}
	}
}

func (c *complaints) say(label, stack, text string) {
	at := slices.IndexFunc(c.others, func(other complaint) bool { return other.label == label && other.text == text })
	if at < 0 {
		at, c.others = len(c.others), append(c.others, complaint{label: label, text: text})
	}
	if stack != "" && !slices.Contains(c.others[at].stacks, stack) {
		c.others[at].stacks = append(c.others[at].stacks, stack)
	}
}

func (c complaint) String() string {
	var where string
	if len(c.stacks) > 0 {
		where = words.Few(c.stacks, 3) + ": "
	}
	lines := strings.Split(strings.TrimRight(where+c.text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = view.Escape(strings.ReplaceAll(line, "\t", "  "))
		// Indented, a line of a command's output cannot pass for one of platc's own.
		if i > 0 && line != "" && !strings.HasPrefix(lines[i], "  ") {
			lines[i] = "  " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}

// noteShown keeps a printed plan's refusals from being printed again below it. Where stdout and stderr
// part ways, as in `platc plan > file`, each has them.
func (a *app) noteShown(p *plan.Plan) {
	if !os.SameFile(fileOf(a.out), fileOf(a.errOut)) {
		return
	}
	for _, s := range p.Stacks {
		if refused, ok := errors.AsType[*deploy.RefusedError](deploy.Refusal(s, deploy.Reviewed)); ok {
			for _, reason := range refused.Reasons {
				a.shown.Store(reason, s.Stack)
			}
		}
	}
}

// fileOf is nil for a stream that is no file.
func fileOf(stream io.Writer) (info os.FileInfo) {
	if file, ok := stream.(*os.File); ok {
		info, _ = file.Stat()
	}
	return info
}

// report writes an error to stderr.
func (a *app) report(cmd *cobra.Command, err error) {
	if unwritten, ok := errors.AsType[outputError](err); ok && errors.Is(unwritten, syscall.EPIPE) {
		return
	}
	all := complaints{shown: &a.shown}
	all.add("", err)
	mistakes := all.mistakes.Distinct()
	_ = a.diagnose(a.errOut, mistakes)
	for _, c := range all.others {
		label := c.label + ":"
		if a.style(a.errOut).Color {
			label = "\x1b[1;31m" + label + "\x1b[0m"
		}
		fmt.Fprintln(a.errOut, label, c)
	}
	if has[control.UsageError](err) {
		fmt.Fprintf(a.errOut, "Run `%s --help` for usage.\n", cmd.CommandPath())
	}
	if all.interrupted {
		fmt.Fprintln(a.errOut, "Interrupted.")
	}
}

// outputError means that the results could not be written.
type outputError struct{ error }

func (e outputError) Unwrap() error { return e.error }

func written(err error) error {
	if err == nil {
		return nil
	}
	return outputError{err}
}
