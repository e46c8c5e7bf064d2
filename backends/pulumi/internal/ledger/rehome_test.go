package ledger

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/internal/model/addr"
)

func TestAnEntryInTheWayTakesTheHomeThatWasGivenUp(t *testing.T) {
	left, right, reader := addr.Address{Component: "app", Name: "left"}, addr.Address{Component: "app", Name: "right"}, addr.Address{Component: "app", Name: "reader"}
	l := holding(left, right, reader)
	entry := func(a addr.Address) *Entry { return l.Live(l.URN(a, "x:y:Z")) }
	entry(left).ID, entry(right).ID = "was left", "was right"
	entry(reader).Dependencies = []resource.URN{entry(left).URN}
	l.Record.Adopted["app.left"] = "was left"

	l.Rehome(map[resource.URN]Home{entry(left).URN: l.HomeOf(entry(right))})

	if entry(right).ID != "was left" || entry(left).ID != "was right" {
		t.Errorf("left has %q, and right has %q", entry(left).ID, entry(right).ID)
	}
	if entry(reader).Dependencies[0] != entry(right).URN || !l.IsAdopted(entry(right)) || l.IsAdopted(entry(left)) {
		t.Errorf("the reader depends on %s, and adopted are %v", entry(reader).Dependencies, l.Record.Adopted)
	}
}
