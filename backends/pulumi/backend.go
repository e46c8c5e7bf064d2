// Package pulumi previews and applies Programs on Pulumi's engine.
package pulumi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/keys"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/packages"
	"github.com/platc/platc/backends/pulumi/internal/state"
	"github.com/platc/platc/compiler"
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
}

// New starts nothing. root is the platform's folder, and cli an installed pulumi to use, or empty.
func New(root, cli string) *Backend {
	return &Backend{root: root, engine: engine.New(engine.Options{Root: root, CLI: cli}), packages: packages.New(root)}
}

// Schemas gives the schemas of the packages that programs use.
func (b *Backend) Schemas() shape.Source { return b.packages }

// Close releases the state stores.
func (b *Backend) Close() { b.engine.Close() }

// Open gives the stack on which the program runs.
func (b *Backend) Open(ctx context.Context, program *compiler.Program) (backends.Stack, error) {
	names := ledger.Names{Project: program.Project, Stack: program.Stack.Stage}
	opened, err := b.engine.Open(ctx, engine.Location{
		Platform: program.Platform, State: program.State, SecretsProvider: program.SecretsProvider, Project: names.Project, Stack: names.Stack,
	})
	if err != nil {
		return nil, classify(err)
	}
	return &stack{backend: b, engine: opened, program: program, names: names}, nil
}

// Projects lists the projects that have the stage in a state store.
func (b *Backend) Projects(ctx context.Context, store, stage string) ([]string, error) {
	refs, err := b.engine.List(ctx, store)
	var projects []string
	for _, ref := range refs {
		if ref.Stack == stage {
			projects = append(projects, ref.Project)
		}
	}
	slices.Sort(projects)
	return projects, classify(err)
}

// Stages lists the stages that any project has in a state store.
func (b *Backend) Stages(ctx context.Context, store string) ([]string, error) {
	refs, err := b.engine.List(ctx, store)
	stages := make([]string, len(refs))
	for i, ref := range refs {
		stages[i] = ref.Stack
	}
	slices.Sort(stages)
	return slices.Compact(stages), classify(err)
}

type stack struct {
	backend *Backend
	engine  engine.Stack
	program *compiler.Program
	names   ledger.Names
}

// settingsError keeps an error's own words.
type settingsError struct{ error }

func (e settingsError) Unwrap() []error { return []error{e.error, backends.ErrSettings} }

// classify gives an error the type by which callers know its kind.
func classify(err error) error {
	if locked, ok := errors.AsType[*state.LockedError](err); ok {
		return &backends.LockedError{Holders: holders(locked.Holders)}
	}
	if errors.Is(err, keys.ErrConfig) || errors.Is(err, engine.ErrUsage) {
		return settingsError{err}
	}
	return err
}

func holders(list []state.Holder) []backends.Holder {
	var out []backends.Holder
	for _, h := range list {
		out = append(out, backends.Holder{User: h.User, Host: h.Host, PID: h.PID, Since: h.Since})
	}
	return out
}

func (s *stack) Lock(ctx context.Context, timeout time.Duration, waiting func(backends.Holder)) (func() error, error) {
	release, err := s.engine.Lock(ctx, timeout, func(h state.Holder) {
		if waiting != nil {
			waiting(holders([]state.Holder{h})[0])
		}
	})
	return release, classify(err)
}

func (s *stack) Unlock(ctx context.Context) error { return s.engine.Unlock(ctx) }

func (s *stack) Command(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	code, err := s.engine.Command(ctx, args, stdin, stdout, stderr)
	return code, classify(err)
}

func (s *stack) DigestKey(ctx context.Context) ([]byte, error) {
	key, err := s.engine.DigestKey(ctx)
	return key, classify(err)
}

// read gives the state as a ledger, and as it is stored.
func (s *stack) read(ctx context.Context, from func(context.Context) (*deploy.Snapshot, error)) (*ledger.Ledger, *deploy.Snapshot, error) {
	snapshot, err := from(ctx)
	if err != nil {
		return nil, nil, classify(err)
	}
	l, err := ledger.Read(s.names, snapshot)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the state of %s: %w", s.program.Stack, err)
	}
	return l, snapshot, nil
}

func (s *stack) Outputs(ctx context.Context) (value.Value, error) {
	l, _, err := s.read(ctx, s.engine.Load)
	if err != nil {
		return value.Null(), err
	}
	return l.Outputs(), nil
}

func (s *stack) Status(ctx context.Context) (backends.Status, error) {
	l, _, err := s.read(ctx, s.engine.Inspect)
	if err != nil {
		return backends.Status{}, err
	}
	held, err := s.engine.Holders(ctx)
	status := backends.Status{History: l.Record.History, Holders: holders(held), Unfinished: unfinished(l)}
	for _, e := range l.Entries {
		if e.IsReal() {
			status.Resources++
		}
	}
	return status, err
}
