package program

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
)

// maxDirect is the longest list of dependencies that is recorded as it is. A longer one becomes a join, which ledger/joins.go explains.
const maxDirect = 16

// join is one that this run has asked for. The first to need it registers it, and the others wait for that.
type join struct {
	members  []resource.URN
	register func() error
}

// joined gives a short list that stands for these members, which must all be registered.
func (w *Walk) joined(members []ledger.Member) ([]ledger.Member, error) {
	if len(members) <= maxDirect {
		return members, nil
	}
	members = distinct(members)
	urn, urns := w.State.JoinOf(members), urnsOf(members)
	first, _ := w.joins.LoadOrStore(urn, &join{members: urns, register: sync.OnceValue(func() error {
		request := &pulumirpc.RegisterResourceRequest{Type: ledger.JoinType, Name: urn.Name(), Parent: string(w.State.Root()), Dependencies: texts(urns)}
		if err := w.throughProxies(request); err != nil {
			return err
		}
		_, err := w.monitor.register(request, nil)
		return err
	})})
	return []ledger.Member{{URN: urn}}, first.(*join).register()
}

// MembersOf gives the members of a join that this run has registered.
func (w *Walk) MembersOf(urn resource.URN) []resource.URN {
	if found, ok := w.joins.Load(urn); ok {
		return found.(*join).members
	}
	return nil
}

// distinct sorts the members in place, and drops repeats.
func distinct(members []ledger.Member) []ledger.Member {
	slices.SortFunc(members, func(a, b ledger.Member) int { return cmp.Compare(a.URN, b.URN) })
	return slices.Compact(members)
}

func urnsOf(members []ledger.Member) []resource.URN {
	urns := make([]resource.URN, len(members))
	for i, m := range members {
		urns[i] = m.URN
	}
	return urns
}
