package fleet

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxShards keeps a slip of the finger from costing minutes.
const maxShards = 10_000

// Shard is part Index of Count, counted from 1. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// ParseShard reads the I/N form.
func ParseShard(text string) (Shard, error) {
	left, right, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(left)
	count, badCount := strconv.Atoi(right)
	if badIndex != nil || badCount != nil || index < 1 || index > count || count > maxShards {
		return Shard{}, errors.New("use I/N with I from 1 to N, as in 2/4")
	}
	return Shard{index, count}, nil
}

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Of keeps the targets of this shard. A user's stacks stay together, so that dev is still applied before prod.
//
// Each user ranks the shards by a hash of its name and their number, and takes the first that is not yet
// full. The limit makes the shards even, and the ranking lets few users move when one comes or goes.
func (s Shard) Of(targets []Target) []Target {
	if s.Count == 0 {
		return targets
	}
	weights, turns := map[string]int{}, map[string][]byte{}
	for _, t := range targets {
		weights[t.User]++
		turns[t.User] = score(t.User, -1)
	}
	users := slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), bytes.Compare(turns[a], turns[b]))
	})
	loads, mine := make([]int, s.Count), map[string]bool{}
	for _, user := range users {
		// Once no shard has room, the least loaded ones count as having it.
		fullest := max(len(targets)/s.Count-weights[user], slices.Min(loads))
		chosen, best := 0, []byte(nil)
		for i, load := range loads {
			if rank := score(user, i); load <= fullest && bytes.Compare(rank, best) > 0 {
				chosen, best = i, rank
			}
		}
		loads[chosen] += weights[user]
		mine[user] = chosen+1 == s.Index
	}
	return slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return !mine[t.User] })
}

func score(user string, shard int) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", user, shard))
	return sum[:]
}
