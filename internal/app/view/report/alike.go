package report

import (
	"fmt"

	"github.com/platc/platc/internal/model/plan"
)

// Alike groups the stacks that have the same diff: a report shows each change of one together with that of the others,
// and their order too. Stacks that change no resource are in no group.
func Alike(p *plan.Plan) [][]string {
	f := newFleet(p.Stacks)
	cards, count := map[string][]int{}, 0
	note := func(scope Scope) {
		count++
		for _, name := range scope.Stacks {
			cards[name] = append(cards[name], count)
		}
	}
	for _, c := range share(f, changed) {
		note(c.scope)
	}
	for _, c := range share(f, schedules) {
		if ruled(c.values[0]) {
			note(c.scope)
		}
	}
	var groups [][]string
	byCards := map[string]int{}
	for i, stack := range p.Stacks {
		own := cards[f.names[i]]
		if len(own) == 0 {
			continue
		}
		key := fmt.Sprint(own)
		if _, known := byCards[key]; !known {
			byCards[key], groups = len(groups), append(groups, nil)
		}
		groups[byCards[key]] = append(groups[byCards[key]], stack.Stack)
	}
	return groups
}
