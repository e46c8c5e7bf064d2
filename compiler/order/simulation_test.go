package order

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/testing/oracle"
)

// simulation runs a schedule as the backend would, in a random one of the interleavings that it allows.
type simulation struct {
	*preview
	schedule *Schedule
	random   *rand.Rand
	clock    int
	log      []*oracle.Step
	// now has a copy of each instance's live object, and gone the old objects that are deleted or being deleted.
	now     map[string]*oracle.Object
	gone    map[*oracle.Object]bool
	created map[string]bool
	// late has the values that the runs so far have learnt.
	late   map[string]string
	looked map[addr.Address]bool
}

// task does its work in pieces, and yields between them: true if it got on, and false if it must wait for another.
type task = iter.Seq[bool]

func simulate(p *preview, schedule *Schedule, random *rand.Rand) ([]*oracle.Step, error) {
	s := &simulation{
		preview: p, schedule: schedule, random: random, now: map[string]*oracle.Object{}, gone: map[*oracle.Object]bool{},
		created: map[string]bool{}, late: map[string]string{}, looked: map[addr.Address]bool{},
	}
	for _, o := range p.objects {
		if live := *o; !o.Superseded {
			s.now[o.Address] = &live
		}
	}
	for i, phase := range schedule.Phases {
		for _, step := range phase.Holds {
			s.interleave(s.hold(step))
		}
		if phase.Runs && !s.interleave(s.walk(i)...) {
			return s.log, errors.New("the phase waits for itself")
		}
		for _, wave := range phase.Deletes {
			var tasks []task
			for _, step := range wave {
				tasks = append(tasks, s.remove(step))
			}
			s.interleave(tasks...)
		}
	}
	return s.log, nil
}

func (s *simulation) interleave(tasks ...task) (ended bool) {
	var running []func() (bool, bool)
	for _, t := range tasks {
		next, stop := iter.Pull(t)
		defer stop()
		running = append(running, next)
	}
	for stuck := false; len(running) > 0; {
		if stuck {
			return false
		}
		stuck = true
		s.random.Shuffle(len(running), func(i, j int) { running[i], running[j] = running[j], running[i] })
		for i := 0; i < len(running) && stuck; i++ {
			progressed, alive := running[i]()
			if stuck = alive && !progressed; !alive {
				running = slices.Delete(running, i, i+1)
			}
		}
	}
	return true
}

// do logs a step that takes a random time.
func (s *simulation) do(yield func(bool) bool, step oracle.Step) {
	step.Start, s.log = s.clock, append(s.log, &step)
	s.clock++
	for range 1 << s.random.IntN(4) {
		yield(true)
	}
	step.End = s.clock
	s.clock++
}

func (s *simulation) pause(yield func(bool) bool, moment oracle.Kind, owner string) {
	s.do(yield, oracle.Step{Op: oracle.Op(moment), Address: owner})
}

func (s *simulation) update(yield func(bool) bool, o *oracle.Object, inputs oracle.Inputs) {
	if inputs != o.Inputs {
		s.do(yield, oracle.Step{Op: oracle.Update, Address: o.Address, Object: o.ID, Inputs: inputs})
		o.Inputs = inputs
	}
}

func (s *simulation) delete(yield func(bool) bool, o *oracle.Object) {
	s.do(yield, oracle.Step{Op: oracle.Delete, Address: o.Address, Object: o.ID})
	if s.gone[o] = true; s.now[o.Address] != nil && s.now[o.Address].ID == o.ID {
		delete(s.now, o.Address)
	}
}

func (s *simulation) hold(step Step) task {
	return func(yield func(bool) bool) {
		if o := s.now[step.Address]; o != nil {
			inputs := o.Inputs
			inputs.State = map[Kind]string{Hold: oracle.Held, Restore: oracle.Running}[step.Kind]
			s.update(yield, o, inputs)
		}
	}
}

// doomed is the change's old object, unless that is gone or its replacement has proved unnecessary.
func (s *simulation) doomed(change int) *oracle.Object {
	c := s.Changes[change]
	if o := s.objects[c.Object]; !s.gone[o] && (c.Action == plan.Delete || c.DeleteFirst || s.created[c.Address]) {
		return o
	}
	return nil
}

func (s *simulation) remove(step Step) task {
	return func(yield func(bool) bool) {
		switch {
		case !slices.ContainsFunc(step.Changes, func(change int) bool { return s.doomed(change) != nil }):
		case step.Kind == BeforeDelete:
			s.pause(yield, oracle.BeforeDelete, nameOf(step.Owner))
		default:
			s.delete(yield, s.doomed(step.Changes[0]))
		}
	}
}

// run is one walk of the program.
type run struct {
	*simulation
	index int
	steps map[addr.Address][]Step
	// done has the nodes and instances that are passed, and reached those that the run gets to.
	done, reached map[addr.Address]bool
	// claimed are the objects that a cascade has decided to delete.
	claimed map[*oracle.Object]bool
	learnt  map[string]string
}

func (s *simulation) walk(index int) (tasks []task) {
	r := &run{
		simulation: s, index: index, steps: map[addr.Address][]Step{}, done: map[addr.Address]bool{}, reached: map[addr.Address]bool{},
		claimed: map[*oracle.Object]bool{}, learnt: s.late,
	}
	s.late = map[string]string{}
	for name, late := range r.learnt {
		s.late[name] = late
	}
	for _, step := range s.schedule.ChangesIn(index) {
		r.steps[step.Owner] = append(r.steps[step.Owner], step)
	}
	nodes, _ := s.Graph.Sort()
	for _, node := range nodes {
		needs := r.predecessors(node)
		if !s.schedule.Visits(node, index) || slices.ContainsFunc(needs, func(a addr.Address) bool { return !r.reached[a] }) {
			continue
		}
		for _, part := range r.parts(node) {
			if s.schedule.Registers(part, index) {
				r.reached[part] = true
				tasks = append(tasks, func(yield func(bool) bool) {
					r.done[part] = r.await(yield, needs) && r.visit(yield, part)
				})
			}
		}
	}
	return tasks
}

// parts are a resource's instances, or else the node itself.
func (r *run) parts(node addr.Address) (parts []addr.Address) {
	if node.Kind == addr.Resource {
		for _, address := range r.platform.Instances(node.String()) {
			parts = append(parts, at(address))
		}
	}
	if parts == nil {
		return []addr.Address{node}
	}
	return parts
}

func (r *run) predecessors(node addr.Address) (parts []addr.Address) {
	for _, e := range r.Graph.In(node) {
		parts = append(parts, r.parts(e.From)...)
	}
	return parts
}

func (r *run) await(yield func(bool) bool, needs []addr.Address) bool {
	for slices.ContainsFunc(needs, func(a addr.Address) bool { return !r.done[a] }) {
		if !yield(false) {
			return false
		}
	}
	return true
}

func (r *run) step(owner addr.Address, kind Kind) (Step, bool) {
	if at := slices.IndexFunc(r.steps[owner], func(s Step) bool { return s.Kind == kind }); at >= 0 {
		return r.steps[owner][at], true
	}
	return Step{}, false
}

func (r *run) has(owner addr.Address, kind Kind) bool {
	_, ok := r.step(owner, kind)
	return ok
}

func (r *run) inputs(resource string) oracle.Inputs {
	return r.platform.Inputs(resource, func(address string, field oracle.Kind) string { return current(r.now[address], field) })
}

func (r *run) visit(yield func(bool) bool, a addr.Address) bool {
	resource := a.As(addr.Resource).Node()
	switch a.Kind {
	case addr.Resource:
		return len(r.platform.Instances(resource.String())) == 0 || r.register(yield, a)
	case addr.Late:
		r.late[resource.String()] = r.inputs(resource.String()).Late
	case addr.Lookup:
		if slices.Contains(r.Waiting, a) && !r.looked[a] {
			r.looked[a] = true
			r.do(yield, oracle.Step{Op: oracle.Lookup, Address: strings.Replace(a.As(addr.Resource).String(), "saw_", "", 1)})
		}
	case addr.Entry:
		if r.has(a.As(addr.Whole), BeforeCreate) {
			r.pause(yield, oracle.BeforeCreate, nameOf(a.As(addr.Whole)))
		}
	case addr.Whole:
		r.afterCreate(yield, a)
	case addr.Barrier:
		for _, instance := range r.parts(resource) {
			r.afterCreate(yield, instance)
		}
	default:
	}
	return true
}

func (r *run) afterCreate(yield func(bool) bool, owner addr.Address) {
	step, ok := r.step(owner, AfterCreate)
	if ok && (r.Waits[owner].Owed || slices.ContainsFunc(step.Changes, func(i int) bool { return r.created[r.Changes[i].Address] })) {
		r.pause(yield, oracle.AfterCreate, nameOf(step.Owner))
	}
}

func (r *run) register(yield func(bool) bool, a addr.Address) bool {
	address, resource := a.String(), a.Node().String()
	want, o := r.inputs(resource), r.now[address]
	if want.Late = ""; r.has(a, Late) {
		want.Late = r.learnt[resource]
	} else if o != nil && r.platform.Has(resource, oracle.Late) {
		want.Late = o.Late
	}
	if o != nil && !r.has(a, Restore) || o == nil && r.isHeld(a) {
		want.State = map[bool]string{true: oracle.Held, false: oracle.Running}[r.isHeld(a)]
	}
	creates := o == nil || o.Generation != want.Generation || o.Triggers != want.Triggers
	if !r.await(yield, r.schedule.Phases[r.index].After[a]) {
		return false
	}
	if len(r.steps[a]) == 0 {
		return true // the backend would refuse any step
	}
	if creates && r.has(a, BeforeCreate) {
		r.pause(yield, oracle.BeforeCreate, address)
	}
	if !creates {
		r.update(yield, o, want)
		return true
	}
	if old := r.world.Live(address); r.now[address] != nil && r.changes[address].DeleteFirst {
		r.cascade(yield, old)
	}
	made := &oracle.Object{Address: address, ID: fmt.Sprintf("%s#%x", address, r.random.Uint32()), Inputs: want}
	r.do(yield, oracle.Step{Op: oracle.Create, Address: address, Object: made.ID, Inputs: want})
	r.now[address], r.created[address] = made, true
	return true
}

// isHeld reports whether an earlier phase has held the instance, and none up to this one restores it.
func (r *run) isHeld(a addr.Address) (held bool) {
	for _, phase := range r.schedule.Phases[:r.index+1] {
		for _, step := range phase.Steps() {
			if step.Owner == a && (step.Kind == Hold || step.Kind == Restore) {
				held = step.Kind == Hold
			}
		}
	}
	return held
}

// cascade deletes all that is bound to root, from the end of the state backwards, and then root.
// Like the engine, it skips what another cascade has claimed, and does not wait for it.
func (r *run) cascade(yield func(bool) bool, root *oracle.Object) {
	reach := []*oracle.Object{root}
	for _, o := range r.objects {
		if !r.gone[o] && !r.claimed[o] && slices.ContainsFunc(reach, func(source *oracle.Object) bool { return r.bound(o, source) }) {
			reach = append(reach, o)
		}
	}
	for _, o := range reach {
		r.claimed[o] = true
	}
	waited := map[addr.Address]bool{}
	for _, o := range slices.Backward(reach) {
		for _, owner := range append(at(o.Address).Wholes(), at(o.Address)) {
			if !waited[owner] && slices.ContainsFunc(r.steps[owner], func(s Step) bool {
				return s.Kind == BeforeDelete && slices.ContainsFunc(s.Changes, func(i int) bool { return r.objects[r.Changes[i].Object] == o })
			}) {
				waited[owner] = true
				r.pause(yield, oracle.BeforeDelete, nameOf(owner))
			}
		}
		r.delete(yield, o)
	}
}
