package deploy

import (
	"sync"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// tally notes which steps of a round ran. A change that rested on an unknown value may prove unnecessary.
type tally struct{ ran sync.Map }

type operation struct {
	address string
	action  plan.Action
}

func (t *tally) watch(next progress.Sink) progress.Sink {
	return func(e progress.Event) {
		if e.Kind == progress.StepDone {
			t.ran.Store(operation{e.Address, e.Action}, true)
		}
		next(e)
	}
}

func (t *tally) saw(address string, action plan.Action) bool {
	_, ok := t.ran.Load(operation{address, action})
	return ok
}

// count adds what the round did. A change that shows no step of its own counts once the round has finished.
func (t *tally) count(p *Proposal, finished bool, counts plan.Counts) {
	for _, c := range p.changes {
		silent := c.Step == change.None || c.Owner.Kind == addr.Provider || c.Action == plan.Delete && c.Retained
		switch {
		case c.Deferred():
		case silent && finished, t.saw(c.Address, c.Action), c.Action == plan.Replace && t.saw(c.Address, plan.Create):
			counts[c.Action]++
		case c.Action == plan.Replace && t.saw(c.Address, plan.Update):
			counts[plan.Update]++
		case c.Action == plan.Create && t.saw(c.Address, plan.Adopt):
			counts[plan.Adopt]++
		}
	}
}
