package property_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/archive"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

func TestRoundTrip(t *testing.T) {
	const urn = "urn:pulumi:dev::user1::aws:ec2/vpc:Vpc::main"
	file, err := asset.FromText("hello")
	if err != nil {
		t.Fatal(err)
	}
	files, err := archive.FromAssets(map[string]any{"a.txt": file})
	if err != nil {
		t.Fatal(err)
	}
	unknown := resource.MakeComputed(resource.NewProperty(""))
	data := resource.NewPropertyValue(map[string]any{"a": []any{1048576, 0.5, true, nil, "x"}, "b": map[string]any{}})
	for _, want := range []resource.PropertyValue{
		data, resource.MakeSecret(data), unknown, resource.MakeSecret(unknown),
		resource.NewProperty([]resource.PropertyValue{resource.MakeSecret(data), unknown}),
		resource.NewProperty(file), resource.MakeSecret(resource.NewProperty(files)),
		resource.MakeCustomResourceReference(urn, "vpc-1", ""), resource.MakeCustomResourceReference(urn, "", ""),
		resource.MakeComponentResourceReference(urn, ""),
	} {
		if got := property.ToProperty(property.ToValue(want)); !got.DeepEqualsIncludeUnknowns(want) || got.TypeString() != want.TypeString() {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestOutputsAndWholeNumbers(t *testing.T) {
	known := property.ToValue(resource.NewProperty(resource.Output{Element: resource.NewProperty(1048576.0), Known: true, Secret: true}))
	if known.Kind() != value.KindInt || known.Text() != "1048576" || !known.IsSecret() {
		t.Errorf("got a %s", known.Kind())
	}
	if pending := property.ToValue(resource.NewProperty(resource.Output{Secret: true})); pending.Known() || !pending.IsSecret() {
		t.Errorf("got a %s", pending.Kind())
	}
}

func TestEachFieldOfASecretMapIsSecret(t *testing.T) {
	got := property.ToMap(value.Map(map[string]value.Value{"a": value.Int(1)}).Secret())
	if !got["a"].IsSecret() {
		t.Error(got)
	}
}
