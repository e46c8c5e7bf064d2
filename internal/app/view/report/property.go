package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// Property is one diff: either two short values, or Lines.
type Property struct {
	Path string
	// Before and After are empty where the property is absent.
	Before, After string
	Lines         []Line
	// Note says how to read Lines.
	Note   string
	Forces bool
}

// Line is one line of a line diff.
type Line struct {
	Op   Op
	Text string
}

// Op says what happens to a line.
type Op string

// The ops. A Skipped line stands for unchanged lines that are left out.
const (
	Kept    Op = " "
	Added   Op = "+"
	Removed Op = "-"
	Skipped Op = "⋮"
)

const (
	// shortValue is the longest list, map or JSON text that stays on one line.
	shortValue   = 48
	contextLines = 2
)

// IsPlaceholder tells a masked value from text, which is always quoted.
func IsPlaceholder(shown string) bool { return shown == value.SecretText || shown == value.UnknownText }

// A form is how a value reads as lines. Only values of one form are compared line by line.
type form uint8

const (
	scalar form = iota
	plainText
	jsonText
	structure
)

type side struct {
	form   form
	inline string
	lines  []string
	long   bool
}

// A comparison is the two sides of a diff, ready to be shown.
type comparison struct {
	before, after side
	note          string
}

func compare(d plan.Diff) comparison {
	c := comparison{before: sideOf(d.Before, d, true), after: sideOf(d.After, d, true)}
	switch {
	case c.before.form == jsonText && c.after.form == jsonText && slices.Equal(c.before.lines, c.after.lines):
		c = comparison{sideOf(d.Before, d, false), sideOf(d.After, d, false), "only the JSON's spacing changes"}
	case c.long() && (c.before.form == jsonText || c.after.form == jsonText):
		c.note = "JSON text"
	}
	if c.before.form == plainText && c.after.form == plainText {
		markOpenEnd(d.Before.(string), d.After.(string), c.before.lines)
		markOpenEnd(d.After.(string), d.Before.(string), c.after.lines)
	}
	return c
}

func (c comparison) long() bool { return c.before.long || c.after.long }

func (c comparison) lines() []Line {
	if c.before.form != c.after.form {
		return slices.Concat(marked(Removed, c.before.lines), marked(Added, c.after.lines))
	}
	return diffLines(c.before.lines, c.after.lines, c.hunks())
}

// hunks overlook the comma that a line of JSON gets only because another now follows it.
func (c comparison) hunks() []lcs.Diff {
	if c.before.form != jsonText {
		return lcs.DiffLines(c.before.lines, c.after.lines)
	}
	return lcs.DiffLines(mapped(c.before.lines, c.bare), mapped(c.after.lines, c.bare))
}

func (c comparison) bare(line string) string {
	if c.before.form == jsonText {
		return strings.TrimSuffix(line, ",")
	}
	return line
}

func newProperty(d plan.Diff) Property {
	c := compare(d)
	p := Property{Path: visible.Text(d.Path), Forces: d.ForcesReplace, Note: c.note}
	if c.long() {
		p.Lines = c.lines()
	} else {
		p.Before, p.After = c.before.inline, c.after.inline
	}
	return p
}

// markOpenEnd keeps a change of the closing newline from showing as no change.
func markOpenEnd(text, other string, lines []string) {
	if text != "" && !strings.HasSuffix(text, "\n") && strings.HasSuffix(other, "\n") {
		lines[len(lines)-1] += "  (no newline at the end)"
	}
}

func sideOf(data any, d plan.Diff, indentJSON bool) side {
	if data == nil {
		return side{}
	}
	s := side{inline: inline(data, d)}
	switch data := data.(type) {
	case string:
		if IsPlaceholder(s.inline) {
			break
		}
		var indented bytes.Buffer
		trimmed := strings.TrimSpace(data)
		s.form, s.long = plainText, strings.Contains(strings.TrimSuffix(data, "\n"), "\n")
		if indentJSON && strings.IndexAny(trimmed, "{[") == 0 && json.Indent(&indented, []byte(trimmed), "", "  ") == nil {
			data = indented.String()
			s.form, s.long = jsonText, s.long || strings.Contains(data, "\n")
		}
		if data != "" {
			s.lines = strings.Split(strings.TrimSuffix(data, "\n"), "\n")
		}
		return s
	case []any, map[string]any:
		s.form, s.long, s.lines = structure, len(s.inline) > shortValue, outline(data, d)
		return s
	}
	s.lines = []string{s.inline}
	return s
}

func inline(data any, d plan.Diff) string {
	switch data := data.(type) {
	case string:
		if d.Secret && data == value.SecretText || d.Unknown && data == value.UnknownText {
			return data
		}
		// Scripts are full of double quotes, and hard to read with a backslash before each.
		if strings.Contains(data, `"`) && !strings.ContainsAny(data, "`\\\t") && strconv.CanBackquote(data) && visible.Text(data) == data {
			return "`" + data + "`"
		}
		return visible.Text(strconv.QuoteToGraphic(data))
	case []any:
		return "[" + strings.Join(mapped(data, func(item any) string { return inline(item, d) }), ", ") + "]"
	case map[string]any:
		return "{" + strings.Join(mapped(slices.Sorted(maps.Keys(data)), func(key string) string {
			return fieldName(key) + ": " + inline(data[key], d)
		}), ", ") + "}"
	}
	text, err := json.Marshal(data)
	if err != nil {
		text = fmt.Append(nil, data)
	}
	return visible.Text(string(text))
}

// outline writes a list or map in the manner of YAML, which has no commas to disturb a line diff.
func outline(data any, d plan.Diff) []string {
	var lines []string
	nest := func(first, rest string, inner []string) {
		for _, line := range inner {
			lines, first = append(lines, first+line), rest
		}
	}
	switch data := data.(type) {
	case []any:
		for _, item := range data {
			nest("• ", "  ", outline(item, d))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if inner := outline(data[key], d); len(inner) == 1 && inner[0] == inline(data[key], d) {
				lines = append(lines, fieldName(key)+": "+inner[0])
			} else {
				lines = append(lines, fieldName(key)+":")
				nest("  ", "  ", inner)
			}
		}
	}
	if lines == nil {
		return []string{inline(data, d)}
	}
	return lines
}

func fieldName(key string) string {
	if key == "" || strings.ContainsAny(key, " :,{}[]\"\\") || visible.Text(key) != key {
		return visible.Text(strconv.QuoteToGraphic(key))
	}
	return key
}

func diffLines(before, after []string, hunks []lcs.Diff) []Line {
	var lines []Line
	at := 0
	for _, edit := range hunks {
		lines = append(lines, unchanged(after[at:edit.ReplStart], at > 0 || lines != nil, true)...)
		lines = append(lines, marked(Removed, before[edit.Start:edit.End])...)
		lines = append(lines, marked(Added, after[edit.ReplStart:edit.ReplEnd])...)
		at = edit.ReplEnd
	}
	// Equal sides differ in a secret or unknown part, so nothing is left out of them.
	if lines == nil {
		return marked(Kept, before)
	}
	return append(lines, unchanged(after[at:], true, false)...)
}

// unchanged keeps a little context next to the edits before and after it.
func unchanged(lines []string, afterEdit, beforeEdit bool) []Line {
	head, tail := 0, 0
	if afterEdit {
		head = contextLines
	}
	if beforeEdit {
		tail = contextLines
	}
	skipped := len(lines) - head - tail
	if skipped < 2 {
		return marked(Kept, lines)
	}
	gap := Line{Skipped, Count(skipped, "unchanged line")}
	return slices.Concat(marked(Kept, lines[:head]), []Line{gap}, marked(Kept, lines[len(lines)-tail:]))
}

func marked(op Op, lines []string) []Line {
	return mapped(lines, func(line string) Line { return Line{op, visible.Text(line)} })
}
