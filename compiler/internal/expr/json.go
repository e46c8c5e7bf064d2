package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

// maxNesting is how deep parsed data may be, the same as a file.
const maxNesting = 100

var (
	errTooDeep   = errors.New("it is nested more than 100 levels deep")
	errTooCostly = errors.New("it is too large")
)

// encodable is v as plain data. Text holds an integer of any size exactly, so a bare one is let through.
func encodable(v val) val {
	if v.is(value.KindInt) {
		return plain(v.Value)
	}
	return v.settled()
}

func toJSON(_ *evaluator, _ string, args []val) val {
	v := encodable(args[0])
	if v.err != nil {
		return v
	}
	return str(string(appendJSON(nil, v.Value, true)))
}

func appendJSON(out []byte, v value.Value, spelled bool) []byte {
	switch v = v.Unmarked(); v.Kind() {
	case value.KindString:
		buffer := bytes.NewBuffer(out)
		encoder := json.NewEncoder(buffer)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(v.Text()) // a string always encodes, and a buffer takes every write
		return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	case value.KindList:
		out = append(out, '[')
		for i := range v.Len() {
			out = append(appendJSON(out, v.Item(i), spelled), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case value.KindMap, value.KindResource:
		out = append(out, '{')
		for _, key := range v.Keys() {
			out = append(appendJSON(out, value.String(key), spelled), ':')
			out = append(appendJSON(out, v.Get(key), spelled), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	}
	return append(out, literal(v, spelled)...)
}

// literal writes null, a boolean or a number in a way that JSON and every YAML read alike.
func literal(v value.Value, spelled bool) string {
	switch {
	case v.Kind() == value.KindBool:
		return strconv.FormatBool(v.AsBool())
	case v.Kind() != value.KindInt && v.Kind() != value.KindFloat:
		return "null"
	case spelled && !strings.ContainsAny(v.Text(), "eE") && json.Valid([]byte(v.Text())):
		return v.Text()
	case v.Kind() == value.KindInt:
		return strconv.FormatInt(v.AsInt(), 10)
	}
	return strconv.FormatFloat(v.AsFloat(), 'f', -1, 64)
}

func fromJSON(e *evaluator, name string, args []val) val {
	return e.decoded(name, "JSON", args[0], func(text string) (value.Value, error) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		v, err := e.readJSON(decoder, 0)
		if errors.Is(err, io.EOF) {
			return v, errors.New("it ends too early")
		}
		if _, end := decoder.Token(); err == nil && !errors.Is(end, io.EOF) {
			return v, errors.New("there is more after the first value")
		}
		return v, err
	})
}

// printsJSON is true for a command that has no json from a `read`. That output is then its parsed stdout. It is made
// where it is selected, so that what is made of a whole command, as by toJson, stays as it was before there was one.
func printsJSON(v val) bool {
	return v.is(value.KindResource) && slices.Contains(v.Keys(), "stdout") && !slices.Contains(v.Keys(), "json")
}

// printedJSON is null if stdout is no JSON.
func (e *evaluator) printedJSON(command val) val {
	stdout := command.Get("stdout")
	if !stdout.Known() {
		return plain(stdout)
	}
	if !e.spendEach(len(stdout.Text()), 1) {
		return tooCostly()
	}
	parsed, _ := value.ParseJSON(stdout.Text())
	return plain(parsed.Marked(stdout.Marks()))
}

// decoded parses text or bytes.
func (e *evaluator) decoded(name, language string, text val, parse func(string) (value.Value, error)) val {
	if !text.isScalar() && !text.isBytes() {
		return mismatch(name, text)
	}
	v, err := parse(strings.TrimPrefix(text.Text(), "\uFEFF"))
	switch {
	case errors.Is(err, errTooCostly):
		return tooCostly()
	case err != nil:
		return failf("%s was given text that is not valid %s: %s", name, language, shortened(err.Error()))
	}
	return plain(v)
}

// admit pays for one more part of parsed data.
func (e *evaluator) admit(depth int) error {
	if depth > maxNesting {
		return errTooDeep
	}
	if !e.spend(itemCost) {
		return errTooCostly
	}
	return nil
}

func (e *evaluator) readJSON(decoder *json.Decoder, depth int) (value.Value, error) {
	token, err := decoder.Token()
	if err = errors.Join(err, e.admit(depth)); err != nil {
		return value.Null(), err
	}
	if number, ok := token.(json.Number); ok {
		return readNumber(number.String()), nil
	}
	opening, nested := token.(json.Delim)
	if !nested {
		return value.From(token), nil
	}
	var items []value.Value
	for decoder.More() {
		item, err := e.readJSON(decoder, depth+1)
		if err != nil {
			return item, err
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil || opening == '[' {
		return value.List(items...), err
	}
	fields := make(map[string]value.Value, len(items)/2)
	for i := 0; i+1 < len(items); i += 2 {
		fields[items[i].Text()] = items[i+1]
	}
	return value.Map(fields), nil
}

// readNumber reads a decimal number. One that the engine could not carry exactly stays text.
func readNumber(text string) value.Value {
	if !strings.ContainsAny(text, ".eE") {
		if i, err := strconv.ParseInt(text, 10, 64); err == nil && i <= value.MaxInt && i >= -value.MaxInt {
			return value.Int(i)
		}
	} else if f, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(f, 0) {
		return value.Number(f)
	}
	return value.String(text)
}
