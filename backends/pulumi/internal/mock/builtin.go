package mock

import (
	"context"
	"errors"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// builtIn has the real provider of the built-in types decide all that it can, and only ever asks it for a preview,
// in which it runs and writes nothing. What that leaves unknown is mocked or made up.
type builtIn struct {
	provider
	real plugin.Provider
}

func (b *builtIn) Check(ctx context.Context, r plugin.CheckRequest) (plugin.CheckResponse, error) {
	return b.real.Check(ctx, r)
}

func (b *builtIn) Diff(ctx context.Context, r plugin.DiffRequest) (plugin.DiffResponse, error) {
	return b.real.Diff(ctx, r)
}

func (b *builtIn) Create(ctx context.Context, r plugin.CreateRequest) (plugin.CreateResponse, error) {
	preview := r.Preview
	r.Preview = true
	foreseen, err := b.real.Create(ctx, r)
	if err != nil || preview {
		return foreseen, err
	}
	if err := b.world.finish(ctx, r.URN); err != nil {
		return plugin.CreateResponse{}, err
	}
	address := b.world.wantedAt(r.URN).address
	label, mocked := b.world.label(address), b.world.told().Outputs[address]
	outputs := withMocks(completed(property.FromEngine(foreseen.Properties), value.Null(), label), mocked)
	return plugin.CreateResponse{ID: idOf(mocked, label, ""), Properties: property.ToEngine(outputs)}, nil
}

func (b *builtIn) Update(ctx context.Context, r plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	preview := r.Preview
	r.Preview = true
	foreseen, err := b.real.Update(ctx, r)
	if err != nil || preview {
		return foreseen, err
	}
	if err := b.world.finish(ctx, r.URN); err != nil {
		return plugin.UpdateResponse{}, err
	}
	outputs, old := property.FromEngine(foreseen.Properties), property.FromEngine(r.OldOutputs)
	mocked := old.Get(mockedKey)
	if !outputs.Known() { // A command would have run.
		mocked = b.world.updated(b.world.wantedAt(r.URN), r.ID, old)
	}
	return plugin.UpdateResponse{Properties: property.ToEngine(withMocks(completed(outputs, old, old.Get(labelKey).Text()), mocked))}, nil
}

// completed gives each unknown output the value that it had, or else makes one up.
func completed(foreseen, old value.Value, label string) value.Value {
	fields := map[string]value.Value{labelKey: value.String(label), mockedKey: old.Get(mockedKey)}
	for key, output := range foreseen.Unordered() {
		if was, had := old.Field(key); had && !output.Known() {
			fields[key] = was.Marked(output.Marks())
		} else if !output.Known() {
			fields[key] = mocking.MadeUpText(label + "." + key).Marked(output.Marks())
		}
	}
	return foreseen.WithFields(fields)
}

func (b *builtIn) Read(ctx context.Context, r plugin.ReadRequest) (plugin.ReadResponse, error) {
	var refusal error
	response, err := b.read(ctx, r, func(want wanted, label string) (value.Value, value.Value) {
		foreseen, err := b.real.Create(ctx, plugin.CreateRequest{URN: r.URN, Properties: property.ToEngine(want.sent), Preview: true})
		outputs, known := completed(property.FromEngine(foreseen.Properties), value.Null(), label), map[string]value.Value{}
		switch refusal = err; {
		case r.URN.Type() == shape.FileToken:
		case outputs.Get(builtin.AppliedKey).IsNull():
			refusal = errors.New("of the built-in types only platc:File, and platc:Command with `read`, can be adopted")
		default:
			known["stdout"] = value.String(string(r.ID))
		}
		return outputs, value.Map(known)
	})
	return response, errors.Join(err, refusal)
}
