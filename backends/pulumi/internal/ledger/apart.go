package ledger

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
)

// The resource b-c of a, and c of a-b, both come to the logical name a-b-c, and so may get one name in the cloud.
// Where a stack has both, their new objects get a hash of the address. Another name could replace an object,
// so those that exist keep theirs, and so do the new ones when the other resource has gone.

// NameApart marks the resources of a program that would share a logical name.
func (l *Ledger) NameApart(resources map[addr.Address]*compiler.Resource) {
	first := make(map[string]addr.Address, len(resources))
	for node, declared := range resources {
		name := node.Component + "-" + node.Name
		switch other, taken := first[name]; {
		case declared.Absent:
		case taken:
			l.Record.Apart[node.String()], l.Record.Apart[other.String()] = true, true
		default:
			first[name] = node
		}
	}
	// An object that has left the spec is deleted only after the new one is made.
	for _, e := range l.Entries {
		node := e.Owner.Node()
		if other, taken := first[node.Component+"-"+node.Name]; taken && other != node && e.IsReal() && !slices.Contains(resources[other].MovedFrom, node) {
			l.Record.Apart[other.String()] = true
		}
	}
	if len(l.Record.Apart) == 0 {
		return
	}
	keep := func(place Place, urn resource.URN) {
		if a := place.Owner; !place.Child && l.Record.Apart[a.Node().String()] && urn.Name() == plainName(a) {
			l.Record.Addresses[a.Component+"/"+urn.Name()] = a.String()
		}
	}
	for _, e := range l.Entries {
		keep(e.Place, e.URN)
	}
	for _, op := range l.Pending {
		keep(l.PendingPlace(op), op.Resource.URN)
	}
}

// LogicalName is the name that providers see, and derive cloud names from.
func (l *Ledger) LogicalName(a addr.Address) string {
	name := plainName(a)
	if len(l.Record.Apart) > 0 && l.Record.Apart[a.Node().String()] && l.Record.Addresses[a.Component+"/"+name] != a.String() {
		return addr.HashedLabel(a.Component+"-"+a.Name+"-"+a.Key, a.String())
	}
	return name
}

// URN is the URN of a resource instance or of a provider.
func (l *Ledger) URN(a addr.Address, typ string) resource.URN {
	return l.named(a, typ, l.LogicalName(a))
}
