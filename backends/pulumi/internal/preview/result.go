package preview

import (
	"iter"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
)

// Result is all that a preview has found, and all that an apply may go by. Nothing writes to it once Run has
// returned it: an apply edits copies.
type Result struct {
	Stack   *stack.Stack
	Options backends.PreviewOptions
	// Preview is what is shown and scheduled. Its Findings have the changes.
	Preview *backends.Preview
	// Before is the state that was planned from: the stored one, with what was refreshed, moved and retained.
	Before *ledger.Ledger
	// Rules and Waits are the spec's, for the record. Waits has every instance and component that was reached.
	Rules rules.Declared
	Waits map[addr.Address]compiler.Waits
	// Suspects are to be read back after the last step, and Probes to run when their provider's config is known.
	Suspects map[resource.URN]Suspicion
	Probes   []stack.Probe
	// Unread has the addresses of the objects in doubt that the plan has not read, and that a later one must.
	Unread map[string]bool
	// Redactor knows the secrets that the preview has met.
	Redactor *stack.Redactor

	goals     map[resource.URN]*program.Goal
	outcomes  map[resource.URN]*outcome
	undecided map[resource.URN]bool
	changed   map[addr.Address]bool
	passed    map[addr.Address]compiler.Waits
	// MembersOf gives the members of a join that the program has.
	MembersOf func(join resource.URN) []resource.URN
}

func (f *findings) result() *Result {
	return &Result{
		Stack: f.stack, Options: f.run.options, Preview: f.preview, Before: f.state, Rules: f.declaredRules(), Waits: f.declaredWaits(),
		Suspects: f.learnt.suspects, Probes: f.unprobed, Unread: f.learnt.unread, Redactor: f.redactor,
		goals: f.run.goals, outcomes: f.run.outcomes, undecided: f.run.undecided, changed: f.run.changed, passed: f.run.waits,
		MembersOf: f.dependencies.Wanted,
	}
}

// Wanted is what the program asks for at one URN. The zero Wanted is that of a URN which it does not have.
type Wanted struct {
	Declared bool
	Place    ledger.Place
	// Goal is nil for a provider, and for the child of a package's component.
	Goal    *program.Goal
	Protect bool
	// Creates means that it gets a new object, by a create or a replacement.
	Creates bool
	// AsFound means that it adopts an object, and has nothing to update in it.
	AsFound bool
	// Undecided means that its provider could not say yet whether there is an object to adopt.
	Undecided bool
	// Unchecked means that the plan could not see whether its create would take over an object.
	Unchecked bool
}

// Wanted says what the program asks for at a URN.
func (r *Result) Wanted(urn resource.URN) Wanted {
	wanted := Wanted{Goal: r.goals[urn], Undecided: r.undecided[urn]}
	if o := r.outcomes[urn]; o.registered() {
		wanted.Declared, wanted.Place, wanted.Protect, wanted.Creates = true, o.place, o.last.New.Protect, o.creates()
		wanted.AsFound, wanted.Unchecked = o.last == o.imported, o.occupancy == untold
	}
	return wanted
}

// Step is the one that gave a URN its new state, or nil if the program does not have it.
func (r *Result) Step(urn resource.URN) *engine.Step {
	if o := r.outcomes[urn]; o.registered() {
		return o.last
	}
	return nil
}

// Goals are the instances of the program that the preview reached.
func (r *Result) Goals() iter.Seq[*program.Goal] { return maps.Values(r.goals) }

// Changes reports whether an instance, or a child of it, has a change.
func (r *Result) Changes(instance addr.Address) bool { return r.changed[instance] }

// Goes reports whether the plan removes an entry, of this or a later state.
func (r *Result) Goes(e *ledger.Entry) bool {
	return !r.Options.Scope.Omits(e.Owner) && r.outcomes[e.URN].goes(e, r.Preview.Order.Deferred[e.Owner.Node()])
}

// Replaces reports whether the plan gives the entry's address a new object.
func (r *Result) Replaces(e *ledger.Entry) bool { return r.outcomes[e.URN].replaces(e) }

// Entry is what Before has of the object that a change is about, or nil.
func (r *Result) Entry(c *change.Change) *ledger.Entry { return entryOf(r.Before, c) }

// WaitBefore is the beforeDelete of an instance or a component for the object that a change deletes, or nil.
func (r *Result) WaitBefore(c *change.Change, owner addr.Address) *compiler.Pause {
	return waitBefore(r.Before, c, owner, r.passed[owner])
}

// URN is the engine's name for the resource that a change is about.
func URN(c *change.Change) resource.URN { return resource.URN(c.URN) }

func entryOf(state *ledger.Ledger, c *change.Change) *ledger.Entry {
	if c.Object == change.None {
		return nil
	}
	return state.Entries[c.Object]
}
