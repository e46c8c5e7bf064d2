package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// forms are the ways in which a secret may turn up in text. None is empty.
func forms(secret string) []string {
	whole := strings.TrimSpace(secret)
	if whole == "" {
		return nil
	}
	all := append(escaped(whole), encoded(secret)...)
	if whole != secret {
		all = append(all, encoded(whole)...)
	}
	for line := range strings.FieldsFuncSeq(whole, func(r rune) bool { return r == '\n' || r == '\r' }) {
		// A line such as "}," says nothing, and is everywhere.
		if line = strings.TrimSpace(line); line != whole && (len(line) >= short || strings.ContainsFunc(line, inWord)) {
			all = append(all, escaped(line)...)
		}
	}
	return all
}

func escaped(text string) []string {
	quoted := []string{strconv.Quote(text)}
	for _, html := range []bool{true, false} {
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(html)
		if encoder.Encode(text) == nil {
			quoted = append(quoted, strings.TrimSpace(out.String()))
		}
	}
	query := url.QueryEscape(text)
	all := []string{text, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(text), url.User(text).String()}
	for _, one := range quoted {
		all = append(all, one[1:len(one)-1])
	}
	return all
}

// encoded gives base64 of the secret alone, and of the secret inside longer data such as user:password.
// There it can start at three alignments, and the characters at its edges depend on its neighbours.
func encoded(secret string) []string {
	const distinctive = 6
	var all []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(secret)))
		if len(secret) >= short {
			all = append(all, strings.TrimRight(all[len(all)-1], "="))
		}
		for shift := range 3 {
			text := encoding.EncodeToString(append(make([]byte, shift), secret...))
			if start, end := (shift*8+5)/6, (shift+len(secret))*8/6; end-start >= distinctive {
				all = append(all, text[start:end])
			}
		}
	}
	return all
}
