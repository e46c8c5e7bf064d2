// Package importing copies objects from another tool's state into a stack. It changes no object.
//
//	source ─▶ entries ─▶ match ─▶ put in a copy of the state ─▶ preview ─▶ read back ─▶ record ─▶ one write
//	                       ▲              │
//	                       └── survey ◀───┘ what was put makes more of the program's values known
//
// The source's providers and components stay behind. Each object gets those that the program has for its address.
package importing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/migration"
)

// run is one import.
type run struct {
	// stack is for dry runs, and stored for the write.
	stack, stored *stack.Stack
	request       migration.Request
	options       backends.PreviewOptions
	// digest is that of the stored state.
	digest string
	// state is the copy that gains the objects.
	state  *ledger.Ledger
	source *source
	// inPlace means that the source is the stored state itself, which the write replaces.
	inPlace bool
	// displaces means that the write drops something of another program's, if only its outputs.
	displaces bool

	// outcomes has the entries that are settled, and imported those of them that are in the state, by their new URN.
	outcomes map[*entry]migration.Match
	imported map[resource.URN]*entry
	// added are all the entries that the state has gained, with providers and parents.
	added map[resource.URN]bool
	// namesakes were there before, with the provider, type and id of an imported entry. Only a read tells if they are it.
	namesakes map[resource.URN][]*ledger.Entry
	refusals  []string
}

// Propose tries an import on a copy of the state.
func Propose(ctx context.Context, s *stack.Stack, request migration.Request, options backends.PreviewOptions) (*migration.Proposal, error) {
	rehearsal := *s
	rehearsal.Engine = s.Engine.Rehearsal()
	r := &run{
		stack: &rehearsal, stored: s, request: request, options: options,
		outcomes: map[*entry]migration.Match{}, imported: map[resource.URN]*entry{}, added: map[resource.URN]bool{},
		namesakes: map[resource.URN][]*ledger.Entry{},
	}
	if err := r.open(ctx); err != nil || r.refusals != nil {
		return &migration.Proposal{Refusals: r.refusals}, err
	}
	proposal := &migration.Proposal{}
	chosen, err := r.readMap()
	if err != nil {
		return nil, err
	}
	// While an entry is undecided, a preview would only blame those that depend on it.
	if proposal.Failure = r.match(ctx, chosen); proposal.Failure == nil && r.refusals == nil && len(r.imported) > 0 {
		proposal.Preview, proposal.Failure = r.try(ctx)
	}
	for _, e := range r.source.entries {
		proposal.Matches = append(proposal.Matches, r.outcomes[e])
	}
	for _, old := range r.imported {
		proposal.Imported = append(proposal.Imported, r.outcomes[old].To)
	}
	slices.Sort(proposal.Imported)
	if proposal.Refusals = r.refusals; r.refusals != nil || proposal.Failure != nil {
		proposal.Preview = nil
	} else if proposal.Preview != nil {
		proposal.Store = r.store
	}
	return proposal, ctx.Err()
}

func (r *run) refuse(help, format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	if help != "" {
		reason += "\n  help: " + help
	}
	r.refusals = append(r.refusals, reason)
}

// open reads the source and the stack, and refuses where the two do not go together.
func (r *run) open(ctx context.Context) (err error) {
	name, file := r.stack.Program.Stack, r.request.File
	if file != "" {
		if r.source, err = readSource(ctx, r.stack, r.request.Content); err != nil {
			r.refuse("", "cannot import %s: %v", file, err)
			return ctx.Err()
		}
	}
	state, stored, err := r.stored.Read(ctx, r.stored.Engine.Load)
	if err != nil {
		return err
	}
	r.state, r.digest = state, ledger.Digest(stored)
	user := state.Record.History.User
	// Every resource of a spec is in a component.
	foreign := func(e *ledger.Entry) bool { return user == "" || e.Role == ledger.Object && e.Owner.Component == "" }
	r.inPlace = slices.ContainsFunc(state.Entries, func(e *ledger.Entry) bool { return e.Role == ledger.Object && foreign(e) }) || user == "" && len(state.Pending) > 0
	switch {
	case user != "" && user != name.User:
		r.refuse("give this user another `project`; or, if the user was renamed, apply first", "the project %s was last applied for the user %s", r.stack.Program.Project, user)
	case user != "" && len(state.Unfinished()) > 0:
		r.refuse(fmt.Sprintf("`platc recover %s` says what is open", name), "the last apply is unfinished")
	case r.inPlace:
		r.openInPlace(stored, foreign)
	case len(r.request.IDs) > 0:
		r.source = byID(r.request.IDs)
	case file == "":
		r.refuse("name a source with --from, or give ADDRESS=ID", "the stack holds nothing of another program's to take over")
	}
	r.displaces = r.inPlace || user == "" && stored != nil && len(stored.Resources) > 0
	if user == "" {
		// Another program's outputs and providers would outlast the import.
		r.state = ledger.With(state.Names, state.Record, &deploy.Snapshot{})
	}
	return nil
}

// openInPlace makes a source of what another program has in the stack. A file must be an export of just that.
func (r *run) openInPlace(stored *deploy.Snapshot, foreign func(*ledger.Entry) bool) {
	own, err := fromSnapshot(stored, r.stack)
	if err != nil {
		r.refuse("", "cannot take the stack over: %v", err)
		return
	}
	same := func(a, b *entry) bool { return a.alias == b.alias && a.object.ID == b.object.ID }
	if len(r.request.IDs) > 0 || r.source != nil && !slices.EqualFunc(r.source.entries, own.entries, same) {
		r.refuse(fmt.Sprintf("take that stack over first, with `platc import %s`; or give the user another `project`", r.stack.Program.Stack),
			"the project %s holds resources that platc has no record of, and they are not what is to be imported", r.stack.Program.Project)
		return
	}
	own.entries = slices.DeleteFunc(own.entries, func(e *entry) bool { return !foreign(r.state.Live(e.object.URN)) })
	own.retire = func([]*entry) []string {
		return []string{
			"The stack is platc's now. Stop whatever runs the old program: its `pulumi up` or `pulumi destroy` would delete these objects,",
			"and `pulumi stack rm` would remove platc's state. There is nothing else to retire.",
		}
	}
	r.source = own
	r.state.Entries = slices.DeleteFunc(r.state.Entries, func(e *ledger.Entry) bool { return e.Role == ledger.Object && foreign(e) })
	for _, e := range r.state.Entries {
		if e.Parent != "" && !slices.ContainsFunc(r.state.Entries, func(parent *ledger.Entry) bool { return parent.URN == e.Parent }) {
			e.Parent = r.state.Root()
		}
	}
	r.state.Add()
	r.state.Prune(func(e *ledger.Entry) bool { return e.Owner.Component != "" })
}

// try previews the copy. It gives nil where that adds a refusal.
func (r *run) try(ctx context.Context) (*backends.Preview, error) {
	if r.checkOtherStacks(ctx); r.refusals != nil {
		return nil, nil
	}
	result, err := r.preview(ctx)
	if err != nil {
		return nil, err
	}
	if r.checkPlan(result); r.refusals != nil {
		return nil, nil
	}
	r.record(result)
	if err := r.checkObjects(ctx); err != nil || r.refusals != nil {
		return nil, err
	}
	// What is written is the very state that was last previewed, but for its outputs, which no resource reads.
	if result, err = r.preview(ctx); err != nil {
		return nil, err
	}
	r.checkPlan(result)
	r.recordOutputs(result.Preview)
	return result.Preview, nil
}

func (r *run) preview(ctx context.Context) (*preview.Result, error) {
	return preview.From(ctx, r.stack, r.state.Clone(), r.digest, r.options)
}

func (r *run) store(ctx context.Context, history backends.History) (advice []string, err error) {
	now, err := r.stored.Engine.Inspect(ctx)
	if err == nil && ledger.Digest(now) != r.digest {
		err = backends.ErrStateChanged
	}
	if err == nil && r.displaces {
		var place string
		place, err = r.stored.Engine.Backup(ctx)
		advice = []string{"The state as it was is in " + place + "."}
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	r.state.Record.History = history
	if err := r.stored.Engine.Save(ctx, r.state.Snapshot()); err != nil {
		return nil, stack.Classify(err)
	}
	left := slices.DeleteFunc(slices.Clone(r.source.entries), func(e *entry) bool { return r.outcomes[e].To != "" && r.outcomes[e].To != migration.Forget })
	return append(advice, r.source.retire(left)...), nil
}
