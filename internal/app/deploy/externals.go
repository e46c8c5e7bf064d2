package deploy

import (
	"context"
	"maps"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
)

// externals has digests of what the program names, and its own digest does not cover: the outputs of the stacks that
// it reads, and local charts and manifests. Without them, a reader that a failed rollout never reached would look up to date.
func (o Options) externals(ctx context.Context, h *hasher, program *compiler.Program) map[string]string {
	digests := map[string]string{}
	if o.DigestFiles != nil {
		if digest := o.DigestFiles(program); digest != "" {
			digests["files"] = digest
		}
	}
	for _, upstream := range program.Reads {
		if o.ReadStack == nil {
			break
		}
		// A stack that cannot be read has failed the plan already, unless the lookup's `when` was false.
		if outputs, err := o.ReadStack(ctx, upstream); err == nil {
			digests["stack "+upstream.String()] = h.value(outputs)
		}
	}
	return digests
}

// Applied reports whether the stack's last apply was of this very program, and ran to its end.
func Applied(ctx context.Context, stack backends.Stack, program *compiler.Program) (bool, error) {
	_, same, err := lastApply(ctx, stack, program)
	return same, err
}

// UpToDate is Applied, if that apply also had the same local files, and the same outputs of the stacks that it reads.
func UpToDate(ctx context.Context, stack backends.Stack, program *compiler.Program, o Options) (bool, error) {
	history, same, err := lastApply(ctx, stack, program)
	if !same || err != nil {
		return false, err
	}
	h := newHasher(ctx, stack)
	same = maps.Equal(history.Externals, o.externals(ctx, h, program))
	return same, h.err
}

func lastApply(ctx context.Context, stack backends.Stack, program *compiler.Program) (history backends.History, same bool, err error) {
	status, err := stack.Status(ctx)
	if err != nil || status.History.Program == "" {
		return history, false, err
	}
	digest, err := newHasher(ctx, stack).program(program)
	return status.History, digest == status.History.Program && len(status.Unfinished) == 0, err
}
