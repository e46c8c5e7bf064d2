package program

import (
	"context"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/addr"
)

// provider is a registered provider.
type provider struct {
	reference, packageRef string
	// configured is false in a preview that does not know all of its config.
	configured bool
}

func (w *Walk) providerOf(a addr.Address) (provider, error) {
	if a != (addr.Address{}) {
		return w.nodes[a].provider, nil
	}
	reference, err := w.builtin()
	return provider{reference: reference, configured: true}, err
}

func (w *Walk) registerBuiltin() (string, error) {
	response, err := w.monitor.register(&pulumirpc.RegisterResourceRequest{
		Type: ledger.ProviderType(builtin.Package), Name: ledger.BuiltinProvider, Parent: string(w.State.Root()), Custom: true,
	}, nil)
	return reference(response), err
}

func reference(response *pulumirpc.RegisterResourceResponse) string {
	if isUnknownID(response.GetId()) {
		return response.GetUrn() + "::" + plugin.UnknownStringValue
	}
	return response.GetUrn() + "::" + response.GetId()
}

func (w *Walk) visitProvider(ctx context.Context, a addr.Address, n *node) error {
	config, err := w.Values.Config(a)
	if err != nil {
		return err
	}
	n.value = config
	if err := w.Director.Configure(ctx, a, config); err != nil {
		return err
	}
	pkg := w.Program.Providers[a].Package
	if err := w.Packages.Install(ctx, pkg.Request()); err != nil {
		return err
	}
	registration, err := w.Packages.Registration(pkg.Request())
	if err != nil {
		return err
	}
	if registration.Package != nil {
		response, err := w.monitor.client.RegisterPackage(w.monitor.ctx, registration.Package)
		if err != nil {
			return err
		}
		n.provider.packageRef = response.GetRef()
	}
	request := &pulumirpc.RegisterResourceRequest{
		Type: ledger.ProviderType(pkg.Name), Name: w.State.LogicalName(a), Parent: string(w.State.Parent(a.Component)), Custom: true,
		Version: registration.Version, PackageRef: n.provider.packageRef,
	}
	if _, err := w.depend(request, n.upstream, config, nil); err != nil {
		return err
	}
	if w.Mocks != nil {
		w.Mocks.Configured(a, w.State.URN(a, request.GetType()))
	}
	response, err := w.monitor.register(request, property.ToMap(config))
	n.provider.reference, n.provider.configured = reference(response), config.Known()
	return err
}
