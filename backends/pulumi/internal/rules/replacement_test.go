package rules

import (
	"slices"
	"testing"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

func TestOnlyAMadeUpNameLetsTwoObjectsStandTogether(t *testing.T) {
	typeWith := func(names ...string) *shape.Type {
		typ := &shape.Type{Kind: shape.Object, Fields: map[string]*shape.Type{}}
		for _, name := range names {
			typ.Fields[name] = &shape.Type{Kind: shape.String}
		}
		return typ
	}
	for _, c := range []struct {
		fields     []string
		properties string
		fresh      bool
	}{
		{[]string{"name"}, `{}`, true},
		{[]string{"name"}, `{"name": "shop"}`, false},
		{[]string{"name"}, `{"name": "?"}`, false},
		{[]string{"role"}, `{"role": "reader"}`, false},
		{[]string{"bucket", "bucketPrefix"}, `{"bucketPrefix": "logs-"}`, true},
		{[]string{"keyPrefix"}, `{"keyPrefix": "logs/"}`, false},
	} {
		if got := GetsFreshName(typeWith(c.fields...), parse(c.properties)); got != c.fresh {
			t.Errorf("%s of a type with %q: got %v", c.properties, c.fields, got)
		}
	}
}

func TestAReaderIsSparedOnlyWhereItsValueIsSureToStay(t *testing.T) {
	source := addr.Address{Component: "app", Name: "settings"}
	was := parse(`{"image": "web:1", "from": "settings"}`)
	reading := func(v value.Value) value.Value {
		return value.Map(fields{"image": value.String("web:2"), "from": v.Marked(value.Marks{Sources: []addr.Address{source}})})
	}
	if !KeepsValue(was, reading(value.String("settings")), source) {
		t.Error("an edit beside the value takes the reader along")
	}
	for _, now := range []value.Value{reading(value.String("other")), reading(value.Unknown()), was} {
		if KeepsValue(was, now, source) {
			t.Errorf("%s is taken to keep its value", now)
		}
	}
}

func TestDrift(t *testing.T) {
	for name, c := range map[string]struct {
		wasInputs, wasOutputs, nowInputs, nowOutputs string
		differing                                    []string
		after                                        string // empty for no drift
	}{
		"an empty list for none":  {`{"a": 1}`, `{"a": 1}`, `{"a": 1, "l": []}`, `{"a": 1, "l": []}`, []string{"l"}, ""},
		"none for an empty list":  {`{"l": []}`, `{"l": []}`, `{}`, `{"l": null}`, nil, ""},
		"a list that was emptied": {`{"l": [1]}`, `{"l": [1]}`, `{"l": []}`, `{"l": []}`, nil, `{"l": []}`},
		"other words":             {`{"p": "b a"}`, `{"p": "a b"}`, `{"p": "a b"}`, `{"p": "a b"}`, nil, ""},
		"a status":                {`{"a": 1}`, `{"a": 1, "s": 1}`, `{"a": 1}`, `{"a": 1, "s": 2}`, nil, ""},
		"told only in outputs":    {`{"a": 1}`, `{"a": 1}`, `{"a": 1}`, `{"a": 2}`, nil, `{"a": 2}`},
		"an added tag":            {`{}`, `{}`, `{}`, `{"tags": {"x": "y"}}`, []string{"tags.x"}, `{"tags": {"x": "y"}}`},
	} {
		before, after := Drift(Properties{parse(c.wasInputs), parse(c.wasOutputs)}, Properties{parse(c.nowInputs), parse(c.nowOutputs)}, ParsePaths(c.differing))
		if drifted := !before.Equal(after); drifted != (c.after != "") || drifted && !after.Equal(parse(c.after)) {
			t.Errorf("%s: from %s to %s", name, before, after)
		}
	}
}

func TestASampleHasEveryTypeBeforeASecondOfAny(t *testing.T) {
	first := func(name string) string { return name[:1] }
	if got := Sample([]string{"a1", "a2", "a3", "a4", "b1"}, first); !slices.Equal(got, []string{"a1", "b1", "a2"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnApplyMayFillInOnlyWhatWasUnknown(t *testing.T) {
	previewed := parse(`{"a": 1, "b": "?", "l": [1, "?"]}`)
	for actual, want := range map[string]bool{
		`{"a": 1, "b": [2], "l": [1, 3]}`:       true,
		`{"a": 1, "l": [1]}`:                    true,
		`{"a": 2, "b": 2, "l": [1, 3]}`:         false,
		`{"a": 1, "b": 2, "l": [2, 3]}`:         false,
		`{"a": 1, "b": 2, "l": [1, 3], "c": 4}`: false,
	} {
		if got := Fulfils(parse(actual), previewed); got != want {
			t.Errorf("%s: got %v", actual, got)
		}
	}
}

func TestWhatTwoPreviewsDisagreeOnIsUnknownAndStaysSecret(t *testing.T) {
	data := func(token string) value.Value {
		return value.Map(fields{"name": value.String("app"), "data": value.List(value.Int(1), value.String(token).Secret())})
	}
	got := OnlyRepeated(data("x"), data("y"))
	if list := got.Get("data"); got.Get("name").Text() != "app" || !list.Item(0).Known() || list.Item(1).Known() || !list.Item(1).IsSecret() {
		t.Errorf("got %s", got)
	}
}
