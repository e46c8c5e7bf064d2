package fleet

import (
	"context"
	"slices"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/model/addr"
)

// changed keeps the targets that differ from their own last full apply, and those that read a stack that does.
// One that has a mistake, or whose state cannot be read, is kept: its plan then says why.
func (f *Fleet) changed(ctx context.Context, targets []Target) ([]Target, error) {
	bound, err := f.Workspace.BindAll(ctx, StacksOf(targets), nil)
	if err != nil {
		return nil, err
	}
	// A run without members reads every upstream as it is stored.
	options := deploy.Options{ReadStack: newRun(f, nil, Options{}).readStack, DigestFiles: f.Workspace.DigestLocalFiles}
	stacks := bound.Reads.Nodes()
	same := make([]bool, len(stacks))
	f.sideBySide(len(stacks), func(i int) {
		program, _ := f.Workspace.Bind(stacks[i])
		if program == nil {
			return
		}
		if stack, err := f.Backend.Open(ctx, program); err == nil {
			upToDate, err := deploy.UpToDate(ctx, stack, program, options)
			same[i] = upToDate && err == nil
		}
	})
	differs := map[addr.Stack]bool{}
	for i, s := range stacks {
		differs[s] = !same[i]
	}
	changed := bound.WithReaders(func(s addr.Stack) bool { return differs[s] })
	return slices.DeleteFunc(targets, func(t Target) bool { return !changed[t.Stack] }), ctx.Err()
}
