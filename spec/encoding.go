package spec

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/diag"
)

const byteOrderMark = "\ufeff"

// encoding is how a file's text is stored, so that an edit can store it the same way.
type encoding struct {
	utf16 byteOrder // nil for UTF-8
	marks int       // byte order marks; saving through two tools can leave two
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// decode gives a file's text. What cannot be decoded stays in it as invalid UTF-8.
func decode(content []byte) (string, encoding) {
	var enc encoding
	// Without a mark, the zero half of the first character gives UTF-16 away, as YAML specifies.
	switch {
	case len(content) < 2:
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}), content[0] != 0 && content[1] == 0:
		enc.utf16 = binary.LittleEndian
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}), content[0] == 0 && content[1] != 0:
		enc.utf16 = binary.BigEndian
	}
	if enc.utf16 != nil {
		content = fromUTF16(content, enc.utf16)
	}
	text := strings.TrimLeft(string(content), byteOrderMark)
	enc.marks = (len(content) - len(text)) / len(byteOrderMark)
	return text, enc
}

func fromUTF16(content []byte, endian binary.ByteOrder) []byte {
	const invalid = 0xff
	var out []byte
	for len(content) >= 2 {
		r := rune(endian.Uint16(content))
		content = content[2:]
		if utf16.IsSurrogate(r) {
			if len(content) < 2 {
				return append(out, invalid)
			}
			if r = utf16.DecodeRune(r, rune(endian.Uint16(content))); r == unicode.ReplacementChar {
				return append(out, invalid)
			}
			content = content[2:]
		}
		out = utf8.AppendRune(out, r)
	}
	if len(content) > 0 {
		return append(out, invalid)
	}
	return out
}

func (e encoding) encode(text string) []byte {
	text = strings.Repeat(byteOrderMark, e.marks) + text
	if e.utf16 == nil {
		return []byte(text)
	}
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = e.utf16.AppendUint16(out, unit)
	}
	return out
}

// checkCharacters finds the first character of text, from which f was made, that a file may not hold.
func checkCharacters(f *file, text string) (diag.Diagnostic, bool) {
	at := 0
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return diag.Errorf(f.span(at, at+1), codeBadCharacter, "the file's encoding is neither UTF-8 nor UTF-16").
				Helpf("save it as UTF-8"), true
		case isForbidden(r):
			return diag.Errorf(f.span(at, at+1), codeBadCharacter, "the file holds the invisible character %U", r).
				Helpf(`delete it, or write it as \u%04x inside double quotes`, r), true
		case r != '\r' || !strings.HasPrefix(text[i:], "\r\n"):
			at++
		}
	}
	return diag.Diagnostic{}, false
}

// isForbidden covers what YAML forbids, and the Unicode line breaks: the parser ends a comment
// at one while editors do not, so they could hide a key from whoever reviews the file.
func isForbidden(r rune) bool {
	switch r {
	case '\t', '\n', '\r':
		return false
	case '\u2028', '\u2029', '\ufeff', '\ufffe', '\uffff':
		return true
	}
	return unicode.IsControl(r)
}
