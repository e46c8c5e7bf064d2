package compiler_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/addr"
)

// including is a platform where only a is ordered. Its include i has these further keys, one a line from line 4.
func including(inner string, keys ...string) files {
	return files{"a": "resources:\n  i:\n    component: b\n    " + strings.Join(keys, "\n    "), "b": inner, "u": "components: [a]"}
}

// doubling has the components c0 to cN, each of which includes the next so many times.
func doubling(levels, width int) files {
	f := files{"u": "components: [c0]", fmt.Sprint("c", levels): random()}
	for level := range levels {
		text := "resources:\n"
		for i := range width {
			text += fmt.Sprintf("  i%d: {component: c%d}\n", i, level+1)
		}
		f[fmt.Sprint("c", level)] = text
	}
	return f
}

const (
	needsSize = "params: {size: {type: integer}}\noutputs: {x: 1}"
	sibling   = "\n  r: {type: platc:Random}"
)

func TestMistakesInIncludes(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"component":       {files{"a": "resources: {i: {component: bb}}", "b": random(), "u": "components: [a]"}, "a.yaml:1…did you mean `b`"},
		"param":           {including(needsSize, "params: {sise: 1}"), "a.yaml:4 [unknown-name]…did you mean `size`"},
		"missing param":   {including(needsSize), "a.yaml:2 [missing-param]"},
		"param's value":   {including(needsSize, "params: {size: big}"), "a.yaml:4"},
		"output":          {including(needsSize, "params: {size: 1}\n"+output("${resources.i.y}")), "a.yaml:5…no output `y`"},
		"inner resource":  {including(random(), "\n"+output("${resources.i.r}")), "a.yaml:5…no output `r`"},
		"resource's key":  {including(random(), "serial: true"), "a.yaml:4 [unknown-key]"},
		"with a type":     {including(random(), "type: platc:Random"), "leave out `type`"},
		"unknown when":    {including(random(), "when: ${resources.r.result == ''}"+sibling), "a.yaml:4…`when` of an include"},
		"unknown forEach": {including(random(), "forEach: {k: ['${resources.r.result}']}"+sibling), "a.yaml:4…`forEach`"},
		"own when":        {including(output("${true}"), "when: ${resources.i.x}"), "a.yaml:4"},
		"bracket":         {including(random(), "forEach: {k: ['a]']}"), "a.yaml:4 [bad-key]"},
		"instance":        {including(output("1"), "forEach: {k: [eu]}\n"+output("${resources.i.us.x}")), "no instance \"us\""},
		"requires":        {including("requires: [c]").with(files{"c": random()}), "[not-ordered]…b requires `c`"},
		"itself":          {files{"a": "resources: {i: {component: a}}"}, "a.yaml:1 [cycle] a includes itself: a → a"},
		"itself, by way":  {including("resources: {j: {component: a, when: false}}"), "[cycle] a includes itself: a → b → a"},
		"cycle through":   {including("params: {p: {}}\n"+output("${params.p}"), "params: {p: '${resources.i.x}'}"), "[cycle]…a.i/params.p"},
		"move to nothing": {including(random(), "movedFrom: {rr: old}"), "a.yaml:4 [bad-move]…did you mean `r`"},
		"move from there": {including(random(), "movedFrom: [r]"+sibling), "a.yaml:4 [bad-move]"},
		"idle patch":      {including(random(), "patches: [{match: {type: platc:File}, protect: true}]"), "a.yaml:4…(warning)"},
		"one self.name":   {including(output("${self.name}")).with(files{"u": "components: [a, {component: b, name: a-i}]"}), "both have `a-i` as self.name"},
		"itself, in a version": {
			including(random()).with(files{"components/b@2.yaml": "resources: {j: {component: a}}", "platform": "versions: {b: [{use: 2}]}"}), "[cycle] a includes itself: a → b → a",
		},
		"param of no version": {including(random(), "params: {p: 1}").with(files{"components/b@2.yaml": random(), "u": nothing}), "a.yaml:4 [unknown-name]"},
		"too many, by forEach": {
			including("resources: {j: {component: c, forEach: {k: '${lists.range(300)}'}}}", "forEach: {k: '${lists.range(300)}'}").with(files{"c": random()}), "[too-large]",
		},
		"too deep": {doubling(101, 1), "[too-large]…100 levels"},
		"too many": {doubling(60, 2), "[too-large]…250,000"},
	} {
		t.Run(name, func(t *testing.T) {
			p, problems := c.files.check()
			if len(problems) != 1 {
				t.Fatalf("got %d diagnostics: %v", len(problems), problems)
			}
			for _, want := range strings.Split(c.want, "…") {
				if got := spell(problems[0]); !strings.Contains(got, want) {
					t.Errorf("%s\nlacks %s", got, want)
				}
			}
			equal(t, "there is no program", p == nil, problems.HasErrors() && c.files["u"] != nothing)
		})
	}
}

func TestReadingAnInclude(t *testing.T) {
	const inner = "params: {p: {default: none}}\noutputs: {p: '${params.p}', name: '${self.name}'}"
	for name, c := range map[string]struct{ keys, read, want string }{
		"an output":        {"params: {p: '${self.name}'}", "resources.i.p", `"a"`},
		"all outputs":      {"", "resources.i", `{"name":"a-i","p":"none"}`},
		"its own output":   {"params: {p: '${resources.i.name}'}", "resources.i.p", `"a-i"`},
		"null":             {"params: {p: '${null}'}", "resources.i.p", `"none"`},
		"switched off":     {"when: false", "resources.i", `null`},
		"optional":         {"when: false", "resources.i.?p.orValue('off')", `"off"`},
		"no instance":      {"forEach: {k: []}", "resources.i", `{}`},
		"by key":           {"forEach: {k: [eu, us]}\n    params: {p: '${each.k}'}", "resources.i['us'].p", `"us"`},
		"filtered":         {"forEach: {k: [eu, us]}\n    when: ${each.k == 'eu'}", "resources.i.map(k, k)", `["eu"]`},
		"one another":      {"forEach: {k: [eu, us]}\n    params: {p: \"${resources.i[each.k == 'eu' ? 'us' : 'eu'].name}\"}", "resources.i.eu.p", `"a-i-us"`},
		"decided by other": {"when: ${resources.j.p == 'none'}\n  j: {component: b}", "resources.i.name", `"a-i"`},
	} {
		t.Run(name, func(t *testing.T) {
			p := including(inner, c.keys+"\n"+output("${toJson("+c.read+")}")).program(t)
			equal(t, c.read, must(p.Evaluate().Value(at("a.outputs.x"))).Text(), c.want)
		})
	}
}

func TestEdgesOfIncludes(t *testing.T) {
	inner := "params: {p: {}}\nresources: {first: {type: platc:Random}, last: " + echo("${params.p}") + "}\n" + output("${resources.first.result}")
	p := including(inner, "params: {p: '${resources.r.stdout}'}", "dependsOn: [base]\n  base: {type: platc:Random}\n  r: "+echo("${resources.i.x}"),
		"\n  after: {type: platc:Random, dependsOn: [i]}").program(t)
	for _, pair := range [][2]string{{"a.base", "a.i/first"}, {"a.i/first", "a.r"}, {"a.r", "a.i/last"}, {"a.i/last", "a.after"}, {"a.i/last", "a"}} {
		if p.Graph.Path(at(pair[0]), at(pair[1])) == nil {
			t.Errorf("%s does not follow %s in\n%s", pair[1], pair[0], strings.Join(edges(p), "\n"))
		}
	}
}

func TestSecretsOfIncludesStayOutOfPlainState(t *testing.T) {
	f := including(
		"params: {s: {secret: true}, fed: {}, item: {}, p: {}}\nresources: {db: {type: cloud:sql:Db, properties: "+
			"{name: '${params.p}', password: '${params.fed}${params.item}', tags: {s: '${params.s}'}}}}",
		"forEach: {k: [{name: one, word: <item>}]}", "key: ${each.k.name}",
		"params: {s: <declared>, fed: '<fed>${locals.l}', item: '${each.k.word}', p: <plain>}",
		"patches: [{match: {type: '*'}, set: {password: <patch>}}]\nlocals: {l: <local>}",
	)
	base, key := f.program(t), []byte("key")
	stored := func(f files) string {
		p := f.program(t)
		text := plainState(p)
		for _, whole := range slices.SortedFunc(maps.Keys(p.Included), addr.Compare) {
			text += p.Included[whole].Definition
		}
		return text
	}
	for _, marker := range strings.Fields("declared fed local item patch") {
		equal(t, "plain state with another "+marker, stored(changed(f, marker)), stored(f))
		equal(t, marker+" changes the keyed digest", changed(f, marker).program(t).KeyedDigest(key) != base.KeyedDigest(key), true)
	}
	equal(t, "a plain param changes the digest", changed(f, "plain").program(t).Digest() != base.Digest(), true)
}

func TestMistakesInIncludesShowNoSecret(t *testing.T) {
	const inner = "params: {p: {secret: true, pattern: '^x', default: x}, n: {type: integer, default: 1}}"
	for _, params := range []string{"{p: canary}", "{p: xcanary, n: many}", "{pp: canary}"} {
		if _, problems := including(inner, "params: "+params).check(); len(problems) != 1 || !problems[0].Conceal || strings.Contains(spell(problems[0]), "canary") {
			t.Errorf("%s: %#v", params, problems)
		}
	}
}
