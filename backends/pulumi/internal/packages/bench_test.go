package packages

import (
	"os"
	"testing"

	"github.com/platc/platc/internal/shape"
)

func BenchmarkKubernetes(b *testing.B) {
	m := newMachine(b)
	m.real("pulumi-resource-kubernetes")
	coldAndCached(b, m, kubernetes("kubernetes:core/v1:Namespace", "kubernetes:core/v1:ConfigMap",
		"kubernetes:apps/v1:Deployment", "kubernetes:networking.k8s.io/v1:Ingress"))
}

func BenchmarkTerraformAWS(b *testing.B) {
	m := newMachine(b)
	m.awsAt(m.bin)
	coldAndCached(b, m, aws("aws:Vpc", "aws:RouteTable", "aws:Route", "aws:VpcPeeringConnection", "aws:getRouteTables"))
}

// coldAndCached counts this process's allocations, and not the plugin's.
func coldAndCached(b *testing.B, m *machine, req shape.Request) {
	b.Run("cold", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			m.must(os.RemoveAll(m.cache))
			m.load(req)
		}
	})
	b.Run("cached", func(b *testing.B) {
		b.ReportAllocs()
		m.load(req)
		for b.Loop() {
			m.load(req)
		}
	})
}
