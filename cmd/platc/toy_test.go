package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// toy is a Pulumi package for what the testbed's real ones do not have: aliases, and a component that takes references.
// Scripts find it on PATH. An object is a file in objects/, and its id is that file's name.
//
//	Bucket, BucketV2   one type under two names. A `name` that is not given is made up.
//	Versioning         is a part of the bucket `name`, has its id, and goes with it
//	Cluster            gives its `roles` back as an output, as the EKS package does, and makes one bucket.
//	                   It gives any `size` back too, although its schema promises a string.
//	Gateway            is a component with a method. See toy_methods_test.go.
type toy struct {
	pulumirpc.UnimplementedResourceProviderServer
	host *provider.HostClient
}

const toySchema = `{"name": "toy", "version": "1.0.0", "functions": {` + toyMethods + `}, "resources": {
	"toy:index:Gateway": {` + gatewaySchema + `},
	"toy:index:Bucket": {%[1]s, "methods": {"getContent": "toy:index:Bucket/getContent"}},
	"toy:index:BucketV2": {%[1]s, "aliases": [{"type": "toy:index:Bucket"}]},
	"toy:index:Versioning": {%[1]s},
	"toy:index:Cluster": {"isComponent": true, "inputProperties": {"roles": {}, "size": {}}, "properties": {"roles": {}, "size": {"type": "string"}}}}}`

func serveToy() {
	pulumi.RegisterResourceModule("toy", "index", toyModule{})
	if err := provider.Main("toy", func(host *provider.HostClient) (pulumirpc.ResourceProviderServer, error) { return toy{host: host}, nil }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (toy) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (toy) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	const named = `"inputProperties": {"name": {"type": "string"}}, "properties": {"name": {"type": "string"}}`
	schema := strings.ReplaceAll(fmt.Sprintf(toySchema, named), "toy", cmp.Or(os.Getenv("TOY_PACKAGE"), "toy"))
	return &pulumirpc.GetSchemaResponse{Schema: schema}, nil
}

func (toy) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, AcceptResources: true, SupportsPreview: true}, nil
}

func toyName(properties *structpb.Struct) string {
	return properties.GetFields()["name"].GetStringValue()
}

func toyNamed(name string) *structpb.Struct {
	return &structpb.Struct{Fields: map[string]*structpb.Value{"name": structpb.NewStringValue(name)}}
}

func (toy) Check(_ context.Context, r *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return &pulumirpc.CheckResponse{Inputs: toyNamed(cmp.Or(toyName(r.GetNews()), toyName(r.GetOlds()), rand.Text()))}, nil
}

func (toy) Diff(_ context.Context, r *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	if toyName(r.GetNews()) == r.GetId() {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
	}
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_SOME, Replaces: []string{"name"}}, nil
}

func (toy) Create(_ context.Context, r *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	if r.GetPreview() {
		return &pulumirpc.CreateResponse{Properties: r.GetProperties()}, nil
	}
	name := toyName(r.GetProperties())
	return &pulumirpc.CreateResponse{Id: name, Properties: r.GetProperties()}, writeFile(filepath.Join("objects", name), nil, 0o644)
}

func (toy) Read(_ context.Context, r *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	if _, err := os.Stat(filepath.Join("objects", r.GetId())); errors.Is(err, fs.ErrNotExist) {
		return &pulumirpc.ReadResponse{}, nil
	}
	return &pulumirpc.ReadResponse{Id: r.GetId(), Properties: toyNamed(r.GetId()), Inputs: toyNamed(r.GetId())}, nil
}

func (toy) Delete(_ context.Context, r *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	if r.GetType() == "toy:index:Versioning" {
		return &emptypb.Empty{}, nil
	}
	return &emptypb.Empty{}, os.Remove(filepath.Join("objects", r.GetId()))
}

func (t toy) Construct(ctx context.Context, r *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	if r.GetType() == "toy:index:Gateway" {
		return provider.Construct(ctx, r, t.host.EngineConn(), newGateway)
	}
	self, err := constructWith(ctx, r, &pulumirpc.RegisterResourceRequest{
		Type: "toy:index:Bucket", Name: r.GetName() + "-logs", Custom: true, Provider: r.GetProviders()["toy"], Object: toyNamed(r.GetName() + "-logs"),
	})
	return &pulumirpc.ConstructResponse{Urn: self, State: r.GetInputs()}, err
}

// constructWith registers a package's component and its one child, and gives the component's URN.
func constructWith(ctx context.Context, r *pulumirpc.ConstructRequest, child *pulumirpc.RegisterResourceRequest) (string, error) {
	conn, err := grpc.NewClient("passthrough:///"+r.GetMonitorEndpoint(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	monitor := pulumirpc.NewResourceMonitorClient(conn)
	self, err := monitor.RegisterResource(ctx, &pulumirpc.RegisterResourceRequest{Type: r.GetType(), Name: r.GetName(), Parent: r.GetParent()})
	if err != nil {
		return "", err
	}
	child.Parent = self.GetUrn()
	_, err = monitor.RegisterResource(ctx, child)
	return self.GetUrn(), err
}
