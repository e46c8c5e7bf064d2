package builtin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/internal/model/value"
)

// A command's `read` prints its object, which becomes the output json. stdout stays what create or update printed,
// since later commands find the object by it. What `read` prints right after those two is how the object should be:
//
//	create, update ─▶ read ─▶ json and applied       refresh ─▶ read ─▶ json       json ≠ applied ─▶ update

const (
	// AppliedKey is the output that has json as the last create or update left it, or as a newer `read` first printed it.
	AppliedKey = "__applied"
	// unreadKey is the output that says that `read` has failed after them, and is still to run.
	unreadKey = "__unread"
	// unsettledKey is the output that says that an edit has reached the object, but not the recorded inputs: the engine keeps
	// the old ones when `read` fails after an update. Taking the edit back would else plan as nothing to do.
	unsettledKey = "__unsettled"
	// adopterKey is the input that makes a Read the question of an `adopt`.
	adopterKey = "__adopter"
)

// look gives what `read` prints, which is null for an object that is gone.
func (op operation) look(ctx context.Context, inputs, outputs value.Value) (value.Value, error) {
	printed, err := op.run(ctx, "read", inputs, outputs.Get("stdout"))
	stdout := printed.Get("stdout")
	if err != nil || !stdout.Known() {
		return stdout, err
	}
	found, err := value.ParseJSON(stdout.Text())
	switch {
	case err != nil:
		// The parser's own words would quote the text, which may be secret.
		return found, errors.New("`read` printed no JSON\n  help: print the object as one JSON value, or null if it is gone")
	case found.Holds(value.Value.LooksSpecial):
		return found, errors.New("`read` printed what Pulumi would take for a file, a secret, a resource or an unknown\n  help: leave that part out, or encode it")
	}
	return secretIf(stdout.IsSecret() || outputs.Get("json").IsSecret(), found), nil
}

// measure adds to the outputs of a create or update what `read` says of its result. That work is done even if `read`
// fails, so the error is one that has the engine record the outputs all the same.
func (op operation) measure(ctx context.Context, outputs value.Value) (value.Value, error) {
	found, err := op.look(ctx, op.inputs, outputs)
	if err == nil && found.IsNull() {
		err = errors.New("`read` says that the object is gone\n  help: if it really is, apply with --refresh to create it anew")
	}
	if err != nil {
		return unread(outputs, err)
	}
	return withReading(outputs, found, found), nil
}

// measureRenamed is measure after an update that has printed something else than the last stdout. That is the object's
// only id, so it does not give way to silence, nor to a message by which `read` finds nothing.
func (op operation) measureRenamed(ctx context.Context, outputs, previous value.Value) (value.Value, error) {
	printed := outputs.Get("stdout")
	asBefore := outputs.WithFields(map[string]value.Value{"stdout": previous.Marked(printed.Marks())})
	if strings.TrimSpace(printed.Text()) == "" {
		return op.measure(ctx, asBefore)
	}
	measured, failure := op.measure(ctx, outputs)
	if failure == nil {
		return measured, nil
	}
	if found, err := op.look(ctx, op.inputs, asBefore); err != nil || found.IsNull() {
		return measured, failure
	}
	return unread(asBefore, errors.New("`read` finds the object by the last stdout, which is kept, and not by what `update` printed\n"+
		"  help: have `update` print the object's id, or nothing"))
}

// remeasure runs a `read` that is new or edited. It may print the same object in another way, so its answer is no drift.
// One that finds nothing is recorded all the same, since only a recorded `read` lets a refresh see that.
func (op operation) remeasure(ctx context.Context, outputs value.Value) (value.Value, error) {
	found, err := op.look(ctx, op.inputs, outputs)
	if err != nil {
		return outputs, unreadError{err}
	}
	return withReading(outputs, found, found), nil
}

// unreadError is the failure of a `read` in an apply. It leaves nothing half done.
type unreadError struct{ error }

func unread(outputs value.Value, cause error) (value.Value, error) {
	return outputs.WithFields(map[string]value.Value{unreadKey: value.Bool(true)}),
		unreadError{fmt.Errorf("the command has run and is recorded, but %w", cause)}
}

// unsettled reports whether an update has to run whatever the inputs are.
func (op operation) unsettled() bool {
	return op.outputs.Get(unsettledKey).AsBool() && changesInPlace(op.inputs)
}

// partial restates an unreadError in the engine's terms.
func partial(err error) (resource.Status, error) {
	if _, recorded := errors.AsType[unreadError](err); recorded {
		return resource.StatusPartialFailure, &plugin.InitError{Reasons: []string{err.Error()}}
	}
	return resource.StatusOK, err
}

func withReading(outputs, found, applied value.Value) value.Value {
	return without(outputs, unreadKey).WithFields(map[string]value.Value{"json": found, AppliedKey: secretIf(found.IsSecret(), applied)})
}

func without(outputs value.Value, keys ...string) value.Value {
	for _, key := range keys {
		outputs = outputs.Without(value.Path{{Key: key}})
	}
	return outputs
}

// changesInPlace is false for a command that can only be replaced. Drift never does that: `read` may well
// print something that moves by itself, such as the space in use.
func changesInPlace(inputs value.Value) bool {
	return !inputs.Get("update").IsNull() || inputs.Get("delete").IsNull()
}

// drift lists where a refresh has found a command's object to differ from how it should be, if an update can mend that.
func (op operation) drift() []difference {
	applied := op.outputs.Get(AppliedKey)
	if applied.IsNull() || op.changed("read") || !changesInPlace(op.inputs) {
		return nil
	}
	now := value.Map(map[string]value.Value{"json": op.outputs.Get("json").Unmarked()})
	wanted := ignoring(op.ignored, toEngine(now), toEngine(value.Map(map[string]value.Value{"json": applied.Unmarked()})))
	return differences(resource.PropertyPath{"json"}, op.outputs.Get("json"), secretIf(op.outputs.Get("json").IsSecret(), wanted.Get("json")))
}

// refresh gives the outputs as they are now, or null if the object is gone.
func (command) refresh(ctx context.Context, op operation) (value.Value, error) {
	if op.old.Get("read").IsNull() {
		return op.outputs, nil
	}
	found, err := op.look(ctx, op.old, op.outputs)
	if err != nil || found.IsNull() {
		return value.Null(), err
	}
	applied := op.outputs.Get(AppliedKey)
	if applied.IsNull() || !changesInPlace(op.old) {
		applied = found
	}
	return withReading(op.outputs, found, applied), nil
}

// The engine imports by an id alone, and `read` is among the inputs. So platc first asks whether the object exists,
// which may carry inputs, and the provider keeps its answer for the import that follows in the same run.

// AdoptionQuestion gives the inputs with which to ask for the object that the command at urn would adopt by id.
func AdoptionQuestion(urn resource.URN, inputs, id value.Value) value.Value {
	return inputs.WithFields(map[string]value.Value{adopterKey: value.List(value.String(string(urn)), id)})
}

func (c command) read(ctx context.Context, op operation, urn resource.URN) (plugin.ReadResult, error) {
	adopter := op.old.Get(adopterKey)
	if adopter.IsNull() && op.outputs.Len() == 0 {
		if found, asked := op.adoptable.Load(urn); asked {
			return found.(plugin.ReadResult), nil
		}
		return plugin.ReadResult{}, errors.New("a platc:Command cannot be read by its id alone")
	}
	if !adopter.IsNull() {
		id := adopter.Item(1)
		if op.old = without(op.old, adopterKey); op.old.Get("read").IsNull() {
			return plugin.ReadResult{}, fmt.Errorf("a platc:Command cannot be adopted without `read`\n  help: add one, which finds the id in %s", lastOutput)
		}
		op.outputs = streams(op.old.AllMarks().Secret || id.IsSecret(), id, value.String(""))
		// The plan and the apply must give it the same id, since others may read that. A secret shows as a mask here.
		sum := sha256.Sum256([]byte(adopter.String()))
		op.id = resource.ID(hex.EncodeToString(sum[:8]))
	}
	outputs, err := c.refresh(ctx, op)
	if err != nil || outputs.IsNull() {
		return plugin.ReadResult{}, err
	}
	result := plugin.ReadResult{ID: op.id, Inputs: new(toEngine(op.old)), Outputs: new(toEngine(outputs))}
	if !adopter.IsNull() {
		op.adoptable.Store(resource.URN(adopter.Item(0).Text()), result)
	}
	return result, nil
}
