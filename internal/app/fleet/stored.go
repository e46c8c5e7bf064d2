package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
)

// Stored is what the state says of one stack.
type Stored struct {
	Target
	// Orphan means that no user file names the stack.
	Orphan bool
	// Shadowed marks an orphan whose name now stands for a stack in another project, so that no command reaches it.
	Shadowed bool
	Status   backends.Status
	// Err says why the state could not be read.
	Err error
}

// holdsAnything is false for a stack that was destroyed, or never applied.
func (s Stored) holdsAnything() bool { return s.Status.Resources+len(s.Status.Unfinished) > 0 }

func (f *Fleet) read(ctx context.Context, targets []Target) []Stored {
	stored := make([]Stored, len(targets))
	f.sideBySide(len(targets), func(i int) {
		s := &stored[i]
		s.Target = targets[i]
		var stack backends.Stack
		if stack, s.Err = f.Open(ctx, s.Target); s.Err == nil {
			s.Status, s.Err = stack.Status(ctx)
		}
	})
	return stored
}

func (f *Fleet) storeOf(stage string) string {
	return f.Workspace.Catalog.Empty(addr.Stack{Stage: stage}).State
}

// An organized backend can list one organization of Pulumi Cloud, which a state's URL does not name.
type organized interface {
	Within(organization string) backends.Backend
}

// listerOf is the backend that lists the stacks of a stage.
func (f *Fleet) listerOf(stage string) backends.Backend {
	if backend, ok := f.Backend.(organized); ok {
		return backend.Within(f.Workspace.Catalog.Empty(addr.Stack{Stage: stage}).Organization)
	}
	return f.Backend
}

// stages lists the stages in which the patterns may match a stored stack: those of platform.yaml,
// and those that were taken out of it but still have stacks in the default state store.
func (f *Fleet) stages(ctx context.Context, patterns []workspace.Pattern) ([]string, error) {
	var stages []string
	for _, stage := range f.Workspace.Platform.Stages {
		stages = append(stages, stage.Name.Text)
	}
	fallback := f.storeOf("")
	inUse := fallback != "" || slices.ContainsFunc(stages, func(stage string) bool { return f.storeOf(stage) == "" })
	open := len(patterns) == 0 || slices.ContainsFunc(patterns, func(p workspace.Pattern) bool { return !slices.Contains(stages, p.Stage) })
	var err error
	if inUse && open {
		var stored []string
		stored, err = f.listerOf("").Stages(ctx, fallback)
		for _, stage := range stored {
			if !slices.Contains(stages, stage) {
				stages = append(stages, stage)
			}
		}
	}
	return slices.DeleteFunc(stages, func(stage string) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(p workspace.Pattern) bool {
			return workspace.Pattern{User: "*", Stage: p.Stage}.Matches(addr.Stack{Stage: stage})
		})
	}), err
}

// strays reads the stored stacks that no user file accounts for, as after a file was deleted or its `project` changed.
// Each is named after the user that its state has recorded, or else after its project.
// Most are orphans. One whose user's file has mistakes is not: once mended, the file may well name that project.
func (f *Fleet) strays(ctx context.Context, patterns []workspace.Pattern) ([]Stored, error) {
	stages, err := f.stages(ctx, patterns)
	errs := []error{err}
	claimed, taken := map[[2]string]bool{}, map[addr.Stack]bool{}
	named := f.Workspace.Stacks()
	for _, t := range f.Targets(named) {
		claimed[[2]string{t.Project, t.Stage}], taken[t.Stack] = true, true
	}
	var targets []Target
	for _, stage := range stages {
		projects, err := f.listerOf(stage).Projects(ctx, f.storeOf(stage), stage)
		if err != nil {
			errs = append(errs, fmt.Errorf("listing the stacks of %s: %w", stage, err))
		}
		for _, project := range projects {
			if !claimed[[2]string{project, stage}] {
				targets = append(targets, Target{addr.Stack{User: project, Stage: stage}, project})
			}
		}
	}
	// What has resources and no recorded user was not made by platc, and is none of its business.
	strays := slices.DeleteFunc(f.read(ctx, targets), func(s Stored) bool { return s.Status.History.User == "" && s.Status.Resources > 0 })
	for i := range strays {
		s := &strays[i]
		recorded := addr.Stack{User: s.Status.History.User, Stage: s.Stage}
		s.Orphan = !f.broken(recorded.User)
		if !s.Orphan || recorded.User != "" && !taken[recorded] {
			s.Stack, taken[recorded] = recorded, true
		}
		s.Shadowed = s.Orphan && slices.Contains(named, s.Stack)
	}
	return strays, errors.Join(errs...)
}

func (f *Fleet) broken(name string) bool {
	user := f.Workspace.User(name)
	return user != nil && user.Broken
}

// relocate corrects the project of each target whose user file has mistakes, from the stray that records that user.
func relocate(targets []Target, strays []Stored) {
	for _, s := range strays {
		if i := slices.IndexFunc(targets, func(t Target) bool { return t.Stack == s.Stack }); i >= 0 && !s.Orphan {
			targets[i] = s.Target
		}
	}
}

// Locate gives the stacks that the patterns name, also where a user's file is gone or has mistakes.
// A stack that no user file names is found only by its exact name, or by that of a user who has no file.
func (f *Fleet) Locate(ctx context.Context, patterns []workspace.Pattern) ([]Target, error) {
	w := f.Workspace
	if err := w.Settings().Err(); err != nil {
		return nil, err
	}
	named := w.Matching(patterns)
	targets := f.Targets(named)
	var unmatched []workspace.Pattern
	for _, p := range patterns {
		if slices.ContainsFunc(named, p.Matches) {
			continue
		}
		if p.Wild() {
			return nil, w.NoMatch(p)
		}
		unmatched = append(unmatched, p)
	}
	if len(unmatched) == 0 && !slices.ContainsFunc(named, func(s addr.Stack) bool { return f.broken(s.User) }) {
		return targets, nil
	}
	strays, err := f.strays(ctx, patterns)
	if err != nil {
		return nil, err
	}
	relocate(targets, strays)
	for _, p := range unmatched {
		found := false
		for _, s := range strays {
			if !p.Matches(s.Stack) {
				continue
			}
			if found = true; s.Err != nil {
				return nil, fmt.Errorf("%s: %w", s.Stack, s.Err)
			}
			exists := s.Status.History.User != "" || len(s.Status.Holders)+len(s.Status.Unfinished) > 0
			if exists && !slices.ContainsFunc(targets, func(t Target) bool { return t.Stack == s.Stack }) {
				targets = append(targets, s.Target)
			}
		}
		if !found {
			return nil, w.NoMatch(p)
		}
	}
	slices.SortFunc(targets, func(a, b Target) int { return w.Compare(a.Stack, b.Stack) })
	return targets, nil
}

// Orphans are the stacks that match the patterns and still hold something, although no user file names them.
// It passes over what cannot be listed or read.
func (f *Fleet) Orphans(ctx context.Context, patterns []workspace.Pattern) []Stored {
	strays, _ := f.strays(ctx, patterns)
	slices.SortStableFunc(strays, func(a, b Stored) int { return f.Workspace.Compare(a.Stack, b.Stack) })
	return slices.DeleteFunc(strays, func(s Stored) bool {
		return !s.Orphan || !s.holdsAnything() || !workspace.Matches(patterns, s.Stack)
	})
}

// Status reads the stacks that the patterns name, and the orphans among them that still hold something.
// With an error, the list has what could be read.
func (f *Fleet) Status(ctx context.Context, patterns []workspace.Pattern) ([]Stored, error) {
	strays, err := f.strays(ctx, patterns)
	targets := f.Targets(f.Workspace.Matching(patterns))
	relocate(targets, strays)
	stored := f.read(ctx, targets)
	for _, s := range strays {
		elsewhere := slices.Contains(targets, s.Target)
		if !elsewhere && workspace.Matches(patterns, s.Stack) && (s.holdsAnything() || s.Err != nil) {
			stored = append(stored, s)
		}
	}
	return stored, err
}
