package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// The toy's methods are written with Pulumi's SDK, as real ones are: it gets a reference, and asks the engine for the resource.
//
//	Gateway.getLogin(role)   gives ROLE@NAME, where NAME is that of the gateway's own bucket, and a token that only the schema calls secret
//	Bucket.getContent()      gives what is in the bucket's file
const (
	gatewaySchema = `"isComponent": true, "inputProperties": {"name": {"type": "string"}}, "properties": {"name": {"type": "string"}},
		"methods": {"getLogin": "toy:index:Gateway/getLogin"}`
	toyMethods = `
	"toy:index:Gateway/getLogin": {
		"inputs": {"properties": {"__self__": {"$ref": "#/resources/toy:index:Gateway"}, "role": {"type": "string"}}, "required": ["__self__", "role"]},
		"outputs": {"properties": {"result": {"type": "string"}, "token": {"type": "string", "secret": true}}}},
	"toy:index:Bucket/getContent": {
		"inputs": {"properties": {"__self__": {"$ref": "#/resources/toy:index:Bucket"}}, "required": ["__self__"]},
		"outputs": {"type": "string", "plain": true}}`
)

type gateway struct {
	pulumi.ResourceState
	Name pulumi.StringOutput `pulumi:"name"`
}

type toyBucket struct {
	pulumi.CustomResourceState
	Name pulumi.StringOutput `pulumi:"name"`
}

func newGateway(ctx *pulumi.Context, typ, name string, inputs provider.ConstructInputs, options pulumi.ResourceOption) (*provider.ConstructResult, error) {
	self, store := &gateway{}, &toyBucket{}
	properties, err := inputs.Map()
	if err == nil {
		err = ctx.RegisterComponentResource(typ, name, self, options)
	}
	if err == nil {
		err = ctx.RegisterResource("toy:index:Bucket", name+"-store", properties, store, pulumi.Parent(self))
	}
	if err == nil {
		self.Name = store.ID().ToStringOutput()
		err = ctx.RegisterResourceOutputs(self, pulumi.Map{"name": self.Name})
	}
	if err != nil {
		return nil, err
	}
	return provider.NewConstructResult(self)
}

// toyModule makes resources of references.
type toyModule struct{}

func (toyModule) Version() semver.Version { return semver.Version{Major: 1} }

func (toyModule) Construct(ctx *pulumi.Context, name, typ, urn string) (pulumi.Resource, error) {
	var found pulumi.Resource = &toyBucket{}
	if typ == "toy:index:Gateway" {
		found = &gateway{}
	}
	return found, ctx.RegisterResource(typ, name, nil, found, pulumi.URN_(urn))
}

func (t toy) Call(ctx context.Context, r *pulumirpc.CallRequest) (*pulumirpc.CallResponse, error) {
	return provider.Call(ctx, r, t.host.EngineConn(), func(_ *pulumi.Context, _ string, args provider.CallArgs) (*provider.CallResult, error) {
		var given struct {
			Role pulumi.StringInput `pulumi:"role"`
		}
		self, err := args.CopyTo(&given)
		if err != nil {
			return nil, err
		}
		if bucket, ok := self.(*toyBucket); ok {
			return provider.NewSingletonCallResult(bucket.Name.ApplyT(func(name string) (string, error) {
				content, err := os.ReadFile(filepath.Join("objects", name))
				return string(content), err
			}))
		}
		if _, err := os.Stat("closed"); err == nil {
			return nil, errors.New("the gateway is closed")
		}
		name := self.(*gateway).Name
		return &provider.CallResult{Return: pulumi.Map{"result": pulumi.Sprintf("%s@%s", given.Role, name), "token": pulumi.Sprintf("token-of-%s", name)}}, nil
	})
}
