// Package page writes a report as one HTML file that uses no network.
package page

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/platc/platc/internal/app/view/picture"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	css string
	//go:embed search.js
	searching string
	//go:embed page.js
	controls string
)

const (
	// mostGraphs bounds the time and size of a fleet's page.
	mostGraphs = 12
	// Up to openChanges, a page opens with every diff showing.
	openChanges = 60
)

// The template is parsed when it is needed, because every start of platc would pay for it otherwise.
var document = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"sign": report.Sign, "totals": report.Totals, "placeholder": report.IsPlaceholder, "spans": report.Spans, "count": report.Count,
		"join": strings.Join, "anchor": anchor,
		"where": func(s report.Scope) string { return s.Where(len(s.Stacks), report.Bare) },
		"op":    func(op report.Op) string { return opClasses[op] },
		"helps": func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "help:") },
	}).Parse(markup))
})

var opClasses = map[report.Op]string{report.Added: "added", report.Removed: "removed", report.Kept: "kept", report.Skipped: "skipped"}

// anchor is the id of a stack's section, or of its row in the list of stacks if it has no section.
func anchor(stack string) string {
	sum := sha256.Sum256([]byte(stack))
	return fmt.Sprintf("s%x", sum[:6])
}

type content struct {
	*report.Report
	Policy, Sentence, Command string
	CSS                       template.CSS
	Script                    template.JS
	Failures                  []report.Failure
	Groups                    []group
	// Rows list the stacks of a fleet. Stopped are those with a verdict and no group, which the sidebar would otherwise miss.
	Rows    []*row
	Stopped []*report.Section
	Graphs  []graph
	// Undrawn counts the stacks whose graph is left out.
	Undrawn int
	Open    bool
}

// A group is a section's cards.
type group struct {
	*report.Section
	Cards []card
}

type card struct {
	report.Component
	ID   string
	Open bool
	// Refused counts those of its stacks that are refused.
	Refused int
}

type row struct {
	*report.Section
	Grouped bool
	Cards   []card
}

type graph struct {
	report.Scope
	SVG template.HTML
}

// Write writes the page. The stacks are those of the report, and give their graphs. approval is the command that applies it.
func Write(w io.Writer, r *report.Report, stacks []*plan.Stack, approval string) error {
	// A checkout may have turned line ends into CRLF, and a browser hashes them as LF.
	styles, code := strings.ReplaceAll(css+picture.CSS, "\r", ""), strings.ReplaceAll(searching+controls, "\r", "")
	c := content{
		Report: r, Command: approval, Sentence: r.Outcome(func(t report.Total) string { return t.Text }),
		CSS: template.CSS(styles), Script: template.JS(code),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'", hash(styles), hash(code)),
	}
	c.deal()
	if err := c.draw(r.Drawings(stacks)); err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	if err := document().Execute(buffered, c); err != nil {
		return err
	}
	return buffered.Flush()
}

// deal makes the cards, and gives each to its section and to the rows of its stacks.
func (c *content) deal() {
	rows := map[string]*row{}
	for _, s := range c.Stacks {
		rows[s.Stack] = &row{Section: s}
		c.Rows = append(c.Rows, rows[s.Stack])
	}
	// Exceptions and what is shared have a budget of their own, so that many other changes do not close them.
	cards, changes, prominent := 0, 0, map[bool]int{}
	for _, s := range c.Sections {
		c.Failures = append(c.Failures, s.Failures...)
		g := group{Section: s}
		for _, component := range slices.Concat(s.Drift, s.Components) {
			cards, changes = cards+1, changes+len(component.Changes)
			next := card{Component: component, ID: fmt.Sprint("c", cards)}
			if c.Fleet && (s.Odd || s.Stack == "") {
				prominent[s.Odd] += len(component.Changes)
				next.Open = prominent[s.Odd] <= openChanges
			}
			for _, name := range component.Stacks {
				if rows[name].Cards = append(rows[name].Cards, next); rows[name].Verdict == report.Refused {
					next.Refused++
				}
			}
			g.Cards = append(g.Cards, next)
		}
		if len(g.Cards)+len(s.Outputs) > 0 {
			if c.Groups = append(c.Groups, g); s.Stack != "" {
				rows[s.Stack].Grouped = true
			}
		}
	}
	c.Open = changes <= openChanges
	for _, r := range c.Rows {
		if c.Fleet && r.Verdict != "" && !r.Grouped {
			c.Stopped = append(c.Stopped, r.Section)
		}
	}
}

// draw takes the first drawings, which are those of the exceptions, and always the one that most stacks have.
func (c *content) draw(drawings []report.Drawing) error {
	commonest := 0
	for i, d := range drawings {
		if len(d.Stacks) > len(drawings[commonest].Stacks) {
			commonest = i
		}
	}
	for i, d := range drawings {
		if i >= mostGraphs && i != commonest {
			c.Undrawn += len(d.Stacks)
			continue
		}
		g := graph{Scope: d.Scope}
		svg, err := picture.OfFlow(g.Title(), d.Flow).Inline()
		if err != nil {
			return err
		}
		g.SVG = template.HTML(svg) // the picture escapes its text
		c.Graphs = append(c.Graphs, g)
	}
	return nil
}

// Title names the first of the stacks.
func (g graph) Title() string { return report.List(g.Stacks, 1, report.Bare) }

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
