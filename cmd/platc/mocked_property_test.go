package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/platc/platc/backends/pulumi"
	"github.com/platc/platc/internal/app/deploy"
	componenttests "github.com/platc/platc/internal/app/suite"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/testing/oracle"
	"github.com/platc/platc/spec"
)

// TestMocksAgreeWithTheEngine applies random edits of random platforms with real commands, and then as a test whose mocks
// are what those printed. The test must find the same changes and take the same steps, and each order that it calls
// guaranteed must be in the log of the commands, which take varying times.
func TestMocksAgreeWithTheEngine(t *testing.T) {
	isolateEngine(t)
	var pairs atomic.Int64
	cases := eachSeed(func(seed uint64) {
		scenario := oracle.Generate(seed)
		ordered, err := compareWithMocks(t, scenario)
		if pairs.Add(int64(ordered)); err != nil {
			t.Errorf("seed %d: %v\n%s", seed, err, scenario)
		}
	})
	if t.Logf("%d cases: %d guaranteed orders were in the logs", cases, pairs.Load()); pairs.Load() == 0 {
		t.Error("no order was guaranteed, so none was compared")
	}
}

func compareWithMocks(t *testing.T, scenario oracle.Scenario) (pairs int, err error) {
	root := t.TempDir()
	g := &playground{ctx: t.Context(), root: root, backend: pulumi.New(root, "")}
	defer g.backend.Close()
	test := &spec.Test{User: "u", Stage: "dev"}
	var logs [][]*oracle.Step
	for i, stage := range scenario {
		step, log, err := g.record(stage.Platform)
		if err != nil {
			return 0, fmt.Errorf("stage %d, with real commands: %w", i+1, err)
		}
		test.Steps, logs = append(test.Steps, step), append(logs, log)
	}
	w, err := workspace.Open(root, workspace.Options{Schemas: g.backend.Schemas()})
	if err != nil {
		return 0, err
	}
	defer w.Close()
	backend := g.backend.Mocked(addr.Stack{User: test.User, Stage: test.Stage})
	defer backend.Close()
	result, err := componenttests.Run(t.Context(), w, backend.(mocking.Backend), test)
	if err != nil || len(result.Failures()) > 0 {
		return 0, fmt.Errorf("stage %d, with mocks: %w", len(result.Steps), errors.Join(err, result.Failures()))
	}
	for i, step := range result.Steps {
		ordered, err := sameSteps(step.Steps, logs[i])
		if pairs += ordered; err != nil {
			return pairs, fmt.Errorf("stage %d: %w\nwith mocks: %v\n%s", i+1, err, step.Steps, oracle.Describe(logs[i]))
		}
	}
	return pairs, nil
}

// recordedStep is a step of a test, as it is written.
type recordedStep struct {
	Components []string                  `json:"components"`
	Mocks      map[string]map[string]any `json:"mocks"`
	Approve    bool                      `json:"approve"`
	Expect     map[string]any            `json:"expect"`
}

// record applies a platform, and gives the step of a test that expects the same, with the log of the commands.
func (g *playground) record(p oracle.Platform) (*spec.TestStep, []*oracle.Step, error) {
	program, closeFiles, err := g.compile(p)
	if err != nil {
		return nil, nil, err
	}
	defer closeFiles()
	stack, err := g.backend.Open(g.ctx, program)
	if err = errors.Join(err, g.arm(oracle.Stage{}, &plan.Stack{}, new(atomic.Int64))); err != nil {
		return nil, nil, err
	}
	changes := map[string]plan.Action{}
	step := recordedStep{Components: []string{}, Mocks: map[string]map[string]any{}, Approve: true, Expect: map[string]any{"changes": changes}}
	proposal, err := deploy.Plan(g.ctx, stack, program, deploy.Options{Parallel: 16, Review: func(p *deploy.Proposal) {
		for _, c := range changesOf(p.Plan) {
			if changes[c.Address] == "" && plan.Action(c.Action) != plan.Deferred {
				changes[c.Address] = plan.Action(c.Action)
			}
		}
	}})
	if err == nil {
		err = proposal.Apply(g.ctx, func(context.Context, *deploy.Proposal) error { return nil })
	}
	if problems, ok := errors.AsType[diag.List](err); ok {
		step.Expect["error"] = problems[0].Code
	} else if err != nil {
		return nil, nil, err
	}
	deployed, err := stack.(interface {
		Deployed(context.Context) (map[addr.Address]value.Value, error)
	}).Deployed(g.ctx)
	for _, c := range program.Components {
		step.Components = append(step.Components, c.Name)
	}
	for address := range program.Resources {
		step.Mocks[address.String()] = map[string]any{"id": "none yet", "stdout": ""}
	}
	for address, outputs := range deployed {
		if program.Resources[address.Node()] != nil {
			step.Mocks[address.String()] = map[string]any{"id": outputs.Get("id").Text(), "stdout": outputs.Get("stdout").Text()}
		}
	}
	for address := range program.Lookups {
		step.Mocks[address.String()] = map[string]any{"stdout": ""}
	}
	text, unread := os.ReadFile(filepath.Join(g.root, "log"))
	log, damaged := oracle.ParseLog(string(text))
	loaded, invalid := g.load(step)
	return loaded, log, errors.Join(err, unread, damaged, invalid)
}

func (g *playground) load(step recordedStep) (*spec.TestStep, error) {
	text, _ := json.Marshal(map[string]any{"user": "u", "steps": []recordedStep{step}})
	platform, _ := spec.Load(spec.Source{FS: os.DirFS(g.root)})
	test, problems := platform.LoadTest(fstest.MapFS{"t.yaml": {Data: text}}, "t.yaml", "tests/t.yaml")
	if problems.HasErrors() {
		return nil, problems
	}
	// Mocks from one place count as one that every step has, so an object gets them only when its command runs.
	for _, mocks := range [][]spec.Field{test.Steps[0].Mocks, test.Steps[0].MocksAfter} {
		for i := range mocks {
			mocks[i].At = diag.Span{File: "tests/t.yaml"}
		}
	}
	return test.Steps[0], nil
}

// sameSteps pairs the steps of a test with those of a log, and counts the guaranteed orders between them.
func sameSteps(mocked []*mocking.Step, log []*oracle.Step) (pairs int, err error) {
	unpaired := map[string][]*oracle.Step{}
	for _, step := range log {
		if step.Op != oracle.Lookup {
			unpaired[step.String()] = append(unpaired[step.String()], step)
		}
	}
	logged := map[*mocking.Step]*oracle.Step{}
	for _, step := range mocked {
		verb := step.Verbs[0]
		if verb == mocking.Hold || verb == mocking.Restore || verb == mocking.Late {
			verb = mocking.Update
		}
		if slices.Contains(step.Verbs, mocking.Create) {
			verb = mocking.Create
		}
		name := string(verb) + " " + strings.Replace(step.Owner.String(), " (include)", "/", 1)
		if len(unpaired[name]) == 0 {
			return 0, fmt.Errorf("only the test has %s", name)
		}
		if logged[step], unpaired[name] = unpaired[name][0], unpaired[name][1:]; len(unpaired[name]) == 0 {
			delete(unpaired, name)
		}
	}
	if len(unpaired) > 0 {
		return 0, fmt.Errorf("the test lacks %q", slices.Sorted(maps.Keys(unpaired)))
	}
	for _, first := range mocked {
		follows := first.Followers()
		for _, second := range mocked {
			if !follows(second) {
				continue
			}
			kept := func(a *oracle.Step) bool {
				return slices.ContainsFunc(namesakes(logged[second], log), func(b *oracle.Step) bool { return a.End < b.Start })
			}
			if pairs++; !slices.ContainsFunc(namesakes(logged[first], log), kept) {
				return pairs, fmt.Errorf("the test guarantees %s before %s, and the commands did not keep that", first, second)
			}
		}
	}
	return pairs, nil
}

// namesakes are the steps of a log that one may stand for. A component may have several beforeDelete waits at once.
func namesakes(step *oracle.Step, log []*oracle.Step) []*oracle.Step {
	if step.Op != oracle.Op(oracle.BeforeDelete) {
		return []*oracle.Step{step}
	}
	return slices.DeleteFunc(slices.Clone(log), func(other *oracle.Step) bool { return other.String() != step.String() })
}
