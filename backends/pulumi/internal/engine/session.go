package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// operation is what a run does, by the name of Pulumi's command for it.
type operation string

const (
	preview operation = "preview"
	refresh operation = "refresh"
	update  operation = "up"
)

// errStopped is all that the engine is told when platc ends a run. The engine would flatten
// the real reason to text, so the session keeps it, and drops this one when it comes back.
var errStopped = errors.New("platc stopped this run")

// session is one run as its caller sees it, whichever driver is behind it:
// it calls the Run's functions, and makes one error of all that went wrong.
type session struct {
	run Run
	op  operation

	// stopping ends when no step may start any more, and killed when running ones are to be aborted too.
	stopping, killed context.Context
	stop, kill       context.CancelFunc
	interrupted      func() error

	// sweeper is set by the embedded engine, before it starts the program.
	sweeper atomic.Pointer[sweeper]

	// calls is held for reading during each call to the Run, so that none outlasts the session.
	calls sync.RWMutex
	ended bool

	mu         sync.Mutex
	refusal    error
	failures   []error
	changed    map[resource.URN]bool // by a step that succeeded
	complaints []complaint           // errors that were logged and that no failed step has claimed
	programErr error
	echo       bool // the program only failed because the run already had
}

type complaint struct {
	urn     resource.URN
	message string
}

// newSession starts a session, which the end of closed kills as Run.Kill does.
func newSession(ctx, closed context.Context, op operation, run Run) *session {
	s := &session{run: run, op: op, interrupted: ctx.Err, changed: map[resource.URN]bool{}}
	s.stopping, s.stop = context.WithCancel(ctx)
	s.killed, s.kill = context.WithCancel(closed)
	select {
	case <-run.Kill:
		s.kill()
		s.stop()
	default:
	}
	go func() {
		select {
		case <-run.Kill:
			s.kill()
		case <-s.killed.Done():
		}
		s.stop()
	}()
	return s
}

func (s *session) end() {
	s.calls.Lock()
	defer s.calls.Unlock()
	s.ended = true
	s.kill()
}

func (s *session) call(f func()) {
	s.calls.RLock()
	defer s.calls.RUnlock()
	if !s.ended {
		f()
	}
}

// program is the Run's program as the Automation API runs it.
func (s *session) program(ctx *pulumi.Context) error {
	err := awaitRoot(ctx)
	if err == nil && s.run.Program != nil {
		err = s.run.Program(ctx)
	}
	if err == nil && s.run.Sweep != nil {
		err = s.sweeper.Load().sweep(s.run)
	}
	stopping := s.stopping.Err() != nil
	s.mu.Lock()
	defer s.mu.Unlock()
	s.programErr = err
	s.echo = stopping || len(s.failures) > 0 || len(s.complaints) > 0 || status.Code(err) == codes.Unavailable
	// A program that was interrupted may have left resources out, which must not read as their removal.
	if err != nil || stopping {
		return errStopped
	}
	return nil
}

// targets gives what the run is limited to. Pulumi reads an empty list as everything,
// so that becomes a pattern which no URN matches.
func (s *session) targets() deploy.UrnTargets {
	if s.run.Targets != nil && len(s.run.Targets) == 0 {
		return deploy.NewUrnTargets([]string{noResource})
	}
	return deploy.NewUrnTargetsFromUrns(slices.Clone(s.run.Targets))
}

const noResource = "urn:none:*"

func (s *session) parallel() int32 {
	const usual, most = 16, 1 << 16
	if s.run.Parallel <= 0 {
		return usual
	}
	return int32(min(s.run.Parallel, most)) //nolint:gosec // It is bounded just here.
}

// permit asks whether a step may start. The first refusal stops the run.
func (s *session) permit(step Step) bool {
	if s.op == update && s.run.Permit != nil && s.stopping.Err() == nil {
		var err error
		s.call(func() { err = s.run.Permit(step) })
		if err != nil {
			s.refuse(err)
		}
	}
	return s.stopping.Err() == nil
}

// refuse stops the run because a step may not start.
func (s *session) refuse(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal == nil {
		s.refusal = why
	}
	s.stop()
}

func (s *session) started(step Step) {
	if s.op == update && s.run.Started != nil {
		s.call(func() { s.run.Started(step) })
	}
}

func (s *session) finished(step Step, err error) {
	s.mu.Lock()
	switch {
	case err == nil && step.Op != deploy.OpSame:
		s.changed[step.URN] = true
	case err != nil && !errors.Is(err, ErrKilled):
		s.failures = append(s.failures, fmt.Errorf("%s %s: %w", step.Op, step.URN.Name(), err))
	}
	s.mu.Unlock()
	if s.run.Finished != nil {
		s.call(func() { s.run.Finished(step, err) })
	}
}

// diagnostic takes one of the engine's messages, colour marks and all.
func (s *session) diagnostic(urn resource.URN, severity diag.Severity, message string) {
	if severity == diag.Debug {
		return
	}
	message = strings.TrimSpace(colors.Never.Colorize(message))
	if message == "" || isNoise(urn, message) || s.killed.Err() != nil {
		return
	}
	switch severity {
	case diag.Error:
		s.mu.Lock()
		s.complaints = append(s.complaints, complaint{urn, message})
		s.mu.Unlock()
	case diag.Warning:
	default:
		severity = diag.Info
	}
	if s.run.Log != nil {
		s.call(func() { s.run.Log(urn, string(severity), message) })
	}
}

// isNoise picks out the messages that repeat what the caller knows, or that advise Pulumi's own commands.
func isNoise(urn resource.URN, message string) bool {
	if strings.Contains(message, errStopped.Error()) || strings.HasPrefix(message, "using pulumi-resource-") && strings.Contains(message, " from $PATH") {
		return true
	}
	switch message {
	case "update failed", "update canceled", "preview failed", "preview canceled":
		return urn == ""
	}
	return urn == "" && strings.HasPrefix(message, "Attempting to deploy or update resources with ")
}

// claim makes the error of a failed step from what was logged about it. It is nil if nothing was.
func (s *session) claim(urn resource.URN) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var messages []string
	s.complaints = slices.DeleteFunc(s.complaints, func(c complaint) bool {
		if c.urn == urn {
			messages = append(messages, strings.TrimPrefix(c.message, "Preview failed: "))
		}
		return c.urn == urn
	})
	if len(messages) == 0 {
		return nil
	}
	return errors.New(strings.Join(messages, "\n"))
}

// stepError is claim for a step that is known to have failed. The engine names no resource for its default providers.
func (s *session) stepError(urn resource.URN) error {
	for _, about := range []resource.URN{urn, ""} {
		if err := s.claim(about); err != nil {
			return err
		}
	}
	return errors.New("the step failed, and the engine gave no reason")
}
