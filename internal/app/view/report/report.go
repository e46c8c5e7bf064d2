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
	// Sections has first what stacks share, then each stack that has something of its own.
	Sections []*Section
	// Unchanged names components, or stacks in a fleet.
	Unchanged []string
	Counts    plan.Counts
	// Changed and Failed count stacks.
	Changed, Failed int
	outputs         int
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
	// Shared names the stack's components whose change is in the shared section.
	Shared []string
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

func build(p *plan.Plan, ofDrift bool) *Report {
	r := &Report{Digest: visible.Text(p.Digest), Fleet: len(p.Stacks) != 1, OfDrift: ofDrift, Counts: p.Counts()}
	f := newFleet(p.Stacks)
	share(f, failureOf, func(s string, n renamer) string { return n(s) }, func(in *Section, scope Scope, text string) {
		in.Failures = append(in.Failures, Failure{scope, visible.Lines(text)})
	})
	share(f, driftOf, renameComponent, func(in *Section, scope Scope, c plan.Component) {
		in.Drift = append(in.Drift, newComponent(scope, c, true))
	})
	share(f, changedOf, renameComponent, func(in *Section, scope Scope, c plan.Component) {
		in.Components = append(in.Components, newComponent(scope, c, false))
	})
	share(f, outputsOf, renameDiffs, func(in *Section, scope Scope, diffs []plan.Diff) {
		in.Outputs = append(in.Outputs, Outputs{scope, properties(diffs)})
	})
	share(f, ruledScheduleOf, renamePhases, func(in *Section, scope Scope, phases []plan.Phase) {
		in.Schedules = append(in.Schedules, newSchedule(scope, phases))
	})
	share(f, func(s *plan.Stack) []plan.Notice { return s.Notices }, renameNotice, func(in *Section, scope Scope, n plan.Notice) {
		in.Notices = append(in.Notices, newNotice(scope, n))
	})
	if !f.shared.empty() {
		f.shared.Summary = "Shared by several stacks"
		r.Sections = append(r.Sections, f.shared)
	}
	for i, stack := range p.Stacks {
		r.add(stack, f.own[i])
	}
	for _, section := range r.Sections {
		// The gravest comes last, next to the totals and the prompt.
		slices.SortStableFunc(section.Notices, func(a, b Notice) int { return a.gravity() - b.gravity() })
	}
	if r.Fleet {
		r.Title, r.Summary = Count(len(p.Stacks), "stack"), r.fleetSummary()
	} else {
		r.Title, r.Summary = r.Sections[0].Stack, r.Sections[0].Summary
	}
	return r
}

func (r *Report) add(stack *plan.Stack, own *Section) {
	r.Destroy = r.Destroy || stack.Destroy
	r.outputs += len(stack.Outputs)
	r.records = r.records || len(stack.Drift) > 0
	for _, n := range stack.Notices {
		r.records = r.records || n.Level == plan.Review || n.Kind == plan.KindRecord
		r.refused = r.refused || n.Level == plan.Refusal && !n.BlocksApply()
		r.blocked = r.blocked || n.BlocksApply()
	}
	own.Stack, own.Summary = visible.Text(stack.Stack), stackSummary(stack, r.OfDrift)
	switch {
	case stack.Error != "":
		r.Failed++
	case plan.Acts(stack) || len(changedOf(stack)) > 0 || r.OfDrift && len(stack.Drift) > 0:
		r.Changed++
	case plan.Breaks(stack):
		r.breaking++
	case plan.Records(stack):
		r.recording++
	case r.Fleet:
		r.Unchanged = append(r.Unchanged, own.Stack)
	}
	if r.OfDrift {
		for _, component := range driftOf(stack) {
			r.Counts.Add(component.Counts())
		}
	}
	if r.Fleet && own.empty() {
		return
	}
	r.Sections = append(r.Sections, own)
	if len(stack.Phases) > 0 && !ruled(stack.Phases) {
		own.Schedules = []Schedule{newSchedule(Scope{Stacks: []string{own.Stack}}, stack.Phases)}
	}
	for _, component := range stack.Components {
		name := visible.Text(component.Name)
		switch {
		case changes(component) && !slices.ContainsFunc(own.Components, func(c Component) bool { return c.Name == name }):
			own.Shared = append(own.Shared, name)
		case !changes(component) && !r.Fleet && component.Name != plan.PlatformComponent:
			r.Unchanged = append(r.Unchanged, name)
		}
	}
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
	summary := fmt.Sprintf("%d %s", r.Changed, agree(r.Changed, "changes", "change"))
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

// Approval is the command that applies the plan. It is empty where that command would do nothing or be refused.
func (r *Report) Approval(command string) string {
	if command == "" || r.OfDrift || r.Changed == 0 && !r.records || r.Failed > 0 || r.Obstacle() != "" {
		return ""
	}
	return visible.Text(command) + " --approve " + r.Digest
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
