package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// selection is the part of a command line that picks stacks.
type selection struct {
	stacks               []string
	orders, changedSince string
	changed              bool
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
	cmd.Flags().BoolVar(&s.changed, "changed", false, "Keep the stacks that differ from their own last full apply, and their readers")
	cmd.MarkFlagsMutuallyExclusive("changed", "changed-since")
	cmd.Flags().Var(&s.shard, "shard", "Keep part I of N of the stacks, counted from 1")
}

func (s selection) picked(a *app) fleet.Selection {
	return fleet.Selection{
		Stacks: s.stacks, ChangedSince: s.changedSince, Changed: s.changed, Shard: s.shard.Shard,
		Warn: func(warnings diag.List) { _ = a.diagnose(a.errOut, warnings) },
	}
}

func (a *app) openFleet(s selection) (*fleet.Fleet, error) {
	if _, err := a.open(workspace.Options{Orders: s.orders}); err != nil {
		return nil, err
	}
	return a.platform.Fleet(int(s.jobs)), nil
}

// openStack gives the state of the one stack that text names. It needs neither the user's file nor sound components.
func (a *app) openStack(ctx context.Context, text string) (addr.Stack, backends.Stack, error) {
	s := selection{stacks: []string{text}}
	f, err := a.openFleet(s)
	if err != nil {
		return addr.Stack{}, nil, err
	}
	targets, err := f.Select(ctx, s.picked(a), true)
	if err != nil {
		return addr.Stack{}, nil, err
	}
	name, err := workspace.Only(text, fleet.StacksOf(targets))
	if err != nil {
		return addr.Stack{}, nil, err
	}
	stack, err := f.Open(ctx, targets[0])
	return name, stack, err
}

// closingTable says how each stack came out.
func (a *app) closingTable(to io.Writer, outcomes []fleet.Outcome) {
	var rows [][]string
	for _, o := range outcomes {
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
