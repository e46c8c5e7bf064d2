// Package shell runs a user's command, and sees to it that the command ends when platc does.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/value"
)

// Command is a program with arguments if it has Args, and otherwise a script.
type Command struct {
	Script string
	Args   []string
	Stdin  string
	// Env is laid over platc's own environment.
	Env map[string]string
	Dir string
	// Secrets, which may be nil, are blanked in errors. Output is left as it is.
	Secrets *redact.Filter
	// SecretStdout and SecretStderr keep all that it prints there out of errors.
	SecretStdout, SecretStderr bool
}

// Output is what a command printed, as valid UTF-8 and less one closing newline.
type Output struct{ Stdout, Stderr string }

// FromValue makes a command of a script or a list, and of a map of variables. Its Env and Secrets are not nil.
func FromValue(run, environment value.Value) Command {
	command := Command{Env: make(map[string]string, environment.Len()), Secrets: &redact.Filter{}}
	if run.Kind() != value.KindList {
		command.Script = run.Text()
	} else {
		for _, argument := range run.Items() {
			command.Args = append(command.Args, argument.Text())
		}
	}
	for name, variable := range environment.Unordered() {
		if !variable.IsNull() {
			command.Env[name] = variable.Text()
		}
	}
	command.Secrets.AddValue(run)
	command.Secrets.AddValue(environment)
	return command
}

// Run runs a command to its end. When ctx ends, the command and all that it started are killed.
// What a command that has ended left in the background is its own business, and is not waited for.
func Run(ctx context.Context, command Command) (Output, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output, err := command.run(ctx, stop)
	if err == nil {
		return output, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if exit, ok := errors.AsType[*exec.ExitError](err); ok && wasKilled(runtime.GOOS, exit.ExitCode()) {
		err = fmt.Errorf("%w (%w)", ErrSignaled, exit)
	}
	return output, command.failure(err, output)
}

func (c Command) run(ctx context.Context, stop context.CancelCauseFunc) (output Output, err error) {
	process, err := c.process(ctx)
	if err != nil {
		return output, err
	}
	stdout, err := capture(stop)
	if err != nil {
		return output, err
	}
	stderr, err := capture(stop)
	if err != nil {
		stdout.finish()
		return output, err
	}
	defer func() {
		stdout.finish()
		stderr.finish()
		output = Output{Stdout: stdout.text(), Stderr: stderr.text()}
		if errors.Is(context.Cause(ctx), errTooLong) {
			err = errTooLong
		}
	}()
	process.Stdout, process.Stderr = stdout.writer, stderr.writer

	if c.Stdin != "" {
		// Wait closes this pipe, so a daemon that inherits it unread holds nothing up.
		stdin, err := process.StdinPipe()
		if err != nil {
			return output, err
		}
		go func() {
			_, _ = io.WriteString(stdin, c.Stdin) // a command need not read its input
			_ = stdin.Close()
		}()
	}
	err = runGroup(process)
	if process.ProcessState != nil && process.ProcessState.Success() {
		// It did its work, even if ctx ended in the same moment.
		return output, nil
	}
	return output, err
}

func (c Command) process(ctx context.Context) (*exec.Cmd, error) {
	if c.Dir != "" {
		// The system's own error would blame the program.
		if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("cannot run in %s: there is no such folder", c.Dir)
		}
	}
	var process *exec.Cmd
	switch {
	case len(c.Args) > 0:
		program, err := c.program()
		if err != nil {
			return nil, err
		}
		process = exec.CommandContext(ctx, program, c.Args[1:]...)
	case c.Script != "":
		process = script(ctx, c.Script)
	default:
		return nil, errors.New("there is no command to run")
	}
	process.Dir = c.Dir
	process.Env = slices.DeleteFunc(process.Environ(), func(variable string) bool {
		return strings.HasPrefix(strings.ToUpper(variable), "PULUMI_CONFIG_PASSPHRASE")
	})
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		process.Env = append(process.Env, name+"="+c.Env[name])
	}
	return process, nil
}

// program searches the command's own PATH, as a script would. exec searches only platc's.
func (c Command) program() (string, error) {
	name := c.Args[0]
	path, ok := c.Env["PATH"]
	if !ok || filepath.Base(name) != name {
		return name, nil
	}
	for _, folder := range filepath.SplitList(path) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(c.Dir, folder)
		}
		if candidate, err := filepath.Abs(filepath.Join(folder, name)); err == nil {
			if found, err := exec.LookPath(candidate); err == nil {
				return found, nil
			}
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

func clean(printed []byte) string {
	text, cut := strings.CutSuffix(string(printed), "\n")
	if cut && runtime.GOOS == "windows" {
		text = strings.TrimSuffix(text, "\r")
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
