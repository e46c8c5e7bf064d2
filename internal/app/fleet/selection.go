package fleet

import (
	"context"
	"slices"

	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// Selection picks the stacks of a command.
type Selection struct {
	// Stacks are patterns, such as user1/prod or */dev. None means all.
	Stacks []string
	// ChangedSince is a git revision. If set, only the stacks that differ from it are kept, and their readers.
	ChangedSince string
	// Changed keeps only the stacks that differ from their own last full apply, and their readers.
	Changed bool
	Shard   Shard
	// Warn, which may be nil, is given the warnings of the choice and of the spec, before anything is planned.
	Warn func(diag.List)
}

// Select gives the stacks that are picked. With stored, it also finds those whose user file is gone or has mistakes,
// as a destroy must.
func (f *Fleet) Select(ctx context.Context, s Selection, stored bool) (targets []Target, err error) {
	if stored {
		var patterns []workspace.Pattern
		if patterns, err = f.Workspace.ParsePatterns(s.Stacks); err == nil {
			targets, err = f.Locate(ctx, patterns)
		}
	} else {
		var stacks []addr.Stack
		stacks, err = f.Workspace.Select(s.Stacks)
		targets = f.Targets(stacks)
	}
	if err != nil {
		return nil, err
	}
	if s.ChangedSince != "" {
		changed, err := f.Workspace.ChangedSince(ctx, s.ChangedSince, StacksOf(targets), s.Warn)
		if err != nil {
			return nil, err
		}
		targets = slices.DeleteFunc(targets, func(t Target) bool {
			_, found := slices.BinarySearchFunc(changed, t.Stack, f.Workspace.Compare)
			return !found
		})
	}
	// The shard is cut first: what has changed shrinks while the other shards run, and all must cut the same list.
	if targets = s.Shard.Of(targets); s.Changed {
		return f.changed(ctx, targets)
	}
	return targets, nil
}

// StacksOf gives the names of the targets.
func StacksOf(targets []Target) []addr.Stack {
	stacks := make([]addr.Stack, len(targets))
	for i, t := range targets {
		stacks[i] = t.Stack
	}
	return stacks
}
