package ledger

import (
	"slices"
	"testing"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"

	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

func holding(instances ...addr.Address) *Ledger {
	l := With(Names{Project: "u", Stack: "dev"}, rules.Record{}, &deploy.Snapshot{})
	for _, a := range instances {
		l.Name(a)
		l.ensureFrame(a.Component)
		l.Admit(&Entry{State: &pkgresource.State{Type: "x:y:Z", URN: l.URN(a, "x:y:Z"), Parent: l.Parent(a.Component), Custom: true, ID: "id"}})
	}
	return l
}

func TestRulesStayWithTheInstancesThatDoNotMove(t *testing.T) {
	disk := func(key string) addr.Address {
		return addr.Address{Component: "vm", Name: "disks", Key: key, Keyed: true}
	}
	deletes := func(names ...string) []rules.During {
		var rule rules.During
		for _, name := range names {
			rule.Delete = append(rule.Delete, addr.Address{Component: "vm", Name: name})
		}
		return []rules.During{rule}
	}
	l := holding(disk("a"), disk("b"))
	l.Record.Early["vm.disks"], l.Record.Serial["vm.disks"] = true, true
	l.Record.Durings["vm.power"] = deletes("disks")

	l.Move(map[addr.Address]addr.Address{disk("a"): {Component: "vm", Name: "root"}})

	for _, node := range []string{"vm.disks", "vm.root"} {
		if !l.Record.Early[node] || !l.Record.Serial[node] {
			t.Errorf("%s has lost deleteEarly or serial", node)
		}
	}
	if got, want := l.Record.Durings["vm.power"], deletes("disks", "root"); !slices.EqualFunc(got, want, rules.During.Equal) {
		t.Errorf("the rules of vm.power are %v, want %v", got, want)
	}
}

func TestAMoveDropsWhatAFailedCreateLeftAtItsTarget(t *testing.T) {
	from, to := addr.Address{Component: "app", Name: "old"}, addr.Address{Component: "app", Name: "new"}
	l := holding(from)
	l.Record.Waits["app.old"], l.Record.Waits["app.new"] = &compiler.Pause{Until: value.String("the object's")}, &compiler.Pause{Until: value.String("stale")}
	l.Record.Owed["app.new"] = ""

	l.Move(map[addr.Address]addr.Address{from: to})

	if got := l.Record.Waits["app.new"].Until.Text(); got != "the object's" || len(l.Record.Waits) != 1 || len(l.Record.Owed) != 0 {
		t.Errorf("waits are %v, and owed are %v", l.Record.Waits, l.Record.Owed)
	}
}
