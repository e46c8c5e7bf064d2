package program

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/value"
)

// A walk passes through the components that --only or --except leaves out, since the others may read them.
// It registers nothing of theirs and calls nothing. It recalls them:
//
//	a resource    is the objects that the state has
//	a lookup      is unknown
//	an output     is evaluated from those, and where that leaves it unknown, is what the last apply stored
//
// Where that is not what the spec asks for, the node has a Need. See needs.go.

// Omitted gives the nodes that do not run: those of the components that are left out,
// and those of platform.yaml that no chosen component uses.
func Omitted(p *compiler.Program, scope change.Scope) map[addr.Address]bool {
	if !scope.Partial() {
		return nil
	}
	omitted := map[addr.Address]bool{}
	nodes, _ := p.Graph.Sort()
	for _, a := range slices.Backward(nodes) {
		omitted[a] = a.Component == "" || scope.Omits(a)
		for _, e := range p.Graph.Out(a) {
			omitted[a] = omitted[a] && (a.Component != "" || omitted[e.To])
		}
	}
	return omitted
}

// memory is what the state says of the components that are left out.
type memory struct {
	omitted map[addr.Address]bool
	// entries are the current objects of each resource.
	entries map[addr.Address][]*ledger.Entry
	outputs value.Value
	owed    map[addr.Address]bool
	proxies sync.Map // of func() error, by URN
}

func (w *Walk) remember() {
	if !w.Scope.Partial() {
		return
	}
	m := &w.memory
	m.omitted, m.entries = Omitted(w.Program, w.Scope), map[addr.Address][]*ledger.Entry{}
	m.outputs, m.owed = w.State.Outputs(), w.State.OwedWaits()
	for _, e := range w.State.Entries {
		if node := e.Owner.Node(); m.omitted[node] && node.Kind == addr.Resource && !e.Child && w.State.Existing(e.URN) == e {
			m.entries[node] = append(m.entries[node], e)
		}
	}
}

// recall takes the place of a visit. A mistake that only shows now blocks nothing: it leaves the node unknown.
func (w *Walk) recall(ctx context.Context, a addr.Address, n *node) {
	var err error
	switch a.Kind {
	case addr.Resource:
		w.recallResource(a, n)
	case addr.Late:
		w.recallLate(a, n)
	case addr.Lookup:
		err = w.visitLookup(ctx, a)
		n.need(Need{a, "does not run", forValue})
	case addr.Param, addr.Local, addr.Output:
		n.value, err = w.Values.Value(a)
	case addr.Whole:
		if w.memory.owed[a] {
			n.need(Need{a, owesWait, forAll})
		}
	case addr.Provider, addr.Barrier, addr.Entry:
	}
	if err != nil {
		n.value = value.Unknown()
		w.Values.Set(a, n.value)
		n.need(Need{a, "cannot be evaluated yet", forValue})
	}
	if a.Kind == addr.Output && !a.IsIncluded() {
		w.recallOutput(a, n)
	}
}

const owesWait = "is still owed its afterCreate wait"

func (w *Walk) recallResource(a addr.Address, n *node) {
	declared := w.Program.Resources[a]
	expansion, err := w.Values.Expand(a)
	n.wanted, n.undecided = map[addr.Address]compiler.Instance{}, err != nil || expansion.Deferred
	for _, inst := range expansion.Instances {
		n.wanted[inst.Address] = inst
	}
	n.instances, n.keyed = map[addr.Address]*instance{}, declared.Repeated
	var members []ledger.Member
	for _, e := range w.memory.entries[a] {
		if e.Owner.Keyed != declared.Repeated || n.instances[e.Owner] != nil {
			continue
		}
		goal := &Goal{Instance: n.wanted[e.Owner], Resource: declared, URN: e.URN, Sent: e.Properties()}
		if inst, wanted := n.wanted[e.Owner]; wanted {
			goal.Sent = inst.Properties
		}
		goal.Address = e.Owner
		made := goal.instance(goal.resource(w.recordedOutputs(e), string(e.ID)), string(e.ID))
		n.goals, n.instances[e.Owner], members = append(n.goals, goal), made, append(members, made.Member)
		if _, held := w.State.Record.Held[e.Address]; held {
			n.need(Need{e.Owner, "may still be in its `during` state", forAll})
		} else if w.memory.owed[e.Owner] {
			n.need(Need{e.Owner, owesWait, forAll})
		}
	}
	n.all = sync.OnceValues(func() ([]ledger.Member, error) { return w.joined(members) })
	// An object that exists does not lack what its next version would need.
	if n.drop(forValue); len(members) > 0 {
		n.drop(forObject)
	} else {
		n.keyed = expansion.Keyed && !expansion.Disabled
	}
	marks := value.Marks{Sources: expansion.Sources}
	n.value, _ = n.assemble(marks, func(goal *Goal) (value.Value, error) { return n.instances[goal.Address].value, nil })
	if n.undecided && len(members) == 0 {
		n.value = value.Unknown().Marked(value.Marks{Sources: expansion.WaitsFor})
		if _, applied := w.State.Record.History.Definitions[a.String()]; applied {
			n.need(Need{a, "may have to be created", forValue})
		} else {
			n.need(Need{a, "may have to be created", forObject})
		}
	}
	for _, inst := range expansion.Instances {
		if n.instances[inst.Address] != nil {
			continue
		}
		n.need(Need{inst.Address, "does not exist yet", forObject})
		if unknown := value.Unknown().Marked(value.Marks{Sources: []addr.Address{inst.Address}}); n.keyed {
			n.value = n.value.With(value.Path{}.Child(inst.Address.Key), unknown)
		} else {
			n.value = unknown
		}
	}
	w.Values.Set(a, n.value)
}

// recordedOutputs are an entry's, in which each reference to a child has that child's outputs, as in references.go.
func (w *Walk) recordedOutputs(e *ledger.Entry) value.Value {
	outputs := property.FromMap(e.Outputs)
	if e.Role != ledger.Group {
		return outputs
	}
	return outputs.Rewritten(func(part value.Value) value.Value {
		if part.Kind() != value.KindResource || w.State.Live(resource.URN(part.Ref())) == nil {
			return part
		}
		fields := maps.Collect(property.Visible(w.State.Live(resource.URN(part.Ref())).Outputs).Unordered())
		maps.Insert(fields, part.Unmarked().Unordered())
		return value.Resource(part.Ref(), fields).Marked(part.Marks())
	})
}

func (w *Walk) recallLate(a addr.Address, n *node) {
	own := w.nodes[a.As(addr.Resource)]
	n.drop(forValue)
	n.drop(forObject)
	for _, goal := range own.goals {
		if _, wanted := own.wanted[goal.Address]; !wanted {
			continue
		}
		late, _ := w.Values.Late(goal.Address) // With a mistake there are none, and nothing is owed.
		lacks := slices.ContainsFunc(late, func(assignment compiler.Assignment) bool {
			has, _ := w.State.Live(goal.URN).Properties().At(assignment.Path)
			return has.IsNull() && !assignment.Value.IsNull()
		})
		if lacks {
			n.need(Need{goal.Address, "has not got its late properties yet", forAll})
		}
	}
	w.Values.Set(a, own.value)
}

// recallOutput lets an output be read if it is as the last apply stored it, as far as can be told.
func (w *Walk) recallOutput(a addr.Address, n *node) {
	was, stored := w.memory.outputs.Get(a.Component).Field(a.Name)
	now, sources := plain(n.value), n.value.AllMarks().Sources
	n.drop(forValue)
	switch {
	case now.Known() && now.Equal(was):
	case !stored:
		n.need(Need{a, "has not been applied yet", forValue})
	case !now.Known() && rules.Fulfils(was, now) && !slices.ContainsFunc(sources, func(source addr.Address) bool { return !w.memory.omitted[source.Node()] }):
		n.value = was.Marked(value.Marks{Secret: now.IsSecret(), Sources: sources})
		w.Values.Set(a, n.value)
	default:
		n.need(Need{a, "has a change pending", forValue})
	}
}

// Wants reports whether the spec is sure to have an instance that is left out.
func (w *Walk) Wants(instance addr.Address) (wanted bool) {
	if n := w.nodes[instance.Node()]; n != nil {
		_, wanted = n.wanted[instance]
	}
	return wanted
}

// MayCreate reports whether a resource that is left out has an instance without an object, or may have.
func (w *Walk) MayCreate(resource addr.Address) bool {
	n := w.nodes[resource]
	return n.deferred || n.undecided || slices.ContainsFunc(slices.Collect(maps.Keys(n.wanted)), func(a addr.Address) bool { return n.instances[a] == nil })
}

// throughProxies turns the request's dependencies on what is left out into ones on proxies. ledger/proxies.go says why.
func (w *Walk) throughProxies(request *pulumirpc.RegisterResourceRequest) error {
	if !w.Scope.Partial() {
		return nil
	}
	lists := [][]string{request.GetDependencies()}
	for _, of := range request.GetPropertyDependencies() {
		lists = append(lists, of.GetUrns())
	}
	for _, urns := range lists {
		for i, urn := range urns {
			if !w.Scope.Omits(w.State.PlaceOf(resource.URN(urn)).Owner) {
				continue
			}
			proxy, inputs := w.State.ProxyOf(resource.URN(urn))
			register, _ := w.memory.proxies.LoadOrStore(proxy, sync.OnceValue(func() error {
				_, err := w.monitor.register(&pulumirpc.RegisterResourceRequest{Type: ledger.ProxyType, Name: proxy.Name(), Parent: string(w.State.Root())}, inputs)
				return err
			}))
			if err := register.(func() error)(); err != nil {
				return err
			}
			urns[i] = string(proxy)
		}
	}
	return nil
}
