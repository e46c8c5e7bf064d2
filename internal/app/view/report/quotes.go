package report

import "regexp"

// Span is a piece of a message. Code was set in backticks, which a terminal shows and other formats turn into markup.
type Span struct {
	Text string
	Code bool
}

// A backtick inside a word belongs to the word, as in the key of an instance.
var quoted = regexp.MustCompile("(?:^|[ (])`(.+?)`(?:$|[ ,.:;)])")

// Spans cuts one line of a message at its backticks.
func Spans(line string) []Span {
	var spans []Span
	for at := quoted.FindStringSubmatchIndex(line); at != nil; at = quoted.FindStringSubmatchIndex(line) {
		spans = append(spans, Span{Text: line[:at[2]-1]}, Span{line[at[2]:at[3]], true})
		line = line[at[3]+1:]
	}
	return append(spans, Span{Text: line})
}
