package value

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// What Masked shows in place of a secret and of an unknown.
const (
	SecretText  = "(secret)"
	UnknownText = "(known after apply)"
)

// Masked is the value as plain Go data that is safe to show.
func (v Value) Masked() any { return v.data(true) }

// Revealed is the value as plain Go data, secrets included.
func (v Value) Revealed() any { return v.data(false) }

func (v Value) data(mask bool) any {
	if mask && v.marks.Secret {
		return SecretText
	}
	switch v.kind {
	case KindBool:
		return v.AsBool()
	case KindInt:
		return v.AsInt()
	case KindFloat:
		return v.AsFloat()
	case KindString:
		return v.text
	case KindUnknown:
		return UnknownText
	case KindList:
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = item.data(mask)
		}
		return items
	case KindMap, KindResource:
		fields := make(map[string]any, len(v.fields))
		for key, field := range v.fields {
			fields[key] = field.data(mask)
		}
		return fields
	default:
		return nil
	}
}

// MarshalJSON masks secrets, so that printing a Value by accident leaks nothing.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.Masked()) }

// String is the value as JSON, with secrets masked.
func (v Value) String() string {
	text, err := v.MarshalJSON()
	if err != nil {
		return v.kind.String()
	}
	return string(text)
}

// ParseJSON reads one JSON value. An integer that the engine could not carry exactly stays text.
func ParseJSON(text string) (Value, error) {
	if !json.Valid([]byte(text)) {
		return Null(), errors.New("it is not JSON")
	}
	var data any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&data)
	return FromExact(data), err
}

// From converts what encoding/json decodes, and what Revealed gives.
func From(data any) Value { return from(data, false) }

// FromExact is From, and keeps an integer beyond MaxInt as its digits, since the engine would round it.
func FromExact(data any) Value { return from(data, true) }

func from(data any, exact bool) Value {
	switch data := data.(type) {
	case nil:
		return Null()
	case bool:
		return Bool(data)
	case int:
		return Int(int64(data))
	case int64:
		return Int(data)
	case float64:
		return Number(data)
	case json.Number:
		i, err := data.Int64()
		if exact && !strings.ContainsAny(data.String(), ".eE") && (err != nil || i > MaxInt || i < -MaxInt) {
			return String(data.String())
		}
		if err == nil {
			return Int(i)
		}
		if f, err := data.Float64(); err == nil {
			return Number(f)
		}
		return String(data.String())
	case string:
		return String(data)
	case []any:
		items := make([]Value, len(data))
		for i, item := range data {
			items[i] = from(item, exact)
		}
		return List(items...)
	case map[string]any:
		fields := make(map[string]Value, len(data))
		for key, field := range data {
			fields[key] = from(field, exact)
		}
		return Map(fields)
	default:
		return String(fmt.Sprint(data))
	}
}
