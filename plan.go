package platc

import (
	"context"
	"io"
	"time"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/plan"
)

// Request says which stacks to plan or apply, and how. Give Apply the one that Plan was given.
type Request struct {
	// Stacks are names or patterns: user1/prod, user1, */prod or */*.
	// With none, Plan takes every stack, and Apply those of [Approval].Plan.
	Stacks []string
	// Destroy removes everything in the stacks.
	Destroy bool
	// Refresh reads the real objects first.
	Refresh bool
	// Expect, unless it is nil, refuses a change that is neither in nor caused by these components.
	Expect []string
	// Only, unless it is nil, applies these components and leaves the rest as they are. Except leaves these.
	Only, Except []string
	// Replace makes the objects at these addresses anew. Forget drops from the stack, and does not delete, what has left
	// the spec at these. An address is that of a component, a resource or an instance. A saved plan carries all four.
	Replace, Forget []string
	// Override lifts these policies, and Unprotect lets the protected resources at these addresses
	// be deleted or replaced. Both hold for one call, and a saved plan does not carry them.
	Override, Unprotect []string
	// LockTimeout is how long Apply waits for a stack that another run has locked.
	LockTimeout time.Duration
	// Message and Actor go into the history of each stack that Apply writes: why, and for which person.
	Message, Actor string
	// Progress, which may be nil, is told what happens. It is called from many goroutines at once.
	Progress func(Event)
}

func (r Request) internal() (control.Request, error) {
	switch {
	case r.Expect != nil && len(r.Expect) == 0:
		return control.Request{}, control.Usagef("Request.Expect is empty, so it would guard nothing: name components, or leave it nil")
	case r.Only != nil && len(r.Only) == 0:
		return control.Request{}, control.Usagef("Request.Only is empty: name components, or leave it nil for all")
	case r.LockTimeout < 0:
		return control.Request{}, control.Usagef("Request.LockTimeout is negative")
	}
	return control.Request{
		Selection: fleet.Selection{Stacks: r.Stacks},
		Author:    audit.Origin{Message: r.Message, Actor: r.Actor, API: true},
		Options: fleet.Options{LockTimeout: r.LockTimeout, Options: deploy.Options{
			Destroy: r.Destroy, Refresh: r.Refresh, Expect: r.Expect, Override: r.Override, Unprotect: r.Unprotect, Progress: r.Progress,
			Steering: plan.Steering{Only: r.Only, Except: r.Except, Replace: r.Replace, Forget: r.Forget},
		}},
	}, nil
}

// Plan finds what an apply would change. It takes no lock and changes no stack.
//
// It gives a plan along with the error where a guard refuses the plan, or where some stack could not be planned.
// The plan's notices and its stacks' Error fields then say why.
func (p *Platform) Plan(ctx context.Context, r Request) (*Plan, error) {
	planned, err := p.plan(ctx, r)
	return planned, classified(ctx, err)
}

func (p *Platform) plan(ctx context.Context, r Request) (*Plan, error) {
	request, err := r.internal()
	if err != nil {
		return nil, err
	}
	loaded, err := p.load(false)
	if err != nil {
		return nil, err
	}
	defer loaded.Close()
	planned, run, err := control.Plan(ctx, loaded.Fleet(p.options.Jobs), request, func(work func()) { work() })
	if err != nil {
		return nil, err
	}
	return planned, control.Faults(planned, run)
}

// WritePlan writes a plan in the format text, markdown, html or json. The last is what `platc plan --out` saves.
func WritePlan(w io.Writer, p *Plan, format string) error {
	return view.Plan(w, p, format, view.Options{})
}

// ReadPlan reads a plan that was saved as JSON.
func ReadPlan(r io.Reader) (*Plan, error) { return plan.Read(r) }
