package oracle

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Object is something that a create made, and no delete has removed.
type Object struct {
	Address, ID string
	Inputs
	// Superseded marks an object whose replacement exists.
	Superseded bool
	// Needs are what it surely depends on. After a failure nobody can tell from outside whether the
	// state has the old spec or the new, so mayNeed has the dependencies of both, and Specs has both.
	Needs, mayNeed []*Object
	Specs          []Platform
}

// Output is the object's stdout.
func (o *Object) Output() string { return o.ID + "/" + o.Version }

// World is all that exists. Its zero value is empty.
type World struct {
	Objects []*Object
	// owed has the instances and components whose afterCreate is not passed: true if that is sure.
	owed map[string]bool
	// settled has, for each component whose last apply reached its end, the platform of that apply.
	settled map[string]Platform
}

// Live is the object that an instance has now, or nil.
func (w *World) Live(address string) *Object {
	if at := slices.IndexFunc(w.Objects, func(o *Object) bool { return o.Address == address && !o.Superseded }); at >= 0 {
		return w.Objects[at]
	}
	return nil
}

// Owes reports whether an afterCreate of the instance or component is still to come.
func (w *World) Owes(owner string) bool { return w.owed[owner] }

// Action is what a plan says of an address.
type Action string

// The actions that are no plain Op.
const (
	Replace  Action = "replace"
	Deferred Action = "deferred"
)

// Change is one line of a plan.
type Change struct {
	Address     string
	Action      Action
	DeleteFirst bool
}

// Round is one plan, and the log of its apply.
type Round struct {
	Platform Platform
	Changes  []Change
	Log      []*Step
	// Stopped marks an apply that failed or was interrupted.
	Stopped bool
	Steering
	// Asked are the objects that Replace named as the apply's first round began.
	Asked []*Object
}

// trial is the judging of one round.
type trial struct {
	Round
	ancestry
	world *World
	// spec is the round's platform as it is written. Platform has what is left out as it is.
	spec Platform
	// old are the objects that the round started with, and live those of them that were not superseded.
	old  []*Object
	live map[string]*Object
	// ran has the step, if any, that each point of the plan came to.
	ran         map[point]*Step
	constraints []constraint
	faults      []error
}

func (w *World) newTrial(r Round) *trial {
	t := &trial{Round: r, ancestry: r.Platform.ancestry(), world: w, spec: r.Platform, live: map[string]*Object{}, ran: map[point]*Step{}}
	t.Platform = w.asItIs(r.Platform, r.Steering)
	if t.old = slices.Clone(w.Objects); w.owed == nil {
		w.owed, w.settled = map[string]bool{}, map[string]Platform{}
	}
	for _, o := range t.old {
		if !o.Superseded {
			t.live[o.Address] = o
		}
	}
	t.gatherConstraints()
	return t
}

func (t *trial) fault(rule, format string, args ...any) {
	t.faults = append(t.faults, fmt.Errorf(rule+": "+format, args...))
}

// Judge checks a round against every rule, and brings the world to where the round left it.
func (w *World) Judge(r Round) error {
	t := w.newTrial(r)
	outages := t.outages()
	t.replay()
	t.checkConstraints()
	t.checkSerial()
	t.checkWaits()
	t.checkOutages(outages)
	t.checkLeftOut()
	t.settle()
	t.noteSettled()
	return errors.Join(t.faults...)
}

// Contradicts reports whether no order of the changes can keep deleteEarly together with the other rules.
// Nothing else is a reason to refuse: the defaults give way to each other.
func (w *World) Contradicts(r Round) bool {
	t := w.newTrial(r)
	return slices.ContainsFunc(t.constraints, func(c constraint) bool {
		return c.rule == string(DeleteEarly) && t.leads(c.then, c.first, func(other constraint) bool { return other.tier >= should })
	})
}

// Converged checks that the world is the platform: nothing lost, leaked, stale or left held.
func (w *World) Converged(p Platform) error { return w.Reached(Round{Platform: p}) }

// Reached is Converged for the components that an apply has chosen, with no object left that it was to replace.
func (w *World) Reached(r Round) error {
	var faults []error
	p := w.asItIs(r.Platform, r.Steering)
	for _, o := range w.Objects {
		if !r.leavesOut(o.Address) && (o.Superseded || !p.wants(o.Address) || slices.Contains(r.Asked, o)) {
			faults = append(faults, fmt.Errorf("leak: %s of %s is still there", o.ID, o.Address))
		}
	}
	for _, resource := range slices.DeleteFunc(p.Resources(""), r.leavesOut) {
		for _, address := range p.Instances(resource) {
			if o := w.Live(address); o == nil {
				faults = append(faults, fmt.Errorf("loss: %s does not exist", address))
			} else if want := w.wanted(p, address); o.State != Running || (!o.fulfils(want) || !matches(o.Late, want.Late)) && !w.lacks(p, resource, r.Steering) {
				faults = append(faults, fmt.Errorf("stale: %s has %+v, want %+v", address, o.Inputs, want))
			}
		}
	}
	return errors.Join(faults...)
}

// anyID stands for an id, which the engine makes up.
const anyID = "*"

func (w *World) wanted(p Platform, address string) Inputs {
	return p.Inputs(ResourceOf(address), func(source string, field Kind) string {
		if o := w.Live(source); o != nil && field == Reads {
			return o.Output()
		}
		return anyID
	})
}

func (in Inputs) fulfils(want Inputs) bool {
	return in.Generation == want.Generation && in.Version == want.Version && matches(in.Reads, want.Reads) && matches(in.Triggers, want.Triggers)
}

func matches(got, want string) bool {
	return slices.EqualFunc(strings.Split(got, ","), strings.Split(want, ","), func(g, w string) bool { return g == w || w == anyID })
}

// settle notes what the state now remembers of each object.
func (t *trial) settle() {
	for _, o := range t.world.Objects {
		if t.leavesOut(o.Address) {
			continue
		}
		if o.Superseded || !t.Platform.wants(o.Address) || t.deferred(o.Address) {
			if _, declared := t.Platform[ComponentOf(o.Address)]; declared {
				o.Specs = append(o.Specs, t.Platform)
			}
			continue
		}
		var needs []*Object
		for _, address := range t.Platform.needs(ResourceOf(o.Address)) {
			if need := t.world.Live(address); need != nil {
				needs = append(needs, need)
			}
		}
		if !t.Stopped || !slices.Contains(t.old, o) {
			o.Needs, o.mayNeed = needs, needs
		} else {
			o.Needs = slices.DeleteFunc(slices.Clone(o.Needs), func(need *Object) bool { return !slices.Contains(needs, need) })
			o.mayNeed = slices.Concat(o.mayNeed, needs)
		}
		// A rule is kept by address, so it stays while any object may still need it.
		if unfinished := slices.ContainsFunc(t.Changes, func(c Change) bool { return c.Action == Deferred }); t.Stopped || unfinished {
			o.Specs = append(o.Specs, t.Platform)
		} else {
			o.Specs = []Platform{t.Platform}
		}
	}
}

// planned finds the change of an address that has one of these actions.
func (t *trial) planned(address string, actions ...Action) (Change, bool) {
	if at := slices.IndexFunc(t.Changes, func(c Change) bool { return c.Address == address && slices.Contains(actions, c.Action) }); at >= 0 {
		return t.Changes[at], true
	}
	return Change{}, false
}

func (t *trial) plans(address string, actions ...Action) bool {
	_, ok := t.planned(address, actions...)
	return ok
}

// deferred tells a resource that cannot be expanded yet from one of the same address whose delete is put off.
func (t *trial) deferred(address string) bool {
	resource := ResourceOf(address)
	return t.plans(resource, Deferred) &&
		slices.ContainsFunc(append([]string{resource}, t.around[resource]...), func(name string) bool { return t.Platform.Has(name, When) }) &&
		!slices.ContainsFunc(t.Platform.Instances(resource), func(instance string) bool { return t.plans(instance, Action(Create)) })
}

// says tells whether a rule about deletion holds for the object: the spec has it, or the state remembers it.
func (t *trial) says(o *Object, test func(Platform) bool) (surely, maybe bool) {
	if test(t.Platform) {
		return true, true
	}
	for _, other := range t.old {
		maybe = maybe || ComponentOf(other.Address) == ComponentOf(o.Address) && slices.ContainsFunc(other.Specs, test)
	}
	return !slices.ContainsFunc(o.Specs, func(p Platform) bool { return !test(p) }), maybe
}

func (t *trial) has(o *Object, kind Kind) (surely, maybe bool) {
	return t.says(o, func(p Platform) bool { return p.Has(o.Address, kind) })
}
