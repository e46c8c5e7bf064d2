package program

import (
	"context"
	"errors"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/status"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// Exists asks the provider of a resource, which must be configured, whether it has an object with this id.
func (w *Walk) Exists(like *pkgresource.State, id string) (bool, error) {
	return w.find(like, id, value.Null())
}

// find is Exists with inputs for the provider.
func (w *Walk) find(like *pkgresource.State, id string, inputs value.Value) (bool, error) {
	properties, err := encode(inputs)
	if err != nil {
		return false, err
	}
	response, err := w.monitor.client.ExistsResource(w.monitor.ctx, &pulumirpc.ExistsResourceRequest{
		Type: string(like.Type), Id: id, Provider: like.Provider, Parent: string(like.Parent), Properties: properties,
	})
	if err != nil {
		return false, errors.New(status.Convert(err).Message())
	}
	// The engine calls an empty answer unknown. From a configured provider, such as Terraform's bridge, it means absence.
	return response.GetExists(), nil
}

// Invoke calls a function of a provider that the walk has passed. The result is unknown while its config is.
func (w *Walk) Invoke(ctx context.Context, provider addr.Address, token string, arguments value.Value) (value.Value, error) {
	p := w.nodes[provider].provider
	if !p.configured {
		return value.Unknown(), nil
	}
	args, err := encode(arguments)
	if err != nil {
		return value.Null(), err
	}
	response, err := w.monitor.client.Invoke(ctx, &pulumirpc.ResourceInvokeRequest{
		Tok: token, Args: args, Provider: p.reference, PackageRef: p.packageRef, AcceptResources: true,
	})
	if err != nil {
		return value.Null(), errors.New(status.Convert(err).Message())
	}
	if err := refusal(response.GetFailures()); err != nil || response.GetUnknown() {
		return value.Unknown(), err
	}
	return decode(response.GetReturn())
}

// refusal is the error of a provider that finds fault with the arguments of a call, or nil.
func refusal(failures []*pulumirpc.CheckFailure) error {
	var errs []error
	for _, failure := range failures {
		errs = append(errs, errors.New(strings.TrimPrefix(failure.GetProperty()+": "+failure.GetReason(), ": ")))
	}
	return errors.Join(errs...)
}
