// Package mock has the providers of a test. They do what a script says, and reach nothing outside the process.
package mock

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// World is all that one stack can reach. It is a program.Mocks. The objects themselves are only in the state.
type World struct {
	root string

	mutex  sync.Mutex
	script *mocking.Script
	wanted map[resource.URN]wanted
	// births counts the objects that each address has had, and steps has the one that is under way at each URN.
	births map[addr.Address]int
	steps  map[resource.URN]*mocking.Step
	// born are the addresses that have got a new object under this script, and holding is set in a run that holds or restores.
	born    map[addr.Address]bool
	holding bool
}

// wanted is what the program has last asked for at a URN.
type wanted struct {
	address addr.Address
	outputs *shape.Type
	sent    value.Value
	adopt   string
}

// New is for the platform in the folder root.
func New(root string) *World {
	return &World{root: root, wanted: map[resource.URN]wanted{}, births: map[addr.Address]int{}, steps: map[resource.URN]*mocking.Step{}}
}

// Follow sets the script. No run may be under way.
func (w *World) Follow(script *mocking.Script) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.script, w.born = script, map[addr.Address]bool{}
	clear(w.steps)
}

func (w *World) told() *mocking.Script {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.script
}

// Provider gives the mock of a package.
func (w *World) Provider(pkg string) plugin.Provider {
	if pkg == builtin.Package {
		return &builtIn{provider: provider{world: w}, real: builtin.New(w.root)}
	}
	return &provider{world: w}
}

func (w *World) Asked(goal *program.Goal) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.wanted[goal.URN] = wanted{address: goal.Address, outputs: goal.Resource.Outputs, sent: goal.Sent, adopt: goal.Adopt}
}

func (w *World) Configured(provider addr.Address, urn resource.URN) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.wanted[urn] = wanted{address: provider}
}

func (w *World) wantedAt(urn resource.URN) wanted {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.wanted[urn]
}

// existing finds the instance that adopts an object which the test says is there. The engine asks by type and id alone.
func (w *World) existing(token string, id resource.ID) (wanted, bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for urn, want := range w.wanted {
		if string(urn.Type()) == token && want.adopt == string(id) && w.script.Existing[want.address] {
			return want, true
		}
	}
	return wanted{}, false
}

// label names a new object. It goes into all that is made up of it, so that a replacement changes those values.
func (w *World) label(address addr.Address) string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.births[address]++
	w.born[address] = true
	return fmt.Sprintf("%s #%d", address, w.births[address])
}

// replaces reports whether a change of these properties replaces an object. What a test says of that is about the
// object from before its step, and not about the updates of `during` and `late`.
func (w *World) replaces(urn resource.URN, properties []string) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	address := w.wanted[urn].address
	return !w.holding && !w.born[address] && w.script.Replaces(address.String(), properties)
}

func (w *World) hold(holding bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.holding = holding
}

// Lookup makes up other values for other arguments, and the same for the same.
func (w *World) Lookup(call addr.Address, outputs *shape.Type, asked value.Value) value.Value {
	sum := sha256.Sum256(fmt.Append(nil, asked.Revealed()))
	return value.Overlay(madeUpFields(outputs, fmt.Sprintf("%s #%x", call, sum[:3])), orEmpty(w.told().Outputs[call]))
}

func (w *World) Misled(node addr.Address) { w.told().Mislead(node) }

func (w *World) Started(urn resource.URN, event progress.Event) {
	step := w.told().Trace.Start(event)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.steps[urn] = step
}

func (w *World) Wait(ctx context.Context, event progress.Event) error {
	trace := &w.told().Trace
	return trace.Finish(ctx, trace.Start(event))
}

// finish ends the operation that is under way at a URN, if there is one.
func (w *World) finish(ctx context.Context, urn resource.URN) error {
	w.mutex.Lock()
	step := w.steps[urn]
	delete(w.steps, urn)
	w.mutex.Unlock()
	return w.told().Trace.Finish(ctx, step)
}

// Traced is the stack, with its runs told to the script's trace.
func (w *World) Traced(stack engine.Stack, names ledger.Names) engine.Stack {
	return traced{stack, w, names}
}

type traced struct {
	engine.Stack
	world *World
	names ledger.Names
}

// objects leaves the old copy of a replaced object without its owner, since nothing holds that.
func (t traced) objects(snapshot *deploy.Snapshot) []order.Object {
	state, _ := ledger.Read(t.names, snapshot) // This process has just made it.
	objects := state.Objects()
	for i, e := range state.Entries {
		if e.Delete {
			objects[i].Owner = addr.Address{}
		}
	}
	return objects
}

func (t traced) Update(ctx context.Context, run engine.Run) (left *deploy.Snapshot, err error) {
	t.world.hold(run.Targets != nil) // Of the runs that ask for a diff, only those have targets.
	defer t.world.hold(false)
	err = t.world.told().Trace.Run(func() []order.Object { return t.objects(run.Snapshot) }, func() error {
		left, err = t.Stack.Update(ctx, run)
		return err
	})
	return left, err
}
