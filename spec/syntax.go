package spec

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/model/diag"
)

// explainSyntax turns the parser's complaint into the likely cause.
func explainSyntax(f *file, decoder *yaml.Decoder, problem string) diag.Diagnostic {
	at := parserMark(f, decoder, "parser", "problem_mark")
	opened := parserMark(f, decoder, "parser", "context_mark")
	here, there := f.span(at, at+1), f.span(opened, opened+1)
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		at = parserMark(f, decoder, "event", "start_mark")
		return diag.Errorf(f.span(at, parserMark(f, decoder, "event", "end_mark")), codeSyntax, "no anchor above has this alias's name").
			Helpf("define it earlier in this file with `&name`; if the value is text that starts with *, quote it")
	case strings.HasPrefix(problem, "exceeded max depth"):
		return tooDeep(there)
	case strings.Contains(problem, "escape"), strings.Contains(problem, "hexdecimal"):
		return diag.Errorf(here, codeSyntax, "inside double quotes, a backslash starts an escape, and this is not one").
			Helpf("double the backslash, or use single quotes")
	case problem == "found unexpected end of stream", problem == "found unexpected document indicator":
		return diag.Errorf(there, codeSyntax, "this quote is never closed").Helpf("add the closing quote")
	case problem == "could not find expected ':'":
		at, here = opened, there
	}
	if d, ok := explainLine(f, at); ok {
		return d
	}
	d := diag.Errorf(here, codeSyntax, "this is not valid YAML: %s", problem)
	switch {
	case strings.HasPrefix(problem, "did not find expected ','"):
		return d.Notef(there, "the bracket opens here").Helpf("close the bracket, put commas between its items, and quote any that hold , : ? [ ] { or }")
	case problem == "could not find expected ':'":
		return d.Helpf("write `key: value`, with a space after the colon")
	case problem == "mapping values are not allowed in this context":
		return d.Helpf("line this key up with those beside it, and check that the line above has its `: `; if the colon is part of a value, quote the value")
	case at == f.skipInline(f.lineStart(at)):
		return d.Helpf("line this up with the keys or list items that it belongs with")
	}
	return d.Helpf("check the quotes and brackets on this line; if it is all one value, quote the value")
}

const curlyQuotes = "“”‘’„‚«»"

var (
	curlyStart = regexp.MustCompile(`(^|[:,\[{-])\s*[` + curlyQuotes + `]`)
	// keyAndText is a line up to a colon that is not its first.
	keyAndText = regexp.MustCompile(`^[\s-]*[^\s"'#{\[][^:]*:\s+[^\s"'{\[]`)
)

// explainLine looks for a known cause on the line where the parser gave up.
func explainLine(f *file, at int) (diag.Diagnostic, bool) {
	start := f.lineStart(at)
	indent := f.skipInline(start)
	before, here := f.slice(start, at), f.span(at, at+1)
	upTo, c := f.slice(start, at+1), f.char(at)
	// A key that an odd space turns into text fails only on the next line that holds something.
	previous := start
	for previous > 0 && isBlank(f.char(previous-1)) {
		previous--
	}
	odd := f.oddSeparator(f.lineStart(previous), f.lineEnd(at))
	switch {
	case strings.Contains(f.slice(start, indent), "\t"), c == '\t':
		return diag.Errorf(f.span(start, max(indent, at)), codeIndentation, "this line is indented with a tab").
			Helpf("YAML takes only spaces: replace each tab with two"), true
	case f.hasPrefix(start, "```"):
		return diag.Errorf(f.span(start, start+3), codeSyntax, "this is a Markdown code fence, and not YAML").
			Helpf("delete the lines that start with ```"), true
	case odd >= 0:
		return oddSpace(f.span(odd, odd+1), f.char(odd)), true
	case curlyStart.MatchString(upTo):
		return curlyQuote(here), true
	case endsInsideExpression(upTo):
		return unquotedExpression(here), true
	case c == '[' && at > indent && !strings.ContainsRune(" ,[]\"'", f.char(at-1)):
		return needsQuotes(here, "inside [ ] or { }, YAML takes this bracket for the start of a list"), true
	case c == ':' && keyAndText.MatchString(before):
		return needsQuotes(here, "YAML takes this colon for the end of a key"), true
	case c == '@', c == '`', c == '%':
		return needsQuotes(here, "a value without quotes cannot start with "+string(c)), true
	case f.char(at-1) == '*', f.char(at-1) == '&':
		return needsQuotes(f.span(at-1, at), "a value without quotes cannot start with "+string(f.char(at-1))), true
	}
	return diag.Diagnostic{}, false
}

// endsInsideExpression reports whether text has a ${ that it does not close.
func endsInsideExpression(text string) bool {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case depth == 0:
			if strings.HasPrefix(text[i:], "${") {
				depth, i = 1, i+1
			}
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"', c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
	}
	return depth > 0
}

func needsQuotes(at diag.Span, why string) diag.Diagnostic {
	return diag.Errorf(at, codeNeedsQuotes, "%s", why).Helpf("quote the whole value")
}

func unquotedExpression(at diag.Span) diag.Diagnostic {
	return needsQuotes(at, "YAML takes part of this expression for its own syntax").
		Helpf(`quote the whole value, as in "${a ? 'b' : 'c'}", with the other kind of quotes inside`)
}

func curlyQuote(at diag.Span) diag.Diagnostic {
	return diag.Errorf(at, codeBadCharacter, "curly quotes do not quote in YAML").
		Helpf(`replace them with straight quotes ("); if they are part of the text, put straight quotes around it`)
}

func isOddSpace(r rune) bool {
	return r == '\u00a0' || r == '\u202f' || r == '\u2060' || r == '\u3000' || r >= '\u2000' && r <= '\u200b'
}

// oddSeparator finds an odd space where YAML needs a real one: in indentation, or after a colon or a dash.
func (f *file) oddSeparator(from, to int) int {
	leading := true
	for at := from; at < to; at++ {
		c := f.char(at)
		if isOddSpace(c) && (leading || f.char(at-1) == ':') {
			return at
		}
		leading = c == '\n' || leading && (c == ' ' || c == '-')
	}
	return -1
}

func oddSpace(at diag.Span, r rune) diag.Diagnostic {
	return diag.Errorf(at, codeBadCharacter, "%U is a non-breaking or other special space, which YAML reads as text", r).
		Helpf("replace it with an ordinary space; if it is part of the text, quote the value")
}
