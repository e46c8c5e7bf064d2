package engine

import (
	"errors"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

var errSDKChanged = errors.New("this version of Pulumi's SDK keeps its context in a way that platc does not know")

// Monitor gives the address of the resource monitor that a Program is to talk to.
// The stack's root resource is registered by the time a Program starts.
func Monitor(ctx *pulumi.Context) (address string, err error) {
	info, ok := contextField[pulumi.RunInfo](ctx, "info")
	if !ok {
		return "", errSDKChanged
	}
	if info.MonitorAddr == "" {
		return "", errors.New("the program has no resource monitor")
	}
	return info.MonitorAddr, nil
}

// awaitRoot waits for the root resource, which the SDK registers in the background.
// A program that goes round the SDK could otherwise name it as a parent too early.
func awaitRoot(ctx *pulumi.Context) error {
	root, ok := contextField[pulumi.Resource](ctx, "stack")
	if !ok {
		return errSDKChanged
	}
	_, err := internals.UnsafeAwaitOutput(ctx.Context(), root.URN())
	return err
}

// contextField reads a field of the context's state, for which the SDK has no accessor.
func contextField[T any](ctx *pulumi.Context, name string) (value T, ok bool) {
	state := reflect.Indirect(reflect.ValueOf(ctx).Elem().FieldByName("state"))
	if state.Kind() != reflect.Struct {
		return value, false
	}
	field := state.FieldByName(name)
	if !field.IsValid() || field.Type() != reflect.TypeFor[T]() {
		return value, false
	}
	return *(*T)(field.Addr().UnsafePointer()), true
}
