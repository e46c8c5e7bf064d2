package importing

import (
	"cmp"
	"context"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/migration"
	"github.com/platc/platc/internal/model/words"
)

// Content cannot tell which entries an earlier import has brought in: an update changes it, and two servers may each
// have a role that is equal in all. The time of creation can, since it lasts as long as the object, through updates
// and moves. An entry without one gets that of its import, with a checksum of its origin for the nanoseconds.

func (e *entry) nanoseconds() int {
	return int(crc32.ChecksumIEEE([]byte(cmp.Or(e.alias, e.origin))) % uint32(time.Second))
}

// created is the time of creation that the stack records.
func (e *entry) created() *time.Time {
	past := time.Unix(time.Now().Unix()-1, int64(e.nanoseconds())).UTC()
	return cmp.Or(e.object.Created, &past)
}

// became reports whether an import has made an object, which has the same id and this time of creation, of the entry.
func (e *entry) became(created *time.Time) bool {
	switch {
	case created == nil:
		return false
	case e.object.Created != nil:
		return created.Equal(*e.object.Created)
	default:
		return created.Nanosecond() == e.nanoseconds()
	}
}

// redrawn tells a password that the old tool has replaced since, which leaves its address and its id as they were.
func redrawn(a, b *pkgresource.State) bool {
	ours, theirs := property.Visible(a.Outputs), property.Visible(b.Outputs)
	for key, output := range a.Outputs {
		name := string(key)
		computed := !isNote(name) && !a.Inputs.HasValue(key) && !b.Inputs.HasValue(key)
		if was, now := ours.Get(name).Text(), theirs.Get(name).Text(); computed && output.IsSecret() && was != "" && now != "" && was != now {
			return true
		}
	}
	return false
}

// isNote tells an output that a provider keeps for itself, and that says nothing of the object.
func isNote(name string) bool { return strings.HasPrefix(name, "__") }

// findHeld settles the entries that an earlier import has brought in.
func (r *run) findHeld() {
	byID := map[resource.ID][]*ledger.Entry{}
	for _, e := range r.state.Entries {
		if e.IsReal() {
			byID[e.ID] = append(byID[e.ID], e)
		}
	}
	for _, old := range r.source.entries {
		if _, settled := r.outcomes[old]; settled || old.object == nil {
			continue
		}
		for _, e := range byID[old.object.ID] {
			switch {
			case !r.sameKind(string(old.object.Type), string(e.Type)) || redrawn(old.object, e.State):
			case old.became(e.Created):
				r.outcomes[old] = migration.Match{From: old.address, To: e.Address, Note: "already in the stack"}
			default:
				old.sameID = e.Address
			}
		}
	}
}

// Holdings lists a stack's objects.
func Holdings(ctx context.Context, s *stack.Stack) (holdings []migration.Holding, err error) {
	state, _, err := s.Read(ctx, s.Engine.Inspect)
	if err != nil {
		return nil, err
	}
	for _, e := range state.Entries {
		if e.IsReal() {
			holdings = append(holdings, migration.Holding{Stack: s.Program.Stack, Project: s.Program.Project, Address: e.Address, ID: string(e.ID), Created: e.Created})
		}
	}
	return holdings, nil
}

// checkOtherStacks refuses the entries that another stack has imported.
func (r *run) checkOtherStacks(ctx context.Context) {
	if r.request.File == "" {
		return
	}
	byID := map[resource.ID][]*entry{}
	for _, old := range r.imported {
		byID[old.object.ID] = append(byID[old.object.ID], old)
	}
	taken := map[string][]string{}
	for _, h := range r.request.Elsewhere(ctx) {
		for _, old := range byID[resource.ID(h.ID)] {
			// A stack that is itself the source is retired afterwards, like any other.
			isSource := old.alias != "" && old.object.URN.Project().String() == h.Project && old.object.URN.Stack().String() == h.Stack.Stage
			if !isSource && old.became(h.Created) {
				taken[h.Stack.String()] = append(taken[h.Stack.String()], old.address+" as "+h.Address)
			}
		}
	}
	for _, other := range slices.Sorted(maps.Keys(taken)) {
		slices.Sort(taken[other])
		r.refuse("one object has one stack: say `forget` of it in a map. If that import was a mistake, `platc pulumi "+other+" -- state delete URN` undoes it",
			"%s has imported %s", other, words.Few(taken[other], 5))
	}
}
