package property_test

import (
	"testing"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

func TestNarrow(t *testing.T) {
	text := value.String
	stored := value.List(text("new"), text("old"), text("password"), text("plain")).Secret()
	for name, c := range map[string]struct {
		sent   value.Value
		secret [4]bool
	}{
		"only what was sent plain":   {value.List(text("plain"), text("new").Secret()), [4]bool{true, true, true, false}},
		"a secret that is plain too": {value.List(text("password"), text("password").Secret(), text("plain")), [4]bool{true, true, true, false}},
		"marked for another reason":  {value.List(text("plain")), [4]bool{true, true, true, true}},
		"sent as a secret":           {value.List(text("plain")).Secret(), [4]bool{true, true, true, true}},
		"a secret list inside":       {value.List(text("plain"), value.List(text("new")).Secret()), [4]bool{true, true, true, true}},
	} {
		got := property.Narrow(stored, c.sent)
		for i, want := range c.secret {
			if got.Item(i).IsSecret() != want {
				t.Errorf("%s: item %d is secret: %v, want %v", name, i, !want, want)
			}
		}
	}
}
