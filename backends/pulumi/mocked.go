package pulumi

import (
	"context"
	"io"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/mock"
	"github.com/platc/platc/backends/pulumi/internal/packages"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// Mocked is for platc's own tests of components. It gives one empty stack in memory, on providers that reach nothing.
func (b *Backend) Mocked(name addr.Stack) io.Closer {
	m := &mocked{root: b.root, packages: b.packages.SchemasOnly(), world: mock.New(b.root)}
	m.engine, m.stack = engine.Mocked(b.root, engine.Location{Project: name.User, Stack: name.Stage}, m.world.Provider)
	return m
}

var _ mocking.Backend = (*mocked)(nil)

type mocked struct {
	root     string
	packages *packages.Loader
	world    *mock.World
	engine   *engine.Engine
	stack    engine.Stack
}

func (m *mocked) Close() error {
	m.engine.Close()
	return nil
}

func (m *mocked) Open(program *compiler.Program, script *mocking.Script) mocking.Stack {
	for _, declared := range program.Resources {
		declared.Packaged = false
	}
	m.world.Follow(script)
	names := ledger.Names{Project: program.Stack.User, Stack: program.Stack.Stage}
	return mockedStack{script: script, opened: opened{&stack.Stack{
		Root: m.root, Packages: m.packages, Engine: m.world.Traced(m.stack, names), Program: program, Names: names, Mocks: m.world,
	}}}
}

type mockedStack struct {
	opened
	script *mocking.Script
}

func (s mockedStack) Preview(ctx context.Context, options backends.PreviewOptions) (*backends.Preview, error) {
	preview, err := s.opened.Preview(ctx, options)
	if err != nil {
		return nil, err
	}
	apply := preview.Apply
	preview.Apply = func(ctx context.Context, schedule *order.Schedule, options backends.ApplyOptions) (bool, error) {
		s.script.Trace.Expect(&preview.Order, schedule)
		return apply(ctx, schedule, options)
	}
	return preview, nil
}

func (s mockedStack) Made(ctx context.Context) (map[addr.Address]mocking.Object, error) {
	state, _, err := s.stack.Read(ctx, s.stack.Engine.Load)
	if err != nil {
		return nil, err
	}
	objects := map[addr.Address]mocking.Object{}
	for e := range state.Instances() {
		objects[e.Owner] = mock.ObjectOf(e)
	}
	return objects, nil
}

func (s mockedStack) Restate(ctx context.Context, outputs map[addr.Address]value.Value) error {
	state, _, err := s.stack.Read(ctx, s.stack.Engine.Load)
	if err != nil || len(state.Entries) == 0 {
		return err
	}
	for e := range state.Instances() {
		if mocked, ok := outputs[e.Owner]; ok {
			mock.Restate(e, mocked)
		}
	}
	return s.stack.Engine.Save(ctx, state.Snapshot())
}
