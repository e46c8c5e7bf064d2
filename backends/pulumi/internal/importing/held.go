package importing

import (
	"cmp"
	"hash/crc32"
	"strings"
	"time"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/migration"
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

// became reports whether an import has made the stack's entry, which has the same id, of this one.
func (e *entry) became(held *ledger.Entry) bool {
	switch {
	case held.Created == nil:
		return false
	case e.object.Created != nil:
		return held.Created.Equal(*e.object.Created)
	default:
		return held.Created.Nanosecond() == e.nanoseconds() && !redrawn(e.object, held.State)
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
			if r.sameKind(string(old.object.Type), string(e.Type)) && old.became(e) {
				r.outcomes[old] = migration.Match{From: old.address, To: e.Address, Note: "already in the stack"}
			}
		}
	}
}
