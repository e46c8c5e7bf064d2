// Command up starts testbed services for use by hand, and prints the shell
// variables that point the examples at them.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/platc/platc/internal/testing/testbed"
)

const usage = `usage: testbed/up [aws] [kubernetes] [s3] [postgres]

Starts those services on loopback, or all four, and prints the variables to
paste into another shell. Ctrl-C stops them and removes their data.`

// Each service starts and returns the variables that lead to it.
var services = map[string]func(testbed.T) []string{
	"aws": func(t testbed.T) []string {
		_, env := testbed.AWS(t)
		return env
	},
	"kubernetes": func(t testbed.T) []string {
		return []string{"KUBECONFIG=" + testbed.Kubernetes(t)}
	},
	"s3": func(t testbed.T) []string {
		url, env := testbed.S3(t)
		return append(env, "TESTBED_S3="+url)
	},
	"postgres": func(t testbed.T) []string {
		return []string{"TESTBED_POSTGRES=" + testbed.Postgres(t)}
	},
}

func main() {
	names := os.Args[1:]
	if len(names) == 0 {
		names = []string{"aws", "kubernetes", "s3", "postgres"}
	}
	if slices.ContainsFunc(names, func(name string) bool { return services[name] == nil }) {
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	if err := testbed.Run(func(t testbed.T) { up(t, names) }); err != nil {
		fmt.Fprintln(os.Stderr, "testbed/up:", err)
		os.Exit(1)
	}
}

func up(t testbed.T, names []string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	env := testbed.Env()
	for _, name := range names {
		fmt.Fprintln(os.Stderr, "# starting", name)
		env = append(env, services[name](t)...)
		if ctx.Err() != nil {
			return
		}
	}
	slices.Sort(env)
	for _, variable := range slices.Compact(env) {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Printf("export %s=%s\n", name, quote(value))
	}
	fmt.Printf("export PATH=%s:\"$PATH\"\n", quote(testbed.BinDir(t)))
	fmt.Fprintln(os.Stderr, "# Ready. Paste the lines above into another shell. Ctrl-C stops the services.")
	<-ctx.Done()
}

func quote(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
