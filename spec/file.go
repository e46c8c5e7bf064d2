package spec

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/diag"
)

// file is decoded text whose lines end in \n. Offsets count characters, as YAML's columns do.
type file struct {
	name   string
	text   []rune
	starts []int  // of each line
	masked []rune // the text without its secrets; nil if it has none
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newFile(name, text string) *file {
	f := &file{name: name, text: []rune(lineEndings.Replace(text)), starts: []int{0}}
	for i, r := range f.text {
		if r == '\n' {
			f.starts = append(f.starts, i+1)
		}
	}
	return f
}

// Line is one line of a file that Load read, counted from 1 and without its ending.
// The literal value of a secret param shows as asterisks, so that an error beside it leaks nothing.
func (p *Platform) Line(file string, line int) (string, bool) {
	if p == nil {
		return "", false
	}
	f := p.files[file]
	if f == nil || line < 1 || line > len(f.starts) {
		return "", false
	}
	start := f.starts[line-1]
	if f.masked != nil {
		return string(f.masked[start:f.lineEnd(start)]), true
	}
	return f.slice(start, f.lineEnd(start)), true
}

// char is the character at an offset, and 0 outside the file.
func (f *file) char(at int) rune {
	if at < 0 || at >= len(f.text) {
		return 0
	}
	return f.text[at]
}

func (f *file) slice(from, to int) string {
	to = min(to, len(f.text))
	return string(f.text[min(from, to):to])
}

func (f *file) hasPrefix(at int, prefix string) bool {
	return f.slice(at, at+utf8.RuneCountInString(prefix)) == prefix
}

func (f *file) offset(line, col int) int {
	if line > len(f.starts) {
		return len(f.text)
	}
	return min(f.starts[max(line, 1)-1]+max(col, 1)-1, len(f.text))
}

// line is the number of the line that holds an offset.
func (f *file) line(at int) int {
	line, _ := slices.BinarySearch(f.starts, at+1)
	return max(line, 1)
}

func (f *file) lineStart(at int) int { return f.starts[f.line(at)-1] }

// lineEnd is the offset of the line's \n, or of the file's end.
func (f *file) lineEnd(at int) int {
	if line := f.line(at); line < len(f.starts) {
		return f.starts[line] - 1
	}
	return len(f.text)
}

// skipInline passes spaces and tabs.
func (f *file) skipInline(at int) int {
	for f.char(at) == ' ' || f.char(at) == '\t' {
		at++
	}
	return at
}

// skipSpace passes white space and comments.
func (f *file) skipSpace(at int) int {
	for {
		switch r := f.char(at); {
		case r == '#':
			at = f.lineEnd(at)
		case isBlank(r):
			at++
		default:
			return at
		}
	}
}

func (f *file) span(from, to int) diag.Span {
	from = min(from, len(f.text))
	line := f.line(from)
	return diag.Span{File: f.name, Line: line, Col: from - f.starts[line-1] + 1, Len: max(1, min(to, f.lineEnd(from))-from)}
}

// top stands for the file as a whole.
func (f *file) top() diag.Span { return f.span(0, 1) }
