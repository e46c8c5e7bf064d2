package oracle

import (
	"slices"
)

// role is the part that a point plays in a plan.
type role string

const (
	applying     role = "the create or update of"
	updatingLate role = "the late update of"
	deleting     role = "the delete of"
	holding      role = "the hold of"
	restoring    role = "the restore of"
	lookingUp    role = "the lookup on"
	// finishing follows every change of the round, and so does nextRound, in which deferred resources change.
	finishing role = "the end of the changes"
	nextRound role = "the next round"
)

// point is a step that a plan may come to.
type point struct {
	role    role
	address string
	object  *Object
}

func (p point) String() string { return string(p.role) + " " + p.address }

func deletion(o *Object) point { return point{deleting, o.Address, o} }

// tier says how firm a constraint is. All but must give way where keeping them would break one of
// the same tier or a higher one, and only there.
type tier uint8

const (
	lastly tier = iota
	should
	must
)

// constraint puts one point before another. An unsure one need not be kept, but excuses those that it contradicts.
type constraint struct {
	first, then point
	rule        string
	tier        tier
	unsure      bool
}

func (t *trial) order(first, then point, rule string, firmness tier, sure bool) {
	t.constraints = append(t.constraints, constraint{first, then, rule, firmness, !sure})
}

// goes reports whether the plan deletes the object.
func (t *trial) goes(o *Object) bool {
	return t.plans(o.Address, Action(Delete)) && (t.live[o.Address] != o || !t.Platform.wants(o.Address) || t.deferred(o.Address)) ||
		t.live[o.Address] == o && t.plans(o.Address, Replace)
}

func (t *trial) removed(o *Object) bool {
	return !o.Superseded && t.goes(o) && !t.plans(o.Address, Replace)
}

func (t *trial) deletedFirst(o *Object) bool {
	change, _ := t.planned(o.Address, Replace)
	return change.DeleteFirst && !o.Superseded
}

// changes are the points at which instances get new inputs.
func (t *trial) changes() (points []point) {
	for _, c := range t.Changes {
		if c.Action == Action(Create) || c.Action == Action(Update) || c.Action == Replace {
			points = append(points, point{role: applying, address: c.Address})
			if t.Platform.Has(c.Address, Late) {
				points = append(points, point{role: updatingLate, address: c.Address})
			}
		}
	}
	return points
}

func (t *trial) gatherConstraints() {
	changes := t.changes()
	going := slices.DeleteFunc(slices.Clone(t.old), func(o *Object) bool { return !t.goes(o) })
	others := slices.Concat(changes, t.holds(changes, going), t.lookups(going))
	for _, then := range others {
		for _, first := range others {
			t.follow(first, then)
		}
		t.order(then, point{role: finishing}, "last", must, false)
		t.order(then, point{role: nextRound}, "deferred", must, false)
	}
	for _, o := range going {
		t.replacement(o, others)
		t.early(o, changes)
		for _, dependent := range t.old {
			if t.mayRestOn(dependent, o, map[*Object]bool{}) {
				t.outlive(o, dependent)
			}
		}
	}
}

// mayRestOn looks through an object that a stopped apply has deleted and not created again. The state keeps its edges,
// which name an address, and so may have come to mean a newer object.
func (t *trial) mayRestOn(dependent, o *Object, seen map[*Object]bool) bool {
	seen[dependent] = true
	return slices.ContainsFunc(dependent.mayNeed, func(need *Object) bool {
		renewed := t.live[dependent.Address] == nil && need.Address == o.Address
		return need == o || renewed || !seen[need] && t.live[need.Address] == nil && t.mayRestOn(need, o, seen)
	})
}

// rests reports whether the point's own values or dependencies lead to the resource, by way of late ones or not.
func (t *trial) rests(p point, resource string) (directly, around bool) {
	own := ResourceOf(p.address)
	sources := []string{own}
	if p.role == updatingLate {
		sources = append(sources, t.Platform.lateSources(own)...)
	}
	for i, source := range sources {
		itself := source == resource && (i > 0 || p.role == lookingUp)
		directly = directly || itself || t.follows(source, resource)
	}
	return directly, directly || t.inCycle(resource, own)
}

// follow says that a resource changes after what it depends on.
func (t *trial) follow(first, then point) {
	resource := ResourceOf(first.address)
	directly, around := t.rests(then, resource)
	switch {
	case first.role == lookingUp:
		for _, reader := range t.Platform.Resources(ComponentOf(resource)) {
			reads, _ := t.rests(then, reader)
			if slices.Contains(t.Platform.Arguments(reader, LooksUp), resource) && (reads || reader == ResourceOf(then.address)) {
				t.order(first, then, "lookups", must, then.role != restoring)
			}
		}
	case first.address == then.address && first.role == applying && then.role != applying && then.role != lookingUp:
		t.order(first, then, "late", must, then.role == updatingLate)
	case first == then || !around:
	case first.role == restoring:
		t.order(first, then, "during", should, directly && then.role == applying)
	case first.role == applying:
		// After a failure a holder is put back whatever else is left undone.
		t.order(first, then, "dependencies", must, directly && (then.role != restoring || !t.Stopped && !t.deferred(then.address)))
	case !t.inCycle(then.address, resource) && resource != ResourceOf(then.address):
		t.order(first, then, "late", must, directly && then.role == applying)
	case then.role != applying:
		t.order(first, then, "late", should, false)
	}
}

// replacement orders the two halves of one, and puts deletes last.
func (t *trial) replacement(o *Object, others []point) {
	create := point{role: applying, address: o.Address}
	switch {
	case t.deletedFirst(o):
		t.order(deletion(o), create, "replace", must, true)
	case !o.Superseded && !t.removed(o):
		t.order(create, deletion(o), "replace", must, true)
		fallthrough
	default:
		for _, change := range others {
			if change.role == applying {
				t.order(change, deletion(o), "last", lastly, true)
			}
		}
		return
	}
	// Nothing is deleted on the chance that it must be replaced, so it may have to wait for what decides that.
	if t.surelyReplaced(o) {
		return
	}
	t.order(create, deletion(o), "replace", should, false)
	for _, root := range t.old {
		if t.boundTo(o, root) {
			t.order(deletion(root), deletion(o), "replace", should, false)
		}
	}
}

// boundTo reports whether the delete-first replacement of root takes the object along.
func (t *trial) boundTo(o, root *Object) bool {
	return t.deletedFirst(root) && slices.Contains(o.mayNeed, root) && slices.ContainsFunc(o.Specs, func(p Platform) bool {
		return slices.Contains(p.Arguments(ResourceOf(o.Address), BoundTo, BoundToID), ResourceOf(root.Address))
	})
}

// takers lists the object, if it is replaced by deleting first, and all whose replacement takes it along.
func (t *trial) takers(o *Object) (roots []*Object) {
	if t.deletedFirst(o) {
		roots = []*Object{o}
	}
	for i := 0; i < len(roots); i++ {
		for _, root := range t.old {
			if t.boundTo(roots[i], root) && !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

func (t *trial) surelyReplaced(o *Object) bool {
	return slices.Contains(t.Asked, o) || o.Generation != t.world.wanted(t.Platform, o.Address).Generation
}

// early says that a removal with deleteEarly goes before the changes in its component and those of its dependents.
func (t *trial) early(o *Object, changes []point) {
	surely, maybe := t.has(o, DeleteEarly)
	if !maybe || !t.removed(o) {
		return
	}
	surely = surely && !t.Platform.wants(o.Address)
	t.order(deletion(o), point{role: finishing}, "last", must, false)
	for _, change := range changes {
		was := t.live[change.address]
		sibling := ComponentOf(change.address) == ComponentOf(o.Address)
		if !sibling && (was == nil || !slices.Contains(was.mayNeed, o)) {
			continue
		}
		sure := surely && (sibling || slices.Contains(was.Needs, o))
		t.order(deletion(o), change, string(DeleteEarly), must, sure)
		if was != nil && t.goes(was) {
			t.order(deletion(o), deletion(was), string(DeleteEarly), must, sure)
		}
	}
}

// outlive says that an object is deleted only when its dependent is gone, or has let go of it.
func (t *trial) outlive(o, dependent *Object) {
	sure := slices.Contains(dependent.Needs, o)
	if t.removed(dependent) {
		t.order(deletion(dependent), deletion(o), "teardown", must, sure)
		return
	}
	if surely, maybe := t.has(o, DeleteEarly); maybe && t.removed(o) && !dependent.Superseded {
		if surely {
			return
		}
		sure = false
	}
	unbound := func(p Platform) bool {
		return !slices.Contains(p.Arguments(ResourceOf(dependent.Address), BoundTo, BoundToID), ResourceOf(o.Address))
	}
	if sure && t.deletedFirst(o) && t.deletedFirst(dependent) && !unbound(t.Platform) && !slices.ContainsFunc(dependent.Specs, unbound) {
		t.order(deletion(dependent), deletion(o), "teardown", must, true)
	} else if t.goes(dependent) {
		t.order(deletion(dependent), deletion(o), "teardown", should, sure)
	}
	change := point{role: applying, address: dependent.Address}
	switch {
	case dependent.Superseded:
	case t.plans(dependent.Address, Action(Update), Replace):
		if !t.deletedFirst(o) || !t.follows(dependent.Address, o.Address) {
			t.order(change, deletion(o), "release", should, sure && !t.deletedFirst(o))
		}
	case t.deferred(dependent.Address) && !t.deletedFirst(o):
		t.order(point{role: nextRound}, deletion(o), "release", lastly, sure)
	}
}

// holds puts each step that a holder names between its hold and its restore, and gives the restores.
func (t *trial) holds(changes []point, going []*Object) (restores []point) {
	for _, holder := range t.old {
		if holder.Superseded || t.leavesOut(holder.Address) || t.removed(holder) || !t.Platform.wants(holder.Address) && !t.deferred(holder.Address) {
			continue
		}
		names := func(p Platform, kind Kind, address string) bool {
			return slices.Contains(p.Arguments(ResourceOf(holder.Address), kind), ResourceOf(address))
		}
		restore, held := point{role: restoring, address: holder.Address}, holder.State == Held
		inside := func(step point, sure bool) {
			held = true
			t.order(point{role: holding, address: holder.Address}, step, "during", must, sure)
			t.order(step, restore, "during", must, false)
			if t.plans(holder.Address, Action(Update), Replace) {
				t.order(step, point{role: applying, address: holder.Address}, "during", should, sure && t.namesAll(holder, step))
			}
		}
		for _, change := range changes {
			creates := change.role == applying && !t.plans(change.address, Action(Update))
			updates := change.role == updatingLate || !t.plans(change.address, Action(Create))
			if creates && names(t.Platform, DuringCreate, change.address) || updates && names(t.Platform, DuringUpdate, change.address) {
				inside(change, true)
			}
		}
		for _, o := range going {
			if surely, maybe := t.says(holder, func(p Platform) bool { return names(p, DuringDelete, o.Address) }); maybe {
				inside(deletion(o), surely)
				// The window may last to the end of the replacement that the delete is part of.
				for _, root := range t.takers(o) {
					t.order(point{role: applying, address: root.Address}, restore, "during", should, false)
				}
			}
		}
		if held {
			restores = append(restores, restore)
		}
	}
	return restores
}

// namesAll is false for a replacement that the holder names only should it turn out to be an update, or the reverse.
func (t *trial) namesAll(holder *Object, step point) bool {
	return step.role != applying || !t.plans(step.address, Replace) || t.sets(holder.Address, step, Create)
}

// lookups says that a lookup sees the removals among what it depends on, and gives the lookups.
func (t *trial) lookups(going []*Object) (points []point) {
	for _, reader := range t.Platform.Resources("") {
		for _, target := range t.Platform.Arguments(reader, LooksUp) {
			lookup := point{role: lookingUp, address: target}
			points = append(points, lookup)
			for _, o := range going {
				if directly, around := t.rests(lookup, ResourceOf(o.Address)); around && t.removed(o) {
					t.order(deletion(o), lookup, "lookups", should, directly)
				}
			}
		}
	}
	return points
}

// broken reports whether both points came to steps, and in the wrong order.
func (t *trial) broken(c constraint) bool {
	first, then := t.ran[c.first], t.ran[c.then]
	if c.first.role == nextRound {
		return then != nil
	}
	// A holder is put back after a step that failed, too.
	if c.then.role == restoring && first != nil && then != nil && first.End < then.Start {
		return false
	}
	return first != nil && then != nil && first != then && !first.precedes(then)
}

func (t *trial) leads(from, to point, through func(constraint) bool) bool {
	seen := map[point]bool{from: true}
	for queue := []point{from}; len(queue) > 0; queue = queue[1:] {
		for _, c := range t.constraints {
			if c.first == queue[0] && !seen[c.then] && through(c) {
				seen[c.then], queue = true, append(queue, c.then)
			}
		}
	}
	return seen[to]
}

func (t *trial) checkConstraints() {
	for _, c := range t.constraints {
		if c.unsure || !t.broken(c) || c.first.role == holding {
			continue
		}
		goal := c.first
		if c.rule == "last" {
			goal = point{role: finishing}
		}
		excuses := func(other constraint) bool {
			return other.tier >= should && (other.rule == "replace" || !t.broken(other))
		}
		if c.tier == must || !t.leads(c.then, goal, excuses) {
			t.fault(c.rule, "%s must come before %s", c.first, c.then)
		}
	}
}
