// Package backends is the interface through which a Program is previewed and applied.
package backends

import (
	"context"
	"io"
	"time"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/value"
)

// Backend opens the stacks of one platform. It is safe for concurrent use.
type Backend interface {
	// Open gives the stack on which the program runs.
	Open(ctx context.Context, program *compiler.Program) (Stack, error)
	// Projects lists the projects that have the stage in a state store.
	Projects(ctx context.Context, state, stage string) ([]string, error)
	// Stages lists the stages that any project has in a state store.
	Stages(ctx context.Context, state string) ([]string, error)
	Close()
}

// Stack is a program together with its stored state.
type Stack interface {
	// Lock keeps other runs out until release is called. Its error may be a *LockedError.
	Lock(ctx context.Context, timeout time.Duration, waiting func(Holder)) (release func() error, err error)
	Unlock(ctx context.Context) error
	// Status needs no key.
	Status(ctx context.Context) (Status, error)
	// Outputs is a map by component and output, or null where the stack holds nothing.
	Outputs(ctx context.Context) (value.Value, error)
	Drift(ctx context.Context) ([]Change, error)
	Preview(ctx context.Context, options PreviewOptions) (*Preview, error)
	// Recover settles creates that may or may not have happened, by address. Given none, it takes in the Status's Rescues.
	Recover(ctx context.Context, retry []string, adopt map[string]string) error
	// Command runs one of the engine's own commands on the stack.
	Command(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error)
	// DigestKey keys the digests of secrets. Every checkout that can open the stack has the same one,
	// unless a key service or Pulumi Cloud is to make it, and the stack was never written.
	DigestKey(ctx context.Context) ([]byte, error)
}

// PreviewOptions adjust a preview.
type PreviewOptions struct {
	// Refresh reads the real objects first.
	Refresh bool
	// ReadBack does so for the objects at these addresses.
	ReadBack []string
	// Destroy means that the stack is to be destroyed.
	Destroy  bool
	Parallel int
	// ReadStack answers platc:stack lookups, in the preview and in its apply. Without it, those fail.
	ReadStack func(ctx context.Context, stack addr.Stack) (value.Value, error)
	Progress  progress.Sink
	// Scope is for platc's own use.
	Scope change.Scope
}

// ApplyOptions adjust an apply.
type ApplyOptions struct {
	Parallel int
	// Kill, once closed, stops running steps at once. The end of the context lets them finish.
	Kill     <-chan struct{}
	Progress progress.Sink
	// Intent is stored before the first step, and Success after the last.
	Intent, Success History
	// Destroy leaves nothing in the stack, not even its history.
	Destroy bool
}

// Applier runs what a preview found, and no other step. It reports whether it touched anything.
// Its error may hold Failures and an *UnreviewedError.
type Applier func(ctx context.Context, schedule *order.Schedule, options ApplyOptions) (touched bool, err error)

// History is what platc remembers of a stack's applies. It is a stored format.
type History struct {
	User    string    `json:"user"`
	Applied time.Time `json:"applied,omitzero"`
	// Commit is that of the checkout which applied then, and Dirty says that its files differed from it.
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
	// Program is the digest of the program that was last applied in full.
	Program    string               `json:"program,omitempty"`
	Components map[string]Component `json:"components,omitempty"`
	// Definitions are digests by resource and by param, and Inputs are digests of what resources were made from.
	Definitions map[string]string `json:"definitions,omitempty"`
	Inputs      map[string]string `json:"inputs,omitempty"`
	// Created and Deleted are the addresses that the last apply added or removed on the word of a lookup.
	Created []string `json:"created,omitempty"`
	Deleted []string `json:"deleted,omitempty"`
	// Reads has, for each stack that this one reads, the components whose outputs it uses.
	Reads map[string][]string `json:"reads,omitempty"`
	// Externals are digests of the outputs of those stacks, and of local charts and manifests, as of the last full apply.
	Externals map[string]string `json:"externals,omitempty"`
	// Included has the components that others include, by addresses such as airflow.db/.
	Included map[string]Component `json:"included,omitempty"`
	// Orders has, for each bundle and for "(platform)", the components that it orders.
	Orders map[string][]string `json:"orders,omitempty"`
	// LeftOut are the components that the last apply left as they were, if it ran to its end. Program is then empty.
	LeftOut []string `json:"leftOut,omitempty"`
}

// Component is an ordered component. Its Definition is empty until an apply of it has succeeded.
type Component struct {
	Kind       string `json:"kind"`
	Definition string `json:"definition,omitempty"`
	// Version is empty for the default one.
	Version string `json:"version,omitempty"`
	// Params are those of the last apply that succeeded, as a JSON object with secrets masked. They are only for showing.
	// It is empty until then, and in what the first release has stored.
	Params string `json:"params,omitempty"`
}

// Status is the condition of a stack.
type Status struct {
	History    History
	Resources  int
	Holders    []Holder
	Unfinished []Unfinished
	// Rescues are the files on this machine with results that the store did not take.
	Rescues []string
}

// Holder holds a lock.
type Holder struct {
	User, Host string
	PID        int
	Since      time.Time
}

// Unfinished is work that an apply began and did not end.
type Unfinished struct {
	Address string
	What    string
	// InDoubt marks an operation that may or may not have happened, and Blocks such a create.
	InDoubt, Blocks bool
}
