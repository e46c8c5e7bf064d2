package compiler

import (
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// Retains reports whether the spec asks to keep an object whose resource it still declares, but without that
// instance: `when` is false, or the key has left forEach, on it or on an include around it.
// token and properties are as recorded, and may be those
// of a package's child. An expression that needs the missing instance, as through `each`, says nothing.
func (p *Program) Retains(instance addr.Address, token string, properties value.Value) bool {
	e, retains := p.Evaluate(), false
	n := e.declared(instance)
	if n == nil || n.resource == nil {
		return false
	}
	ask := func(flag *source, by *patch) {
		if flag == nil {
			return
		}
		s := e.scope(n)
		if s.each = value.Unknown(); by != nil && by.onPlatform {
			s.in = p.platform
		}
		if by != nil && (!by.matchesType(token) || !s.matches(by, properties).AsBool()) {
			return
		}
		if answer := s.typed(flag, boolType); answer.Kind() == value.KindBool {
			retains = answer.AsBool()
		}
	}
	ask(n.resource.options.retainOnDelete, nil)
	for _, by := range n.patches() {
		ask(by.options.retainOnDelete, by)
	}
	return retains
}
