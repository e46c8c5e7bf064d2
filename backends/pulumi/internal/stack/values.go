package stack

import (
	"cmp"
	"maps"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// ValueOf is an entry as expressions see it.
func (s *Stack) ValueOf(e *ledger.Entry) value.Value {
	outputs := property.Visible(e.Outputs)
	declared := cmp.Or(s.Program.Resources[e.Owner.Node()], &compiler.Resource{})
	outputs = declared.Outputs.Classify(outputs)
	fields := maps.Collect(outputs.Unordered())
	if fields["id"] = value.String(string(e.ID)); property.IDRepeatsSecret(string(e.ID), value.List(outputs, e.Properties())) {
		fields["id"] = fields["id"].Secret()
	}
	return value.Resource(string(e.URN), fields).Marked(value.Marks{Sources: []addr.Address{e.Owner}})
}
