package mocking

import (
	"slices"

	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// run is one run of the engine, as a graph in which each edge is something that the apply really waits for.
// Runs follow each other, so they need no edges between them.
type run struct {
	// in and schedule are nil for a run that restores a holder after a failure.
	in       *order.Input
	schedule *order.Schedule
	steps    []*Step
	joints   map[joint]*Step
	// holders is nil unless the run holds or restores.
	holders map[addr.Address]*Step
}

// joint is a point that a node of the program's graph, or an instance, passes:
//
//	node       opened ─▶ its instances, or the waits of a barrier ─▶ closed
//	instance   reached ─▶ [beforeCreate] ─▶ admitted ─▶ operations ─▶ changed ─▶ [a roll's afterCreate] ─▶ done
type joint struct {
	of   addr.Address
	name string
}

const (
	opened, closed                   = "opened", "closed"
	reached, admitted, changed, done = "reached", "admitted", "changed", "done"
)

func newRun(in *order.Input, schedule *order.Schedule) *run {
	return &run{in: in, schedule: schedule, joints: map[joint]*Step{}}
}

func runsOf(in *order.Input, schedule *order.Schedule) (runs []*run) {
	add := func() *run {
		runs = append(runs, newRun(in, schedule))
		return runs[len(runs)-1]
	}
	for _, phase := range schedule.Phases {
		if len(phase.Holds) > 0 {
			add().holds(phase.Holds)
		}
		if phase.Runs {
			add().changes(phase)
		}
		if len(phase.Deletes) > 0 {
			add().deletes(phase.Teardown)
		}
	}
	return runs
}

// chain makes each step wait for the one before it. It passes over nil.
func chain(steps ...*Step) {
	steps = slices.DeleteFunc(steps, func(s *Step) bool { return s == nil })
	for i := 1; i < len(steps); i++ {
		steps[i-1].next = append(steps[i-1].next, steps[i])
	}
}

func (r *run) at(of addr.Address, name string) *Step {
	key := joint{of, name}
	if r.joints[key] == nil {
		r.joints[key] = &Step{}
		if name == admitted {
			chain(r.at(of.Node(), opened), r.at(of, reached), r.joints[key], r.at(of, changed), r.at(of, done), r.at(of.Node(), closed))
		}
	}
	return r.joints[key]
}

func (r *run) add(owner addr.Address, reported Verb, verbs ...Verb) *Step {
	r.steps = append(r.steps, &Step{Owner: owner, Verbs: verbs, reported: string(reported)})
	return r.steps[len(r.steps)-1]
}

var kindVerbs = map[order.Kind]Verb{
	order.Hold: Hold, order.Restore: Restore, order.Late: Late,
	order.BeforeCreate: BeforeCreate, order.AfterCreate: AfterCreate, order.BeforeDelete: BeforeDelete,
}

// planned adds a step of the schedule. It is nil for one that does nothing to any object.
func (r *run) planned(s order.Step) *Step {
	if s.Action == plan.Wait {
		return r.add(s.Owner, kindVerbs[s.Kind], kindVerbs[s.Kind])
	}
	var verbs []Verb
	if verb, special := kindVerbs[s.Kind]; special {
		verbs = append(verbs, verb)
	}
	reported := Verb(s.Action)
	if s.Action == plan.Replace {
		reported = Create
	}
	for _, i := range s.Changes {
		switch c := r.in.Changes[i]; {
		case c.Owner.Kind == addr.Provider || s.Kind == order.Remove && c.Retained:
			return nil
		case c.Action == plan.Replace:
			verbs = append(verbs, reported, Replace)
		case c.Action == s.Action:
			verbs = append(verbs, reported)
		}
	}
	if len(verbs) == 0 {
		verbs = append(verbs, reported)
	}
	return r.add(s.Owner, reported, verbs...)
}

// find gives the step that is starting. The schedule lacks some, such as the update of an object that was just adopted.
func (r *run) find(address, reported string) *Step {
	var last *Step
	for _, s := range r.steps {
		if s.reported == reported && s.Owner.String() == address {
			if last = s; !s.started {
				return s
			}
		}
	}
	owner, _ := addr.Parse(address) // The apply has written it.
	if r.schedule == nil {
		return r.add(owner, Update, Restore)
	}
	// The objects behind one beforeDelete may have different conditions, which are waited for side by side.
	if last != nil && reported == string(BeforeDelete) {
		return last
	}
	step := r.add(owner, Verb(reported), Verb(reported))
	chain(r.at(owner, admitted), step, r.at(owner, changed))
	return step
}

func (r *run) holds(steps []order.Step) {
	r.holders = map[addr.Address]*Step{}
	for _, s := range steps {
		r.holders[s.Owner] = r.planned(s)
	}
}

// orderHolders follows the dependencies that the state has when the run starts, which earlier runs may have changed.
func (r *run) orderHolders(state []order.Object) {
	objects := make([]*Step, len(state))
	for i, o := range state {
		if objects[i] = r.holders[o.Owner]; objects[i] == nil {
			objects[i] = &Step{}
		}
	}
	for i, o := range state {
		for _, before := range o.DependsOn {
			chain(objects[before], objects[i])
		}
	}
}

func (r *run) deletes(turns []order.Turn) {
	ends := make([]*Step, len(turns))
	for i, turn := range turns {
		steps := []*Step{{}}
		for _, before := range turn.After {
			chain(ends[before], steps[0])
		}
		for _, s := range turn.Steps {
			steps = append(steps, r.planned(s))
		}
		ends[i] = &Step{}
		chain(append(steps, ends[i])...)
	}
}

// changes follow the program's graph, in which a node waits for every instance of those before it.
func (r *run) changes(phase order.Phase) {
	for _, node := range r.in.Graph.Nodes() {
		chain(r.at(node, opened), r.at(node, closed))
		for _, e := range r.in.Graph.In(node) {
			chain(r.at(e.From, closed), r.at(node, opened))
		}
	}
	for instance, earlier := range phase.After {
		turn := r.at(instance, admitted)
		if r.in.Rules[instance.Node()].Rolling {
			turn = r.at(instance, reached)
		}
		for _, before := range earlier {
			r.at(before, admitted)
			chain(r.at(before, done), turn)
		}
	}
	made := map[int]*Step{}
	for _, s := range phase.Changes {
		if s.Kind == order.BeforeDelete {
			continue
		}
		step := r.planned(s)
		from, to := r.around(s)
		chain(from, step, to)
		if s.Action != plan.Wait && len(s.Changes) > 0 {
			made[s.Changes[0]] = step
		}
	}
	r.cascades(phase, made)
}

// around gives the joints between which a step of a run of the program lies.
func (r *run) around(s order.Step) (from, to *Step) {
	barrier := s.Owner
	switch {
	case s.Owner.Kind == addr.Whole && s.Kind == order.BeforeCreate:
		barrier = s.Owner.As(addr.Entry)
	case s.Owner.Kind == addr.Whole:
	case s.Kind == order.BeforeCreate:
		return r.at(s.Owner, reached), r.at(s.Owner, admitted)
	case s.Kind != order.AfterCreate:
		return r.at(s.Owner, admitted), r.at(s.Owner, changed)
	case r.in.Rules[s.Owner.Node()].Rolling:
		r.at(s.Owner, admitted)
		return r.at(s.Owner, changed), r.at(s.Owner, done)
	default:
		barrier = s.Owner.Node().As(addr.Barrier)
	}
	return r.at(barrier, opened), r.at(barrier, closed)
}

// cascades adds the deletes of the replacements that delete first. made has the steps that create, by change.
// What a replacement takes along goes at its turn, and before it:
//
//	admitted ─▶ delete dependent ─▶ [beforeDelete] ─▶ delete ─▶ create
func (r *run) cascades(phase order.Phase, made map[int]*Step) {
	gone, turns := map[int]*Step{}, map[int]*Step{}
	for i, c := range r.in.Changes {
		roots := slices.DeleteFunc(r.roots(i), func(root int) bool { return made[root] == nil })
		if c.Action != plan.Replace || !c.DeleteFirst || r.schedule.Split[i] || len(roots) == 0 && made[i] == nil {
			continue
		}
		if gone[i] = (&Step{}); !c.Retained {
			gone[i] = r.add(c.Owner, Delete, Delete, Replace)
			gone[i].optional = true
		}
		// Of several roots, whichever comes first takes it along.
		if len(roots) == 1 {
			turns[i] = r.at(r.in.Changes[roots[0]].Owner, admitted)
		}
		chain(turns[i], gone[i], made[i])
	}
	for i, step := range gone {
		for _, with := range r.in.Changes[i].With {
			if gone[with] != nil && len(gone[with].Verbs) > 0 {
				chain(step, gone[with])
			}
		}
	}
	for _, s := range phase.Changes {
		if s.Kind != order.BeforeDelete {
			continue
		}
		wait := r.planned(s)
		wait.optional = true
		if first := turns[s.Changes[0]]; !slices.ContainsFunc(s.Changes, func(i int) bool { return turns[i] != first }) {
			chain(first, wait)
		}
		for i, step := range gone {
			if slices.Contains(s.Changes, i) {
				chain(wait, step)
			} else if !r.in.Changes[i].Owner.Within(s.Owner) && slices.ContainsFunc(r.in.Changes[i].With, func(with int) bool { return slices.Contains(s.Changes, with) }) {
				chain(step, wait)
			}
		}
	}
}

// roots are the replacements at whose turn a change's old object is deleted.
func (r *run) roots(change int) (roots []int) {
	seen := map[int]bool{change: true}
	for queue := []int{change}; len(queue) > 0; queue = queue[1:] {
		with := r.in.Changes[queue[0]].With
		if len(with) == 0 {
			roots = append(roots, queue[0])
		}
		for _, next := range with {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return roots
}
