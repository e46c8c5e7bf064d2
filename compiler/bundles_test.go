package compiler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/words"
)

const (
	sized     = "params: {size: {type: integer, default: 1}, zone: {type: string, default: a}}\n"
	passwords = "params: {password: {type: string, secret: true, default: ''}}\n"
	useTwo    = "versions: {db: [{use: 2, when: \"${stage == 'dev'}\"}]}\n"
)

// choosingMistakes are as mistakes, for bundles, versions and groups.
var choosingMistakes = mistakeCases{
	"member":                {files{"db": sized, "team": "orders: [dbs]", "u": nothing}, "team.yaml:1 [unknown-component]…`db`"},
	"member's param":        {files{"db": sized, "team": "orders: [db: {sise: 2}]", "u": nothing}, "team.yaml:1 [unknown-name]…`size`"},
	"member's value":        {files{"db": sized, "team": "orders: [db: {size: big}]", "u": "components: [team]"}, "team.yaml:1 [bad-param]"},
	"member lacks a param":  {files{"db": "params: {size: {}}", "team": "orders: [{component: db, name: two}]", "u": "components: [team]"}, "u.yaml:1 [missing-param]…name: two, params: {size"},
	"bundle lacks a param":  {files{"db": sized, "team": "params: {db: {}}\norders: [{db: , when: '${params.db}'}]", "u": "components: [team]"}, "u.yaml:1 [missing-param]"},
	"member twice":          {files{"db": sized, "team": "orders: [db, db]"}, "[duplicate]"},
	"member not allowed":    {files{"db": "allowedUsers: []", "team": "orders: [db]", "u": "components: [team]"}, "u.yaml:1 [not-allowed]…which team orders…team.yaml:1"},
	"imposed not allowed":   {files{"db": "allowedUsers: [v]", "platform": "orders: [db]", "u": nothing}, "platform.yaml:1 [not-allowed]"},
	"orders itself":         {files{"a": "orders: [b]", "b": "orders: [c]", "c": "orders: [{component: a, name: again}]"}, "a.yaml:1 [cycle]…a → b → c → a"},
	"circle, not ordered":   {files{"a": "orders: [a]", "u": nothing}, "[cycle]…a → a"},
	"circle in a version":   {files{"platform": useTwo, "a": "orders: [db]", "db": sized, "components/db@2.yaml": "orders: [a]"}, "[cycle]…a → db → a"},
	"bundles differ":        {files{"db": sized, "a": "orders: [db: {size: 2}]", "b": "orders: [db: {size: 3}]", "u": "components:\n- a\n- b"}, "u.yaml:3 [bad-param]…a and b…different values…`- db: {size: …}`…a.yaml:1…b.yaml:1"},
	"same text, own params": {files{"db": sized, "a": random() + "\norders: [db: {zone: '${resources.r.id}'}]", "b": random() + "\norders: [db: {zone: '${resources.r.id}'}]", "u": "components: [a, b]"}, "cannot be compared"},
	"one name, two kinds":   {files{"db": sized, "c": sized, "a": "orders: [{component: db, name: x}]", "u": "components:\n- a\n- {component: c, name: x}"}, "u.yaml:3 [duplicate]…of db by a"},
	"short form of a name":  {files{"db": sized, "a": "orders: [{component: db, name: x}]", "u": "components: [a, x: {size: 2}]"}, "[unknown-component]…long form"},
	"when in a user's":      {files{"db": sized, "u": "components: [{component: db, when: true}]"}, "[unknown-key]"},
	"when asks":             {files{"db": sized, "a": `orders: [{db: , when: "${ordered('a')}"}]`}, "[not-allowed]…ordered()"},
	"when asks by a local":  {files{"db": sized, "a": `locals: {l: "${ordered('db')}"}` + "\norders: [{db: , when: '${locals.l}'}]"}, "[not-allowed]…ordered()"},
	"when reads an output":  {files{"db": output("${true}"), "a": `orders: [{db: , when: "${components.db.x}"}]`}, "[not-allowed]…`components`"},
	"when not known":        {files{"db": sized, "a": random() + "\nlocals: {l: '${resources.r.id}'}\norders: [{db: , when: \"${locals.l == ''}\"}]"}, "[not-known-yet]"},
	"when no condition":     {files{"db": sized, "a": `orders: [{db: , when: "${stage}"}]`}, "[bad-value]"},
	"without, imposed":      {files{"db": sized, "platform": "orders: [db]", "u": "stages: {dev: {without: db}}"}, "u.yaml:1 [not-allowed]…cannot leave out…platform.yaml:1"},
	"without, listed too":   {files{"db": sized, "platform": "orders: [db]", "u": "components: [db]\nstages: {dev: {without: db}}"}, "u.yaml:2 [not-allowed]"},
	"without, by a bundle":  {files{"db": sized, "a": "orders: [db]", "platform": "orders: [a]", "u": "stages: {dev: {without: db}}"}, "cannot leave out"},
	"without, misspelt":     {files{"logs": sized, "a": "orders: [logs]", "u": "components: [a]\nstages: {dev: {without: log}}"}, "[not-ordered]…`logs`"},
	"without, dropped":      {files{"db": sized, "c": sized, "a": "orders: [db]", "u": "components: [a]\nstages: {dev: {without: c}}"}, "[not-ordered]…(warning)"},
	"without and ordered":   {files{"db": sized, "a": "orders: [db]", "u": "components: [a]\nstages: {dev: {without: db, components: [db]}}"}, "[duplicate]"},
	"override":              {files{"db": sized, "platform": "orders: [db: {size: 2}]", "u": "components: [db: {size: 3}]"}, "u.yaml:1 [not-allowed]…the platform sets the param `size`"},
	"override by null":      {files{"db": "params: {size: {default: null}}", "platform": "orders: [db: {size: 2}]", "u": "components: [db: {size: null}]"}, "the platform sets"},
	"override in a bundle":  {files{"db": sized, "a": "orders: [db: {size: 2}]", "platform": "orders: [a]", "u": "components: [db: {size: 3}]"}, "the platform sets"},
	"override by a bundle":  {files{"db": sized, "a": "orders: [db: {size: 3}]", "platform": "orders: [db: {size: 2}]", "u": "components: [a]"}, "u.yaml:1 [bad-param]…no order can override"},
	"guess at a secret":     {files{"db": passwords, "platform": "orders: [db: {password: x}]", "u": "components: [db: {password: x}]"}, "the platform sets"},
	"move away":             {files{"db": sized, "platform": "orders: [db]", "u": "components: [{component: db, name: mine, movedFrom: db}]"}, "[bad-move]"},
	"user's var, order":     {files{"db": sized, "platform": "userVars: [v]\nvars: {v: true}\norders: [{db: , when: '${vars.v}'}]"}, "platform.yaml:3 [not-allowed]…an order can change"},

	"user's var, version": {files{"db": sized, "platform": "userVars: [v]\nvars: {v: true, w: '${vars.v}'}\nversions: {db: [{use: default, when: '${vars.w}'}]}"}, "platform.yaml:3 [not-allowed]…an order can change"},
	"version of nothing":  {files{"components/db@2.yaml": sized, "u": nothing}, "db@2.yaml:1 [bad-name]…without the @"},
	"version's name":      {files{"db": sized, "components/db@default.yaml": sized, "u": nothing}, "[bad-name]"},
	"rule's component":    {files{"db": sized, "platform": "versions: {dbs: [use: 2]}"}, "[unknown-component]…`db`"},
	"rule's version":      {files{"db": sized, "components/db@2.yaml": sized, "platform": "versions: {db: [use: 1]}"}, "[unknown-component]…default, 2"},
	"rule never reached":  {files{"db": sized, "components/db@2.yaml": sized, "platform": "versions: {db: [use: 2, use: default]}"}, "(warning)"},
	"order picks":         {files{"db": sized, "components/db@2.yaml": sized, "u": "components: [db@2]"}, "cannot choose its version"},
	"param that went":     {files{"platform": useTwo, "db": sized, "components/db@2.yaml": passwords, "u": "components: [db: {size: 2}]"}, "u.yaml:1 [unknown-name]…db@2 has no param `size` in u/dev…platform.yaml:1"},
	"param still to come": {files{"db": sized, "components/db@2.yaml": passwords, "u": "components: [db: {password: x}]"}, "[unknown-name]…gets the default version"},
	"param of none":       {files{"db": sized, "components/db@2.yaml": passwords, "u": "components: [db: {pasword: x}]"}, "[unknown-name]…`password`"},
	"param, broken other": {files{"db": sized, "components/db@2.yaml": "params: 1", "u": nothing}, "db@2.yaml:1 [bad-value]"},
	"param now required":  {files{"platform": useTwo, "db": sized, "components/db@2.yaml": "params: {tier: {}}"}, "[missing-param]…gets version 2"},
	"param now narrower":  {files{"platform": useTwo, "db": sized, "components/db@2.yaml": "params: {size: {minimum: 5}}", "u": "components: [db: {size: 2}]"}, "[bad-param]…db@2.yaml:1"},
	"output that went":    {files{"platform": useTwo, "db": output("1"), "components/db@2.yaml": sized, "a": output("${components.db.x}")}, "a.yaml:1 [unknown-name]…in version 2, which u/dev gets"},
	"output now private":  {files{"platform": useTwo, "db": "outputs: {x: {value: 1, public: true}}", "components/db@2.yaml": output("1"), "a": sized, "u": "components: [db, a: {size: '${components.db.x}'}]"}, "not public"},
	"version not allowed": {files{"platform": useTwo, "db": sized, "components/db@2.yaml": "allowedUsers: [v]"}, "u.yaml:1 [not-allowed]…gets version 2"},
	"mistake in a spare":  {files{"db": sized, "components/db@2.yaml": output("${params.size}"), "u": nothing}, "db@2.yaml:1 [unknown-name]"},
	"group":               {files{"platform": "groups: {canary: [u]}", "a": output("${inGroup('canry')}")}, "[unknown-name]…`canary`"},
	"computed group":      {files{"platform": "groups: {canary: [u]}", "a": output("${inGroup(stage)}")}, "no group `dev`"},
	"member of a group":   {files{"platform": "groups: {canary: [u/dev]}"}, "[bad-name]…not stacks"},
	"misspelt member":     {files{"platform": "groups: {canary: [shpo]}", "users/shop.yaml": nothing}, "`shop`…(warning)"},
	"group in a script":   {files{"a": "resources: {c: {type: platc:Command, properties: {create: \"echo ${inGroup('x')}\"}}}"}, "(warning)"},
}

func TestChoosingMistakes(t *testing.T) { checkMistakes(t, choosingMistakes) }

// roster has each component with its version and the values of its params.
func roster(t fataler, p *compiler.Program) string {
	t.Helper()
	var all []string
	for _, c := range p.Components {
		text := words.Versioned(c.Name, c.Version)
		for _, a := range p.Graph.Nodes() {
			if a.Component == c.Name && a.Kind == addr.Param {
				text += " " + must(p.Evaluate().Value(a)).String()
			}
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func TestWhatAStackGets(t *testing.T) {
	base := files{"db": sized, "logs": "resources: {}", "components/db@2.yaml": "params: {size: {default: 9}}"}
	passes := "params: {size: {default: null}}\norders: [db: {size: '${params.size}'}]"
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"members follow":    {files{"a": "orders: [db: {size: 2}]", "platform": "orders: [logs]", "u": "components: [a]"}, `logs, a, db 2 "a"`},
		"shared and merged": {files{"a": "orders: [db: {size: 2}]", "b": "orders: [logs, db: {size: '${1 + 1}', zone: b}]", "u": "components: [a, b]"}, `a, db 2 "b", b, logs`},
		"the user decides":  {files{"a": "orders: [db: {size: 2, zone: b}]", "b": "orders: [db: {size: 3}]", "u": "components: [a, b, db: {size: 4}]"}, `a, db 4 "b", b`},
		"null is no say":    {files{"a": passes, "b": passes, "u": "components: [a, b: {size: 3}]"}, `a null, db 3 "a", b 3`},
		"own scope":         {files{"a": "params: {size: {default: 7}}\norders: [db: {zone: '${self.name}', size: '${params.size + size(params)}'}]", "u": "components: [{component: a, name: x}]"}, `x 7, db 8 "x"`},
		"same unknown":      {files{"r": random() + "\n" + output("${resources.r.id}"), "a": "orders: [db: {zone: '${components.r.x}'}]", "b": "orders: [db: {zone: '${components.r.x}'}]", "u": "components: [r, a, b]"}, `r, a, db 1 "(known after apply)", b`},
		"when":              {files{"a": "params: {logs: {default: false}}\norders: [{logs: , when: '${params.logs}'}, {component: db, when: '${!params.logs}'}]", "u": "components: [a: {logs: true}]"}, "a true, logs"},
		"one name, by when": {files{"a": `orders: [{db: {size: 2}, when: "${stage == 'prod'}"}, {when: "${stage == 'dev'}", db: {size: 3}}]`, "u": "components: [a]"}, `a, db 3 "a"`},
		"inner after outer": {files{"inner": "params: {logs: {default: false}}\norders: [{logs: , when: '${params.logs}'}]", "a": "orders: [inner: {logs: true}]", "u": "components: [inner, a]"}, "inner true, logs, a"},
		"without a member":  {files{"a": "orders: [b, db]", "b": "orders: [logs]", "u": "components: [a]\nstages: {dev: {without: b}}"}, `a, db 1 "a"`},
		"without a bundle":  {files{"a": "orders: [db]", "u": "components: [a, logs]\nstages: {dev: {without: a}}"}, "logs"},
		"free params":       {files{"platform": "orders: [db: {size: 2}]", "u": "components: [db: {size: 2, zone: b}]"}, `db 2 "b"`},
		"not imposed here":  {files{"platform": `orders: [{db: , when: "${stage == 'prod'}"}]`, "u": "components: [db, logs]\nstages: {dev: {without: db}}"}, "logs"},
		"first match":       {files{"platform": "groups: {g: [v, u*]}\nversions: {db: [{use: default, when: false}, {use: 2, when: \"${inGroup('g')}\"}, use: default]}", "u": "components: [db]"}, "db@2 9"},
		"held back":         {files{"platform": "versions: {db: [{use: default, when: \"${user == 'u'}\"}, use: 2]}", "u": "components: [db]"}, `db 1 "a"`},
		"no match":          {files{"platform": "groups: {g: [v]}\nversions: {db: [{use: 2, when: \"${inGroup('g')}\"}]}", "u": "components: [db]"}, `db 1 "a"`},
		"every instance":    {files{"platform": useTwo, "a": "orders: [{component: db, name: x, params: {size: 2}}]", "u": "components: [a, db]"}, "a, x@2 2, db@2 9"},
		"bundle's version":  {files{"platform": "versions: {a: [use: 1.10]}", "a": "orders: [db]", "components/a@1.10.yaml": "orders: [logs]", "u": "components: [a]"}, "a@1.10, logs"},
		"reader of the new": {files{"platform": "versions: {logs: [use: 2]}", "components/logs@2.yaml": output("z"), "a": "orders: [logs, db: {zone: '${components.logs.x}'}]", "u": "components: [a]"}, `a, logs@2, db 1 "z"`},
	} {
		t.Run(name, func(t *testing.T) { equal(t, "components", roster(t, base.with(c.files).program(t)), c.want) })
	}
}

// The first release reported a file of such a name, and went on with every stack.
func TestAVersionThatNoStackGetsChangesNothing(t *testing.T) {
	f := files{"db": sized + output("1"), "a": output("${components.db.x}"), "u": "components: [a, db: {size: 2}]"}
	for _, spare := range []string{"nonsense: [", passwords, "allowedUsers: []", "orders: [db]"} {
		p, _ := f.with(files{"components/db@2.yaml": spare}).check()
		if p == nil || p.Digest() != f.program(t).Digest() {
			t.Errorf("a spare version with %q changes or stops the stack", spare)
		}
	}
}

func TestASecretStaysOutOfDigestsOnItsWayThroughABundle(t *testing.T) {
	for name, with := range map[string]func(secret string) files{
		"written": func(s string) files { return files{"a": "orders: [db: {password: " + s + "}]"} },
		"a local": func(s string) files {
			return files{"a": "locals: {p: " + s + "}\norders: [db: {password: '${locals.p}'}]"}
		},
		"a param": func(s string) files {
			return files{"a": "params: {p: {}}\norders: [db: {password: '${params.p}'}]", "u": "components: [a: {p: " + s + "}]"}
		},
		"platform": func(s string) files { return files{"a": sized, "platform": "orders: [db: {password: " + s + "}]"} },
	} {
		base := files{"db": passwords, "u": "components: [a]"}
		one, two := base.with(with("hunter2")).program(t), base.with(with("hunter3")).program(t)
		equal(t, name+": digest", one.Digest(), two.Digest())
		for i, c := range one.Components {
			equal(t, name+": definition", c.Definition, two.Components[i].Definition)
		}
		equal(t, name+": keyed digests are equal", one.KeyedDigest([]byte("k")) == two.KeyedDigest([]byte("k")), false)
	}
}

// However orders are spread over nested bundles that overlap, the stack gets what the plain list gives it.
func TestBundlesGiveWhatTheirSingleOrdersDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 5).Draw(t, "bundles")
		lists := make([][]string, count+2) // the user's, the platform's, and those of b2, b3, …
		give := func(entry string, before int) {
			for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, before-1), 1, 3, rapid.ID).Draw(t, entry) {
				lists[i] = append(lists[i], entry)
			}
		}
		for i := 2; i < len(lists); i++ {
			give(fmt.Sprint("b", i), i)
		}
		var singles []string
		for i := range rapid.IntRange(1, 6).Draw(t, "orders") {
			singles = append(singles, fmt.Sprintf("{component: db, name: d%d, params: {size: %d}}", i, i+10))
			give(singles[i], len(lists))
		}
		list := func(entries []string) string { return "[" + strings.Join(entries, ", ") + "]" }
		f := files{"db": sized, "u": "components: " + list(rapid.Permutation(lists[0]).Draw(t, "user")), "platform": "orders: " + list(lists[1])}
		for i := 2; i < len(lists); i++ {
			f[fmt.Sprint("b", i)] = "orders: " + list(rapid.Permutation(lists[i]).Draw(t, "bundle"))
		}
		got := slices.DeleteFunc(strings.Split(roster(t, f.program(t)), ", "), func(c string) bool { return c[0] == 'b' })
		slices.Sort(got)
		if want := roster(t, files{"db": sized, "u": "components: " + list(singles)}.program(t)); strings.Join(got, ", ") != want {
			t.Fatalf("got %v, want %s", got, want)
		}
	})
}

func TestSecretsOfBundlesStayOutOfPlainState(t *testing.T) {
	f := files{
		"db":   "params: {given: {}, fed: {}, p: {}}\nresources: {db: {type: cloud:sql:Db, properties: {name: '${params.p}', password: '${params.given}${params.fed}'}}}",
		"team": "locals: {l: <local>}\norders: [db: {given: <given>, fed: '${locals.l}', p: <plain>}]",
		"u":    "components: [team]",
	}
	stored := func(f files) string {
		p := f.program(t)
		text := plainState(p)
		for _, c := range p.Components {
			text += c.Definition
		}
		return text
	}
	base, key := f.program(t), []byte("key")
	for _, marker := range []string{"given", "local"} {
		equal(t, "plain state with another "+marker, stored(changed(f, marker)), stored(f))
		equal(t, marker+" changes the keyed digest", changed(f, marker).program(t).KeyedDigest(key) != base.KeyedDigest(key), true)
	}
	equal(t, "a plain param changes the digest", changed(f, "plain").program(t).Digest() != base.Digest(), true)
}

// BenchmarkNestedBundles has levels of two bundles, each of which orders both of the next: 2^levels paths.
func BenchmarkNestedBundles(b *testing.B) {
	for _, levels := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(levels, " levels"), func(b *testing.B) {
			f := files{"u": "components: [a0, b0]"}
			for i := range levels {
				text := sized
				if i+1 < levels {
					text += fmt.Sprintf("orders: [{a%d: {size: '${params.size}'}, when: '${params.size > 0}'}, b%[1]d: {size: '${params.size}'}]", i+1)
				}
				f[fmt.Sprint("a", i)], f[fmt.Sprint("b", i)] = text, text
			}
			catalog := f.catalog(b, f.host())
			for b.Loop() {
				if p, problems := catalog.Bind(dev); p == nil {
					b.Fatal(problems)
				}
			}
		})
	}
}
