package spec

import (
	"strconv"
	"sync"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/model/diag"
)

const (
	quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	blockStyles  = yaml.LiteralStyle | yaml.FoldedStyle
)

func isPlain(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style&(quotedStyles|blockStyles) == 0
}

// isOmitted reports whether n is the null that YAML supplies where nothing is written.
func isOmitted(n *yaml.Node) bool { return isPlain(n) && n.Value == "" }

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }

// origin ties a scalar's text to the characters that spell it.
//
// Folding and indentation only ever add or drop white space. So in every style, the nth other
// character of the text is spelled by the nth character or escape in the file that is not blank.
type origin struct {
	file  *file
	text  string
	style yaml.Style
	start int // of the first character, quote or block indicator

	once  sync.Once
	table []extent // by byte of text; zero for white space
}

type extent struct{ from, to int32 }

func (f *file) origin(n *yaml.Node) *origin {
	return &origin{file: f, text: n.Value, style: n.Style, start: f.contentStart(n)}
}

// contentStart is where a node starts, past its anchor and tag.
func (f *file) contentStart(n *yaml.Node) int {
	at := f.offset(n.Line, n.Column)
	if isOmitted(n) || n.Kind == yaml.AliasNode {
		return at
	}
	for f.char(at) == '&' || f.char(at) == '!' {
		if f.char(at) == '&' && n.Anchor != "" {
			at += 1 + len(n.Anchor)
		} else {
			for at < len(f.text) && !isBlank(f.text[at]) {
				at++
			}
		}
		at = f.skipSpace(at)
	}
	return min(at, len(f.text))
}

// walk visits each character of the text that is not blank, and returns where the last one ends.
func (o *origin) walk(visit func(index, size, from, to int)) int {
	at := o.start
	switch {
	case o.style&quotedStyles != 0:
		at++
	case o.style&blockStyles != 0:
		at = o.file.lineEnd(at)
	}
	for index, r := range o.text {
		if isBlank(r) {
			continue
		}
		width, blank := o.unit(at)
		for blank {
			at += width
			width, blank = o.unit(at)
		}
		if visit != nil {
			visit(index, utf8.RuneLen(r), at, at+width)
		}
		at += width
	}
	return min(at, len(o.file.text))
}

// unit measures the character or escape at an offset, and says whether it stands for white space.
func (o *origin) unit(at int) (width int, blank bool) {
	r, next := o.file.char(at), o.file.char(at+1)
	switch {
	case o.style&yaml.SingleQuotedStyle != 0 && r == '\'' && next == '\'':
		return 2, false
	case o.style&yaml.DoubleQuotedStyle == 0 || r != '\\':
		return 1, isBlank(r)
	}
	switch next {
	case 'x':
		width = 4
	case 'u':
		width = 6
	case 'U':
		width = 10
	default:
		return 2, isBlank(next) || next == 'n' || next == 't'
	}
	code, err := strconv.ParseInt(o.file.slice(at+2, at+width), 16, 32)
	return width, err == nil && isBlank(rune(code))
}

// end is the offset after the scalar, closing quote included.
func (o *origin) end() int {
	at := o.walk(nil)
	if o.style&quotedStyles == 0 {
		return at
	}
	for width, blank := o.unit(at); blank; width, blank = o.unit(at) {
		at += width
	}
	return min(at+1, len(o.file.text))
}

func (o *origin) span(start, end int) (diag.Span, bool) {
	o.once.Do(func() {
		o.table = make([]extent, len(o.text))
		o.walk(func(index, size, from, to int) {
			for i := range size {
				o.table[index+i] = extent{int32(from), int32(to)}
			}
		})
	})
	start, end = max(0, min(start, len(o.table)-1)), min(end, len(o.table))
	for start < len(o.table) && o.table[start].to == 0 {
		start++
	}
	if start >= len(o.table) {
		return diag.Span{}, false
	}
	for end > start && o.table[end-1].to == 0 {
		end--
	}
	return o.file.span(int(o.table[start].from), int(o.table[max(start, end-1)].to)), true
}
