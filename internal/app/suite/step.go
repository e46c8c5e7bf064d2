package suite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/projection"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// The errors that a step can expect, besides the codes of mistakes and the kinds of notice.
const (
	codeFailed    = "failed"
	codeUnsettled = "unsettled"
)

// forget is the delete of an object that is left in place.
const forget = "forget"

// parallel is so high that no operation waits for a slot, which a failing one would never give up.
const parallel = 1 << 10

// step is one step of a test while it runs.
type step struct {
	*session
	*spec.TestStep
	StepResult
	catalog *compiler.Catalog
	// program is nil if the step's order has mistakes.
	program *compiler.Program
	// errs are the errors of the apply, each with the code by which a test can expect it.
	errs diag.List
	// planned are the changes of all its rounds.
	planned []plan.Change

	script *mocking.Script
	stack  mocking.Stack
}

func (st *step) fail(failures ...diag.Diagnostic) { st.Failures.Add(failures...) }

// failOnce is for a failure that several instances may have.
func (st *step) failOnce(failure diag.Diagnostic) {
	if !slices.ContainsFunc(st.Failures, func(d diag.Diagnostic) bool { return d.Message == failure.Message }) {
		st.fail(failure)
	}
}

func (st *step) bind(w *workspace.Workspace, name addr.Stack) {
	variant := w.Mocked(st.Platform, st.Env)
	program, problems := variant.Bind(name)
	st.catalog, st.program = variant.Catalog, program
	if st.noteErrors(problems.Err()); program != nil {
		st.noteUnchecked(program)
		for _, c := range program.Components {
			st.kinds[c.Name] = c.Kind
		}
	}
}

func (st *step) play(ctx context.Context) {
	defer st.checkError()
	if st.program == nil {
		return
	}
	before := st.prepare(ctx, st.Mocks, true)
	if before == nil {
		return
	}
	had, err := st.stack.Made(ctx)
	if err == nil {
		err = st.apply(ctx)
	}
	st.Steps = st.script.Trace.Steps()
	if guessed := st.Failures; len(guessed) > 0 && st.Changes != nil {
		st.Failures = nil
		st.checkChanges()
		st.fail(guessed...)
	}
	if st.explain(err, before); len(st.Failures) > 0 || !st.isExpected() {
		return
	}
	if st.judge(ctx, had); err == nil && len(st.Failures) == 0 {
		st.planAgain(ctx)
	}
}

// prepare opens the stack with these mocks, if all that decides which resources there are can be told from them.
func (st *step) prepare(ctx context.Context, written []spec.Field, applying bool) *projection.Projection {
	m := newMocks(written, nil)
	s, err := projection.Make(st.program, m)
	st.fail(m.mistakes.Distinct()...)
	if len(st.Failures) > 0 || st.noteErrors(err) || st.undecided(s) {
		return nil
	}
	st.script = &mocking.Script{Outputs: m.outputs, Existing: st.existing(s), Actions: map[string]plan.Action{}}
	if applying && st.Changes != nil {
		for _, change := range st.Changes.Value.Fields {
			st.script.Actions[change.Text] = plan.Action(change.Value.Value.Text())
		}
	}
	if applying {
		st.script.Trace.Fails = func(step *mocking.Step) bool {
			return slices.ContainsFunc(st.Fail, func(name spec.Name) bool { return names(name.Text, step) })
		}
	}
	st.stack = st.backend.Open(st.program, st.script)

	// A mock that is new takes effect at once, also for an object that nothing else changes.
	restated := map[addr.Address]value.Value{}
	for instance, places := range m.from {
		for _, at := range places {
			if st.used[at] = true; !st.applied[at] {
				restated[instance] = m.outputs[instance]
			}
		}
	}
	for _, mock := range written {
		st.applied[mock.At] = true
	}
	if st.noteErrors(st.stack.Restate(ctx, restated)) {
		return nil
	}
	return s
}

func (st *step) undecided(s *projection.Projection) bool {
	for _, node := range slices.SortedFunc(maps.Keys(s.Undecided), addr.Compare) {
		st.fail(unmocked(st.At, "which instances "+node.String()+" has", s.Undecided[node]))
	}
	return len(s.Undecided) > 0
}

func (st *step) existing(s *projection.Projection) map[addr.Address]bool {
	existing := map[addr.Address]bool{}
	for _, instances := range s.Instances {
		for _, instance := range instances {
			for _, name := range st.Existing {
				if instance.Adopt != "" && slices.Contains(namesOf(instance.Address), name.Text) {
					existing[instance.Address], st.used[name.At] = true, true
				}
			}
		}
	}
	return existing
}

// errStopped ends an apply whose reasons are noted already.
var errStopped = errors.New("the test has stopped the apply")

func (st *step) apply(ctx context.Context) error {
	st.Changed = map[string]string{}
	stopped := false
	review := func(p *deploy.Proposal) { stopped = stopped || !st.review(p.Plan) }
	approve := func(context.Context, *deploy.Proposal) error {
		if stopped {
			return errStopped
		}
		return nil
	}
	proposal, err := deploy.Plan(ctx, st.stack, st.program, deploy.Options{Parallel: parallel, Review: review})
	if err == nil && !stopped {
		err = proposal.Apply(ctx, approve)
	}
	if stopped {
		return errStopped
	}
	return err
}

// review takes note of the plan of one round, and reports whether it may be applied.
func (st *step) review(p *plan.Stack) bool {
	refused := st.guard(p)
	for _, component := range p.Components {
		for _, c := range component.Changes {
			if _, earlier := st.Changed[c.Address]; !earlier && c.Action != plan.Deferred {
				st.Changed[c.Address], st.planned = actionOf(c), append(st.planned, c)
			}
			// A guess does no harm in a plan that is refused for something else, unless the changes are to be judged.
			matters := len(refused) == 0 || refused[c.Address] || st.Changes != nil
			if guessed := st.script.Guessed(c.Address); c.Action == plan.Update && len(guessed) > 0 && matters {
				st.fail(diag.Errorf(st.At, "", "%s changes in %s, and only its provider knows whether that replaces it", c.Address, list(guessed)).
					Helpf("under `expect.changes`, write `%s: update` or `%[1]s: replace`", asKey(c.Address)))
			}
		}
	}
	return len(st.Failures)+len(refused) == 0
}

// guard notes what would refuse `platc apply --yes`, or an approved apply. It gives the addresses that this is about.
func (st *step) guard(p *plan.Stack) (refused map[string]bool) {
	refused, purpose := map[string]bool{}, deploy.Unreviewed
	if st.Approve {
		purpose = deploy.Reviewed
	}
	for _, n := range p.Notices {
		if deploy.Refusal(&plan.Stack{Notices: []plan.Notice{n}}, purpose) == nil {
			continue
		}
		refusal := diag.Errorf(st.At, diag.Code(n.Kind), "%s", n.Message)
		if n.Level == plan.Review {
			refusal = refusal.Helpf("`approve: true` lets this step go on, as a person's approval would")
		}
		st.errs, refused[n.Address] = append(st.errs, refusal), true
	}
	return refused
}

func actionOf(c plan.Change) string {
	if c.Action == plan.Delete && c.Retained {
		return forget
	}
	return string(c.Action)
}

// explain sorts an error of the engine. The projection has evaluated all that is known, so what fails only now has met a made-up value.
func (st *step) explain(err error, s *projection.Projection) {
	misled := st.script.Misled()
	if len(misled) == 0 || err == nil {
		st.noteErrors(err)
		return
	}
	for _, node := range misled {
		failure := unmocked(st.At, node.String(), unknownSources(s.Made[node]))
		for _, mistake := range mistakesIn(err) {
			failure = failure.Notef(mistake.At, "with a made-up value: %s", mistake.Message)
		}
		st.fail(failure)
	}
}

// noteErrors reports whether there is one.
func (st *step) noteErrors(err error) bool {
	_, failed := errors.AsType[*backends.Failure](err)
	switch mistakes := mistakesIn(err); {
	case err == nil, errors.Is(err, errStopped):
	case len(mistakes) > 0 && !failed:
		for _, d := range mistakes {
			if d.Code == "unset-env" {
				d = d.Helpf("a test sees none of the real environment: give it a value under `env`")
			}
			st.errs.Add(d)
		}
	default:
		st.errs.Add(diag.Errorf(st.At, codeFailed, "%v", err))
	}
	return err != nil
}

// planAgain makes sure that the step has come to rest.
func (st *step) planAgain(ctx context.Context) {
	s := st.prepare(ctx, st.MocksAfter, false)
	if s == nil {
		return
	}
	again, err := deploy.Plan(ctx, st.stack, st.program, deploy.Options{Parallel: parallel})
	if st.explain(err, s); err != nil || !again.Plan.HasChanges() {
		return
	}
	var lines []string
	for _, component := range again.Plan.Components {
		for _, c := range component.Changes {
			lines = append(lines, fmt.Sprintf("%s %s (%s)", actionOf(c), c.Address, c.Cause))
		}
	}
	for _, output := range again.Plan.Outputs {
		lines = append(lines, "output "+output.Path)
	}
	unsettled := diag.Errorf(st.At, codeUnsettled, "the step is applied, but the next plan is not empty:")
	for _, n := range again.Plan.Notices {
		if n.Kind == plan.KindFlipFlop || n.Kind == plan.KindRecord {
			lines = append(lines, n.Message)
		}
	}
	unsettled.Message += indented(lines)
	st.errs.Add(unsettled)
}
