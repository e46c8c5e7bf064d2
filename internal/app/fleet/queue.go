package fleet

import (
	"context"
	"slices"
)

// each calls work for every member that has no error yet, at most Jobs at a time, each after those that the sequence puts
// before it. Of the members that are ready, the first in the list starts first. Those that wait for a failed one are skipped.
// Members that go ahead all end before any other starts. Once mostFailures have failed, unless that is 0, no more start.
func (r *Run) each(ctx context.Context, sequence *stackGraph, mostFailures int, work func(*member) error) {
	q := newQueue(r, sequence)
	ended := make(chan *member)
	worked, failures := make([]bool, len(r.members)), 0
	for running := 0; running+len(q.ready) > 0; running-- {
		for ; running < r.jobs() && len(q.ready) > 0; running++ {
			m := r.members[q.ready[0]]
			q.ready = q.ready[1:]
			if m.err == nil {
				m.err = ctx.Err()
			}
			if m.err == nil && mostFailures > 0 && failures >= mostFailures {
				m.err = skipped("--max-failures was reached")
			}
			worked[m.index] = m.err == nil
			go func() {
				if m.err == nil {
					m.err = work(m)
				}
				ended <- m
			}()
		}
		m := <-ended
		if worked[m.index] && m.err != nil {
			failures++
		}
		q.end(m, m.err != nil && ctx.Err() == nil)
	}
}

// queue knows whose turn has come.
type queue struct {
	run      *Run
	sequence *stackGraph
	// waiting counts, for each member, those before it that have not ended. All that go ahead count as one more.
	waiting []int
	// ready has the indexes of the members that wait for nothing, sorted.
	ready []int
	// ahead counts the members that go ahead and have not ended. halt is set once one of them has failed.
	ahead int
	halt  error
}

func newQueue(r *Run, sequence *stackGraph) *queue {
	q := &queue{run: r, sequence: sequence, waiting: make([]int, len(r.members))}
	for _, m := range r.members {
		if m.ahead {
			q.ahead++
		}
	}
	for i, m := range r.members {
		if q.waiting[i] = len(sequence.In(m.Stack)); q.ahead > 0 && !m.ahead {
			q.waiting[i]++
		}
		if q.waiting[i] == 0 {
			q.ready = append(q.ready, i)
		}
	}
	return q
}

func (q *queue) end(m *member, failed bool) {
	var skip error
	if failed {
		skip = skippedAfter(m)
	}
	for _, edge := range q.sequence.Out(m.Stack) {
		q.release(q.run.byStack[edge.To], skip)
	}
	if !m.ahead {
		return
	}
	if q.halt == nil {
		q.halt = skip
	}
	if q.ahead--; q.ahead == 0 {
		for _, next := range q.run.members {
			if !next.ahead {
				q.release(next, q.halt)
			}
		}
	}
}

func (q *queue) release(m *member, skip error) {
	if m.err == nil {
		m.err = skip
	}
	if q.waiting[m.index]--; q.waiting[m.index] == 0 {
		at, _ := slices.BinarySearch(q.ready, m.index)
		q.ready = slices.Insert(q.ready, at, m.index)
	}
}
