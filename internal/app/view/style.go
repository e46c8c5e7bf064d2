package view

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// Style describes a terminal. A Width of zero means that lines may have any length.
type Style struct {
	Color bool
	Width int
}

// An ink is the parameters of an SGR sequence. Only the basic colours are used, because the
// terminal's theme fits those to its background, which platc then need not ask for.
type ink string

const (
	plain   ink = ""
	bold    ink = "1"
	faint   ink = "2"
	inverse ink = "7"
	red     ink = "31"
	green   ink = "32"
	yellow  ink = "33"
	blue    ink = "34"
	magenta ink = "35"
	cyan    ink = "36"
)

var actionInks = map[plan.Action]ink{
	plan.Create: green, plan.Update: yellow, plan.Replace: magenta, plan.Delete: red,
	plan.Adopt: cyan, plan.Move: cyan, plan.Deferred: blue, plan.Wait: blue,
}

func (s Style) paint(text string, inks ...ink) string {
	if !s.Color || text == "" {
		return text
	}
	var codes []string
	for _, i := range inks {
		if i != plain {
			codes = append(codes, string(i))
		}
	}
	if codes == nil {
		return text
	}
	return "\x1b[" + strings.Join(codes, ";") + "m" + text + "\x1b[0m"
}

func (s Style) sign(action plan.Action) string {
	return s.paint(report.Sign(action), bold, actionInks[action])
}

func (s Style) total(t report.Total) string { return s.paint(t.Text, bold, actionInks[t.Action]) }

// badge is a word that must not be missed, with or without colour.
func (s Style) badge(word string, colour ink) string {
	word = strings.ToUpper(word)
	if s.Color {
		return s.paint(" "+word+" ", bold, inverse, colour)
	}
	return word
}

func width(text string) int { return ansi.StringWidth(text) }

func pad(text string, to int) string { return text + strings.Repeat(" ", max(0, to-width(text))) }

// widest is the width of a column, which a few long cells do not push past limit.
func widest[T any](items []T, limit int, cell func(T) string) int {
	most := 0
	for _, item := range items {
		if w := width(cell(item)); w <= limit {
			most = max(most, w)
		}
	}
	return most
}

// spaced joins the parts that are not empty with two spaces.
func spaced(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.TrimRight(strings.Join(kept, "  "), " ")
}
