package ledger

import (
	"maps"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/internal/model/addr"
)

// Home is a place for one object's entry: that of a resource, or of a package's child.
type Home struct {
	Place
	URN resource.URN
	// Ancestors are its parent, that one's parent and so on, up to the entry of the ordered component, which is left out.
	Ancestors []resource.URN
}

// HomeOf is where an entry is now.
func (l *Ledger) HomeOf(e *Entry) Home {
	home := Home{Place: e.Place, URN: e.URN}
	for parent := l.live[e.Parent]; parent != nil && parent.Role != Frame; parent = l.live[parent.Parent] {
		home.Ancestors = append(home.Ancestors, parent.URN)
	}
	return home
}

// Rehome moves single entries, where Move moves all that an instance owns. An entry takes the type of its new home.
// One that is in the way goes to the home that was given up, so that two objects can swap their addresses:
//
//	asked      a ─▶ b        (b has an entry, which is not asked to move)
//	done       a ─▶ b, b ─▶ a
//
// It gives all the moves that it made.
func (l *Ledger) Rehome(asked map[resource.URN]Home) map[resource.URN]Home {
	homes, taken := map[resource.URN]Home{}, map[resource.URN]bool{}
	for from, home := range asked {
		homes[from], taken[home.URN] = home, true
	}
	for from := range asked {
		if taken[from] {
			continue // It is not the start of a chain.
		}
		last := from
		for home, moves := asked[last]; moves; home, moves = asked[last] {
			last = home.URN
		}
		if l.Existing(last) != nil {
			homes[last] = l.HomeOf(l.live[from])
		}
	}
	renamed, owners := map[resource.URN]resource.URN{}, map[addr.Address]addr.Address{}
	for from, home := range homes {
		renamed[from] = home.URN
		if e := l.live[from]; !e.Child && !home.Child && e.Owner != home.Owner {
			owners[e.Owner] = home.Owner
		}
	}
	defer l.carryAdoptions()()
	l.moveRecord(owners)
	l.Entries = slices.DeleteFunc(l.Entries, func(e *Entry) bool { return e.PendingReplacement && taken[e.URN] })
	for _, e := range l.Entries {
		home, moves := homes[e.URN]
		if e.rewrite(renamed); moves {
			e.Type, e.Parent = home.URN.Type(), append(home.Ancestors, l.Parent(home.Owner.Component))[0]
		}
	}
	for i, op := range l.Pending {
		l.Pending[i].Resource = op.Resource.Copy()
		if op.Type != pkgresource.OperationTypeCreating {
			(&Entry{State: l.Pending[i].Resource}).rewrite(renamed)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(homes)) {
		l.prepare(homes[from])
	}
	l.arrange()
	return homes
}

// prepare gives a home the entries above it. Those lose their dependencies, which may lead back to the entry that
// moves in. The apply records them again.
func (l *Ledger) prepare(home Home) {
	l.Name(home.Owner)
	l.ensureFrame(home.Owner.Component)
	parent := l.Parent(home.Owner.Component)
	for _, urn := range slices.Backward(home.Ancestors) {
		if l.live[urn] == nil {
			l.live[urn] = &Entry{State: &pkgresource.State{Type: urn.Type(), URN: urn, Parent: parent}}
			l.Entries = append(l.Entries, l.live[urn])
		}
		l.live[urn].keepDependencies(func(resource.URN) bool { return false })
		parent = urn
	}
}
