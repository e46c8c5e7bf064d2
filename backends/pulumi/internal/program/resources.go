package program

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

func (w *Walk) visitResource(ctx context.Context, a addr.Address, n *node) error {
	expansion, err := w.Values.Expand(a)
	if err != nil {
		return err
	}
	w.noteReads(expansion.Sources)
	if waitsFor, ok := w.Postponed[a]; ok {
		expansion.Deferred, expansion.WaitsFor = true, waitsFor
	}
	if expansion.Deferred {
		if !w.Preview {
			return &backends.UnreviewedError{Address: a.String(), What: "be left out"}
		}
		n.complete, n.deferred, n.waitsFor = false, true, withoutStackOutputs(expansion.WaitsFor)
		return nil
	}
	declared := w.Program.Resources[a]
	n.keyed, n.deciders = expansion.Keyed && !expansion.Disabled, expansion.Sources
	n.goals = make([]*Goal, len(expansion.Instances))
	results, errs := make([]*instance, len(n.goals)), make([]error, len(n.goals))
	var instances sync.WaitGroup
	// With `serial`, the other instances would wait for ever for the turn of one that has failed.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for i, inst := range expansion.Instances {
		n.goals[i] = &Goal{Instance: inst, Resource: declared, URN: w.State.URN(inst.Address, declared.Token), Sent: inst.Properties, written: inst.Properties}
		register := func() {
			if results[i], errs[i] = w.register(ctx, n.goals[i], n.upstream); errs[i] != nil && declared.Serial && !w.Preview {
				cancel()
			}
		}
		if i < len(n.goals)-1 {
			instances.Go(register)
		} else {
			register() // A new goroutine would grow a stack as deep as this one has already.
		}
	}
	instances.Wait()
	if slices.Contains(results, nil) {
		n.complete = false
		return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, context.Canceled) })...)
	}
	n.instances = make(map[addr.Address]*instance, len(results))
	members := make([]ledger.Member, len(results))
	for i, goal := range n.goals {
		n.instances[goal.Address], members[i] = results[i], results[i].Member
	}
	n.all = sync.OnceValues(func() ([]ledger.Member, error) { return w.joined(members) })
	marks := value.Marks{Sources: expansion.Sources}
	n.value, _ = n.assemble(marks, func(goal *Goal) (value.Value, error) { return n.instances[goal.Address].value, nil })
	w.Values.Set(a, n.value)
	return nil
}

// assemble builds a resource's value from those of its instances. Where it has none, the value
// carries the marks of what decided that.
func (n *node) assemble(marks value.Marks, of func(*Goal) (value.Value, error)) (value.Value, error) {
	byKey := make(map[string]value.Value, len(n.goals))
	for _, goal := range n.goals {
		v, err := of(goal)
		if err != nil || !n.keyed {
			return v, err
		}
		byKey[goal.Address.Key] = v
	}
	switch {
	case !n.keyed:
		return value.Null().Marked(marks), nil
	case len(byKey) == 0:
		return value.Map(byKey).Marked(marks), nil
	default:
		return value.Map(byKey), nil
	}
}

func (w *Walk) visitLate(a addr.Address) error {
	n := w.nodes[a.As(addr.Resource)]
	v, err := n.assemble(n.value.Marks(), func(goal *Goal) (value.Value, error) {
		late, err := w.Values.Late(goal.Address)
		if err != nil {
			return value.Null(), err
		}
		for _, assignment := range late {
			w.noteReads(assignment.Value.AllMarks().Sources)
		}
		return w.Director.Late(goal, late, n.instances[goal.Address].value), nil
	})
	w.Values.Set(a, v)
	return err
}

// register gives nil for an instance that is not in this run.
func (w *Walk) register(ctx context.Context, goal *Goal, up *upstream) (*instance, error) {
	p, err := w.providerOf(goal.Resource.Provider)
	if err != nil {
		return nil, err
	}
	request := &pulumirpc.RegisterResourceRequest{
		Type: goal.Resource.Token, Name: goal.URN.Name(), Parent: string(w.State.Parent(goal.Address.Component)),
		Custom: !goal.Resource.Packaged, Remote: goal.Resource.Packaged,
		Provider: p.reference, PackageRef: p.packageRef,
	}
	if goal.Dependencies, err = w.depend(request, up, goal.Properties, goal.Sources); err != nil {
		return nil, err
	}
	if !p.configured {
		goal.Unknown = []addr.Address{goal.Resource.Provider}
	}
	asked := false
	goal.Exists = func() (exists, known bool, err error) {
		asked = true
		return w.exists(goal, p)
	}
	w.tellMocks(goal)
	if admitted, err := w.Director.Admit(ctx, goal); !admitted || err != nil {
		return nil, err
	}
	w.tellMocks(goal)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A command is imported from the answer to that question, so each run has to ask it.
	if goal.Import != "" && goal.isCommand() && !asked {
		if exists, _, err := goal.Exists(); err != nil || !exists {
			return nil, cmp.Or[error](err, &backends.Failure{Address: goal.Address.String(), At: goal.Resource.At, Message: "the object to adopt is gone"})
		}
	}
	if goal.StandIn {
		request.Custom, request.Provider, request.PackageRef = false, "", ""
	}
	options := goal.Options
	request.ImportId, request.Protect, request.RetainOnDelete = goal.Import, options.Protect, options.RetainOnDelete
	request.IgnoreChanges, request.ReplaceOnChanges = options.IgnoreChanges, options.ReplaceOnChanges
	request.AdditionalSecretOutputs = secretOutputs(slices.Concat(options.SecretOutputs, goal.hiddenCopies()), goal.Resource.Outputs)
	request.CustomTimeouts = timeouts(options.Timeouts, nil)
	if goal.Import != "" && goal.SecretAdopt {
		w.secretIDs.Store(goal.URN, goal.Import)
		request.ImportId = engine.SecretID
	}
	if w.DeleteFirst[goal.URN] {
		options.DeleteBeforeReplace = new(true)
	}
	if first := w.Replacements.Option(goal.URN, options.DeleteBeforeReplace); first != nil {
		request.DeleteBeforeReplace, request.DeleteBeforeReplaceDefined = *first, true
	}
	if goal.Resource.Packaged {
		if err := w.prepareChildren(request, goal); err != nil {
			return nil, err
		}
	}
	response, err := w.monitor.register(request, property.ToMap(goal.properties()))
	if err != nil {
		return nil, err
	}
	return w.result(ctx, goal, response)
}

// SecretID is the real id of a resource that is imported by engine.SecretID.
func (w *Walk) SecretID(urn resource.URN) string {
	id, _ := w.secretIDs.Load(urn)
	text, _ := id.(string)
	return text
}

// secretOutputs has the engine encrypt those that the schema calls secret, too.
func secretOutputs(named []string, outputs *shape.Type) []string {
	names := slices.Clone(named)
	if outputs != nil {
		for name, field := range outputs.Fields {
			if field.IsSecret() && name != "id" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *Walk) result(ctx context.Context, goal *Goal, response *pulumirpc.RegisterResourceResponse) (*instance, error) {
	outputs, err := decode(response.GetObject())
	if err == nil && goal.Resource.Packaged {
		outputs, err = follower{w, map[string]value.Value{}}.follow(outputs)
	}
	if err != nil {
		return nil, err
	}
	v := goal.resource(outputs, response.GetId())
	result := goal.instance(v, response.GetId())
	result.value = w.Director.Registered(ctx, goal, v).Marked(value.Marks{Sources: []addr.Address{goal.Address}})
	for _, from := range response.GetPropertyDependencies() {
		result.makers = append(result.makers, from.GetUrns()...)
	}
	return result, nil
}

// readable are a resource's outputs as expressions see them. The notes that a provider keeps among them repeat its inputs.
func readable(outputs, sent value.Value) value.Value {
	for _, key := range outputs.Keys() {
		if resource.IsInternalPropertyKey(resource.PropertyKey(key)) {
			outputs = outputs.Without(value.Path{}.Child(key))
		}
	}
	return property.Narrow(outputs, sent)
}

func (w *Walk) exists(goal *Goal, p provider) (exists, known bool, err error) {
	question := goal.adoptionQuestion()
	if !question.Known() {
		goal.Unknown = withoutStackOutputs(question.AllMarks().Sources)
	}
	if !p.configured || !question.Known() {
		return false, false, nil
	}
	like := &pkgresource.State{Type: goal.URN.Type(), Provider: p.reference, Parent: w.State.Parent(goal.Address.Component)}
	if exists, err = w.find(like, goal.Adopt, question); err != nil {
		// A read that fails is not absence: creating the object could then clash with it.
		return false, false, &backends.Failure{Address: goal.Address.String(), At: goal.Resource.At, Message: err.Error()}
	}
	return exists, true, nil
}

// prepareChildren gives the children of a package's component the declared providers and the patches.
func (w *Walk) prepareChildren(request *pulumirpc.RegisterResourceRequest, goal *Goal) error {
	request.Providers = map[string]string{}
	for _, a := range append(slices.Clone(goal.Resource.Providers), goal.Resource.Provider) {
		request.Providers[w.Program.Providers[a].Package.Name] = w.nodes[a].provider.reference
		if !w.nodes[a].provider.configured {
			goal.Unknown = mergeAddresses(goal.Unknown, []addr.Address{a})
		}
	}
	for _, key := range goal.Properties.Keys() {
		if v := goal.Properties.Get(key); !v.Known() {
			goal.Unknown = mergeAddresses(goal.Unknown, v.AllMarks().Sources)
		}
	}
	// These options mean nothing on a component. Patches give them to its children.
	request.IgnoreChanges, request.ReplaceOnChanges, request.AdditionalSecretOutputs = nil, nil, nil
	callback, err := w.patcher.callback(goal, goal.URN.Name(), request.GetProviders())
	request.Transforms = []*pulumirpc.Callback{callback}
	return err
}

// Deciders are what the when and forEach of an instance's resource came from.
func (w *Walk) Deciders(instance addr.Address) []addr.Address {
	if n := w.nodes[instance.Node()]; n != nil {
		return n.deciders
	}
	return nil
}
