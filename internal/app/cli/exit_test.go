package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

func inStacks(changed bool, errs ...error) error {
	all := &fleet.Error{Changed: changed}
	for i, err := range errs {
		all.Outcomes = append(all.Outcomes, fleet.Outcome{Stack: addr.Stack{User: fmt.Sprint("u", i), Stage: "dev"}, Err: err})
	}
	return all
}

func noEnv(string) (string, bool) { return "", false }

func TestExitCodes(t *testing.T) {
	failure, refusal := &backends.Failure{Message: "no"}, deploy.Refusef("no")
	mistake, partial := diag.List{{Message: "no"}}, &deploy.PartialError{Cause: refusal}
	for name, c := range map[string]struct {
		err  error
		want int
	}{
		"nothing":                     {nil, 0},
		"anything":                    {errors.New("no"), 1},
		"a mistake":                   {fmt.Errorf("planning: %w", mistake), 3},
		"settings":                    {errors.Join(errors.New("no"), backends.ErrSettings), 3},
		"a lock":                      {&backends.LockedError{}, 4},
		"a later round refused":       {partial, 5},
		"a later round interrupted":   {&deploy.PartialError{Cause: context.Canceled}, 130},
		"only refusals":               {inStacks(false, refusal, &backends.LockedError{}), 4},
		"a refusal after a change":    {inStacks(true, refusal), 5},
		"a failure among the rest":    {inStacks(true, refusal, failure, partial, mistake), 1},
		"a failure beside a refusal":  {errors.Join(refusal, inStacks(false, failure)), 1},
		"a mistake after a change":    {inStacks(true, mistake, partial), 3},
		"an interrupt at the prompt":  {errors.Join(inStacks(false, failure), context.Canceled), 130},
		"an interrupt beside failure": {inStacks(false, failure, context.Canceled), 130},
	} {
		if got := exitCode(c.err); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestEachErrorIsSaidOnceAndAsText(t *testing.T) {
	failure := &backends.Failure{Address: "app.run", Message: "bad\x1b[2J\nerror: forged"}
	mistake := diag.List{diag.Errorf(diag.Span{File: "a.yaml", Line: 2, Col: 1}, "code", "wrong")}
	var out strings.Builder
	a := &app{errOut: &out, env: noEnv}
	a.report(&cobra.Command{}, inStacks(false, errors.Join(failure, errors.Join(failure, mistake)), failure, mistake))
	want := "a.yaml:2:1: error: wrong [code]\nerror: u0/dev, u1/dev: app.run: failed: bad\\x1b[2J\n  error: forged\n"
	if out.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &out, want)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range newRootCommand(&app{env: noEnv}).Commands() {
		if !strings.Contains(cmd.Example, "platc "+cmd.Name()) {
			t.Errorf("%s has none", cmd.Name())
		}
	}
}
