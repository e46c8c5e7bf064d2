package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/backends/pulumi/internal/state"
	"github.com/platc/platc/internal/audit"
)

// ErrUsage is in the error for arguments that Stack.Command does not take.
var ErrUsage = errors.New("wrong arguments for pulumi")

func (s *stack) Command(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, witness audit.Witness) (code int, err error) {
	if err := checkCommand(args, s.at.Stack); err != nil {
		return 0, err
	}
	if args, err = absolutePaths(args); err != nil {
		return 0, err
	}
	helps := slices.Contains(args, "--help") || slices.Contains(args, "-h")
	cancels := args[0] == "cancel" && !helps
	var env []string
	if !helps && !cancels {
		release, prepareErr := s.prepare(ctx, readOnly(args))
		if prepareErr != nil {
			return 0, prepareErr
		}
		defer func() { err = errors.Join(err, release()) }()
		// Many commands need no key, and the one that changes it is needed most when it is not as the platform says.
		var keyErr error
		if env, keyErr = s.engine.ring.Env(s.need(s.sealing.Load())); keyErr != nil {
			fmt.Fprintln(stderr, "warning:", keyErr)
		}
	}
	defer s.sealing.Store(nil)
	at := s.at
	if s.store == nil && !helps {
		// In PULUMI_STACK, unlike in --stack, a bare name may mean the caller's personal organization.
		if at.Organization, err = s.engine.organization(ctx, at.State, at.Organization); err != nil {
			return 0, err
		}
	}
	p, err := s.engine.newProject(at, s.sealing.Load(), env)
	if err != nil {
		return 0, err
	}
	defer p.remove()

	// It stays in platc's process group, where it may prompt on the terminal.
	cmd := p.pulumi(qualified(args, s.at)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	run := func() (int, error) { return runInterruptibly(ctx, cmd) }
	switch {
	case cancels:
		return s.cancel(ctx, run, witness)
	case witness == nil || helps || readOnly(args):
		return run()
	}
	return witness(run)
}

// cancel clears the locks of another run, so only afterwards can it take one of its own, and be witnessed.
func (s *stack) cancel(ctx context.Context, run func() (int, error), witness audit.Witness) (code int, err error) {
	if code, err = run(); code != 0 || err != nil || s.store == nil {
		return code, err
	}
	// Pulumi only knows of its own lock.
	if err := s.Unlock(ctx); err != nil || witness == nil {
		return 0, err
	}
	release, err := s.lock(ctx, state.LockOptions{})
	if _, taken := errors.AsType[*state.LockedError](err); taken {
		return 0, nil // A run that was waiting has it now.
	}
	if err != nil {
		return 0, err
	}
	_, err = witness(func() (int, error) { return 0, nil })
	return 0, errors.Join(err, release())
}

func runInterruptibly(ctx context.Context, cmd *exec.Cmd) (code int, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(os.Interrupt) })()
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), 1), ctx.Err()
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return 0, err
	}
	return 0, nil
}

// prepare makes the checkpoint the whole truth, as Pulumi knows no journal, and locks the stack if that or the command writes.
func (s *stack) prepare(ctx context.Context, readOnly bool) (release func() error, err error) {
	release = func() error { return nil }
	journaled, err := s.Journaled(ctx)
	if err == nil && (journaled || !readOnly) {
		if release, err = s.lock(ctx, state.LockOptions{}); err != nil {
			return nil, err
		}
		journaled, err = s.Journaled(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, release())
	}
	stored, err := s.read(ctx)
	if err == nil && journaled && stored != nil {
		err = s.storage.Write(ctx, s.at.ref(), *stored)
	}
	// Pulumi's commands are the way out for a misplaced stack.
	if err != nil && !errors.Is(err, ErrMisplaced) {
		return nil, errors.Join(err, release())
	}
	return release, nil
}

// stackFlag matches the flags that name a stack. -s may follow the switches of the commands that write.
var stackFlag = regexp.MustCompile(`^(--(stack|source|dest)(=|$)|-[fy]*s)`)

func checkCommand(args []string, stack string) error {
	if len(args) == 0 || !slices.Contains([]string{"stack", "state", "cancel"}, args[0]) {
		return fmt.Errorf("%w: the first must be stack, state or cancel, as in `platc pulumi STACK -- stack export`", ErrUsage)
	}
	// Another stack would be neither locked nor whole.
	var words []string
	for i, arg := range args {
		isWord := !strings.HasPrefix(arg, "-") && (i == 0 || args[i-1] != "--color")
		takesStack := slices.Contains([]string{"cancel", "stack remove", "stack rm", "stack delete"}, strings.Join(words, " "))
		if stackFlag.MatchString(arg) || isWord && takesStack && arg != stack {
			return fmt.Errorf("%w: leave out %s, since the stack is the one that is named before `--`", ErrUsage, arg)
		}
		if isWord {
			words = append(words, arg)
		}
	}
	return nil
}

// readOnly knows the commands that surely do not write. Any other is taken to.
func readOnly(args []string) bool {
	if !slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
		return true
	}
	return slices.Contains([]string{"export", "get", "graph", "history", "list", "ls", "output"}, args[1])
}

// absolutePaths keeps the user's files out of the temporary project in which the command runs.
func absolutePaths(args []string) ([]string, error) {
	args = slices.Clone(args)
	for i := 1; i < len(args); i++ {
		prefix, before := "", args[i-1]
		switch {
		case strings.HasPrefix(args[i], "--file="):
			prefix = "--file="
		case before == "--file":
		case i > 1 && args[1] == "graph" && !strings.HasPrefix(args[i], "-") && !strings.HasSuffix(before, "color") && before != "--dot-fragment":
		default:
			continue
		}
		path, err := filepath.Abs(strings.TrimPrefix(args[i], prefix))
		if err != nil {
			return nil, err
		}
		args[i] = prefix + path
	}
	return args, nil
}
