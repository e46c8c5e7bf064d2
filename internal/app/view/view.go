// Package view shows plans, graphs and progress to people, and asks them for approval.
package view

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf16"

	"github.com/platc/platc/internal/app/view/markdown"
	_ "github.com/platc/platc/internal/app/view/noquery" // no command may stall on a terminal
	"github.com/platc/platc/internal/app/view/page"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// Options are the settings of Plan and Drift.
type Options struct {
	Style
	// Command is what applies the plan, such as "platc apply user1/prod". The footer adds
	// --approve DIGEST to it. Without it there is no hint.
	Command string
	// Saved means that Command names the plan's file, which approves it without a digest.
	Saved bool
}

// approval is the command that applies the plan. It is empty where that command would do nothing or be refused.
func (o Options) approval(r *report.Report) string {
	switch {
	case o.Command == "" || !r.Approvable():
		return ""
	case o.Saved:
		return visible.Text(o.Command)
	}
	return visible.Text(o.Command) + " --approve " + r.Digest
}

// Plan writes the plan as text, json, markdown or html.
func Plan(w io.Writer, p *plan.Plan, format string, o Options) error {
	if format == "json" {
		return writeJSON(w, p)
	}
	return writeReport(w, report.Of(p), p.Stacks, format, o)
}

// Drift writes only what changed outside platc, in the formats of Plan.
func Drift(w io.Writer, p *plan.Plan, format string, o Options) error {
	if format == "json" {
		return writeJSON(w, report.OnlyDrift(p))
	}
	return writeReport(w, report.OfDrift(p), nil, format, o)
}

func writeReport(w io.Writer, r *report.Report, graphed []*plan.Stack, format string, o Options) error {
	switch format {
	case "text":
		return writeString(w, planText(r, o))
	case "markdown":
		return writeString(w, markdown.Render(r, o.approval(r)))
	case "html":
		return page.Write(w, r, graphed, o.approval(r))
	}
	return fmt.Errorf("unknown format %q: use text, json, markdown or html", format)
}

// Escape makes text safe for one line of a terminal: control characters, newlines included,
// and invisible or reordering characters are spelled out.
func Escape(text string) string { return visible.Text(text) }

// writeJSON also escapes what JSON allows in a string but a terminal would obey.
func writeJSON(w io.Writer, p *plan.Plan) error {
	var raw, out bytes.Buffer
	if err := p.Write(&raw); err != nil {
		return err
	}
	out.Grow(raw.Len())
	for _, r := range raw.String() {
		if r == '\n' || !visible.Hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := out.WriteTo(w)
	return err
}

func writeString(w io.Writer, text string) error {
	_, err := io.WriteString(w, text)
	return err
}
