// Package engine runs an inline program on Pulumi's engine, through the Automation API.
package engine

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/display"
	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/backends/pulumi/internal/state"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// ErrHalt is what a Program returns to end an update after the steps that it registered.
// Nothing that it left out is deleted, and the update counts as a success.
var ErrHalt = errors.New("the program ended early on purpose")

// ErrKilled is in the error of a run that was stopped through Run.Kill.
var ErrKilled = errors.New("stopped at once, so the operations that were running may or may not have happened")

// Stack is one stack's state, and the engine that works on it.
// Every engine start and every key derivation happens behind it.
type Stack interface {
	// Inspect reads the state, with any leftover journal replayed, and needs no key: secrets are blinded.
	Inspect(ctx context.Context) (*deploy.Snapshot, error)
	// Load is Inspect with secrets decrypted. A stack that does not exist has an empty snapshot. It writes no state.
	Load(ctx context.Context) (*deploy.Snapshot, error)
	// Save replaces the state in one write, and creates the stack if need be.
	Save(ctx context.Context, snapshot *deploy.Snapshot) error
	// Preview runs the program against run.Snapshot, which need not be the stored one. It writes nothing.
	Preview(ctx context.Context, run Run) error
	// Refresh gives run.Snapshot as the providers now see it. It writes nothing.
	Refresh(ctx context.Context, run Run) (*deploy.Snapshot, error)
	// Update makes run.Snapshot the stored state, runs the program, and gives the state that it left, also with an error.
	// The state is nil only if it could not be read, or if someone else has written the stack meanwhile.
	Update(ctx context.Context, run Run) (*deploy.Snapshot, error)
	// DigestKey is a secret that every checkout with the stack's credentials shares, before the first apply too.
	// The exception is a new stack of a key service or of Pulumi Cloud's own encryption, which has only a draft.
	DigestKey(ctx context.Context) ([]byte, error)
	// DraftKey says whether the stack's key is a draft: one that this process makes, and that is stored only with the
	// stack's first write. It then gives that key as its service has wrapped it, or why it cannot be made.
	// In Pulumi Cloud's own encryption it gives neither, as nothing can wrap the draft.
	DraftKey(ctx context.Context) (isDraft bool, wrapped []byte, err error)
	// DigestKeyOf is what DigestKey gave where DraftKey gave wrapped.
	DigestKeyOf(ctx context.Context, wrapped []byte) ([]byte, error)
	// Embedded says whether the engine runs in this process. Only then is Run.Permit asked in time
	// to stop a step: Pulumi's CLI only tells of a step as it starts.
	Embedded() bool
	// Rehearsal is the stack for dry runs that must see whole steps, which an installed CLI blinds and cuts.
	// They run in this process, wherever the state is. It is for nothing else.
	Rehearsal() Stack
	// Backup keeps a copy of the stored state that no later write replaces, and says where.
	Backup(ctx context.Context) (place string, err error)

	// Lock takes platc's lock on the stack, or fails with a *state.LockedError after the timeout.
	// waiting, which may be nil, is told who holds it meanwhile.
	Lock(ctx context.Context, timeout time.Duration, waiting func(state.Owner)) (release func() error, err error)
	// Owners lists who holds a lock on the stack, platc's or Pulumi's.
	Owners(ctx context.Context) ([]state.Owner, error)
	// Unlock clears every lock on the stack, whoever holds it.
	Unlock(ctx context.Context) error
	// Journaled says whether an update left any part of its journal behind.
	Journaled(ctx context.Context) (bool, error)
	// Rescues lists the local files with results that the store did not take.
	Rescues() ([]string, error)
	// TakeIn stores what one of them holds, and gives nil. If the stack was written since, it stores nothing.
	TakeIn(ctx context.Context, file string) (*Overtaken, error)
	// Command runs one of Pulumi's own stack, state and cancel commands on the stack, and gives its exit code.
	// It takes the lock itself where the command may write, and then runs it inside witness, unless that is nil.
	Command(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, witness audit.Witness) (int, error)
	// Shelf has platc's history of the stack. It is nil in Pulumi Cloud.
	Shelf() audit.Shelf
}

// Run is one run of the engine. When its context ends, running steps finish, waits are cut
// short and nothing new starts. The snapshot passed in is never modified.
type Run struct {
	// Snapshot is the state to start from. Nil means the stored one.
	Snapshot *deploy.Snapshot
	// Program may be nil, for one that declares nothing.
	Program pulumi.RunFunc
	// Sweep, which may be nil, deletes entries once the Program has ended. The run then halts.
	// An installed CLI cannot do that.
	Sweep *Sweep
	// Targets limits the run to these resources. Nil means all, and an empty list none.
	// Pulumi fails a run that targets a parent and leaves out a child that is not a target too.
	Targets []resource.URN
	// Replace are entries of the Snapshot to replace as they are registered, whatever their providers would find.
	Replace []resource.URN
	// Parallel limits the operations that run at once. On the embedded engine a wait is not one of them.
	Parallel int
	// Kill, once closed, stops running steps at once.
	Kill <-chan struct{}
	// Credentials gives the settings to lay over the config of a provider as it starts, or null. SecretID gives the
	// real id of a resource that is imported by SecretID. An installed CLI asks neither.
	Credentials func(provider resource.URN) (value.Value, error)
	SecretID    func(resource.URN) string
	// Retains says which objects are never deleted. A Kubernetes object that is one, and keeps its name, is
	// updated where its provider would replace it. An installed CLI does not ask.
	Retains func(resource.URN) bool
	// Replacements, which may be nil, is the one that the Program asks.
	Replacements *Replacements
	// Permit may refuse a step of an update before it starts, which ends the run with that error.
	Permit func(Step) error
	// Started and Finished see every step, sames too. A preview or refresh calls only Finished.
	// They may be called from several goroutines, and never after the run has returned.
	Started  func(Step)
	Finished func(Step, error)
	// Log receives what providers and the engine say. Severity is info, warning or error.
	Log func(urn resource.URN, severity, message string)
	// Settle edits the state that an update leaves before it is written. err is what the run will return.
	Settle func(snapshot *deploy.Snapshot, err error)
}

// Step is one step of the engine. Old and New are nil where there is no such state. Secrets in them are
// marked, and an installed CLI blinds their values.
type Step struct {
	Op       display.StepOp
	URN      resource.URN
	Old, New *pkgresource.State
	// Changed are the property paths that the provider found to differ, and Replaces those that force a replacement.
	Changed, Replaces []string
}

// Action is what the step does to an object, or empty if it does nothing.
func (s Step) Action() plan.Action {
	switch s.Op {
	case deploy.OpCreate, deploy.OpCreateReplacement:
		return plan.Create
	case deploy.OpUpdate:
		return plan.Update
	case deploy.OpDelete, deploy.OpDeleteReplaced:
		return plan.Delete
	case deploy.OpImport, deploy.OpImportReplacement:
		return plan.Adopt
	default:
		return ""
	}
}
