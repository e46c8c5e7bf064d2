package main

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/archive"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// depot is a Pulumi package that, like azure-native and eks, applies none of its schema's defaults. It also takes assets,
// and opens them when Pulumi's AWS package does: in Check, Create and Update. DEPOT_PLAIN takes the defaults out of its schema.
//
//	Crate     is the file crates/NAME.json, with its properties. Its `label` goes to crates/NAME.label, and its `load` to crates/NAME/.
//	Shipment  is a component that records no inputs, and makes a Crate of its own
//
// Its config is written to depot.json.
type depot struct {
	pulumirpc.UnimplementedResourceProviderServer
}

const depotSchema = `{"name": "depot", "version": "1.0.0",
	"provider": {"inputProperties": {
		"token": {"type": "string", "defaultInfo": {"environment": ["DEPOT_TOKEN"]}},
		"retries": {"type": "integer", "default": 3},
		"fax": {"type": "string", "deprecationMessage": "Nobody reads it."}}},
	"types": {"depot:index:Lid": {"type": "object", "properties": {
		"hinged": {"type": "boolean", "default": true}, "nails": {"type": "integer", "deprecationMessage": "Use\nscrews."}}}},
	"functions": {"depot:index:count": {"deprecationMessage": "Count them yourself."},
		"depot:index:Chest/open": {"deprecationMessage": "It is stuck.", "inputs": {"properties": {"__self__": {"$ref": "#/resources/depot:index:Chest"}}}}},
	"resources": {
		"depot:index:Crate": {%[1]s},
		"depot:index:Chest": {%[1]s, "deprecationMessage": "Use depot:index:Crate.", "methods": {"open": "depot:index:Chest/open"}},
		"depot:index:Shipment": {%[1]s, "isComponent": true}}}`

const crateSchema = `"inputProperties": {
	"name": {"type": "string"}, "note": {"type": "string"}, "wood": {"type": "string", "default": "pine"},
	"floor": {"type": "integer", "default": 1, "defaultInfo": {"environment": ["DEPOT_FLOOR"]}},
	"pin": {"type": "string", "secret": true, "defaultInfo": {"environment": ["DEPOT_PIN"]}},
	"lid": {"$ref": "#/types/depot:index:Lid"}, "spares": {"type": "array", "items": {"$ref": "#/types/depot:index:Lid"}},
	"label": {"$ref": "pulumi.json#/Asset"}, "load": {"$ref": "pulumi.json#/Archive"}},
	"properties": {"name": {"type": "string"}, "note": {"type": "string", "deprecationMessage": "It is always empty."}}`

func serveDepot() {
	if err := provider.Main("depot", func(*provider.HostClient) (pulumirpc.ResourceProviderServer, error) { return depot{}, nil }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (depot) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (depot) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	schema := fmt.Sprintf(depotSchema, crateSchema)
	if os.Getenv("DEPOT_PLAIN") != "" {
		schema = regexp.MustCompile(`"default(Info)?"`).ReplaceAllString(schema, `"ignored"`)
	}
	return &pulumirpc.GetSchemaResponse{Schema: schema}, nil
}

func (depot) Configure(_ context.Context, r *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, writeStruct("depot.json", r.GetArgs())
}

func writeStruct(name string, fields *structpb.Struct) error {
	text, err := json.Marshal(fields.AsMap())
	return errors.Join(err, writeFile(name, text, 0o644))
}

// unpack reads a crate's assets, by the names that they get.
func unpack(fields *structpb.Struct) (map[string][]byte, error) {
	properties, err := plugin.UnmarshalProperties(fields, plugin.MarshalOptions{})
	files := map[string][]byte{}
	if label := properties["label"]; err == nil && label.IsAsset() && label.AssetValue().HasContents() {
		files[".label"], err = label.AssetValue().Bytes()
	}
	load := properties["load"]
	if err != nil || !load.IsArchive() || !load.ArchiveValue().HasContents() {
		return files, err
	}
	data, err := load.ArchiveValue().Bytes(archive.ZIPArchive)
	if err != nil {
		return nil, err
	}
	packed, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	for i := 0; err == nil && i < len(packed.File); i++ {
		files["/"+packed.File[i].Name], err = fs.ReadFile(packed, packed.File[i].Name)
	}
	return files, err
}

func (depot) Check(_ context.Context, r *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	_, err := unpack(r.GetNews())
	return &pulumirpc.CheckResponse{Inputs: r.GetNews()}, err
}

// Diff leaves it to the engine to compare the inputs.
func (depot) Diff(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return &pulumirpc.DiffResponse{}, nil
}

func store(fields *structpb.Struct, preview bool) error {
	if preview {
		return nil
	}
	files, err := unpack(fields)
	crate := filepath.Join("crates", toyName(fields))
	for name, content := range files {
		err = errors.Join(err, writeFile(crate+name, content, 0o644))
	}
	return errors.Join(err, writeStruct(crate+".json", fields))
}

func (depot) Create(_ context.Context, r *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	name := toyName(r.GetProperties())
	return &pulumirpc.CreateResponse{Id: name, Properties: toyNamed(name)}, store(r.GetProperties(), r.GetPreview())
}

func (depot) Update(_ context.Context, r *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	return &pulumirpc.UpdateResponse{Properties: toyNamed(r.GetId())}, store(r.GetNews(), r.GetPreview())
}

func (depot) Read(_ context.Context, r *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	text, err := os.ReadFile(filepath.Join("crates", r.GetId()+".json"))
	if err != nil {
		return &pulumirpc.ReadResponse{}, nil //nolint:nilerr // It is gone.
	}
	inputs := &structpb.Struct{}
	return &pulumirpc.ReadResponse{Id: r.GetId(), Properties: toyNamed(r.GetId()), Inputs: inputs}, inputs.UnmarshalJSON(text)
}

func (depot) Delete(_ context.Context, r *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, os.Remove(filepath.Join("crates", r.GetId()+".json"))
}

func (depot) Construct(ctx context.Context, r *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	self, err := constructWith(ctx, r, &pulumirpc.RegisterResourceRequest{
		Type: "depot:index:Crate", Name: r.GetName(), Custom: true, Provider: r.GetProviders()["depot"], Object: r.GetInputs(),
	})
	return &pulumirpc.ConstructResponse{Urn: self}, err
}
