package expr

import "strings"

// extent is a stretch of an expression's source, in bytes.
type extent struct{ start, end int }

// nextOpening finds the next ${ that is not the escape $${, or -1.
func nextOpening(text string, from int) int {
	for {
		i := strings.Index(text[from:], "${")
		if i < 0 {
			return -1
		}
		if i == 0 || text[from+i-1] != '$' {
			return from + i
		}
		from += i + 2
	}
}

func unescape(text string) string { return strings.ReplaceAll(text, "$${", "${") }

// closingBrace finds the } that ends the expression that starts at from.
func closingBrace(text string, from int) (int, bool) {
	depth := 0
	for i := from; i < len(text); i = tokenEnd(text, i) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth == 0 {
				return i, true
			}
			depth--
		}
	}
	return 0, false
}

// tokenEnd finds the end of the string, comment, number, word or other character at i.
func tokenEnd(text string, i int) int {
	switch c := text[i]; {
	case isQuote(c) || c == '`':
		return stringEnd(text, i, false)
	case strings.HasPrefix(text[i:], "//"):
		if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
			return i + n
		}
		return len(text)
	case isDigit(c):
		return wordEnd(text, i)
	case isLetter(c):
		end := wordEnd(text, i)
		if end < len(text) && isQuote(text[end]) {
			switch strings.ToLower(text[i:end]) {
			case "r", "rb", "br":
				return stringEnd(text, end, true)
			case "b":
				return stringEnd(text, end, false)
			}
		}
		return nameEnd(text, end)
	}
	return i + 1
}

func wordEnd(text string, i int) int {
	for i < len(text) && (isLetter(text[i]) || isDigit(text[i])) {
		i++
	}
	return i
}

// nameEnd carries a word on over its hyphens. It does not end with one.
func nameEnd(text string, end int) int {
	for {
		next := len(text) - len(strings.TrimLeft(text[end:], "-"))
		further := wordEnd(text, next)
		if further == next {
			return end
		}
		end = further
	}
}

func stringEnd(text string, i int, raw bool) int {
	quote := text[i : i+1]
	if i+3 <= len(text) && (text[i:i+3] == `'''` || text[i:i+3] == `"""`) {
		quote = text[i : i+3]
	}
	for i += len(quote); i < len(text); i++ {
		if strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
		if text[i] == '\\' && !raw {
			i++
		}
	}
	return len(text)
}

func isQuote(c byte) bool  { return c == '\'' || c == '"' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' }

// disguise replaces each name by underscores of the same length, so that CEL's parser takes hyphens and
// reserved words and no offset moves. The names are given by where they start, and by the dot before them.
func disguise(source string) (string, map[int]extent) {
	masked, names := []byte(source), map[int]extent{}
	dot := -1
	for i, end := 0, 0; i < len(source); i = end {
		end = tokenEnd(source, i)
		token := source[i:end]
		switch {
		case token == ".":
			dot = i
			continue
		case token == "?" || strings.TrimSpace(token) == "" || strings.HasPrefix(token, "//"):
			continue
		case token[0] == '`':
			names[dot] = extent{i, end}
		case !isLetter(token[0]) || strings.ContainsAny(token, `'"`):
		case dot < 0 && (token == "in" || token == "true" || token == "false" || token == "null"):
		default:
			names[i], names[dot] = extent{i, end}, extent{i, end}
			// A call is known by its opening parenthesis.
			if next := len(source) - len(strings.TrimLeft(source[end:], " \t\r\n\f")); strings.HasPrefix(source[next:], "(") {
				names[next] = extent{i, end}
			}
			for j := i; j < end; j++ {
				masked[j] = '_'
			}
		}
		dot = -1
	}
	return string(masked), names
}
