package pulumi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// survey directs a preview, and keeps what it saw for the apply.
type survey struct {
	*report
	*adjustments
	options backends.PreviewOptions
	walk    *program.Walk
	// deferred is the walk's, once that has ended.
	deferred func() map[addr.Address][]addr.Address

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
	replaces []string
	// deletedAt counts the steps before its live object was deleted to be replaced. It is 0 if it was not.
	deletedAt int
	occupancy occupancy
}

// registered reports whether the program has the resource. A nil outcome is that of one that had no step.
func (o *outcome) registered() bool { return o != nil && o.last != nil }

func (o *outcome) creates() bool {
	return o.last.Op == deploy.OpCreate || o.last.Op == deploy.OpCreateReplacement
}

func (s *stack) Preview(ctx context.Context, options backends.PreviewOptions) (*backends.Preview, error) {
	base, stored, err := s.read(ctx, s.engine.Load)
	if err != nil {
		return nil, err
	}
	preview := &backends.Preview{State: ledger.Digest(stored), History: base.Record.History, Unfinished: unfinished(base)}
	distrustCommands(base)
	learnt := newAdjustments()
	for _, a := range slices.SortedFunc(maps.Keys(s.program.Providers), addr.Compare) {
		if _, err := s.credentialsOf(base, providerPlace(a)); err != nil {
			return nil, err
		}
	}
	if targets := doubted(base, options.ReadBack); options.Refresh || len(targets) > 0 {
		if options.Refresh {
			targets = nil
		}
		unread := base
		if base, preview.Drift, err = s.refresh(ctx, base, targets, options.Parallel); err != nil {
			return nil, err
		}
		s.reviewEmptied(unread, base, learnt)
	}
	// What an interrupted apply left held is planned from as it was, and restored by a step of its own.
	held := map[string]value.Value{}
	for _, holder := range base.Holders() {
		hold, _ := base.Record.Hold(holder.Address)
		holder.Lay(hold.Original)
		held[holder.Address] = base.Record.Held[holder.Address]
	}
	base.Record.Held = held // a hold ends with its object
	moves, err := s.declaredMoves(base)
	if err != nil {
		return nil, err
	}
	learnt.move(base, moves)
	s.followTypes(base, learnt)
	for {
		v, err := s.survey(ctx, base, learnt, options)
		if err != nil && ctx.Err() == nil && v.postponeUnready() {
			continue
		}
		if err != nil {
			return nil, err
		}
		if again, err := v.adjust(); err != nil {
			return nil, err
		} else if again {
			continue
		}
		if err := v.lostChildren(moves); err != nil {
			return nil, err
		}
		if err := v.repeat(ctx); err != nil {
			return nil, err
		}
		return preview, v.conclude(ctx, preview, moves)
	}
}

// adjust acts on what the survey has shown, and reports whether another is needed. Each step that finds
// something makes the later ones wait for that, since it changes what they would see.
func (v *survey) adjust() (again bool, err error) {
	if v.postponeBlind() {
		return true, nil
	}
	if again, err = v.followObjects(); again || err != nil {
		return again, err
	}
	if again, err = v.noticeCharts(); again || err != nil {
		return again, err
	}
	return v.spareDependents() || v.postponeAfterEarly(), nil
}

func (s *stack) survey(ctx context.Context, state *ledger.Ledger, learnt *adjustments, options backends.PreviewOptions) (*survey, error) {
	state.LoosenStaleValues(s.staleness())
	values := s.program.Evaluate()
	v := &survey{
		report: s.newReport(state, values, options.Progress), adjustments: learnt, options: options,
		configs: map[addr.Address]value.Value{}, sites: map[*outcome]rules.Site{}, byDefault: map[resource.URN]bool{},
		goals: map[resource.URN]*program.Goal{}, outcomes: map[resource.URN]*outcome{}, changed: map[addr.Address]bool{},
		markers: map[string]chan struct{}{}, lookups: map[addr.Address]value.Value{}, undecided: map[resource.URN]bool{},
		late: map[addr.Address][]compiler.Assignment{}, waits: map[addr.Address]compiler.Waits{},
	}
	// What follows a wait that is still owed, or a holder that is still held, has that pending.
	for owner := range owedWaits(state) {
		v.changed[barrierOf(owner)] = true
	}
	for _, holder := range state.Holders() {
		v.changed[holder.Owner], v.changed[holder.Owner.Node()] = true, true
	}
	v.nameProgram()
	v.walk = s.newWalk(state, values, v, options)
	v.walk.Preview, v.walk.Postponed, v.walk.DeleteFirst = true, learnt.postponed, learnt.deleteFirst
	v.walk.Finally = func() error { return v.findTakeovers(ctx) }
	v.deferred = sync.OnceValue(v.walk.Deferred)
	if len(s.program.Components) == 0 {
		return v, nil
	}
	// platc itself refuses what is protected, and can then show the whole plan.
	unprotected := state.Clone()
	for _, e := range unprotected.Entries {
		e.Protect = false
	}
	unprotected.Pending = nil
	s.useCurrentPlugins(unprotected, s.isUnused)
	err := s.engine.Preview(ctx, engine.Run{
		Snapshot: unprotected.Bare(), Parallel: options.Parallel, Finished: v.finished, Log: v.log,
		Credentials: v.credentials, SecretID: v.walk.SecretID,
		Program: func(inline *pulumi.Context) error {
			if err := v.walk.Run(ctx, inline); err != nil {
				return err
			}
			// What is not registered is deleted, which needs no engine to tell.
			return engine.ErrHalt
		},
	})
	return v, v.explain(ctx, err)
}

func (s *stack) newWalk(state *ledger.Ledger, values *compiler.Evaluation, director program.Director, options backends.PreviewOptions) *program.Walk {
	return &program.Walk{
		Program: s.program, Values: values, Director: director, State: state,
		Root: s.backend.root, Packages: s.backend.packages, ReadStack: options.ReadStack, Parallel: options.Parallel,
	}
}

// staleness tells whether a resource of the program has stopped reading another.
func (s *stack) staleness() func(reader, source addr.Address) bool {
	g := s.program.Graph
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

func (v *survey) finished(step engine.Step, err error) {
	v.report.finished(step, err)
	place := v.locate(step)
	v.seen.Lock()
	defer v.seen.Unlock()
	if marker, ok := v.markers[step.URN.Name()]; ok && step.URN.Type() == program.MarkerType {
		close(marker)
		delete(v.markers, step.URN.Name())
	}
	if place.Role == ledger.Frame || step.Old != nil && step.Old.Delete && step.New == nil {
		return
	}
	o := v.outcomes[step.URN]
	if o == nil {
		o = &outcome{place: place}
		v.outcomes[step.URN] = o
	}
	v.steps++
	switch step.Op {
	case deploy.OpDeleteReplaced:
		o.deletedAt = v.steps
	case deploy.OpReplace:
		o.replaces = append(o.replaces, step.Replaces...)
	case deploy.OpImport:
		o.imported, o.last = &step, &step
	case deploy.OpSame, deploy.OpCreate, deploy.OpUpdate, deploy.OpCreateReplacement, deploy.OpRead:
		o.last, o.replaces = &step, append(o.replaces, step.Replaces...)
	}
	if actionOf(step) != "" && (place.Role == ledger.Object || step.Old != nil) {
		v.changed[place.Owner.Node()], v.changed[place.Owner] = true, true
	}
}

// catchUp returns once finished has seen every step so far. Only an installed CLI lags behind.
func (v *survey) catchUp(ctx context.Context) error {
	if v.stack.engine.Guards() {
		return nil
	}
	v.seen.Lock()
	v.steps++
	name, marker := fmt.Sprint("marker-", v.steps), make(chan struct{})
	v.markers[name] = marker
	v.seen.Unlock()
	if err := v.walk.Mark(name); err != nil {
		return err
	}
	select {
	case <-marker:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (*survey) Visits(addr.Address) bool { return true }

func (v *survey) Configure(_ context.Context, provider addr.Address, config value.Value) error {
	v.seen.Lock()
	defer v.seen.Unlock()
	v.configs[provider] = config
	return nil
}

func (v *survey) Admit(_ context.Context, goal *program.Goal) (bool, error) {
	recorded := v.state.Existing(goal.URN)
	if recorded != nil {
		goal.Sent = ledger.Assign(goal.Sent, ledger.Current(visible(recorded.Inputs), goal.Resource.Late))
	}
	if goal.SecretAdopt && !v.stack.engine.Guards() && v.state.Live(goal.URN) == nil {
		return false, diag.List{diag.Errorf(goal.Resource.At, codeBadValue, "%s is adopted by a secret id, which Pulumi's CLI would store in plain text", goal.Address).
			Helpf("unset PLATC_PULUMI and use a self-managed `state`")}
	}
	known := true
	if goal.Adopt != "" && v.state.Live(goal.URN) == nil {
		exists, err := false, error(nil)
		if exists, known, err = goal.Exists(); err != nil {
			return false, err
		}
		if exists {
			goal.Import = goal.Adopt
		}
	}
	keepAdopted(goal, goal.Import != "" || isAdopted(v.state, recorded))
	leaveLateAlone(goal)
	v.nameGoal(goal)
	v.seen.Lock()
	defer v.seen.Unlock()
	if v.stack.defaultsToDeleteFirst(goal, recorded) {
		goal.Options.DeleteBeforeReplace, v.byDefault[goal.URN] = new(true), true
	}
	v.goals[goal.URN], v.undecided[goal.URN] = goal, !known
	return true, nil
}

// Registered keeps, of the outputs of a changing resource, only those that the apply is sure to give too.
func (v *survey) Registered(ctx context.Context, goal *program.Goal, outputs value.Value) value.Value {
	if goal.Resource.Packaged && v.catchUp(ctx) != nil {
		return value.Unknown()
	}
	recorded := v.state.Existing(goal.URN)
	v.seen.Lock()
	changes := v.changed[goal.Address] || recorded == nil || !outputs.Get("id").Known() || len(goal.Unknown) > 0
	childrenChange := v.changed[goal.Address]
	v.seen.Unlock()
	if goal.Resource.Token == shape.ChartToken && childrenChange && goal.Sent.Known() {
		v.warnOfHooks(ctx, goal)
	}
	if id := outputs.Get("id"); id.IsSecret() && id.Known() {
		v.notice(plan.Warning, kindSecret, goal.Address.String(), secretIDHelp, "the id of %s %s", goal.Address, secretIDWarning)
	}
	if goal.Resource.Provider != (addr.Address{}) && goal.Import == "" && (changes || !goal.Resource.Packaged && !v.stack.engine.Guards()) {
		was := value.Null()
		if recorded != nil {
			was = property.FromMap(recorded.Outputs)
		}
		outputs = onlyForeseeable(outputs, goal.Sent, was, goal.Resource.Outputs)
	}
	if _, held := v.state.Record.Held[goal.Address.String()]; held && recorded != nil && outputs.Get("id").Known() {
		// The recorded outputs are those of its `during` state.
		outputs = onlyForeseeable(outputs, goal.Sent, value.Null(), goal.Resource.Outputs)
	}
	if changes {
		return outputs.Opened()
	}
	return outputs
}

func (v *survey) Lookup(ctx context.Context, node addr.Address, arguments value.Value, call func() (value.Value, error)) (value.Value, error) {
	if err := v.catchUp(ctx); err != nil {
		return value.Null(), err
	}
	if !arguments.Known() || v.mustWait(node) {
		v.seen.Lock()
		defer v.seen.Unlock()
		v.waiting = append(v.waiting, node)
		return value.Unknown(), nil
	}
	result, err := call()
	if err == nil && result.Known() {
		v.seen.Lock()
		defer v.seen.Unlock()
		v.lookups[node] = result.Marked(value.Marks{Secret: arguments.AllMarks().Secret})
	}
	return result, err
}

// mustWait reports whether anything that the lookup depends on has a change pending, a delete included.
func (v *survey) mustWait(lookup addr.Address) bool {
	ancestors := v.stack.program.Graph.Ancestors(lookup)
	v.seen.Lock()
	defer v.seen.Unlock()
	for node := range ancestors {
		if v.changed[node] && node.Kind != addr.Provider {
			return true
		}
	}
	return slices.ContainsFunc(v.state.Entries, func(e *ledger.Entry) bool {
		return e.IsReal() && !e.Delete && ancestors[e.Owner.Node()] && v.outcomes[e.URN] == nil
	})
}

func (v *survey) Barrier(_ context.Context, _ addr.Address, waits map[addr.Address]compiler.Waits) error {
	v.seen.Lock()
	defer v.seen.Unlock()
	maps.Copy(v.waits, waits)
	return nil
}
