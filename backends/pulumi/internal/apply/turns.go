package apply

import (
	"context"
	"errors"

	"github.com/platc/platc/compiler/order"
)

// takeTurns runs each turn's steps once the turns before it have ended well. The first error calls stop, which must
// end ctx: nothing more starts, and what is running is waited for.
func takeTurns(ctx context.Context, turns []order.Turn, stop func(), run func(order.Step) error) error {
	type ending struct {
		turn int
		err  error
	}
	awaited, followers := make([]int, len(turns)), make([][]int, len(turns))
	ended, running := make(chan ending), 0
	start := func(i int) {
		running++
		go func() {
			err := ctx.Err()
			for _, step := range turns[i].Steps {
				if err == nil {
					err = run(step)
				}
			}
			ended <- ending{i, err}
		}()
	}
	for i, turn := range turns {
		for _, before := range turn.After {
			followers[before] = append(followers[before], i)
		}
		if awaited[i] = len(turn.After); awaited[i] == 0 {
			start(i)
		}
	}
	var errs []error
	for ; running > 0; running-- {
		end := <-ended
		if end.err != nil {
			stop()
			errs = append(errs, end.err)
			continue
		}
		for _, next := range followers[end.turn] {
			if awaited[next]--; awaited[next] == 0 {
				start(next)
			}
		}
	}
	return errors.Join(errs...)
}
