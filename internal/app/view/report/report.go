// Package report arranges a plan for a reader: what stacks share is shown once, values become diffs,
// and long lists of steps fold. Every string in a Report is one line of visible text, so a format only adds its own markup.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// Report is what every format shows.
type Report struct {
	// Title names the stack, or counts the stacks. Summary says how much of it changes.
	Title, Summary string
	Digest         string
	// Fleet is set for several stacks, OfDrift for a report of drift alone, and Destroy if a stack is destroyed.
	Fleet, OfDrift, Destroy bool
	// Exceptions are the stacks that stand out from a fleet, the gravest and rarest first.
	Exceptions []Exception
	// Sections has first those of the exceptions, then what other stacks share, then the rest.
	// A stack of a fleet is here only if it has something of its own.
	Sections []*Section
	// Stacks has the section of every stack, in the order of the plan.
	Stacks []*Section
	// Schedules has the steps of all stacks, also those that no section finds worth showing.
	Schedules []Schedule
	// Unchanged names components, or stacks in a fleet.
	Unchanged []string
	Counts    plan.Counts
	// Changed and Failed count stacks.
	Changed, Failed int
	outputs         int
	// ranks order the stacks that are exceptions. They are below zero, which is that of any other stack.
	ranks map[string]int
	// refused means that a guard refuses the plan, and blocked that a stack needs to be recovered first.
	refused, blocked bool
	// records means that an apply would change what a stack has recorded, even if it changes no object.
	records bool
	// recording counts the stacks in which an apply would only record rules.
	recording int
	// breaking counts the stacks that stay as they are, and break a policy.
	breaking int
}

// Notices lists those of all sections, the gravest first.
func (r *Report) Notices() []Notice {
	var all []Notice
	for _, section := range r.Sections {
		all = append(all, section.Notices...)
	}
	slices.SortStableFunc(all, func(a, b Notice) int { return b.gravity() - a.gravity() })
	return all
}

// Section is one stack, or with an empty Stack all that several stacks share.
type Section struct {
	Stack, Summary string
	Failures       []Failure
	Drift          []Component
	Components     []Component
	Outputs        []Outputs
	Schedules      []Schedule
	Notices        []Notice
	// Shared names the stack's components whose change is in a shared section.
	Shared []string
	// Verdict is empty unless something stands in the way of the stack's apply.
	Verdict Verdict
	// Odd marks the section of an exception, and that of what only exceptions share.
	Odd bool
}

// Verdict says in a word why a stack cannot be applied.
type Verdict string

// The verdicts. A blocked stack has to be recovered first.
const (
	Refused Verdict = "refused"
	Blocked Verdict = "blocked"
	Failed  Verdict = "failed"
)

func verdictOf(s *plan.Stack) Verdict {
	switch {
	case s.Error != "":
		return Failed
	case slices.ContainsFunc(s.Notices, func(n plan.Notice) bool { return n.Level == plan.Refusal && !n.BlocksApply() }):
		return Refused
	case slices.ContainsFunc(s.Notices, plan.Notice.BlocksApply):
		return Blocked
	}
	return ""
}

// Title is the stack, or a word for what stacks share.
func (s *Section) Title() string {
	switch {
	case s.Stack != "":
		return s.Stack
	case s.Odd:
		return "Shared by exceptions"
	}
	return "Shared"
}

// Badge is the verdict, unless the summary says it already.
func (s *Section) Badge() string {
	if s.Verdict == Failed {
		return ""
	}
	return string(s.Verdict)
}

// Failure is why a stack has no plan.
type Failure struct {
	Scope
	Lines []string
}

// Outputs are the outputs that change.
type Outputs struct {
	Scope
	Properties []Property
}

// Notice is a warning, a refusal or a lifted guard.
type Notice struct {
	Scope
	Level               plan.Level
	Kind, Address, Help string
	Lines               []string
	// Label says in a word or two what the notice means for an apply.
	Label string
}

var (
	levels = []plan.Level{plan.Warning, plan.Lifted, plan.Review, plan.Refusal}
	labels = map[plan.Level]string{plan.Warning: "Warning", plan.Lifted: "Guard lifted", plan.Review: "Needs review", plan.Refusal: "Refused"}
)

// gravity is highest for a refusal.
func (n Notice) gravity() int { return slices.Index(levels, n.Level) }

// Of arranges a plan.
func Of(p *plan.Plan) *Report { return build(p, false) }

// OfDrift arranges only what changed outside platc.
func OfDrift(p *plan.Plan) *Report { return build(OnlyDrift(p), true) }

// OnlyDrift is the plan without its intended changes, and so without a digest to approve.
func OnlyDrift(p *plan.Plan) *plan.Plan {
	only := &plan.Plan{FormatVersion: plan.FormatVersion}
	for _, s := range p.Stacks {
		only.Stacks = append(only.Stacks, &plan.Stack{Stack: s.Stack, Refresh: s.Refresh, Drift: s.Drift, Error: s.Error})
	}
	return only
}

func (s *Section) empty() bool {
	return len(s.Failures)+len(s.Drift)+len(s.Components)+len(s.Outputs)+len(s.Schedules)+len(s.Notices) == 0
}

func stackSummary(stack *plan.Stack, ofDrift bool) string {
	changed, all := 0, 0
	for _, component := range stack.Components {
		if component.Name != plan.PlatformComponent {
			all++
			if changes(component) {
				changed++
			}
		}
	}
	switch {
	case stack.Error != "":
		return "failed"
	case ofDrift && len(stack.Drift) == 0:
		return "no drift"
	case ofDrift:
		return "drift in " + Count(len(driftOf(stack)), "component")
	case plan.Breaks(stack) && !plan.Acts(stack) && changed == 0:
		return "breaks a policy"
	case plan.Records(stack):
		return "rules to record"
	case !stack.HasChanges() && changed == 0:
		return "up to date"
	case stack.Destroy:
		return "destroy " + Count(changed, "component")
	case changed == 0:
		return "no component changes"
	}
	return fmt.Sprintf("%d of %s %s", changed, Count(all, "component"), agree(changed, "changes", "change"))
}

func (r *Report) fleetSummary() string {
	summary := fmt.Sprintf("%d to change", r.Changed)
	switch {
	case r.OfDrift:
		summary = fmt.Sprintf("%d drifted", r.Changed)
	case r.Destroy:
		summary = fmt.Sprintf("%d to destroy", r.Changed)
	}
	if r.recording > 0 {
		summary += fmt.Sprintf(", %d with rules to record", r.recording)
	}
	if r.breaking > 0 {
		summary += fmt.Sprintf(", %d %s a policy", r.breaking, agree(r.breaking, "breaks", "break"))
	}
	if len(r.Unchanged) > 0 {
		summary += fmt.Sprintf(", %d unchanged", len(r.Unchanged))
	}
	if r.Failed > 0 {
		summary += fmt.Sprintf(", %d failed", r.Failed)
	}
	return summary
}

// Total is one action's count in words.
type Total struct {
	Action plan.Action
	Count  int
	Text   string
}

// Totals lists the counts that are not zero, deletes first.
func Totals(counts plan.Counts, ofDrift bool) []Total {
	var totals []Total
	for _, action := range plan.ChangeActions {
		n := counts[action]
		switch {
		case n == 0:
		case ofDrift:
			totals = append(totals, Total{action, n, fmt.Sprintf("%d %s", n, driftVerb(action))})
		default:
			totals = append(totals, Total{action, n, counts.Phrase(action)})
		}
	}
	return totals
}

// Outcome is the closing sentence. paint dresses each total.
func (r *Report) Outcome(paint func(Total) string) string {
	var parts []string
	for _, total := range Totals(r.Counts, r.OfDrift) {
		parts = append(parts, paint(total))
	}
	text := strings.Join(parts, ", ")
	switch {
	case r.Changed == 0 && r.Failed > 0:
		// "No changes." would claim too much.
		return r.failed()
	case r.Changed == 0 && r.OfDrift:
		return "No drift."
	case r.Changed == 0 && r.breaking > 0:
		return fmt.Sprintf("No resource would change, but %s %s a policy.", Count(r.breaking, "stack"), agree(r.breaking, "breaks", "break"))
	case r.Changed == 0 && r.records:
		return "No changes but to the stack's record."
	case r.Changed == 0:
		return "No changes."
	case r.OfDrift:
		text += " outside platc"
	case text == "" && r.outputs > 0:
		text = Count(r.outputs, "output") + " to update"
	case text == "":
		text = "No resource changes, but there is something to apply"
	}
	if r.Fleet {
		text += " in " + Count(r.Changed, "stack")
	}
	if r.Failed > 0 {
		return text + ". " + r.failed()
	}
	return text + "."
}

func (r *Report) failed() string {
	if r.OfDrift {
		return Count(r.Failed, "stack") + " could not be read."
	}
	return Count(r.Failed, "stack") + " could not be planned."
}

// Obstacle is a sentence on why the plan cannot be applied, or empty.
func (r *Report) Obstacle() string {
	switch {
	case r.refused:
		return "This plan is refused."
	case r.blocked:
		return "An apply has to wait for platc recover."
	}
	return ""
}

// Approvable reports whether an apply of the plan would do something, and not be refused.
func (r *Report) Approvable() bool {
	return !r.OfDrift && (r.Changed > 0 || r.records) && r.Failed == 0 && r.Obstacle() == ""
}

func newNotice(scope Scope, n plan.Notice) Notice {
	if !slices.Contains(levels, n.Level) {
		n.Level = plan.Warning
	}
	label := labels[n.Level]
	if n.BlocksApply() {
		label = "Blocks apply"
	}
	return Notice{scope, n.Level, visible.Text(n.Kind), visible.Text(n.Address), strings.Join(visible.Lines(n.Help), " "), visible.Lines(n.Message), label}
}

func failureOf(s *plan.Stack) []string {
	if s.Error == "" {
		return nil
	}
	return []string{s.Error}
}

func outputsOf(s *plan.Stack) [][]plan.Diff {
	if len(s.Outputs) == 0 {
		return nil
	}
	return [][]plan.Diff{s.Outputs}
}

// Count reads "1 stack" or "2 stacks".
func Count(n int, noun string) string { return fmt.Sprintf("%d %s", n, agree(n, noun, noun+"s")) }

func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// List joins at most limit names, each in its markup, and counts the rest.
func List(names []string, limit int, markup func(string) string) string {
	text := strings.Join(mapped(names[:min(limit, len(names))], markup), ", ")
	if len(names) > limit {
		text += fmt.Sprintf(" and %d more", len(names)-limit)
	}
	return text
}

// Bare is the markup of a format that needs none.
func Bare(name string) string { return name }
