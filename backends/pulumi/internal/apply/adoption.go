package apply

import (
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/internal/model/shape"
)

// adopt imports what the plan has found, and asks the provider where the plan could not. renewed says that
// the instance gets a new object in this phase, which is platc's own even if the old one was adopted.
func (p *phase) adopt(goal *program.Goal, renewed bool) error {
	if wanted := p.x.plan.Wanted(goal.URN); p.state.Live(goal.URN) == nil {
		goal.Import = wanted.Goal.Import
		if wanted.Undecided {
			exists, _, err := goal.Exists()
			if err != nil {
				return err
			}
			if exists {
				goal.Import = goal.Adopt
				goal.SendDefaults(shape.Defaults{})
			}
		}
	}
	goal.LeaveLateAlone()
	goal.RetainIfAdopted(goal.Import != "" || p.state.IsAdopted(p.state.Existing(goal.URN)) && !renewed)
	return nil
}
