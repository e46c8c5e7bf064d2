// Package audit is the history of a stack: one entry for each command that wrote it.
// docs/state-format.md describes how entries are stored.
package audit

import (
	"time"

	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
)

// Entry is what one command did to one stack. It is a stored format, and what `platc history` prints as JSON.
// It holds no secret, and so no text that a provider or a command has printed.
type Entry struct {
	Stack string `json:"stack"`
	// Number counts the stack's entries from 1.
	Number  int       `json:"number"`
	Command Command   `json:"command"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome Outcome   `json:"outcome,omitempty"`
	Origin
	// Flags are those that shaped the command, by name without the dashes.
	Flags map[string][]string `json:"flags,omitempty"`
	// Objects are what a command without a plan was about: addresses, or the URNs that Pulumi was given.
	Objects []string `json:"objects,omitempty"`
	Rounds  []Round  `json:"rounds,omitempty"`
	Lifted  []Guard  `json:"lifted,omitempty"`
	// Changes are by component.
	Changes map[string]Changes `json:"changes,omitempty"`
	Failed  []Step             `json:"failed,omitempty"`
}

// Of gives the counts of a component, or of the one that has an address. The entry lists it from then on, also if they stay empty.
func (e *Entry) Of(address string) Changes {
	component := change.ComponentOf(address)
	if e.Changes == nil {
		e.Changes = map[string]Changes{}
	}
	if _, listed := e.Changes[component]; !listed {
		e.Changes[component] = Changes{Planned: plan.Counts{}, Done: plan.Counts{}}
	}
	return e.Changes[component]
}

// Command is what wrote the stack. For `platc pulumi` it goes on with Pulumi's own, as in "pulumi state delete".
type Command string

// The commands.
const (
	Apply   Command = "apply"
	Destroy Command = "destroy"
	Import  Command = "import"
	Recover Command = "recover"
	Pulumi  Command = "pulumi"
	// Rescue is the part of a recover that takes in rescue files.
	Rescue Command = "recover rescue"
)

// Outcome is how a command ended.
type Outcome string

// The outcomes. Crashed and Running are never stored: a reader gives one of them to an entry that has no end.
const (
	Succeeded   Outcome = "succeeded"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
	// Stopped means that the rest needed a new approval.
	Stopped Outcome = "stopped"
	Crashed Outcome = "crashed"
	Running Outcome = "running"
)

// Approval is how a plan came to run. It is empty where there was nothing to approve.
type Approval string

// The approvals.
const (
	AtPrompt    Approval = "prompt"
	ByDigest    Approval = "digest"
	BySavedPlan Approval = "plan"
	ByYes       Approval = "yes"
)

// Origin is what the entries of one command share.
type Origin struct {
	// Actor is the person, as far as the caller, CI or git says. User is the account on Host.
	Actor string `json:"actor,omitempty"`
	User  string `json:"user"`
	Host  string `json:"host"`
	PID   int    `json:"pid"`
	// Run names the run of CI.
	Run string `json:"run,omitempty"`
	// API marks a call of the Go API.
	API    bool   `json:"api,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Dirty means that the commit does not hold all that the command read.
	Dirty    bool     `json:"dirty,omitempty"`
	Message  string   `json:"message,omitempty"`
	Approval Approval `json:"approval,omitempty"`
	// Digest is that of the approved plan, which may cover several stacks.
	Digest string `json:"digest,omitempty"`
	// Reviewed means that a person has seen that plan.
	Reviewed bool `json:"reviewed,omitempty"`
}

// Round is one plan that was applied.
type Round struct {
	// Digest is that of this stack alone, and Plan the hash of the stored plan.
	Digest string `json:"digest"`
	Plan   string `json:"plan"`
}

// Guard is one that a flag has lifted.
type Guard struct {
	Kind    string `json:"kind"`
	Address string `json:"address,omitempty"`
	Message string `json:"message"`
}

// Changes count a component's objects. After a crash, Done lacks what the last round did.
type Changes struct {
	Planned plan.Counts `json:"planned"`
	Done    plan.Counts `json:"done"`
}

// Step is an operation or a wait.
type Step struct {
	Address string      `json:"address"`
	Action  plan.Action `json:"action"`
}
