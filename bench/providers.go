package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/platc/platc/internal/testing/testbed"
)

// startCases count the processes of one provider, with one config, that a command starts.
var startCases = []benchCase{
	{name: "starts-phases", title: "Stop a VM, delete a disk, start the VM", tools: []string{platc}, prepare: startsInPhases, once: true},
	{name: "starts-plan", title: "Plan 10 stacks", tools: []string{platc, terragrunt}, prepare: startsToPlan(10), once: true},
	{name: "starts-apply", title: "Apply 9 stacks", tools: []string{platc, terragrunt}, prepare: startsToApply(9), once: true},
}

const randomProvider = "providers:\n  random: {terraform: terraform-provider-random}\n"

// provider gives the tool one of Terraform's providers, behind a script that notes each start.
func (w *workspace) provider(name string) {
	program := "terraform-provider-" + name
	// platc caches a schema by the program's path and time, so all cases share one script.
	dir := filepath.Join(w.bench.dir, "providers", name)
	if _, err := os.Stat(dir); err != nil {
		w.must(os.MkdirAll(dir, 0o750))
		script := fmt.Sprintf("#!/bin/sh\necho started >>'%s'\nexec '%s' \"$@\"\n", w.startLog(), testbed.Program(w.t, program))
		w.must(os.WriteFile(filepath.Join(dir, program), []byte(script), 0o700))
	}
	if w.tool == platc {
		bridge := filepath.Dir(testbed.Program(w.t, "pulumi-resource-terraform-provider"))
		w.env = append(w.env, "PLATC_CACHE="+filepath.Join(w.bench.dir, "cache"),
			"PATH="+strings.Join([]string{dir, bridge, os.Getenv("PATH")}, string(os.PathListSeparator)))
		return
	}
	// With an override OpenTofu needs no `init` and no registry, and does not checksum the program in each command.
	w.write("tofurc", fmt.Sprintf("provider_installation {\n  dev_overrides {\n    \"hashicorp/%s\" = %q\n  }\n}\n", name, dir))
	w.env = append(w.env, "TF_CLI_CONFIG_FILE="+filepath.Join(w.dir, "tofurc"))
}

func (b *bench) startLog() string { return filepath.Join(b.dir, "providers", "starts.log") }

// countingStarts has a command report the starts since the set-up, or since its last run.
func (w *workspace) countingStarts(c command) command {
	w.must(os.WriteFile(w.startLog(), nil, 0o600))
	c.inspect = func(m *measurement) {
		log, err := os.ReadFile(w.startLog())
		w.must(err)
		if m.starts = strings.Count(string(log), "\n"); m.starts == 0 {
			w.t.Fatalf("%s %q started no provider", w.tool, c.args)
		}
		w.must(os.Truncate(w.startLog(), 0))
	}
	return c
}

// units writes a Terragrunt unit for each user.
func (w *workspace) units(users int, hcl func(user string) string) {
	for i := range users {
		user := fmt.Sprint("user", i)
		w.write(user+"/main.tf", hcl(user))
		w.write(user+"/terragrunt.hcl", "")
	}
}

// planAll plans the unchanged stacks of all users without reading their objects.
// Both tools take four stacks at a time, so that Terragrunt's providers fit in memory.
func (w *workspace) planAll(stacks int) command {
	if w.tool == platc {
		return command{args: []string{"plan", "--exit-code", "--jobs", "4"}, proof: fmt.Sprint(stacks, " stacks")}
	}
	return command{args: runAll("plan", "-refresh=false", "-detailed-exitcode"), proof: "No changes", times: stacks}
}

func (w *workspace) createAll(stacks, resources int) command {
	if w.tool == platc {
		return command{args: []string{"apply", "*/dev", "--yes", "--jobs", "4"}, proof: fmt.Sprint(" ", resources, " created"), times: stacks}
	}
	return command{args: runAll("apply"), proof: fmt.Sprint(" ", resources, " added"), times: stacks}
}

func runAll(args ...string) []string {
	return append([]string{"run", "--all", "--no-auto-init", "--parallelism", "4", "--"}, args...)
}

func startsToApply(stacks int) preparation {
	return func(ctx context.Context, w *workspace) command {
		if w.provider("random"); w.tool == platc {
			w.fleet(stacks, randomProvider, "  name: {type: random:Pet}\n")
			w.run(ctx, command{args: []string{"check"}}) // fills the cache of schemas
		} else {
			w.units(stacks, func(string) string { return "resource \"random_pet\" \"name\" {}\n" })
		}
		return w.countingStarts(w.createAll(stacks, 1))
	}
}

func startsToPlan(stacks int) preparation {
	return func(ctx context.Context, w *workspace) command {
		w.run(ctx, startsToApply(stacks)(ctx, w))
		return w.countingStarts(w.planAll(stacks))
	}
}

func startsInPhases(ctx context.Context, w *workspace) command {
	const vm = `  disks: {type: random:Pet, forEach: {disk: [%s]}, deleteEarly: true}
  power:
    type: platc:Command
    dependsOn: [disks]
    properties: {create: "true", update: "true", environment: {STATE: running}}
    during: [{delete: [disks], set: {environment.STATE: stopped}}]
`
	w.provider("random")
	w.fleet(1, randomProvider, fmt.Sprintf(vm, "root, data"))
	w.run(ctx, w.change("apply", counts{created: 3}))
	w.fleet(1, randomProvider, fmt.Sprintf(vm, "root"))
	return w.countingStarts(w.change("apply", counts{deleted: 1}))
}
