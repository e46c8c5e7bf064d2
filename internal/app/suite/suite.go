// Package suite runs the tests of a platform's components, on the real compiler, scheduler, guards and engine:
//
//	bind ─▶ projection ─▶ plan ─▶ guards ─▶ apply ─▶ projection ─▶ expectations ─▶ plan again, which must be empty
//
// The engine needs a value for every output, so mock providers make up those that nobody has mocked. Nothing is
// judged by them: decisions and expectations are evaluated in the projections, where they are unknown.
package suite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

// Result is what came of one test.
type Result struct {
	Test *spec.Test
	// Steps are those that ran. Only the last can have failed, since the others would start from a wrong state.
	Steps []StepResult
	// Unchecked says what the test cannot have seen.
	Unchecked []string
}

// StepResult is what came of one step.
type StepResult struct {
	Failures diag.List
	Took     time.Duration
	// Changed has the actions of its plans, by address, and Steps the operations and waits that ran.
	Changed map[string]string
	Steps   []*mocking.Step
}

// Failures are empty for a test that has passed.
func (r *Result) Failures() diag.List { return r.Steps[len(r.Steps)-1].Failures }

// session is one test while it runs.
type session struct {
	backend mocking.Backend
	// used has the places of the mocks, and of the entries of `existing`, that have matched something.
	used map[diag.Span]bool
	// applied are the places of the mocks that the objects have been given.
	applied   map[diag.Span]bool
	unchecked map[string]bool
	// asked has what each call of a lookup was given in the last step that applied it.
	asked map[addr.Address]string
	// kinds has the catalog's name for each that a step orders.
	kinds map[string]string
}

// Run plays a test on a backend that it has to itself. Its error is that of the context.
func Run(ctx context.Context, w *workspace.Workspace, backend mocking.Backend, test *spec.Test) (*Result, error) {
	s := &session{
		backend: backend, used: map[diag.Span]bool{}, applied: map[diag.Span]bool{}, unchecked: map[string]bool{},
		asked: map[addr.Address]string{}, kinds: map[string]string{},
	}
	steps := make([]*step, len(test.Steps))
	for i, written := range test.Steps {
		steps[i] = &step{session: s, TestStep: written}
		steps[i].bind(w, addr.Stack{User: test.User, Stage: test.Stage})
	}
	result := &Result{Test: test}
	for i, st := range steps {
		began := time.Now()
		if st.Failures = strayMocks(st.TestStep, steps); len(st.Failures) == 0 {
			st.play(ctx)
		}
		if i == len(steps)-1 && len(st.Failures) == 0 {
			st.Failures = s.idle(test)
		}
		st.Failures, st.Took = st.catalog.Conceal(st.Failures), time.Since(began)
		if result.Steps = append(result.Steps, st.StepResult); len(st.Failures) > 0 {
			break
		}
	}
	result.Unchecked = slices.Sorted(maps.Keys(s.unchecked))
	return result, ctx.Err()
}

func (s *session) noteUnchecked(program *compiler.Program) {
	for address, declared := range program.Resources {
		if declared.Packaged && !declared.Absent {
			s.unchecked[fmt.Sprintf("the children of %s, which only its package knows", address)] = true
		}
	}
	for _, provider := range program.Providers {
		if provider.Unchecked {
			s.unchecked[fmt.Sprintf("the types, properties and children of %s, whose schema could not be had", provider.Package.Name)] = true
		}
	}
}

// strayMocks finds a step's mocks of what no step has. It says nothing where a step that should bind does not.
func strayMocks(written *spec.TestStep, steps []*step) (failures diag.List) {
	var names []string
	for _, st := range steps {
		if st.program == nil {
			if st.Error.Text == "" {
				return nil
			}
			continue
		}
		for _, node := range st.program.Graph.Nodes() {
			if node.Kind == addr.Resource || node.Kind == addr.Lookup {
				names = append(names, namesOf(node)...)
			}
		}
	}
	for _, mock := range slices.Concat(written.Mocks, written.MocksAfter) {
		if !slices.ContainsFunc(names, func(name string) bool { return mock.Text == name || strings.HasPrefix(mock.Text, name+"[") }) {
			failures.Add(diag.Errorf(mock.At, "", "no step has a resource or a lookup %s", mock.Text).
				Helpf("%s", diag.Suggest(mock.Text, names, "write an address such as vm.disks, \"vm.disks[data]\" or vm.lookups.image")))
		}
	}
	return failures.Distinct()
}

// idle finds what a test says to no effect.
func (s *session) idle(test *spec.Test) (failures diag.List) {
	for _, st := range test.Steps {
		for _, mock := range slices.Concat(st.Mocks, st.MocksAfter) {
			if !s.used[mock.At] {
				failures.Add(diag.Errorf(mock.At, "", "nothing uses this mock: no step that has it has an instance %s", mock.Text).Helpf("check the key, or remove the mock"))
			}
		}
		for _, name := range st.Existing {
			if !s.used[name.At] {
				failures.Add(diag.Errorf(name.At, "", "no step has an instance %s with `adopt`", name.Text).Helpf("check the address, or remove it"))
			}
		}
	}
	return failures.Distinct()
}

func mistakesIn(err error) diag.List {
	mistakes, _ := errors.AsType[diag.List](err)
	return slices.DeleteFunc(slices.Clone(mistakes), func(d diag.Diagnostic) bool { return d.Warning })
}

func list(names []string) string { return words.Few(names, 5) }

func indented(lines []string) string { return "\n  " + strings.Join(lines, "\n  ") }

// asKey is an address as it is written in a test.
func asKey(address string) string {
	if strings.ContainsAny(address, "[]{},:#\n") {
		return fmt.Sprintf("%q", address)
	}
	return address
}
