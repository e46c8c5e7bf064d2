// Package migration is what the application and a backend say to each other about `platc import`.
// It is apart from the package backends, whose every name is a promise to outside programs.
package migration

import (
	"context"
	"time"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// Importer is a backends.Stack that can take in objects which exist.
type Importer interface {
	// Import writes nothing. A caller that may store the proposal holds the stack's lock.
	Import(ctx context.Context, request Request, options backends.PreviewOptions) (*Proposal, error)
	// Holdings lists the stack's objects, and needs no key.
	Holdings(ctx context.Context) ([]Holding, error)
}

// Holding is an object of a stack.
type Holding struct {
	Stack                addr.Stack
	Project, Address, ID string
	Created              *time.Time
}

// Request has a File, or IDs, or neither: it then takes over what another program has left in the stack itself.
type Request struct {
	// File names another tool's state in messages, and Content is what it holds.
	File    string
	Content []byte
	Map     []Choice
	// IDs are those that the providers import by, by address.
	IDs map[string]string
	// Elsewhere lists the objects of the platform's other stacks.
	Elsewhere func(context.Context) []Holding
}

// Forget is the To of a Choice that leaves its entry out. No resource has that address.
const Forget = "forget"

// Choice is one line of a map. An empty To leaves the choice to platc.
type Choice struct {
	From, To     string
	FromAt, ToAt diag.Span
}

// Match is what becomes of one old entry.
type Match struct {
	// From is empty for an object that is brought in by its id.
	From string
	// To is an address, Forget, or empty where the entry has none.
	To string
	// Note says what the match rests on, or why there is none.
	Note string
}

// Proposal is an import that has been tried on a copy of the state.
type Proposal struct {
	Matches []Match
	// Imported are the addresses of the objects that the stack gains, sorted.
	Imported []string
	// Refusals stand in its way, and so does Failure, which is that of a preview. With either, Preview and Store are nil.
	Refusals []string
	Failure  error
	// Preview is of the stack as it is after the import. It is nil if nothing is imported.
	Preview *backends.Preview
	// Store writes that state in one step. It gives the advice on what to do with the source, as lines.
	Store func(ctx context.Context, history backends.History) (advice []string, err error)
}
