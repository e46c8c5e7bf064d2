package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/internal/model/value"
)

// beside gives another stack of the same engine.
func (f *fixture) beside(project string) *fixture {
	stack, err := f.engine.Open(f.tb.Context(), Location{Project: project, Stack: "dev"})
	check(f.tb, err)
	return &fixture{stack, f.tb, f.engine, f.root}
}

// noted gives the lines that the fake provider has written to a file.
func (f *fixture) noted(file string) []string {
	content, _ := os.ReadFile(filepath.Join(f.root, file))
	return strings.Fields(string(content))
}

func (f *fixture) hasStarted(want int) {
	f.tb.Helper()
	equal(f.tb, "starts", len(f.noted("starts")), want)
}

// pid is that of the nth provider to start, from 0.
func (f *fixture) pid(n int) int {
	pid, err := strconv.Atoi(f.noted("starts")[n])
	check(f.tb, err)
	return pid
}

// meanwhile starts an update, returns when that is at a gate, and gives a function that waits for its end.
func (f *fixture) meanwhile(ctx context.Context, gate string, run Run) func() (*deploy.Snapshot, error) {
	result := sync.OnceValues(func() (*deploy.Snapshot, error) { return f.Update(ctx, run) })
	go result() //nolint:errcheck // The caller gets it.
	eventually(f.tb, "the gate "+gate+" is reached", func() bool { return exists(filepath.Join(f.root, gate+".reached")) })
	return result
}

type fakeProvider struct{ pulumi.ProviderResourceState }

// ofProvider is a program of one resource, whose provider is of this package and has this config.
func ofProvider(pkg string, config pulumi.Map, name string, inputs pulumi.Map, options ...pulumi.ResourceOption) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		var provider fakeProvider
		if err := ctx.RegisterResource("pulumi:providers:"+pkg, "provider", config, &provider); err != nil {
			return err
		}
		return ctx.RegisterResource(pkg+":index:Thing", name, inputs, &thing{}, append(options, pulumi.Provider(&provider))...)
	}
}

func loggedIn(login, name string) pulumi.RunFunc {
	return ofProvider("fake", with("login", login), name, nil)
}

func one(name string, inputs pulumi.Map) pulumi.RunFunc { return ofProvider("fake", nil, name, inputs) }

func TestPoolServesAllRunsWithOneProcess(t *testing.T) {
	f := newFixture(t, embedded)
	var all sync.WaitGroup
	for i := range 5 {
		other := f.beside(fmt.Sprint("user", i))
		all.Go(func() {
			err := other.Preview(t.Context(), Run{Program: things("a")})
			_, applyErr := other.Update(t.Context(), Run{Program: things("a")})
			_, refreshErr := other.Refresh(t.Context(), Run{})
			_, destroyErr := other.Update(t.Context(), Run{})
			if err := errors.Join(err, applyErr, refreshErr, destroyErr); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	_, err := f.Update(t.Context(), Run{Program: one("a", with("fail", "refused"))})
	mentions(t, err, "refused")
	f.apply(nil, things("a"))
	f.hasStarted(1)

	equal(t, "it runs until the engine closes", alive(t, f.pid(0)), true)
	f.engine.Close()
	equal(t, "it runs afterwards", alive(t, f.pid(0)), false)
}

func TestPoolKeepsLoginsApart(t *testing.T) {
	f := newFixture(t, embedded)
	for i, login := range []string{"ann", "bob", "ann", "bob"} {
		f.beside(fmt.Sprint("config", i)).apply(nil, loggedIn(login, "a"))
	}
	f.hasStarted(2)
	for i, login := range []string{"cy", "di", "cy"} {
		_, err := f.beside(fmt.Sprint("credentials", i)).Update(t.Context(), Run{
			Program: loggedIn("ann", "a"),
			Credentials: func(resource.URN) (value.Value, error) {
				return value.Null().With(value.Path{{Key: "login"}}, value.String(login)), nil
			},
		})
		check(t, err)
	}
	f.hasStarted(4)
	equal(t, "who created", strings.Join(f.noted("a.login"), " "), "ann bob ann bob cy di cy")
}

func TestPoolSeesALoginChange(t *testing.T) {
	f := newFixture(t, embedded)
	t.Setenv("FAKE_CREDENTIALS", filepath.Join(f.root, "by-variable"))
	plan := func(starts int) {
		t.Helper()
		check(t, f.Preview(t.Context(), Run{Program: loggedIn("by-setting", "a")}))
		f.hasStarted(starts)
	}
	plan(1)
	f.write("by-setting", "first")
	plan(2)
	f.write("by-setting", "first")
	plan(2)
	f.write("by-variable", "second")
	plan(3)
	t.Setenv("FAKE_PROFILE", "other")
	plan(4)

	later := time.Now().Add(shelfLife + time.Second)
	f.engine.pool.now = func() time.Time { return later }
	plan(5)
	eventually(t, "the old one is gone", func() bool { return !alive(t, f.pid(3)) })
}

func TestPoolRestartsAProviderWhoseServerChanged(t *testing.T) {
	f := newFixture(t, embedded)
	program := func(version string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			server := declare(ctx, "server", with("value", version))
			var provider fakeProvider
			err := ctx.RegisterResource("pulumi:providers:fake", "database", with("login", "ann"), &provider, pulumi.DependsOn([]pulumi.Resource{server}))
			declare(ctx, "role", nil, pulumi.Provider(&provider))
			return err
		}
	}
	f.apply(nil, program("16"))
	f.apply(nil, program("16"))
	f.hasStarted(2)
	f.apply(nil, program("17"))
	f.hasStarted(3)
}

func TestPoolClosesTheLeastRecentlyUsed(t *testing.T) {
	f := newFixture(t, embedded)
	f.engine.pool.size = 2
	for _, login := range []string{"ann", "bob", "ann", "cy", "ann"} {
		check(t, f.Preview(t.Context(), Run{Program: loggedIn(login, "a")}))
	}
	f.hasStarted(3)
	equal(t, "alive", [3]bool{alive(t, f.pid(0)), alive(t, f.pid(1)), alive(t, f.pid(2))}, [3]bool{true, false, true})
}

func TestPoolClosesNoneThatIsInUse(t *testing.T) {
	f := newFixture(t, embedded)
	f.engine.pool.size = 1
	busy := f.meanwhile(t.Context(), "g", Run{Program: one("a", with("gate", "g"))})
	f.beside("other").apply(nil, loggedIn("bob", "b"))
	f.write("g.open", "")
	left, err := busy()
	check(t, err)
	f.holds(left, "a")
	f.hasStarted(2)
}

func TestPoolReplacesAProviderThatDied(t *testing.T) {
	f := newFixture(t, embedded)
	_, err := f.Update(t.Context(), Run{Program: one("a", pulumi.Map{"die": pulumi.Bool(true)})})
	mentions(t, err, "may or may not have happened")
	mentions(t, err, "last words")

	other := f.beside("other")
	other.apply(nil, things("b"))
	f.hasStarted(2)
	idle, err := os.FindProcess(f.pid(1))
	check(t, err)
	check(t, idle.Kill())
	eventually(t, "it is dead", func() bool { return !alive(t, idle.Pid) })
	other.holds(other.apply(nil, nil), "")
	f.hasStarted(3)
}

func TestPoolLeavesInDoubtWhatAnotherStackCutOff(t *testing.T) {
	for name, cut := range map[string]func(*fixture) error{
		"crash": func(f *fixture) error {
			_, err := f.Update(t.Context(), Run{Program: one("b", pulumi.Map{"die": pulumi.Bool(true)})})
			return err
		},
		"kill": func(f *fixture) error {
			kill := make(chan struct{})
			result := f.meanwhile(t.Context(), "h", Run{Program: one("b", with("gate", "h")), Kill: kill})
			close(kill)
			_, err := result()
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, embedded)
			bystander := f.meanwhile(t.Context(), "g", Run{Program: one("a", with("gate", "g"))})
			culpritErr := cut(f.beside("other"))
			mentions(t, culpritErr, "may or may not have happened")
			left, err := bystander()
			mentions(t, err, "may or may not have happened")
			f.holds(left, "a(creating)")
			equal(t, "shared output is shown", strings.Contains(errors.Join(err, culpritErr).Error(), "last words"), false)
			f.hasStarted(1)
		})
	}
}

func TestPoolLetsOthersFinishWhenOneRunStops(t *testing.T) {
	f := newFixture(t, embedded)
	bystander := f.meanwhile(t.Context(), "g", Run{Program: one("a", with("gate", "g"))})
	ctx, cancel := context.WithCancel(t.Context())
	stopped := f.beside("other").meanwhile(ctx, "h", Run{Program: one("b", with("gate", "h"))})
	cancel()
	f.write("h.open", "")
	_, err := stopped()
	equal(t, "it was interrupted", errors.Is(err, context.Canceled), true)
	f.write("g.open", "")
	left, err := bystander()
	check(t, err)
	f.holds(left, "a")
	f.hasStarted(1)
}

func TestPoolEndsACallThatTimedOut(t *testing.T) {
	f := newFixture(t, embedded)
	bystander := f.meanwhile(t.Context(), "g", Run{Program: ofProvider(bridgePlugin, nil, "a", with("gate", "g"))})
	other := f.beside("other")
	late := other.meanwhile(t.Context(), "never", Run{
		Program: ofProvider(bridgePlugin, nil, "b", with("gate", "never"), pulumi.Timeouts(&pulumi.CustomTimeouts{Create: "1s"})),
	})
	eventually(t, "the process is dropped", func() bool {
		f.engine.pool.mu.Lock()
		defer f.engine.pool.mu.Unlock()
		return f.engine.pool.processes[0].standing == dropped
	})
	f.beside("third").apply(nil, ofProvider(bridgePlugin, nil, "c", nil))
	f.hasStarted(2)

	f.write("g.open", "")
	left, err := late()
	mentions(t, err, "timed out")
	equal(t, "the call still runs", alive(t, f.pid(0)), false)
	other.holds(left, "b(creating)")
	left, err = bystander()
	check(t, err)
	f.holds(left, "a")
}

func TestPoolTellsEachRunOnlyOfItsOwnStack(t *testing.T) {
	f := newFixture(t, embedded)
	var mu sync.Mutex
	heard := map[string][]string{}
	saying := func(text string, inputs pulumi.Map) Run {
		inputs["say"] = pulumi.String(text)
		return Run{Program: one("a", inputs), Log: func(_ resource.URN, _, message string) {
			mu.Lock()
			defer mu.Unlock()
			heard[text] = append(heard[text], strings.Split(message, ".")[0])
			slices.Sort(heard[text])
		}}
	}
	first := f.meanwhile(t.Context(), "g", saying("first", with("gate", "g")))
	_, err := f.beside("other").Update(t.Context(), saying("second", pulumi.Map{}))
	check(t, err)
	f.write("g.open", "")
	_, err = first()
	check(t, err)
	const withheld = "the provider fake has a message that names no resource"
	equal(t, "the first heard", strings.Join(heard["first"], "; "), "named first; "+withheld+"; unnamed first")
	equal(t, "the second heard", strings.Join(heard["second"], "; "), "named second; "+withheld)
}

func TestPoolGivesComponentsAProcessForEachRun(t *testing.T) {
	f := newFixture(t, embedded)
	f.beside("plain").apply(nil, things("a"))
	group := func(ctx *pulumi.Context) error {
		return ctx.RegisterRemoteComponentResource("fake:index:Group", "group", nil, &struct{ pulumi.ResourceState }{})
	}
	check(t, f.Preview(t.Context(), Run{Program: group}))
	f.hasStarted(2)
	f.holds(f.apply(nil, group), "group group-child")
	f.hasStarted(3)
	eventually(t, "both are gone", func() bool { return !alive(t, f.pid(1)) && !alive(t, f.pid(2)) })
}

func TestTheBridgeChecksOnlyAConfigThatChanged(t *testing.T) {
	f := newFixture(t, embedded)
	for _, login := range []string{"ann", "ann", "bob", "bob"} {
		f.apply(nil, ofProvider(bridgePlugin, with("login", login), "a", nil))
	}
	equal(t, "checked", strings.Join(f.noted("checks"), " "), "ann bob")
}

func TestConfigsAreComparedAsText(t *testing.T) {
	config := func(v sdkproperty.Value) sdkproperty.Map {
		return sdkproperty.NewMap(map[string]sdkproperty.Value{"key": v})
	}
	list, text := sdkproperty.New([]sdkproperty.Value{sdkproperty.New(true)}), sdkproperty.New("[true]")
	for _, c := range []struct {
		name              string
		checked, given    sdkproperty.Map
		shared, unchanged bool
	}{
		{"as the bridge answers", config(text), config(list), true, true},
		{"secret by its schema", config(text.WithSecret(true)), config(list), true, true},
		{"newly secret", config(text), config(list.WithSecret(true)), true, false},
		{"another secret", config(text.WithSecret(true)), config(sdkproperty.New("[]").WithSecret(true)), false, false},
		{"unknown", config(sdkproperty.New("")), config(sdkproperty.New(sdkproperty.Computed)), false, false},
		{"a setting less", config(text).Set("more", text), config(text), false, false},
	} {
		root := t.TempDir()
		equal(t, c.name+": shared", configDigest(root, c.checked) == configDigest(root, c.given), c.shared)
		equal(t, c.name+": unchanged", unchanged(c.checked, c.given), c.unchanged)
	}
}
