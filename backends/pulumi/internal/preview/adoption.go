package preview

import (
	"maps"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

// `adopt: ID` takes over an object if there is one, and creates it otherwise. The plan asks the provider which it is,
// and sees to it that the stack does not also delete that object under an old address. apply/adoption.go carries it out.

// decideAdoption gives the goal an id to import by, if it has one to adopt that exists.
// known is false where the provider cannot be asked yet, and the apply has to.
func (d *dryRun) decideAdoption(goal *program.Goal) (known bool, err error) {
	if goal.SecretAdopt && !d.stack.Engine.Embedded() && d.state.Live(goal.URN) == nil {
		return false, diag.List{diag.Errorf(goal.Resource.At, codeBadValue, "%s is adopted by a secret id, which Pulumi's CLI would store in plain text", goal.Address).
			Helpf("unset PLATC_PULUMI and use a self-managed `state`")}
	}
	known = true
	if goal.Adopt != "" && d.state.Live(goal.URN) == nil {
		var exists bool
		if exists, known, err = goal.Exists(); exists {
			goal.Import = goal.Adopt
		}
	}
	goal.RetainIfAdopted(goal.Import != "" || d.state.IsAdopted(d.state.Existing(goal.URN)))
	goal.LeaveLateAlone()
	return known, err
}

// followAdopted offers to claim each entry that has an object which is adopted. If its address keeps it, that is a mistake.
func (d *dryRun) followAdopted(inv *stack.Inventory, claim func(*outcome, []*ledger.Entry) bool) error {
	var mistakes diag.List
	adopters := rules.NewIndex[*outcome](d.stack.Aliases)
	for _, urn := range slices.Sorted(maps.Keys(d.outcomes)) {
		o := d.outcomes[urn]
		if o.imported == nil || d.goals[urn] == nil {
			continue
		}
		found := stack.ObjectOf(o.imported.New, d.siteOf(o))
		same, _ := inv.Adopted(d.goals[urn].Adopt, found)
		var others []string
		for _, other := range adopters.Same(o, found) {
			others = append(others, other.place.Address)
		}
		if adopters.Add(o, found); len(others) == 0 && !claim(o, same) {
			for _, e := range slices.DeleteFunc(same, func(e *ledger.Entry) bool { return e.Delete }) {
				others = append(others, e.Address)
			}
		}
		if len(others) > 0 {
			mistakes.Add(diag.Errorf(d.stack.At(o.place.Owner), codeMove, "%s would adopt the object that %s manages", o.place.Owner, others[0]).
				Helpf("one object has one address: remove one of the two"))
		}
	}
	return mistakes.Distinct().Err()
}

// retainAdopted only forgets an entry that goes, and that may have the object which another address adopts.
func (f *findings) retainAdopted(inv *stack.Inventory) {
	for _, urn := range slices.Sorted(maps.Keys(f.run.outcomes)) {
		if o := f.run.outcomes[urn]; o.imported != nil && f.run.goals[urn] != nil {
			surely, perhaps := inv.Adopted(f.run.goals[urn].Adopt, stack.ObjectOf(o.imported.New, f.run.siteOf(o)))
			for _, e := range slices.Concat(surely, perhaps) {
				if f.run.goes(e) && !e.RetainOnDelete {
					e.RetainOnDelete = true
					f.learnt.notice(plan.Warning, kindIdentity, e.Address, "if they are two objects, delete the old one by hand",
						"%s may be the object that %s adopts, so it is only forgotten", e.Address, o.place.Address)
				}
			}
		}
	}
}

// An adoption that the plan cannot decide may be of an object that the stack gives up at another address. So:
//
//	this round   the adopter is deferred, and the deletes of its type wait
//	next round   its id and its provider are known, and followAdopted can tell

// postponeUndecided defers each adopter whose provider cannot be asked yet, if the plan is done with an object of its type.
func (d *dryRun) postponeUndecided() (found bool) {
	for urn, undecided := range d.undecided {
		goal := d.goals[urn]
		mayBeIts := func(e *ledger.Entry) bool { return d.ends(e) && d.stack.SameKind(string(e.Type), goal.Resource.Token) }
		if node := goal.Address.Node(); undecided && d.learnt.postponed[node] == nil && slices.ContainsFunc(d.state.Entries, mayBeIts) {
			d.learnt.postponed[node], found = goal.Unknown, true
		}
	}
	return found
}

// awaitDeferredHeirs has the scheduler postpone those deletes, as it does all that a deferred resource depends on.
// In Kubernetes that needs no `adopt`: any resource of the kind, or any package, may prove to name the same object.
func (f *findings) awaitDeferredHeirs() {
	in := &f.preview.Order
	for _, node := range slices.SortedFunc(maps.Keys(in.Deferred), addr.Compare) {
		declared, heir := f.stack.Program.Resources[node], order.Object{Owner: node}
		if declared == nil || declared.Absent || f.learnt.omitted[node] || !declared.Adopts && !rules.IsKubernetes(declared.Token) {
			continue
		}
		for _, c := range f.found.Steps {
			if c.Action != plan.Delete || !f.mayPass(c, node) {
				continue
			}
			if heir.DependsOn = append(heir.DependsOn, c.Object); declared.Adopts && !c.Retained {
				c.Adopter = node.String()
			}
		}
		if len(heir.DependsOn) > 0 {
			in.Objects = append(in.Objects, heir)
		}
	}
}

// passOnAdoption keeps an adopted object retained where its address leaves the spec and another has it too.
func (d *dryRun) passOnAdoption(inv *stack.Inventory) (again bool) {
	for _, e := range inv.Entries {
		if !e.RetainOnDelete || !d.state.IsAdopted(e) || !d.goes(e) {
			continue
		}
		for _, twin := range inv.Twins(e) {
			if !d.ends(twin) && !d.state.IsAdopted(twin) {
				d.state.Record.Adopted[twin.Address], again = string(twin.ID), true
			}
		}
	}
	return again
}
