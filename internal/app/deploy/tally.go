package deploy

import (
	"cmp"
	"slices"
	"sync"

	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// tally notes which steps of a round ran. A change that rested on an unknown value may prove unnecessary.
type tally struct{ ran, failed sync.Map }

type operation struct {
	address string
	action  plan.Action
}

func (t *tally) watch(next progress.Sink) progress.Sink {
	return func(e progress.Event) {
		switch e.Kind {
		case progress.StepDone:
			t.ran.Store(operation{e.Address, e.Action}, true)
		case progress.StepFailed:
			t.failed.Store(audit.Step{Address: e.Address, Action: e.Action}, true)
		default:
		}
		next(e)
	}
}

func (t *tally) saw(address string, action plan.Action) bool {
	_, ok := t.ran.Load(operation{address, action})
	return ok
}

// count adds what the round did. A change that shows no step of its own counts once the round has finished.
func (t *tally) count(p *Proposal, finished bool, account *account) {
	for _, c := range p.changes {
		silent := c.Step == change.None || c.Owner.Kind == addr.Provider || c.Action == plan.Delete && c.Retained
		switch {
		case c.Deferred():
		case silent && finished, t.saw(c.Address, c.Action), c.Action == plan.Replace && t.saw(c.Address, plan.Create):
			account.did(componentOf(c.Owner), c.Action)
		case c.Action == plan.Replace && t.saw(c.Address, plan.Update):
			account.did(componentOf(c.Owner), plan.Update)
		case c.Action == plan.Replace && t.saw(c.Address, plan.Delete):
			// The replacement got no further, and the history must say that the old object is gone.
			account.Entry.Of(componentOf(c.Owner)).Done[plan.Delete]++
		case c.Action == plan.Create && t.saw(c.Address, plan.Adopt):
			account.did(componentOf(c.Owner), plan.Adopt)
		}
	}
	for step := range t.failed.Range {
		account.Entry.Failed = append(account.Entry.Failed, step.(audit.Step))
	}
	slices.SortFunc(account.Entry.Failed, func(a, b audit.Step) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Action, b.Action))
	})
}
