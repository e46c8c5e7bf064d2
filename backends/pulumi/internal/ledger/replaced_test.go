package ledger

import (
	"slices"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/internal/model/addr"
)

func TestWhoMayUseAReplacedObject(t *testing.T) {
	disk, vm := addr.Address{Component: "a", Name: "disk"}, addr.Address{Component: "b", Name: "vm"}
	hour := func(n int64) *time.Time { return new(time.Unix(3600*n, 0)) }
	for name, c := range map[string]struct {
		created       *time.Time
		oldFirst, may bool
	}{
		"created after the replacement":            {created: hour(3)},
		"created before the replacement":           {created: hour(1), may: true},
		"of unknown age":                           {may: true},
		"later by the clock, but not in the state": {created: hour(3), oldFirst: true, may: true},
	} {
		for _, throughComponent := range []bool{false, true} {
			l := holding(disk, vm)
			fresh, dependent := l.Live(l.URN(disk, "x:y:Z")), l.Live(l.URN(vm, "x:y:Z"))
			old := &Entry{State: fresh.Copy(), Place: fresh.Place}
			old.Delete, old.Created, fresh.Created, dependent.Created = true, hour(0), hour(2), c.created
			if dependent.Dependencies = []resource.URN{fresh.URN}; throughComponent {
				dependent.Dependencies = []resource.URN{l.Parent("a")}
			}
			at := len(l.Entries)
			if c.oldFirst {
				at = slices.Index(l.Entries, dependent)
			}
			l.Entries = slices.Insert(l.Entries, at, old)

			objects := l.Objects()
			needs := slices.Clone(objects[slices.Index(l.Entries, dependent)].DependsOn)
			for i := 0; i < len(needs); i++ {
				needs = append(needs, objects[needs[i]].DependsOn...)
			}
			if !slices.Contains(needs, slices.Index(l.Entries, fresh)) || slices.Contains(needs, at) != c.may {
				t.Errorf("%s (through its component: %v): it needs %v, and the old object is %d", name, throughComponent, needs, at)
			}
		}
	}
}

func TestAReplacedObjectKeepsWhatIsOlderThanItself(t *testing.T) {
	disk, vm := addr.Address{Component: "a", Name: "disk"}, addr.Address{Component: "b", Name: "vm"}
	for diskCreated, needed := range map[int64]bool{1: true, 3: false} {
		l := holding(disk, vm)
		replace := func(address addr.Address, created int64) int {
			live := l.Live(l.URN(address, "x:y:Z"))
			old := &Entry{State: live.Copy(), Place: live.Place}
			old.Delete, old.Created, live.Created = true, new(time.Unix(created, 0)), new(time.Unix(10, 0))
			l.Entries = append(l.Entries, old)
			return len(l.Entries) - 1
		}
		// A hold has left the old VM ahead of the old disk.
		oldVM, oldDisk := replace(vm, 2), replace(disk, diskCreated)
		l.Entries[oldVM].Dependencies = []resource.URN{l.Entries[oldDisk].URN}
		if needs := l.Objects()[oldVM].DependsOn; slices.Contains(needs, oldDisk) != needed {
			t.Errorf("with a disk from %d the old VM needs %v, and the old disk is %d", diskCreated, needs, oldDisk)
		}
	}
}
