package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/shape"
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

// BenchmarkHuge has a made-up schema of 4,000 resources in 70 MB, more than Terraform's AWS provider gives.
func BenchmarkHuge(b *testing.B) {
	var fields, resources, types []string
	for i := range 40 {
		fields = append(fields, fmt.Sprintf(`"field%d": {"type": "string", "description": %q}`, i, strings.Repeat("words ", 16)))
	}
	flat := strings.Join(fields, ",")
	for i := range 4000 {
		token := fmt.Sprintf("toy:module%d/thing%d:Thing%[2]d", i/20, i)
		properties := fmt.Sprintf(`{%s, "part": {"$ref": "#/types/%sPart"}}`, flat, token)
		resources = append(resources, fmt.Sprintf(`%q: {"inputProperties": %s, "properties": %[2]s}`, token, properties))
		types = append(types, fmt.Sprintf(`"%sPart": {"type": "object", "properties": {%s}}`, token, flat))
	}
	m := newMachine(b)
	schema := filepath.Join(m.root, "huge.json")
	m.write(schema, fmt.Sprintf(`{"name": "toy", "resources": {%s}, "types": {%s}}`, strings.Join(resources, ","), strings.Join(types, ",")))
	m.write(filepath.Join(m.bin, "pulumi-resource-toy"), m.toy(schema))
	req := shape.Request{Name: "toy", Tokens: []string{"toy:module0:Thing1", "toy:module5:Thing100", "toy:module100:Thing2000", "toy:module199:Thing3999"}}
	m.resource(m.load(req), req.Tokens[3])
	coldAndCached(b, m, req)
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
