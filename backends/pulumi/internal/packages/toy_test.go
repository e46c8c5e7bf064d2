package packages

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/testing/testbed"
)

// TestMain lets the test binary serve as a plugin with the schema in TOY_SCHEMA.
func TestMain(m *testing.M) {
	if path := os.Getenv("TOY_SCHEMA"); path != "" {
		serve := func(*provider.HostClient) (pulumirpc.ResourceProviderServer, error) {
			return &toyServer{schema: path}, nil
		}
		if err := provider.Main("toy", serve); err != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

type toyServer struct {
	pulumirpc.UnimplementedResourceProviderServer
	schema string
}

func (*toyServer) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.2.3"}, nil
}

func (s *toyServer) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	schema, err := os.ReadFile(s.schema)
	return &pulumirpc.GetSchemaResponse{Schema: string(schema)}, err
}

// machine is an empty home, cache and PATH, with downloads off.
type machine struct {
	testing.TB
	root, bin, home, cache, log string
}

func newMachine(t testing.TB) *machine {
	if runtime.GOOS == "windows" {
		t.Skip("the plugins of these tests are shell scripts")
	}
	m := &machine{TB: t, root: t.TempDir(), bin: t.TempDir(), home: t.TempDir(), cache: t.TempDir()}
	m.log = filepath.Join(m.home, "starts")
	for _, variable := range append(testbed.Env(), "PATH="+m.bin, "PULUMI_HOME="+m.home, "PLATC_CACHE="+m.cache) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(path, text string) {
	m.Helper()
	m.must(os.MkdirAll(filepath.Dir(path), 0o755))
	m.must(os.WriteFile(path, []byte(text), 0o755))
}

// counted is a script that notes each start of program.
func (m *machine) counted(variables, program string) string {
	return fmt.Sprintf("#!/bin/sh\necho >>'%s'\n%s exec '%s' \"$@\"\n", m.log, variables, program)
}

func (m *machine) toy(schema string) string {
	self, err := os.Executable()
	m.must(err)
	schema, err = filepath.Abs(schema)
	m.must(err)
	return m.counted("TOY_SCHEMA='"+schema+"'", self)
}

func (m *machine) toyOnPath() {
	m.write(filepath.Join(m.bin, "pulumi-resource-toy"), m.toy("testdata/toy.json"))
}

// real puts a plugin of the testbed on PATH.
func (m *machine) real(name string) {
	m.write(filepath.Join(m.bin, name), m.counted("", testbed.Program(m, name)))
}

func (m *machine) wantStarts(want int) {
	m.Helper()
	log, _ := os.ReadFile(m.log) // absent before the first start
	if len(log) != want {
		m.Errorf("plugins were started %d times, want %d", len(log), want)
	}
}

// load is one run of platc: a new Loader on the same machine.
func (m *machine) load(req shape.Request) *shape.Package {
	m.Helper()
	pkg, err := New(m.root).Load(req)
	m.must(err)
	return pkg
}

func (m *machine) resource(pkg *shape.Package, token string) *shape.Resource {
	m.Helper()
	resource, ok := pkg.Resource(token)
	if !ok {
		m.Fatalf("%s is not described", token)
	}
	return resource
}

func (m *machine) wantError(req shape.Request, parts ...string) {
	m.Helper()
	_, err := New(m.root).Load(req)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			m.Errorf("%+v: got error %v, want it to say %q", req, err, part)
		}
	}
}
