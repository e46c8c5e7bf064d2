package oracle

import (
	"cmp"
	"slices"
)

// replay goes through the log, checks each step against the world as it was then, and does the step.
func (t *trial) replay() {
	type moment struct {
		at   int
		step *Step
	}
	var moments []moment
	for _, s := range t.Log {
		moments = append(moments, moment{s.Start, s})
		if !s.Failed {
			moments = append(moments, moment{s.End, s})
		}
	}
	slices.SortFunc(moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	points := map[*Step][]point{}
	for _, m := range moments {
		if m.at == m.step.Start {
			points[m.step] = t.start(m.step)
			t.checkHolders(m.step, points[m.step])
		} else {
			t.checkHolders(m.step, points[m.step])
			t.finish(m.step)
		}
	}
	for _, o := range t.world.Objects {
		if o.State == Held && !o.Superseded && !t.leavesOut(o.Address) && t.Platform.wants(o.Address) && !t.restoreFailed(o) {
			t.fault("during", "%s is left held", o.Address)
		}
	}
}

// restoreFailed excuses a holder whose last update was a restore that failed.
func (t *trial) restoreFailed(o *Object) bool {
	for _, s := range slices.Backward(t.Log) {
		if s.Op == Update && s.Object == o.ID {
			return s.Failed && s.State == Running
		}
	}
	return t.Stopped && slices.Contains(t.old, o)
}

func (t *trial) object(s *Step) *Object {
	if at := slices.IndexFunc(t.world.Objects, func(o *Object) bool { return o.ID == s.Object }); at >= 0 {
		return t.world.Objects[at]
	}
	return nil
}

// start gives the points of the plan that the step is.
func (t *trial) start(s *Step) (points []point) {
	o := t.object(s)
	switch {
	case s.Op == Create:
		points = []point{{role: applying, address: s.Address}}
		t.checkCreate(s)
	case s.Op == Lookup:
		points = []point{{role: lookingUp, address: s.Address}}
	case s.Op != Update && s.Op != Delete:
	case o == nil || s.Op == Update && o.Superseded:
		t.fault("objects", "%s is about %s, which is gone or replaced", s, s.Object)
	case s.Op == Delete:
		points = []point{deletion(o)}
		if !t.goes(o) {
			t.fault("planned", "%s is not in the plan", s)
		}
	default:
		points = t.update(s, o)
	}
	for _, p := range points {
		if p.role == applying {
			t.checkReady(s)
		}
		if earlier := t.ran[p]; earlier != nil && !earlier.Failed {
			t.fault("once", "%s runs twice", p)
		}
		t.ran[p] = s
	}
	return points
}

func (t *trial) checkCreate(s *Step) {
	if !t.plans(s.Address, Action(Create), Replace) {
		t.fault("planned", "%s is not in the plan", s)
	}
	was := t.live[s.Address]
	if was == nil {
		return
	}
	if was.Generation == s.Generation && was.Triggers == s.Triggers && !slices.Contains(t.Asked, was) {
		t.fault("objects", "%s is replaced for no reason", s.Address)
	}
	if change, _ := t.planned(s.Address, Replace); change.DeleteFirst == slices.Contains(t.world.Objects, was) {
		t.fault("planned", "%s is not replaced in the planned way, whose deleteFirst is %v", s.Address, change.DeleteFirst)
	}
}

// update tells what an update is by what it changes.
func (t *trial) update(s *Step, o *Object) (points []point) {
	late := t.Platform.Has(s.Address, Late)
	if s.Version != o.Version || s.Reads != o.Reads || s.Late != o.Late && !late {
		points = append(points, point{role: applying, address: s.Address})
	}
	if s.Late != o.Late && late {
		points = append(points, point{role: updatingLate, address: s.Address})
	}
	if len(points) > 0 && !t.plans(s.Address, Action(Create), Action(Update), Replace) {
		t.fault("planned", "%s is not in the plan", s)
	}
	switch {
	case s.State == Held && o.State != Held:
		points = append(points, point{role: holding, address: s.Address})
		if !slices.ContainsFunc(t.constraints, func(c constraint) bool { return c.first == points[len(points)-1] }) {
			t.fault("during", "%s is held, although nothing that it names is planned", s.Address)
		}
	case s.State != Held && o.State == Held:
		points = append(points, point{role: restoring, address: s.Address})
	}
	return points
}

// checkReady makes sure that a step has the values that its dependencies give now, and that all of those are done.
func (t *trial) checkReady(s *Step) {
	if want := t.world.wanted(t.Platform, s.Address); !s.fulfils(want) {
		t.fault("dependencies", "%s gets %+v, want %+v", s, s.Inputs, want)
	}
	for _, need := range t.Platform.needs(ResourceOf(s.Address)) {
		if o := t.world.Live(need); o == nil || !t.leavesOut(need) && !o.fulfils(t.world.wanted(t.Platform, need)) {
			t.fault("dependencies", "%s starts before %s is ready", s, need)
		}
	}
}

// checkHolders makes sure that no holder runs at this end of a step that it names.
func (t *trial) checkHolders(s *Step, points []point) {
	for _, c := range t.constraints {
		if c.first.role != holding || c.unsure || !slices.Contains(points, c.then) || !t.sets(c.first.address, c.then, s.Op) {
			continue
		}
		if slices.ContainsFunc(t.world.Objects, func(o *Object) bool { return o.Address == c.first.address && !o.Superseded && o.State != Held }) ||
			slices.ContainsFunc(t.Log, func(own *Step) bool {
				return own.Address == c.first.address && own.State == Running && own.Op != Delete && own.overlaps(s)
			}) {
			t.fault("during", "%s is not held during %s", c.first.address, s)
		}
	}
}

// sets is false where a planned replacement has turned out to be a step that the holder does not name.
func (t *trial) sets(holder string, p point, op Op) bool {
	kind := DuringUpdate
	if op == Create {
		kind = DuringCreate
	}
	return p.role == deleting || slices.Contains(t.Platform.Arguments(ResourceOf(holder), kind), ResourceOf(p.address))
}

func (t *trial) finish(s *Step) {
	w, o := t.world, t.object(s)
	switch {
	case s.Op == Create:
		made := &Object{Address: s.Address, ID: s.Object, Inputs: s.Inputs}
		if was := w.Live(s.Address); was != nil {
			was.Superseded = true
		}
		// The state names a dependency by address, so it may come to mean the new object.
		for _, other := range w.Objects {
			if slices.ContainsFunc(other.mayNeed, func(need *Object) bool { return need.Address == s.Address }) {
				other.mayNeed = append(slices.Clip(other.mayNeed), made)
			}
		}
		w.Objects = append(w.Objects, made)
	case o == nil:
	case s.Op == Update:
		o.Inputs = s.Inputs
	case s.Op == Delete:
		w.Objects = slices.DeleteFunc(w.Objects, func(other *Object) bool { return other == o })
	}
}

func (t *trial) checkSerial() {
	for i, s := range t.Log {
		serial := t.Platform.Has(s.Address, Serial)
		if o := t.live[s.Address]; o != nil && s.Op == Delete {
			serial, _ = t.has(o, Serial)
		}
		for j, other := range t.Log {
			if serial && i != j && s.touches() && other.touches() && ResourceOf(s.Address) == ResourceOf(other.Address) &&
				s.overlaps(other) && (other.Op == Delete || t.Platform.Has(s.Address, Serial)) {
				t.fault("serial", "%s overlaps %s", s, other)
			}
		}
	}
}

func (s *Step) touches() bool { return s.Op == Create || s.Op == Update || s.Op == Delete }
