package order

import (
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// ChangesIn gives the Changes of a phase, and the beforeDelete steps of earlier phases for the objects that it replaces.
// Such an object is still there if the replacement that was to take it along has proved unnecessary.
func (s *Schedule) ChangesIn(phase int) []Step {
	type wait struct {
		owner  addr.Address
		change int
	}
	steps := slices.Clone(s.Phases[phase].Changes)
	replaced, planned := map[int]bool{}, map[wait]bool{}
	for _, step := range steps {
		for _, i := range step.Changes {
			if replaced[i] = replaced[i] || step.Action == plan.Replace; step.Kind == BeforeDelete {
				planned[wait{step.Owner, i}] = true
			}
		}
	}
	for _, earlier := range s.Phases[:phase] {
		for _, step := range earlier.Changes {
			if step.Kind != BeforeDelete {
				continue
			}
			step.Changes = slices.DeleteFunc(slices.Clone(step.Changes), func(i int) bool {
				skip := !replaced[i] || planned[wait{step.Owner, i}]
				planned[wait{step.Owner, i}] = true
				return skip
			})
			if len(step.Changes) > 0 {
				steps = append(steps, step)
			}
		}
	}
	return steps
}
