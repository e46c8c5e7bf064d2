package program

import (
	"errors"
	"fmt"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/status"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// readObject reads an object that someone else manages. The engine does that only by adding an external entry,
// which it would never delete, and which the ledger drops from whatever state it reads.
func (w *Walk) readObject(q question, call compiler.Call) (value.Value, error) {
	p, id := w.nodes[q.Provider].provider, call.Subject.Text()
	if !p.configured {
		return value.Unknown(), nil
	}
	// A read of nothing would fail the engine's whole run, or pass for an empty object, depending on the provider.
	exists, err := w.Exists(&pkgresource.State{Type: tokens.Type(q.Token), Provider: p.reference}, id)
	if err != nil {
		return value.Null(), err
	} else if !exists {
		return value.Null(), fmt.Errorf("its provider finds no %s with the id %s", shape.ShortToken(q.Token), call.Subject)
	}
	secrets := secretOutputs(q.SecretOutputs, q.Outputs)
	repeatsSecrets := len(secrets) > 0 && rules.IsKubernetes(q.Token)
	if repeatsSecrets {
		secrets = append(secrets, "__inputs", "metadata")
	}
	response, err := w.monitor.client.ReadResource(w.monitor.ctx, &pulumirpc.ReadResourceRequest{
		Type: q.Token, Id: id, Name: ledger.SightingName(q.address(call)), Parent: string(w.State.Root()),
		Provider: p.reference, PackageRef: p.packageRef, AcceptSecrets: true, AcceptResources: true,
		AdditionalSecretOutputs: secrets,
	})
	if err != nil {
		return value.Null(), errors.New(status.Convert(err).Message())
	}
	outputs, err := decode(response.GetProperties())
	if outputs = readable(outputs, value.Null()); err == nil && outputs.Len() == 0 {
		err = fmt.Errorf("the object with the id %s has gone while it was read", call.Subject)
	}
	if repeatsSecrets {
		outputs = outputs.WithFields(map[string]value.Value{"metadata": withSecretManifest(outputs.Get("metadata").Unmarked())})
	}
	w.sight(q, call, response.GetId())
	found := value.String(response.GetId()).Marked(value.Marks{Secret: property.IDRepeatsSecret(response.GetId(), outputs)})
	return outputs.WithFields(map[string]value.Value{"id": found}), err
}

// A Kubernetes object repeats its data where the provider marks nothing: in the provider's note __inputs, and in an
// annotation that `kubectl apply` leaves. The engine encrypts only whole outputs, so it is told to take all of metadata.
// withSecretManifest marks the one part of that which is secret.
func withSecretManifest(metadata value.Value) value.Value {
	const key = "kubectl.kubernetes.io/last-applied-configuration"
	if manifest, ok := metadata.Get("annotations").Field(key); ok {
		return metadata.With(value.Path{}.Child("annotations").Child(key), manifest.Secret())
	}
	return metadata
}

// callMethod calls a method of a resource. The provider gets a reference to it, and asks the engine for the rest.
func (w *Walk) callMethod(q question, call compiler.Call) (value.Value, error) {
	p, self := w.nodes[q.Provider].provider, call.Subject
	if !p.configured {
		return value.Unknown(), nil
	}
	isSelf := func(source addr.Address) bool {
		found := w.nodes[q.Receiver].instances[source]
		return found != nil && string(found.URN) == self.Ref()
	}
	if !slices.ContainsFunc(self.Marks().Sources, isSelf) {
		return value.Null(), fmt.Errorf("`resource` may choose only among the instances of %s, which it names first", q.Receiver)
	}
	args, err := encode(call.Arguments.WithFields(map[string]value.Value{"__self__": self.Unmarked()}))
	if err != nil {
		return value.Null(), err
	}
	response, err := w.monitor.client.Call(w.monitor.ctx, &pulumirpc.ResourceCallRequest{Tok: q.Token, Args: args, Provider: p.reference, PackageRef: p.packageRef})
	if err != nil {
		return value.Null(), errors.New(status.Convert(err).Message())
	}
	if err := refusal(response.GetFailures()); err != nil {
		return value.Null(), err
	}
	result, err := decode(response.GetReturn())
	if err != nil {
		return result, err
	}
	return follower{w, map[string]value.Value{}}.follow(result)
}
