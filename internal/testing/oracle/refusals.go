package oracle

import (
	"maps"
	"slices"
)

// A plan that refuses every --only would keep all the other rules. So each refusal must have one of the reasons that
// docs/emergencies.md lists. Where a stopped apply has left the state in doubt, the plan gets the benefit of that.

// ReplacesNothing reports whether --replace names no object that stays.
func (r Round) ReplacesNothing() bool {
	return len(r.Replace) > 0 && !slices.ContainsFunc(r.Asked, func(o *Object) bool { return r.Platform.wants(o.Address) })
}

// CannotLeaveOut reports whether the round's changes need those of a component that it leaves out.
func (w *World) CannotLeaveOut(r Round, component string) bool {
	if !r.leavesOut(component) {
		return false
	}
	t := w.newTrial(r)
	for name, before := range t.around {
		if !t.leavesOut(name) && slices.ContainsFunc(before, func(earlier string) bool { return within(earlier, component) && t.behind(earlier) }) {
			return true
		}
	}
	return slices.ContainsFunc(t.old, func(o *Object) bool {
		return within(o.Address, component) && (t.losesNeed(o) || t.owesEarlyDelete(o) || t.closesCircle(o))
	})
}

// noteSettled remembers the spec of each chosen component, if its apply has reached its end.
func (t *trial) noteSettled() {
	settled := t.world.settled
	maps.DeleteFunc(settled, func(component string, _ Platform) bool { return !t.leavesOut(component) })
	if t.Stopped || slices.ContainsFunc(t.Changes, func(c Change) bool { return c.Action == Deferred }) {
		return
	}
	for name := range t.spec {
		if !t.leavesOut(name) {
			settled[ComponentOf(name)] = t.spec
		}
	}
}

// behind reports whether something that is left out may lack what its dependents need: an object, late properties or an output.
func (t *trial) behind(name string) bool {
	was, settled := t.world.settled[ComponentOf(name)]
	if !settled || !isResource(name) {
		return !settled
	}
	missing := func(address string) bool { return t.live[address] == nil }
	undecided := t.spec.conditional(name) && !slices.ContainsFunc(t.Platform.Instances(name), func(address string) bool { return !missing(address) })
	return undecided || slices.ContainsFunc(t.spec.Instances(name), missing) ||
		t.spec.Has(name, Late) && !was.Has(name, Late) ||
		t.spec.Has(name, Off) != was.Has(name, Off) || t.spec.Has(name, Each) != was.Has(name, Each) ||
		slices.ContainsFunc(outputs, func(o output) bool { return t.spec.named(name, o.readers...) && !was.named(name, o.readers...) })
}

// conditional reports whether only a run may tell which instances a resource has.
func (p Platform) conditional(name string) bool {
	return slices.ContainsFunc(append(Around(name), name), func(owner string) bool { return p.Has(owner, When) })
}

// usesAddress is mayRestOn for any object of an address, since that is what the state's edges name.
func (t *trial) usesAddress(dependent *Object, address string) bool {
	return slices.ContainsFunc(dependent.mayNeed, func(need *Object) bool { return need.Address == address }) ||
		slices.ContainsFunc(t.old, func(o *Object) bool { return o.Address == address && t.mayRestOn(dependent, o, map[*Object]bool{}) })
}

// losesNeed reports whether the plan deletes what the object reads, or what it has come after and may no longer.
func (t *trial) losesNeed(o *Object) bool {
	resource := ResourceOf(o.Address)
	return slices.ContainsFunc(t.Changes, func(c Change) bool {
		if c.Action != Replace && c.Action != Action(Delete) {
			return false
		}
		need := ResourceOf(c.Address)
		reads := func(kinds ...Kind) bool {
			return slices.ContainsFunc(o.Specs, func(p Platform) bool {
				return slices.ContainsFunc(append(Around(resource), resource), func(owner string) bool {
					return slices.ContainsFunc(p.Arguments(owner, kinds...), func(source string) bool {
						return source == need || p.ancestry().follows(source, need)
					})
				})
			})
		}
		onlyFollows := !o.Superseded && t.spec.wants(o.Address) && !t.spec.conditional(resource) && t.follows(resource, need)
		return reads(Late) || t.usesAddress(o, c.Address) && (!onlyFollows || reads(Reads, ReadsID, BoundTo, BoundToID, LooksUp, When))
	})
}

// owesEarlyDelete reports whether the object may have to go before a change that the plan has.
func (t *trial) owesEarlyDelete(o *Object) bool {
	_, early := t.has(o, DeleteEarly)
	stays := t.spec.wants(o.Address) && !t.spec.conditional(ResourceOf(o.Address))
	return early && !stays && slices.ContainsFunc(t.old, func(dependent *Object) bool {
		return t.plans(dependent.Address, Action(Update), Replace) && t.usesAddress(dependent, o.Address)
	})
}

// closesCircle reports whether a chosen resource would come both before and after the object.
func (t *trial) closesCircle(o *Object) bool {
	joint := relation(func(name string) (earlier []string) {
		recorded := false
		for _, other := range t.old {
			if ResourceOf(other.Address) == name {
				recorded = true
				for _, need := range other.mayNeed {
					earlier = append(earlier, ResourceOf(need.Address))
				}
			}
		}
		if recorded && t.leavesOut(name) {
			return earlier
		}
		return slices.Concat(earlier, t.spec.awaited(name), t.spec.lateSources(name))
	})
	resource := ResourceOf(o.Address)
	return slices.ContainsFunc(joint.closure(resource), func(name string) bool {
		return !t.leavesOut(name) && slices.Contains(joint.closure(name), resource)
	})
}
