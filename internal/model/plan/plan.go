// Package plan is the versioned model of a plan. Every format is rendered from it, and it never holds a secret.
package plan

import "slices"

// FormatVersion is the version of the JSON form.
const FormatVersion = 1

// Plan is what one command would do to some stacks.
type Plan struct {
	FormatVersion int      `json:"formatVersion"`
	Digest        string   `json:"digest"`
	Stacks        []*Stack `json:"stacks"`
}

// Stack is the plan of one stack.
type Stack struct {
	Stack  string `json:"stack"`
	Digest string `json:"digest"`
	// Destroy marks the plan of `platc destroy`, and Refresh one that read the real objects first.
	Destroy bool `json:"destroy,omitempty"`
	Refresh bool `json:"refresh,omitempty"`
	// Steering is what the plan was asked for, and LeftOut the components that it therefore leaves as they are.
	Steering   Steering    `json:"steering,omitzero"`
	LeftOut    []string    `json:"leftOut,omitempty"`
	Components []Component `json:"components"`
	Phases     []Phase     `json:"phases"`
	// Drift is what changed outside platc.
	Drift []Drift `json:"drift,omitempty"`
	// Outputs are the outputs that change, by COMPONENT.OUTPUT.
	Outputs []Diff   `json:"outputs,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
	// Reads are the stacks whose outputs this one reads.
	Reads []string `json:"reads,omitempty"`
	// Basis holds a digest of each thing that the plan rests on, so that a stale plan can say what differs.
	Basis map[string]string `json:"basis,omitempty"`
	// Keyed covers the secrets that the Digest leaves out, in a stack that has no key yet.
	Keyed *Keyed `json:"keyed,omitempty"`
	// Graph has the resources and their dependencies. It is left out where nothing changes.
	Graph *Graph `json:"graph,omitempty"`
	// Error says why the stack could not be planned.
	Error string `json:"error,omitempty"`
}

// Keyed is the part of a Basis that rests on secrets, under a key of the plan's own.
type Keyed struct {
	// WrappedKey, in base64, can be opened only by the platform's key service.
	WrappedKey string            `json:"wrappedKey"`
	Basis      map[string]string `json:"basis"`
}

// Action is what happens to a component, a resource or in a step.
type Action string

// The actions. Same is for components only, and Wait for steps only.
const (
	Same     Action = "same"
	Create   Action = "create"
	Update   Action = "update"
	Replace  Action = "replace"
	Delete   Action = "delete"
	Adopt    Action = "adopt"
	Move     Action = "move"
	Deferred Action = "deferred"
	Wait     Action = "wait"
)

// Component groups the changes of one ordered component. The providers of platform.yaml
// are listed under the name PlatformComponent.
type Component struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind,omitempty"` // the catalog name
	Action  Action   `json:"action"`
	Changes []Change `json:"changes"`
	// Version is empty for the default one.
	Version string `json:"version,omitempty"`
	// OrderedBy names the bundles that order it, and PlatformComponent if the platform does.
	OrderedBy []string `json:"orderedBy,omitempty"`
	// Cause is set where it gets another version that changes none of its resources.
	Cause string `json:"cause,omitempty"`
}

// PlatformComponent cannot be the name of an ordered component.
const PlatformComponent = "(platform)"

// Change is what happens to one resource.
type Change struct {
	Address string `json:"address"`
	Type    string `json:"type"`
	Action  Action `json:"action"`
	Cause   string `json:"cause"`
	// CausedBy names the components whose order, params or definition set the change off.
	CausedBy []string `json:"causedBy,omitempty"`
	Diff     []Diff   `json:"diff"`
	// DeleteFirst marks a replacement that deletes the old object before it creates the new one.
	DeleteFirst bool `json:"deleteFirst,omitempty"`
	// Retained marks a delete or replacement that leaves the old object in place.
	Retained  bool     `json:"retained,omitempty"`
	MovedFrom string   `json:"movedFrom,omitempty"`
	AdoptID   string   `json:"adoptId,omitempty"`
	WaitsFor  []string `json:"waitsFor,omitempty"` // of a deferred resource
}

// Diff is one property before and after. A side is null where the property is absent;
// secret and unknown parts read "(secret)" and "(known after apply)".
type Diff struct {
	Path   string `json:"path"`
	Before any    `json:"before"`
	After  any    `json:"after"`
	// Secret and Unknown tell those placeholders from text that reads the same.
	Secret        bool `json:"secret,omitempty"`
	Unknown       bool `json:"unknown,omitempty"`
	ForcesReplace bool `json:"forcesReplace,omitempty"`
}

// Drift is a change made outside platc: an update or a delete.
type Drift struct {
	Component string `json:"component"`
	Address   string `json:"address"`
	Type      string `json:"type"`
	Action    Action `json:"action"`
	Diff      []Diff `json:"diff"`
}

// Phase is one run of the engine. Its steps are listed in an order in which they may run.
type Phase struct {
	Steps []Step `json:"steps"`
}

// Step is one operation or wait. Reason is empty where only the default order applies.
type Step struct {
	Address string `json:"address"`
	Action  Action `json:"action"`
	Reason  string `json:"reason"`
	Wait    *Pause `json:"wait,omitempty"`
	// Rolling marks a step of a resource with `serial: rolling`, whose afterCreate also follows an update.
	Rolling bool `json:"rolling,omitempty"`
}

// Pause describes a wait. Durations are written as in the spec.
type Pause struct {
	Moment  string `json:"moment"` // beforeCreate, afterCreate or beforeDelete
	Delay   string `json:"delay,omitempty"`
	Until   string `json:"until,omitempty"`
	Timeout string `json:"timeout,omitempty"`
}

// Level says what a notice means for an apply.
type Level string

// The levels of a notice.
const (
	Warning Level = "warning"
	// Refusal stops any apply.
	Refusal Level = "refusal"
	// Review stops an apply that only --yes approves.
	Review Level = "review"
	// Lifted is a guard that --override or --unprotect has lifted.
	Lifted Level = "lifted"
)

// Notice is something about a plan that its reviewer must see.
type Notice struct {
	Level Level `json:"level"`
	// Kind says what raised it, such as policy, protect, expect or flip-flop.
	Kind    string `json:"kind"`
	Address string `json:"address,omitempty"`
	Message string `json:"message"`
	Help    string `json:"help,omitempty"`
}

// The kinds of notice that are acted on, and not only shown.
const (
	KindChart    = "chart"
	KindFlipFlop = "flip-flop"
	KindLeftOut  = "left-out"
	KindPolicy   = "policy"
	KindRecord   = "record"
	KindRecover  = "recover"
	KindSecret   = "secret"
)

// BlocksApply tells the refusal that finds no fault with the plan: the stack needs `platc recover` first.
func (n Notice) BlocksApply() bool { return n.Level == Refusal && n.Kind == KindRecover }

// Graph is a picture of a stack.
type Graph struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
	// Notes has, by component, its version and who besides the user orders it.
	Notes map[string]string `json:"notes,omitempty"`
}

// Node is a resource with all of its instances, a lookup, a provider or a barrier.
type Node struct {
	Address   string `json:"address"`
	Component string `json:"component"`
	Kind      string `json:"kind"` // resource, lookup, provider, wait, late or junction
	Type      string `json:"type,omitempty"`
	Action    Action `json:"action,omitempty"`
	Detail    string `json:"detail,omitempty"`
}

// Edge says that From runs before To.
type Edge struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
	At     string `json:"at,omitempty"`
}

// HasChanges reports whether applying the plan would do anything, if only record a rule for a later delete.
func (s *Stack) HasChanges() bool { return Acts(s) || Records(s) }

// Records reports whether the plan changes no object, and yet how a later apply would delete one.
func Records(s *Stack) bool {
	return slices.ContainsFunc(s.Notices, func(n Notice) bool { return n.Kind == KindRecord })
}

// Breaks reports whether a policy has something against the stack, or against its plan.
func Breaks(s *Stack) bool {
	return slices.ContainsFunc(s.Notices, func(n Notice) bool { return n.Kind == KindPolicy })
}

// Acts reports whether the plan has a step, or changes a component or an output.
func Acts(s *Stack) bool {
	for _, component := range s.Components {
		if component.Action != Same {
			return true
		}
	}
	return len(s.Phases) > 0 || len(s.Outputs) > 0
}
