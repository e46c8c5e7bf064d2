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
	Rows   []Row
}

// Row is a step, a wait, or several steps folded. Its Action is Same where those differ.
type Row struct {
	Action plan.Action
	// Label is an address, Wait says how long and until what, and Reason says why.
	Label, Wait, Reason string
}

// Steps between two waits fold once there are more than longStretch, and then keep that many rows at most.
const longStretch = 12

// ruled reports whether more than dependencies decide the schedule: it has several phases, a wait, or a step with a reason.
func ruled(phases []plan.Phase) bool {
	return len(phases) > 1 || len(phases) == 1 && slices.ContainsFunc(phases[0].Steps, func(s plan.Step) bool {
		return s.Reason != "" || s.Action == plan.Wait
	})
}

func ruledScheduleOf(s *plan.Stack) [][]plan.Phase {
	if !ruled(s.Phases) {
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
		schedule.Phases = append(schedule.Phases, Phase{i + 1, rows})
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
	row := Row{Action: Known(s.Action), Label: visible.Text(s.Address), Reason: visible.Text(s.Reason)}
	if s.Action == plan.Wait {
		row.Label = strings.TrimSuffix(row.Label, " (wait)")
		row.Wait = visible.Text(describePause(cmp.Or(s.Wait, &plan.Pause{}), s.Rolling))
	}
	return row
}

// fold shortens a stretch of steps, or of waits. A wait folds only with the same wait of other instances.
func fold(steps []plan.Step) []Row {
	if len(steps) <= longStretch {
		return mapped(steps, rowOf)
	}
	var bundles [][]plan.Step
	index := map[Row]int{}
	for _, step := range steps {
		key := rowOf(step)
		key.Label, key.Reason = resourceOf(key.Label), ""
		i, ok := index[key]
		if !ok {
			i, bundles = len(bundles), append(bundles, nil)
			index[key] = i
		}
		bundles[i] = append(bundles[i], step)
	}
	var rows []Row
	rest, shown := plan.Counts{}, 0
	flush := func() {
		if n := rest.Total(); n > 0 {
			rows, rest = append(rows, Row{Action: plan.Same, Label: Count(n, "step"), Reason: rest.String()}), plan.Counts{}
		}
	}
	for _, bundle := range bundles {
		row := bundleRow(bundle)
		if len(bundles) > longStretch && row.Wait == "" && (row.Reason == "" || shown == longStretch) {
			rest[row.Action] += len(bundle)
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
	row.Label = fmt.Sprintf("%s ×%d", addr.Outline(row.Label), len(bundle))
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
