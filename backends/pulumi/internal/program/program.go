// Package program is the inline Pulumi program: it walks a stack's graph and registers what it finds.
package program

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/packages"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// Director decides what a run does at each turn: a preview watches, and a phase holds back and waits.
// Its methods are called from many goroutines.
type Director interface {
	// Visits reports whether the run reaches the node.
	Visits(node addr.Address) bool
	// Configure may refuse a provider's config before the provider gets it.
	Configure(ctx context.Context, provider addr.Address, config value.Value) error
	// Admit may wait, alter the goal, or leave the instance out of this run.
	Admit(ctx context.Context, goal *Goal) (bool, error)
	// Registered gives the value that dependents see.
	Registered(ctx context.Context, goal *Goal, v value.Value) value.Value
	// Lookup gives a lookup's result, by making the call or otherwise. known says whether all that it would send is.
	Lookup(ctx context.Context, node addr.Address, known bool, call func() (value.Value, error)) (value.Value, error)
	// Late learns an instance's late values, and gives the value that dependents outside its cycle see.
	Late(goal *Goal, late []compiler.Assignment, v value.Value) value.Value
	// Barrier passes a barrier, or the start or end of a component. It has the waits by owner.
	Barrier(ctx context.Context, node addr.Address, waits map[addr.Address]compiler.Waits) error
}

// Walk is one run of a program. Its exported fields are set before Run.
type Walk struct {
	Program  *compiler.Program
	Values   *compiler.Evaluation
	Director Director
	// State is what the run starts from. Its record and outputs are registered again, so that they stay.
	State     *ledger.Ledger
	Root      string
	Packages  *packages.Loader
	ReadStack func(context.Context, addr.Stack) (value.Value, error)
	Preview   bool
	Parallel  int
	// Scope says which components are only recalled. The Director is not asked about their nodes, but for Visits.
	Scope change.Scope
	// Postponed are resources that a preview defers although it can expand them, with what they wait for.
	Postponed map[addr.Address][]addr.Address
	// DeleteFirst are the resources and children whose replacement deletes first, whatever their provider prefers.
	DeleteFirst map[resource.URN]bool
	// Replacements must be given to the engine's run too.
	Replacements engine.Replacements
	// Finally, which may be nil, runs after a walk without errors, while its providers can still be asked.
	Finally func() error
	// Mocks is nil outside a test.
	Mocks Mocks

	secretIDs sync.Map
	joins     sync.Map // of *join, by URN
	monitor   *Monitor
	nodes     map[addr.Address]*node
	builtin   func() (string, error)
	patcher   *patcher
	memory    memory

	mutex     sync.Mutex
	mistakes  diag.List
	failures  []error
	reads     map[string]map[string]bool
	sightings []Sighting
}

// node is the outcome of one node of the graph. Other nodes read it only once its visit has ended.
type node struct {
	// awaited counts the edges from nodes whose visits have not ended, and one for the start of the walk.
	awaited atomic.Int64
	// complete is false for a node that failed, is deferred, or is left to a later phase.
	complete bool
	deferred bool
	waitsFor []addr.Address
	upstream *upstream
	value    value.Value

	keyed     bool
	deciders  []addr.Address
	goals     []*Goal
	instances map[addr.Address]*instance
	// all stands for every instance, as a dependency.
	all      func() ([]ledger.Member, error)
	provider provider

	needs []Need
	// wanted are the instances that the spec gives a resource which is left out, unless that is undecided.
	wanted    map[addr.Address]compiler.Instance
	undecided bool
}

type instance struct {
	ledger.Member
	value value.Value
	// makers are the children of a package's component that its outputs come from.
	makers []string
}

// Run walks the graph. When stop ends, waits are cut short and nothing more is registered.
func (w *Walk) Run(stop context.Context, ctx *pulumi.Context) error {
	var err error
	if w.monitor, err = connect(ctx, w.Parallel); err != nil {
		return err
	}
	defer w.monitor.close()
	w.patcher = &patcher{values: w.Values, deleteFirst: w.DeleteFirst, state: w.State}
	defer w.patcher.close()
	if !w.Preview {
		if err := w.monitor.keep(ctx, w.State); err != nil {
			return err
		}
	}
	w.remember()
	for _, component := range w.Program.Components {
		if w.Scope.OmitsComponent(component.Name) {
			continue
		}
		if err := w.monitor.group(ledger.ComponentType(component.Name), component.Name, w.State.Root()); err != nil {
			return err
		}
	}
	w.builtin = sync.OnceValues(w.registerBuiltin)
	w.nodes, w.reads = map[addr.Address]*node{}, map[string]map[string]bool{}
	addresses := w.Program.Graph.Nodes()
	for _, a := range addresses {
		w.nodes[a] = &node{}
		w.nodes[a].awaited.Store(int64(len(w.Program.Graph.In(a))) + 1)
	}
	stop, cancel := context.WithCancel(stop)
	defer cancel()
	var visits sync.WaitGroup
	// A node gets its goroutine only when its turn has come: thousands that wait cost a large stack much memory.
	var reach func(addr.Address)
	reach = func(a addr.Address) {
		if w.nodes[a].awaited.Add(-1) > 0 {
			return
		}
		visits.Go(func() {
			if err := w.visit(stop, a, w.nodes[a]); err != nil {
				w.fail(a, err)
				// A preview goes on, to find every mistake.
				if !w.Preview {
					cancel()
				}
			}
			for _, e := range w.Program.Graph.Out(a) {
				reach(e.To)
			}
		})
	}
	for _, a := range addresses {
		reach(a)
	}
	visits.Wait()
	if err := w.Err(); err != nil {
		return err
	}
	if w.Finally != nil && stop.Err() == nil {
		return w.Finally()
	}
	return stop.Err()
}

func (w *Walk) fail(node addr.Address, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if list, ok := errors.AsType[diag.List](err); ok {
		if w.mistakes.Add(list...); w.Mocks != nil {
			w.Mocks.Misled(node)
		}
	} else if !errors.Is(err, context.Canceled) {
		w.failures = append(w.failures, err)
	}
}

// Err holds the mistakes in the spec that the walk found, and its other failures.
func (w *Walk) Err() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return errors.Join(append([]error{w.mistakes.Distinct().Err()}, w.failures...)...)
}

func (w *Walk) visit(ctx context.Context, a addr.Address, n *node) error {
	ready := true
	for _, e := range w.Program.Graph.In(a) {
		before := w.nodes[e.From]
		ready = ready && before.complete
		n.inherit(before, e.Reason)
		if before.deferred {
			n.deferred = true
			n.waitsFor = mergeAddresses(n.waitsFor, w.blockers(e.From))
		}
	}
	if !ready || !w.Director.Visits(a) || ctx.Err() != nil {
		return ctx.Err()
	}
	n.upstream = w.upstreamOf(a)
	n.complete = true
	if w.memory.omitted[a] {
		w.recall(ctx, a, n)
		return nil
	}
	var err error
	switch a.Kind {
	case addr.Resource:
		err = w.visitResource(ctx, a, n)
	case addr.Provider:
		err = w.visitProvider(ctx, a, n)
	case addr.Lookup:
		err = w.visitLookup(ctx, a)
	case addr.Late:
		err = w.visitLate(a)
	case addr.Barrier, addr.Entry, addr.Whole:
		err = w.visitBarrier(ctx, a)
	case addr.Param, addr.Local, addr.Output:
		if n.value, err = w.Values.Value(a); a.Kind == addr.Output {
			w.noteReads(n.value.AllMarks().Sources)
		}
	}
	n.complete = n.complete && err == nil
	return err
}

func (w *Walk) blockers(deferred addr.Address) []addr.Address {
	if deferred.Kind == addr.Resource {
		return []addr.Address{deferred}
	}
	return w.nodes[deferred].waitsFor
}

func (w *Walk) visitBarrier(ctx context.Context, a addr.Address) error {
	waits := map[addr.Address]compiler.Waits{}
	if a.Kind == addr.Barrier {
		for _, goal := range w.nodes[a.As(addr.Resource)].goals {
			waits[goal.Address] = goal.Waits
		}
	}
	if whole := a.As(addr.Whole); a.Kind != addr.Barrier && w.Program.Wholes[whole] {
		own, err := w.Values.WaitsOf(whole)
		if err != nil {
			return err
		}
		waits[whole] = own
	}
	return w.Director.Barrier(ctx, a, waits)
}

// Deferred has, for each node that could not be expanded or follows one, what it waits for.
func (w *Walk) Deferred() map[addr.Address][]addr.Address {
	deferred := map[addr.Address][]addr.Address{}
	for a, n := range w.nodes {
		if n.deferred {
			deferred[a] = n.waitsFor
		}
	}
	return deferred
}

// Outputs are the stack's outputs by component. One that the run did not reach, or leaves out, keeps its recorded value.
func (w *Walk) Outputs() value.Value {
	recorded := w.State.Outputs()
	components := map[string]value.Value{}
	for name, outputs := range recorded.Unordered() {
		if w.Scope.OmitsComponent(name) {
			components[name] = outputs
		}
	}
	for _, component := range w.Program.Components {
		if w.Scope.OmitsComponent(component.Name) {
			continue
		}
		outputs := map[string]value.Value{}
		for _, a := range component.Outputs {
			if n := w.nodes[a]; n != nil && n.complete {
				outputs[a.Name] = plain(n.value)
			} else if was, ok := recorded.Get(component.Name).Field(a.Name); ok {
				outputs[a.Name] = was
			} else if w.Preview {
				outputs[a.Name] = value.Unknown()
			}
			if outputs[a.Name].IsNull() {
				delete(outputs, a.Name)
			}
		}
		components[component.Name] = value.Map(outputs)
	}
	return value.Map(components)
}

// plain turns each resource in a value into the map of its outputs, since no other stack can follow a reference.
func plain(v value.Value) value.Value {
	switch {
	case v.IsOpen():
		return value.Unknown().Marked(v.AllMarks())
	case v.Kind() == value.KindResource:
		v = value.Map(maps.Collect(v.Unmarked().Unordered())).Marked(v.Marks())
	}
	return v.Rebuilt(func(_ value.Segment, part value.Value) value.Value { return plain(part) })
}

// MarkerType is the type of what Mark registers.
const MarkerType = "platc:index:Marker"

// Mark registers an entry in a preview. When the engine tells of it, it has told of every step before it.
func (w *Walk) Mark(name string) error { return w.monitor.group(MarkerType, name, w.State.Root()) }
