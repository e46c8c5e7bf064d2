package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// New is the plan of these stacks, shown in the order given. The digest does not depend on that order.
func New(stacks ...*Stack) *Plan {
	p := &Plan{FormatVersion: FormatVersion, Stacks: stacks}
	if len(stacks) == 1 {
		p.Digest = stacks[0].Digest
		return p
	}
	lines := make([]string, len(stacks))
	for i, stack := range stacks {
		lines[i] = fmt.Sprintf("%q %q\n", stack.Stack, stack.Digest)
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "")))
	p.Digest = hex.EncodeToString(sum[:12])
	if parts := jointHints(stacks); parts != nil {
		p.Digest = Seal(p.Digest, parts)
	}
	return p
}

// Merge joins saved plans, such as those of several shards. Stacks keep the order in which they first appear.
func Merge(plans ...*Plan) (*Plan, error) {
	var stacks []*Stack
	digests := map[string]string{}
	for _, p := range plans {
		for _, stack := range p.Stacks {
			switch digest, seen := digests[stack.Stack]; {
			case !seen:
				digests[stack.Stack] = stack.Digest
				stacks = append(stacks, stack)
			case digest != stack.Digest:
				return nil, fmt.Errorf("%q has two different plans, with the digests %q and %q: leave out the older file", stack.Stack, digest, stack.Digest)
			}
		}
	}
	return New(stacks...), nil
}
