package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/addr"
)

// Past is a part of one stack's history.
type Past struct {
	Target
	audit.Page
	// Err says what could not be read, or is not as it was written.
	Err error
}

// Histories answers the query for each of the targets.
func (f *Fleet) Histories(ctx context.Context, targets []Target, q audit.Query) []Past {
	pasts := make([]Past, len(targets))
	f.sideBySide(len(targets), func(i int) {
		past := &pasts[i]
		past.Target = targets[i]
		var reader audit.Reader
		if reader, past.Err = f.History(ctx, past.Target); past.Err == nil {
			past.Page, past.Err = reader.Read(ctx, q)
		}
	})
	return pasts
}

// History gives the reader of a stack's history.
func (f *Fleet) History(ctx context.Context, t Target) (audit.Reader, error) {
	stack, err := f.Open(ctx, t)
	if err != nil {
		return audit.Reader{}, err
	}
	keeper, ok := stack.(audit.Keeper)
	if !ok || keeper.Shelf() == nil {
		return audit.Reader{}, fmt.Errorf("%w\n  help: `platc pulumi %s -- stack history` shows that service's own", audit.ErrNotKept, t.Stack)
	}
	return audit.Reader{Shelf: keeper.Shelf(), Holders: keeper.Holders}, nil
}

// Remembered gives the stacks that the patterns name, also those that have been destroyed and that no user file names any more.
func (f *Fleet) Remembered(ctx context.Context, patterns []workspace.Pattern) ([]Target, error) {
	w := f.Workspace
	if err := w.Settings().Err(); err != nil {
		return nil, err
	}
	named := w.Matching(patterns)
	targets := f.Targets(named)
	needsListing := func(p workspace.Pattern) bool {
		return p.Wild() || f.broken(p.User) || !slices.ContainsFunc(named, p.Matches)
	}
	if len(patterns) > 0 && !slices.ContainsFunc(patterns, needsListing) {
		return targets, nil
	}
	strays, err := f.strays(ctx, patterns)
	if err != nil {
		return nil, err
	}
	relocate(targets, strays)
	for _, past := range f.Histories(ctx, unnamed(targets, strays, patterns), audit.Query{Limit: 1}) {
		// A destroyed stack no longer says whose it was, but its history does.
		if len(past.Entries) > 0 {
			past.Stack, _ = addr.ParseStack(past.Entries[0].Stack)
		}
		if (past.Total > 0 || past.Err != nil) && (len(patterns) == 0 || slices.ContainsFunc(patterns, past.goesBy)) {
			targets = append(targets, past.Target)
		}
	}
	for _, p := range patterns {
		if !slices.ContainsFunc(targets, func(t Target) bool { return t.goesBy(p) }) {
			return nil, w.NoMatch(p)
		}
	}
	return targets, nil
}

// goesBy also accepts the name of the project, which tells two stacks of one user and stage apart.
func (t Target) goesBy(p workspace.Pattern) bool {
	return p.Matches(t.Stack) || p.Matches(addr.Stack{User: t.Project, Stage: t.Stage})
}

// unnamed are the places where a stack that is not among the targets may have left a history.
func unnamed(targets []Target, strays []Stored, patterns []workspace.Pattern) (places []Target) {
	for _, s := range strays {
		if !slices.Contains(targets, s.Target) {
			places = append(places, s.Target)
		}
	}
	// A stack that Pulumi has removed from the store is in no listing.
	for _, p := range patterns {
		if p.Exact() && !slices.ContainsFunc(slices.Concat(targets, places), func(t Target) bool { return t.goesBy(p) }) {
			places = append(places, Target{addr.Stack{User: p.User, Stage: p.Stage}, p.User})
		}
	}
	return places
}
