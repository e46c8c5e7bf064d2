package main

import (
	"maps"
	"slices"
	"sync"
	"testing"
)

// tally counts what the cases of a seeded test came across, to show what a run has covered. A nil one counts nothing.
type tally struct {
	mutex  sync.Mutex
	counts map[string]int
}

// newTally logs its counts once the test and all of its subtests have ended.
func newTally(t *testing.T) *tally {
	all := &tally{counts: map[string]int{}}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(all.counts)) {
			t.Logf("%4d  %s", all.counts[what], what)
		}
	})
	return all
}

func (t *tally) add(what string) {
	if t != nil {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.counts[what]++
	}
}
