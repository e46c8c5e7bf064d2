package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/pause"
	"github.com/platc/platc/internal/system/shell"
)

const (
	lastOutput = "PLATC_STDOUT"
	// longestVariable keeps within Linux's 128 KiB for one variable. Past that, no command could start at all.
	longestVariable = 120 << 10

	firstRetry, longestRetry = 250 * time.Millisecond, 15 * time.Second
)

// SecretOutputsKey is the input by which platc tells a command of its `secretOutputs`, which the engine does not pass
// on to providers. It is no property, and a change to it is no change.
const SecretOutputsKey = "__secretOutputs"

// Withholding adds SecretOutputsKey to a command's inputs.
func Withholding(inputs value.Value, secretOutputs []string) value.Value {
	names := make([]value.Value, len(secretOutputs))
	for i, name := range secretOutputs {
		names[i] = value.String(name)
	}
	return inputs.WithFields(map[string]value.Value{SecretOutputsKey: value.List(names...)})
}

// commandInputs are the inputs whose change runs something.
var commandInputs = []string{"create", "stdin", "environment", "dir"}

type command struct{}

func (command) withDefaults(inputs value.Value) value.Value {
	inputs = defaulted(inputs, "environment", value.Map(nil))
	inputs = defaulted(inputs, "stdin", value.String(""))
	inputs = defaulted(inputs, "dir", value.String("."))
	return defaulted(inputs, "retries", value.Int(0))
}

func (command) replaces(op operation, input string) bool {
	return input == "triggers" || slices.Contains(commandInputs, input) && !changesInPlace(op.inputs)
}

func (command) deletesFirst(operation) bool { return true }

func (command) create(ctx context.Context, op operation) (value.Value, error) {
	return op.change(ctx, "create", value.Null())
}

func (c command) update(ctx context.Context, op operation) (value.Value, error) {
	op.old, op.inputs = c.withDefaults(op.old), c.withDefaults(op.inputs)
	edited := op.changed(commandInputs...) || op.unsettled()
	if !edited && len(op.drift()) == 0 {
		return op.keep(ctx)
	}
	name, previous := "update", op.outputs.Get("stdout")
	if op.inputs.Get("update").IsNull() {
		name, previous = "create", value.Null()
	}
	outputs, err := op.change(ctx, name, previous)
	if edited && outputs.Get(unreadKey).AsBool() {
		outputs = outputs.WithFields(map[string]value.Value{unsettledKey: value.Bool(true)})
	}
	return outputs, err
}

// change runs create or update.
func (op operation) change(ctx context.Context, name string, previous value.Value) (value.Value, error) {
	outputs, err := op.run(ctx, name, op.inputs, previous)
	if err != nil || op.inputs.Get("read").IsNull() {
		return outputs, err
	}
	if printed := outputs.Get("stdout"); !previous.IsNull() && printed.Known() && !printed.Equal(previous) {
		return op.measureRenamed(ctx, outputs, previous)
	}
	return op.measure(ctx, outputs)
}

// keep gives the outputs of an update that has nothing to change.
func (op operation) keep(ctx context.Context) (value.Value, error) {
	// Output that was made from a secret stays secret.
	outputs := secretIf(op.inputs.AllMarks().Secret, op.outputs)
	switch {
	case op.inputs.Get("read").IsNull():
		return without(outputs, "json", AppliedKey, unreadKey, unsettledKey), nil
	case op.changed("read"):
		return op.remeasure(ctx, outputs)
	case outputs.Get(unreadKey).AsBool():
		return op.measure(ctx, outputs)
	}
	return outputs, nil
}

func (command) remove(ctx context.Context, op operation) error {
	if op.old.Get("delete").IsNull() {
		return nil
	}
	_, err := op.run(ctx, "delete", op.old, op.outputs.Get("stdout"))
	return err
}

func (command) adopted(inputs value.Value, output string) (value.Value, error) {
	return streams(inputs.AllMarks().Secret || withholds(inputs, "stdout"), value.String(output), value.String("")), nil
}

// withholds reports whether a command's secretOutputs has that output.
func withholds(inputs value.Value, output string) bool {
	return slices.ContainsFunc(inputs.Get(SecretOutputsKey).Items(), value.String(output).Equal)
}

func streams(secret bool, stdout, stderr value.Value) value.Value {
	return value.Map(map[string]value.Value{"stdout": secretIf(secret, stdout), "stderr": secretIf(secret, stderr)})
}

// run runs the command that the input called name holds. previous is the last stdout, or null.
func (op operation) run(ctx context.Context, name string, inputs, previous value.Value) (value.Value, error) {
	secret := inputs.AllMarks().Secret || previous.IsSecret()
	if op.preview {
		return streams(secret, value.Unknown(), value.Unknown()), nil
	}
	job := shell.FromValue(inputs.Get(name), inputs.Get("environment"))
	job.Stdin, job.Dir = inputs.Get("stdin").Text(), op.resolve(inputs.Get("dir").Text())
	// The last stderr is left out: the command never sees it, and blanking it would hide an error that repeats.
	job.Secrets.AddValue(value.List(op.old, inputs, previous))

	job.SecretStdout, job.SecretStderr = withholds(inputs, "stdout"), withholds(inputs, "stderr")

	switch text := strings.ReplaceAll(previous.Text(), "\x00", "\uFFFD"); {
	case previous.IsNull():
	case len(text) <= longestVariable:
		job.Env[lastOutput] = text
	case strings.Contains(job.Script+strings.Join(job.Args, " "), lastOutput):
		return value.Null(), fmt.Errorf("the last output is too long for %s (over 120 KiB): change `%s` to do without it", lastOutput, name)
	}

	output, err := op.retry(ctx, job, int(inputs.Get("retries").AsInt()))
	if err != nil {
		return value.Null(), fmt.Errorf("`%s` failed: %w", name, err)
	}
	return streams(secret, value.String(output.Stdout), value.String(output.Stderr)), nil
}

func (p *provider) retry(ctx context.Context, job shell.Command, retries int) (shell.Output, error) {
	waiting, release := p.interruptible(ctx)
	defer release()
	for attempt, delay := 1, firstRetry; ; attempt, delay = attempt+1, min(2*delay, longestRetry) {
		output, err := shell.Run(ctx, job)
		switch {
		case err == nil || retries == 0:
			return output, err
		case attempt > retries || ctx.Err() != nil:
			return output, fmt.Errorf("attempt %d of %d: %w", attempt, retries+1, err)
		case pause.Sleep(waiting, delay) != nil:
			reason := context.Cause(waiting)
			if errors.Is(reason, context.Canceled) {
				reason = errors.New("interrupted")
			}
			return output, fmt.Errorf("%w, having made attempt %d of %d: %w", reason, attempt, retries+1, err)
		}
	}
}
