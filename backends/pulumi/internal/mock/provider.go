package mock

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/value"
)

// provider stands for that of any package. An object's outputs are its mock, laid over its inputs, laid over made-up values.
type provider struct {
	plugin.UnimplementedProvider
	world *World
}

func (*provider) Close() error { return nil }

func (*provider) SignalCancellation(context.Context) error { return nil }

func (*provider) GetPluginInfo(context.Context) (plugin.PluginInfo, error) {
	return plugin.PluginInfo{}, nil
}

func (*provider) CheckConfig(_ context.Context, r plugin.CheckConfigRequest) (plugin.CheckConfigResponse, error) {
	return plugin.CheckConfigResponse{Properties: r.News}, nil
}

func (p *provider) DiffConfig(_ context.Context, r plugin.DiffConfigRequest) (plugin.DiffConfigResponse, error) {
	return p.diff(r.URN, r.OldInputs, r.NewInputs, r.IgnoreChanges), nil
}

func (*provider) Configure(context.Context, plugin.ConfigureRequest) (plugin.ConfigureResponse, error) {
	return plugin.ConfigureResponse{}, nil
}

func (*provider) Invoke(context.Context, plugin.InvokeRequest) (plugin.InvokeResponse, error) {
	return plugin.InvokeResponse{}, nil // Lookups do not get here. It is asked only for a warning about a chart's children.
}

func (*provider) Check(_ context.Context, r plugin.CheckRequest) (plugin.CheckResponse, error) {
	return plugin.CheckResponse{Properties: r.NewInputs}, nil
}

func (p *provider) Diff(_ context.Context, r plugin.DiffRequest) (plugin.DiffResponse, error) {
	diff := p.diff(r.URN, r.OldInputs, r.NewInputs, r.IgnoreChanges)
	// Kubernetes cannot have two objects of one name, so its provider deletes the old one first.
	if name := kubernetesID(property.FromEngine(r.NewInputs)); rules.IsKubernetes(string(r.Type)) && name != "" {
		diff.DeleteBeforeReplace = name == string(r.ID)
	}
	return diff, nil
}

func (p *provider) diff(urn resource.URN, old, wanted sdkproperty.Map, ignored []string) plugin.DiffResult {
	before, after := resource.ToResourcePropertyMap(old), resource.ToResourcePropertyMap(wanted)
	property.Keep(ignored, before, after)
	was, now := property.Visible(before), property.Visible(after)
	keys := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(append(was.Keys(), now.Keys()...)))), func(key string) bool {
		return same(was.Get(key), now.Get(key))
	})
	if len(keys) == 0 {
		return plugin.DiffResult{Changes: plugin.DiffNone}
	}
	diff := plugin.DiffResult{Changes: plugin.DiffSome}
	for _, key := range keys {
		diff.ChangedKeys = append(diff.ChangedKeys, resource.PropertyKey(key))
	}
	if p.world.replaces(urn, keys) {
		diff.ReplaceKeys = diff.ChangedKeys
	}
	return diff
}

// same also tells a reference to a resource from one to its replacement.
func same(a, b value.Value) bool {
	ids := func(v value.Value) value.Value {
		return v.Rewritten(func(part value.Value) value.Value {
			if part.Kind() == value.KindResource {
				return part.Get("id")
			}
			return part
		})
	}
	return ids(a).Equal(ids(b))
}

// kubernetesID is the id that Kubernetes' provider gives, by which platc knows an object that has changed its address.
func kubernetesID(properties value.Value) string {
	metadata := properties.Get("metadata")
	if name := metadata.Get("name").Text(); name != "" {
		return path.Join(metadata.Get("namespace").Text(), name)
	}
	return ""
}

func (p *provider) outputs(want wanted, label string, inputs, mocked value.Value) value.Value {
	given := inputs.WithFields(map[string]value.Value{labelKey: value.String(label)})
	return withMocks(value.Overlay(madeUpFields(want.outputs, label), given), mocked)
}

func (p *provider) Create(ctx context.Context, r plugin.CreateRequest) (plugin.CreateResponse, error) {
	if r.Preview {
		return plugin.CreateResponse{Properties: r.Properties}, nil
	}
	if err := p.world.finish(ctx, r.URN); err != nil {
		return plugin.CreateResponse{}, err
	}
	want, inputs := p.world.wantedAt(r.URN), property.FromEngine(r.Properties)
	label, mocked := p.world.label(want.address), p.world.told().Outputs[want.address]
	outputs, id := p.outputs(want, label, inputs, mocked), ""
	if rules.IsKubernetes(string(r.Type)) {
		id = kubernetesID(inputs)
	}
	return plugin.CreateResponse{ID: idOf(mocked, label, id), Properties: property.ToEngine(outputs)}, nil
}

func idOf(mocked value.Value, label, otherwise string) resource.ID {
	return resource.ID(cmp.Or(mocked.Get("id").Text(), otherwise, mocking.MadeUpText(label+".id").Text()))
}

func (p *provider) Update(ctx context.Context, r plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	if err := p.world.finish(ctx, r.URN); err != nil {
		return plugin.UpdateResponse{}, err
	}
	want, old := p.world.wantedAt(r.URN), property.FromEngine(r.OldOutputs)
	mocked := p.world.updated(want, r.ID, old)
	return plugin.UpdateResponse{Properties: property.ToEngine(p.outputs(want, old.Get(labelKey).Text(), property.FromEngine(r.NewInputs), mocked))}, nil
}

// updated is the mock of an object after an update, which cannot give it another id.
func (w *World) updated(want wanted, id resource.ID, old value.Value) value.Value {
	mocked := orEmpty(w.told().Outputs[want.address])
	if mocked.Get("id").Text() != string(id) {
		mocked = mocked.Without(value.Path{{Key: "id"}})
	}
	return renewed(old.Get(mockedKey), mocked)
}

func (p *provider) Delete(ctx context.Context, r plugin.DeleteRequest) (plugin.DeleteResponse, error) {
	return plugin.DeleteResponse{}, p.world.finish(ctx, r.URN)
}

// Read finds each object as it is recorded, and one to adopt as the program wants it.
func (p *provider) Read(ctx context.Context, r plugin.ReadRequest) (plugin.ReadResponse, error) {
	return p.read(ctx, r, func(want wanted, label string) (value.Value, value.Value) {
		return p.outputs(want, label, want.sent, value.Null()), value.Map(nil)
	})
}

// read leaves it to found to give an adopted object its outputs, and to say which of them are known without a mock.
func (p *provider) read(ctx context.Context, r plugin.ReadRequest, found func(want wanted, label string) (outputs, known value.Value)) (plugin.ReadResponse, error) {
	if _, recorded := r.State.GetOk(mockedKey); recorded {
		return plugin.ReadResponse{ReadResult: plugin.ReadResult{ID: r.ID, Inputs: &r.Inputs, Outputs: &r.State}}, nil
	}
	want, exists := p.world.existing(string(cmp.Or(r.Type, r.URN.Type())), r.ID)
	if err := p.world.finish(ctx, r.URN); err != nil || !exists {
		return plugin.ReadResponse{}, err
	}
	outputs, known := found(want, want.address.String()+" #0")
	known = value.Overlay(known, orEmpty(p.world.told().Outputs[want.address]))
	outputs = withMocks(outputs, known.WithFields(map[string]value.Value{"id": value.String(string(r.ID))}))
	return plugin.ReadResponse{ReadResult: plugin.ReadResult{ID: r.ID, Inputs: new(property.ToEngine(want.sent)), Outputs: new(property.ToEngine(outputs))}}, nil
}
