package platc_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/platc/platc"
	"github.com/platc/platc/backends"
)

// folder is a copy of the example platform, opened.
type folder struct {
	*platc.Platform
	t   *testing.T
	dir string
}

func newFolder(t *testing.T) folder {
	t.Helper()
	dir := copyOfExample()
	platform, err := platc.Open(dir, platc.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return folder{platform, t, dir}
}

func (f folder) write(name, content string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) wantFile(name string, want bool) {
	f.t.Helper()
	if _, err := os.Stat(filepath.Join(f.dir, name)); (err == nil) != want {
		f.t.Fatalf("whether %s exists should be %v: %v", name, want, err)
	}
}

func (f folder) plan(r platc.Request, want ...error) *platc.Plan {
	f.t.Helper()
	plan, err := f.Plan(f.t.Context(), r)
	wantKinds(f.t, err, want...)
	return plan
}

func (f folder) apply(r platc.Request, a platc.Approval, want ...error) []platc.Outcome {
	f.t.Helper()
	outcomes, err := f.Apply(f.t.Context(), r, a)
	wantKinds(f.t, err, want...)
	return outcomes
}

func (f folder) deploy(r platc.Request) {
	f.t.Helper()
	f.apply(r, platc.Approval{Digest: f.plan(r).Digest})
}

// errOther stands for an error that is none of those that the API names.
var errOther = errors.New("another error")

// wantKinds ends the test unless the error is exactly these kinds, or nil where there are none.
func wantKinds(t *testing.T, err error, want ...error) {
	t.Helper()
	kinds := []error{platc.ErrInvalid, platc.ErrRefused, platc.ErrStale, platc.ErrLocked, platc.ErrPartial, context.Canceled}
	got := slices.DeleteFunc(kinds, func(kind error) bool { return !errors.Is(err, kind) })
	if err != nil && len(got) == 0 {
		got = []error{errOther}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q: %v", got, want, err)
	}
}

func stacks(names ...string) platc.Request { return platc.Request{Stacks: names} }

func needsShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are shell scripts")
	}
}

func TestWrongCallsChangeNothing(t *testing.T) {
	t.Parallel()
	f, dev := newFolder(t), []string{"ann/dev"}
	plan := f.plan(stacks(dev...))
	byDigest := platc.Approval{Digest: plan.Digest}
	for name, c := range map[string]struct {
		request  platc.Request
		approval platc.Approval
	}{
		"no approval":            {stacks(dev...), platc.Approval{Reviewed: true}},
		"two approvals":          {stacks(dev...), platc.Approval{Digest: plan.Digest, Plan: plan}},
		"no stacks":              {platc.Request{}, byDigest},
		"an unknown stack":       {stacks("anne/dev"), byDigest},
		"a nil stack":            {stacks(dev...), platc.Approval{Plan: &platc.Plan{Stacks: []*platc.StackPlan{nil}}}},
		"a plan for a destroy":   {platc.Request{Destroy: true}, platc.Approval{Plan: plan}},
		"nothing expected":       {platc.Request{Stacks: dev, Expect: []string{}}, byDigest},
		"an unknown expectation": {platc.Request{Stacks: dev, Expect: []string{"sight"}}, byDigest},
		"nothing chosen":         {platc.Request{Stacks: dev, Only: []string{}}, byDigest},
		"an unknown exception":   {platc.Request{Stacks: dev, Except: []string{"sight"}}, byDigest},
		"an unknown policy":      {platc.Request{Stacks: dev, Override: []string{"keep"}}, byDigest},
		"a negative timeout":     {platc.Request{Stacks: dev, LockTimeout: -1}, byDigest},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := f.Apply(t.Context(), c.request, c.approval)
			wantKinds(t, err, platc.ErrInvalid)
		})
	}
	f.apply(stacks(dev...), platc.Approval{Digest: plan.Digest[:4]}, platc.ErrRefused)
	f.apply(stacks("ann/prod"), platc.Approval{Plan: plan}, platc.ErrRefused)
	f.apply(stacks("ann"), byDigest, platc.ErrRefused, platc.ErrStale)
	if outcomes := f.apply(platc.Request{}, platc.Approval{Plan: &platc.Plan{}}); len(outcomes) > 0 {
		t.Errorf("a plan without stacks has applied %v", outcomes)
	}
	f.wantFile("out", false)

	for _, dir := range []string{"", filepath.Join(f.dir, "users")} {
		_, err := platc.Open(dir, platc.Options{})
		wantKinds(t, err, platc.ErrInvalid)
	}
	_, err := new(platc.Platform).Plan(t.Context(), platc.Request{})
	wantKinds(t, err, platc.ErrInvalid)
}

func TestAnApplyLeavesAnEntryInTheHistory(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.deploy(platc.Request{Stacks: []string{"ann/dev"}, Message: "ticket 4711", Actor: "ops@example.com"})
	stored, err := os.ReadFile(filepath.Join(f.dir, ".platc/state/.pulumi/platc/history/ann/dev/00000001-2.json"))
	for _, want := range []string{`"message": "ticket 4711"`, `"actor": "ops@example.com"`, `"api": true`, `"approval": "digest"`, `"outcome": "succeeded"`} {
		if !strings.Contains(string(stored), want) || strings.Contains(string(stored), "reviewed") {
			t.Errorf("want %s and no review in (%v)\n%s", want, err, stored)
		}
	}
}

func TestAPlanRunsOnlyOnce(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	approval := platc.Approval{Plan: f.plan(platc.Request{})}
	got := fmt.Sprint(f.apply(platc.Request{}, approval))
	if want := "[{ann/dev 1 created <nil>} {ann/prod 1 created <nil>}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if outcomes := f.apply(platc.Request{}, approval, platc.ErrRefused, platc.ErrStale); outcomes != nil {
		t.Errorf("a refused apply has the outcomes %v", outcomes)
	}
}

func TestGuardsRefuseAnApprovedPlan(t *testing.T) {
	t.Parallel()
	const (
		vault  = "resources: {key: {type: platc:File, protect: true, properties: {path: key.txt}}}\noutputs: {path: '${resources.key.path}'}"
		reader = "lookups: {ann: {function: platc:stack, arguments: {stack: ann/dev}}}\noutputs: {path: '${lookups.ann.vault.path}'}"
	)
	f := newFolder(t)
	f.write("components/vault.yaml", vault)
	f.write("components/reader.yaml", reader)
	f.write("users/ann.yaml", "stages: {dev: {components: [vault]}, prod: {components: [site]}}")
	f.write("users/bob.yaml", "stages: [dev]\ncomponents: [reader]")
	f.deploy(stacks("*/*"))
	f.write("users/cy.yaml", "components: [site]")

	for kind, r := range map[string]platc.Request{
		"policy":  {Stacks: []string{"ann/prod"}, Destroy: true},
		"protect": {Stacks: []string{"*/dev"}, Destroy: true},
		"readers": {Stacks: []string{"ann/dev"}, Destroy: true, Unprotect: []string{"vault.key"}},
		"expect":  {Stacks: []string{"cy/dev"}, Expect: []string{"vault"}},
	} {
		plan := f.plan(r, platc.ErrRefused)
		var refusals []string
		for _, stack := range plan.Stacks {
			for _, notice := range stack.Notices {
				if notice.Level == "refusal" {
					refusals = append(refusals, notice.Kind)
				}
			}
			// A guard judges the new plan, and not what the caller hands in.
			stack.Notices = nil
		}
		if !slices.Equal(refusals, []string{kind}) {
			t.Errorf("the refusals are %q, want only %s", refusals, kind)
		}
		f.apply(r, platc.Approval{Digest: plan.Digest, Reviewed: true}, platc.ErrRefused)
		f.apply(r, platc.Approval{Plan: plan, Reviewed: true}, platc.ErrRefused)
	}
	f.wantFile("key.txt", true)
	f.wantFile("out/ann-prod.txt", true)
	f.wantFile("out/cy-dev.txt", false)

	f.deploy(platc.Request{Stacks: []string{"*/dev"}, Destroy: true, Unprotect: []string{"vault.key"}})
	f.wantFile("key.txt", false)
}

func TestARequestSteersThePlan(t *testing.T) {
	t.Parallel()
	f, dev := newFolder(t), []string{"ann/dev"}
	f.write("components/vault.yaml", "resources: {key: {type: platc:File, properties: {path: key.txt}}}")
	f.write("users/ann.yaml", "components: [site, vault]")
	f.deploy(platc.Request{Stacks: dev, Except: []string{"site"}})
	f.wantFile("out/ann-dev.txt", false)

	if err := os.Remove(filepath.Join(f.dir, "key.txt")); err != nil {
		t.Fatal(err)
	}
	saved := f.plan(platc.Request{Stacks: dev, Only: []string{"vault"}, Replace: []string{"vault.key"}})
	f.apply(platc.Request{}, platc.Approval{Plan: saved})
	f.wantFile("out/ann-dev.txt", false)

	f.write("users/ann.yaml", "components: [site]")
	f.deploy(platc.Request{Stacks: dev, Forget: []string{"vault"}})
	f.wantFile("key.txt", true)
	f.wantFile("out/ann-dev.txt", true)
}

func TestANoticeThatWantsAReviewNeedsAPerson(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.deploy(stacks("ann/dev"))
	if err := os.Remove(filepath.Join(f.dir, "users", "ann.yaml")); err != nil {
		t.Fatal(err)
	}
	f.write("users/bob.yaml", "project: ann\ncomponents: []")
	r := stacks("bob/dev")
	plan := f.plan(r)
	f.apply(r, platc.Approval{Digest: plan.Digest}, platc.ErrRefused)
	f.wantFile("out/ann-dev.txt", true)
	f.apply(r, platc.Approval{Digest: plan.Digest, Reviewed: true})
	f.wantFile("out/ann-dev.txt", false)
}

// twoRounds cannot know its second resource until the first exists.
const twoRounds = `
resources:
  first: {type: platc:Command, properties: {create: echo second.txt}}
  second:
    type: platc:File
    forEach: {name: "${[resources.first.stdout]}"}
    properties: {path: "${each.name}"}
`

func TestAFurtherRoundNeedsItsOwnApproval(t *testing.T) {
	t.Parallel()
	needsShell(t)
	agree := func(_ context.Context, round *platc.Plan) bool { return round.Counts()["create"] == 1 }
	for name, c := range map[string]struct {
		next     func(context.Context, *platc.Plan) bool
		policies string
		want     []error
	}{
		"nobody to ask": {want: []error{platc.ErrPartial}},
		"declined":      {next: func(context.Context, *platc.Plan) bool { return false }, want: []error{platc.ErrPartial}},
		"approved":      {next: agree},
		"denied":        {next: agree, policies: `{name: no-files, deny: "${change.type == 'platc:File'}"}`, want: []error{platc.ErrPartial}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, r := newFolder(t), stacks("ann/dev")
			f.write("platform.yaml", "name: acme\nstages: [dev]\npolicies: ["+c.policies+"]")
			f.write("components/site.yaml", twoRounds)
			outcomes := f.apply(r, platc.Approval{Plan: f.plan(r), NextRound: c.next}, c.want...)
			wantKinds(t, outcomes[0].Err, c.want...)
			f.wantFile("second.txt", c.want == nil)
		})
	}
}

func TestAnApplyLocksOutAnotherInTheSameProcess(t *testing.T) {
	t.Parallel()
	f, r := newFolder(t), stacks("ann/dev")
	approval := platc.Approval{Plan: f.plan(r)}
	var second error
	var once sync.Once
	watched := r
	watched.Progress = func(e platc.Event) {
		if e.Kind == platc.StepStarted {
			once.Do(func() { _, second = f.Apply(t.Context(), r, approval) })
		}
	}
	f.apply(watched, approval)
	wantKinds(t, second, platc.ErrRefused, platc.ErrLocked)
}

func TestCallsRunSideBySide(t *testing.T) {
	t.Parallel()
	f, names := newFolder(t), []string{"ann/dev", "ann/prod", "bob/dev", "bob/prod"}
	f.write("users/bob.yaml", "components: [site]")
	errs := make([]error, len(names))
	var calls sync.WaitGroup
	for i, name := range names {
		calls.Go(func() {
			var plan *platc.Plan
			if plan, errs[i] = f.Plan(t.Context(), stacks(name)); errs[i] == nil {
				_, errs[i] = f.Apply(t.Context(), stacks(name), platc.Approval{Plan: plan})
			}
		})
	}
	calls.Wait()
	wantKinds(t, errors.Join(errs...))
	for _, name := range names {
		f.wantFile("out/"+strings.Replace(name, "/", "-", 1)+".txt", true)
	}
}

func TestAFailureStopsLaterStagesAndKeepsItsSecret(t *testing.T) {
	t.Parallel()
	needsShell(t)
	f := newFolder(t)
	f.write("components/site.yaml", `
params: {token: {type: string, secret: true, default: hunter2-token}}
resources:
  job: {type: platc:Command, properties: {create: 'echo "bad $TOKEN" >&2; exit 1', environment: {TOKEN: "${params.token}"}}}`)
	var mu sync.Mutex
	var seen strings.Builder
	r := stacks("ann")
	r.Progress = func(e platc.Event) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(&seen, e)
	}
	plan := f.plan(r)
	outcomes, err := f.Apply(t.Context(), r, platc.Approval{Plan: plan})
	wantKinds(t, err, errOther)
	if failure, ok := errors.AsType[*backends.Failure](err); !ok || failure.Address != "site.job" {
		t.Errorf("the failure is %v in %v", failure, err)
	}
	if outcomes[0].Summary != "failed" || outcomes[1].Err == nil || !strings.HasPrefix(outcomes[1].Summary, "skipped") {
		t.Errorf("the outcomes are %v", outcomes)
	}
	fmt.Fprintln(&seen, err, outcomes)
	wantKinds(t, platc.WritePlan(&seen, plan, "json"))
	if text := seen.String(); strings.Contains(text, "hunter2") || !strings.Contains(text, "bad (secret)") {
		t.Errorf("the secret should be blanked in:\n%s", text)
	}
}

func TestMistakesOfAllStacksAreOneList(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("users/bob.yaml", "components: [sight]")
	f.write("users/cy.yaml", "components: [cite]")
	plan, err := f.Plan(t.Context(), stacks("*/dev"))
	wantKinds(t, err, platc.ErrInvalid)
	if mistakes, _ := errors.AsType[platc.Diagnostics](err); len(mistakes) != 2 {
		t.Errorf("the mistakes are %v", mistakes)
	}
	if !plan.Stacks[0].HasChanges() || plan.Stacks[1].Error == "" {
		t.Errorf("only ann/dev should be planned: %+v, %+v", plan.Stacks[0], plan.Stacks[1])
	}
}

func TestOrdersComeFromAnotherFolder(t *testing.T) {
	t.Parallel()
	proposed := newFolder(t)
	proposed.write("users/bob.yaml", "components: [site]")
	platform, err := platc.Open(copyOfExample(), platc.Options{Orders: filepath.Join(proposed.dir, "users"), Jobs: 1})
	wantKinds(t, err)
	_, err = platform.Check(t.Context(), "bob")
	wantKinds(t, err)
}

func TestAnEndedContextStopsAnApplyAndFreesItsLocks(t *testing.T) {
	t.Parallel()
	f, r := newFolder(t), stacks("ann")
	approval := platc.Approval{Plan: f.plan(r)}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	watched := r
	watched.Progress = func(platc.Event) { cancel() }
	_, err := f.Apply(ctx, watched, approval)
	wantKinds(t, err, context.Canceled)
	f.wantFile("out", false)
	f.apply(r, approval)
}
