package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
)

// selection is the part of a command line that picks stacks.
type selection struct {
	stacks               []string
	orders, changedSince string
	shard                shardFlag
	jobs                 count
}

type shardFlag struct{ fleet.Shard }

func (s *shardFlag) Type() string { return "I/N" }

func (s *shardFlag) Set(text string) (err error) {
	s.Shard, err = fleet.ParseShard(text)
	return err
}

func (s *selection) jobsFlag(cmd *cobra.Command) {
	s.jobs = count(fleet.DefaultJobs())
	cmd.Flags().VarP(&s.jobs, "jobs", "j", "Run this many stacks at once")
}

func (s *selection) flags(cmd *cobra.Command) {
	s.jobsFlag(cmd)
	ordersFlag(cmd, &s.orders)
	textFlag(cmd, &s.changedSince, "changed-since", "Keep the stacks that differ from the git revision `REF`, and their readers")
	cmd.Flags().Var(&s.shard, "shard", "Keep part I of N of the stacks, counted from 1")
}

func (a *app) openFleet(s selection) (*fleet.Fleet, error) {
	w, err := a.open(workspace.Options{Orders: s.orders})
	if err != nil {
		return nil, err
	}
	return &fleet.Fleet{Workspace: w, Backend: a.backend, Jobs: int(s.jobs)}, nil
}

// targets gives the stacks that are picked. With stored, they need no user file.
func (s selection) targets(ctx context.Context, f *fleet.Fleet, stored bool) (targets []fleet.Target, err error) {
	if stored {
		var patterns []workspace.Pattern
		if patterns, err = workspace.ParsePatterns(s.stacks); err == nil {
			targets, err = f.Locate(ctx, patterns)
		}
	} else {
		var stacks []addr.Stack
		stacks, err = f.Workspace.Select(s.stacks)
		targets = f.Targets(stacks)
	}
	if err != nil {
		return nil, err
	}
	if s.changedSince != "" {
		changed, err := f.Workspace.ChangedSince(ctx, s.changedSince, stacksOf(targets))
		if err != nil {
			return nil, err
		}
		targets = slices.DeleteFunc(targets, func(t fleet.Target) bool {
			_, found := slices.BinarySearchFunc(changed, t.Stack, f.Workspace.Compare)
			return !found
		})
	}
	return s.shard.Of(targets), nil
}

func stacksOf(targets []fleet.Target) []addr.Stack {
	stacks := make([]addr.Stack, len(targets))
	for i, t := range targets {
		stacks[i] = t.Stack
	}
	return stacks
}

// openStack gives the state of the one stack that text names. It needs neither the user's file nor sound components.
func (a *app) openStack(ctx context.Context, text string) (addr.Stack, backends.Stack, error) {
	s := selection{stacks: []string{text}}
	f, err := a.openFleet(s)
	if err != nil {
		return addr.Stack{}, nil, err
	}
	targets, err := s.targets(ctx, f, true)
	if err != nil {
		return addr.Stack{}, nil, err
	}
	name, err := workspace.Only(text, stacksOf(targets))
	if err != nil {
		return addr.Stack{}, nil, err
	}
	stack, err := f.Open(ctx, targets[0])
	return name, stack, err
}

// startRun also shows the spec's warnings.
func (a *app) startRun(ctx context.Context, f *fleet.Fleet, targets []fleet.Target, o fleet.Options) (*fleet.Run, error) {
	o.Progress, o.Kill = a.progress, a.kill
	run, err := f.Start(ctx, targets, o)
	if err != nil {
		return nil, err
	}
	_ = a.diagnose(a.errOut, run.Warnings)
	return run, nil
}

// closingTable says how each stack came out.
func (a *app) closingTable(to io.Writer, run *fleet.Run) {
	var rows [][]string
	for _, o := range run.Outcomes() {
		took := ""
		if o.Took > 0 {
			took = strconv.FormatFloat(o.Took.Round(100*time.Millisecond).Seconds(), 'f', 1, 64) + "s"
		}
		rows = append(rows, []string{o.Stack.String(), took, o.Result})
	}
	if len(rows) > 1 {
		fmt.Fprintln(to)
		_ = view.Table(to, []string{"STACK", "TIME", "RESULT"}, rows, a.style(to))
	}
}
