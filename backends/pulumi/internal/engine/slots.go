package engine

import (
	"context"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
)

// slots limit the operations of an update that run at once. A barrier only waits, and takes none.
//
// An object that is deleted to be replaced must not queue again for its create, since it is gone all that while.
// So such a delete passes its slot on to the step that the engine runs next in the same chain:
//
//	delete dependent ─▶ barrier ─▶ delete ─▶ create
//	└────── slot ─────┘            └──── slot ────┘
type slots struct {
	taken, passed chan struct{}
	// The engine believes that a step which queues here has started, and cannot call it off. So an error ends the queue.
	queue context.Context
	end   context.CancelFunc
}

func newSlots(ctx context.Context, parallel int32) *slots {
	s := &slots{taken: make(chan struct{}, parallel), passed: make(chan struct{}, parallel)}
	s.queue, s.end = context.WithCancel(ctx)
	return s
}

// enter reports whether the step has got a slot. Its error means that the step needs one, and the queue has ended.
func (s *slots) enter(step deploy.Step) (bool, error) {
	op, state := step.Op(), step.Res()
	needs := state != nil && state.Custom && op != deploy.OpSame && op != deploy.OpReplace &&
		step.Type() != builtin.BarrierType && !providers.IsProviderType(step.Type())
	if op == deploy.OpDeleteReplaced || op == deploy.OpCreateReplacement && awaitsCreate(step.Old()) {
		select {
		case <-s.passed:
			if !needs {
				<-s.taken
			}
			return needs, nil
		default:
		}
	}
	if !needs {
		return false, nil
	}
	select {
	case s.taken <- struct{}{}:
		return true, nil
	default:
	}
	select {
	case s.taken <- struct{}{}:
		return true, nil
	case <-s.queue.Done():
		return false, s.queue.Err()
	}
}

// leave is for a step that had a slot, and has ended.
func (s *slots) leave(step deploy.Step) {
	if step.Op() == deploy.OpDeleteReplaced && awaitsCreate(step.Old()) {
		s.passed <- struct{}{}
	} else {
		<-s.taken
	}
}

// awaitsCreate reports whether an object has been deleted to be replaced.
func awaitsCreate(old *pkgresource.State) bool {
	old.Lock.Lock()
	defer old.Lock.Unlock()
	return old.PendingReplacement
}
