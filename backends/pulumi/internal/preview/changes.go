package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
)

// findings turn what the last dry run saw into changes.
type findings struct {
	run          *dryRun
	stack        *stack.Stack
	state        *ledger.Ledger
	learnt       *adjustments
	redactor     *stack.Redactor
	position     map[*ledger.Entry]int
	dependencies *ledger.Comparer

	// What follows is filled in.
	preview *backends.Preview
	found   *change.Findings
	// unprobed are the probes that need a config which is known, or works, only in the apply.
	unprobed []stack.Probe
}

func (d *dryRun) conclude(ctx context.Context, preview *backends.Preview, moves map[addr.Address]addr.Address) (*Result, error) {
	f := &findings{
		run: d, stack: d.stack, state: d.state, learnt: d.learnt, redactor: d.report.Redactor, position: map[*ledger.Entry]int{},
		preview: preview, found: &change.Findings{Holders: map[addr.Address]*change.Change{}, Charts: d.learnt.charts, Reread: d.learnt.reread},
		dependencies: &ledger.Comparer{Recorded: d.state.MembersOf, Wanted: d.walk.MembersOf},
	}
	for i, e := range d.state.Entries {
		f.position[e] = i
	}
	f.redactor.Learn()
	for urn := range d.outcomes {
		f.redactor.Sending(urn, d.walk.SentToChild(urn))
	}
	slices.SortFunc(d.waiting, addr.Compare)
	preview.Order = order.Input{Graph: d.stack.Program.Graph, Waiting: d.waiting, Deferred: map[addr.Address]bool{}}
	if err := f.findChanges(); err != nil {
		return nil, err
	}
	if len(f.found.Steps)+len(d.late)+len(d.state.Record.Held) > 0 {
		preview.Order.Objects = d.state.Objects()
	}
	f.findBystanders()
	f.awaitDeferredHeirs()
	f.gatherRules()
	preview.Lookups, preview.Reads = d.lookups, d.walk.Reads()
	preview.OutputsBefore, preview.OutputsAfter = d.state.Outputs(), d.walk.Outputs()
	// A patch may yet match what is deferred or left out.
	if preview.MatchedPatches = d.stack.Program.MatchedPatches(); len(d.deferred()) == 0 && !d.options.Scope.Partial() {
		preview.Warnings, preview.MatchedPatches = d.walk.Values.UnmatchedPatches(), d.walk.Values.MatchedPatches()
	}
	f.reviewFruitlessMoves(moves)
	f.reviewMissedIncludes()
	f.reviewAsked()
	f.checkBorders()
	if err := f.probeProviders(ctx); err != nil {
		return nil, err
	}
	f.found.Notices, preview.Redact = d.learnt.sortedNotices(), f.redactor.Secrets
	preview.Values, f.found.Children = d.walk.Values, f.children
	publish(preview, f.found)
	return f.result(), nil
}

func (f *findings) findChanges() error {
	f.retainAsDeclared()
	f.retainShared()
	for _, urn := range slices.Sorted(maps.Keys(f.run.outcomes)) {
		if o := f.run.outcomes[urn]; o.registered() && o.place.Role != ledger.Group {
			f.registered(urn, o)
		}
	}
	if err := f.claimFiles(); err != nil {
		return err
	}
	// The state's own sequence depends on which steps happened to finish first.
	for _, e := range slices.SortedStableFunc(slices.Values(f.state.Entries), byAddress) {
		if f.run.goes(e) {
			f.removed(e)
		}
	}
	f.addDeferred()
	f.findCascades()
	slices.SortStableFunc(f.found.Changes, func(a, b *change.Change) int {
		return cmp.Or(addr.Compare(a.Owner, b.Owner), cmp.Compare(a.Address, b.Address))
	})
	return nil
}

// about starts the change of the resource at a place. recorded is nil if the state has no object there.
func (f *findings) about(place ledger.Place, urn resource.URN, recorded *ledger.Entry) *change.Change {
	c := &change.Change{
		Address: place.Address, Owner: place.Owner, Child: place.Child, Type: shape.ShortToken(string(urn.Type())),
		URN: string(urn), Object: change.None, Step: change.None,
	}
	if recorded != nil {
		c.Object = f.position[recorded]
	}
	return c
}

// addStep says that the change needs an operation of the engine.
func (f *findings) addStep(c *change.Change) {
	c.Step, f.found.Steps = len(f.found.Steps), append(f.found.Steps, c)
}

func (f *findings) add(c *change.Change) {
	c.Before, c.After = f.redactor.Value(c.Before), f.redactor.Value(c.After)
	f.found.Changes = append(f.found.Changes, c)
}

// registered finds the change, if any, of a resource that the program has.
func (f *findings) registered(urn resource.URN, o *outcome) {
	goal, recorded := f.run.goals[urn], f.state.Existing(urn)
	if o.place.Role == ledger.Provider && (recorded == nil || o.place.Owner.Kind == addr.Provider && f.stack.Program.Providers[o.place.Owner] == nil) {
		return // a provider comes and goes with its resources, and changes nothing by that
	}
	c := f.about(o.place, urn, recorded)
	f.noteOrigin(c)
	late, isLate := f.run.late[o.place.Owner]
	hold, held := f.state.Record.Held[c.Address]
	if c.Action = actionOf(o, recorded); c.Action != "" {
		f.operated(c, o, goal, recorded)
	} else if recorded != nil && (isLate || held || c.FormerType != "") {
		c.Before = property.Visible(recorded.Inputs)
		c.After = c.Before
	}
	if recorded != nil && c.Action != plan.Replace && o.place.Role == ledger.Object {
		c.Options = append(optionChanges(recorded, o), newlySecret(recorded, o)...)
	}
	if c.FormerType != "" && c.FormerType != c.Type {
		c.Options = append(c.Options, plan.Diff{Path: "(type)", Before: c.FormerType, After: c.Type})
	}
	if recorded != nil {
		f.describeChart(c)
	}
	if isLate && goal != nil {
		c.After, c.Inputs = rules.Assign(c.After, late), rules.Assign(c.Inputs, late)
		for _, a := range late {
			c.Sources = append(c.Sources, a.Value.AllMarks().Sources...)
		}
		f.preview.Order.Late = append(f.preview.Order.Late, c.Owner)
	}
	if held && recorded != nil && c.Action == "" {
		c.Before, c.Reasons = rules.Assign(c.Before, hold.Set), c.Reasons|change.Unfinished
	}
	// The engine finds nothing to do for the rest, yet a reviewer must see some of it.
	switch {
	case c.Action != "":
	case isLate || c.Has(change.Unfinished) || len(c.Options) > 0:
		c.Action = plan.Update
	case c.MovedFrom != "" && o.place.Role == ledger.Object:
		c.Action = plan.Move
	default:
		// Under another provider, the same object is deleted with other settings.
		if recorded != nil && (o.last.New.Provider != recorded.Provider || goal != nil && f.rerecorded(goal, recorded, o)) {
			f.preview.Rerecorded = append(f.preview.Rerecorded, c.Address)
		}
		return
	}
	f.add(c)
}

// operated completes a change for which the engine has an operation.
func (f *findings) operated(c *change.Change, o *outcome, goal *program.Goal, recorded *ledger.Entry) {
	f.describe(c, o, goal, recorded)
	f.addStep(c)
	c.Uncertain, c.DeleteFirst = f.uncertain(c, o), c.Action == plan.Replace && o.deletedAt > 0
	f.reviewTakeover(o)
	f.warnOfCLI(c, goal)
	if c.Action == plan.Replace && recorded != nil {
		c.Retained, c.Protected = recorded.RetainOnDelete, recorded.Protect || o.last.New.Protect
		f.noteForced(c, recorded)
		f.warnOfDeleteFirst(c, recorded)
		f.reviewReplacedInPlace(c)
	}
}

// noteOrigin says where a moved entry was, and as what type.
func (f *findings) noteOrigin(c *change.Change) {
	if was, moved := f.learnt.origins[URN(c)]; moved {
		c.FormerType, c.FormerComponent, c.FormerOwner = shape.ShortToken(was.typ), was.Owner.Component, was.Owner
		if was.Address != c.Address {
			c.MovedFrom = was.Address
		}
	}
}

// warnOfCLI names what only the engine inside platc can do for a Terraform provider.
func (f *findings) warnOfCLI(c *change.Change, goal *program.Goal) {
	if goal == nil || f.stack.Engine.Embedded() || !f.stack.IsTerraform(goal.Resource.Provider) {
		return
	}
	if goal.Options.Timeouts != (compiler.Timeouts{}) {
		f.learnt.notice(plan.Warning, kindProvider, c.Address, "use the type's own `timeouts` property if it has one", "with Pulumi's CLI, the `timeouts` of %s do not hold", c.Address)
	}
	if c.Action == plan.Update && len(goal.Options.IgnoreChanges) > 0 && !f.run.options.Refresh {
		f.learnt.notice(plan.Warning, kindProvider, c.Address, "apply with --refresh", "with Pulumi's CLI, the update of %s may write old values back to what it ignores", c.Address)
	}
}

func actionOf(o *outcome, recorded *ledger.Entry) plan.Action {
	switch op := o.last.Op; {
	case op == deploy.OpCreateReplacement && (recorded != nil || o.imported != nil):
		return plan.Replace
	case o.imported != nil:
		return plan.Adopt
	default:
		return o.last.Action()
	}
}

func (f *findings) goalOf(instance addr.Address) *program.Goal {
	if declared := f.stack.Program.Resources[instance.Node()]; declared != nil {
		return f.run.goals[f.state.URN(instance, declared.Token)]
	}
	return nil
}

// removed adds the delete of a recorded entry.
func (f *findings) removed(e *ledger.Entry) {
	c := f.about(e.Place, e.URN, e)
	c.Action, c.Before, c.Retained = plan.Delete, property.Visible(e.Inputs), e.RetainOnDelete
	c.Sources, c.Deciders = f.run.walk.Deciders(e.Owner), f.run.walk.Deciders(e.Owner)
	if c.Protected = e.Protect && !e.Delete; e.Delete {
		c.Reasons = change.Unfinished | change.Superseded
	}
	if f.forgets(e) {
		c.Reasons |= change.Forgotten
	}
	f.noteOrigin(c)
	f.addStep(c)
	f.add(c)
}

func (f *findings) addDeferred() {
	for node, waitsFor := range f.run.deferred() {
		f.preview.Order.Deferred[node] = true
		if declared := f.stack.Program.Resources[node]; declared != nil && !f.learnt.omitted[node] {
			f.add(&change.Change{
				Address: node.String(), Owner: node, Type: shape.ShortToken(declared.Token), Action: plan.Deferred,
				Object: change.None, Step: change.None, Sources: f.pending(waitsFor),
			})
		}
	}
}

// pending leaves out the sources that are settled, such as a VPC whose id a waiting lookup is given.
func (f *findings) pending(sources []addr.Address) []addr.Address {
	left := slices.DeleteFunc(slices.Clone(sources), func(a addr.Address) bool {
		_, deferred := f.run.deferred()[a.Node()]
		_, ran := f.run.lookups[a]
		return ran || a.Kind == addr.Resource && !f.run.changed[a] && !f.run.changed[a.Node().As(addr.Late)] && !deferred
	})
	if len(left) == 0 {
		return sources
	}
	return left
}
