package program

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

// Monitor speaks the engine's own protocol. The SDK's layer above it is made for typed resources:
// it hides which property is unknown, and expands a dependency on a component to every pair.
type Monitor struct {
	ctx    context.Context
	conn   *grpc.ClientConn
	client pulumirpc.ResourceMonitorClient
	// slots bound the requests in flight, and so the memory of a large stack.
	slots chan struct{}
}

// RefusedError is the engine's answer to a request. The cause comes in the engine's own events.
type RefusedError struct{ error }

func (e RefusedError) Unwrap() error { return e.error }

var wire = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true}

// Keeping is an inline program that keeps the stack's record and outputs, and registers only what then does.
func Keeping(state *ledger.Ledger, parallel int, then func(*Monitor) error) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		m, err := connect(ctx, parallel)
		if err != nil {
			return err
		}
		defer m.close()
		if err := m.keep(ctx, state); err != nil {
			return err
		}
		return then(m)
	}
}

// connect reaches the engine that runs an inline program.
func connect(ctx *pulumi.Context, parallel int) (*Monitor, error) {
	address, err := engine.Monitor(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, err
	}
	return &Monitor{
		ctx: ctx.Context(), conn: conn, client: pulumirpc.NewResourceMonitorClient(conn),
		slots: make(chan struct{}, 4*max(parallel, 16)),
	}, nil
}

func (m *Monitor) close() { _ = m.conn.Close() }

// register sends the request once there is room for it.
func (m *Monitor) register(request *pulumirpc.RegisterResourceRequest, properties resource.PropertyMap) (*pulumirpc.RegisterResourceResponse, error) {
	m.slots <- struct{}{}
	defer func() { <-m.slots }()
	var err error
	if request.Object, err = plugin.MarshalProperties(properties, wire); err != nil {
		return nil, err
	}
	request.AcceptSecrets, request.AcceptResources, request.SupportsPartialValues, request.AliasSpecs = true, true, true, true
	response, err := m.client.RegisterResource(m.ctx, request)
	if err != nil {
		return nil, RefusedError{err}
	}
	return response, nil
}

// group registers an entry that has no provider.
func (m *Monitor) group(typ, name string, parent resource.URN) error {
	_, err := m.register(&pulumirpc.RegisterResourceRequest{Type: typ, Name: name, Parent: string(parent)}, nil)
	return err
}

// keep registers the record and exports the stack's outputs again. A run would erase them otherwise.
func (m *Monitor) keep(ctx *pulumi.Context, state *ledger.Ledger) error {
	outputs := state.Outputs()
	for _, component := range outputs.Keys() {
		ctx.Export(component, input(outputs.Get(component)))
	}
	request := &pulumirpc.RegisterResourceRequest{Type: ledger.RecordType, Name: ledger.RecordName, Parent: string(state.Root())}
	_, err := m.register(request, property.ToMap(state.Record.Encode()))
	return err
}

func input(v value.Value) pulumi.Input {
	if v.IsSecret() {
		return pulumi.ToSecret(v.Revealed())
	}
	switch v.Kind() {
	case value.KindMap:
		fields := pulumi.Map{}
		for _, key := range v.Keys() {
			fields[key] = input(v.Get(key))
		}
		return fields
	case value.KindList:
		items := pulumi.Array{}
		for _, item := range v.Items() {
			items = append(items, input(item))
		}
		return items
	default:
		return pulumi.Any(v.Revealed())
	}
}

// Replay registers an entry as the state has it, but with these inputs and ignoreChanges.
func (m *Monitor) Replay(e *ledger.Entry, inputs resource.PropertyMap, ignoreChanges []string) error {
	request := &pulumirpc.RegisterResourceRequest{
		Type: string(e.Type), Name: e.URN.Name(), Parent: string(e.Parent), Custom: e.Custom, Provider: e.Provider,
		Protect: &e.Protect, RetainOnDelete: &e.RetainOnDelete, ReplaceOnChanges: e.ReplaceOnChanges, IgnoreChanges: ignoreChanges,
		Dependencies:         texts(e.Dependencies),
		PropertyDependencies: map[string]*pulumirpc.RegisterResourceRequest_PropertyDependencies{},
		CustomTimeouts: &pulumirpc.RegisterResourceRequest_CustomTimeouts{
			Create: seconds(e.CustomTimeouts.Create), Update: seconds(e.CustomTimeouts.Update), Delete: seconds(e.CustomTimeouts.Delete),
		},
		AdditionalSecretOutputs: texts(e.AdditionalSecretOutputs),
	}
	// Unless it is told, the engine gives a bridged provider the version of the bridge.
	if version := inputs["version"]; e.Role == ledger.Provider && version.IsString() {
		request.Version = version.StringValue()
	}
	for key := range inputs {
		request.PropertyDependencies[string(key)] = &pulumirpc.RegisterResourceRequest_PropertyDependencies{Urns: texts(e.PropertyDependencies[key])}
	}
	_, err := m.register(request, inputs)
	return err
}

func texts[S ~string](list []S) []string {
	out := make([]string, len(list))
	for i, item := range list {
		out[i] = string(item)
	}
	return out
}

func seconds(s float64) string { return duration(time.Duration(s * float64(time.Second))) }

func duration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

func encode(v value.Value) (*structpb.Struct, error) {
	return plugin.MarshalProperties(property.ToMap(v), wire)
}

func decode(fields *structpb.Struct) (value.Value, error) {
	properties, err := plugin.UnmarshalProperties(fields, wire)
	if err != nil {
		return value.Null(), fmt.Errorf("reading the provider's answer: %w", err)
	}
	return property.FromMap(properties), nil
}

func isUnknownID(id string) bool { return id == "" || id == plugin.UnknownStringValue }
