package spec

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

// decimal is a number as JSON writes it, or a fraction without its 0. Other spellings
// (012, 0x1F, 1_000, +49, 12:30) are too often ids, so they stay text until a type asks for a number.
var decimal = regexp.MustCompile(`^-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$`)

// plainValue reads a scalar that has neither quotes nor a tag.
func plainValue(text string) value.Value {
	v := value.String(text)
	switch text {
	case "", "~", "null", "Null", "NULL":
		v = value.Null()
	case "true", "True", "TRUE":
		v = value.Bool(true)
	case "false", "False", "FALSE":
		v = value.Bool(false)
	default:
		if number, ok := parseNumber(text); ok {
			v = number
		}
	}
	return v.Spelled(text)
}

// parseNumber declines what would be rounded to another whole number, to zero or to infinity.
func parseNumber(text string) (value.Value, bool) {
	if !decimal.MatchString(text) {
		return value.Null(), false
	}
	if !strings.ContainsAny(text, ".eE") {
		i, err := strconv.ParseInt(text, 10, 64)
		return value.Int(i), err == nil
	}
	f, err := strconv.ParseFloat(text, 64)
	digits, _, _ := strings.Cut(strings.ToLower(text), "e")
	underflows := f == 0 && strings.ContainsAny(digits, "123456789")
	return value.Number(f), err == nil && math.Abs(f) < value.MaxInt && !underflows
}

// parseBool reads the words that people write for a boolean, where one is called for.
func parseBool(text string) (b, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// taggedValue reads a scalar as its tag says. It fails for a tag that is unknown or does not fit.
func taggedValue(tag, text string) (value.Value, bool) {
	switch tag {
	case "!!str":
		return value.String(text), true
	case "!!null":
		return value.Null(), plainValue(text).IsNull()
	case "!!bool":
		b, ok := parseBool(text)
		return value.Bool(b), ok
	case "!!float":
		return parseNumber(text)
	case "!!int":
		// YAML 1.1 and 1.2 disagree on whether a bare leading zero means octal.
		digits := strings.TrimLeft(text, "+-")
		ambiguous := len(digits) > 1 && digits[0] == '0' && !strings.ContainsRune("xob", rune(digits[1]))
		i, err := strconv.ParseInt(text, 0, 64)
		return value.Int(i), err == nil && !ambiguous
	}
	return value.Null(), false
}
