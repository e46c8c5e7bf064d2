package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func TestRuns(t *testing.T) {
	cases := []struct {
		name string
		test func(*testing.T, *fixture)
	}{
		{"lifecycle", testLifecycle},
		{"preview", testPreview},
		{"refresh", testRefresh},
		{"halt and targets", testHaltAndTargets},
		{"errors", testErrors},
		{"failure", testFailure},
		{"permit", testPermit},
		{"cancel", testCancel},
		{"kill", testKill},
		{"a provider dies", testProviderDies},
		{"doubts", testDoubtsOutlastARun},
		{"settle", testSettle},
		{"component", testComponent},
		{"command", testCommand},
		{"spent journal", testSpentJournal},
	}
	for _, way := range []string{embedded, own, stock} {
		for _, c := range cases {
			t.Run(way+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				c.test(t, newFixture(t, way))
			})
		}
	}
}

const canary = "canary-5f1d"

func secretThing(ctx *pulumi.Context) error {
	declare(ctx, "a", pulumi.Map{"value": pulumi.ToSecret(canary)})
	return nil
}

func testLifecycle(t *testing.T, f *fixture) {
	var seen record
	first, err := f.Update(t.Context(), seen.watch(Run{Program: func(ctx *pulumi.Context) error {
		return errors.Join(secretThing(ctx), chains(10)(ctx))
	}}))
	check(t, err)
	equal(t, "steps started", len(seen.started), 11)
	equal(t, "steps finished", len(seen.steps), 11)
	equal(t, "the id of a finished step", seen.steps["create a"].New.ID, find(t, first, "a").ID)

	loaded, err := f.Load(t.Context())
	check(t, err)
	equal(t, "the secret", find(t, loaded, "a").Outputs["value"].SecretValue().Element.StringValue(), canary)
	blind, err := f.Inspect(t.Context())
	check(t, err)
	equal(t, "the blinded secret", find(t, blind, "a").Outputs["value"].SecretValue().Element.StringValue(), "[secret]")
	mentions(t, f.Save(t.Context(), blind), "blinded")
	for _, res := range loaded.Resources {
		equal(t, "source positions", res.SourcePosition+fmt.Sprint(res.StackTrace), "[]")
	}
	equal(t, "the secret is stored in plain", strings.Contains(f.files(), canary), false)
	if f.Embedded() {
		equal(t, "a Go file is named in the state", strings.Contains(f.files(), ".go#"), false)
	}
	refs, err := f.engine.List(t.Context(), "", "")
	check(t, err)
	equal(t, "stacks", len(refs), 1)

	f.holds(f.apply(loaded, nil), "")
	equal(t, "the snapshot passed in", summary(loaded), summary(first))
}

func testPreview(t *testing.T, f *fixture) {
	program := func(version string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			declare(ctx, "kept", nil)
			declare(ctx, "edited", pulumi.Map{"value": pulumi.ToSecret(canary + version)})
			swapped := declare(ctx, "swapped", with("key", version))
			declare(ctx, "only-"+version, pulumi.Map{"value": swapped.ID()}, pulumi.Protect(true))
			return nil
		}
	}
	var seen record
	check(t, f.Preview(t.Context(), seen.watch(Run{Program: things("a")})))
	equal(t, "steps", seen.finished(), "create a")
	equal(t, "a stack was created", strings.Contains(f.files(), "dev.json"), false)

	base := f.apply(nil, program("1"))
	before := f.files()
	mentions(t, f.Preview(t.Context(), seen.watch(Run{Snapshot: base, Program: program("2")})), "protected")
	mentions(t, seen.errs["delete only-1"], "protected")

	find(t, base, "only-1").Protect = false
	check(t, f.Preview(t.Context(), seen.watch(Run{Snapshot: base, Program: program("2")})))
	equal(t, "steps", seen.finished(),
		"create only-2, create-replacement swapped, delete only-1, delete-replaced swapped, replace swapped, same kept, update edited")
	equal(t, "started", len(seen.started), 0)
	edited, swapped := seen.steps["update edited"], seen.steps["replace swapped"]
	equal(t, "differences", fmt.Sprint(edited.Changed, edited.Replaces, swapped.Changed, swapped.Replaces), "[value] [] [key] [key]")
	equal(t, "inputs are checked ones", edited.New.Inputs["checked"].BoolValue(), true)
	equal(t, "unknown", seen.steps["create only-2"].New.Inputs["value"].IsComputed(), true)
	equal(t, "old dependencies", len(seen.steps["delete only-1"].Old.Dependencies), 1)
	want := "[secret]"
	if f.Embedded() {
		want = canary + "2"
	}
	equal(t, "the secret", edited.New.Inputs["value"].SecretValue().Element.StringValue(), want)
	equal(t, "the state changed", f.files() != before, false)
	equal(t, "the snapshot passed in changed", find(t, base, "swapped").Delete, false)
}

func testRefresh(t *testing.T, f *fixture) {
	base := f.apply(nil, func(ctx *pulumi.Context) error {
		declare(ctx, "gone", with("file", "gone.txt"))
		declare(ctx, "drifted", with("file", "drifted.txt"))
		return secretThing(ctx)
	})
	f.write("drifted.txt", "now")
	before := f.files()
	var seen record
	fresh, err := f.Refresh(t.Context(), seen.watch(Run{Snapshot: base}))
	check(t, err)
	equal(t, "refreshed", summary(fresh), "a drifted")
	equal(t, "steps", seen.finished(), "refresh a, refresh drifted, refresh gone")
	equal(t, "content", find(t, fresh, "drifted").Outputs["content"].StringValue(), "now")
	equal(t, "the secret", find(t, fresh, "a").Inputs["value"].SecretValue().Element.StringValue(), canary)
	equal(t, "the state changed", f.files() != before, false)
	equal(t, "the snapshot passed in", summary(base), "a drifted gone")
}

func testHaltAndTargets(t *testing.T, f *fixture) {
	left := f.apply(nil, things("a", "b"))
	left = f.apply(left, func(ctx *pulumi.Context) error {
		declare(ctx, "c", nil)
		return fmt.Errorf("phase done: %w", ErrHalt)
	})
	f.holds(left, "a b c")
	if f.Embedded() {
		equal(t, "history has a failure", strings.Contains(f.files(), `"failed"`), false)
	}
	left, err := f.Update(t.Context(), Run{Snapshot: left, Targets: []resource.URN{}})
	check(t, err)
	f.holds(left, "a b c")
	left, err = f.Update(t.Context(), Run{Snapshot: left, Targets: []resource.URN{find(t, left, "b").URN}})
	check(t, err)
	f.holds(left, "a c")
}

func testErrors(t *testing.T, f *fixture) {
	base := f.apply(nil, things("a"))
	left, err := f.Update(t.Context(), Run{Snapshot: base, Program: func(*pulumi.Context) error {
		return &os.PathError{Op: "read", Path: "spec", Err: os.ErrNotExist}
	}})
	if _, ok := errors.AsType[*os.PathError](err); !ok || err.Error() != "read spec: file does not exist" {
		t.Errorf("got %v, want only the program's error", err)
	}
	f.holds(left, "a")

	_, err = f.Update(t.Context(), Run{Snapshot: base, Program: func(ctx *pulumi.Context) error {
		declare(ctx, "b", with("invalid", "out of range"))
		return ErrHalt
	}})
	mentions(t, err, "out of range")
	mentions(t, f.Preview(t.Context(), Run{Program: func(*pulumi.Context) error { panic("a bug") }}), "a bug")

	err = f.Preview(t.Context(), Run{Program: func(ctx *pulumi.Context) error {
		return ctx.RegisterResource("absent:index:Thing", "c", nil, &thing{}, pulumi.Version("1.2.3"))
	}})
	mentions(t, err, "pulumi-resource-absent")
	if f.Embedded() {
		mentions(t, err, "pulumi plugin install resource absent 1.2.3")
	}
}

func testFailure(t *testing.T, f *fixture) {
	var seen record
	f.onceReached("slow", func() { f.write("bad.open", "") })
	left, err := f.Update(t.Context(), seen.watch(Run{
		Program: func(ctx *pulumi.Context) error {
			slow := declare(ctx, "slow", with("gate", "slow"))
			bad := declare(ctx, "bad", pulumi.Map{"gate": pulumi.String("bad"), "fail": pulumi.String("quota is 100% used")})
			declare(ctx, "later", nil, pulumi.DependsOn([]pulumi.Resource{slow, bad}))
			return nil
		},
		Finished: func(_ Step, err error) {
			if err != nil {
				f.write("slow.open", "")
			}
		},
	}))
	equal(t, "the run's error", fmt.Sprint(err), "create bad: quota is 100% used")
	equal(t, "the step's error", fmt.Sprint(seen.errs["create bad"]), "quota is 100% used")
	equal(t, "a storage error", StorageError(err) != nil, false)
	f.holds(left, "slow")

	left, err = f.Update(t.Context(), seen.watch(Run{Snapshot: left, Program: func(ctx *pulumi.Context) error {
		declare(ctx, "half", pulumi.Map{"partial": pulumi.String("never got ready"), "value": pulumi.ToSecret(canary)})
		return nil
	}}))
	mentions(t, err, "never got ready")
	mentions(t, seen.errs["create half"], "never got ready")
	f.holds(left, "half slow")
	if f.Embedded() {
		equal(t, "the secret that the provider quoted is stored in plain", strings.Contains(f.files(), canary), false)
	}
}

func testPermit(t *testing.T, f *fixture) {
	unreviewed := errors.New("not in the plan")
	var seen record
	left, err := f.Update(t.Context(), seen.watch(Run{
		Program: func(ctx *pulumi.Context) error {
			first := declare(ctx, "a", nil)
			declare(ctx, "b", with("gate", "b"), pulumi.DependsOn([]pulumi.Resource{first}))
			return nil
		},
		Permit: func(step Step) error {
			if step.URN.Name() == "b" {
				return unreviewed
			}
			return nil
		},
	}))
	equal(t, "the error wraps Permit's", errors.Is(err, unreviewed), true)
	f.holds(left, "a")
	if f.Embedded() {
		equal(t, "the error", fmt.Sprint(err), "not in the plan")
		equal(t, "started", fmt.Sprint(seen.started), "[create a]")
		equal(t, "the provider was called", exists(filepath.Join(f.root, "b.reached")), false)
	}
}

func gated(ctx *pulumi.Context) error {
	running := declare(ctx, "running", with("gate", "running"))
	declare(ctx, "later", nil, pulumi.DependsOn([]pulumi.Resource{running}))
	return nil
}

func testCancel(t *testing.T, f *fixture) {
	base := f.apply(nil, things("a", "b", "c"))
	ctx, cancel := context.WithCancel(t.Context())
	want := "a b c" // The CLI has providers abort.
	f.onceReached("running", cancel)
	if f.Embedded() {
		want = "a b c running"
		context.AfterFunc(ctx, func() { f.write("running.open", "") })
	}
	left, err := f.Update(ctx, Run{Snapshot: base, Program: gated})
	equal(t, "canceled", errors.Is(err, context.Canceled), true)
	f.holds(left, want)
	if !f.Embedded() {
		return
	}

	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	left, err = f.Update(ctx, Run{Snapshot: base, Started: func(step Step) {
		if step.Op == deploy.OpDelete {
			cancel()
		}
	}})
	equal(t, "canceled between waves of deletes", errors.Is(err, context.Canceled), true)
	f.holds(left, "a b")
}

func testKill(t *testing.T, f *fixture) {
	kill := make(chan struct{})
	f.onceReached("running", func() { close(kill) })
	var seen record
	left, err := f.Update(t.Context(), seen.watch(Run{Program: gated, Kill: kill}))
	equal(t, "killed", errors.Is(err, ErrKilled), true)
	equal(t, "the step's error", seen.errs["create running"], ErrKilled)
	f.holds(left, "running(creating)")
	owners, err := f.Owners(t.Context())
	check(t, err)
	equal(t, "locks", len(owners), 0)

	equal(t, "the plugin outlived the run", alive(t, f.gatedPlugin()), false)
	f.holds(f.apply(left, things("a")), "a running(creating)")
}

func testProviderDies(t *testing.T, f *fixture) {
	left, err := f.Update(t.Context(), Run{Program: func(ctx *pulumi.Context) error {
		declare(ctx, "lost", pulumi.Map{"die": pulumi.Bool(true)})
		return nil
	}})
	mentions(t, err, "may or may not have happened")
	f.holds(left, "lost(creating)")
}

func testDoubtsOutlastARun(t *testing.T, f *fixture) {
	base := f.apply(nil, things("a", "b"))
	for _, name := range []string{"a", "b"} {
		base.PendingOperations = append(base.PendingOperations, pkgresource.NewOperation(find(t, base, name), pkgresource.OperationTypeDeleting))
	}
	f.holds(f.apply(base, things("a")), "a a(deleting)")
}

func testSettle(t *testing.T, f *fixture) {
	left, err := f.Update(t.Context(), Run{Program: things("a", "b"), Settle: func(s *deploy.Snapshot, err error) {
		check(t, err)
		s.Resources = slices.DeleteFunc(s.Resources, func(res *pkgresource.State) bool { return res.URN.Name() == "b" })
	}})
	check(t, err)
	f.holds(left, "a")

	left, err = f.Update(t.Context(), Run{Snapshot: left, Program: things("a", "c"), Settle: func(s *deploy.Snapshot, _ error) {
		slices.Reverse(s.Resources)
	}})
	mentions(t, err, "without platc's closing edits")
	equal(t, "a storage error", StorageError(err) != nil, true)
	f.holds(left, "a c")

	before := f.files()
	slices.Reverse(left.Resources)
	_, err = f.Update(t.Context(), Run{Snapshot: left})
	mentions(t, err, "inconsistent")
	mentions(t, f.Save(t.Context(), left), "inconsistent")
	equal(t, "the state changed", f.files() != before, false)
}

func testComponent(t *testing.T, f *fixture) {
	var seen record
	left, err := f.Update(t.Context(), seen.watch(Run{Program: func(ctx *pulumi.Context) error {
		err := ctx.RegisterResourceTransform(func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
			if args.Custom && args.Name == "group-child" {
				args.Props["length"] = pulumi.Int(5)
			}
			return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
		})
		return errors.Join(err, ctx.RegisterRemoteComponentResource("fake:index:Group", "group", pulumi.Map{"length": pulumi.Int(9)}, &pulumi.ResourceState{}))
	}}))
	check(t, err)
	equal(t, "steps", seen.finished(), "create group, create group-child")
	equal(t, "the patched length", len(find(t, left, "group-child").Outputs["result"].StringValue()), 5)
}
