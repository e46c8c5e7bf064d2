package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/app/explain"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// describe builds the plan that people review.
func (p *Proposal) describe() error {
	p.Plan = &plan.Stack{
		Stack: p.program.Stack.String(), Destroy: p.options.Destroy, Refresh: p.options.Refresh, Steering: p.options.Steering,
		Drift: describeDrift(p.preview.Drift), Phases: p.describePhases(), Outputs: p.describeOutputs(),
	}
	for _, stack := range p.program.Reads {
		p.Plan.Reads = append(p.Plan.Reads, stack.String())
	}
	q := newInquiry(p)
	p.inquiry = q
	p.Plan.Components = p.describeComponents(q)
	p.overlookBundles()
	p.describePartial()
	if err := p.guard(q); err != nil {
		return err
	}
	if plan.Acts(p.Plan) {
		p.Plan.Graph = p.picture()
	}
	return p.seal()
}

func componentOf(owner addr.Address) string { return cmp.Or(owner.Component, plan.PlatformComponent) }

func (p *Proposal) kindOf(name string) string {
	if c := p.component(name); c != nil {
		return c.Kind
	}
	return cmp.Or(p.recorded(name).Kind, name)
}

func (p *Proposal) describeComponents(q *inquiry) []plan.Component {
	changes, origins := map[string][]plan.Change{}, q.origins()
	for _, c := range p.changes {
		shown := p.describeChange(c)
		shown.Cause, shown.CausedBy = q.text(c), origins(c)
		changes[componentOf(c.Owner)] = append(changes[componentOf(c.Owner)], shown)
	}
	var names []string
	for _, c := range p.chosen() {
		names = append(names, c.Name)
	}
	for _, name := range distinct(p.Removed, slices.Collect(maps.Keys(changes))) {
		if p.component(name) == nil && (p.heir(name) == nil || len(changes[name]) > 0) {
			names = append(names, name)
		}
	}
	components := make([]plan.Component, len(names))
	for i, name := range names {
		components[i] = plan.Component{Name: name, Kind: p.kindOf(name), Action: plan.Same, Changes: append([]plan.Change{}, changes[name]...)}
		components[i].Version, components[i].OrderedBy = p.versionOf(name), p.orderers(name)
		if len(changes[name]) == 0 {
			components[i].Cause = p.versionChange(name)
		}
		switch _, recorded := p.preview.History.Components[name]; {
		case name == plan.PlatformComponent:
			components[i].Kind, components[i].Action = "", plan.Update
		case p.component(name) == nil:
			components[i].Action = plan.Delete
		case p.recorded(name).Kind == "":
			components[i].Action = plan.Create
		case len(changes[name]) > 0 || !recorded || len(p.formerKinds(name)) > 0 || p.versionChange(name) != "":
			components[i].Action = plan.Update
		}
	}
	return components
}

func (p *Proposal) describeChange(c *change.Change) plan.Change {
	replaces := wholeAssets(c.Replaces, c.Before)
	shown := plan.Change{
		Address: c.Address, Type: c.Type, Action: c.Action, MovedFrom: c.MovedFrom, AdoptID: c.AdoptID, DeleteFirst: c.DeleteFirst, Retained: c.Retained,
		Diff: append(withNewItems(diff(c.Before, c.After, replaces), c.Before, c.After), c.Options...),
	}
	// A replacement always names what forces it, also where that is no property of the resource.
	for _, forcing := range replaces {
		if !slices.ContainsFunc(shown.Diff, func(d plan.Diff) bool { return within(d.Path, forcing) || within(forcing, d.Path) }) {
			path, _ := value.ParsePath(forcing)
			before, _ := c.Before.At(path)
			shown.Diff = append(shown.Diff, leafDiff(path, before, value.Unknown(), replaces))
		}
	}
	if c.Action == plan.Deferred {
		for _, source := range c.Sources {
			shown.WaitsFor = append(shown.WaitsFor, source.String())
		}
	} else if c.Deferred() {
		shown.Action, shown.WaitsFor = plan.Deferred, p.deferred()
	}
	return shown
}

func describeDrift(changes []backends.Change) (drift []plan.Drift) {
	for i := range changes {
		c := &changes[i]
		drift = append(drift, plan.Drift{Component: componentOf(c.Owner), Address: c.Address, Type: c.Type, Action: c.Action, Diff: diff(c.Before, c.After, nil)})
	}
	slices.SortFunc(drift, func(a, b plan.Drift) int { return cmp.Compare(a.Address, b.Address) })
	return drift
}

// describeOutputs leaves out those of components that come or go, and those that are only not known yet.
func (p *Proposal) describeOutputs() (diffs []plan.Diff) {
	before, after := p.preview.OutputsBefore, p.preview.OutputsAfter
	for _, name := range after.Keys() {
		if _, ok := before.Field(name); !ok {
			continue
		}
		for _, d := range diff(before.Get(name), after.Get(name), nil) {
			if !d.Unknown {
				d.Path = name + "." + d.Path
				diffs = append(diffs, d)
			}
		}
	}
	return diffs
}

var moments = map[order.Kind]string{order.BeforeCreate: "beforeCreate", order.AfterCreate: "afterCreate", order.BeforeDelete: "beforeDelete"}

func (p *Proposal) pauseOf(step order.Step) *compiler.Pause {
	waits := p.preview.Pauses[step.Owner]
	return map[order.Kind]*compiler.Pause{
		order.BeforeCreate: waits.BeforeCreate, order.AfterCreate: waits.AfterCreate, order.BeforeDelete: waits.BeforeDelete,
	}[step.Kind]
}

func (p *Proposal) describePhases() []plan.Phase {
	phases := []plan.Phase{}
	for _, phase := range p.schedule.Phases {
		var steps []plan.Step
		for _, step := range phase.Steps() {
			steps = append(steps, p.describeStep(step))
		}
		if len(steps) > 0 {
			phases = append(phases, plan.Phase{Steps: steps})
		}
	}
	return phases
}

func (p *Proposal) describeStep(step order.Step) plan.Step {
	described := plan.Step{Address: step.Address, Action: step.Action, Reason: step.Reason, Rolling: p.rolls(step.Owner)}
	if step.Kind == order.Hold {
		var set []string
		for _, a := range p.preview.SetOf(step) {
			set = append(set, a.Path.String()+" = "+a.Value.String())
		}
		described.Reason = strings.Join(distinct(set), ", ") + " " + step.Reason
	}
	if step.Action == plan.Wait {
		wait := p.pauseOf(step)
		described.Wait = &plan.Pause{Moment: moments[step.Kind]}
		if wait.Delay > 0 {
			described.Wait.Delay = plan.Duration(wait.Delay)
		}
		if !wait.Until.IsNull() {
			described.Wait.Until, described.Wait.Timeout = p.preview.Redact(wait.Condition()), plan.Duration(wait.Timeout)
		}
	}
	return described
}

const codeConflict diag.Code = "order-conflict"

// checkHolds refuses two `during` rules that would hold one property at two values at once.
func (p *Proposal) checkHolds() error {
	for _, phase := range p.schedule.Phases {
		for _, step := range phase.Holds {
			for _, pair := range pairs(step.Durings) {
				if _, path := compiler.Conflict(p.preview.Sets[pair[0]], p.preview.Sets[pair[1]]); path != nil {
					first, second := p.preview.Order.Durings[pair[0]], p.preview.Order.Durings[pair[1]]
					return diag.List{diag.Errorf(first.At, codeConflict, "two `during` rules of %s apply at once, and set %s to different values", step.Address, path).
						Notef(second.At, "this is the other rule").
						Helpf("make the changes that set them off in two applies")}
				}
			}
		}
	}
	return nil
}

func pairs(list []int) (all [][2]int) {
	for i, a := range list {
		for _, b := range list[i+1:] {
			all = append(all, [2]int{a, b})
		}
	}
	return all
}

// picture is the program's graph with the plan's actions, and with the removed resources added from state.
func (p *Proposal) picture() *plan.Graph {
	picture := explain.Picture(p.program)
	index := map[string]int{}
	for i, node := range picture.Nodes {
		index[node.Address] = i
	}
	removed := map[int]string{} // by object
	for _, c := range p.changes {
		address := c.Owner.Node().String()
		if _, drawn := index[address]; !drawn {
			index[address] = len(picture.Nodes)
			node := plan.Node{Address: address, Component: componentOf(c.Owner), Kind: "resource", Type: c.Type}
			if p.preview.Order.Rules[c.Owner.Node()].Serial {
				node.Detail = "serial"
			}
			picture.Nodes = append(picture.Nodes, node)
			if c.Step != change.None {
				removed[c.Object] = address
			}
		}
		if node := &picture.Nodes[index[address]]; gravity(c.Action) > gravity(node.Action) {
			node.Action = c.Action
		}
	}
	picture.Edges = append(picture.Edges, p.recordedEdges(removed, index)...)
	return picture
}

func gravity(action plan.Action) int {
	return slices.Index([]plan.Action{plan.Move, plan.Deferred, plan.Update, plan.Adopt, plan.Create, plan.Replace, plan.Delete}, action)
}

func (p *Proposal) recordedEdges(removed map[int]string, drawn map[string]int) (edges []plan.Edge) {
	gone := map[string]bool{}
	for _, address := range removed {
		gone[address] = true
	}
	objects, seen := p.preview.Order.Objects, map[plan.Edge]bool{}
	for _, object := range objects {
		for _, dep := range object.DependsOn {
			edge := plan.Edge{From: nodeName(objects[dep].Owner), To: nodeName(object.Owner), Reason: "recorded dependency"}
			_, hasFrom := drawn[edge.From]
			_, hasTo := drawn[edge.To]
			if (gone[edge.From] || gone[edge.To]) && hasFrom && hasTo && edge.From != edge.To && !seen[edge] {
				seen[edge], edges = true, append(edges, edge)
			}
		}
	}
	slices.SortFunc(edges, func(a, b plan.Edge) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return edges
}

func nodeName(a addr.Address) string {
	if a.Kind == addr.Whole {
		return ""
	}
	return a.Node().String()
}
