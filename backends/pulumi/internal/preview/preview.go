// Package preview finds what applying a program would do, and gives that as a Result. It writes nothing.
//
//	stored state ─▶ refresh ─▶ declared moves ─▶ dry run ─▶ findings ─▶ Result
//	                                              ▲    │
//	                                              └────┘ adjustments: follow an object, defer a package, …
//
// The engine previews creates, updates and replacements. It is never asked about deletes: an entry
// that the dry run has not registered is one, and findings.removed makes its change.
package preview

import (
	"context"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/shape"
)

// Run previews the stack's program.
func Run(ctx context.Context, s *stack.Stack, options backends.PreviewOptions) (*Result, error) {
	base, stored, err := s.Read(ctx, s.Engine.Load)
	if err != nil {
		return nil, err
	}
	rescues, err := s.Engine.Rescues()
	if err != nil {
		return nil, err
	}
	result, err := From(ctx, s, base, ledger.Digest(stored), options)
	if err == nil {
		result.Preview.Rescues = rescues
	}
	return result, err
}

// From is Run from a state that need not be the stored one, whose digest is given. It edits base.
func From(ctx context.Context, s *stack.Stack, base *ledger.Ledger, stored string, options backends.PreviewOptions) (_ *Result, err error) {
	preview := &backends.Preview{State: stored, History: base.Record.History, Unfinished: base.Unfinished()}
	preview.Unfinished = slices.DeleteFunc(preview.Unfinished, func(u backends.Unfinished) bool {
		return options.Scope.OmitsComponent(change.ComponentOf(u.Address))
	})
	base.DistrustCommands()
	learnt := newAdjustments()
	learnt.scope, learnt.omitted = options.Scope, program.Omitted(s.Program, options.Scope)
	for _, a := range slices.SortedFunc(maps.Keys(s.Program.Providers), addr.Compare) {
		if _, err := s.CredentialsOf(base, ledger.ProviderPlace(a)); err != nil && !learnt.omitted[a] {
			return nil, err
		}
	}
	if targets := learnt.toRead(s, base, options); targets == nil || len(targets) > 0 {
		unread := base
		if base, preview.Drift, err = s.Refresh(ctx, base, targets, options.Parallel); err != nil {
			return nil, err
		}
		reviewEmptied(s, unread, base, learnt)
		learnt.reread = commandsDiffer(unread, base)
	}
	// What an interrupted apply left held is planned from as it was, and restored by a step of its own.
	held := map[string]rules.Hold{}
	for _, holder := range base.Holders() {
		held[holder.Address] = base.Record.Held[holder.Address]
		if !options.Scope.Omits(holder.Owner) {
			holder.Lay(held[holder.Address].Original)
		}
	}
	base.Record.Held = held // a hold ends with its object
	moves, err := declaredMoves(s, base, learnt)
	if err != nil {
		return nil, err
	}
	learnt.move(base, moves)
	followTypes(s, base, learnt)
	for {
		d, err := runDry(ctx, s, base, learnt, options)
		if err != nil && ctx.Err() == nil && d.postponeUnready() {
			continue
		}
		if err != nil {
			return nil, err
		}
		if again, err := d.adjust(); err != nil {
			return nil, err
		} else if again {
			continue
		}
		if err := d.lostChildren(moves); err != nil {
			return nil, err
		}
		if err := d.repeat(ctx); err != nil {
			return nil, err
		}
		return d.conclude(ctx, preview, moves)
	}
}

// adjust acts on what the dry run has shown, and reports whether another is needed. Each step that finds
// something makes the later ones wait for that, since it changes what they would see.
func (d *dryRun) adjust() (again bool, err error) {
	if d.postponeBlind() || d.postponeUndecided() || d.learnAdopted() {
		return true, nil
	}
	if again, err = d.followObjects(); again || err != nil {
		return again, err
	}
	if again, err = d.noticeCharts(); again || err != nil {
		return again, err
	}
	return d.spareDependents() || d.postponeAfterEarly(), nil
}

// toRead lists the objects that a plan reads first, and is nil for all. It reads none that is left out or forgotten,
// whose provider may be what is broken.
func (a *adjustments) toRead(s *stack.Stack, l *ledger.Ledger, options backends.PreviewOptions) []resource.URN {
	inDoubt, targets, all := map[resource.URN]bool{}, []resource.URN{}, options.Refresh
	for _, urn := range doubted(l, options.ReadBack) {
		inDoubt[urn] = true
	}
	for _, e := range l.Entries {
		switch {
		case e.Role != ledger.Object:
		case a.scope.Omits(e.Owner) || surelyForgets(s.Program, a.scope, e):
			if all = false; inDoubt[e.URN] {
				a.unread[e.Address] = true
			}
		case options.Refresh || inDoubt[e.URN]:
			targets = append(targets, e.URN)
		}
	}
	if all {
		return nil
	}
	return targets
}

// doubted lists the objects that a plan must read first: those whose update or delete did not end well,
// the suspects of an earlier apply, and those at the given addresses.
func doubted(l *ledger.Ledger, addresses []string) []resource.URN {
	urns := l.InDoubt()
	asked := maps.Clone(l.Record.Suspects)
	for _, address := range addresses {
		asked[address] = true
	}
	for _, e := range l.Entries {
		if asked[e.Address] && e.IsReal() && !e.Delete && stack.CanBeRead(e) {
			urns = append(urns, e.URN)
		}
	}
	return urns
}

// commandsDiffer reports whether a refresh has learnt something of a command. That need not be drift:
// the first answer of a `read` that had failed is what all further ones are compared with.
func commandsDiffer(before, after *ledger.Ledger) bool {
	return slices.ContainsFunc(after.Entries, func(e *ledger.Entry) bool {
		was := before.Live(e.URN)
		return e.Type == shape.CommandToken && !e.Delete && was != nil && !was.Outputs.DeepEquals(e.Outputs)
	})
}
