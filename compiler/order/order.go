// Package order turns a stack's changes into phases that keep every ordering rule: with the shortest outages,
// and then as few as can be.
//
// A phase is what the engine can do at one go: hold or restore resources, or else run the program and then delete.
//
//	Input ─rules─▶ graph of steps ─resolve─▶ graph without cycles ─search─▶ Schedule
//	                     ▲                │
//	                     └── remedies ────┘
//
// Each rule adds edges (defaults.go, during.go, waits.go). Where they form a cycle the weakest gives way
// (resolve.go). If that edge has a remedy, such as splitting a replacement into a delete and a create, the graph
// is built again. The steps that need a hold are then set apart (outages.go), and a search cuts the rest (search.go).
package order

import (
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

// Input is what a preview found, with the rules that bear on it.
type Input struct {
	// Graph is the program's. Deferred are its nodes that cannot run yet, descendants included.
	Graph    *graph.Graph[addr.Address]
	Deferred map[addr.Address]bool
	// Waiting are the lookups that run only after what they depend on has changed.
	Waiting []addr.Address
	Objects []Object
	Changes []Change
	// Rules are by resource, without a key. Removed resources have theirs from state.
	Rules map[addr.Address]Rules
	// Waits are by instance, or by the Whole address of a component.
	Waits   map[addr.Address]Waits
	Durings []During
	// Held are the instances that an earlier apply may have left in their `during` state.
	Held []addr.Address
	// Released index the Objects that may be held too, and that have left the spec. They are restored before they go.
	Released []int
	// Late are the instances whose late properties must be updated.
	Late []addr.Address
}

// Object is an entry of the recorded state.
type Object struct {
	Owner addr.Address
	// DependsOn are indexes of Objects.
	DependsOn []int
	// Conduit marks a provider or a group: whoever depends on it depends on what it depends on.
	Conduit bool
}

// NoObject is the Object of a change that has no recorded state.
const NoObject = -1

// Change is a create, adopt, update, replace or delete of one object.
type Change struct {
	// Address differs from Owner for the children of a package's component.
	Address string
	Owner   addr.Address
	Action  plan.Action
	Object  int
	// DeleteFirst marks a replacement that deletes before it creates. With are the indexes of the
	// replacements that take this one's old object along when they delete their own.
	DeleteFirst bool
	With        []int
	// Uncertain marks a change that rests on an unknown value, and may prove unnecessary.
	Uncertain bool
	// Superseded marks the delete of an object whose replacement exists already.
	Superseded bool
	// Retained marks an object that is forgotten rather than deleted.
	Retained bool
}

// Rules are the ordering keys of one resource. At is empty for one that has left the spec.
type Rules struct {
	At                  diag.Span
	Serial, DeleteEarly bool
	// Rolling comes with Serial, and makes each instance pass its afterCreate before the next is touched.
	Rolling bool
}

// Waits says which pauses an instance or a component has.
type Waits struct {
	BeforeCreate, AfterCreate, BeforeDelete bool
	// Owed marks an afterCreate that an earlier apply did not see through.
	Owed bool
}

// During is one rule of one holder that exists before and after the apply.
type During struct {
	At                     diag.Span
	Holder                 addr.Address
	Create, Update, Delete []addr.Address
}

// Schedule is the order in which the changes run.
type Schedule struct {
	Phases []Phase
	// Postponed are the changes whose delete must wait for a deferred resource.
	Postponed map[int]bool
	// Split are the replacements that run as a delete and, in a later phase, a create.
	Split map[int]bool

	nodes, instances map[addr.Address]int
}

// Phase holds or restores resources, or else runs its changes and then its deletes.
type Phase struct {
	Holds []Step
	// Runs says that the program runs, as far as the phase reaches. It may have no Changes.
	Runs    bool
	Changes []Step
	// After lists, for an instance, those that must finish first although the graph does not say so.
	After map[addr.Address][]addr.Address
	// Teardown has the deletes and their waits, each with what it must follow.
	Teardown []Turn
	// Deletes are the same steps in waves, for an engine that can start a group only when the one before it has ended.
	Deletes [][]Step
}

// Turn is a point in a phase's deletes. One without steps only joins others.
type Turn struct {
	Steps []Step
	// After index the earlier turns that must have ended before this one starts.
	After []int
}

// Kind says what a step is for.
type Kind uint8

// The kinds of step.
const (
	Apply Kind = iota
	Remove
	Hold
	Restore
	Late
	BeforeCreate
	AfterCreate
	BeforeDelete
)

// Step is one operation or wait.
type Step struct {
	Kind    Kind
	Address string
	Owner   addr.Address
	Action  plan.Action
	Reason  string
	// Changes index the one change that an Apply or Remove makes, or those that a wait or a Restore is for.
	Changes []int
	// Durings index the rules that a Hold lays over its holder.
	Durings []int
}

// rule adds one kind of constraint to the graph of steps.
type rule struct {
	name  string
	apply func(*builder)
}

var rules = []rule{
	{"dependencies", followDependencies},     // create and update after what a resource depends on
	{"late", addLateUpdates},                 // a second update, once the values exist
	{"teardown", deleteDependentsFirst},      // delete before what a resource depended on
	{"release", updateDependentsFirst},       // delete after former dependents have let go
	{"deleteEarly", deleteEarly},             // or, with deleteEarly, before they change
	{"lookups", lookUpAfterDeletes},          // a lookup sees the deletes that it depends on
	{"during", holdDuring},                   // stop, change, restore
	{"createWaits", waitAroundCreates},       // beforeCreate and afterCreate
	{"rolling", rollInstances},               // change one instance, check it, and go on
	{"deleteWaits", waitBeforeDeletes},       // barriers between dependents and their target
	{"serial", lockSerialResources},          // one instance at a time
	{"cascades", lockOverlappingReplacement}, // one delete-first replacement at a time where they share a dependent
}

// Cut schedules the changes. Its error is a diag.List where the rules contradict each other.
func Cut(in *Input) (*Schedule, error) {
	c, err := arrange(in)
	if err != nil {
		return nil, err
	}
	return c.describe(c.search()), nil
}

// arrange builds the graph of steps, and builds it again for as long as an edge that gave way has a remedy.
// So a delete-first replacement stays one step, and its object is gone only briefly, wherever that keeps the order.
func arrange(in *Input) (*cutter, error) {
	chosen := newChoices()
	for {
		b := newBuilder(in, chosen)
		for _, r := range rules {
			r.apply(b)
		}
		dropped, err := b.resolve()
		if err != nil {
			return nil, err
		}
		again := false
		for i := range dropped {
			if remedy := b.edges[i].remedy; remedy != nil && remedy() {
				again = true
			}
		}
		if again {
			continue
		}
		if c := newCutter(b, dropped); !c.unshareWaits() {
			return c, nil
		}
	}
}

// Visits reports whether the program reaches the node in this phase.
func (s *Schedule) Visits(node addr.Address, phase int) bool {
	first, ok := s.nodes[node]
	return ok && first <= phase
}

// Registers reports whether the instance of a visited node takes its new form in or before this phase.
func (s *Schedule) Registers(instance addr.Address, phase int) bool {
	return s.instances[instance] <= phase
}

// Steps lists the phase's steps in an order in which they may run.
func (p Phase) Steps() []Step {
	steps := append(append([]Step(nil), p.Holds...), p.Changes...)
	for _, wave := range p.Deletes {
		steps = append(steps, wave...)
	}
	return steps
}
