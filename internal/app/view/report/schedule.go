package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// Schedule is the steps of an apply.
type Schedule struct {
	Scope
	// Summary counts steps, phases and waits.
	Summary string
	// Plain is set for one phase with no reason and no wait, of which Summary says enough.
	Plain  bool
	Phases []Phase
}

// Phase is one run of the engine, counted from 1.
type Phase struct {
	Number int
	// Steps has a row for each step, and Rows is the same with long stretches folded.
	Rows, Steps []Row
}

// Row is a step, a wait, or several steps folded. Its Action is Same where those differ.
type Row struct {
	Action plan.Action
	// Label is an address, Wait says how long and until what, and Reason says why.
	Label, Wait, Reason string
	// Hold marks the update by which `during` holds or restores a resource.
	Hold bool
	// Folded are the steps that the row stands for, if they are several.
	Folded []Row
}

// Pinned reports whether the row is a hold or a wait. These take something down or take time, so every format shows them.
func (r Row) Pinned() bool { return r.Hold || r.Action == plan.Wait }

// Addresses are those of the folded steps.
func (r Row) Addresses() []string {
	return mapped(r.Folded, func(step Row) string { return step.Label })
}

// holds tells a hold or a restore by its reason, which is all that a saved plan says of it.
func holds(s plan.Step) bool {
	return strings.HasPrefix(s.Reason, "restored") || s.Action == plan.Update && strings.Contains(" "+s.Reason, " while ")
}

// Steps between two waits fold once there are more than longStretch, and then keep that many rows at most.
const longStretch = 12

// ruled reports whether more than dependencies decide the schedule: it has several phases, a wait, or a step with a reason.
func ruled(phases []plan.Phase) bool {
	return len(phases) > 1 || len(phases) == 1 && slices.ContainsFunc(phases[0].Steps, func(s plan.Step) bool {
		return s.Reason != "" || s.Action == plan.Wait
	})
}

func scheduleOf(s *plan.Stack) [][]plan.Phase {
	if len(s.Phases) == 0 {
		return nil
	}
	return [][]plan.Phase{s.Phases}
}

func newSchedule(scope Scope, phases []plan.Phase) Schedule {
	schedule := Schedule{Scope: scope, Plain: !ruled(phases)}
	steps, waits := 0, 0
	for i, phase := range phases {
		var rows []Row
		for rest := phase.Steps; len(rest) > 0; {
			end := stretch(rest)
			for _, step := range rest[:end] {
				if step.Action == plan.Wait {
					waits++
				} else {
					steps++
				}
			}
			rows, rest = append(rows, fold(rest[:end])...), rest[end:]
		}
		schedule.Phases = append(schedule.Phases, Phase{i + 1, rows, mapped(phase.Steps, rowOf)})
	}
	schedule.Summary = Count(steps, "step") + " in " + Count(len(phases), "phase")
	if waits > 0 {
		schedule.Summary += ", with " + Count(waits, "wait")
	}
	if schedule.Plain && steps > 1 {
		schedule.Summary += ", ordered by dependencies alone"
	}
	return schedule
}

// stretch counts the first steps that may fold together: waits, or other steps, or both as they alternate in one roll.
func stretch(steps []plan.Step) int {
	first := steps[0]
	end := slices.IndexFunc(steps, func(s plan.Step) bool {
		if first.Rolling {
			return resourceOf(s.Address) != resourceOf(first.Address)
		}
		return s.Rolling || (s.Action == plan.Wait) != (first.Action == plan.Wait)
	})
	if end < 0 {
		return len(steps)
	}
	return end
}

func rowOf(s plan.Step) Row {
	row := Row{Action: Known(s.Action), Label: visible.Text(s.Address), Reason: visible.Text(s.Reason), Hold: holds(s)}
	if s.Action == plan.Wait {
		row.Label = strings.TrimSuffix(row.Label, " (wait)")
		row.Wait = visible.Text(describePause(cmp.Or(s.Wait, &plan.Pause{}), s.Rolling))
	}
	return row
}

// bundles gathers the same step of a resource's instances, in the order in which each first appears.
func bundles(steps []plan.Step) [][]plan.Step {
	type key struct {
		action               plan.Action
		resource, wait, hold string
	}
	var all [][]plan.Step
	index := map[key]int{}
	for _, step := range steps {
		row := rowOf(step)
		k := key{action: row.Action, resource: resourceOf(row.Label), wait: row.Wait}
		if row.Hold {
			k.hold = row.Reason
		}
		i, ok := index[k]
		if !ok {
			i, all = len(all), append(all, nil)
			index[k] = i
		}
		all[i] = append(all[i], step)
	}
	return all
}

// fold shortens a stretch of steps, or of waits. A hold or a wait folds only with the same one of other instances.
func fold(steps []plan.Step) []Row {
	if len(steps) <= longStretch {
		return mapped(steps, rowOf)
	}
	all := bundles(steps)
	var rows []Row
	var rest []plan.Step
	flush := func() {
		counts := plan.Counts{}
		for _, step := range rest {
			counts[Known(step.Action)]++
		}
		switch {
		case len(rest) == 1:
			rows = append(rows, rowOf(rest[0]))
		case len(rest) > 1:
			rows = append(rows, Row{Action: plan.Same, Label: Count(len(rest), "step"), Reason: counts.String(), Folded: mapped(rest, rowOf)})
		}
		rest = nil
	}
	shown := 0
	for _, bundle := range all {
		row := bundleRow(bundle)
		if len(all) > longStretch && !row.Pinned() && (row.Reason == "" || shown >= longStretch) {
			rest = append(rest, bundle...)
			continue
		}
		flush()
		rows, shown = append(rows, row), shown+1
	}
	flush()
	return rows
}

func bundleRow(bundle []plan.Step) Row {
	row := rowOf(bundle[0])
	if len(bundle) == 1 {
		return row
	}
	row.Label, row.Folded = fmt.Sprintf("%s ×%d", addr.Outline(row.Label), len(bundle)), mapped(bundle, rowOf)
	first := ""
	for _, step := range bundle {
		first = cmp.Or(first, step.Reason)
		row.Reason = visible.Text(first)
		if step.Reason != "" && step.Reason != first {
			row.Reason += ", …"
			break
		}
	}
	return row
}

var moments = map[string]string{"beforeCreate": " before it is created", "afterCreate": " after it is created", "beforeDelete": " before it is deleted"}

func describePause(p *plan.Pause, rolling bool) string {
	text := "wait"
	if p.Delay != "" {
		text += " " + p.Delay
	}
	if rolling && p.Moment == "afterCreate" {
		text += " after it has changed"
	} else {
		text += moments[p.Moment]
	}
	if p.Until != "" {
		if p.Delay != "" {
			text += ", then"
		}
		text += " until " + strings.TrimSpace(p.Until)
		if p.Timeout != "" {
			text += " (at most " + p.Timeout + ")"
		}
	}
	return text
}
