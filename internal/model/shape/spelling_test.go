package shape_test

import (
	"testing"

	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

func TestSpellingMatters(t *testing.T) {
	for _, c := range []struct {
		data     any
		spelling string
		matters  bool
	}{
		{1.1, "1.1", false}, {1.1, "1.10", true}, {2, "2", false}, {2, "2.0", true}, {1000, "1e3", true},
		{true, "true", false}, {true, "True", true}, {nil, "~", false},
		{"yes", "yes", true}, {"+49", "+49", true}, {"north", "north", false},
		// No type reads these as a number: one may be octal, and the other would lose digits.
		{"0644", "0644", false}, {"99999999999999999999", "99999999999999999999", false},
	} {
		v := value.From(c.data)
		if shape.SpellingMatters(v) || shape.SpellingMatters(v.Spelled(c.spelling)) != c.matters {
			t.Errorf("the spelling %s should matter: %v, and only without quotes", c.spelling, c.matters)
		}
	}
}
