// Package builtin is the Pulumi provider of the types that need no download: commands, random text, files and barriers.
package builtin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

const (
	// Package is the name of the provider's package.
	Package = "platc"
	// BarrierType is the resource whose deletion waits.
	BarrierType = "platc:index:Barrier"
)

// resourceType is one built-in type. Its methods give outputs, and in a preview change nothing.
type resourceType interface {
	// withDefaults spells out what inputs imply, so that writing a default down is no change.
	withDefaults(inputs value.Value) value.Value
	// replaces says whether a change of that input replaces the resource.
	replaces(op operation, input string) bool
	deletesFirst(op operation) bool
	create(ctx context.Context, op operation) (value.Value, error)
	update(ctx context.Context, op operation) (value.Value, error)
	remove(ctx context.Context, op operation) error
	// adopted gives the outputs of a create that happened but was not recorded.
	adopted(inputs value.Value, output string) (value.Value, error)
}

var resourceTypes = map[tokens.Type]resourceType{
	shape.CommandToken: command{},
	shape.RandomToken:  random{},
	shape.FileToken:    file{},
	BarrierType:        barrier{},
}

func typeOf(token tokens.Type) (resourceType, error) {
	if found, ok := resourceTypes[token]; ok {
		return found, nil
	}
	return nil, fmt.Errorf("%s is not a built-in type of this version of platc", token)
}

// operation is one request about one resource.
type operation struct {
	*provider
	id      resource.ID
	preview bool
	timeout float64 // in seconds; zero is none
	// old and outputs are what state holds, and inputs what is wanted. Those that a request lacks are null.
	old, outputs, inputs value.Value
	// ignored are the paths of ignoreChanges.
	ignored []string
}

type provider struct {
	plugin.UnimplementedProvider
	root string
	// interrupted ends when the engine asks for a graceful stop.
	interrupted context.Context
	interrupt   context.CancelFunc
	// adoptable has, by URN, the plugin.ReadResult of each command that is about to be adopted.
	adoptable sync.Map
}

// New makes the provider for the platform in the folder root.
// SignalCancellation lasts, so each run of the engine needs a provider of its own.
func New(root string) plugin.Provider {
	p := &provider{root: root}
	p.interrupted, p.interrupt = context.WithCancel(context.Background())
	return p
}

func (*provider) Close() error { return nil }

// SignalCancellation cuts waits short and stops retries. Running commands finish.
func (p *provider) SignalCancellation(context.Context) error {
	p.interrupt()
	return nil
}

// interruptible is ctx, ended also by SignalCancellation.
func (p *provider) interruptible(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	if p.interrupted.Err() != nil {
		cancel() // at once: AfterFunc would do it from another goroutine
	}
	stop := context.AfterFunc(p.interrupted, cancel)
	return ctx, func() { stop(); cancel() }
}

func (*provider) Handshake(context.Context, plugin.ProviderHandshakeRequest) (*plugin.ProviderHandshakeResponse, error) {
	return &plugin.ProviderHandshakeResponse{AcceptSecrets: true, AcceptResources: true}, nil
}

func (*provider) GetPluginInfo(context.Context) (plugin.PluginInfo, error) {
	return plugin.PluginInfo{}, nil
}

func (*provider) CheckConfig(_ context.Context, req plugin.CheckConfigRequest) (plugin.CheckConfigResponse, error) {
	return plugin.CheckConfigResponse{Properties: req.News}, nil
}

func (*provider) DiffConfig(context.Context, plugin.DiffConfigRequest) (plugin.DiffConfigResponse, error) {
	return plugin.DiffResult{Changes: plugin.DiffNone}, nil
}

func (*provider) Configure(context.Context, plugin.ConfigureRequest) (plugin.ConfigureResponse, error) {
	return plugin.ConfigureResponse{}, nil
}

func (*provider) GetMapping(context.Context, plugin.GetMappingRequest) (plugin.GetMappingResponse, error) {
	return plugin.GetMappingResponse{}, nil
}

func (*provider) GetMappings(context.Context, plugin.GetMappingsRequest) (plugin.GetMappingsResponse, error) {
	return plugin.GetMappingsResponse{}, nil
}

func (*provider) Check(_ context.Context, req plugin.CheckRequest) (plugin.CheckResponse, error) {
	kind, err := typeOf(req.URN.Type())
	if err != nil {
		return plugin.CheckResponse{}, err
	}
	inputs := property.FromEngine(req.NewInputs)
	if kind == (barrier{}) {
		return plugin.CheckResponse{Properties: req.NewInputs, Failures: checkBarrier(inputs)}, nil
	}
	inputs, problems := shape.Builtin().Resources[string(req.URN.Type())].Inputs.Conform(inputs.Without(value.Path{{Key: SecretOutputsKey}}))
	checked := toEngine(inputs)
	if names, ok := req.NewInputs.GetOk(SecretOutputsKey); ok {
		checked = checked.Set(SecretOutputsKey, names)
	}
	return plugin.CheckResponse{Properties: checked, Failures: failures(problems)}, nil
}

func failures(problems []shape.Problem) []plugin.CheckFailure {
	var all []plugin.CheckFailure
	for _, problem := range problems {
		all = append(all, plugin.CheckFailure{Property: resource.PropertyKey(problem.Path.String()), Reason: problem.Error()})
	}
	return all
}

func (p *provider) Create(ctx context.Context, req plugin.CreateRequest) (plugin.CreateResponse, error) {
	kind, err := typeOf(req.URN.Type())
	if err != nil {
		return plugin.CreateResponse{}, err
	}
	op := operation{provider: p, preview: req.Preview, timeout: req.Timeout, inputs: property.FromEngine(req.Properties)}
	if !req.Preview {
		op.id = freshID()
	}
	outputs, err := op.perform(ctx, kind.create)
	status, err := partial(err)
	if err != nil && status != resource.StatusPartialFailure {
		return plugin.CreateResponse{}, err
	}
	return plugin.CreateResponse{ID: op.id, Properties: toEngine(outputs), Status: status}, err
}

func (p *provider) Update(ctx context.Context, req plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	kind, err := typeOf(req.URN.Type())
	if err != nil {
		return plugin.UpdateResponse{}, err
	}
	op := operation{
		provider: p, id: req.ID, preview: req.Preview, timeout: req.Timeout, ignored: req.IgnoreChanges,
		old: property.FromEngine(req.OldInputs), outputs: property.FromEngine(req.OldOutputs),
		inputs: ignoring(req.IgnoreChanges, req.OldInputs, req.NewInputs),
	}
	outputs, err := op.perform(ctx, kind.update)
	status, err := partial(err)
	return plugin.UpdateResponse{Properties: toEngine(outputs), Status: status}, err
}

func (p *provider) Delete(ctx context.Context, req plugin.DeleteRequest) (plugin.DeleteResponse, error) {
	kind, err := typeOf(req.URN.Type())
	if err != nil {
		return plugin.DeleteResponse{}, err
	}
	op := operation{provider: p, id: req.ID, timeout: req.Timeout, old: property.FromEngine(req.Inputs), outputs: property.FromEngine(req.Outputs)}
	_, err = op.perform(ctx, func(ctx context.Context, op operation) (value.Value, error) {
		return value.Null(), kind.remove(ctx, op)
	})
	return plugin.DeleteResponse{}, err
}

// Read asks the disk about a file, and a command's `read` about its object. All else is as recorded.
func (p *provider) Read(ctx context.Context, req plugin.ReadRequest) (plugin.ReadResponse, error) {
	kind, err := typeOf(req.URN.Type())
	if err != nil {
		return plugin.ReadResponse{}, err
	}
	result := plugin.ReadResult{ID: req.ID, Inputs: &req.Inputs, Outputs: &req.State}
	op := operation{provider: p, id: req.ID, old: property.FromEngine(req.Inputs), outputs: property.FromEngine(req.State)}
	switch {
	case kind == (command{}):
		result, err = command{}.read(ctx, op, req.URN)
	case kind == (file{}):
		inputs, outputs, err := file{}.read(op)
		if err != nil || outputs.IsNull() {
			return plugin.ReadResponse{}, op.redacted(err)
		}
		result.Inputs, result.Outputs = new(toEngine(inputs)), new(toEngine(outputs))
	case req.State.Len() == 0:
		return plugin.ReadResponse{}, errors.New("of the built-in types only platc:File and platc:Command can be adopted: remove `adopt`")
	}
	return plugin.ReadResponse{ReadResult: result}, err
}

// Adopted makes the id and outputs of a resource whose create happened but was never recorded.
// id is its output: a command's stdout, a random's result, or a file's path.
func Adopted(token string, inputs resource.PropertyMap, id string) (resource.ID, resource.PropertyMap, error) {
	kind, err := typeOf(tokens.Type(shape.FullToken(token)))
	if err != nil {
		return "", nil, err
	}
	outputs, err := kind.adopted(property.FromMap(inputs), id)
	if err != nil {
		return "", nil, err
	}
	return freshID(), property.ToMap(outputs), nil
}

// freshID differs for every create, which is how a barrier notices that its target was replaced.
func freshID() resource.ID { return resource.ID(strings.ToLower(rand.Text()[:16])) }

func (op operation) perform(ctx context.Context, step func(context.Context, operation) (value.Value, error)) (value.Value, error) {
	if !op.preview && !op.inputs.Known() {
		return value.Null(), errors.New("an input is still unknown, so nothing was done")
	}
	if op.timeout > 0 {
		limit := time.Duration(op.timeout * float64(time.Second))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
		defer cancel()
	}
	return step(ctx, op)
}

func (op operation) secrets() *redact.Filter {
	secrets := &redact.Filter{}
	secrets.AddValue(value.List(op.old, op.outputs, op.inputs))
	return secrets
}

func (op operation) redacted(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(op.secrets().Text(err.Error()))
}

// resolve starts a relative path at the platform's folder.
func (p *provider) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cmp.Or(p.root, "."), path)
}

// toEngine ends with a newline any text that the engine would take for an unknown, as a command may print one.
func toEngine(v value.Value) sdkproperty.Map {
	if v.Holds(value.Value.LooksUnknown) {
		v = v.Rewritten(func(part value.Value) value.Value {
			if part.LooksUnknown() {
				return value.String(part.Text() + "\n").Marked(part.Marks())
			}
			return part
		})
	}
	return property.ToEngine(v)
}

func secretIf(secret bool, v value.Value) value.Value { return v.Marked(value.Marks{Secret: secret}) }

// defaulted gives an input a value where it has none.
func defaulted(inputs value.Value, name string, fallback value.Value) value.Value {
	if !inputs.Get(name).IsNull() {
		return inputs
	}
	return inputs.With(value.Path{{Key: name}}, fallback)
}
