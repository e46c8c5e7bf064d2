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
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/platc/platc/internal/app/view/picture"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	css string
	//go:embed page.js
	script string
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
		"sign": report.Sign, "destroys": report.Destroys, "totals": report.Totals, "placeholder": report.IsPlaceholder,
		"join":  strings.Join,
		"where": func(s report.Scope) string { return s.Where(len(s.Stacks), report.Bare) },
		"op":    func(op report.Op) string { return opClasses[op] },
	}).Parse(markup))
})

var opClasses = map[report.Op]string{report.Added: "added", report.Removed: "removed", report.Kept: "kept", report.Skipped: "skipped"}

type content struct {
	*report.Report
	Policy, Sentence, Command string
	CSS                       template.CSS
	Script                    template.JS
	Failures                  []report.Failure
	Groups                    []group
	Schedules                 []report.Schedule
	Graphs                    []graph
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
	ID string
}

type graph struct {
	source *plan.Graph
	Stacks []string
	SVG    template.HTML
}

// Write writes the page. The stacks are those of the report, and give their graphs.
func Write(w io.Writer, r *report.Report, stacks []*plan.Stack, command string) error {
	// A checkout may have turned line ends into CRLF, and a browser hashes them as LF.
	styles, code := strings.ReplaceAll(css+picture.CSS, "\r", ""), strings.ReplaceAll(script, "\r", "")
	c := content{
		Report: r, Command: r.Approval(command), Sentence: r.Outcome(func(t report.Total) string { return t.Text }),
		CSS: template.CSS(styles), Script: template.JS(code),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'", hash(styles), hash(code)),
	}
	cards, changes := 0, 0
	for _, s := range r.Sections {
		c.Failures, c.Schedules = append(c.Failures, s.Failures...), append(c.Schedules, s.Schedules...)
		g := group{Section: s}
		for _, component := range slices.Concat(s.Drift, s.Components) {
			cards, changes = cards+1, changes+len(component.Changes)
			g.Cards = append(g.Cards, card{component, fmt.Sprint("c", cards)})
		}
		if len(g.Cards)+len(s.Outputs) > 0 {
			c.Groups = append(c.Groups, g)
		}
	}
	c.Open = changes <= openChanges
	if err := c.draw(stacks); err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	if err := document().Execute(buffered, c); err != nil {
		return err
	}
	return buffered.Flush()
}

// draw draws each different graph once.
func (c *content) draw(stacks []*plan.Stack) error {
	for _, stack := range stacks {
		if stack.Graph == nil || len(stack.Graph.Nodes) == 0 {
			continue
		}
		switch i := slices.IndexFunc(c.Graphs, func(g graph) bool { return reflect.DeepEqual(g.source, stack.Graph) }); {
		case i >= 0:
			c.Graphs[i].Stacks = append(c.Graphs[i].Stacks, visible.Text(stack.Stack))
		case len(c.Graphs) == mostGraphs:
			c.Undrawn++
		default:
			c.Graphs = append(c.Graphs, graph{source: stack.Graph, Stacks: []string{visible.Text(stack.Stack)}})
		}
	}
	for i, g := range c.Graphs {
		svg, err := picture.New(g.Title(), g.source).Inline()
		if err != nil {
			return err
		}
		c.Graphs[i].SVG = template.HTML(svg) // the picture escapes its text
	}
	return nil
}

// Title names the first of the stacks.
func (g graph) Title() string { return report.List(g.Stacks, 1, report.Bare) }

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
