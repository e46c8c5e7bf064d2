package preview

import (
	"context"
	"maps"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// A dry run directs the program by watching: it lets everything be registered, and notes what it saw.

func (*dryRun) Visits(addr.Address) bool { return true }

func (d *dryRun) Configure(_ context.Context, provider addr.Address, config value.Value) error {
	d.seen.Lock()
	defer d.seen.Unlock()
	d.configs[provider] = config
	return nil
}

func (d *dryRun) Admit(_ context.Context, goal *program.Goal) (bool, error) {
	decide := d.decideAdoption
	if d.learnt.survey != nil {
		decide = d.decideInSurvey
	}
	known, err := decide(goal)
	if err != nil {
		return false, err
	}
	d.sendDefaults(goal)
	recorded := d.state.Existing(goal.URN)
	if recorded != nil {
		goal.Sent = rules.Assign(goal.Sent, rules.Current(property.Visible(recorded.Inputs), goal.Resource.Late))
	}
	d.report.NameGoal(goal)
	d.seen.Lock()
	defer d.seen.Unlock()
	if defaultsToDeleteFirst(d.stack, goal, recorded) {
		goal.Options.DeleteBeforeReplace, d.byDefault[goal.URN] = new(true), true
	} else if d.deletesFirstUnasked(goal, recorded) {
		goal.Options.DeleteBeforeReplace = new(true)
	}
	d.goals[goal.URN], d.undecided[goal.URN] = goal, !known
	return true, nil
}

// Registered keeps, of the outputs of a changing resource, only those that the apply is sure to give too.
func (d *dryRun) Registered(ctx context.Context, goal *program.Goal, outputs value.Value) value.Value {
	if goal.StandIn || goal.Resource.Packaged && d.catchUp(ctx) != nil {
		return value.Unknown()
	}
	recorded := d.state.Existing(goal.URN)
	d.seen.Lock()
	changes := d.changed[goal.Address] || recorded == nil || !outputs.Get("id").Known() || len(goal.Unknown) > 0
	childrenChange := d.changed[goal.Address]
	d.seen.Unlock()
	if goal.Resource.Token == shape.ChartToken && childrenChange && goal.Sent.Known() {
		d.warnOfHooks(ctx, goal)
	}
	if id := outputs.Get("id"); id.IsSecret() && id.Known() {
		d.learnt.notice(plan.Warning, kindSecret, goal.Address.String(), stack.SecretIDHelp, "the id of %s %s", goal.Address, stack.SecretIDWarning)
	}
	if goal.Resource.Provider != (addr.Address{}) && goal.Import == "" && (changes || !goal.Resource.Packaged && !d.stack.Engine.Embedded()) {
		was := value.Null()
		if recorded != nil {
			was = property.FromMap(recorded.Outputs)
		}
		if rules.IsKubernetes(goal.Resource.Token) && !goal.Resource.Packaged && !outputs.Get("id").Known() {
			was = rules.KeptByReplacement(was)
		}
		outputs = rules.OnlyForeseeable(outputs, goal.Sent, was, goal.Resource.Outputs)
	}
	if _, held := d.state.Record.Held[goal.Address.String()]; held && recorded != nil && outputs.Get("id").Known() {
		// The recorded outputs are those of its `during` state.
		outputs = rules.OnlyForeseeable(outputs, goal.Sent, value.Null(), goal.Resource.Outputs)
	}
	if changes {
		return outputs.Opened()
	}
	return outputs
}

func (d *dryRun) Lookup(ctx context.Context, node addr.Address, known bool, call func() (value.Value, error)) (value.Value, error) {
	if err := d.catchUp(ctx); err != nil {
		return value.Null(), err
	}
	if !known || len(d.walk.Needs(node)) > 0 || d.mustWait(node) {
		d.seen.Lock()
		defer d.seen.Unlock()
		d.waiting = append(d.waiting, node)
		return value.Unknown(), nil
	}
	result, err := call()
	if err == nil && result.Known() {
		d.seen.Lock()
		defer d.seen.Unlock()
		d.lookups[node] = result
	}
	return result, err
}

// mustWait reports whether anything that the lookup depends on has a change pending, a delete included.
func (d *dryRun) mustWait(lookup addr.Address) bool {
	ancestors := d.stack.Program.Graph.Ancestors(lookup)
	d.seen.Lock()
	defer d.seen.Unlock()
	for node := range ancestors {
		if d.changed[node] && node.Kind != addr.Provider {
			return true
		}
	}
	return slices.ContainsFunc(d.state.Entries, func(e *ledger.Entry) bool {
		return e.IsReal() && !e.Delete && ancestors[e.Owner.Node()] && d.outcomes[e.URN] == nil && !d.options.Scope.Omits(e.Owner)
	})
}

func (d *dryRun) Barrier(_ context.Context, _ addr.Address, waits map[addr.Address]compiler.Waits) error {
	d.seen.Lock()
	defer d.seen.Unlock()
	maps.Copy(d.waits, waits)
	return nil
}
