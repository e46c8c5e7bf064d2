package compiler

import (
	"cmp"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// mostBlamed bounds the search for offenders, which asks the policy twice for each order.
const mostBlamed = 200

func (j *judge) stackBreaches(planned Planned) (found []Breach) {
	p := j.e.program
	policies := p.catalog.policiesOn(eachStack)
	if len(policies) == 0 {
		return nil
	}
	var orders, kept, added, former, gone []value.Value
	formerly := map[string]bool{}
	for _, c := range p.Components {
		params := j.paramsOf(p.placed[c.Name])
		order := orderValue(*c, params)
		orders = append(orders, order)
		if version, applied := planned.Applied[c.Name]; applied {
			kept, formerly[c.Name] = append(kept, order), true
			former = append(former, orderValue(Component{Name: c.Name, Kind: c.Kind, Version: version}, params))
		} else {
			added = append(added, order)
		}
	}
	for _, c := range planned.Removed {
		gone, formerly[c.Name] = append(gone, orderValue(c, value.Unknown())), true // the state has only digests of params
	}
	for _, policy := range policies {
		h := j.hear(policy, p.platform, value.List(orders...))
		answer := h.holds()
		v, holds := j.verdict(h, answer, p.Stack.String())
		if !holds {
			continue
		}
		read := answer.Marks()
		ask := func(orders []value.Value, formerly map[string]bool) value.Value {
			other := j.hear(policy, p.platform, value.List(orders...))
			other.formerly = formerly
			answer := other.holds()
			read = read.Union(answer.Marks())
			return answer
		}
		earlier := ask(slices.Concat(former, gone), formerly)
		// Whatever their params were, the removed orders cannot have mended a limit that the others exceed.
		if !earlier.Known() && policy.condition.HoldsWithMore("orders") && ask(former, formerly).AsBool() {
			earlier = value.Bool(true)
		}
		// A new order is blamed before one that is deployed, wherever it is in the file.
		offenders := blame(slices.Concat(kept, added), func(some []value.Value) bool { return ask(some, nil).AsBool() })
		for _, source := range read.Sources {
			if source.Kind == addr.Param {
				h.consulted = append(h.consulted, p.nodes[source])
			}
		}
		h.asked = nil // Earlier covers what ordered() said
		b := h.breach(v, value.Null().Marked(read))
		b.Earlier, b.Orders, b.at = earlier, offenders, p.catalog.users[p.Stack.User].Name.At
		if len(offenders) > 0 {
			b.at = p.placed[offenders[0]].order.root
		}
		found = append(found, b)
	}
	return found
}

// orderValue is an item of `orders`.
func orderValue(c Component, params value.Value) value.Value {
	return value.Map(map[string]value.Value{
		"name": value.String(c.Name), "kind": value.String(c.Kind), "version": value.String(cmp.Or(c.Version, words.DefaultVersion)), "params": params,
	})
}

// paramsOf marks each with its own address, so that the marks of a condition tell which ones it has read.
func (j *judge) paramsOf(ordered *placed) value.Value {
	params := map[string]value.Value{}
	for _, name := range ordered.def.names[addr.Param] {
		address := ordered.address(addr.Param, name)
		v, err := j.e.Value(address)
		j.note(err)
		params[name] = v.Marked(value.Marks{Secret: j.e.program.nodes[address].revealsSecret(), Sources: []addr.Address{address}})
	}
	return value.Map(params)
}

// blame names the orders without which the rest would pass. It takes them in one by one, and turns away each that
// breaks the rule: the fourth and fifth where three are allowed. Those get a second try, since a later order may be
// what they lacked. If no order at all breaks it too, the fault is with what is missing.
func blame(orders []value.Value, breaks func([]value.Value) bool) (offenders []string) {
	if len(orders) > mostBlamed || breaks(nil) {
		return nil
	}
	var kept []value.Value
	for range 2 {
		var refused []value.Value
		for _, order := range orders {
			if with := append(slices.Clip(kept), order); breaks(with) {
				refused = append(refused, order)
			} else {
				kept = with
			}
		}
		orders = refused
	}
	for _, order := range orders {
		offenders = append(offenders, order.Get("name").Text())
	}
	return offenders
}
