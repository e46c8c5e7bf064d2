package packages

import (
	"testing"

	"github.com/platc/platc/internal/model/shape"
)

func kubernetes(tokens ...string) shape.Request {
	return shape.Request{Name: "kubernetes", Version: "4.24.0", Tokens: tokens}
}

func TestKubernetes(t *testing.T) {
	m := newMachine(t)
	m.real("pulumi-resource-kubernetes")
	const (
		deployment = "kubernetes:apps/v1:Deployment"
		secret     = "kubernetes:core/v1:Secret"
		group      = "kubernetes:yaml/v2:ConfigGroup"
		custom     = "kubernetes:cert-manager.io/v1:Certificate"
		misspelt   = "kubernetes:networking.k8s.io/v1:Ingres"
	)
	m.load(kubernetes())
	pkg := m.load(kubernetes(deployment, secret, group, custom, misspelt))
	m.wantStarts(1)

	for token, want := range map[string][2]string{deployment: {"apps/v1", "Deployment"}, custom: {"cert-manager.io/v1", "Certificate"}} {
		if fields := m.resource(pkg, token).Inputs.Fields; fields["apiVersion"].Const != want[0] || fields["kind"].Const != want[1] {
			t.Errorf("%s has the constants %v and %v", token, fields["apiVersion"].Const, fields["kind"].Const)
		}
	}
	nested := m.resource(pkg, deployment).Inputs
	for _, name := range []string{"spec", "template", "spec", "containers"} {
		nested, _ = nested.Field(name)
	}
	if _, ok := nested.Elem.Resolved().Fields["image"]; !ok {
		t.Error("a container has no image")
	}
	if !m.resource(pkg, secret).Inputs.Fields["stringData"].Secret {
		t.Error("a Secret's data is not secret")
	}
	if !m.resource(pkg, group).Packaged {
		t.Error("ConfigGroup is not a component")
	}
	if _, ok := pkg.Resource(misspelt); ok {
		t.Error("a misspelt kind passed for a custom one")
	}
}
