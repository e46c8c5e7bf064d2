package preview

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/internal/model/addr"
)

// postponeAfterEarly defers the changes that must follow the removals of a deferred deleteEarly resource,
// since only a later round can tell whether it has any.
func (d *dryRun) postponeAfterEarly() (found bool) {
	program, deferred, postponed := d.stack.Program, d.deferred(), d.learnt.postponed
	early := map[addr.Address]bool{}
	for _, e := range d.state.Entries {
		node := e.Owner.Node()
		_, waits := deferred[node]
		if waits && !d.learnt.omitted[node] && e.IsReal() && !e.Delete && (program.Resources[node].DeleteEarly || d.state.Record.Early[node.String()]) {
			early[node] = true
		}
	}
	if len(early) == 0 {
		return false
	}
	// What those resources wait for cannot wait for them. Nor can a replacement whose object is deleted in this round.
	due := map[addr.Address]bool{}
	for node := range early {
		maps.Copy(due, program.Graph.Ancestors(node))
	}
	for grown := true; grown; {
		grown = false
		for _, o := range d.outcomes {
			if node := o.place.Owner.Node(); o.deletedAt > 0 && !due[node] && d.takenAlong(node, due) {
				due[node], grown = true, true
				maps.Copy(due, program.Graph.Ancestors(node))
			}
		}
	}
	for _, first := range slices.SortedFunc(maps.Keys(early), addr.Compare) {
		dependents := d.recordedDependents(first)
		for node := range program.Resources {
			_, waits := deferred[node]
			if d.changed[node] && !waits && !due[node] && (node.Component == first.Component || dependents[node]) {
				postponed[node], found = append(postponed[node], first), true
			}
		}
	}
	return found
}

// takenAlong reports whether a resource follows one of those that are due and that is replaced by deleting first.
func (d *dryRun) takenAlong(resource addr.Address, due map[addr.Address]bool) bool {
	ancestors := d.stack.Program.Graph.Ancestors(resource)
	for _, o := range d.outcomes {
		if node := o.place.Owner.Node(); o.deletedAt > 0 && due[node] && ancestors[node] {
			return true
		}
	}
	return false
}

// recordedDependents are the resources that depended on an instance of this one when they were last applied.
func (d *dryRun) recordedDependents(node addr.Address) map[addr.Address]bool {
	dependents := map[addr.Address]bool{}
	joins := map[resource.URN]bool{} // those with such an instance. A join comes before its dependents.
	for _, e := range d.state.Entries {
		for _, urn := range e.Dependencies {
			if place := d.state.PlaceOf(urn); joins[urn] || place.Owner.Node() == node || place.Role == ledger.Frame && place.Owner.Component == node.Component {
				dependents[e.Owner.Node()], joins[e.URN] = true, ledger.IsJoin(e.URN)
			}
		}
	}
	return dependents
}
