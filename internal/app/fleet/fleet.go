// Package fleet runs one command on many stacks: side by side where it can, and one after another where it must.
package fleet

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
)

// Fleet is the stacks of one platform.
type Fleet struct {
	Workspace *workspace.Workspace
	Backend   backends.Backend
	// Jobs is how many stacks run at once. Zero means DefaultJobs.
	Jobs int
}

// DefaultJobs is above the number of cores of a small machine, because stacks mostly wait.
// It is capped because each may start providers that take hundreds of megabytes.
func DefaultJobs() int { return min(max(runtime.GOMAXPROCS(0), 4), 8) }

func (f *Fleet) jobs() int {
	if f.Jobs > 0 {
		return f.Jobs
	}
	return DefaultJobs()
}

// Target is a stack, and the project under which it is stored.
type Target struct {
	addr.Stack
	Project string
}

// Targets pairs each stack with its project: the one that its user file names, or else the user's own name.
func (f *Fleet) Targets(stacks []addr.Stack) []Target {
	targets := make([]Target, len(stacks))
	for i, s := range stacks {
		targets[i] = Target{s, s.User}
		if user := f.Workspace.User(s.User); user != nil && user.Project.Text != "" {
			targets[i].Project = user.Project.Text
		}
	}
	return targets
}

// empty is the program that leaves the target without any component.
func (f *Fleet) empty(t Target) *compiler.Program {
	program := f.Workspace.Catalog.Empty(t.Stack)
	program.Project = t.Project
	return program
}

// Open gives a stack's state, for work that needs none of its components.
func (f *Fleet) Open(ctx context.Context, t Target) (backends.Stack, error) {
	return f.Backend.Open(ctx, f.empty(t))
}

// sideBySide calls work for each index below n, at most Jobs at a time, and waits for all.
func (f *Fleet) sideBySide(n int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(f.jobs())
	for i := range n {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait()
}
