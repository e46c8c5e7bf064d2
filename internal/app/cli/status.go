package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/words"
)

type statusOptions struct {
	selection
	format string
}

// stackStatus is the JSON form of one stack's status.
type stackStatus struct {
	Stack      string           `json:"stack"`
	Project    string           `json:"project"`
	Orphan     bool             `json:"orphan"`
	Applied    time.Time        `json:"applied,omitzero"`
	Commit     string           `json:"commit,omitempty"`
	Dirty      bool             `json:"dirty,omitempty"`
	Complete   bool             `json:"complete"`
	LeftOut    []string         `json:"leftOut"`
	Resources  int              `json:"resources"`
	Components []string         `json:"components"`
	Reads      []string         `json:"reads"`
	Locks      []lockStatus     `json:"locks"`
	Unfinished []unfinishedWork `json:"unfinished"`
	Rescues    []string         `json:"rescueFiles,omitempty"`
	Error      string           `json:"error,omitempty"`
	// Versions has, by component, those that are not the default.
	Versions map[string]string `json:"versions"`
}

type lockStatus struct {
	User  string    `json:"user"`
	Host  string    `json:"host"`
	PID   int       `json:"pid"`
	Since time.Time `json:"since"`
}

type unfinishedWork struct {
	Address string `json:"address"`
	What    string `json:"what"`
	Blocks  bool   `json:"blocksApply"`
}

func newStatusCommand(a *app) *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [STACKS]",
		Short: "Show the last apply and its commit, locks, unfinished work, and stacks that no user file names",
		Example: `  platc status
  platc status '*/prod' --format json`,
		ValidArgsFunction: a.completeStacks(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.stacks = args
			return runStatus(cmd.Context(), a, o)
		},
	}
	o.jobsFlag(cmd)
	ordersFlag(cmd, &o.orders)
	formatFlag(cmd, &o.format, "text", "json")
	return cmd
}

func runStatus(ctx context.Context, a *app, o statusOptions) error {
	if o.format == "json" {
		return a.showStored(ctx, o.selection, a.writeStatusJSON)
	}
	return a.showStored(ctx, o.selection, a.writeStatus)
}

// showStored reads the states of the stacks, orphans included. It shows them even if some cannot be read, and then fails.
func (a *app) showStored(ctx context.Context, o selection, show func([]fleet.Stored) error) error {
	f, err := a.openFleet(o)
	if err != nil {
		return err
	}
	patterns, err := f.Workspace.ParsePatterns(o.stacks)
	if err = cmp.Or(err, f.Workspace.Settings().Err()); err != nil {
		return err
	}
	stored, unlisted := f.Status(ctx, patterns)
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, p := range patterns {
		if unlisted == nil && !slices.ContainsFunc(stored, func(s fleet.Stored) bool { return p.Matches(s.Stack) }) {
			return f.Workspace.NoMatch(p)
		}
	}
	var unread fleet.Error
	for _, s := range stored {
		if s.Err != nil {
			unread.Outcomes = append(unread.Outcomes, fleet.Outcome{Stack: s.Stack, Err: s.Err})
		}
	}
	err = show(stored)
	if len(unread.Outcomes) > 0 {
		return errors.Join(&unread, unlisted)
	}
	return errors.Join(unlisted, err)
}

func (a *app) writeStatusJSON(stored []fleet.Stored) error {
	stacks := make([]stackStatus, len(stored))
	for i, s := range stored {
		history := s.Status.History
		stacks[i] = stackStatus{
			Stack: s.String(), Project: s.Project, Orphan: s.Orphan, Applied: history.Applied, Complete: history.Program != "", Resources: s.Status.Resources,
			Components: sortedKeys(history.Components), Reads: sortedKeys(history.Reads), Locks: []lockStatus{}, Unfinished: []unfinishedWork{},
			Versions: versionsOf(s), LeftOut: append([]string{}, history.LeftOut...), Commit: history.Commit, Dirty: history.Dirty,
			Rescues: s.Status.Rescues,
		}
		for _, owner := range s.Status.Holders {
			stacks[i].Locks = append(stacks[i].Locks, lockStatus(owner))
		}
		for _, u := range s.Status.Unfinished {
			stacks[i].Unfinished = append(stacks[i].Unfinished, unfinishedWork{u.Address, u.What, u.Blocks})
		}
		if s.Err != nil {
			stacks[i].Error = s.Err.Error()
		}
	}
	return a.writeJSON(struct {
		FormatVersion int           `json:"formatVersion"`
		Stacks        []stackStatus `json:"stacks"`
	}{1, stacks})
}

func versionsOf(s fleet.Stored) map[string]string {
	versions := map[string]string{}
	for name, c := range s.Status.History.Components {
		if c.Version != "" {
			versions[name] = c.Version
		}
	}
	for whole, c := range s.Status.History.Included {
		if c.Version != "" {
			versions[strings.TrimSuffix(whole, "/")] = c.Version
		}
	}
	return versions
}

// sortedKeys is never nil, so JSON shows it as a list.
func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}

func (a *app) writeStatus(stored []fleet.Stored) error {
	var rows [][]string
	for _, s := range stored {
		applied, resources := "never", strconv.Itoa(s.Status.Resources)
		if s.Err != nil {
			applied, resources = "?", "?"
		} else if at := s.Status.History.Applied; !at.IsZero() {
			applied = at.UTC().Format(time.RFC3339)
		} else if s.Status.History.User != "" {
			applied = "unfinished"
		}
		rows = append(rows, []string{s.String(), applied, shortCommit(s.Status.History.Commit, s.Status.History.Dirty), resources, condition(s)})
	}
	if err := view.Table(a.out, []string{"STACK", "LAST APPLY", "COMMIT", "RESOURCES", "NOTES"}, rows, a.style(a.out)); err != nil {
		return written(err)
	}
	for _, s := range stored {
		lines := a.openMatters(s.Stack, s.Status)
		if leftOut := s.Status.History.LeftOut; len(leftOut) > 0 {
			lines = append(lines, "the last apply left out "+words.Few(leftOut, 20)+"; to catch up: "+shellWords(append(a.invocation("apply"), s.String())...))
		}
		if s.Shadowed && s.Err == nil {
			lines = append(lines, fmt.Sprintf("the project %s still holds it, but the user's file names another", s.Project),
				fmt.Sprintf("  to go on with it, or to destroy it, first set `project: %s` there again", s.Project))
		} else if s.Orphan && s.Err == nil {
			lines = append(lines, "no user file names it; to remove it: "+shellWords(append(a.invocation("destroy"), s.String())...))
		}
		if len(lines) > 0 {
			a.writeSection(s.String(), lines)
		}
	}
	return nil
}

func (a *app) writeSection(title string, lines []string) {
	fmt.Fprintf(a.out, "\n%s\n", view.Escape(title))
	for _, line := range lines {
		fmt.Fprintf(a.out, "  %s\n", view.Escape(line))
	}
}

// note is a remark that is made only if it holds.
type note struct {
	holds bool
	text  string
}

func holding(notes []note) (texts []string) {
	for _, n := range notes {
		if n.holds {
			texts = append(texts, n.text)
		}
	}
	return texts
}

func condition(s fleet.Stored) string {
	history := s.Status.History
	partly := len(history.LeftOut) > 0
	notes := holding([]note{
		{s.Err != nil, "cannot be read"},
		{s.Orphan, "no user file"},
		{s.Project != s.User, "project " + s.Project},
		{len(s.Status.Holders) > 0, "locked"},
		{needsRecovery(s.Status), "needs recover"},
		{len(s.Status.Unfinished) > 0 || history.User != "" && history.Program == "" && !partly, "unfinished"},
		{partly, "partly applied"},
	})
	versions := versionsOf(s)
	for _, name := range sortedKeys(versions) {
		notes = append(notes, words.Versioned(name, versions[name]))
	}
	return strings.Join(notes, ", ")
}
