package packages

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/testing/testbed"
)

func aws(tokens ...string) shape.Request {
	return shape.Request{Name: "aws", Terraform: "terraform-provider-aws", Tokens: tokens}
}

func (m *machine) awsAt(dir string) {
	m.real("pulumi-resource-terraform-provider")
	m.must(os.MkdirAll(dir, 0o755))
	m.must(os.Symlink(testbed.Program(m, "terraform-provider-aws"), filepath.Join(dir, "terraform-provider-aws")))
}

func TestTerraformDescribesTypesAsTheyAreUsed(t *testing.T) {
	m := newMachine(t)
	m.awsAt(m.bin)
	pkg := m.load(aws("aws:Route", "aws:getRouteTables"))
	m.wantStarts(2) // once for the names, once for those two
	if got := m.resource(pkg, "aws:index/route:Route").Inputs.Required; !slices.Equal(got, []string{"routeTableId"}) {
		t.Errorf("a route requires %v", got)
	}
	if tables, ok := pkg.Function("aws:getRouteTables"); !ok || tables.Outputs.Fields["ids"].Kind != shape.List {
		t.Errorf("getRouteTables is %+v", tables)
	}
	if !pkg.Config.Fields["secretKey"].Secret || pkg.Config.Fields["region"].Secret {
		t.Error("secretKey must be secret, and region not")
	}

	typo := m.load(aws("aws:index/routeTabel:RouteTabel"))
	if got, _ := diag.Closest("aws:index/routeTabel:RouteTabel", typo.ResourceTokens()); got != "aws:index/routeTable:RouteTable" {
		t.Errorf("the suggestion is %q", got)
	}
	m.wantStarts(2)

	if !m.resource(m.load(aws("aws:DbInstance")), "aws:DbInstance").Inputs.Fields["password"].Secret {
		t.Error("a sensitive input must be secret")
	}
	m.resource(m.load(aws("aws:Route", "aws:DbInstance")), "aws:Route")
	m.wantStarts(3)
}

func TestTerraformFromARegistry(t *testing.T) {
	m := newMachine(t)
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	req := shape.Request{Name: "cloud", Terraform: registry.Listener.Addr().String() + "/acme/aws", Version: "6.46.0", Tokens: []string{"cloud:Vpc"}}
	m.wantError(req, "acme/aws 6.46.0 is not installed", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION")

	// Where the bridge would have downloaded it.
	m.awsAt(filepath.Join(m.home, "dynamic_tf_plugins", req.Terraform, req.Version, runtime.GOOS+"_"+runtime.GOARCH))
	pkg := m.load(req)
	if m.resource(pkg, "cloud:Vpc"); pkg.Version != req.Version {
		t.Errorf("the version is %s", pkg.Version)
	}
}

func TestTerraformMistakes(t *testing.T) {
	m := newMachine(t)
	m.must(os.WriteFile(filepath.Join(m.root, "terraform-provider-text"), nil, 0o644))
	m.write(filepath.Join(m.root, "terraform-provider-x"), "#!/bin/sh\n")
	m.write(filepath.Join(m.root, "modules", "vpc", "main.tf"), "")
	const module = "is a Terraform module, and platc does not support those"
	m.wantError(shape.Request{Name: "x", Terraform: "terraform-aws-modules/vpc/aws", Version: "5.0.0"}, module)
	for source, want := range map[string]string{
		"./modules/vpc":             module,
		"modules/vpc":               module,
		"acme/vpc/aws":              module,
		"example.com/acme/vpc/aws":  module,
		"git::https://example.com":  module,
		"example.com/acme/x":        "needs a `version`",
		"acme/x":                    "needs a `version`",
		"terraform-provider-x":      "is not on PATH: install it, give its path (./terraform-provider-x)",
		"bin/terraform-provider-x":  "there is no Terraform provider at " + filepath.Join(m.root, "bin"),
		"./terraform-provider-text": "is not an executable file",
		"./terraform-provider-x/y":  "a program named terraform-provider-NAME",
		"./terraform-provider-x":    "`pulumi plugin install resource terraform-provider 1.2.0`",
	} {
		m.wantError(shape.Request{Name: "x", Terraform: source}, want)
	}
}

func TestTheFormerBridgeServesWhereDownloadsAreOff(t *testing.T) {
	m := newMachine(t)
	m.write(filepath.Join(m.root, "terraform-provider-x"), "#!/bin/sh\n")
	for _, version := range []string{"1.1.3", "1.2.0"} {
		m.write(filepath.Join(m.home, "plugins", "resource-terraform-provider-v"+version, "pulumi-resource-terraform-provider"), "#!/bin/sh\n")
		got, err := New(m.root).Registration(shape.Request{Name: "x", Terraform: "./terraform-provider-x"})
		if m.must(err); got.Package.Version != version {
			t.Errorf("with %s installed, the bridge is %s", version, got.Package.Version)
		}
	}
}

// These values are stored in state. A change here updates every user's providers.
func TestRegistration(t *testing.T) {
	m := newMachine(t)
	program := filepath.Join(m.bin, "terraform-provider-x")
	m.write(program, m.counted("", "false"))
	relative, err := filepath.Rel(m.root, program)
	m.must(err)
	local := `{"local":{"path":"` + program + `"},"providerName":"x"}`
	for _, c := range []struct{ version, terraform, wantVersion, wantValue string }{
		{"", "", "", ""},
		{"v7.10.0", "", "7.10.0", ""},
		{"1.25.0", "acme/y", "1.25.0", `{"remote":{"url":"acme/y","version":"1.25.0"},"providerName":"x"}`},
		{"", "terraform-provider-x", "0.0.0", local},
		{"", relative, "0.0.0", local},
		{"1.25.0", program, "0.0.0", local},
	} {
		got, err := New(m.root).Registration(shape.Request{Name: "x", Version: c.version, Terraform: c.terraform, Tokens: []string{"x:A"}})
		m.must(err)
		parameter := got.Package.GetParameterization()
		if got.Version != c.wantVersion || string(parameter.GetValue()) != c.wantValue || (got.Package == nil) != (c.terraform == "") {
			t.Errorf("%+v: got %v", c, got)
		}
		if p := got.Package; p != nil && (p.Name != "terraform-provider" || p.Version != "1.2.0" || parameter.Name != "x" || parameter.Version != c.wantVersion) {
			t.Errorf("%+v: got %v", c, p)
		}
	}
	m.wantStarts(0)
}
