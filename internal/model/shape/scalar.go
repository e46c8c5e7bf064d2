package shape

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

var (
	wholeNumber = regexp.MustCompile(`^[-+]?\d+$`)
	// maybeOctal is a whole number that YAML 1.1 and 1.2 read differently. File modes are written so.
	maybeOctal    = regexp.MustCompile(`^[-+]?0+[1-7][0-7]+$`)
	decimalNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// holds reports whether the value already is of that kind.
func holds(kind Kind, v value.Value) bool {
	switch v.Kind() {
	case value.KindBool:
		return kind == Any || kind == Boolean
	case value.KindInt:
		return kind == Any || kind == Integer || kind == Number
	case value.KindFloat:
		return kind == Any || kind == Number
	case value.KindString:
		return kind == Any || kind == String
	case value.KindList:
		return kind == Any || kind == List
	case value.KindMap:
		return kind == Any || kind == Map || kind == Object
	case value.KindResource:
		return kind == Any || kind == Reference
	default:
		return true
	}
}

func isScalar(v value.Value) bool { return holds(String, v) || holds(Boolean, v) || holds(Number, v) }

// convert reads a scalar as another kind. Quoted text stays text, because its author said so.
// Text from a resource does convert: ids and a command's output are text whatever they hold.
func convert(kind Kind, v value.Value, in scope) (value.Value, bool) {
	if holds(kind, v) {
		return v, true
	}
	if kind == String && isScalar(v) {
		return value.String(v.Text()), true
	}
	if kind == Integer && inexact(v) {
		return v, true
	}
	_, unquoted := v.Spelling()
	if v.Kind() != value.KindString || !unquoted && !in.produced {
		return v, false
	}
	switch text := v.Text(); {
	case kind == Boolean:
		return parseBool(text)
	case kind != Integer && kind != Number, unquoted && maybeOctal.MatchString(text):
	case wholeNumber.MatchString(text):
		// Out of range this gives the largest int64, which is then refused as inexact.
		whole, _ := strconv.ParseInt(text, 10, 64)
		return value.Int(whole), true
	case kind == Number && decimalNumber.MatchString(text):
		number, err := strconv.ParseFloat(text, 64)
		return value.Number(number), err == nil
	}
	return v, false
}

// TwoReadings gives the help for an unquoted number that is refused because it may be octal.
func TwoReadings(v value.Value) (help string, ok bool) {
	text, unquoted := v.Spelling()
	if !unquoted || !maybeOctal.MatchString(text) {
		return "", false
	}
	octal, _ := strconv.ParseInt(text, 8, 64)
	decimal, _ := strconv.ParseInt(text, 10, 64)
	return fmt.Sprintf("a leading zero can mean octal: write %d if it does, as in a file mode, and %d if not", octal, decimal), true
}

func parseBool(text string) (value.Value, bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return value.Bool(true), true
	case "false", "no", "off":
		return value.Bool(false), true
	}
	return value.Null(), false
}

// inexact reports whether an integer would lose digits in the engine, or already has in YAML.
func inexact(v value.Value) bool {
	switch v.Kind() {
	case value.KindInt:
		return v.AsInt() > value.MaxInt || v.AsInt() < -value.MaxInt
	case value.KindFloat:
		spelling, _ := v.Spelling()
		return math.Abs(v.AsFloat()) > value.MaxInt && wholeNumber.MatchString(spelling)
	default:
		return false
	}
}
