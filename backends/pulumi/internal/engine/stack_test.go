package engine

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/backends/pulumi/internal/state"
)

func (f *fixture) pulumi(args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	code, err := f.Command(f.tb.Context(), args, nil, &stdout, &stderr, nil)
	if code != 0 {
		return "", fmt.Errorf("exit code %d: %s", code, &stderr)
	}
	return stdout.String(), err
}

// crash leaves a journal in which the creation of a resource has begun.
func (f *fixture) crash(name string) {
	s, ctx := f.Stack.(*stack), f.tb.Context()
	stored, err := s.read(ctx)
	check(f.tb, err)
	journal, err := s.store.Begin(ctx, s.at.ref(), *stored)
	check(f.tb, err)
	lost := stored.Deployment.Resources[len(stored.Deployment.Resources)-1]
	lost.URN, lost.ID = lost.URN.Rename(name), ""
	check(f.tb, journal.Append(ctx, apitype.JournalEntry{
		Version: 1, Kind: apitype.JournalEntryKindBegin, SequenceID: 1, OperationID: 1,
		Operation: &apitype.OperationV2{Type: apitype.OperationTypeCreating, Resource: lost},
	}))
}

func testCommand(t *testing.T, f *fixture) {
	urn := find(t, f.apply(nil, secretThing), "a").URN
	f.crash("lost")
	exported, err := f.pulumi("stack", "export", "--show-secrets")
	check(t, err)
	equal(t, "the export has the secret and the journal", strings.Contains(exported, canary) && strings.Contains(exported, "::lost"), true)
	journaled, err := f.Journaled(t.Context())
	check(t, err)
	equal(t, "journaled", journaled, false)

	_, err = f.Lock(t.Context(), 0, nil)
	check(t, err)
	_, err = f.pulumi("state", "delete", "--yes", string(urn))
	if _, ok := errors.AsType[*state.LockedError](err); !ok {
		t.Errorf("a write to a locked stack gave %v", err)
	}
	_, err = f.pulumi("cancel", "--yes")
	check(t, err)
	_, err = f.pulumi("state", "delete", "--yes", string(urn))
	check(t, err)
	left, err := f.Load(t.Context())
	check(t, err)
	equal(t, "left", summary(left), "lost(creating)")

	_, err = f.pulumi("stack", "output", "absent")
	mentions(t, err, "exit code")
	_, err = f.pulumi("destroy")
	equal(t, "destroy is refused", errors.Is(err, ErrUsage), true)
}

func TestCommandStaysOnItsStack(t *testing.T) {
	for command, refused := range map[string]bool{
		"":                                     true,
		"cancel other":                         true,
		"stack export --stack=other":           true,
		"stack rm other --force":               true,
		"stack --color never delete -y other":  true,
		"stack remove -fys other":              true,
		"state move --dest other URN":          true,
		"cancel --color never --yes":           false,
		"stack rm dev --force":                 false,
		"stack export --show-secrets":          false,
		"stack init dev --secrets-provider x":  false,
		"stack tag rm owner":                   false,
		"state delete URN --target-dependents": false,
	} {
		equal(t, command+" is refused", errors.Is(checkCommand(strings.Fields(command), "dev"), ErrUsage), refused)
	}
}

func TestCommandPathsStartAtTheCallersDirectory(t *testing.T) {
	here, err := os.Getwd()
	check(t, err)
	for given, want := range map[string]string{
		"stack export --file x":                     "stack export --file @x",
		"stack import --file=x":                     "stack import --file=@x",
		"stack graph --parent-edge-color red x":     "stack graph --parent-edge-color red @x",
		"state delete urn:pulumi:dev::shop::a:b::c": "state delete urn:pulumi:dev::shop::a:b::c",
	} {
		args, err := absolutePaths(strings.Fields(given))
		check(t, err)
		equal(t, given, strings.Join(args, " "), strings.ReplaceAll(want, "@", here+string(filepath.Separator)))
	}
}

func TestStateURLs(t *testing.T) {
	e := New(Options{Root: "/a b/é#%"})
	defer e.Close()
	const root = "file:///a%20b/%C3%A9%23%25"
	for given, want := range map[string]string{
		"":                         root + "/.platc/state",
		"file://.":                 root,
		"file://100% #1?prefix=p/": root + "/100%25%20%231?prefix=p/",
		"file://../x%20y":          "file:///a%20b/x%20y",
		"file:///var/state/":       "file:///var/state",
		"s3://bucket/a?region=b":   "s3://bucket/a?region=b",
	} {
		got, err := e.resolve(given)
		check(t, err)
		equal(t, given, got, want)
	}
	_, err := e.List(t.Context(), "state", "")
	mentions(t, err, "must start with")
}

// TestServiceStorage runs the commands that reach Pulumi Cloud, against a folder.
func TestServiceStorage(t *testing.T) {
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "correct horse")
	f := newFixture(t, own)
	s := f.Stack.(*stack)
	s.store, s.storage, s.at.SecretsProvider = nil, &service{stack: s}, "passphrase"
	check(t, os.MkdirAll(filepath.Join(f.root, ".platc", "state"), 0o700))

	left := f.apply(nil, secretThing)
	f.holds(left, "a")
	equal(t, "the secret is stored in plain", strings.Contains(f.files(), canary), false)
	refs, err := f.engine.listService(t.Context(), s.at.State, "organization")
	check(t, err)
	equal(t, "stacks", fmt.Sprint(refs), "[shop/dev]")
	check(t, f.Unlock(t.Context()))

	check(t, s.createInService(t.Context()))
	f.holds(left, "a")
	left.PendingOperations = append(left.PendingOperations, pkgresource.NewOperation(find(t, left, "a"), pkgresource.OperationTypeCreating))
	mentions(t, f.Save(t.Context(), left), "would forget")
}

func TestDigestKeyIsTheSameBeforeAndAfterTheFirstApply(t *testing.T) {
	f := newFixture(t, embedded)
	before, err := f.DigestKey(t.Context())
	check(t, err)
	f.apply(nil, nil)
	other := New(Options{Root: f.root})
	defer other.Close()
	again, err := other.Open(t.Context(), Location{Project: "shop", Stack: "dev"})
	check(t, err)
	after, err := again.DigestKey(t.Context())
	check(t, err)
	equal(t, "the same key", len(before) > 0 && bytes.Equal(before, after), true)
}

func TestStacksRunSideBySideAndLeaveNothingRunning(t *testing.T) {
	f := newFixture(t, embedded)
	f.apply(nil, things("a"))
	before := goroutines()
	var running sync.WaitGroup
	for i := range 8 {
		running.Go(func() {
			stack, err := f.engine.Open(t.Context(), Location{Project: "shop", Stack: fmt.Sprint("s", i)})
			if err != nil {
				t.Error(err)
				return
			}
			name := fmt.Sprint("thing-", i)
			halts := func(ctx *pulumi.Context) error { return errors.Join(chains(20)(ctx), things(name)(ctx), ErrHalt) }
			var left *deploy.Snapshot
			if err = stack.Preview(t.Context(), Run{Program: chains(20)}); err == nil {
				left, err = stack.Update(t.Context(), Run{Program: halts})
			}
			if err == nil {
				failed, failure := stack.Update(t.Context(), Run{Program: func(ctx *pulumi.Context) error {
					declare(ctx, "bad", with("fail", "no room"))
					return chains(200)(ctx)
				}})
				if mentions(t, failure, "no room"); failed == nil {
					t.Error("a failed update gave no state")
				}
			}
			if err != nil || len(left.Resources) != 24 || !strings.HasSuffix(summary(left), name) {
				t.Errorf("stack %d holds %s, with the error %v", i, summary(left), err)
			}
		})
	}
	running.Wait()
	// Connections wind down in the background.
	eventually(t, "the runs' goroutines have ended", func() bool { return goroutines() <= before })
}

// goroutines leaves out the one that Pulumi's engine abandons in a failed run, as it tells nobody that the program has ended.
func goroutines() int {
	stacks := make([]byte, 1<<22)
	all := string(stacks[:runtime.Stack(stacks, true)])
	return strings.Count(all, "\n\ngoroutine ") - strings.Count(all, "deploy.(*evalSourceIterator).forkRun.func1(")
}

func TestCloseKillsWhatRuns(t *testing.T) {
	f := newFixture(t, embedded)
	f.onceReached("running", f.engine.Close)
	left, err := f.Update(t.Context(), Run{Program: gated})
	equal(t, "killed", errors.Is(err, ErrKilled), true)
	equal(t, "left", summary(left), "running(creating)")
}

// A crash just after the last write of an update leaves a journal that only the checkpoint disowns.
func testSpentJournal(t *testing.T, f *fixture) {
	journals := filepath.Join(f.root, ".platc", "state", ".pulumi", "platc", "journals")
	leaveOne := func() *deploy.Snapshot {
		f.crash("lost")
		kept := t.TempDir()
		check(t, os.CopyFS(kept, os.DirFS(journals)))
		settled, err := f.Load(t.Context())
		check(t, err)
		settled.PendingOperations = nil
		check(t, f.Save(t.Context(), settled))
		check(t, os.CopyFS(journals, os.DirFS(kept)))
		return settled
	}
	f.apply(nil, things("a"))
	left := f.apply(leaveOne(), things("a", "b"))
	f.holds(left, "a b")

	leaveOne()
	_, err := f.pulumi("state", "protect", "--yes", string(find(t, left, "a").URN))
	check(t, err)
	f.holds(left, "a b")
}

func TestAnOvertakenUpdateGivesNoStateToGoOnFrom(t *testing.T) {
	f := newFixture(t, embedded)
	theirs := f.apply(nil, things("a"))
	left, err := f.Update(t.Context(), Run{Program: things("a", "b"), Settle: func(*deploy.Snapshot, error) {
		check(t, f.Save(t.Context(), theirs))
	}})
	equal(t, "a conflict", errors.Is(err, state.ErrConflict), true)
	equal(t, "left", summary(left), "no snapshot")
	f.holds(theirs, "a")
}
