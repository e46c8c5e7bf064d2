// Package stack is what a preview and an apply both work with: a program, the engine on its state, and its providers.
// It reads real objects, and restates what the engine says by address and without secrets.
package stack

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/packages"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// Stack is one program together with its stored state.
type Stack struct {
	// Root is the platform's folder.
	Root     string
	Packages *packages.Loader
	Engine   engine.Stack
	Program  *compiler.Program
	Names    ledger.Names
	// Mocks is nil outside a test.
	Mocks program.Mocks
}

// Read gives the state as a ledger, and as it is stored.
func (s *Stack) Read(ctx context.Context, from func(context.Context) (*deploy.Snapshot, error)) (*ledger.Ledger, *deploy.Snapshot, error) {
	snapshot, err := from(ctx)
	if err != nil {
		return nil, nil, Classify(err)
	}
	l, err := ledger.Read(s.Names, snapshot)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the state of %s: %w", s.Program.Stack, err)
	}
	l.NameApart(s.Program.Resources)
	return l, snapshot, nil
}

// At is where a resource or a provider is declared, if the program has it.
func (s *Stack) At(owner addr.Address) diag.Span {
	if declared := s.Program.Resources[owner.Node()]; declared != nil {
		return declared.At
	}
	if declared := s.Program.Providers[owner]; declared != nil {
		return declared.At
	}
	return diag.Span{}
}

// NewWalk prepares one run of the program, from this state.
func (s *Stack) NewWalk(state *ledger.Ledger, values *compiler.Evaluation, director program.Director, options backends.PreviewOptions) *program.Walk {
	return &program.Walk{
		Program: s.Program, Values: values, Director: director, State: state,
		Root: s.Root, Packages: s.Packages, ReadStack: options.ReadStack, Parallel: options.Parallel, Scope: options.Scope, Mocks: s.Mocks,
	}
}
