package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// Flow is the steps of a schedule as a graph. The spec's graph only says which steps of a phase wait for each other,
// and no edge leads against the order of the steps.
type Flow struct {
	Tasks []Task
	// Chained means that the steps were too many to show which of them may run side by side.
	Chained bool
}

// Task is a step, or the same step of many instances.
type Task struct {
	Row
	// Address finds the task's changes. That of many instances has no key.
	Address, Type string
	// Phase is 0 for a change that has no step.
	Phase int
	// After are the earlier tasks that it follows directly.
	After []int
}

// Drawing is the flow that some stacks have in common.
type Drawing struct {
	Scope
	Flow
}

const (
	mostTasks = 100
	// Up to fewInstances, each instance is a task of its own.
	fewInstances = 3
)

// Drawings has the flows of the report's stacks, those of the exceptions first.
func (r *Report) Drawings(stacks []*plan.Stack) []Drawing {
	all := mapped(share(newFleet(stacks), category[Flow]{pick: flowOf, rename: renameFlow}), func(c class[Flow]) Drawing {
		return Drawing{c.scope, c.values[0]}
	})
	slices.SortStableFunc(all, func(a, b Drawing) int { return r.rank(a.Scope) - r.rank(b.Scope) })
	return all
}

// A run is the tasks of a phase's changes, or of its deletes. It starts when the run before has ended.
type run struct {
	phase   int
	deletes bool
	tasks   [][]plan.Step
}

func flowOf(s *plan.Stack) []Flow {
	var runs []run
	stepped, tasks := map[string]bool{}, 0
	for i, phase := range s.Phases {
		cut := len(phase.Steps)
		for cut > 0 && tearsDown(phase.Steps[cut-1]) {
			cut--
		}
		runs = append(runs, run{i + 1, false, tasksOf(phase.Steps[:cut])}, run{i + 1, true, tasksOf(phase.Steps[cut:])})
		tasks += len(runs[len(runs)-2].tasks) + len(runs[len(runs)-1].tasks)
		for _, step := range phase.Steps {
			stepped[step.Address] = true
		}
	}
	var idle []plan.Step
	types := map[string]string{}
	for _, c := range s.Components {
		for _, change := range c.Changes {
			if types[change.Address] = visible.Text(change.Type); !stepped[change.Address] {
				idle = append(idle, plan.Step{Address: change.Address, Action: change.Action, Reason: remark(change)})
			}
		}
	}
	var f Flow
	if tasks > mostTasks {
		for _, phase := range newSchedule(Scope{}, s.Phases).Phases {
			f.Tasks = append(f.Tasks, mapped(phase.Rows, func(row Row) Task { return newTask(row, phase.Number) })...)
		}
		f = f.LinedUp()
	} else {
		f.link(runs, cmp.Or(s.Graph, &plan.Graph{}), types)
	}
	for _, row := range fold(idle) {
		f.Tasks = append(f.Tasks, newTask(row, 0))
	}
	if f.Tasks == nil {
		return nil
	}
	return []Flow{f}
}

func tearsDown(s plan.Step) bool {
	return s.Action == plan.Delete || s.Wait != nil && s.Wait.Moment == "beforeDelete"
}

// tasksOf keeps the order of the steps. Many instances stand where the first of them does.
func tasksOf(steps []plan.Step) (tasks [][]plan.Step) {
	many := map[plan.Step][]plan.Step{}
	for _, bundle := range bundles(steps) {
		if len(bundle) > fewInstances {
			for _, step := range bundle {
				many[step] = nil
			}
			many[bundle[0]] = bundle
		}
	}
	for _, step := range steps {
		if bundle, bundled := many[step]; !bundled {
			tasks = append(tasks, []plan.Step{step})
		} else if bundle != nil {
			tasks, many[step] = append(tasks, bundle), nil
		}
	}
	return tasks
}

func newTask(row Row, phase int) Task {
	t := Task{Row: row, Address: row.Label, Phase: phase}
	switch {
	case row.Folded != nil && row.Action == plan.Same:
		t.Address = ""
	case row.Folded != nil:
		t.Address, _, _ = strings.Cut(row.Label, "[…]")
	}
	return t
}

// LinedUp has each step after the one before it, which is an order in which they may run.
func (f Flow) LinedUp() Flow {
	f.Tasks, f.Chained = slices.Clone(f.Tasks), true
	for i := 1; i < len(f.Tasks) && f.Tasks[i].Phase > 0; i++ {
		f.Tasks[i].After = []int{i - 1}
	}
	return f
}

func (f *Flow) link(runs []run, g *plan.Graph, types map[string]string) {
	needs, users, serial := map[string][]string{}, map[string][]string{}, map[string]bool{}
	for _, n := range g.Nodes {
		// A step has one reason, so that of a serial one may be another.
		if slices.Contains(strings.Split(n.Detail, ", "), "serial") {
			serial[nodeOf(n.Address)] = true
		}
	}
	for _, e := range g.Edges {
		// A holder changes both before and after what it is held for, and the phases say when.
		if e.Reason != "during" {
			from, to := nodeOf(e.From), nodeOf(e.To)
			needs[to], users[from] = append(needs[to], from), append(users[from], to)
		}
	}
	// ancestors has all that each task follows, directly or not.
	var ancestors []map[int]bool
	for _, r := range runs {
		first, earlier := len(f.Tasks), map[string][]int{}
		leads := needs
		if r.deletes {
			leads = users
		}
		for _, steps := range r.tasks {
			node := stepNode(steps[0])
			before := reached(node, leads, earlier)
			for _, i := range earlier[node] {
				if inTurn(r.tasks[i-first], steps, serial[node]) {
					before = append(before, i)
				}
			}
			for i := range first {
				before = append(before, i)
			}
			t, all := newTask(bundleRow(steps), r.phase), map[int]bool{}
			t.Type = types[steps[0].Address]
			slices.Sort(before)
			for _, i := range slices.Backward(before) {
				if !all[i] {
					all[i], t.After = true, append(t.After, i)
					maps.Copy(all, ancestors[i])
				}
			}
			slices.Reverse(t.After)
			earlier[node], ancestors, f.Tasks = append(earlier[node], len(f.Tasks)), append(ancestors, all), append(f.Tasks, t)
		}
	}
}

// reached are the earlier tasks of all nodes that a node leads to.
func reached(node string, leads map[string][]string, earlier map[string][]int) (tasks []int) {
	seen := map[string]bool{node: true}
	for queue := []string{node}; len(queue) > 0; queue = queue[1:] {
		for _, next := range leads[queue[0]] {
			if !seen[next] {
				seen[next], tasks, queue = true, append(tasks, earlier[next]...), append(queue, next)
			}
		}
	}
	return tasks
}

// inTurn reports whether two tasks of one resource run one after the other.
func inTurn(a, b []plan.Step, serial bool) bool {
	first, second := a[0], b[0]
	switch {
	case first.Address == second.Address || second.Rolling:
		return true
	case first.Action != plan.Wait && second.Action != plan.Wait:
		return serial || strings.HasPrefix(second.Reason, "serial: ")
	}
	// A wait is for its own instance, or for the children of that.
	return len(a)+len(b) > 2 || strings.HasPrefix(first.Address, second.Address+"/") || strings.HasPrefix(second.Address, first.Address+"/")
}

const startMark = " (start)"

// nodeOf is the same for a resource in the spec's graph, for its wait, and for the steps of its instances and children.
func nodeOf(address string) string {
	if whole, starts := strings.CutSuffix(address, startMark); starts {
		return nodeOf(whole) + startMark
	}
	for _, suffix := range []string{" (wait)", " (late)", " (include)"} {
		address = strings.TrimSuffix(address, suffix)
	}
	address = resourceOf(address)
	if head, _, isChild := strings.Cut(address, ":"); isChild && strings.Contains(head, "/") {
		return head[:strings.LastIndex(head, "/")]
	}
	return address
}

// stepNode puts the beforeCreate of a component or an include at its start.
func stepNode(s plan.Step) string {
	whole := !strings.Contains(s.Address, ".") || strings.HasSuffix(s.Address, "/") || strings.HasSuffix(s.Address, " (include)")
	if whole && s.Wait != nil && s.Wait.Moment == "beforeCreate" {
		return nodeOf(s.Address) + startMark
	}
	return nodeOf(s.Address)
}

func renameFlow(f Flow, rename renamer) Flow {
	f.Tasks = mapped(f.Tasks, func(t Task) Task {
		t.Row, t.Address = renameRow(t.Row, rename), renameKey(t.Address, rename)
		return t
	})
	return f
}

func renameRow(row Row, rename renamer) Row {
	row.Label, row.Wait, row.Reason = renameKey(row.Label, rename), rename(row.Wait), rename(row.Reason)
	if row.Folded != nil {
		row.Folded = mapped(row.Folded, func(step Row) Row { return renameRow(step, rename) })
	}
	return row
}
