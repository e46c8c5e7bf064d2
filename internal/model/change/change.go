// Package change is the one record of what a plan does to an object. A backend's preview makes it, and the
// guards, the causes, the digest and the apply read it. Every other form of a change is a view of this one:
//
//	           ┌─▶ order.Change      what the scheduler needs
//	Change ────┼─▶ backends.Change   what outside programs get
//	           └─▶ plan.Change       what people review, without secrets
package change

import (
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// None is the Object of a change whose object is not in the state, and the Step of one that needs no operation.
const None = -1

// Change is what happens to one object. Its values hold secrets, marked.
type Change struct {
	Address string
	// Owner is the instance or provider that the object is. With Child, it is the package's component that made it.
	Owner addr.Address
	Child bool
	Type  string
	// URN is the backend's name for it, and Object its position in the state that was planned from.
	URN    string
	Object int

	Action  plan.Action
	Reasons Reasons
	// Step is the number by which a schedule refers to it.
	Step int

	// Before and After are the object's properties.
	Before, After value.Value
	// Inputs are what the program gives. Unlike After, they hold no name that a provider makes up.
	Inputs value.Value
	// Repeatable means that every preview gives the same After, so that an approval can cover it.
	Repeatable bool
	// Replaces are the paths of the properties that force a replacement.
	Replaces []string
	// Options are the differences that are no property's value, such as a new `protect`.
	Options []plan.Diff
	// Sources are the resources and lookups that its existence and its changed values come from.
	// Deciders are those of them that its `when` and `forEach` read.
	Sources, Deciders []addr.Address

	// MovedFrom is the object's old address. FormerType and FormerComponent are set also where only its type changes.
	MovedFrom, FormerType, FormerComponent string
	AdoptID                                string
	// FormerOwner is set with FormerType.
	FormerOwner addr.Address
	// Adopter is a deferred resource that may prove to adopt the object which this change deletes.
	Adopter string

	// Protected means that it deletes or replaces a protected object.
	Protected bool
	// Retained means that the old object is only forgotten.
	Retained bool
	// DeleteFirst marks a replacement that deletes before it creates. With are the replacements
	// that take this one's old object along when they delete their own.
	DeleteFirst bool
	With        []*Change
	// Uncertain means that it rests on an unknown value, and may prove unnecessary.
	Uncertain bool
	// Postponed means that the schedule leaves its delete to a later round.
	Postponed bool
}

// Reasons are those for a change that no comparison of the spec with the last apply would show.
type Reasons uint8

// The reasons.
const (
	// Unfinished: an earlier apply began it, and failed or was stopped.
	Unfinished Reasons = 1 << iota
	// Superseded: it deletes the old object of a replacement whose new one exists already.
	Superseded
	// ChartEdited: a file of a Helm release's local chart has changed.
	ChartEdited
	// MadeUp: its package gives it other values on each run.
	MadeUp
	// Asked: --replace names it.
	Asked
	// Tainted: the state marks it to be replaced, as `pulumi state taint` does.
	Tainted
	// Forgotten: --forget names it.
	Forgotten
)

// Has reports whether the change is for this reason, or for any of these.
func (c *Change) Has(reason Reasons) bool { return c.Reasons&reason != 0 }

// Deferred reports whether it is left to a later round: its resource cannot be expanded yet,
// or it is the delete of something that such a resource still depends on.
func (c *Change) Deferred() bool {
	return c.Action == plan.Deferred || c.Action == plan.Delete && c.Postponed
}

// Findings are what a preview has to say about a stack's objects.
type Findings struct {
	// Reread means that a refresh has learnt something that is worth storing even if nothing changes.
	Reread bool
	// Changes are sorted by address. Steps are those of them that need an operation, each at its Step.
	Changes, Steps []*Change
	// Holders has the update that `during` would make to each holder, with only its Before.
	Holders map[addr.Address]*Change
	// Children gives each object that a package's component would have, changed or not, with only its After.
	Children func() []*Change
	// Charts has a digest of the local chart of each Helm release, by address.
	Charts  map[string]string
	Notices []plan.Notice
	// ToReplace is Scope.Among for the next round.
	ToReplace map[string]bool
}

// Scheduled gives copies of the changes that say whether a schedule has postponed them. postponed is by Step.
func (f *Findings) Scheduled(postponed map[int]bool) []*Change {
	changes := make([]*Change, len(f.Changes))
	for i, c := range f.Changes {
		changes[i] = new(*c)
		changes[i].Postponed = postponed[c.Step]
	}
	return changes
}
