package fleet

import (
	"fmt"
	"slices"
	"testing"

	"github.com/platc/platc/internal/model/addr"
)

func targetsOf(users int, stages func(user int) int) (targets []Target) {
	for u := range users {
		for s := range stages(u) {
			targets = append(targets, Target{Stack: addr.Stack{User: fmt.Sprint("user", u), Stage: fmt.Sprint("stage", s)}})
		}
	}
	return targets
}

// split checks that the shards part the targets by user, and gives each user's shard and each shard's size.
func split(t *testing.T, targets []Target, count int) (homes map[string]int, sizes []int) {
	t.Helper()
	homes = map[string]int{}
	total := 0
	for index := 1; index <= count; index++ {
		part := Shard{index, count}.Of(targets)
		for _, target := range part {
			if home := homes[target.User]; home != 0 && home != index {
				t.Fatalf("%s is in shards %d and %d", target.User, home, index)
			}
			homes[target.User] = index
		}
		sizes, total = append(sizes, len(part)), total+len(part)
	}
	if total != len(targets) {
		t.Fatalf("%d shards have %d of %d stacks", count, total, len(targets))
	}
	return homes, sizes
}

func TestShardsAreEven(t *testing.T) {
	for _, users := range []int{0, 1, 3, 9, 50, 201} {
		for _, count := range []int{1, 2, 4, 7, 16} {
			for most, stages := range map[int]func(int) int{1: func(int) int { return 1 }, 3: func(u int) int { return 1 + u%3 }} {
				if _, sizes := split(t, targetsOf(users, stages), count); slices.Max(sizes)-slices.Min(sizes) > most {
					t.Errorf("%d users with up to %d stacks: the sizes are %v", users, most, sizes)
				}
			}
		}
	}
}

func TestFewUsersMoveWhenOneComes(t *testing.T) {
	two := func(int) int { return 2 }
	before, _ := split(t, targetsOf(200, two), 4)
	for users := 201; users <= 240; users++ {
		after, _ := split(t, targetsOf(users, two), 4)
		moved := 0
		for user, home := range before {
			if after[user] != home {
				moved++
			}
		}
		if moved > 8 {
			t.Errorf("user %d moves %d others", users, moved)
		}
		before = after
	}
}

func TestShardsIgnoreTheOrderOfStacks(t *testing.T) {
	targets := targetsOf(30, func(u int) int { return 1 + u%2 })
	forward, _ := split(t, targets, 4)
	slices.Reverse(targets)
	if backward, _ := split(t, targets, 4); fmt.Sprint(forward) != fmt.Sprint(backward) {
		t.Errorf("got %v, then %v", forward, backward)
	}
}

func TestParseShard(t *testing.T) {
	if shard, err := ParseShard("2/4"); err != nil || shard != (Shard{2, 4}) {
		t.Errorf("got %v, %v", shard, err)
	}
	for _, text := range []string{"", "1", "0/4", "5/4", "-1/4", "1/0", "1/2/3", "a/b", "1/99999999"} {
		if _, err := ParseShard(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
