package compiler_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/platc/platc/internal/model/diag"
)

// reader reads another component where that is ordered.
func reader(other string) string {
	return fmt.Sprintf("resources: {r: %s}\n%s\n", echo(fmt.Sprintf("${ordered('%s') ? components.%[1]s.x : ''}", other)), output("${resources.r.stdout}"))
}

// chain has components that each read the one before.
func chain(length int) files {
	f := files{"c00": output("a")}
	for i := 1; i < length; i++ {
		f[fmt.Sprintf("c%02d", i)] = reader(fmt.Sprintf("c%02d", i-1))
	}
	return f
}

func (f files) try(t testing.TB, limit int, seed uint64) (diag.List, int) {
	t.Helper()
	f = files{"u": "components: []"}.with(f)
	problems, tried, err := f.catalog(t, f.host()).TryOrders(t.Context(), limit, seed)
	if err != nil {
		t.Fatal(err)
	}
	return problems, tried
}

func TestEveryOrderIsTried(t *testing.T) {
	smallest := func(order string) string {
		return "smallest order that fails is " + regexp.QuoteMeta("`components: "+order)
	}
	const unguarded = `outputs: {x: "${components.b.x}"}`
	for name, c := range map[string]struct {
		files
		tried int
		want  []string
	}{
		"all sets":   {chain(6), 63, nil},
		"strangers":  {files{"a": reader("b"), "b": output("1"), "c": reader("d"), "d": output("1"), "e": random()}, 7, nil},
		"requires":   {files{"a": "requires: [b]\n" + unguarded, "b": "requires: [c]\n" + output("1"), "c": random()}, 3, nil},
		"each other": {files{"a": "requires: [b]", "b": "requires: [a]"}, 1, nil},
		"unguarded":  {files{"a": unguarded, "b": output("1")}, 3, []string{`\[not-ordered\].*` + smallest("[a]` in anyone/dev")}},
		"three": {
			files{"a": reader("b"), "b": reader("c"), "c": reader("a"), "d": reader("a")}, 15, []string{`\[cycle\].*` + smallest("[a, b, c]`")},
		},
		"stage": {files{"a": output("${stage == 'prod' ? vars.?x.value() : 1}")}, 1, []string{smallest("[a]` in anyone/prod")}},
		"group": {
			files{"platform": "groups: {canary: [team-*]}", "a": output("${inGroup('canary') ? 1 / 0 : 1}")}, 1, []string{smallest("[a]` in team-x/dev")},
		},
		"version": {
			files{"a": reader("b"), "b": output("1"), "components/b@2.yaml": "outputs: {y: 1}"}, 5, []string{smallest("[a, b]` in anyone/dev, with b@2")},
		},
		"what a version requires": {files{"a": "requires: [b]", "components/a@2.yaml": random(), "b": random()}, 4, nil},
		"included version": {
			files{"a": "resources: {in: {component: b, params: {p: 1}}}", "b": "allowedUsers: []\nparams: {p: {}}", "components/b@2.yaml": "allowedUsers: []"}, 2,
			[]string{smallest("[a]` in anyone/dev, with b@2")},
		},
		"mention in an include": {
			files{"a": "resources: {in: {component: inner}}\n" + output("${resources.in.x}"), "inner": "allowedUsers: []\n" + reader("b"), "b": reader("a")}, 3,
			[]string{`\[cycle\].*` + smallest("[a, b]`")},
		},
		"mention in a provider": {
			files{"platform": `providers: {cloud: {config: {key: "${components.b.x}"}}}`, "a": "resources: {r: {type: cloud:sql:Db}}", "b": output("1")}, 3,
			[]string{`platform.yaml.*\[not-ordered\].*` + smallest("[a]`")},
		},
		"types": {
			files{"a": first + output("${resources.first.stdout}"), "b": output("${ordered('a') ? components.a.x + 1 : 0}")}, 3, []string{smallest("[a, b]`")},
		},
		"second example": {
			files{"a": "params: {n: {type: integer, examples: [1, 0]}}\n" + output("${1 / params.n}")}, 1, []string{"division by zero.*with example 2"},
		},
		"wrong example":   {files{"a": "params:\n  n:\n    type: integer\n    examples: [many]"}, 1, []string{`a.yaml:4 \[bad-param\]`}},
		"example as data": {files{"a": "params: {n: {pattern: '^[$][{]HOME', examples: ['${HOME}']}}"}, 1, nil},
		"no example": {
			files{"a": "params: {on: {type: boolean}}\n" + random("protect: ${params.on}", "when: ${params.on}") + "\n  in: {component: b, when: '${params.on}'}", "b": random()}, 2, nil,
		},
		"behind an unknown": {
			files{"a": "params: {on: {type: boolean}}\n" + random("when: ${params.on}", "properties: {length: '${components.b.x}'}"), "b": output("${1}")}, 3,
			[]string{"without `examples` is unknown.*a.on"},
		},
		"a user's var":     {files{"platform": "userVars: [team]", "a": output("${vars.team}")}, 1, nil},
		"a var by user":    {files{"platform": "vars: {owner: {u: ann}}", "a": output("${vars.owner[user]}")}, 1, nil},
		"a stack of one's": {files{"a": "lookups: {l: {function: platc:stack, arguments: {stack: '${user}-net/${stage}'}}}"}, 1, nil},
		"for other users":  {files{"a": "allowedUsers: [ann]\n" + reader("b"), "b": "allowedUsers: [bob]\n" + reader("a")}, 2, nil},
		"for one user":     {files{"a": "allowedUsers: [ann]\n" + reader("b"), "b": reader("a")}, 3, []string{smallest("[a, b]` in ann/dev")}},
		"for nobody":       {files{"a": "requires: [b]", "b": "allowedUsers: []"}, 0, []string{"no user can order a"}},
		"bundle":           {files{"a": "orders: [b]", "b": "params: {n: {examples: [1]}}\n" + output("${params.n + 1}")}, 3, nil},
		"bundles differ":   {files{"a": "orders: [c: {n: 1}]", "b": "orders: [c: {n: 2}]", "c": "params: {n: {}}"}, 7, []string{"different values.*warning"}},
		"the platform's":   {files{"platform": "orders: [a]", "a": reader("b"), "b": reader("a")}, 2, []string{smallest("[b]`")}},
		"named instance": {
			files{"a": "requires: [main]\n" + output("${components.main.x}"), "b": output("1"), "u": "components: [{component: b, name: main}]"}, 3, nil,
		},
		"denied":        {files{"a": "policies: [{name: never, deny: '${true}'}]"}, 1, nil},
		"broken policy": {files{"a": "params: {m: {default: {}}}\npolicies: [{name: p, deny: '${params.m.x}'}]"}, 1, []string{smallest("[a]`")}},
	} {
		problems, tried := c.try(t, 100, 1)
		expect(t, name, problems, c.want...)
		equal(t, name+": orders tried", tried, c.tried)
	}
}

func TestPastTheLimitOrdersAreSampled(t *testing.T) {
	problems, tried := chain(6).try(t, 63, 1)
	expect(t, "at the limit", problems)
	equal(t, "tried at the limit", tried, 63)

	// The circle needs five of twenty, which is far beyond the smallest orders.
	f := chain(20).with(files{"c00": reader("c04")})
	problems, tried = f.try(t, 40, 7)
	expect(t, "past it", problems, `\[sampled\].*more than 40 orders, so 40 were tried, chosen with the seed 7.*warning`,
		`\[cycle\].*fails is .components: \[c00, c01, c02, c03, c04\]`)
	equal(t, "tried past it", tried, 40)

	// This fails with any five of ten components, so each seed finds its own.
	f = chain(20).with(files{"c00": output("${1 / (lists.range(10).filter(i, ordered('c1' + string(i))).size() - 5)}")})
	once, _ := f.try(t, 200, 1)
	again, _ := f.try(t, 200, 1)
	other, _ := f.try(t, 200, 2)
	equal(t, "the same seed", spell(again[len(again)-1]), spell(once[len(once)-1]))
	equal(t, "another seed finds the same order", spell(other[len(other)-1]) == spell(once[len(once)-1]), false)
}

// BenchmarkTryOrders tries all sets of components that mention each other, in two stages.
func BenchmarkTryOrders(b *testing.B) {
	for _, size := range []int{10, 12, 100} {
		b.Run(fmt.Sprint(size, " components"), func(b *testing.B) {
			for b.Loop() {
				if problems, _ := chain(size).try(b, 4096, 1); problems.HasErrors() {
					b.Fatal(problems)
				}
			}
		})
	}
}
