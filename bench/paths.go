package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// pathCases have sleeps as their work. They show whether slow steps that could overlap do.
var pathCases = []benchCase{
	{name: "outage", title: "Stop a VM for a delete of 1 s, beside a `deleteEarly` of 8 s", tools: []string{platc}, prepare: stopVM, once: true},
	{name: "depths", title: "Slow deletes at four depths of four chains", tools: []string{platc, tofu}, prepare: fourDepths, once: true},
	{name: "waits", title: "64 `beforeDelete` waits", tools: []string{platc, tofu}, prepare: manyWaits, once: true},
	{name: "beside-wait", title: "A slow delete beside a delete wait", tools: []string{platc, tofu}, prepare: besideWait, once: true},
	{name: "beside-serial", title: "A slow delete beside ten `serial` deletes", tools: []string{platc, tofu}, prepare: besideSerial, once: true},
	{name: "beside-early", title: "A slow create beside another component's `deleteEarly`", tools: []string{platc}, prepare: besideEarly, once: true},
	{name: "beside-late", title: "A slow create beside another component's `late`", tools: []string{platc, tofu}, prepare: besideLate, once: true},
}

const slow = 5 * time.Second

// work is the command of a step, quoted for YAML and HCL.
func work(name string, takes time.Duration) string {
	return fmt.Sprintf(`"sh work %s %g"`, name, takes.Seconds())
}

// A doomed resource takes time to delete, and may have a wait before that.
type doomed struct {
	name        string
	wait, takes time.Duration
}

// chainsToDelete writes chains of resources, each in the order of its deletes, and gives the steps that those must log.
func chainsToDelete(chains ...[]doomed) (yaml, hcl string, steps [][]string) {
	for _, chain := range chains {
		var sequence []string
		for i, r := range chain {
			yaml += fmt.Sprintf("  %s:\n    type: platc:Command\n    properties: {create: \"true\", delete: %s}\n", r.name, work(r.name, r.takes))
			hcl += fmt.Sprintf("resource \"terraform_data\" %q {\n", r.name)
			if i+1 < len(chain) {
				yaml += fmt.Sprintf("    dependsOn: [%s]\n", chain[i+1].name)
				hcl += fmt.Sprintf("  depends_on = [terraform_data.%s]\n", chain[i+1].name)
			}
			if wait := r.name + "-wait"; r.wait > 0 {
				yaml += fmt.Sprintf("    wait: {beforeDelete: {until: %s}}\n", work(wait, r.wait))
				hcl += provisioner("destroy", work(wait, r.wait))
				sequence = append(sequence, wait)
			}
			hcl += provisioner("destroy", work(r.name, r.takes)) + "}\n"
			sequence = append(sequence, r.name)
		}
		steps = append(steps, sequence)
	}
	return yaml, hcl, steps
}

func provisioner(when, command string) string {
	return fmt.Sprintf("  provisioner \"local-exec\" {\n    when    = %s\n    command = %s\n  }\n", when, command)
}

func (w *workspace) destroyChains(ctx context.Context, chains ...[]doomed) command {
	yaml, hcl, steps := chainsToDelete(chains...)
	resources := len(slices.Concat(chains...))
	w.write("work", workScript)
	w.spec(yaml, hcl)
	w.run(ctx, w.change("apply", counts{created: resources}))
	return w.logged(w.change("destroy", counts{deleted: resources}), slow, steps...)
}

func fourDepths(ctx context.Context, w *workspace) command {
	chains := make([][]doomed, 4)
	for i := range chains {
		for depth := range chains {
			chains[i] = append(chains[i], doomed{name: fmt.Sprintf("chain%dlink%d", i, depth)})
		}
		chains[i][i].takes = slow
	}
	return w.destroyChains(ctx, chains...)
}

func manyWaits(ctx context.Context, w *workspace) command {
	chains := make([][]doomed, 64)
	for i := range chains {
		chains[i] = []doomed{{name: fmt.Sprint("controller", i), wait: slow}}
	}
	return w.destroyChains(ctx, chains...)
}

func besideWait(ctx context.Context, w *workspace) command {
	return w.destroyChains(ctx, []doomed{{name: "database", takes: slow}}, []doomed{{name: "ingress"}, {name: "controller", wait: slow}})
}

func besideSerial(ctx context.Context, w *workspace) command {
	const n = 10
	database, disks := []doomed{{name: "database", takes: slow}}, make([]doomed, n)
	for i := range disks {
		disks[i] = doomed{name: fmt.Sprint("k", i), takes: slow / n}
	}
	if w.tool == tofu {
		// It has no `serial`, so the disks are a chain.
		return w.destroyChains(ctx, database, disks)
	}
	yaml, _, _ := chainsToDelete(database)
	w.write("work", workScript)
	w.stack(yaml + fmt.Sprintf(`  disks:
    type: platc:Command
    forEach: {disk: %s}
    serial: true
    properties: {create: "true", delete: %s, environment: {DISK: "${each.disk}"}}
`, keys(n), work("$DISK", slow/n)))
	w.run(ctx, w.change("apply", counts{created: n + 1}))
	destroy := w.logged(w.change("destroy", counts{deleted: n + 1}), slow)
	destroy.inspect = func(m *measurement) {
		// Any order will do, one at a time.
		log := w.workLog()
		slices.SortFunc(disks, func(a, b doomed) int { return cmp.Compare(log[a.name].began, log[b.name].began) })
		_, _, steps := chainsToDelete(database, disks)
		w.must(log.follows(steps))
		m.criticalPath = slow
	}
	return destroy
}

// earlyDelete is a component that can lose its second volume, which must go before the update of its list of mounts.
func earlyDelete(volumes int, takes time.Duration) string {
	return fmt.Sprintf(`  volumes:
    type: platc:Command
    forEach: {volume: %s}
    deleteEarly: true
    properties: {create: "true", delete: %s}
  mounts:
    type: platc:Command
    dependsOn: [volumes]
    properties: {create: "true", update: %s, environment: {VOLUMES: "%d"}}
`, keys(volumes), work("volume", takes), work("mounts", 0), volumes)
}

func stopVM(ctx context.Context, w *workspace) command {
	const otherDelete = 8 * time.Second
	vm := func(disks int) string {
		return fmt.Sprintf(`  disks:
    type: platc:Command
    forEach: {disk: %s}
    deleteEarly: true
    properties: {create: "true", delete: %s}
  power:
    type: platc:Command
    dependsOn: [disks]
    properties: {create: "true", update: %s, environment: {STATE: running}}
    during: [{delete: [disks], set: {environment.STATE: stopped}}]
`, keys(disks), work("disk", time.Second), work("$STATE", 0))
	}
	w.write("work", workScript)
	w.stack(vm(2), earlyDelete(2, otherDelete))
	w.run(ctx, w.change("apply", counts{created: 6}))
	w.stack(vm(1), earlyDelete(1, otherDelete))
	apply := w.logged(w.change("apply", counts{updated: 1, deleted: 2}), otherDelete, []string{"stopped", "disk", "running"}, []string{"volume", "mounts"})
	checkOrder := apply.inspect
	apply.inspect = func(m *measurement) {
		checkOrder(m)
		log := w.workLog()
		m.outage = log["running"].ended - log["stopped"].began
	}
	return apply
}

var slowCreate = fmt.Sprintf("  database: {type: platc:Command, properties: {create: %s}}\n", work("database", slow))

func besideEarly(ctx context.Context, w *workspace) command {
	w.write("work", workScript)
	w.stack(earlyDelete(2, slow))
	w.run(ctx, w.change("apply", counts{created: 3}))
	w.stack(earlyDelete(1, slow), slowCreate)
	return w.logged(w.change("apply", counts{created: 1, updated: 1, deleted: 1}), slow, []string{"database"}, []string{"volume", "mounts"})
}

func besideLate(_ context.Context, w *workspace) command {
	w.write("work", workScript)
	created := 3
	if w.tool == tofu {
		// It has no `late`, so the update is a resource of its own.
		created++
		var hcl strings.Builder
		for _, r := range []struct {
			name, after string
			takes       time.Duration
		}{{"database", "", slow}, {"account", "", 0}, {"role", "terraform_data.account", 0}, {"annotation", "terraform_data.role", slow}} {
			fmt.Fprintf(&hcl, "resource \"terraform_data\" %q {\n  depends_on = [%s]\n%s}\n", r.name, r.after, provisioner("create", work(r.name, r.takes)))
		}
		w.write("main.tf", hcl.String())
	} else {
		w.stack(slowCreate, fmt.Sprintf(`  account:
    type: platc:Command
    late: [environment.ROLE]
    properties: {create: %s, update: %s, environment: {ROLE: "role${resources.role.stdout}"}}
  role:
    type: platc:Command
    properties: {create: %s, environment: {ACCOUNT: "${resources.account.stdout}"}}
`, work("account", 0), work("annotation", slow), work("role", 0)))
	}
	return w.logged(w.change("apply", counts{created: created}), slow, []string{"database"}, []string{"account", "role", "annotation"})
}
