package oracle

import (
	"maps"
	"slices"
)

func (t *trial) checkWaits() {
	for _, s := range t.Log {
		for _, owner := range append(Around(s.Address), s.Address) {
			switch s.Op {
			case Create:
				t.checkBeforeCreate(s, owner)
			case Delete:
				t.checkBeforeDelete(s, owner)
			default:
			}
		}
		t.checkWaitIsDue(s)
	}
	owners := maps.Clone(t.world.owed)
	for _, s := range t.Log {
		if s.Op == Create || s.Op == Delete || s.Op == Op(AfterCreate) {
			for _, owner := range append(Around(s.Address), s.Address) {
				owners[owner] = true
			}
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(owners)) {
		t.checkAfterCreate(owner)
	}
}

// lastWait is the owner's last wait that ended before the step.
func (t *trial) lastWait(moment Kind, owner string, step *Step) (last *Step) {
	for _, s := range t.Log {
		if s.Op == Op(moment) && s.Address == owner && s.precedes(step) {
			last = s
		}
	}
	return last
}

// guards checks that a wait stands between the step and all that these rules put before it from outside the owner.
func (t *trial) guards(moment Kind, owner string, step *Step, rules ...string) {
	wait := t.lastWait(moment, owner, step)
	if wait == nil {
		t.fault(string(moment), "%s starts without the wait of %s", step, owner)
		return
	}
	for _, c := range t.constraints {
		first := t.ran[c.first]
		if t.ran[c.then] == step && !c.unsure && slices.Contains(rules, c.rule) && first != nil && !within(first.Address, owner) &&
			first.precedes(step) && !first.precedes(wait) {
			t.fault(string(moment), "the wait of %s for %s starts before %s has ended", owner, step, first)
		}
	}
}

func (t *trial) checkBeforeCreate(s *Step, owner string) {
	if t.Platform.Has(owner, BeforeCreate) {
		t.guards(BeforeCreate, owner, s, "dependencies")
	}
}

func (t *trial) checkBeforeDelete(s *Step, owner string) {
	at := slices.IndexFunc(t.old, func(o *Object) bool { return o.ID == s.Object })
	// A wait is evaluated with its instance or component, so one that is added in this very edit may be unknown.
	if at >= 0 && !slices.ContainsFunc(t.old[at].Specs, func(p Platform) bool { return !p.Has(owner, BeforeDelete) }) {
		t.guards(BeforeDelete, owner, s, "teardown", "release")
	}
}

// checkWaitIsDue makes sure that nothing waits for a resource that is left in place.
func (t *trial) checkWaitIsDue(wait *Step) {
	guarded := map[Op]Op{Op(BeforeCreate): Create, Op(BeforeDelete): Delete}[wait.Op]
	if guarded == "" || slices.ContainsFunc(t.Log, func(s *Step) bool { return s.Op == guarded && within(s.Address, wait.Address) && wait.precedes(s) }) {
		return
	}
	// A component's beforeCreate comes before anything can tell whether a replacement in it proves necessary.
	excused := t.Stopped || wait.Op == Op(BeforeCreate) && !isResource(wait.Address)
	if !excused || !slices.ContainsFunc(t.Changes, func(c Change) bool {
		return within(c.Address, wait.Address) && (c.Action == Action(guarded) || c.Action == Replace)
	}) {
		t.fault(string(wait.Op), "%s waits for nothing", wait.Address)
	}
}

// checkAfterCreate follows an owner's debt through the log.
func (t *trial) checkAfterCreate(owner string) {
	surely, maybe := t.world.owed[owner]
	declared := t.Platform.Has(owner, AfterCreate) && (!isResource(owner) || t.Platform.wants(owner))
	var wait *Step
	for _, s := range t.Log {
		switch {
		case s.Op == Create && within(s.Address, owner) && !s.Failed:
			surely, maybe = declared, maybe || declared
		case s.Op == Op(AfterCreate) && s.Address == owner:
			wait = s
		}
	}
	if wait != nil && (!maybe || !declared) {
		t.fault(string(AfterCreate), "%s waits for nothing", owner)
	}
	surely = surely && declared && slices.ContainsFunc(t.world.Objects, func(o *Object) bool { return within(o.Address, owner) })
	for _, p := range t.changes() {
		s := t.ran[p]
		if s == nil || p.role != applying {
			continue
		}
		if within(s.Address, owner) && wait != nil && !s.precedes(wait) {
			t.fault(string(AfterCreate), "the wait of %s starts before %s has ended", owner, s)
		}
		// A resource with late properties is complete only with them, so its wait comes after the rest of its cycle.
		outside := !within(s.Address, owner) && t.follows(s.Address, owner) && !t.inCycle(s.Address, owner)
		if surely && outside && (wait == nil || !wait.precedes(s)) {
			t.fault(string(AfterCreate), "%s starts before the wait of %s has ended", s, owner)
		}
	}
	if t.leavesOut(owner) {
		return // The debt stays.
	}
	passed := wait != nil && !wait.Failed
	unfinished := t.Stopped || slices.ContainsFunc(t.Changes, func(c Change) bool { return c.Action == Deferred })
	if surely && !passed && !unfinished {
		t.fault(string(AfterCreate), "the wait of %s never ran", owner)
	}
	// The state tells only that a component's objects are not the same as before, as they are not after a delete either.
	maybe = maybe || declared && t.Stopped && slices.ContainsFunc(t.Log, func(s *Step) bool { return s.Op == Delete && slices.Contains(Around(s.Address), owner) })
	if delete(t.world.owed, owner); maybe && (t.Stopped || unfinished && !passed) {
		t.world.owed[owner] = surely && !passed
	}
}
