// Package progress is what an apply reports while it runs.
package progress

import (
	"time"

	"github.com/platc/platc/internal/model/plan"
)

// Kind says what an Event reports.
type Kind uint8

// The kinds of event.
const (
	// StackStarted has the activity in Text: planning, applying, destroying or refreshing.
	StackStarted Kind = iota
	// StackEnded has the outcome in Text.
	StackEnded
	// PhaseStarted has Phase and Phases, counted from 1.
	PhaseStarted
	// StepStarted has Address and Action. For a wait, Text says what it waits for, and Delay and Timeout how long.
	StepStarted
	StepDone
	// StepFailed has the error in Text.
	StepFailed
	// Message is a line from a provider or from platc, with an Address where it has one.
	Message
)

// Event is one thing that happened. It holds no secret.
type Event struct {
	Kind           Kind
	Stack          string
	Address        string
	Action         plan.Action
	Text           string
	Phase, Phases  int
	Delay, Timeout time.Duration
}

// Sink receives events, from many goroutines at once.
type Sink func(Event)
