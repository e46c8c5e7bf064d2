package projection

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Deployed is the Source of what states have. In the zero Deployed everything is unknown.
// No state has the result of a lookup, unless it reads another stack.
type Deployed struct {
	Instances map[addr.Address]value.Value
	// Stacks are the outputs of other stacks, by name.
	Stacks map[string]value.Value
}

func unknown(instance addr.Address) value.Value {
	return value.Unknown().Marked(value.Marks{Sources: []addr.Address{instance}})
}

func (d Deployed) Resource(_ *Projection, instance compiler.Instance) value.Value {
	if outputs, exists := d.Instances[instance.Address]; exists {
		return outputs
	}
	return unknown(instance.Address)
}

func (d Deployed) Lookup(p *Projection, instance addr.Address, call compiler.Call) value.Value {
	if outputs := d.Stacks[call.Arguments.Get("stack").Text()]; outputs.Len() > 0 && p.Program.Lookups[instance.Node()].Token == shape.StackLookupToken {
		return outputs
	}
	return unknown(instance)
}

// Component finds an ordered component by its name, or an included one by the address of its include.
func Component(program *compiler.Program, name string) (addr.Address, error) {
	var names []string
	for _, whole := range slices.SortedFunc(maps.Keys(program.Wholes), addr.Compare) {
		if addr.IsInclude(whole) {
			continue
		}
		if names = append(names, strings.TrimSuffix(whole.String(), "/")); names[len(names)-1] == strings.TrimSuffix(name, "/") {
			return whole, nil
		}
	}
	if len(names) == 0 {
		return addr.Address{}, fmt.Errorf("%s has no component %s, nor any other", program.Stack, name)
	}
	return addr.Address{}, fmt.Errorf("%s has no component %s; it has %s", program.Stack, name, strings.Join(names, ", "))
}
