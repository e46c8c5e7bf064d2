package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/platc/platc/internal/testing/testbed"
)

// The tools, by the names of their programs. pulumi is platc with PLATC_PULUMI.
const (
	platc      = "platc"
	pulumi     = "pulumi"
	tofu       = "tofu"
	terragrunt = "terragrunt"
)

// A benchCase prepares a workspace for one of its tools, and gives the command to time.
type benchCase struct {
	name, title string
	tools       []string
	prepare     func(context.Context, *workspace) command
	// readOnly cases are prepared once for all runs.
	readOnly bool
}

var cases = []benchCase{
	{"help", "`--help`", []string{platc, tofu}, help, true},
	{"plan-10", "Plan 10 unchanged resources", []string{platc, pulumi, tofu}, planUnchanged(10), true},
	{"plan-1000", "Plan 1,000 unchanged resources", []string{platc, tofu}, planUnchanged(1000), true},
	{"create-10", "Create 10 resources", []string{platc, pulumi, tofu}, create(10), false},
	{"create-1000", "Create 1,000 resources", []string{platc, pulumi, tofu}, create(1000), false},
	{"create-10000", "Create 10,000 resources", []string{platc}, create(10_000), false},
	{"destroy-1000", "Destroy 1,000 resources", []string{platc, tofu}, destroy(1000), false},
	{"fleet", "Plan 50 unchanged stacks of 20 resources", []string{platc, terragrunt}, planFleet(50, 20), true},
	{"check-100", "`check` 100 users, 3 stages, 100 resources", []string{platc}, check(100), true},
	{"check-1000", "`check` 1,000 users, 3 stages, 100 resources", []string{platc}, check(1000), true},
	{"s3-1000", "Create 1,000 resources, state in S3", []string{platc, pulumi}, createInBucket(1000), false},
}

func help(_ context.Context, w *workspace) command { return command{[]string{"--help"}, "Usage"} }

func create(resources int) func(context.Context, *workspace) command {
	return func(ctx context.Context, w *workspace) command {
		if w.tool == tofu {
			w.write("main.tf", hclChains(resources))
			w.run(ctx, command{args: []string{"init"}})
			return command{[]string{"apply", "-auto-approve", "-parallelism=16"}, fmt.Sprint(resources, " added")}
		}
		w.platform("stages: [dev]\n", 1, resources)
		return command{[]string{"apply", "user0/dev", "--yes", "--parallel", "16"}, fmt.Sprint(resources, " created")}
	}
}

func createInBucket(resources int) func(context.Context, *workspace) command {
	return func(ctx context.Context, w *workspace) command {
		apply := create(resources)(ctx, w)
		url, env := w.bucket()
		w.env = append(append(w.env, env...), "PULUMI_CONFIG_PASSPHRASE=only for the benchmark")
		w.platform(fmt.Sprintf("stages: [dev]\nsecretsProvider: passphrase\nstate: %q\n", url), 1, resources)
		return apply
	}
}

func planUnchanged(resources int) func(context.Context, *workspace) command {
	return func(ctx context.Context, w *workspace) command {
		if w.run(ctx, create(resources)(ctx, w)); w.tool == tofu {
			return command{[]string{"plan", "-detailed-exitcode", "-parallelism=16"}, "No changes"}
		}
		return command{[]string{"plan", "--exit-code"}, "No changes"}
	}
}

func destroy(resources int) func(context.Context, *workspace) command {
	return func(ctx context.Context, w *workspace) command {
		if w.run(ctx, create(resources)(ctx, w)); w.tool == tofu {
			return command{[]string{"destroy", "-auto-approve", "-parallelism=16"}, fmt.Sprint(resources, " destroyed")}
		}
		return command{[]string{"destroy", "user0/dev", "--yes", "--parallel", "16"}, fmt.Sprint(resources, " deleted")}
	}
}

func planFleet(stacks, resources int) func(context.Context, *workspace) command {
	return func(ctx context.Context, w *workspace) command {
		if w.tool == platc {
			w.platform("stages: [dev]\n", stacks, resources)
			w.run(ctx, command{args: []string{"apply", "*/dev", "--yes"}})
			return command{[]string{"plan", "--exit-code"}, fmt.Sprint(stacks, " stacks")}
		}
		w.env = append(w.env, "TG_TF_PATH="+testbed.Program(w.t, tofu), "TG_NON_INTERACTIVE=true")
		for i := range stacks {
			w.write(fmt.Sprintf("user%d/main.tf", i), hclChains(resources))
			w.write(fmt.Sprintf("user%d/terragrunt.hcl", i), "")
		}
		w.run(ctx, command{args: []string{"run", "--all", "apply"}})
		// Terragrunt would else run `init` before every plan, since these units leave no .terraform folder.
		return command{[]string{"run", "--all", "--no-auto-init", "--", "plan", "-detailed-exitcode"}, "No changes"}
	}
}

func check(users int) func(context.Context, *workspace) command {
	return func(_ context.Context, w *workspace) command {
		w.platform("stages: [dev, test, prod]\n", users, 100)
		return command{[]string{"check"}, fmt.Sprint(3*users, " stacks")}
	}
}

// A workspace is a fresh folder and home for one tool.
type workspace struct {
	*bench
	tool, dir string
	env       []string
}

func (b *bench) workspace(c benchCase, tool string) *workspace {
	w := &workspace{bench: b, tool: tool, dir: filepath.Join(b.dir, c.name+"-"+tool)}
	home := w.dir + "-home"
	b.must(os.RemoveAll(w.dir))
	b.must(os.RemoveAll(home))
	b.must(os.MkdirAll(w.dir, 0o750))
	b.must(os.MkdirAll(home, 0o750))
	w.env = append(testbed.Env(), "PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+home, "USER=bench", "NO_COLOR=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
	if tool == pulumi {
		w.env = append(w.env, "PLATC_PULUMI="+b.programs[pulumi])
	}
	return w
}

func (w *workspace) write(name, content string) {
	path := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o750))
	w.must(os.WriteFile(path, []byte(content), 0o600))
}

// bucket gives a new prefix in the one S3 server.
func (w *workspace) bucket() (url string, env []string) {
	if w.prefixes++; w.bucketURL == "" {
		w.bucketURL, w.bucketEnv = testbed.S3(w.t)
	}
	return strings.Replace(w.bucketURL, "?", fmt.Sprintf("/run%d?", w.prefixes), 1), w.bucketEnv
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
