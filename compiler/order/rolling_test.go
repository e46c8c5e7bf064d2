package order

import (
	"fmt"
	"testing"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

func TestLongRollIsOneChainInOnePhase(t *testing.T) {
	const instances, stoppedAt = 3000, 1234
	b := &bulk{Input{
		Graph: graph.New(addr.Compare), Rules: map[addr.Address]Rules{at("a.r"): {Serial: true, Rolling: true}}, Waits: map[addr.Address]Waits{},
	}}
	kinds := []Change{{Action: plan.Update}, {Action: plan.Replace}, {Action: plan.Replace, DeleteFirst: true}}
	for i := instances - 1; i >= 0; i-- {
		owner := b.Changes[b.add(kinds[i%len(kinds)], fmt.Sprintf("a.r[%04d]", i))].Owner
		b.Waits[owner] = Waits{AfterCreate: true, Owed: i == stoppedAt}
	}
	schedule, err := Cut(&b.Input)
	if err != nil || len(schedule.Phases) != 1 || len(schedule.Phases[0].Changes) != 2*instances {
		t.Fatalf("want one phase with a change and a wait for each instance; the error is %v", err)
	}
	phase := schedule.Phases[0]
	var before addr.Address
	for i := range instances {
		change, wait := phase.Changes[2*i], phase.Changes[2*i+1]
		after := phase.After[change.Owner]
		switch {
		case change.Kind != Apply || wait.Kind != AfterCreate || wait.Owner != change.Owner:
			t.Fatalf("turn %d is %v and %v", i, change, wait)
		case i == 0 && change.Owner.Key != fmt.Sprint(stoppedAt), i > 1 && change.Owner.Key <= before.Key:
			t.Fatalf("turn %d is that of %s, after %s", i, change.Owner, before)
		case i > 0 && (len(after) == 0 || len(after) > 2 || after[0] != before):
			t.Fatalf("%s follows %v, and not just %s", change.Owner, after, before)
		}
		before = change.Owner
	}
}
