package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	pulumistack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"golang.org/x/sync/errgroup"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/testing/oracle"
)

// eachSeed plays the seeds of a property test side by side, and gives their number.
func eachSeed(play func(seed uint64)) uint64 {
	first, cases := numberFromEnv("PLATC_PROPERTY_SEED", 1), numberFromEnv("PLATC_PROPERTY_CASES", 8)
	var group errgroup.Group
	group.SetLimit(4 * runtime.NumCPU())
	for seed := first; seed < first+cases; seed++ {
		group.Go(func() error { play(seed); return nil })
	}
	_ = group.Wait()
	return cases
}

// TestOrderingOnTheEngine applies random edits of random platforms, and lets the oracle judge what really ran.
// PLATC_PROPERTY_CASES sets the number of seeds, and PLATC_PROPERTY_SEED the first.
// With PLATC_PROPERTY_SHRINK=1 a failed scenario is made as small as it can be.
func TestOrderingOnTheEngine(t *testing.T) {
	isolateEngine(t)
	var mutex sync.Mutex
	tally := map[string]int{}
	cases := eachSeed(func(seed uint64) {
		scenario := oracle.Steered(seed)
		seen, err := playOnEngine(t, scenario)
		if err != nil && os.Getenv("PLATC_PROPERTY_SHRINK") != "" {
			scenario = oracle.Shrink(scenario, func(smaller oracle.Scenario) bool {
				_, failed := playOnEngine(t, smaller)
				if failed == nil || complaint(failed) != complaint(err) {
					return false
				}
				err = failed
				return true
			})
		}
		if err != nil {
			t.Errorf("seed %d: %v\n%s", seed, err, scenario)
		}
		mutex.Lock()
		defer mutex.Unlock()
		for _, kind := range scenario.Kinds() {
			tally[string(kind)]++
		}
		for what := range seen {
			tally[what]++
		}
	})
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%d of %d cases: %s", tally[what], cases, what)
	}
}

// TestOrderingRegressions plays the scenarios that once went wrong on the engine.
func TestOrderingRegressions(t *testing.T) {
	isolateEngine(t)
	for name, text := range oracle.Regressions() {
		t.Run(name, func(t *testing.T) {
			if _, err := playOnEngine(t, oracle.Parse(text)); err != nil {
				t.Error(err)
			}
		})
	}
}

// complaint is the first word of an error after its stage.
func complaint(err error) string {
	_, text, _ := strings.Cut(err.Error(), ": ")
	word, _, _ := strings.Cut(text, " ")
	return word
}

func isolateEngine(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scenarios' commands need a POSIX shell")
	}
	for _, variable := range hermeticEnv(t.TempDir()) {
		name, text, _ := strings.Cut(variable, "=")
		t.Setenv(name, text)
	}
}

func numberFromEnv(name string, otherwise uint64) uint64 {
	if n, err := strconv.ParseUint(os.Getenv(name), 10, 64); err == nil {
		return n
	}
	return otherwise
}

// playground is one scenario's folder, and what the oracle knows of it.
type playground struct {
	ctx     context.Context
	root    string
	backend *pulumi.Backend
	world   oracle.World
	rounds  int
	// seen has what happened in the scenario, for the tally.
	seen map[string]bool
}

func playOnEngine(t *testing.T, scenario oracle.Scenario) (seen map[string]bool, err error) {
	root := t.TempDir()
	defer func() { _ = os.RemoveAll(root) }()
	g := &playground{ctx: t.Context(), root: root, backend: pulumi.New(root, ""), seen: map[string]bool{}}
	defer g.backend.Close()
	for i, stage := range scenario {
		stopped, err := g.apply(stage)
		// After a stop the same spec is applied again, or else the next edit must cope with what is left.
		if err == nil && stopped && ((stage.Fail+stage.Interrupt)%3 > 0 || i == len(scenario)-1) {
			_, err = g.apply(oracle.Stage{Platform: stage.Platform})
		}
		if err != nil {
			return g.seen, fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	return g.seen, g.checkIntegrity()
}

func (g *playground) write(name, content string) error {
	return writeFile(filepath.Join(g.root, name), []byte(content), 0o644)
}

func (g *playground) compile(p oracle.Platform) (*compiler.Program, func(), error) {
	errs := []error{os.RemoveAll(filepath.Join(g.root, "components")), g.write("step.sh", oracle.Script)}
	for name, content := range p.Files() {
		errs = append(errs, g.write(name, content))
	}
	w, err := workspace.Open(g.root, workspace.Options{Schemas: g.backend.Schemas()})
	if err = errors.Join(append(errs, err)...); err != nil {
		return nil, nil, err
	}
	name := addr.Stack{User: "u", Stage: "dev"}
	if len(p) == 0 {
		return w.Catalog.Empty(name), w.Close, w.Problems.Err()
	}
	program, problems := w.Bind(name)
	return program, w.Close, errors.Join(w.Problems.Err(), problems.Err())
}

// apply takes the stack to the stage's platform, round by round, unless it is stopped or refused.
func (g *playground) apply(stage oracle.Stage) (stopped bool, err error) {
	program, closeFiles, err := g.compile(stage.Platform)
	if err != nil {
		return false, err
	}
	defer closeFiles()
	stack, err := g.backend.Open(g.ctx, program)
	if err != nil {
		return false, err
	}
	release, err := stack.Lock(g.ctx, 0, nil)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, release()) }()

	ctx, interrupt := context.WithCancel(g.ctx)
	defer interrupt()
	var countdown atomic.Int64
	whole := oracle.Round{Platform: stage.Platform, Steering: stage.Steering, Asked: g.world.Named(stage.Steering)}
	var round *oracle.Round
	var verdicts []error
	judge := func(stopped bool) {
		if round != nil {
			round.Stopped = stopped
			verdicts, round = append(verdicts, g.judge(*round)), nil
		}
	}
	options := deploy.Options{Destroy: len(stage.Platform) == 0, Parallel: 16, Steering: plan.Steering{Only: stage.Only, Replace: stage.Replace}}
	options.Progress = func(e progress.Event) {
		if e.Kind == progress.StepStarted && countdown.Add(-1) == 0 {
			interrupt()
		}
	}
	watched := watchedStack{Stack: stack, planning: func() { judge(false) }}
	options.Review = func(p *deploy.Proposal) {
		if deploy.Refusal(p.Plan, deploy.Reviewed) != nil {
			return
		}
		round = new(whole)
		round.Changes = changesOf(p.Plan)
		g.seen["(steps with --only)"] = g.seen["(steps with --only)"] || len(p.Plan.LeftOut) > 0 && len(p.Plan.Phases) > 0
		g.seen["(steps with --replace)"] = g.seen["(steps with --replace)"] || len(whole.Asked) > 0
		g.seen["(several phases)"] = g.seen["(several phases)"] || len(p.Plan.Phases) > 1
		verdicts = append(verdicts, g.arm(stage, p.Plan, &countdown))
		stage.Fail, stage.Interrupt = 0, 0
	}
	proposal, err := deploy.Plan(ctx, &watched, program, options)
	if err == nil {
		err = deploy.Refusal(proposal.Plan, deploy.Reviewed)
	}
	if err == nil {
		err = proposal.Apply(ctx, func(context.Context, *deploy.Proposal) error {
			g.seen["(several rounds)"] = true
			return nil
		})
	}
	maps.DeleteFunc(g.seen, func(_ string, seen bool) bool { return !seen })
	judge(err != nil)
	if verdict := errors.Join(verdicts...); verdict != nil {
		return false, errors.Join(verdict, err)
	}
	if problems, ok := errors.AsType[diag.List](err); ok && problems[0].Code == "order-conflict" {
		g.seen["(a refusal)"] = true
		if whole.Changes = previewedChanges(watched.last); g.world.Contradicts(whole) {
			return false, nil
		}
		return false, fmt.Errorf("refused, although the rules can be kept: %w", err)
	}
	if _, refused := errors.AsType[*deploy.RefusedError](err); refused {
		g.seen["(a refusal of --only or --replace)"] = true
		if whole.Changes = previewedChanges(watched.last); g.justifies(whole, watched.last.Findings.Notices) {
			return false, nil
		}
		return false, fmt.Errorf("refused, for a reason that does not hold: %w", err)
	}
	if failure, ok := errors.AsType[*backends.Failure](err); ok && strings.Contains(failure.Message, injected) {
		g.seen["(a failure)"] = true
		return true, nil
	}
	if err != nil && ctx.Err() != nil {
		g.seen["(an interrupt)"] = true
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return false, errors.Join(g.world.Reached(whole), g.checkNextPlan(stack, program, options.Destroy, stage.Only...))
}

// justifies reports whether there are refusals, and the oracle finds a reason for each in the component that it names.
func (g *playground) justifies(round oracle.Round, notices []plan.Notice) bool {
	refusals := slices.DeleteFunc(slices.Clone(notices), func(n plan.Notice) bool { return n.Level != plan.Refusal })
	return len(refusals) > 0 && !slices.ContainsFunc(refusals, func(n plan.Notice) bool {
		var component string
		if _, err := fmt.Sscanf(n.Help, "apply %s too", &component); err == nil && n.Kind == plan.KindLeftOut {
			return !g.world.CannotLeaveOut(round, component)
		}
		return !round.ReplacesNothing()
	})
}

const injected = "injected failure"

// watchedStack tells when a round is over, and keeps a preview even if its plan is refused.
type watchedStack struct {
	backends.Stack
	planning func()
	last     *backends.Preview
}

func (s *watchedStack) Preview(ctx context.Context, options backends.PreviewOptions) (_ *backends.Preview, err error) {
	s.planning()
	s.last, err = s.Stack.Preview(ctx, options)
	return s.last, err
}

func changesOf(p *plan.Stack) (changes []oracle.Change) {
	for _, component := range p.Components {
		for _, c := range component.Changes {
			changes = append(changes, oracle.Change{Address: c.Address, Action: oracle.Action(c.Action), DeleteFirst: c.DeleteFirst})
		}
	}
	return changes
}

func previewedChanges(p *backends.Preview) (changes []oracle.Change) {
	for _, c := range p.Changes {
		deleteFirst := c.Step != backends.NoStep && p.Order.Changes[c.Step].DeleteFirst
		changes = append(changes, oracle.Change{Address: c.Address, Action: oracle.Action(c.Action), DeleteFirst: deleteFirst})
	}
	return changes
}

// arm starts a round's log, and picks the step that fails or is interrupted.
func (g *playground) arm(stage oracle.Stage, p *plan.Stack, countdown *atomic.Int64) error {
	var commands []string
	steps := 0
	for _, phase := range p.Phases {
		for _, step := range phase.Steps {
			if steps++; step.Action == plan.Replace {
				commands = append(commands, "delete "+step.Address, "create "+step.Address)
			} else if step.Action != plan.Wait {
				commands = append(commands, string(step.Action)+" "+step.Address)
			}
		}
	}
	fail := ""
	if stage.Fail > 0 && len(commands) > 0 {
		fail = commands[stage.Fail%len(commands)]
	}
	if countdown.Store(0); stage.Interrupt > 0 && steps > 0 {
		countdown.Store(int64(1 + stage.Interrupt%steps))
	}
	g.rounds++
	return errors.Join(g.write("log", ""), g.write("fail", fail+"\n"), g.write("round", fmt.Sprintln(g.rounds)))
}

func (g *playground) judge(round oracle.Round) error {
	text, err := os.ReadFile(filepath.Join(g.root, "log"))
	if err != nil {
		return err
	}
	if round.Log, err = oracle.ParseLog(string(text)); err != nil {
		return err
	}
	if err := g.world.Judge(round); err != nil {
		return fmt.Errorf("%w\nplan: %v\n%s", err, round.Changes, oracle.Describe(round.Log))
	}
	return nil
}

// checkNextPlan makes sure that nothing is left to do, and that the state has as many objects as the world.
func (g *playground) checkNextPlan(stack backends.Stack, program *compiler.Program, destroy bool, only ...string) error {
	next, err := deploy.Plan(g.ctx, stack, program, deploy.Options{Destroy: destroy, Parallel: 16, Steering: plan.Steering{Only: only}})
	if err != nil {
		return fmt.Errorf("the next plan: %w", err)
	}
	if next.NeedsApproval() {
		return fmt.Errorf("the next plan is not empty: %v %v %v", changesOf(next.Plan), next.Plan.Phases, next.Plan.Notices)
	}
	status, err := stack.Status(g.ctx)
	if err == nil && (status.Resources != len(g.world.Objects) || len(status.Unfinished) > 0 && len(only) == 0) {
		return fmt.Errorf("%d objects exist, and the state has %d, with %v unfinished", len(g.world.Objects), status.Resources, status.Unfinished)
	}
	return err
}

// checkIntegrity runs Pulumi's own check on the checkpoint that each run of the engine has left in the history.
func (g *playground) checkIntegrity() error {
	paths, err := filepath.Glob(filepath.Join(g.root, ".platc", "state", ".pulumi", "history", "u", "dev", "*.checkpoint.json"))
	if err != nil || len(paths) == 0 && len(g.world.Objects) > 0 {
		return errors.Join(err, errors.New("the stack has no history"))
	}
	for _, path := range paths {
		var stored struct{ Checkpoint apitype.CheckpointV3 }
		text, err := os.ReadFile(path)
		if err = errors.Join(err, json.Unmarshal(text, &stored)); err != nil {
			return err
		}
		stored.Checkpoint.Latest.SecretsProviders = nil // a scenario has no secrets
		snapshot, err := pulumistack.DeserializeDeploymentV3(g.ctx, *stored.Checkpoint.Latest, nil)
		if err == nil {
			err = snapshot.VerifyIntegrity()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
		g.seen["(checkpoints verified)"] = true
	}
	return nil
}
