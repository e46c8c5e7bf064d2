package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/platc/platc/backends/pulumi/internal/packages"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/value"
)

// SecretID stands in for a secret id to import by, since the engine stores that id in plain text.
const SecretID = value.SecretText

// bridgePlugin runs Terraform's providers.
const bridgePlugin = packages.BridgeName

// errTimedOut is in the error of an operation that platc stopped waiting for. The service may still finish it.
var errTimedOut = errors.New("its provider had not finished when its `timeouts` ran out")

// intermediary stands between the embedded engine and a provider. It tells the provider what the engine
// must never learn, because the engine stores all that it knows.
type intermediary struct {
	plugin.Provider
	run *Run
}

func (p intermediary) withCredentials(provider resource.URN, config sdkproperty.Map) (merged sdkproperty.Map, keys []string, err error) {
	if p.run.Credentials == nil {
		return config, nil, nil
	}
	credentials, err := p.run.Credentials(provider)
	if err != nil || credentials.Len() == 0 {
		return config, nil, err
	}
	laid := value.Overlay(property.FromEngine(config), credentials)
	return property.ToEngine(laid), credentials.Keys(), nil
}

// CheckConfig lets the provider see the credentials, and takes them out of its answer, which the engine stores.
func (p intermediary) CheckConfig(ctx context.Context, r plugin.CheckConfigRequest) (plugin.CheckConfigResponse, error) {
	config := r.News
	merged, keys, err := p.withCredentials(r.URN, config)
	if err != nil {
		return plugin.CheckConfigResponse{}, err
	}
	r.News = merged
	response, err := p.Provider.CheckConfig(ctx, r)
	for _, key := range keys {
		response.Properties = response.Properties.Delete(key)
		if own, ok := config.GetOk(key); ok {
			response.Properties = response.Properties.Set(key, own)
		}
	}
	return response, err
}

func (p intermediary) Configure(ctx context.Context, r plugin.ConfigureRequest) (_ plugin.ConfigureResponse, err error) {
	if r.URN != nil {
		if r.Inputs, _, err = p.withCredentials(*r.URN, r.Inputs); err != nil {
			return plugin.ConfigureResponse{}, err
		}
	}
	return p.Provider.Configure(ctx, r)
}

// Read imports by the real id where the engine has SecretID, and marks what repeats it.
func (p intermediary) Read(ctx context.Context, r plugin.ReadRequest) (plugin.ReadResponse, error) {
	if r.ID != SecretID || p.run.SecretID == nil {
		return p.Provider.Read(ctx, r)
	}
	id := p.run.SecretID(r.URN)
	r.ID = resource.ID(id)
	response, err := p.Provider.Read(ctx, r)
	for _, properties := range []*sdkproperty.Map{response.Inputs, response.Outputs} {
		if properties != nil {
			marked := property.MarkRepeats(property.FromEngine(*properties), id)
			*properties = property.ToEngine(marked)
		}
	}
	if response.ID == "" && response.Outputs != nil && response.Outputs.Len() > 0 {
		response.ID = r.ID
	}
	return response, err
}

// Call hands a method's error to its caller. The engine would end the whole run, and not say whose call has failed.
func (p intermediary) Call(ctx context.Context, r plugin.CallRequest) (plugin.CallResponse, error) {
	response, err := p.Provider.Call(ctx, r)
	if err != nil {
		return plugin.CallResponse{Failures: []plugin.CheckFailure{{Reason: err.Error()}}}, nil //nolint:nilerr // The response has it.
	}
	return response, nil
}

// Diff turns into an update the replacement of a retained Kubernetes object that keeps its name, which is when its
// provider asks to delete first. With no delete, the create would apply to the old object as a stranger, and conflict.
func (p intermediary) Diff(ctx context.Context, r plugin.DiffRequest) (plugin.DiffResponse, error) {
	diff, err := p.Provider.Diff(ctx, r)
	p.run.Replacements.noteDiff(r.URN, diff.DeleteBeforeReplace)
	if err != nil || !diff.DeleteBeforeReplace || !(rules.Object{Type: string(r.Type)}).TakesOver() || p.run.Retains == nil || !p.run.Retains(r.URN) {
		return diff, err
	}
	diff.ReplaceKeys = nil
	for path, part := range diff.DetailedDiff {
		for _, kind := range []plugin.DiffKind{plugin.DiffAdd, plugin.DiffDelete, plugin.DiffUpdate} {
			if part.Kind == kind.AsReplace() {
				diff.DetailedDiff[path] = plugin.PropertyDiff{Kind: kind, InputDiff: part.InputDiff}
			}
		}
	}
	return diff, nil
}

// terraform does for a Terraform provider what Terraform would, and the bridge does not. It holds operations
// to their timeouts, and lets an update start from what the ignored properties are now.
type terraform struct{ plugin.Provider }

// within gives up on a call after some seconds, or never for 0. The call ends when the run gives its process back.
func within[Request, Response any](
	ctx context.Context, seconds float64, call func(context.Context, Request) (Response, error), request Request,
) (Response, error) {
	if seconds <= 0 {
		return call(ctx, request)
	}
	type answer struct {
		response Response
		err      error
	}
	answered := make(chan answer, 1)
	go func() {
		response, err := call(ctx, request)
		answered <- answer{response, err}
	}()
	limit := time.Duration(seconds * float64(time.Second))
	select {
	case a := <-answered:
		return a.response, a.err
	case <-time.After(limit):
		var none Response
		return none, fmt.Errorf("timed out after %s: %w", limit, errTimedOut)
	}
}

func (p terraform) Create(ctx context.Context, r plugin.CreateRequest) (plugin.CreateResponse, error) {
	return within(ctx, limitOf(r.Timeout, r.Preview), p.Provider.Create, r)
}

func (p terraform) Update(ctx context.Context, r plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	return within(ctx, limitOf(r.Timeout, r.Preview), p.update, r)
}

// update reads the object first where it ignores changes. The bridge takes those properties from the recorded
// outputs, and many providers send all properties with every update, which would undo what someone else has set.
func (p terraform) update(ctx context.Context, r plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	if r.Preview || len(r.IgnoreChanges) == 0 {
		return p.Provider.Update(ctx, r)
	}
	read, err := p.Read(ctx, plugin.ReadRequest{URN: r.URN, Name: r.Name, Type: r.Type, ID: r.ID, Inputs: r.OldInputs, State: r.OldOutputs})
	if err != nil {
		return plugin.UpdateResponse{}, fmt.Errorf("reading what `ignoreChanges` must leave as it is: %w", err)
	}
	if read.Outputs != nil && read.Outputs.Len() > 0 {
		now, outputs := resource.ToResourcePropertyMap(*read.Outputs), resource.ToResourcePropertyMap(r.OldOutputs)
		property.Keep(r.IgnoreChanges, now, outputs)
		if fresh := resource.FromResourcePropertyMap(outputs); !fresh.Equals(r.OldOutputs) {
			r.OldOutputs = fresh.Delete("__pulumi_raw_state_delta") // The bridge's note on the form of the old values.
		}
	}
	return p.Provider.Update(ctx, r)
}

func (p terraform) Delete(ctx context.Context, r plugin.DeleteRequest) (plugin.DeleteResponse, error) {
	return within(ctx, r.Timeout, p.Provider.Delete, r)
}

func limitOf(seconds float64, preview bool) float64 {
	if preview {
		return 0
	}
	return seconds
}
