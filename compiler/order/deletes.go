package order

import (
	"slices"

	"github.com/platc/platc/internal/model/plan"
)

// orderDeletes gives the phase its deletes, which are sorted.
func (c *cutter) orderDeletes(p *Phase, vertices []int) {
	if p.Deletes = c.waves(vertices); len(p.Deletes) == 0 {
		return
	}
	turns := make(map[int]int, len(vertices))
	for i, v := range vertices {
		turn := Turn{Steps: c.vertices[v].steps}
		for _, e := range c.incoming[v] {
			if before, inside := turns[e.From]; inside {
				turn.After = append(turn.After, before)
			}
		}
		turns[v], p.Teardown = i, append(p.Teardown, turn)
	}
}

// waves groups deletes for the engine, which finishes one wave before it starts the next.
// A wait holds up its whole wave, so waits are put off until nothing else can run, and run together.
func (c *cutter) waves(vertices []int) [][]Step {
	blockers, unblocks := map[int]int{}, map[int][]int{}
	for _, v := range vertices {
		blockers[v] = 0
	}
	for _, v := range vertices {
		for _, e := range c.incoming[v] {
			if _, inside := blockers[e.From]; inside {
				blockers[v]++
				unblocks[e.From] = append(unblocks[e.From], v)
			}
		}
	}
	var deletes, waits []int
	var release func(v int)
	enqueue := func(v int) {
		switch steps := c.vertices[v].steps; {
		case len(steps) == 0:
			release(v)
		case steps[0].Action == plan.Wait:
			waits = append(waits, v)
		default:
			deletes = append(deletes, v)
		}
	}
	release = func(v int) {
		for _, next := range unblocks[v] {
			if blockers[next]--; blockers[next] == 0 {
				enqueue(next)
			}
		}
	}
	for _, v := range slices.DeleteFunc(slices.Clone(vertices), func(v int) bool { return blockers[v] > 0 }) {
		enqueue(v)
	}
	var waves [][]Step
	for len(deletes)+len(waits) > 0 {
		wave := deletes
		if deletes = nil; len(wave) == 0 {
			wave, waits = waits, nil
		}
		slices.Sort(wave)
		var steps []Step
		for _, v := range wave {
			steps = append(steps, c.vertices[v].steps...)
			release(v)
		}
		waves = append(waves, steps)
	}
	return waves
}
