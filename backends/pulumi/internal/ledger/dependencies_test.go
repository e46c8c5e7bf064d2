package ledger

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/internal/model/addr"
)

// An unfinished apply can leave dependencies on whole components that form a cycle with a direct one.
func TestArrangeKeepsADependencyInACycleOfComponents(t *testing.T) {
	first, stale, last := addr.Address{Component: "b", Name: "first"}, addr.Address{Component: "a", Name: "stale"}, addr.Address{Component: "c", Name: "last"}
	l := holding(first, stale, last)
	entry := func(a addr.Address) *Entry { return l.Live(l.URN(a, "x:y:Z")) }
	entry(first).Dependencies = []resource.URN{l.Parent("a")}
	entry(stale).Dependencies = []resource.URN{l.Parent("c")}
	entry(last).Dependencies = []resource.URN{entry(first).URN}

	l.arrange()

	if len(entry(last).Dependencies) != 1 || slices.Index(l.Entries, entry(last)) < slices.Index(l.Entries, entry(first)) {
		t.Errorf("%s no longer follows %s", last, first)
	}
}
