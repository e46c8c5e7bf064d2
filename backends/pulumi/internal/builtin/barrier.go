package builtin

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/pause"
)

// barrier stands between a target and its dependents, and holds up the target's deletion by waiting in its own.
// It is replaced whenever its target is, so the wait holds then too.
type barrier struct{}

func checkBarrier(inputs value.Value) []plugin.CheckFailure {
	// A wait that cannot be read must be refused now: later it would block the deletion.
	if recorded := inputs.Get("pause"); recorded.Known() {
		if _, err := pause.FromValue(recorded); err != nil {
			return []plugin.CheckFailure{{Property: "pause", Reason: err.Error()}}
		}
	}
	return nil
}

func (barrier) withDefaults(inputs value.Value) value.Value {
	return defaulted(inputs, "pause", pause.Pause{}.Value())
}

func (barrier) replaces(_ operation, input string) bool { return input == "target" }

func (barrier) deletesFirst(operation) bool { return true }

func (b barrier) create(_ context.Context, op operation) (value.Value, error) {
	return b.adopted(op.inputs, "")
}

func (b barrier) update(ctx context.Context, op operation) (value.Value, error) {
	return b.create(ctx, op)
}

func (barrier) remove(ctx context.Context, op operation) error {
	wait, err := pause.FromValue(defaulted(op.outputs, "pause", op.old.Get("pause")).Get("pause"))
	if err != nil || wait.Delay == 0 && wait.Until.IsNull() {
		return err
	}
	ctx, release := op.interruptible(ctx)
	defer release()
	if err = wait.Wait(ctx, op.root); err != nil && ctx.Err() != nil {
		return fmt.Errorf("the wait was cut short: %w", context.Cause(ctx))
	}
	return err
}

func (b barrier) adopted(inputs value.Value, _ string) (value.Value, error) {
	return b.withDefaults(inputs), nil
}
