package deploy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// account is what an apply has done in all its rounds. It keeps the apply's entry in the stack's history.
type account struct {
	audit.Writer
	done plan.Counts
}

// newAccount stores nothing yet, so an apply that finds nothing to write leaves no entry.
func (p *Proposal) newAccount(command audit.Command) *account {
	a := &account{done: plan.Counts{}}
	a.Entry = audit.Entry{Stack: p.Plan.Stack, Command: command, Flags: p.options.flags()}
	a.Warn = func(text string) {
		p.options.Progress(progress.Event{Kind: progress.Message, Stack: p.Plan.Stack, Text: text})
	}
	if origin := p.options.Origin; origin != nil {
		a.Shelf, a.Entry.Origin = audit.ShelfOf(p.stack), *origin
		if a.Entry.Message != "" {
			a.Entry.Message = p.preview.Redact(a.Entry.Message)
		}
	}
	return a
}

func (o Options) command() audit.Command {
	if o.Destroy {
		return audit.Destroy
	}
	return audit.Apply
}

// flags are the options that an auditor asks about.
func (o Options) flags() map[string][]string {
	flags := map[string][]string{"expect": o.Expect, "override": o.Override, "unprotect": o.Unprotect}
	maps.DeleteFunc(flags, func(_ string, values []string) bool { return len(values) == 0 })
	for _, flag := range plan.Flags(o.Steering) {
		flags[strings.TrimPrefix(flag.Name, "--")] = flag.Values
	}
	if o.Refresh {
		flags["refresh"] = []string{}
	}
	return flags
}

// begin stores what a round is about to do. A further one that only records what those before it did adds nothing.
func (a *account) begin(ctx context.Context, p *Proposal) error {
	if len(a.Entry.Rounds) > 0 && !p.hasSteps() {
		return nil
	}
	if a.Entry.Approval == audit.ByYes && a.Entry.Digest == "" {
		a.Entry.Digest = p.Plan.Digest
	}
	for _, n := range p.Plan.Notices {
		if guard := (audit.Guard{Kind: n.Kind, Address: n.Address, Message: n.Message}); n.Level == plan.Lifted && !slices.Contains(a.Entry.Lifted, guard) {
			a.Entry.Lifted = append(a.Entry.Lifted, guard)
		}
	}
	for _, c := range p.Plan.Components {
		if c.Action != plan.Same {
			// What an earlier round planned and did not do is planned again.
			changes := a.Entry.Of(c.Name)
			clear(changes.Planned)
			changes.Planned.Add(changes.Done)
			changes.Planned.Add(c.Counts())
		}
	}
	for _, drift := range p.Plan.Drift {
		a.Entry.Of(drift.Component)
	}
	for _, output := range p.Plan.Outputs {
		a.Entry.Of(output.Path)
	}
	return a.Begin(ctx, p.Plan)
}

func (a *account) did(component string, action plan.Action) {
	a.done[action]++
	a.Entry.Of(component).Done[action]++
}

// end gives the apply's own error back, along with any of its own.
func (a *account) end(ctx context.Context, err error) error {
	outcome := audit.OutcomeOf(err)
	_, partial := errors.AsType[*PartialError](err)
	_, refused := errors.AsType[*RefusedError](err)
	if outcome == audit.Failed && (partial || refused) {
		outcome = audit.Stopped
	}
	if unstored := a.End(ctx, outcome); unstored != nil {
		return errors.Join(err, unstored)
	}
	return err
}
