package apply

import (
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
)

// noteOwedLate marks the instances that will owe those once they have the new object that is planned.
func (x *execution) noteOwedLate(state *ledger.Ledger) {
	var births map[addr.Address]string
	for goal := range x.plan.Goals() {
		address := goal.Address.String()
		if !x.plan.Wanted(goal.URN).Creates || !rules.Ignored(goal.Options.IgnoreChanges, goal.Resource.Late...) {
			continue
		}
		if births == nil {
			births = state.Births()
		}
		if _, noted := state.Record.OwedLate[address]; !noted {
			state.Record.OwedLate[address] = births[goal.Address]
		}
	}
}

// sendDespiteIgnored has the engine take these assignments also where ignoreChanges covers them.
// All else that it covers is sent as it is recorded, and so stays.
func sendDespiteIgnored(goal *program.Goal, recorded *ledger.Entry, assignments []compiler.Assignment) {
	var lifted, kept []string
	for _, pattern := range goal.Options.IgnoreChanges {
		if rules.Ignored([]string{pattern}, rules.Paths(assignments)...) {
			lifted = append(lifted, pattern)
		} else {
			kept = append(kept, pattern)
		}
	}
	if len(lifted) == 0 {
		return
	}
	if recorded != nil {
		sent := property.ToMap(goal.Sent)
		property.Keep(lifted, recorded.Inputs, sent)
		goal.Sent = property.FromMap(sent)
	}
	assignments = slices.DeleteFunc(slices.Clone(assignments), func(a compiler.Assignment) bool { return !rules.Ignored(lifted, a.Path) })
	goal.Sent, goal.Options.IgnoreChanges = rules.Assign(goal.Sent, assignments), kept
}
