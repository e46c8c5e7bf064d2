package apply

import "errors"

// takeTurns runs each turn once those that it comes after have ended well. It returns when none is running.
func takeTurns(after [][]int, run func(turn int) error) error {
	type ending struct {
		turn int
		err  error
	}
	awaited, followers := make([]int, len(after)), make([][]int, len(after))
	ended, running := make(chan ending), 0
	start := func(i int) {
		running++
		go func() { ended <- ending{i, run(i)} }()
	}
	for i, earlier := range after {
		for _, before := range earlier {
			followers[before] = append(followers[before], i)
		}
		if awaited[i] = len(earlier); awaited[i] == 0 {
			start(i)
		}
	}
	var errs []error
	for ; running > 0; running-- {
		end := <-ended
		if end.err != nil {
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
