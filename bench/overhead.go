package main

import (
	"context"
	"fmt"
	"strings"
)

// overheadCases have resources that do no work, so they show what the tools themselves cost.
var overheadCases = []benchCase{
	{name: "help", title: "`--help`", tools: []string{platc, tofu}, prepare: help, readOnly: true},
	{name: "plan-10", title: "Plan 10 unchanged resources", tools: []string{platc, pulumi, tofu}, prepare: planUnchanged(10), readOnly: true},
	{name: "plan-1000", title: "Plan 1,000 unchanged resources", tools: []string{platc, tofu}, prepare: planUnchanged(1000), readOnly: true},
	{name: "create-10", title: "Create 10 resources", tools: []string{platc, pulumi, tofu}, prepare: create(10)},
	{name: "create-1000", title: "Create 1,000 resources", tools: []string{platc, pulumi, tofu}, prepare: create(1000)},
	{name: "create-10000", title: "Create 10,000 resources", tools: []string{platc}, prepare: create(10_000)},
	{name: "destroy-1000", title: "Destroy 1,000 resources", tools: []string{platc, tofu}, prepare: destroy(1000)},
	{name: "fleet", title: "Plan 50 unchanged stacks of 20 resources", tools: []string{platc, terragrunt}, prepare: planFleet(50, 20), readOnly: true},
	{name: "check-100", title: "`check` 100 users, 3 stages, 100 resources", tools: []string{platc}, prepare: check(100), readOnly: true},
	{name: "check-1000", title: "`check` 1,000 users, 3 stages, 100 resources", tools: []string{platc}, prepare: check(1000), readOnly: true},
	{name: "s3-1000", title: "Create 1,000 resources, state in S3", tools: []string{platc, pulumi}, prepare: createInBucket(1000)},
}

func help(_ context.Context, w *workspace) command {
	return command{args: []string{"--help"}, proof: "Usage"}
}

func create(resources int) preparation {
	return func(ctx context.Context, w *workspace) command {
		if w.tool == tofu {
			w.write("main.tf", hclChains(resources))
			w.run(ctx, command{args: []string{"init"}})
		} else {
			w.platform("stages: [dev]\n", 1, resources)
		}
		return w.change("apply", counts{created: resources})
	}
}

func createInBucket(resources int) preparation {
	return func(ctx context.Context, w *workspace) command {
		apply := create(resources)(ctx, w)
		url, env := w.bucket()
		w.env = append(append(w.env, env...), "PULUMI_CONFIG_PASSPHRASE=only for the benchmark")
		w.platform(fmt.Sprintf("stages: [dev]\nsecretsProvider: passphrase\nstate: %q\n", url), 1, resources)
		return apply
	}
}

func planUnchanged(resources int) preparation {
	return func(ctx context.Context, w *workspace) command {
		if w.run(ctx, create(resources)(ctx, w)); w.tool == tofu {
			return command{args: []string{"plan", "-detailed-exitcode", "-parallelism=16"}, proof: "No changes"}
		}
		return command{args: []string{"plan", "--exit-code"}, proof: "No changes"}
	}
}

func destroy(resources int) preparation {
	return func(ctx context.Context, w *workspace) command {
		w.run(ctx, create(resources)(ctx, w))
		return w.change("destroy", counts{deleted: resources})
	}
}

func planFleet(stacks, resources int) preparation {
	return func(ctx context.Context, w *workspace) command {
		if w.tool == platc {
			w.platform("stages: [dev]\n", stacks, resources)
			w.run(ctx, command{args: []string{"apply", "*/dev", "--yes"}})
			return command{args: []string{"plan", "--exit-code"}, proof: fmt.Sprint(stacks, " stacks")}
		}
		w.units(stacks, func(string) string { return hclChains(resources) })
		w.run(ctx, command{args: []string{"run", "--all", "apply"}})
		// Terragrunt would else run `init` before every plan, since these units leave no .terraform folder.
		return command{args: []string{"run", "--all", "--no-auto-init", "--", "plan", "-detailed-exitcode"}, proof: "No changes", times: stacks}
	}
}

func check(users int) preparation {
	return func(_ context.Context, w *workspace) command {
		w.platform("stages: [dev, test, prod]\n", users, 100)
		return command{args: []string{"check"}, proof: fmt.Sprint(3*users, " stacks")}
	}
}

func (w *workspace) platform(settings string, users, resources int) {
	w.write("platform.yaml", "name: bench\n"+settings)
	w.write("components/chains.yaml", "resources:\n"+chains(resources,
		"  r%d:\n    type: platc:Random\n    properties:\n      triggers: [%q%s]\n", `, "${resources.r%d.result}"`))
	for i := range users {
		w.write(fmt.Sprintf("users/user%d.yaml", i), "components: [chains]\n")
	}
}

func hclChains(resources int) string {
	return chains(resources, "resource \"terraform_data\" \"r%d\" {\n  triggers_replace = [%q%s]\n}\n", ", terraform_data.r%d.id")
}

// chains writes out resources that each have 500 bytes of input and, bar every tenth, read the one before.
func chains(resources int, resource, reference string) string {
	var text strings.Builder
	for i := range resources {
		previous := ""
		if i%10 > 0 {
			previous = fmt.Sprintf(reference, i-1)
		}
		fmt.Fprintf(&text, resource, i, strings.Repeat(fmt.Sprintf("%09d-", i), 50), previous)
	}
	return text.String()
}
