package fleet

import (
	"testing"

	"github.com/platc/platc/internal/model/value"
)

func TestOnlyAKnownOutputCanBeContradicted(t *testing.T) {
	outputs := func(v value.Value) value.Value {
		return value.Map(map[string]value.Value{"net": value.Map(map[string]value.Value{"id": v})})
	}
	a, b := value.String("a"), value.String("b")
	for _, c := range []struct {
		first, later value.Value
		want         bool
	}{
		{a, a, false}, {value.Unknown(), b, false}, {a, b, true}, {a, value.Unknown(), true}, {a, value.Null(), true},
	} {
		if got := contradicts(outputs(c.first), outputs(c.later)); got != c.want {
			t.Errorf("%s, then %s: got %v", c.first, c.later, got)
		}
	}
}
