package expr

import "testing"

func TestHoldsWithMore(t *testing.T) {
	for condition, want := range map[string]bool{
		"stage == 'dev' && orders.filter(o, o.params.cpus > 4).size() > vars.most":  true,
		"3 <= size(orders) + 1 || orders.exists(o, !o.params.small)":                true,
		"!orders.all(o, o.params.small) && !(orders.size() < 2)":                    true,
		"stage == 'dev' ? 'big' in orders.map(o, o.params.tier) : false":            true,
		"orders.map(o, o.params.zones).flatten().distinct().size() > 2":             true,
		"!orders.exists(o, o.params.days > 7)":                                      false,
		"orders.all(o, o.params.small)":                                             false,
		"orders.size() == 2":                                                        false,
		"5 > orders.size()":                                                         false,
		"5 - orders.size() > 0":                                                     false,
		"orders.size() > 1 ? false : true":                                          false,
		"orders.size() in [1, 2]":                                                   false,
		"orders[0].name == 'a'":                                                     false,
		"orders.exists(o, !orders.exists(p, p.params.backs == o.name))":             false,
		"orders.filter(o, o.params.a).size() > orders.filter(o, o.params.b).size()": false,
		"cel.bind(large, orders.filter(o, o.params.cpus > 4), large.size() < 1)":    false,
	} {
		template, mistakes := Compile(scalar("${" + condition + "}"))
		if got := template.HoldsWithMore("orders"); got != want || len(mistakes) > 0 {
			t.Errorf("%s: got %v, %v", condition, got, mistakes)
		}
	}
}
