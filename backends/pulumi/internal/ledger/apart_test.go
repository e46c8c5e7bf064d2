package ledger

import (
	"testing"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
)

func TestOnlyANewObjectIsNamedApart(t *testing.T) {
	old, added := addr.Address{Component: "a", Name: "b-c"}, addr.Address{Component: "a-b", Name: "c"}
	for name, c := range map[string]struct {
		held     []addr.Address
		declared map[addr.Address]*compiler.Resource
		apart    bool
	}{
		"beside the old one":  {[]addr.Address{old}, map[addr.Address]*compiler.Resource{old: {}, added: {}}, true},
		"as the old one goes": {[]addr.Address{old}, map[addr.Address]*compiler.Resource{added: {}}, true},
		"both exist":          {[]addr.Address{old, added}, map[addr.Address]*compiler.Resource{old: {}, added: {}}, false},
		"it is the old one":   {[]addr.Address{old}, map[addr.Address]*compiler.Resource{added: {MovedFrom: []addr.Address{old}}}, false},
	} {
		l := holding(c.held...)
		l.NameApart(c.declared)
		if l.LogicalName(old) != "a-b-c" || (l.LogicalName(added) != "a-b-c") != c.apart {
			t.Errorf("%s: the names are %s and %s", name, l.LogicalName(old), l.LogicalName(added))
		}
	}
}
