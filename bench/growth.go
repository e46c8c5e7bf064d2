package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"
)

// growthLimit ends a run whose cost has turned quadratic, which could take an hour.
const growthLimit = time.Minute

// growthCases come in pairs of sizes. The smaller is large enough that start-up does not hide how the cost grows.
func growthCases() (cases []benchCase) {
	// OpenTofu sits out the large sizes that it takes minutes to set up, since the limit is on the timed command alone.
	own, both := []string{platc}, []string{platc, tofu}
	for _, pair := range []struct {
		name, title  string
		size         int
		small, large []string
		prepare      func(size int) preparation
	}{
		{"serial", "Destroy %s `serial` instances", 500, own, own, destroySerial},
		{"chain", "Destroy a chain of %s", 500, both, own, destroyChain},
		{"shrink", "Shrink a `forEach` of %s to half", 500, both, own, shrink},
		{"replace", "Replace %s instances, deleting first", 500, both, own, replaceAll},
		{"pairs", "Create two `forEach` of %s, with `dependsOn`", 100, both, both, createPairs},
	} {
		for i, size := range []int{pair.size, 10 * pair.size} {
			cases = append(cases, benchCase{
				name: fmt.Sprint(pair.name, "-", size), title: fmt.Sprintf(pair.title, withComma(size)), tools: [][]string{pair.small, pair.large}[i],
				prepare: func(ctx context.Context, w *workspace) command {
					timed := pair.prepare(size)(ctx, w)
					timed.limit = growthLimit
					return timed
				},
			})
		}
	}
	return cases
}

func withComma(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%d,%03d", n/1000, n%1000)
}

// keys is a list of n strings, in YAML and in HCL.
func keys(n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(`"k%d"`, i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// spec writes whichever of the two the tool reads.
func (w *workspace) spec(yaml, hcl string) {
	if w.tool == tofu {
		w.write("main.tf", hcl)
	} else {
		w.stack(yaml)
	}
}

func yamlInstances(name string, n int, more string) string {
	return fmt.Sprintf("  %s: {type: platc:Random, forEach: {n: %s}, %s}\n", name, keys(n), more)
}

func hclInstances(name string, n int, more string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n  for_each = toset(%s)\n  %s\n}\n", name, keys(n), more)
}

func destroySerial(n int) preparation {
	return func(ctx context.Context, w *workspace) command {
		w.stack(yamlInstances("nodes", n, "serial: true"))
		w.run(ctx, w.change("apply", counts{created: n}))
		return w.change("destroy", counts{deleted: n})
	}
}

func destroyChain(n int) preparation {
	return func(ctx context.Context, w *workspace) command {
		yaml, hcl := []string{"  r0: {type: platc:Random}\n"}, []string{"resource \"terraform_data\" \"r0\" {}\n"}
		for i := 1; i < n; i++ {
			yaml = append(yaml, fmt.Sprintf("  r%d: {type: platc:Random, properties: {triggers: [\"${resources.r%d.result}\"]}}\n", i, i-1))
			hcl = append(hcl, fmt.Sprintf("resource \"terraform_data\" \"r%d\" {\n  triggers_replace = [terraform_data.r%d.id]\n}\n", i, i-1))
		}
		w.spec(strings.Join(yaml, ""), strings.Join(hcl, ""))
		w.run(ctx, w.change("apply", counts{created: n}))
		return w.change("destroy", counts{deleted: n})
	}
}

// shrink has a dependent that stays, and so loses its edges to the instances that go.
func shrink(n int) preparation {
	return func(ctx context.Context, w *workspace) command {
		write := func(n int) {
			w.spec(yamlInstances("nodes", n, "")+yamlInstances("pool", 1, "dependsOn: [nodes]"),
				hclInstances("nodes", n, "")+hclInstances("pool", 1, "depends_on = [terraform_data.nodes]"))
		}
		write(n)
		w.run(ctx, w.change("apply", counts{created: n + 1}))
		write(n / 2)
		return w.change("apply", counts{deleted: n / 2})
	}
}

func replaceAll(n int) preparation {
	return func(ctx context.Context, w *workspace) command {
		write := func(version string) {
			w.spec(yamlInstances("nodes", n, "deleteBeforeReplace: true, properties: {triggers: ["+version+"]}"),
				hclInstances("nodes", n, "triggers_replace = ["+version+"]"))
		}
		write("1")
		w.run(ctx, w.change("apply", counts{created: n}))
		write("2")
		return w.change("apply", counts{replaced: n})
	}
}

func createPairs(n int) preparation {
	return func(_ context.Context, w *workspace) command {
		w.spec(yamlInstances("disks", n, "")+yamlInstances("nodes", n, "dependsOn: [disks]"),
			hclInstances("disks", n, "")+hclInstances("nodes", n, "depends_on = [terraform_data.disks]"))
		apply := w.change("apply", counts{created: 2 * n})
		apply.inspect = func(m *measurement) { m.stateBytes = w.stateBytes() }
		return apply
	}
}

// stateBytes is the size of the stack's current state, without its backups.
func (w *workspace) stateBytes() (size int) {
	w.must(filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, err error) error {
		name, _ := filepath.Rel(w.dir, path)
		if name == "terraform.tfstate" || strings.HasSuffix(filepath.ToSlash(name), "/stacks/user0/dev.json") {
			size += len(w.read(name))
		}
		return err
	}))
	if size == 0 {
		w.t.Fatalf("%s left no state in %s", w.tool, w.dir)
	}
	return size
}
