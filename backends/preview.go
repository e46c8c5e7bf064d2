package backends

import (
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// Preview is what applying a program would do. Its values hold secrets, marked.
type Preview struct {
	// Findings are for platc's own use. Changes and Order.Changes are views of them.
	Findings *change.Findings
	// Values are those that the preview has evaluated, for policies to read.
	Values *compiler.Evaluation
	// Changes are sorted by address.
	Changes []Change
	Drift   []Change
	Order   order.Input
	// Pauses are what the waits in Order stand for, and Sets what its Durings lay over their holders.
	Pauses map[addr.Address]compiler.Waits
	Sets   [][]compiler.Assignment
	// Lookups are the results that the apply will use again.
	Lookups map[addr.Address]value.Value
	// Reads has, for each stack that the program reads, the components whose outputs it uses.
	Reads                       map[string][]string
	OutputsBefore, OutputsAfter value.Value
	// Rerecorded are the resources that stay as they are while their recorded rules or dependencies change.
	Rerecorded []string
	// Dropped names the rules about deletion that resources which stay will no longer have.
	Dropped    []string
	Unfinished []Unfinished
	// Rescues are as in a Status.
	Rescues  []string
	Warnings diag.List
	History  History
	// MatchedPatches are the places of the platform's patches that match here, or may yet.
	MatchedPatches []diag.Span
	// State is a digest of the stored state, free of secrets.
	State string
	// Redact blanks the stack's secrets out of text.
	Redact func(string) string
	Apply  Applier
}

// SetOf is what a step lays over its holder. A map comes before what another rule sets inside it, which it would else undo.
func (p *Preview) SetOf(step order.Step) (set []compiler.Assignment) {
	for _, rule := range step.Durings {
		set = append(set, p.Sets[rule]...)
	}
	slices.SortStableFunc(set, func(a, b compiler.Assignment) int { return len(a.Path) - len(b.Path) })
	return set
}

// NoStep is the Step of a change that needs no operation of its own.
const NoStep = -1

// Change is what happens, or in a drift has happened, to one object.
type Change struct {
	Address string
	Owner   addr.Address
	Type    string
	Action  plan.Action
	// Step is the index of the change in Preview.Order.Changes.
	Step int
	// Before and After are the object's properties.
	Before, After value.Value
	// Inputs are what the program gives. Unlike After, they hold no name that a provider makes up.
	Inputs value.Value
	// Repeatable marks an After that every preview gives alike, so that an approval can cover it. It may hold
	// what the program does not give, such as the contents of a file that a package has read.
	Repeatable bool
	// Replaces are the paths of the properties that force a replacement.
	Replaces []string
	// Options are changes to protect and retainOnDelete, and to whether a property is secret.
	Options []plan.Diff
	// Sources are the resources and lookups on which the object's existence and changed values rest.
	Sources []addr.Address
	// Deciders are those of the Sources that its when and forEach came from.
	Deciders []addr.Address
	// Protected marks the delete or replacement of a protected object.
	Protected bool
	// Unfinished marks a change that completes an earlier apply.
	Unfinished bool
	MovedFrom  string
	AdoptID    string
}
