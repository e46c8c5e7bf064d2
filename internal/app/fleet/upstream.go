package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/sealing"
)

// upstream is a stack that members read. It is read once for all of them, so they all see the same.
type upstream struct {
	mu      sync.Mutex
	outputs value.Value
	read    bool
	// lag is the warning that the stack's spec has changed since its last apply, or empty.
	lag lazy[string]
}

func (r *Run) upstream(s addr.Stack) *upstream {
	entry, _ := r.upstreams.LoadOrStore(s, &upstream{})
	return entry.(*upstream)
}

// readStack answers a platc:stack lookup. A reader waits for the members that it reads, so none is read while it runs.
func (r *Run) readStack(ctx context.Context, s addr.Stack) (value.Value, error) {
	m := r.byStack[s]
	if m != nil && m.pending {
		return orEmpty(m.outputs), nil
	}
	u := r.upstream(s)
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.read {
		outputs, err := r.storedOutputs(ctx, s)
		if err != nil {
			return value.Null(), fmt.Errorf("reading the outputs of %s: %w", s, err)
		}
		u.outputs, u.read = outputs, true
	}
	if m == nil && u.outputs.IsNull() {
		return value.Null(), fmt.Errorf("%s was never applied, so it has no outputs: apply it first, or name it in this command too", s)
	}
	return orEmpty(u.outputs), nil
}

// contradicts reports whether an output that was known as first planned is no longer so in a later round.
// An output that rests on a deferred resource is planned with its stored value.
func contradicts(first, later value.Value) bool {
	for component, outputs := range first.Unordered() {
		for name, output := range outputs.Unordered() {
			if output.Known() && !output.Equal(later.Get(component).Get(name)) {
				return true
			}
		}
	}
	return false
}

func orEmpty(outputs value.Value) value.Value {
	if outputs.IsNull() {
		return value.Map(nil)
	}
	return outputs
}

func (r *Run) storedOutputs(ctx context.Context, s addr.Stack) (value.Value, error) {
	targets, err := r.Locate(ctx, []workspace.Pattern{{User: s.User, Stage: s.Stage}})
	if err != nil || len(targets) == 0 {
		return value.Null(), err
	}
	stack, err := r.Open(ctx, targets[0])
	if err != nil {
		return value.Null(), err
	}
	return stack.Outputs(ctx)
}

// upstreamNotices say which of the stacks that a program reads have changes pending.
func (r *Run) upstreamNotices(ctx context.Context, program *compiler.Program) (notices []plan.Notice) {
	for _, s := range program.Reads {
		notice := plan.Notice{Level: plan.Warning, Kind: "upstream"}
		if m := r.byStack[s]; m == nil {
			notice.Message = r.upstream(s).lag.get(func() string { return r.lag(ctx, s) })
			notice.Help = "this plan uses its stored outputs; apply it first, or name it in this command too"
		} else if m.pending && plan.Acts(m.plan) {
			notice.Message = fmt.Sprintf("it reads %s, which has changes pending", s)
			notice.Help = "this plan uses the outputs planned for it, and is applied after it"
		}
		if notice.Message != "" {
			notices = append(notices, notice)
		}
	}
	return notices
}

func (r *Run) lag(ctx context.Context, s addr.Stack) string {
	program, problems := r.Workspace.Bind(s)
	if slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.Code == sealing.CodeNoKey }) {
		return fmt.Sprintf("it reads %s, which may have changes pending: that cannot be told without the key of its sealed params", s)
	}
	if program == nil {
		return fmt.Sprintf("it reads %s, which may have changes pending: `platc check %s` finds a mistake", s, s)
	}
	stack, err := r.Backend.Open(ctx, program)
	applied := false
	if err == nil {
		applied, err = deploy.Applied(ctx, stack, program)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("it reads %s, which may have changes pending: %v", s, err)
	case applied:
		return ""
	}
	return fmt.Sprintf("it reads %s, which has changes pending", s)
}
