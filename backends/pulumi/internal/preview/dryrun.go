package preview

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// dryRun is one run of the program in which the engine only says what it would do.
type dryRun struct {
	stack *stack.Stack
	// state is what it starts from: the stored state, after any refresh and all moves so far.
	state   *ledger.Ledger
	report  *stack.Report
	learnt  *adjustments
	options backends.PreviewOptions
	walk    *program.Walk
	// deferred is the walk's, once that has ended.
	deferred func() map[addr.Address][]addr.Address

	// seen covers all that follows, while the program runs.
	seen     sync.Mutex
	goals    map[resource.URN]*program.Goal
	outcomes map[resource.URN]*outcome
	steps    int
	changed  map[addr.Address]bool // the nodes that have a change pending
	markers  map[string]chan struct{}
	lookups  map[addr.Address]value.Value
	waiting  []addr.Address
	late     map[addr.Address][]compiler.Assignment // where they differ from the recorded ones
	waits    map[addr.Address]compiler.Waits
	// configs are those that the program gave its providers, and sites where they keep their objects.
	configs map[addr.Address]value.Value
	sites   map[*outcome]rules.Site
	// byDefault are the resources that would be replaced delete-first only because their provider is Terraform's.
	byDefault map[resource.URN]bool
	// undecided are the instances of which the provider could not say yet whether there is an object to adopt.
	undecided map[resource.URN]bool
	// repeated are the properties that a second preview gave the changing children of packages.
	repeated map[resource.URN]value.Value
}

// outcome gathers the steps of one URN.
type outcome struct {
	place ledger.Place
	// last is the step that gave the resource its new state, if it was registered.
	last     *engine.Step
	imported *engine.Step
	// forcing are the paths of the properties that force a replacement.
	forcing []string
	// deletedAt counts the steps before its live object was deleted to be replaced. It is 0 if it was not.
	deletedAt int
	occupancy occupancy
}

// registered reports whether the program has the resource. A nil outcome is that of one that had no step.
func (o *outcome) registered() bool { return o != nil && o.last != nil }

// provider is the URN of the provider that a registered resource gets, or empty.
func (o *outcome) provider() resource.URN { return (&ledger.Entry{State: o.last.New}).ProviderURN() }

// goes reports whether the entry, whose outcome this is, is an object that the program no longer has.
// An instance of a deferred resource is left alone, unless a replacement takes it along.
func (o *outcome) goes(e *ledger.Entry, deferred bool) bool {
	stays := o.registered() || deferred && (o == nil || o.deletedAt == 0)
	return e.IsReal() && (e.Delete || !stays)
}

// replaces reports whether the address of the entry, whose outcome this is, gets a new object.
func (o *outcome) replaces(e *ledger.Entry) bool {
	return !e.Delete && o.registered() && o.last.Op == deploy.OpCreateReplacement
}

func (o *outcome) creates() bool {
	return o.last.Op == deploy.OpCreate || o.last.Op == deploy.OpCreateReplacement
}

func runDry(ctx context.Context, s *stack.Stack, state *ledger.Ledger, learnt *adjustments, options backends.PreviewOptions) (*dryRun, error) {
	stale := staleness(s)
	state.LoosenStaleValues(func(reader, source addr.Address) bool { return !options.Scope.Omits(reader) && stale(reader, source) })
	values := s.Program.Evaluate()
	d := &dryRun{
		stack: s, state: state, report: s.NewReport(state, values, options.Progress), learnt: learnt, options: options,
		configs: map[addr.Address]value.Value{}, sites: map[*outcome]rules.Site{}, byDefault: map[resource.URN]bool{},
		goals: map[resource.URN]*program.Goal{}, outcomes: map[resource.URN]*outcome{}, changed: map[addr.Address]bool{},
		markers: map[string]chan struct{}{}, lookups: map[addr.Address]value.Value{}, undecided: map[resource.URN]bool{},
		late: map[addr.Address][]compiler.Assignment{}, waits: map[addr.Address]compiler.Waits{},
	}
	// What follows a wait that is still owed, or a holder that is still held, has that pending.
	for owner := range state.OwedWaits() {
		d.changed[BarrierOf(owner)] = !options.Scope.Omits(owner)
	}
	for _, holder := range state.Holders() {
		if !options.Scope.Omits(holder.Owner) {
			d.changed[holder.Owner], d.changed[holder.Owner.Node()] = true, true
		}
	}
	d.report.NameProgram()
	d.walk = s.NewWalk(state, values, d, options)
	d.walk.Preview, d.walk.Postponed, d.walk.DeleteFirst = true, learnt.postponed, learnt.deleteFirst
	d.walk.Finally = func() error { return d.findTakeovers(ctx) }
	d.deferred = sync.OnceValue(d.walk.Deferred)
	if len(s.Program.Components) == 0 {
		return d, nil
	}
	// platc itself refuses what is protected, and can then show the whole plan.
	unprotected := state.Clone()
	for _, e := range unprotected.Entries {
		// The engine would ask the provider of what is left out whether a replacement takes it along. checkBorders refuses that.
		if e.Protect = false; options.Scope.Omits(e.Owner) {
			e.PropertyDependencies = nil
		}
	}
	unprotected.Pending = nil
	s.UseCurrentPlugins(unprotected, s.IsUnused)
	err := s.Engine.Preview(ctx, engine.Run{
		Snapshot: unprotected.Bare(), Replace: d.toReplace(), Parallel: options.Parallel, Finished: d.finished, Log: d.report.Log,
		Credentials: d.report.Credentials, SecretID: d.walk.SecretID, Retains: state.Retains, Replacements: &d.walk.Replacements,
		Program: func(inline *pulumi.Context) error {
			if err := d.walk.Run(ctx, inline); err != nil {
				return err
			}
			// Halting keeps the engine from previewing deletes. See the package's comment.
			return engine.ErrHalt
		},
	})
	return d, d.report.Explain(ctx, err)
}

// staleness tells whether a resource of the program has stopped reading another.
func staleness(s *stack.Stack) func(reader, source addr.Address) bool {
	g := s.Program.Graph
	memo := map[addr.Address]map[addr.Address]bool{}
	var read func(node addr.Address) map[addr.Address]bool
	read = func(node addr.Address) map[addr.Address]bool {
		if memo[node] == nil {
			memo[node] = map[addr.Address]bool{}
			for _, e := range g.In(node) {
				if e.Reason == graph.Reference && e.From.Kind == addr.Resource {
					memo[node][e.From] = true
				} else if e.Reason == graph.Reference {
					maps.Copy(memo[node], read(e.From))
				}
			}
		}
		return memo[node]
	}
	return func(reader, source addr.Address) bool {
		return g.Has(reader.Node()) && !read(reader.Node())[source.Node()]
	}
}

func (d *dryRun) finished(step engine.Step, err error) {
	d.report.Finished(step, err)
	place := d.report.Locate(step)
	d.seen.Lock()
	defer d.seen.Unlock()
	if marker, ok := d.markers[step.URN.Name()]; ok && step.URN.Type() == program.MarkerType {
		close(marker)
		delete(d.markers, step.URN.Name())
	}
	if place.Role == ledger.Frame || step.Old != nil && step.Old.Delete && step.New == nil {
		return
	}
	o := d.outcomes[step.URN]
	if o == nil {
		o = &outcome{place: place}
		d.outcomes[step.URN] = o
	}
	d.steps++
	switch step.Op {
	case deploy.OpDeleteReplaced:
		o.deletedAt = d.steps
	case deploy.OpReplace:
		o.forcing = append(o.forcing, step.Replaces...)
	case deploy.OpImport:
		o.imported, o.last = &step, &step
	case deploy.OpSame, deploy.OpCreate, deploy.OpUpdate, deploy.OpCreateReplacement, deploy.OpRead:
		o.last, o.forcing = &step, append(o.forcing, step.Replaces...)
	}
	if step.Action() != "" && (place.Role == ledger.Object || step.Old != nil) {
		d.changed[place.Owner.Node()], d.changed[place.Owner] = true, true
	}
}

// catchUp returns once finished has seen every step so far. Only an installed CLI lags behind.
func (d *dryRun) catchUp(ctx context.Context) error {
	if d.stack.Engine.Embedded() {
		return nil
	}
	d.seen.Lock()
	d.steps++
	name, marker := fmt.Sprint("marker-", d.steps), make(chan struct{})
	d.markers[name] = marker
	d.seen.Unlock()
	if err := d.walk.Mark(name); err != nil {
		return err
	}
	select {
	case <-marker:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
