// Package redact blanks known secrets in text that came from outside: a command's output, a provider's error.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/value"
)

// short is the length below which a secret is blanked only where it stands alone.
// Blanking every "a" would make the text useless, and show by the gaps what the secret is.
const short = 4

// Filter is a set of secrets. The zero value is empty, and it is safe for concurrent use.
type Filter struct {
	mu    sync.RWMutex
	added map[string]bool
	forms map[string]bool
}

// Add makes the filter blank each secret, each of its lines, and their usual encodings.
func (f *Filter) Add(secrets ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.added == nil {
		f.added, f.forms = map[string]bool{}, map[string]bool{}
	}
	for _, secret := range secrets {
		if f.added[secret] {
			continue
		}
		f.added[secret] = true
		for _, form := range forms(secret) {
			f.forms[form] = true
		}
	}
}

// AddValue adds every secret string and number in a value. A boolean is left out: both of its values are common words.
func (f *Filter) AddValue(v value.Value) {
	switch v = v.Unpacked(); v.Kind() {
	case value.KindList:
		for i := range v.Len() {
			f.AddValue(v.Item(i))
		}
	case value.KindMap, value.KindResource:
		for _, field := range v.Unordered() {
			f.AddValue(field.Marked(value.Marks{Secret: v.IsSecret()}))
		}
	case value.KindString, value.KindInt, value.KindFloat:
		if v.IsSecret() {
			f.Add(v.Text())
		}
	default:
	}
}

type span struct{ start, end int }

// Text blanks the secrets in text. Call it before cutting text short, or half a secret may stay.
// A nil Filter blanks nothing.
func (f *Filter) Text(text string) string {
	spans := f.find(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, next := range spans {
		if i == 0 || next.start > done {
			out.WriteString(text[done:next.start])
			out.WriteString(value.SecretText)
		}
		done = max(done, next.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

// find looks for every form in the original text, so that blanking one secret cannot hide part of another.
func (f *Filter) find(text string) []span {
	if f == nil {
		return nil
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	var spans []span
	for form := range f.forms {
		for from := 0; ; {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			found := span{from + at, from + at + len(form)}
			if len(form) >= short || standsAlone(text, found) {
				spans = append(spans, found)
			}
			from = found.start + 1
		}
	}
	return spans
}

func standsAlone(text string, at span) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at.start])
	after, _ := utf8.DecodeRuneInString(text[at.end:])
	return !inWord(before) && !inWord(after)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
