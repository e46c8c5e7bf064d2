package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// A join is an entry that stands for no object, and only depends on others, its members. Whoever depends on it
// depends on them, so two resources of a thousand instances need two thousand edges and not a million:
//
//	nodes[a] ─┐            ┌─▶ disks[a]
//	          ├─▶ join ────┤                 ─▶ is "depends on"
//	nodes[b] ─┘            └─▶ disks[b]
//
// A join never gets other members. When `disks` grows, shrinks or is replaced, the program registers another join,
// and each dependent moves over as it is registered. One that an apply has not reached keeps its old join, and so its
// old edges. Prune drops a join that nothing depends on.

// IsJoin reports whether the URN is that of a join.
func IsJoin(urn resource.URN) bool { return urn.Type() == JoinType }

// Member is what a join depends on. The id tells an object from its replacement, and is empty for a group.
type Member struct {
	URN resource.URN
	ID  resource.ID
}

// JoinOf is the URN of the join of these members, which are sorted by URN.
func (l *Ledger) JoinOf(members []Member) resource.URN {
	hash, urns := sha256.New(), make([]resource.URN, len(members))
	for i, m := range members {
		fmt.Fprintf(hash, "%q%q", m.URN, m.ID)
		urns[i] = m.URN
	}
	for {
		urn := l.urn("", JoinType, hex.EncodeToString(hash.Sum(nil)[:10]))
		// A move renames the members of a join, which may leave it with the name that others should have.
		if taken := l.live[urn]; taken == nil || slices.Equal(taken.dependencies(), urns) {
			return urn
		}
		hash.Write([]byte{0})
	}
}

// MembersOf gives the members of a recorded join.
func (l *Ledger) MembersOf(join resource.URN) []resource.URN {
	if e := l.live[join]; e != nil {
		return e.Dependencies
	}
	return nil
}

// Comparer tells whether two lists of dependencies mean the same, however each side has put them into joins.
// The lists of a resource's instances share their joins, and it looks through those only once.
type Comparer struct {
	// Recorded and Wanted give the members of the joins of either side.
	Recorded, Wanted func(join resource.URN) []resource.URN

	known map[string][2]behind
}

// behind is what one side's joins stand for. extra is the part of it that the other side's joins lack.
type behind struct {
	all   map[resource.URN]bool
	extra []resource.URN
}

// Same compares an entry's dependencies with those that the program gives it.
func (c *Comparer) Same(recorded, wanted []resource.URN) bool {
	oldJoins, oldDirect := splitJoins(recorded)
	newJoins, newDirect := splitJoins(wanted)
	key := fmt.Sprint(oldJoins, newJoins)
	sides, ok := c.known[key]
	if !ok {
		was, now := lookThrough(oldJoins, c.Recorded), lookThrough(newJoins, c.Wanted)
		sides = [2]behind{{was, missing(was, now)}, {now, missing(now, was)}}
		if c.known == nil {
			c.known = map[string][2]behind{}
		}
		c.known[key] = sides
	}
	covered := func(direct map[resource.URN]bool, joined behind, otherDirect map[resource.URN]bool, other behind) bool {
		return !slices.ContainsFunc(joined.extra, func(urn resource.URN) bool { return !otherDirect[urn] }) &&
			!slices.ContainsFunc(missing(direct, otherDirect), func(urn resource.URN) bool { return !other.all[urn] })
	}
	return covered(oldDirect, sides[0], newDirect, sides[1]) && covered(newDirect, sides[1], oldDirect, sides[0])
}

func splitJoins(urns []resource.URN) (joins []resource.URN, direct map[resource.URN]bool) {
	direct = make(map[resource.URN]bool, len(urns))
	for _, urn := range urns {
		if IsJoin(urn) {
			joins = append(joins, urn)
		} else {
			direct[urn] = true
		}
	}
	slices.Sort(joins)
	return joins, direct
}

// lookThrough gives the members of the joins, and of the joins among those.
func lookThrough(joins []resource.URN, membersOf func(resource.URN) []resource.URN) map[resource.URN]bool {
	found := map[resource.URN]bool{}
	for queue := slices.Clone(joins); len(queue) > 0; queue = queue[1:] {
		if IsJoin(queue[0]) {
			queue = append(queue, membersOf(queue[0])...)
		} else {
			found[queue[0]] = true
		}
	}
	return found
}

// missing lists, in no order, what the first set has and the second lacks.
func missing(set, other map[resource.URN]bool) (urns []resource.URN) {
	for urn := range set {
		if !other[urn] {
			urns = append(urns, urn)
		}
	}
	return urns
}
