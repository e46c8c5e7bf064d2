package deploy

import (
	"encoding/json"
	"testing"

	"github.com/platc/platc/internal/model/value"
)

func object(pairs ...any) value.Value {
	fields := map[string]value.Value{}
	for i := 0; i < len(pairs); i += 2 {
		field, ok := pairs[i+1].(value.Value)
		if !ok {
			field = value.From(pairs[i+1])
		}
		fields[pairs[i].(string)] = field
	}
	return value.Map(fields)
}

func TestDiff(t *testing.T) {
	secret := value.String("canary").Secret()
	for name, c := range map[string]struct {
		before, after value.Value
		replaces      []string
		want          string
	}{
		"same":          {object("a", secret), object("a", secret), nil, `[]`},
		"nested":        {object("a", object("b", 1, "c", 2)), object("a", object("b", 1)), nil, `[{"path":"a.c","before":2,"after":null}]`},
		"item":          {object("a", []any{1, 2}), object("a", []any{1, 3}), nil, `[{"path":"a[1]","before":2,"after":3}]`},
		"longer list":   {object("a", []any{1}), object("a", []any{1, 3}), nil, `[{"path":"a","before":[1],"after":[1,3]}]`},
		"empty map":     {object(), object("a", object()), nil, `[{"path":"a","before":null,"after":{}}]`},
		"unknown":       {object("a", 1), object("a", value.Unknown()), nil, `[{"path":"a","before":1,"after":"(known after apply)","unknown":true}]`},
		"made secret":   {object("a", "canary"), object("a", secret), nil, `[{"path":"a","before":"(secret)","after":"(secret)","secret":true}]`},
		"made public":   {object("a", secret), object("a", "canary"), nil, `[{"path":"a","before":"(secret)","after":"(secret)","secret":true}]`},
		"secret keys":   {object(), object("a", object("canary", 1).Secret()), nil, `[{"path":"a","before":null,"after":"(secret)","secret":true}]`},
		"secret item":   {object(), object("a", value.List(value.Int(1), secret)), nil, `[{"path":"a","before":null,"after":[1,"(secret)"],"secret":true}]`},
		"forced inside": {object("a", object("b", 1)), object("a", object("b", 2)), []string{"a"}, `[{"path":"a.b","before":1,"after":2,"forcesReplace":true}]`},
		"like a name":   {object("ab", 1), object("ab", 2), []string{"a"}, `[{"path":"ab","before":1,"after":2}]`},
	} {
		if got, err := json.Marshal(diff(c.before, c.after, c.replaces)); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got, err, c.want)
		}
	}
}

func TestANewItemShowsUnlessItTellsTheOldSecret(t *testing.T) {
	holding := func(item value.Value) value.Value { return value.Map(map[string]value.Value{"args": value.List(item)}) }
	before := holding(value.String("hunter2").Secret())
	for _, c := range []struct {
		now  value.Value
		want string
	}{
		{value.String("nginx"), "nginx"},
		{value.String("nginx").Secret(), value.SecretText},
		{value.String("hunter2"), value.SecretText},
		{value.String("--password=hunter2"), value.SecretText},
		{value.List(value.String("hunter2")), value.SecretText},
	} {
		after := holding(c.now)
		diffs := withNewItems(diff(before, after, nil), before, after)
		if len(diffs) != 1 || diffs[0].Before != value.SecretText || diffs[0].After != c.want {
			t.Errorf("%v shows as %+v, want %q", c.now.Revealed(), diffs, c.want)
		}
	}
}
