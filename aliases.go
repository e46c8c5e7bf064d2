package platc

import (
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// The parts of a plan. Their fields are those of the plan as JSON, which schemas/plan.json describes.
// None of them holds a secret.
type (
	// Plan is what one apply would do to its Stacks. Its Digest approves it.
	Plan = plan.Plan
	// StackPlan is the plan of one stack: its Components, the Phases in which they change, and its Notices.
	StackPlan = plan.Stack
	// Component has the Changes of one ordered component.
	Component = plan.Component
	// Change is what happens to the resource at an Address: its Action, its Cause and its Diff.
	Change = plan.Change
	// Diff is the property at a Path, Before and After.
	Diff = plan.Diff
	// Action is a word such as "create", "update", "replace" or "delete".
	Action = plan.Action
	// Notice is what a guard has found. Its Level is "refusal", "review", "lifted" or "warning".
	Notice = plan.Notice
)

type (
	// Diagnostic is a mistake or a Warning At a place in the spec, with a stable Code, a Message and Help.
	Diagnostic = diag.Diagnostic
	// Diagnostics is a list of them, and an error.
	Diagnostics = diag.List
)

type (
	// Event is one thing that happened in a Stack while it was planned or applied. It holds no secret.
	Event = progress.Event
	// EventKind is the Kind of an Event. A later release may add kinds.
	EventKind = progress.Kind
)

// The kinds of event.
const (
	// StackStarted has the activity in Text, such as "planning" or "applying".
	StackStarted EventKind = progress.StackStarted
	// StackEnded has the outcome in Text.
	StackEnded EventKind = progress.StackEnded
	// PhaseStarted has Phase and Phases, counted from 1.
	PhaseStarted EventKind = progress.PhaseStarted
	// StepStarted has Address and Action. For a wait, Text says what it waits for, and Delay and Timeout how long.
	StepStarted EventKind = progress.StepStarted
	// StepDone has Address and Action.
	StepDone EventKind = progress.StepDone
	// StepFailed also has the error in Text.
	StepFailed EventKind = progress.StepFailed
	// Message has a line from a provider or from platc in Text.
	Message EventKind = progress.Message
)
