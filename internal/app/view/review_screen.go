package view

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/platc/platc/internal/app/view/report"
)

type verdict uint8

const (
	undecided verdict = iota
	decline
	approve
	interrupted
)

const (
	// chromeRows are the title, two rules, the totals and the keys.
	chromeRows = 5
	// Below listFrom columns the list gives way to the details.
	listFrom = 72
)

// A reviewScreen has the list of pages on the left and the chosen page on the right.
type reviewScreen struct {
	Style
	report        *report.Report
	pages         []*reviewPage
	columns, rows int
	chosen        int
	// lines are the chosen page, of which the screen shows those from top.
	lines   []string
	top     int
	verdict verdict
}

func newReviewScreen(r *report.Report, s Style) *reviewScreen {
	m := &reviewScreen{Style: s, report: r, pages: reviewPages(r, s), columns: 80, rows: 24}
	m.choose(0)
	return m
}

func (m *reviewScreen) Init() tea.Cmd { return nil }

func (m *reviewScreen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	// Keys that were on their way when the screen began to close change nothing.
	if m.verdict != undecided {
		return m, nil
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.columns, m.rows = msg.Width, msg.Height
			m.choose(m.chosen)
		}
	case tea.KeyPressMsg:
		if m.press(msg.String()); m.verdict != undecided {
			return m, tea.Quit
		}
	}
	return m, nil
}

func (m *reviewScreen) press(key string) {
	switch key {
	case "y":
		m.verdict = approve
	case "n", "N", "q", "esc", "ctrl+d":
		m.verdict = decline
	case "ctrl+c":
		m.verdict = interrupted
	case "down", "j", "right", "l", "tab":
		m.choose(m.chosen + 1)
	case "up", "k", "left", "h", "shift+tab":
		m.choose(m.chosen - 1)
	case "home", "g":
		m.choose(0)
	case "end", "G":
		m.choose(len(m.pages) - 1)
	case "space", "enter", "pgdown", "f":
		// One key reads the whole plan: down the page, then on to the next.
		if m.below() > 0 {
			m.scroll(m.bodyRows() - 1)
		} else if m.chosen < len(m.pages)-1 {
			m.choose(m.chosen + 1)
		}
	case "pgup", "b":
		m.scroll(1 - m.bodyRows())
	}
}

func (m *reviewScreen) bodyRows() int { return max(2, m.rows-chromeRows) }

func (m *reviewScreen) below() int { return max(0, len(m.lines)-m.top-m.bodyRows()) }

func (m *reviewScreen) scroll(by int) { m.top = max(0, min(m.top+by, len(m.lines)-m.bodyRows())) }

func (m *reviewScreen) listColumns() int {
	if m.columns < listFrom {
		return 0
	}
	most := 16
	for _, page := range m.pages {
		most = max(most, width(page.title)+width(page.aside)+4, width(page.group)+1)
	}
	return min(most, m.columns/3)
}

func (m *reviewScreen) choose(i int) {
	m.chosen, m.top = max(0, min(i, len(m.pages)-1)), 0
	page := m.pages[m.chosen]
	page.seen = true
	t := &sheet{Style: Style{Color: m.Color, Width: max(20, m.columns-m.listColumns()-3)}}
	page.write(t)
	// Long lines wrap and are never cut, because their end may be what changes.
	m.lines = m.lines[:0]
	for _, line := range t.lines {
		m.lines = append(m.lines, t.fold(line)...)
	}
}

// fold breaks a line that is too wide. The further pieces are marked, so that none passes for a line
// of the plan, and each opens and closes its own ink.
func (s Style) fold(line string) []string {
	if width(line) <= s.Width {
		return []string{line}
	}
	pieces, open := strings.Split(ansi.Hardwrap(line, s.Width-2, true), "\n"), ""
	for i, piece := range pieces {
		piece = open + piece
		if start := strings.LastIndex(piece, "\x1b["); start >= 0 {
			open = piece[start : start+strings.IndexByte(piece[start:], 'm')+1]
			piece += "\x1b[0m"
		}
		if i > 0 {
			piece = s.paint("↳ ", faint) + piece
		}
		pieces[i] = piece
	}
	return pieces
}

func (m *reviewScreen) View() tea.View {
	view := tea.NewView(m.draw())
	view.AltScreen = true
	return view
}

func (m *reviewScreen) draw() string {
	r, left := m.report, m.listColumns()
	position := fmt.Sprintf("%d/%d", m.chosen+1, len(m.pages))
	if group := m.pages[m.chosen].group; left == 0 && group != "" {
		position = group + "  " + position
	}
	lines := []string{m.between(" "+spaced(m.paint(r.Title, bold), r.Summary), m.unseen()+m.paint(position, faint)+" ", m.columns), m.rule(left, "┬", "")}
	list := m.list(left)
	for row := range m.bodyRows() {
		line := " "
		if left > 0 {
			line = pad(at(list, row), left) + m.paint("│", faint) + " "
		}
		lines = append(lines, line+at(m.lines, m.top+row))
	}
	more := ""
	if m.below() > 0 {
		more = " ↓ " + report.Count(m.below(), "more line") + " "
	}
	lines = append(lines, m.rule(left, "┴", more), m.between(" "+r.Outcome(m.total), "", m.columns), m.keys())
	return strings.Join(lines, "\n")
}

func at(lines []string, i int) string {
	if i < len(lines) {
		return lines[i]
	}
	return ""
}

// between sets two texts at the ends of a line, and cuts the first where they would meet.
func (m *reviewScreen) between(start, end string, columns int) string {
	room := max(0, columns-width(end))
	return pad(ansi.Truncate(start, room, "…"), room) + end
}

func (m *reviewScreen) rule(left int, joint, note string) string {
	line := strings.Repeat("─", left) + joint
	if left == 0 {
		line = ""
	}
	line += strings.Repeat("─", max(0, m.columns-width(line)-width(note)))
	return m.paint(line, faint) + m.paint(note, bold, cyan)
}

// list keeps the chosen page in the middle once the pages are more than fit.
func (m *reviewScreen) list(columns int) []string {
	var lines []string
	chosen, group := 0, ""
	for i, page := range m.pages {
		if page.group != group {
			group = page.group
			lines = append(lines, m.between(" "+m.paint(group, faint), "", columns))
		}
		line := m.between("  "+page.title, page.aside+" ", columns)
		if i == m.chosen {
			chosen = len(lines)
			line = m.paint(m.between("▸ "+ansi.Strip(page.title), ansi.Strip(page.aside)+" ", columns), bold, inverse)
		}
		lines = append(lines, line)
	}
	return lines[max(0, min(chosen-m.bodyRows()/2, len(lines)-m.bodyRows())):]
}

func (m *reviewScreen) unseen() string {
	n := 0
	for _, page := range m.pages {
		if page.grave && !page.seen {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return m.paint(fmt.Sprintf(" deletes on %s  ", report.Count(n, "unseen page")), red)
}

func (m *reviewScreen) keys() string {
	key := func(name, does string, colour ink) string { return m.paint(name, bold, colour) + " " + does }
	return m.between(" "+spaced(m.paint("Apply this plan?", bold), key("y", "approve", green), key("n", "decline", red),
		key("↑↓", "step", plain), key("space", "read on", plain), key("b", "back", plain)), "", m.columns)
}
