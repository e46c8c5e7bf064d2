package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/words"
)

// defaultEntries is how many entries of each stack are shown where nothing else says how far to go back.
const defaultEntries = 20

type historyOptions struct {
	selection
	format, component   string
	since               moment
	limit, entry, round count
	all                 bool
}

// moment is a flag that takes a time, or how long ago that was.
type moment struct{ time.Time }

func (m *moment) Type() string { return "TIME" }

func (m *moment) String() string {
	if m.IsZero() {
		return ""
	}
	return m.Format(time.RFC3339)
}

func (m *moment) Set(text string) error {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			m.Time = at
			return nil
		}
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			m.Time = time.Now().UTC().AddDate(0, 0, -int(days))
			return nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		m.Time = time.Now().Add(-ago)
		return nil
	}
	return errors.New("use a date such as 2026-01-31, a time such as 2026-01-31T14:00:00Z, or an age such as 12h or 7d")
}

func newHistoryCommand(a *app) *cobra.Command {
	var o historyOptions
	cmd := &cobra.Command{
		Use:   "history [STACKS]",
		Short: "Show who changed the stacks, when, from which commit, and how it ended",
		Example: `  platc history user1/prod
  platc history '*/prod' --since 7d --component database
  platc history --all --format json
  platc history user1/prod --entry 12 --format html > plan.html`,
		ValidArgsFunction: a.completeStacks(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.stacks = args
			return runHistory(cmd.Context(), a, o)
		},
	}
	flags := cmd.Flags()
	flags.Var(&o.since, "since", "Go back to this date, time or age, as in 2026-01-31 or 7d")
	textFlag(cmd, &o.component, "component", "Keep the entries that changed the component ordered as `NAME`")
	flags.VarP(&o.limit, "limit", "n", fmt.Sprintf("Show this many entries of each stack (default %d, without --since)", defaultEntries))
	flags.BoolVar(&o.all, "all", false, "Show every entry, and so check the whole chain")
	flags.Var(&o.entry, "entry", "Show the plan of this entry of one stack")
	flags.Var(&o.round, "round", "Show the plan of this round of that entry (default 1)")
	formatFlag(cmd, &o.format, planFormats...)
	o.jobsFlag(cmd)
	ordersFlag(cmd, &o.orders)
	_ = cmd.RegisterFlagCompletionFunc("component", a.complete((*workspace.Workspace).ComponentNames))
	cmd.MarkFlagsMutuallyExclusive("entry", "all", "limit")
	cmd.MarkFlagsMutuallyExclusive("entry", "all", "since")
	cmd.MarkFlagsMutuallyExclusive("entry", "component")
	return cmd
}

func runHistory(ctx context.Context, a *app, o historyOptions) error {
	switch {
	case o.entry > 0 && len(o.stacks) != 1:
		return control.Usagef("--entry needs one STACK, such as user1/prod")
	case o.entry == 0 && o.round > 0:
		return control.Usagef("--round needs --entry")
	case o.entry == 0 && o.format != "text" && o.format != "json":
		return control.Usagef("--format %s is for the plan of one entry: add --entry N", o.format)
	}
	f, err := a.openFleet(o.selection)
	if err != nil {
		return err
	}
	patterns, err := f.Workspace.ParsePatterns(o.stacks)
	if err != nil {
		return err
	}
	targets, err := f.Remembered(ctx, patterns)
	if err != nil {
		return err
	}
	if o.entry == 0 {
		return a.listEntries(ctx, f, targets, o)
	}
	if _, err := workspace.Only(o.stacks[0], fleet.StacksOf(targets)); err != nil {
		return err
	}
	return a.showEntry(ctx, f, targets[0], o)
}

func (a *app) listEntries(ctx context.Context, f *fleet.Fleet, targets []fleet.Target, o historyOptions) error {
	query := audit.Query{Since: o.since.Time, Component: o.component, Limit: int(o.limit)}
	if !o.all && o.since.IsZero() {
		query.Limit = cmp.Or(query.Limit, defaultEntries)
	}
	pasts := f.Histories(ctx, targets, query)
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, cut := []audit.Found{}, []string{}
	var unread fleet.Error
	for _, past := range pasts {
		entries = newestFirst(entries, past.Entries)
		if past.More {
			cut = append(cut, past.String())
		}
		if past.Err != nil {
			unread.Outcomes = append(unread.Outcomes, fleet.Outcome{Stack: past.Stack, Err: past.Err})
		}
	}
	// A component that is gone may be in no file any more, so a name is doubted only once it has found nothing.
	if known := f.Workspace.ComponentNames(); len(entries) == 0 && o.component != "" && !slices.Contains(known, o.component) {
		if meant, ok := diag.Closest(o.component, known); ok {
			a.warn("no component is ordered as %q; did you mean %s?", o.component, meant)
		}
	}
	var err error
	if o.format == "json" {
		err = a.writeJSON(struct {
			FormatVersion int           `json:"formatVersion"`
			Entries       []audit.Found `json:"entries"`
			More          []string      `json:"more"`
		}{1, entries, cut})
	} else if err = a.writeEntries(entries...); len(cut) > 0 {
		fmt.Fprintf(a.errOut, "There are older entries of %s: use --limit, --since or --all.\n", words.Few(cut, 3))
	} else if len(entries)+len(unread.Outcomes) == 0 {
		fmt.Fprintln(a.errOut, "No entries.")
	}
	if len(unread.Outcomes) > 0 {
		return &unread
	}
	return err
}

// newestFirst merges two lists by time. Each keeps its own sequence, whatever the clocks of its hosts said.
func newestFirst(a, b []audit.Found) []audit.Found {
	merged := make([]audit.Found, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].Started.After(a[0].Started) {
			merged, b = append(merged, b[0]), b[1:]
		} else {
			merged, a = append(merged, a[0]), a[1:]
		}
	}
	return append(append(merged, a...), b...)
}

func (a *app) showEntry(ctx context.Context, f *fleet.Fleet, t fleet.Target, o historyOptions) error {
	reader, err := f.History(ctx, t)
	var found audit.Found
	if err == nil {
		found, err = reader.Entry(ctx, int(o.entry))
	}
	round, rounds := cmp.Or(int(o.round), 1), len(found.Rounds)
	switch {
	case has[*audit.NoEntryError](err):
		return control.Usagef("%s: %v", t.Stack, err)
	case err != nil:
		return inStack(t.Stack, err)
	case rounds == 0 && o.format == "text" && o.round == 0:
		return a.writeEntries(found)
	case rounds == 0:
		return control.Usagef("entry %d of %s is of `%s`, which has no plan", o.entry, t.Stack, found.Command)
	case round > rounds:
		return control.Usagef("entry %d of %s has no round %d: the last is %d", o.entry, t.Stack, round, rounds)
	}
	p, err := reader.Plan(ctx, found.Rounds[round-1])
	if err != nil {
		return inStack(t.Stack, err)
	}
	if rounds > 1 && o.round == 0 {
		fmt.Fprintf(a.errOut, "This is the first of %d rounds: --round shows the others.\n", rounds)
	}
	if o.format == "text" {
		if err := a.writeEntries(found); err != nil {
			return err
		}
		fmt.Fprintln(a.out)
	}
	return a.writePlan(p, o.format, "")
}
