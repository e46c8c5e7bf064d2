package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// `old-program PROJECT STACK` has the stock CLI deploy a Pulumi program, for tests of `platc import`:
//
//	cluster              an explicit provider, for $KUBECONFIG
//	shop                 a component, with a Namespace
//	├── shop-database    a component, with a Secret whose password is drawn here
//	├── shop-web         a component, with a ConfigMap and a Deployment
//	│   └── shop-queues  with EXTRAS=1: a component, with ServiceAccounts that differ in nothing but their names
//	└── shop-flags       with EXTRAS=1: a package's component, with two children
//
// The provider makes up every name but those of the children. The CLI leaves the project's files in the current folder.
func runOldProgram() {
	ctx := context.Background()
	stack, err := auto.UpsertStackInlineSource(ctx, os.Args[2], os.Args[1], oldShop, auto.WorkDir("."))
	if err == nil {
		_, err = stack.Up(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// kubernetesObject is what the provider's generated SDK has for each kind. That SDK takes minutes to compile.
type kubernetesObject struct {
	pulumi.CustomResourceState
	Metadata pulumi.MapOutput `pulumi:"metadata"`
}

func (o *kubernetesObject) name() pulumi.Output { return o.Metadata.MapIndex(pulumi.String("name")) }

func oldShop(ctx *pulumi.Context) (err error) {
	check := func(failure error) {
		if err == nil {
			err = failure
		}
	}
	cluster := &pulumi.ProviderResourceState{}
	check(ctx.RegisterResource("pulumi:providers:kubernetes", "cluster", pulumi.Map{"kubeconfig": pulumi.String(os.Getenv("KUBECONFIG"))}, cluster))
	component := func(kind, name string, options ...pulumi.ResourceOption) pulumi.ResourceOption {
		self := &pulumi.ResourceState{}
		check(ctx.RegisterComponentResource("acme:index:"+kind, name, self, options...))
		return pulumi.Parent(self)
	}
	object := func(group, kind, name string, properties pulumi.Map, options ...pulumi.ResourceOption) *kubernetesObject {
		properties["kind"], properties["apiVersion"] = pulumi.String(kind), pulumi.String(map[string]string{"core": "v1", "apps": "apps/v1"}[group])
		made := &kubernetesObject{}
		check(ctx.RegisterResource("kubernetes:"+group+"/v1:"+kind, name, properties, made, options...))
		return made
	}

	shop := component("Shop", "shop", pulumi.Providers(cluster))
	space := object("core", "Namespace", "shop", pulumi.Map{}, shop)
	inSpace := pulumi.Map{"namespace": space.name()}

	password := pulumi.ToSecret(pulumi.String("drawn-" + rand.Text()))
	login := object("core", "Secret", "shop-login", pulumi.Map{"metadata": inSpace, "stringData": pulumi.ToSecret(pulumi.Map{"password": password})},
		component("Database", "shop-database", shop), pulumi.AdditionalSecretOutputs([]string{"data", "stringData"}))
	ctx.Export("password", password)

	web, labels := component("Web", "shop-web", shop), pulumi.ToStringMap(map[string]string{"app": "web"})
	settings := object("core", "ConfigMap", "shop-settings", pulumi.Map{"metadata": inSpace, "data": pulumi.Map{"level": pulumi.String("info")}}, web)
	object("apps", "Deployment", "shop-server", pulumi.Map{
		"metadata": pulumi.Map{"namespace": space.name(), "annotations": pulumi.Map{"pulumi.com/skipAwait": pulumi.String("true")}},
		"spec": pulumi.Map{
			"selector": pulumi.Map{"matchLabels": labels},
			"template": pulumi.Map{"metadata": pulumi.Map{"labels": labels}, "spec": pulumi.Map{"containers": pulumi.Array{pulumi.Map{
				"name": pulumi.String("web"), "image": pulumi.String("web:1"),
				"envFrom": pulumi.Array{pulumi.Map{"configMapRef": pulumi.Map{"name": settings.name()}}, pulumi.Map{"secretRef": pulumi.Map{"name": login.name()}}},
			}}}},
		},
	}, web)
	if os.Getenv("EXTRAS") == "" {
		return err
	}

	queues := component("Queues", "shop-queues", web)
	for _, queue := range []string{"mail", "orders", "refunds"} {
		object("core", "ServiceAccount", "shop-worker-"+queue, pulumi.Map{"metadata": inSpace}, queues)
	}
	var flags pulumi.Array
	for _, name := range []string{"beta", "holiday"} {
		flags = append(flags, pulumi.Map{
			"apiVersion": pulumi.String("v1"), "kind": pulumi.String("ConfigMap"), "metadata": pulumi.Map{"name": pulumi.String(name), "namespace": space.name()},
		})
	}
	check(ctx.RegisterRemoteComponentResource("kubernetes:yaml/v2:ConfigGroup", "shop-flags", pulumi.Map{"objs": flags}, &pulumi.ResourceState{}, shop))
	return err
}
