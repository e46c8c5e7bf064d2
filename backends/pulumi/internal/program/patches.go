package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// patcher is the transform through which the engine passes each child of a package's component.
type patcher struct {
	pulumirpc.UnimplementedCallbacksServer
	values      *compiler.Evaluation
	deleteFirst map[resource.URN]bool
	state       *ledger.Ledger

	mutex   sync.Mutex
	server  *grpc.Server
	address string
	parents map[string]parent
	// sent are the properties of the children that have a secret.
	sent map[resource.URN]value.Value
}

type parent struct {
	goal      *Goal
	name      string
	providers map[string]string
	// secrets are those among its properties. A package need not mark what it makes from them, and Helm does not.
	secrets *redact.Filter
}

// withOutputs keeps each value's dependencies, which the engine reads off the transform's answer.
var withOutputs = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true, KeepOutputValues: true}

func (p *patcher) callback(goal *Goal, name string, providers map[string]string) (*pulumirpc.Callback, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.server == nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		server := grpc.NewServer(grpc.MaxRecvMsgSize(400 << 20))
		pulumirpc.RegisterCallbacksServer(server, p)
		go func() { _ = server.Serve(listener) }()
		p.server, p.address, p.parents = server, listener.Addr().String(), map[string]parent{}
		p.sent = map[resource.URN]value.Value{}
	}
	secrets := &redact.Filter{}
	secrets.AddValue(goal.Sent)
	if len(shape.SecretValueFiles(goal.Resource.Token, goal.Sent)) > 0 {
		secrets.Add(p.values.Secrets()...) // The values in those files are among them.
	}
	p.parents[string(goal.URN)] = parent{goal: goal, name: name, providers: providers, secrets: secrets}
	return &pulumirpc.Callback{Target: p.address, Token: string(goal.URN)}, nil
}

func (p *patcher) close() {
	if p.server != nil {
		p.server.Stop()
	}
}

// Invoke patches one child.
func (p *patcher) Invoke(_ context.Context, call *pulumirpc.CallbackInvokeRequest) (*pulumirpc.CallbackInvokeResponse, error) {
	p.mutex.Lock()
	owner, ok := p.parents[call.GetToken()]
	p.mutex.Unlock()
	if !ok {
		return nil, errors.New("no such transform")
	}
	var request pulumirpc.TransformRequest
	if err := proto.Unmarshal(call.GetRequest(), &request); err != nil {
		return nil, err
	}
	response := &pulumirpc.TransformResponse{Properties: request.GetProperties(), Options: request.GetOptions()}
	// The component itself comes by too, and had its patches when it was expanded.
	if request.GetType() != owner.goal.Resource.Token || request.GetName() != owner.name {
		if err := p.patch(owner, &request, response); err != nil {
			return nil, err
		}
	}
	answer, err := proto.Marshal(response)
	return &pulumirpc.CallbackInvokeResponse{Response: answer}, err
}

func (p *patcher) patch(owner parent, request *pulumirpc.TransformRequest, response *pulumirpc.TransformResponse) error {
	properties, err := plugin.UnmarshalProperties(request.GetProperties(), withOutputs)
	if err != nil {
		return err
	}
	before := property.FromMap(properties)
	// A package may decode text that it is given, and no Kubernetes object has any use for an asset.
	if (rules.Object{Type: request.GetType()}).TakesOver() && before.Holds(value.Value.LooksSpecial) {
		return fmt.Errorf("its child %s holds a map with the key %s, which Pulumi takes for a file", request.GetName(), value.SignatureKey)
	}
	after, patched, err := p.values.PatchChild(owner.goal.Address, request.GetType(), before)
	if err != nil {
		return err
	}
	if after = property.MarkLeaks(after, owner.secrets); after.AllMarks().Secret {
		p.remember(request, after)
	}
	if response.Properties, err = plugin.MarshalProperties(overlay(properties, before, after), withOutputs); err != nil {
		return err
	}
	options := cmp.Or(response.GetOptions(), &pulumirpc.TransformResourceOptions{})
	response.Options = options
	own := owner.goal.Options
	options.Protect = cmp.Or(patched.Protect, own.Protect, options.Protect)
	options.RetainOnDelete = cmp.Or(patched.RetainOnDelete, own.RetainOnDelete, options.RetainOnDelete)
	if options.RetainOnDelete == nil && p.state.IsAdopted(p.state.Existing(urnOf(request))) {
		options.RetainOnDelete = new(true)
	}
	options.DeleteBeforeReplace = cmp.Or(patched.DeleteBeforeReplace, options.DeleteBeforeReplace)
	if p.deleteFirst[urnOf(request)] {
		options.DeleteBeforeReplace = new(true)
	}
	options.IgnoreChanges = slices.Concat(options.GetIgnoreChanges(), patched.IgnoreChanges)
	options.ReplaceOnChanges = slices.Concat(options.GetReplaceOnChanges(), patched.ReplaceOnChanges)
	options.CustomTimeouts = timeouts(patched.Timeouts, timeouts(own.Timeouts, options.GetCustomTimeouts()))
	if request.GetCustom() && options.GetProvider() == "" {
		options.Provider, err = owner.providerOf(request.GetType())
	}
	return err
}

func (p *patcher) remember(child *pulumirpc.TransformRequest, sent value.Value) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.sent[urnOf(child)] = sent
}

// urnOf is empty for a child that names no parent.
func urnOf(child *pulumirpc.TransformRequest) resource.URN {
	parent := resource.URN(child.GetParent())
	if !parent.IsValid() {
		return ""
	}
	return resource.NewURN(parent.Stack(), parent.Project(), parent.QualifiedType(), tokens.Type(child.GetType()), child.GetName())
}

// SentToChild gives the properties that the engine got for a package's child, or null if none of them is secret.
func (w *Walk) SentToChild(urn resource.URN) value.Value {
	if w.patcher == nil {
		return value.Null()
	}
	w.patcher.mutex.Lock()
	defer w.patcher.mutex.Unlock()
	return w.patcher.sent[urn]
}

// providerOf is for a child to which its package has passed no provider. It is empty, which stands
// for a provider without config, only where the spec declares none of that package.
func (p parent) providerOf(childType string) (string, error) {
	pkg, _, _ := strings.Cut(childType, ":")
	if reference, given := p.providers[pkg]; given || !slices.Contains(p.goal.Resource.Declared, pkg) {
		return reference, nil
	}
	return "", fmt.Errorf("its child of type %s would use ambient credentials, as no declared provider of %s can be given to it: "+
		"pick one with `provider:`, and see that its config reads neither this resource nor a component that is not ordered", childType, pkg)
}

// overlay changes only the properties that a patch changed, and keeps what they depend on.
func overlay(properties resource.PropertyMap, before, after value.Value) resource.PropertyMap {
	patched := resource.PropertyMap{}
	for _, key := range after.Keys() {
		was, had := properties[resource.PropertyKey(key)]
		now := property.ToProperty(after.Get(key))
		switch {
		case had && now.DeepEquals(property.ToProperty(before.Get(key))):
			now = was
		case had:
			if sources := dependenciesIn(was); len(sources) > 0 {
				now = resource.NewProperty(resource.Output{Element: now, Known: true, Dependencies: sources})
			}
		}
		patched[resource.PropertyKey(key)] = now
	}
	return patched
}

func dependenciesIn(v resource.PropertyValue) (urns []resource.URN) {
	switch {
	case v.IsOutput():
		return append(dependenciesIn(v.OutputValue().Element), v.OutputValue().Dependencies...)
	case v.IsSecret():
		return dependenciesIn(v.SecretValue().Element)
	case v.IsArray():
		for _, item := range v.ArrayValue() {
			urns = append(urns, dependenciesIn(item)...)
		}
	case v.IsObject():
		for _, key := range v.ObjectValue().StableKeys() {
			urns = append(urns, dependenciesIn(v.ObjectValue()[key])...)
		}
	}
	return urns
}

func timeouts(t compiler.Timeouts, otherwise *pulumirpc.RegisterResourceRequest_CustomTimeouts) *pulumirpc.RegisterResourceRequest_CustomTimeouts {
	if t == (compiler.Timeouts{}) {
		return otherwise
	}
	return &pulumirpc.RegisterResourceRequest_CustomTimeouts{
		Create: cmp.Or(duration(t.Create), otherwise.GetCreate()),
		Update: cmp.Or(duration(t.Update), otherwise.GetUpdate()),
		Delete: cmp.Or(duration(t.Delete), otherwise.GetDelete()),
	}
}
