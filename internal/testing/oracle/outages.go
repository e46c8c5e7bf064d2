package oracle

import (
	"math"
	"slices"
)

// Nothing stays held for a step that it need not wait for. A step may run while a holder is held only if
//
//	hold ─▶ step      it could not have run before the hold, and
//	step ─▶ restore   the restore needs it.
//
// Where two holders each need a step under the other's hold, one of them must sit through steps of the other.
// So holds that are tied in that way count as one, but some holder that is out at the time must still need the step.

// outage is the part of a log in which one object is held.
type outage struct {
	hold, restore point
	from, to      int
	// back is when the address is in service again. That is after to if the held object is deleted to be replaced.
	back int
}

// inherited reports whether an earlier apply has left the object held.
func (o outage) inherited() bool { return o.from < 0 }

func (o outage) covers(s *Step) bool { return o.from < s.End && s.Start < o.to }

// isOut reports whether the holder is held, or gone for its replacement, while the step runs.
func (o outage) isOut(s *Step) bool { return o.from < s.End && s.Start < o.back }

// outages reads them from the log, before it is replayed. One lasts until its object is restored, replaced or deleted.
func (t *trial) outages() (all []outage) {
	held := map[string]int{}
	begin := func(address string, at int) {
		if _, already := held[address]; !already {
			held[address] = len(all)
			all = append(all, outage{point{role: holding, address: address}, point{role: restoring, address: address}, at, math.MaxInt, math.MaxInt})
		}
	}
	for _, o := range t.old {
		if o.State == Held && !o.Superseded && !t.removed(o) && !t.leavesOut(o.Address) {
			begin(o.Address, -1)
		}
	}
	for _, s := range t.Log {
		at, isHeld := held[s.Address]
		switch {
		case s.Op == Delete && (t.live[s.Address] == nil || t.live[s.Address].ID != s.Object), !s.touches():
		case s.Op != Delete && s.State == Held:
			begin(s.Address, s.Start)
		case isHeld && (s.Op == Delete || s.State != Held):
			all[at].to, all[at].back = s.Start, s.Start
			if s.Op == Delete && t.plans(s.Address, Replace) {
				all[at].back = t.recreated(s)
			}
			delete(held, s.Address)
		}
	}
	return all
}

// recreated is when the create that follows a delete starts, if it ever does.
func (t *trial) recreated(deleted *Step) int {
	for _, s := range t.Log {
		if s.Op == Create && s.Address == deleted.Address && s.Start > deleted.Start {
			return s.Start
		}
	}
	return math.MaxInt
}

// stands gives the points that a step is. A wait stands with the steps that it guards.
func (t *trial) stands(s *Step) (points []point) {
	for p, ran := range t.ran {
		if ran == s {
			points = append(points, p)
		}
	}
	for _, p := range t.changes() {
		// The instances of a resource start their afterCreate together.
		together := s.Op == Op(AfterCreate) && ResourceOf(p.address) == ResourceOf(s.Address)
		if together || (s.Op == Op(BeforeCreate) || s.Op == Op(AfterCreate)) && within(p.address, s.Address) {
			points = append(points, p)
		}
	}
	for _, o := range t.old {
		if s.Op == Op(BeforeDelete) && within(o.Address, s.Address) && t.goes(o) {
			points = append(points, deletion(o))
		}
	}
	return points
}

// precedence is what comes before what, in the order that the apply has taken.
type precedence map[point][]point

func (p precedence) link(first, then point) { p[first] = append(p[first], then) }

// after has the point, and all that it comes before.
func (p precedence) after(from point) map[point]bool {
	seen := map[point]bool{from: true}
	for queue := []point{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range p[queue[0]] {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return seen
}

// precedence has the constraints that may have bound the apply. That deletes come last is no reason to stay held.
func (t *trial) precedence() precedence {
	p, changes := precedence{}, t.changes()
	for _, c := range t.constraints {
		if c.tier >= should && c.then.role != finishing && c.then.role != nextRound && (c.rule == "replace" || !t.broken(c)) {
			p.link(c.first, c.then)
		}
		// A hold starts from the last applied properties, so it comes before the holder's own change.
		if own := (point{role: applying, address: c.first.address}); c.first.role == holding && slices.Contains(changes, own) {
			p.link(c.first, own)
		}
	}
	// Within a cycle no rule says which dependents wait for a late update, so any of them may.
	for _, late := range changes {
		for _, then := range changes {
			if late.role == updatingLate && t.follows(then.address, late.address) && !t.broken(constraint{first: late, then: then}) {
				p.link(late, then)
			}
			// The late updates of a resource start when all its instances are there.
			if late.role == updatingLate && then.role == applying && ResourceOf(then.address) == ResourceOf(late.address) {
				p.link(then, late)
			}
		}
	}
	// A replacement that deletes first may be one step, with all that it takes along.
	for _, o := range t.old {
		for _, root := range t.mayTake(o) {
			whole := point{role: applying, address: root.Address}
			p.link(deletion(o), whole)
			p.link(whole, deletion(o))
		}
	}
	return p
}

// mayTake adds to an object's takers the other replacements that it reads. A preview tells that it is taken along, and not by which.
func (t *trial) mayTake(o *Object) []*Object {
	roots := t.takers(o)
	for i := 0; i < len(roots); i++ {
		if len(t.takers(roots[i])) < 2 {
			continue
		}
		for _, other := range t.old {
			if t.deletedFirst(other) && slices.Contains(roots[i].mayNeed, other) && !slices.Contains(roots, other) {
				roots = append(roots, other)
			}
		}
	}
	return roots
}

func (t *trial) checkOutages(outages []outage) {
	if len(outages) == 0 {
		return
	}
	needs, tied := t.precedence(), t.precedence()
	for _, o := range outages {
		tied.link(o.restore, o.hold)
	}
	for _, c := range t.constraints {
		if c.first.role == holding {
			tied.link(point{role: restoring, address: c.first.address}, c.first)
		}
	}
	for _, o := range outages {
		for _, c := range t.constraints {
			if o.inherited() {
				tied.link(o.hold, c.first)
			}
		}
	}
	for _, o := range outages {
		since := tied.after(o.hold)
		for _, s := range t.Log {
			points := t.stands(s)
			if !o.covers(s) || len(points) == 0 || s.Address == o.hold.address && s.touches() {
				continue
			}
			// A component's wait stands around all its resources, and so also before the restore of one that was left held.
			if o.inherited() && s.Op == Op(BeforeCreate) && s.Address != o.hold.address && within(o.hold.address, s.Address) {
				continue
			}
			needed := func(p point) bool {
				later := needs.after(p)
				return slices.ContainsFunc(outages, func(open outage) bool {
					return (open.isOut(s) || open.hold.address == s.Address) && later[open.restore]
				})
			}
			switch {
			case !slices.ContainsFunc(points, func(p point) bool { return tied.after(p)[o.restore] && needed(p) }):
				t.fault("outage", "%s stays held for %s, which its restore does not need", o.hold.address, s)
			case !slices.ContainsFunc(points, func(p point) bool { return since[p] }):
				t.fault("outage", "%s stays held for %s, which could have come before the hold", o.hold.address, s)
			}
		}
	}
}
