// Package pulumi previews and applies Programs on Pulumi's engine.
//
// It is the layer below the guards: its apply asks no policy, and heeds no `protect`. Programs use the root package, platc.
package pulumi

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/apply"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/importing"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/packages"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/backends/pulumi/internal/state"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/migration"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/recorded"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Main plays the parts for which platc starts its own executable. A program calls it first,
// and exits with the code if it ran.
func Main() (code int, ran bool) { return engine.Main() }

// Version is the version of the engine inside platc.
func Version() string { return engine.Version() }

// Backend runs the stacks of one platform.
type Backend struct {
	root     string
	engine   *engine.Engine
	packages *packages.Loader
	// organization is the one whose stacks are listed in Pulumi Cloud. Empty means the caller's default one.
	organization string
}

// New starts nothing. root is the platform's folder, and cli an installed pulumi to use, or empty.
func New(root, cli string) *Backend {
	return &Backend{root: root, engine: engine.New(engine.Options{Root: root, CLI: cli}), packages: packages.New(root)}
}

// Schemas gives the schemas of the packages that programs use.
func (b *Backend) Schemas() shape.Source { return b.packages }

// Announce names who is told what platc is waiting for when a plugin is slow. Call it before any other method.
func (b *Backend) Announce(say func(string)) {
	b.engine.Announce(say)
	b.packages.Announce(say)
}

// Close releases the state stores.
func (b *Backend) Close() { b.engine.Close() }

// Open gives the stack on which the program runs.
func (b *Backend) Open(ctx context.Context, program *compiler.Program) (backends.Stack, error) {
	names := ledger.Names{Project: program.Project, Stack: program.Stack.Stage}
	located, err := b.engine.Open(ctx, engine.Location{
		Platform: program.Platform, State: program.State, Organization: program.Organization, SecretsProvider: program.SecretsProvider,
		Project: names.Project, Stack: names.Stack,
	})
	if err != nil {
		return nil, stack.Classify(err)
	}
	return opened{&stack.Stack{Root: b.root, Packages: b.packages, Engine: located, Program: program, Names: names}}, nil
}

// Within is the same backend, but its Projects and Stages list that organization of Pulumi Cloud, not the caller's default one.
func (b *Backend) Within(organization string) backends.Backend {
	within := *b
	within.organization = organization
	return &within
}

// Projects lists the projects that have the stage in a state store.
func (b *Backend) Projects(ctx context.Context, store, stage string) ([]string, error) {
	refs, err := b.engine.List(ctx, store, b.organization)
	var projects []string
	for _, ref := range refs {
		if ref.Stack == stage {
			projects = append(projects, ref.Project)
		}
	}
	slices.Sort(projects)
	return projects, stack.Classify(err)
}

// Stages lists the stages that any project has in a state store.
func (b *Backend) Stages(ctx context.Context, store string) ([]string, error) {
	refs, err := b.engine.List(ctx, store, b.organization)
	stages := make([]string, len(refs))
	for i, ref := range refs {
		stages[i] = ref.Stack
	}
	slices.Sort(stages)
	return slices.Compact(stages), stack.Classify(err)
}

// opened is a backends.Stack, a migration.Importer, a recorded.Lister and an audit.Keeper.
type opened struct{ stack *stack.Stack }

func (o opened) Preview(ctx context.Context, options backends.PreviewOptions) (*backends.Preview, error) {
	result, err := preview.Run(ctx, o.stack, options)
	if err != nil {
		return nil, err
	}
	shown := *result.Preview
	shown.Apply = func(ctx context.Context, schedule *order.Schedule, options backends.ApplyOptions) (bool, error) {
		return apply.Run(ctx, result, schedule, options)
	}
	return &shown, nil
}

func (o opened) Drift(ctx context.Context) ([]backends.Change, error) { return o.stack.Drift(ctx) }

func (o opened) Recover(ctx context.Context, retry []string, adopt map[string]string) error {
	return o.stack.Recover(ctx, retry, adopt)
}

func (o opened) Import(ctx context.Context, request migration.Request, options backends.PreviewOptions) (*migration.Proposal, error) {
	return importing.Propose(ctx, o.stack, request, options)
}

func (o opened) Holdings(ctx context.Context) ([]migration.Holding, error) {
	return importing.Holdings(ctx, o.stack)
}

func (o opened) Lock(ctx context.Context, timeout time.Duration, waiting func(backends.Holder)) (func() error, error) {
	release, err := o.stack.Engine.Lock(ctx, timeout, func(h state.Owner) {
		if waiting != nil {
			waiting(stack.LockOwners([]state.Owner{h})[0])
		}
	})
	return release, stack.Classify(err)
}

func (o opened) Unlock(ctx context.Context) error { return o.stack.Engine.Unlock(ctx) }

func (o opened) Command(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	return o.WitnessedCommand(ctx, args, stdin, stdout, stderr, nil)
}

func (o opened) WitnessedCommand(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, witness audit.Witness) (int, error) {
	code, err := o.stack.Engine.Command(ctx, args, stdin, stdout, stderr, witness)
	return code, stack.Classify(err)
}

func (o opened) Holders(ctx context.Context) ([]backends.Holder, error) {
	held, err := o.stack.Engine.Owners(ctx)
	return stack.LockOwners(held), err
}

func (o opened) Redact(ctx context.Context, text string, others []string) (string, error) {
	return o.stack.Redact(ctx, text, others)
}

func (o opened) Shelf() audit.Shelf { return o.stack.Engine.Shelf() }

func (o opened) DigestKey(ctx context.Context) ([]byte, error) {
	key, err := o.stack.Engine.DigestKey(ctx)
	return key, stack.Classify(err)
}

// DraftKey and DigestKeyOf make it what package deploy calls a keyDrafter.
func (o opened) DraftKey(ctx context.Context) (isDraft bool, wrapped []byte, err error) {
	return o.stack.Engine.DraftKey(ctx)
}

func (o opened) DigestKeyOf(ctx context.Context, wrapped []byte) ([]byte, error) {
	return o.stack.Engine.DigestKeyOf(ctx, wrapped)
}

func (o opened) Outputs(ctx context.Context) (value.Value, error) {
	l, _, err := o.stack.Read(ctx, o.stack.Engine.Load)
	if err != nil {
		return value.Null(), err
	}
	return l.Outputs(), nil
}

// Deployed has the outputs of each instance that exists.
func (o opened) Deployed(ctx context.Context) (map[addr.Address]value.Value, error) {
	l, _, err := o.stack.Read(ctx, o.stack.Engine.Load)
	if err != nil {
		return nil, err
	}
	deployed := map[addr.Address]value.Value{}
	for e := range l.Instances() {
		deployed[e.Owner] = o.stack.ValueOf(e)
	}
	return deployed, nil
}

func (o opened) Objects(ctx context.Context) ([]recorded.Object, error) { return o.stack.Objects(ctx) }

func (o opened) Status(ctx context.Context) (backends.Status, error) {
	l, _, err := o.stack.Read(ctx, o.stack.Engine.Inspect)
	if err != nil {
		return backends.Status{}, err
	}
	holders, err := o.Holders(ctx)
	status := backends.Status{History: l.Record.History, Holders: holders, Unfinished: l.Unfinished()}
	for _, e := range l.Entries {
		if e.IsReal() {
			status.Resources++
		}
	}
	var unlisted error
	status.Rescues, unlisted = o.stack.Engine.Rescues()
	return status, errors.Join(err, unlisted)
}
