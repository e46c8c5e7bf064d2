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
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/addr"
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
	base.DistrustCommands()
	learnt := newAdjustments()
	for _, a := range slices.SortedFunc(maps.Keys(s.Program.Providers), addr.Compare) {
		if _, err := s.CredentialsOf(base, ledger.ProviderPlace(a)); err != nil {
			return nil, err
		}
	}
	if targets := doubted(base, options.ReadBack); options.Refresh || len(targets) > 0 {
		if options.Refresh {
			targets = nil
		}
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
		holder.Lay(held[holder.Address].Original)
	}
	base.Record.Held = held // a hold ends with its object
	moves, err := declaredMoves(s, base)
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
