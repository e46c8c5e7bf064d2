package engine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/internal/testing/testbed"
)

// The ways to reach an engine.
const (
	embedded = "embedded"
	own      = "own-cli"
	stock    = "stock-cli"
)

type fixture struct {
	Stack
	tb     testing.TB
	engine *Engine
	root   string
}

func newFixture(tb testing.TB, way string) *fixture {
	tb.Helper()
	options := Options{Root: filepath.Join(tb.TempDir(), "plät 100% #1")}
	check(tb, os.Mkdir(options.Root, 0o700))
	if way == stock {
		options.CLI = testbed.Program(tb, "pulumi")
	}
	e := New(options)
	tb.Cleanup(e.Close)
	e.viaCLI = way != embedded
	stack, err := e.Open(tb.Context(), Location{Project: "shop", Stack: "dev"})
	check(tb, err)
	return &fixture{stack, tb, e, options.Root}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func mentions(tb testing.TB, err error, want string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		tb.Errorf("got the error %v, want one with %q", err, want)
	}
}

type thing struct{ pulumi.CustomResourceState }

// declare registers a resource of the fake provider.
func declare(ctx *pulumi.Context, name string, inputs pulumi.Map, options ...pulumi.ResourceOption) *thing {
	var made thing
	if err := ctx.RegisterResource("fake:index:Thing", name, inputs, &made, options...); err != nil {
		panic(err)
	}
	return &made
}

// things is a program of resources with no inputs, each after the one before.
func things(names ...string) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		var after []pulumi.Resource
		for _, name := range names {
			after = []pulumi.Resource{declare(ctx, name, nil, pulumi.DependsOn(after))}
		}
		return nil
	}
}

func with(name, value string) pulumi.Map { return pulumi.Map{name: pulumi.String(value)} }

func (f *fixture) apply(from *deploy.Snapshot, program pulumi.RunFunc) *deploy.Snapshot {
	f.tb.Helper()
	left, err := f.Update(f.tb.Context(), Run{Snapshot: from, Program: program})
	check(f.tb, err)
	return left
}

// holds checks the stored state, and that the update said the same.
func (f *fixture) holds(left *deploy.Snapshot, want string) {
	f.tb.Helper()
	stored, err := f.Load(f.tb.Context())
	check(f.tb, err)
	check(f.tb, stored.VerifyIntegrity())
	equal(f.tb, "stored", summary(stored), want)
	equal(f.tb, "returned", summary(left), want)
}

// files gives all that is stored as one text.
func (f *fixture) files() string {
	var all strings.Builder
	check(f.tb, filepath.WalkDir(f.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.Contains(filepath.ToSlash(path), ".platc/state/") {
			return err
		}
		content, err := os.ReadFile(path)
		fmt.Fprintf(&all, "%s\n%s\n", entry.Name(), content)
		return err
	}))
	return all.String()
}

func (f *fixture) write(name, content string) {
	if err := os.WriteFile(filepath.Join(f.root, name), []byte(content), 0o600); err != nil {
		f.tb.Error(err)
	}
}

// onceReached calls then when the fake provider is at a gate.
func (f *fixture) onceReached(gate string, then func()) {
	go func() {
		for !exists(filepath.Join(f.root, gate+".reached")) {
			if f.tb.Context().Err() != nil {
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
		then()
	}()
}

func declared(urn resource.URN) bool {
	return urn.Type() != resource.RootStackType && !providers.IsProviderType(urn.Type())
}

func summary(snapshot *deploy.Snapshot) string {
	if snapshot == nil {
		return "no snapshot"
	}
	var names []string
	for _, res := range snapshot.Resources {
		if declared(res.URN) {
			names = append(names, res.URN.Name())
		}
	}
	for _, op := range snapshot.PendingOperations {
		names = append(names, fmt.Sprintf("%s(%s)", op.Resource.URN.Name(), op.Type))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func find(tb testing.TB, snapshot *deploy.Snapshot, name string) *pkgresource.State {
	tb.Helper()
	i := slices.IndexFunc(snapshot.Resources, func(res *pkgresource.State) bool { return res.URN.Name() == name })
	if i < 0 {
		tb.Fatalf("no %s among %s", name, summary(snapshot))
	}
	return snapshot.Resources[i]
}

// record keeps a run's steps by "op name".
type record struct {
	mu      sync.Mutex
	started []string
	steps   map[string]Step
	errs    map[string]error
}

func (r *record) watch(run Run) Run {
	r.steps, r.errs = map[string]Step{}, map[string]error{}
	note := func(step Step, f func(label string)) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if declared(step.URN) {
			f(fmt.Sprintf("%s %s", step.Op, step.URN.Name()))
		}
	}
	run.Started = func(step Step) { note(step, func(label string) { r.started = append(r.started, label) }) }
	finished := run.Finished
	run.Finished = func(step Step, err error) {
		note(step, func(label string) { r.steps[label], r.errs[label] = step, err })
		if finished != nil {
			finished(step, err)
		}
	}
	return run
}

func (r *record) finished() string {
	var labels []string
	for label := range r.steps {
		labels = append(labels, label)
	}
	slices.Sort(labels)
	return strings.Join(labels, ", ")
}
