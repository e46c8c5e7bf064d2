// Command bench times whole commands of platc, stock Pulumi, OpenTofu and Terragrunt side by side,
// and prints Markdown tables. It fails if a target is missed. docs/performance.md describes the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/platc/platc/internal/testing/testbed"
)

type options struct {
	cases, tools []string
	runs         int
	platc, keep  string
}

func main() {
	var o options
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
		for _, c := range g.cases {
			names = append(names, c.name)
		}
	}
	listFlag(&o.cases, "cases", names)
	listFlag(&o.tools, "tools", []string{platc, pulumi, tofu, terragrunt})
	flag.IntVar(&o.runs, "runs", 5, "take the median of this many runs, or of fewer once they have taken 10 s")
	flag.StringVar(&o.platc, "platc", "", "time this `executable` (default: build the checkout)")
	flag.StringVar(&o.keep, "keep", "", "work in this `folder` and leave the workloads there, for profiling")
	if flag.Parse(); flag.NArg() > 0 || o.runs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := testbed.Run(func(t testbed.T) { run(ctx, t, o) })
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func listFlag(chosen *[]string, name string, all []string) {
	*chosen = all
	flag.Func(name, "run only some of "+strings.Join(all, ","), func(text string) error {
		*chosen = strings.Split(text, ",")
		for _, item := range *chosen {
			if !slices.Contains(all, item) {
				return fmt.Errorf("there is no %q", item)
			}
		}
		return nil
	})
}

func run(ctx context.Context, t testbed.T, o options) {
	b := &bench{t: t, dir: o.keep, programs: map[string]string{platc: o.platc}}
	var err error
	if b.dir == "" {
		b.dir, err = os.MkdirTemp("", "platc-bench-")
		b.must(err)
		t.Cleanup(func() { _ = os.RemoveAll(b.dir) })
	}
	b.dir, err = filepath.Abs(b.dir)
	b.must(err)
	for _, tool := range o.tools {
		if tool != platc {
			b.programs[tool] = testbed.Program(t, tool)
		}
	}
	if o.platc == "" {
		b.programs[platc] = filepath.Join(b.dir, "platc")
		build := exec.CommandContext(ctx, "go", "build", "-o", b.programs[platc], "github.com/platc/platc/cmd/platc")
		build.Stderr = os.Stderr
		b.must(build.Run())
	}
	b.programs[platc], err = filepath.Abs(b.programs[platc])
	b.must(err)

	found := results{}
	for _, g := range groups {
		for _, c := range g.cases {
			for _, tool := range c.tools {
				if (slices.Contains(o.cases, g.name) || slices.Contains(o.cases, c.name)) && slices.Contains(o.tools, tool) {
					m := b.median(ctx, c, tool, o.runs)
					fmt.Fprintf(os.Stderr, "%s, %s: %s, %s of CPU, %s\n", c.name, tool, wall.of(m), cpu.of(m), memory.of(m))
					found[subject{c.name, tool}] = m
				}
			}
		}
	}
	found.write(os.Stdout)
	if missed := found.judge(os.Stdout); missed > 0 {
		t.Fatalf("targets missed: %d", missed)
	}
}
