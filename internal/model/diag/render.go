package diag

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// SGR parameters of the parts of a diagnostic.
const (
	styleError   = "1;31"
	styleWarning = "1;33"
	styleNote    = "1;36"
	styleStrong  = "1"
	styleFaint   = "2"
)

// An excerpt shows at most windowSize characters of a line, windowLead of them before the span.
const (
	windowSize = 120
	windowLead = 40
)

// Render writes diagnostics for people, each with its line of the file, its notes and the way out.
// lines gives the text of a line, and may be nil.
func Render(w io.Writer, list List, lines func(file string, line int) (string, bool), color bool) error {
	// Thousands of mistakes may stand on one long line, which is read once.
	read := map[Span][]rune{}
	characters := func(file string, line int) ([]rune, bool) {
		at := Span{File: file, Line: line}
		if _, ok := read[at]; !ok {
			text, ok := lines(file, line)
			if !ok {
				return nil, false
			}
			read[at] = []rune(text)
		}
		return read[at], true
	}
	for i, d := range list {
		p := page{color: color}
		if !d.Conceal && lines != nil {
			p.lines = characters
		}
		if i > 0 {
			p.WriteString("\n")
		}
		p.diagnostic(d)
		if _, err := io.WriteString(w, p.String()); err != nil {
			return err
		}
	}
	return nil
}

type page struct {
	strings.Builder
	lines func(file string, line int) ([]rune, bool)
	color bool
}

func (p *page) paint(style, text string) string {
	if !p.color {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (d Diagnostic) severity() string {
	if d.Warning {
		return "warning"
	}
	return "error"
}

func (p *page) diagnostic(d Diagnostic) {
	style := styleError
	if d.Warning {
		style = styleWarning
	}
	fmt.Fprintf(p, "%s%s %s", place(d.At), p.paint(style, d.severity()+":"), p.paint(styleStrong, hanging(d.Message, 4)))
	if d.Code != "" {
		p.WriteString(" " + p.paint(styleFaint, "["+string(d.Code)+"]"))
	}
	p.WriteString("\n")
	p.excerpt(d.At, style, "^")
	for _, note := range d.Notes {
		fmt.Fprintf(p, "  %s%s %s\n", place(note.At), p.paint(styleNote, "note:"), hanging(note.Message, 4))
		p.excerpt(note.At, styleNote, "-")
	}
	if d.Help != "" {
		fmt.Fprintf(p, "  %s %s\n", p.paint(styleNote, "help:"), hanging(d.Help, len("  help: ")))
	}
}

func place(at Span) string {
	if at.File == "" {
		return ""
	}
	return visible(at.String()) + ": "
}

// hanging indents every line but the first, so that none can pass for a diagnostic of its own.
func hanging(text string, indent int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = visible(line)
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}

func (p *page) excerpt(at Span, style, mark string) {
	if p.lines == nil || at.Line == 0 {
		return
	}
	text, ok := p.lines(at.File, at.Line)
	// A span without length at the top of a file stands for the whole file.
	if !ok || at.Line == 1 && at.Col <= 1 && at.Len == 0 {
		return
	}
	before, marked, after := window(text, at)
	number := fmt.Sprintf("%5d", at.Line)
	fmt.Fprintf(p, "%s\n", strings.TrimRight(p.paint(styleFaint, number+" |")+" "+before+marked+after, " "))
	fmt.Fprintf(p, "%s %s%s\n", p.paint(styleFaint, strings.Repeat(" ", len(number))+" |"),
		strings.Repeat(" ", columns(before)), p.paint(style, strings.Repeat(mark, cmp.Or(columns(marked), 1))))
}

// window cuts a line around a span, and makes the three parts fit to show.
func window(line []rune, at Span) (before, marked, after string) {
	start := min(max(at.Col-1, 0), len(line))
	from := max(0, min(start-windowLead, len(line)-windowSize))
	to := min(from+windowSize, len(line))
	end := min(start+max(at.Len, 1), to)
	before, marked, after = visible(string(line[from:start])), visible(string(line[start:end])), visible(string(line[end:to]))
	if from > 0 {
		before = "…" + before
	}
	if to < len(line) {
		after += "…"
	}
	return before, marked, after
}

// visible escapes what a terminal would obey or hide: controls, direction marks and odd spaces.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// columns is the room that text takes on a terminal.
func columns(text string) int {
	total := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}
