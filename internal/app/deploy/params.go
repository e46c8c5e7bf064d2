package deploy

import (
	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/value"
)

// longestParam bounds what one param adds to the record, which is stored again with every checkpoint.
const longestParam = 4 << 10

// applied is what the stack remembers of a component once an apply has succeeded.
func (p *Proposal) applied(c *compiler.Component, params value.Value) backends.Component {
	params = params.Legible().Rewritten(func(part value.Value) value.Value {
		switch part.Kind() {
		case value.KindUnknown:
			return value.String("(computed)").Marked(part.Marks())
		case value.KindString:
			// No mark follows a secret that someone has also written into a plain param.
			return part.Marked(value.Marks{Secret: p.preview.Redact(part.Text()) != part.Text()})
		default:
			return part
		}
	})
	shown := map[string]value.Value{}
	for name, param := range params.Unordered() {
		if shown[name] = param; len(param.String()) > longestParam {
			shown[name] = value.String("(too long to record)")
		}
	}
	return backends.Component{Kind: c.Kind, Definition: c.Definition, Version: c.Version, Params: value.Map(shown).String()}
}

func sameParams(a, b backends.Component) bool { return a.Params == b.Params }
