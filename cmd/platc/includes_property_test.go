package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/platc/platc/backends/pulumi"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/testing/oracle"
)

// TestWrappingOnlyMoves applies a random platform, wraps a random set of its resources in an include, and takes them
// out again. The oracle then judges the destroy, which shows that the recorded order has come through.
// PLATC_PROPERTY_CASES sets the number of seeds, and PLATC_PROPERTY_SEED the first.
func TestWrappingOnlyMoves(t *testing.T) {
	isolateEngine(t)
	var moved atomic.Int64
	cases := eachSeed(func(seed uint64) {
		root := t.TempDir()
		g := &playground{ctx: t.Context(), root: root, backend: pulumi.New(root, ""), seen: map[string]bool{}}
		defer g.backend.Close()
		platform := oracle.Generate(seed)[0].Platform
		wrapped, unwrapped, there := platform.Wrap(seed)
		back := map[string]string{}
		for from, to := range there {
			back[to] = from
		}
		apply := func(p oracle.Platform) func() error {
			return func() error { _, err := g.apply(oracle.Stage{Platform: p}); return err }
		}
		for i, step := range []func() error{
			apply(platform), func() error { return g.move(wrapped, there) }, func() error { return g.move(unwrapped, back) }, apply(nil), g.checkIntegrity,
		} {
			if err := step(); err != nil {
				t.Errorf("seed %d, step %d: %v\n%s", seed, i+1, err, oracle.Scenario{{Platform: platform}, {Platform: wrapped}})
				break
			}
		}
		moved.Add(int64(len(there)))
	})
	t.Logf("%d objects moved in and out, in %d cases", moved.Load(), cases)
}

// move applies a platform whose plan must be just these moves, and must touch no object.
func (g *playground) move(p oracle.Platform, want map[string]string) (err error) {
	program, closeFiles, err := g.compile(p)
	if err != nil {
		return err
	}
	defer closeFiles()
	stack, err := g.backend.Open(g.ctx, program)
	if err != nil {
		return err
	}
	release, err := stack.Lock(g.ctx, 0, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	proposal, err := deploy.Plan(g.ctx, stack, program, deploy.Options{Parallel: 16})
	if err != nil {
		return err
	}
	got := map[string]string{}
	for _, component := range proposal.Plan.Components {
		for _, c := range component.Changes {
			if got[c.MovedFrom] = c.Address; c.Action != plan.Move {
				return fmt.Errorf("the plan would %s %s", c.Action, c.Address)
			}
		}
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the plan moves %v, want %v", got, want)
	}
	noRound := func(context.Context, *deploy.Proposal) error { return errors.New("a move needs no further round") }
	if err := errors.Join(g.write("log", ""), proposal.Apply(g.ctx, noRound)); err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(g.root, "log"))
	if err != nil {
		return err
	}
	steps, err := oracle.ParseLog(string(text))
	if slices.ContainsFunc(steps, func(s *oracle.Step) bool { return s.Op != oracle.Lookup }) {
		return fmt.Errorf("the apply ran\n%s", oracle.Describe(steps))
	}
	return errors.Join(err, g.checkNextPlan(stack, program, false))
}
