package markdown

import (
	"html"
	"regexp"
	"strings"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/view/visible"
)

// No backslash or entity stops GitHub from linking a mention, an issue or an address, because it
// looks for them after it has rendered the Markdown. It leaves code alone, so text goes into code.

// longestText bounds any one name or sentence, so that it cannot use up the comment.
const longestText = 400

var (
	plainWord = regexp.MustCompile(`^[("']?[\pL\pN]+([-./'][\pL\pN]+)*[)"']?[.,:;]?$`)
	// GitHub links these without any punctuation of note: www hosts, GH-1 and commit hashes.
	linkedWord = regexp.MustCompile(`(?i)\bwww\.|\bgh-\d|\b[0-9a-f]{7,40}\b`)
)

// prose leaves plain words as they are, and sets every run of other words as code.
func prose(text string) string {
	var out, odd []string
	flush := func() {
		if odd != nil {
			out, odd = append(out, code(strings.Join(odd, " "))), nil
		}
	}
	for _, word := range strings.Fields(visible.Clip(text, longestText)) {
		if !plainWord.MatchString(word) || linkedWord.MatchString(word) {
			odd = append(odd, word)
			continue
		}
		flush()
		out = append(out, word)
	}
	flush()
	return strings.Join(out, " ")
}

// message is prose in which backticks mark code.
func message(text string) string {
	var b strings.Builder
	for _, span := range report.Spans(visible.Clip(text, longestText)) {
		words := strings.TrimSpace(span.Text)
		switch {
		case span.Code:
			b.WriteString(code(span.Text))
		case strings.Trim(words, ",.:;()") == "":
			b.WriteString(span.Text)
		default:
			// Spaces keep this span's own code from running into its neighbours'.
			b.WriteString(" " + prose(words) + " ")
		}
	}
	return strings.TrimSpace(b.String())
}

func code(text string) string {
	if text == "" {
		return ""
	}
	text = visible.Clip(text, longestText)
	ticks := fenceFor(text, 1)
	if strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// cell spells out a pipe, which ends a table's cell even inside code.
func cell(markdown string) string { return strings.ReplaceAll(markdown, "|", `\x7c`) }

// tag is code inside an HTML block, where backticks mean nothing.
func tag(text string) string {
	return "<code>" + html.EscapeString(visible.Clip(text, longestText)) + "</code>"
}

func block(language string, lines []string) string {
	text := strings.Join(lines, "\n")
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + "\n" + fence + "\n\n"
}

// fenceFor is more backticks than the text has in a row.
func fenceFor(text string, least int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
