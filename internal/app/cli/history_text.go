package cli

import (
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/words"
)

// namedObjects is how many objects a line of an entry names before it counts the rest.
const namedObjects = 10

func (a *app) writeEntries(entries ...audit.Found) error {
	var text strings.Builder
	for i, e := range entries {
		if i > 0 {
			text.WriteString("\n")
		}
		fmt.Fprintln(&text, view.Escape(fmt.Sprintf("%s #%d  %s  %s %s", e.Stack, e.Number, e.Started.UTC().Format(time.RFC3339), e.Command, e.Outcome)))
		_ = view.Table(&text, nil, entryRows(e), a.style(a.out))
	}
	_, err := io.WriteString(a.out, text.String())
	return written(err)
}

func entryRows(e audit.Found) (rows [][]string) {
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []string{"  " + label, text})
		}
	}
	for line := range strings.Lines(e.Message) {
		add("message", strings.TrimSpace(line))
	}
	add("by", authorOf(e.Origin))
	add("run", e.Run)
	add("commit", shortCommit(e.Commit, e.Dirty))
	add("approved", approvalOf(e.Origin))
	var flags []string
	for _, name := range sortedKeys(e.Flags) {
		if len(e.Flags[name]) == 0 {
			flags = append(flags, "--"+name)
		}
		for _, given := range e.Flags[name] {
			flags = append(flags, "--"+name, given)
		}
	}
	add("flags", words.Shell(flags...))
	for _, guard := range e.Lifted {
		add("lifted", guard.Message)
	}
	if len(e.Rounds) > 1 {
		add("rounds", fmt.Sprint(len(e.Rounds)))
	}
	for _, component := range sortedKeys(e.Changes) {
		add("changes", component+": "+changesOf(e.Changes[component], e.Outcome))
	}
	add("objects", words.Few(e.Objects, namedObjects))
	var failed []string
	for _, step := range e.Failed {
		failed = append(failed, fmt.Sprintf("%s of %s", step.Action, step.Address))
	}
	add("failed", words.Few(failed, namedObjects))
	return rows
}

func authorOf(o audit.Origin) string {
	text := o.User + "@" + o.Host
	if o.Actor != "" {
		text = o.Actor + ", as " + text
	}
	if o.API {
		text += ", through the Go API"
	}
	return text
}

var approvals = map[audit.Approval]string{
	audit.AtPrompt: "at the prompt", audit.ByDigest: "by digest", audit.BySavedPlan: "by a saved plan", audit.ByYes: "by --yes",
}

func approvalOf(o audit.Origin) string {
	text := approvals[o.Approval]
	if text != "" && !o.Reviewed {
		text += ", with no review"
	}
	if o.Digest != "" {
		text += " (" + o.Digest + ")"
	}
	return text
}

func changesOf(c audit.Changes, outcome audit.Outcome) string {
	switch {
	case c.Planned.Total()+c.Done.Total() == 0:
		return "no change to any resource"
	case outcome == audit.Succeeded || maps.Equal(c.Planned, c.Done):
		return fleet.Done(c.Done, false)
	case outcome == audit.Crashed || outcome == audit.Running:
		return "planned " + c.Planned.String()
	case c.Done.Total() == 0:
		return "nothing done; planned " + c.Planned.String()
	}
	return fleet.Done(c.Done, false) + "; planned " + c.Planned.String()
}

// shortCommit marks a dirty checkout as `git describe` does.
func shortCommit(commit string, dirty bool) string {
	if len(commit) >= 40 {
		commit = commit[:12]
	}
	if dirty {
		commit += "-dirty"
	}
	return commit
}
