package compiler_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/diag"
)

// random is a component whose resource r has these further keys, one a line from line 4.
func random(keys ...string) string {
	return "resources:\n  r:\n    type: platc:Random\n    " + strings.Join(keys, "\n    ")
}

func echo(expression string) string {
	return `{type: platc:Command, properties: {create: cat, stdin: "` + expression + `"}}`
}

// method is a component with a cluster c that has these further keys, and a lookup l of a method.
func method(keys, call string) string {
	return "resources: {c: {type: cloud:Cluster, " + keys + "}}\nlookups: {l: {method: " + call + "}}\n"
}

func output(expression string) string { return `outputs: {x: "` + expression + `"}` }

func spell(d diag.Diagnostic) string {
	text := fmt.Sprintf("%s:%d [%s] %s | %s", d.At.File, d.At.Line, d.Code, d.Message, d.Help)
	for _, note := range d.Notes {
		text += fmt.Sprintf(" | %s:%d %s", note.At.File, note.At.Line, note.Message)
	}
	if d.Warning {
		text += " (warning)"
	}
	return text
}

const nothing = "components: []"

// Each case has one mistake, which must be reported exactly once. `…` separates what the report must hold.
type mistakeCases map[string]struct {
	files files
	want  string
}

var mistakes = mistakeCases{
	"param name":            {files{"a": "params: {size: {default: 1}}\n" + output("${params.sise}")}, "a.yaml:2 [unknown-name]…did you mean `size`"},
	"name in other group":   {files{"a": "locals: {size: 1}\n" + output("${params.size}")}, "did you mean `locals.size`"},
	"subtraction":           {files{"a": "locals: {n: 1}\n" + output("${locals.n-1}")}, "n - 1"},
	"untaken branch's name": {files{"a": output("${false ? locals.no : 1}"), "u": nothing}, "[unknown-name]"},
	"var":                   {files{"platform": "vars: {region: x}", "a": output("${vars.regoin}")}, "did you mean `region`"},
	"var unset here":        {files{"platform": "userVars: [size]", "a": output("${vars.size}")}, "a.yaml:1 [unknown-name]…not set for u/dev"},
	"var cycle":             {files{"platform": `vars: {v: "${vars.v}"}`, "a": output("${vars.v}")}, "platform.yaml:1 [cycle]"},
	"number for text":       {files{"platform": "vars: {account: 123456789012}", "a": random("when: ${vars.account == '123456789012'}")}, "a.yaml:4 [expression-failed]…only in its type"},
	"word for a boolean":    {files{"platform": "vars: {backups: yes}", "a": random("when: ${vars.backups != true}")}, "a.yaml:4 [expression-failed]…only in its type"},
	"text among numbers":    {files{"a": "locals: {l: [1.9, 1.10]}\n" + output("${'1.10' in locals.l}")}, "a.yaml:2 [expression-failed]…only in its type"},
	"self":                  {files{"a": output("${self.nam}")}, "did you mean `name`"},
	"each without forEach":  {files{"a": random("properties: {triggers: '${each.x}'}")}, "a.yaml:4…no `each`"},
	"each name":             {files{"a": random("forEach: {zone: [x]}", "properties: {triggers: '${each.zoen}'}")}, "a.yaml:5…`zone`"},
	"change in a component": {files{"a": output("${change.action}")}, "[not-allowed]"},
	"platform's lookup":     {files{"platform": "lookups: {l: {function: cloud:getZones}}", "a": output("${lookups.l.names}")}, "providers only"},
	"component name":        {files{"logs": output("1"), "a": output("${components.log.x}")}, "[unknown-component]…`logs`"},
	"ordered typo":          {files{"logs": output("1"), "a": output("${ordered('log') ? components.log.x : 1}")}, "[unknown-component]…`logs`"},
	"ordered instance":      {files{"a": output("${ordered('reporting') ? components.reporting.x : 1}")}, "[unknown-component]…(warning)"},
	"output name":           {files{"b": "outputs: {host: 1}", "a": output("${components.b.hots}")}, "`host`"},
	"instance's output":     {files{"b": "outputs: {host: 1}", "a": output("${components.two.hots}"), "u": "components: [a, {component: b, name: two}]"}, "`host`"},
	"private resource":      {files{"b": random(), "a": output("${components.b.r}")}, "resources are private"},
	"not ordered":           {files{"b": output("1"), "a": random("properties: {triggers: '${components.b.x}'}"), "u": "components: [a]"}, "a.yaml:4 [not-ordered] b is not ordered in u/dev…when: ${ordered('b')}"},
	"behind unknown guard":  {files{"b": output("1"), "a": random() + "\n" + output("${resources.r.result == '' ? components.b.x : 1}"), "u": "components: [a]"}, "[not-ordered]"},
	"syntax in a guard":     {files{"b": output("1"), "a": random("when: ${ordered('b'}", "properties: {triggers: '${components.b.x}'}"), "u": "components: [a]"}, "a.yaml:4 [expression-syntax]"},
	"misspelt guard":        {files{"b": output("1"), "a": random("wen: ${ordered('b')}", "properties: {triggers: '${components.b.x}'}"), "u": "components: [a]"}, "a.yaml:4 [unknown-key]"},

	"requires":                 {files{"b": output("1"), "a": "requires: b\n" + output("${components.b.x}"), "u": "components: [a]"}, "u.yaml:1 [not-ordered] a requires `b`"},
	"requires unknown":         {files{"a": "requires: nothing"}, "a.yaml:1 [unknown-component]"},
	"allowedUsers":             {files{"a": "allowedUsers: [team-*]"}, "u.yaml:1 [not-allowed] u may not order a"},
	"userVars":                 {files{"platform": "vars: {v: 1}", "u": "vars: {v: 2}"}, "u.yaml:1 [not-allowed]"},
	"without":                  {files{"alpha": output("1"), "u": "components: [alpha]\nstages: {dev: {without: [alpah]}}"}, "u.yaml:2…`alpha`"},
	"unknown order":            {files{"alpha": output("1"), "u": "components: [alpah]\nstages: {dev: {components: [alpah: {x: 1}]}}"}, "u.yaml:1 [unknown-component]"},
	"taken name":               {files{"a": output("1"), "b": output("1"), "u": "components: [{component: a, name: b}]"}, "[duplicate]"},
	"order calls env":          {files{"env.X": "1", "a": "params: {p: {}}", "u": `components: [a: {p: "${env('X')}"}]`}, "[not-allowed]…env()"},
	"order's var reads a file": {files{"platform": "userVars: [v]", "u": `vars: {v: "${file('platform' + '.yaml')}"}`}, "[not-allowed]…file()"},
	"order reads locals":       {files{"a": "params: {p: {}}\nlocals: {l: 1}", "u": `components: [a: {p: "${locals.l}"}]`}, "[not-allowed]"},
	"private output":           {files{"b": output("1"), "a": "params: {p: {}}", "u": `components: [b, a: {p: "${components.b.x}"}]`}, "not public"},
	"private through a whole":  {files{"b": output("1"), "a": "params: {p: {}}", "u": `components: [b, a: {p: "${components['b' + ''].x}"}]`}, "u.yaml:1"},
	"file outside":             {files{"a": output("${file('../x')}"), "u": nothing}, "[not-allowed]"},
	"file outside, computed":   {files{"a": output("${file('a/../../' + user)}")}, "[not-allowed]"},
	"file not text":            {files{"x.bin": "\xff", "a": output("${toJson([file('x.bin')])}")}, "a.yaml:1 [expression-failed]…base64.encode()"},
	"file missing":             {files{"a": output("${file('x.txt')}")}, "[unreadable]"},
	"env unset":                {files{"a": output("${env('X')}")}, "[unset-env]"},

	"param missing":       {files{"a": "params: {p: {}, q: {}}\n" + random("when: ${params.p}", "serial: ${params.q}")}, "u.yaml:1 [missing-param]…`p`, `q`"},
	"param misspelt":      {files{"a": "params: {workers: {}}", "u": "components: [a: {wokers: 1}]"}, "did you mean `workers`"},
	"param value":         {files{"a": "params: {p: {type: integer, minimum: 1000}}\n" + output("${1 / params.p}"), "u": "components:\n- a: {p: 0}"}, "u.yaml:2 [bad-param]…minimum: got 0, want 1000…a.yaml:1"},
	"param enum":          {files{"a": "params: {p: {enum: [small, large]}}", "u": "components: [a: {p: smal}]"}, "did you mean `small`"},
	"param field":         {files{"a": "params: {p: {properties: {n: {type: integer}}}}", "u": "components:\n- a:\n    p:\n      n: x"}, "u.yaml:4…`p.n`"},
	"field misspelt":      {files{"a": "params: {p: {items: {properties: {size: {default: 1}}}}}", "u": "components: [a: {p: [{sise: 500}]}]"}, "u.yaml:1 [unknown-name]…`size`…(warning)"},
	"quoted number":       {files{"a": "params: {p: {type: integer}}", "u": "components: [a: {p: '1'}]"}, "[bad-param]…remove the quotes"},
	"octal or not":        {files{"a": "params: {p: {type: integer}}", "u": "components: [a: {p: 0644}]"}, "[bad-param]…write 420"},
	"param left empty":    {files{"a": "params: {p: {type: string}}", "u": "components:\n- a:\n    p:"}, "[bad-value]…after the colon"},
	"field left empty":    {files{"a": "params: {p: {properties: {q: {type: string}}}}", "u": "components:\n- a:\n    p: {q: }"}, "[bad-param]…after the colon"},
	"rounded output":      {files{"a": "outputs:\n  x:\n    id: 9007199254740993"}, "a.yaml:3 [bad-value]…quote it"},
	"expression cut at #": {files{"a": "locals:\n  l: ${user + ' #1'}\n" + output("${locals.l}")}, "a.yaml:2 [needs-quotes]"},
	"default":             {files{"a": "params: {p: {type: integer, default: x}}", "u": nothing}, "a.yaml:1 [bad-param]"},
	"schema":              {files{"a": "params:\n  p:\n    type: int\n    default: 1"}, "a.yaml:3 [bad-schema]"},
	"schema from a file":  {files{"a": "params: {p: {$ref: 'file:///no/such/schema.json', default: 1}}"}, "another document"},

	"type":             {files{"a": "resources: {r: {type: platc:Comand}}", "u": nothing}, "[unknown-type]…platc:Command"},
	"package's type":   {files{"a": "resources: {r: {type: cloud:sql:Bd}}"}, "[unknown-type]…cloud:sql:Db"},
	"not a token":      {files{"a": "resources: {r: {type: Command}}"}, "[unknown-type]"},
	"function":         {files{"a": "lookups: {l: {function: cloud:getZone}}"}, "cloud:getZones"},
	"property":         {files{"a": random("properties:", "  lengt: 1"), "u": nothing}, "a.yaml:5 [unknown-property]…`length`"},
	"property's value": {files{"a": "resources:\n  r:\n    type: cloud:sql:Db\n    properties:\n      size: ${stage}"}, "a.yaml:5 [bad-value]"},
	"property missing": {files{"a": "resources: {r: {type: platc:File}}"}, "[missing-property]"},
	"indented option":  {files{"a": random("properties:", "  dependsOn: [x]")}, "a.yaml:5…the option `dependsOn`"},
	"resource output":  {files{"a": "resources: {r: " + echo("") + "}\n" + output("${resources.r.stdot}")}, "a.yaml:2 [unknown-property]…`stdout`"},
	"instance output":  {files{"a": random("forEach: {n: [k]}") + "\n" + output("${resources.r.k.reslt}")}, "`result`"},
	"lookup output":    {files{"a": "lookups: {l: {function: cloud:getZones}}\n" + output("${lookups.l.name}")}, "`names`"},

	"output of a lookup's instance": {files{"a": "lookups: {l: {function: cloud:getZones, forEach: {n: [k]}}}\n" + output("${lookups.l.k.name}")}, "`names`"},
	"key that a lookup lacks":       {files{"a": "lookups: {l: {function: cloud:getZones, forEach: {n: [k]}}}\n" + output("${lookups.l.j.names}")}, "a.yaml:2 [unknown-name]…it has k"},
	"key of a lookup twice":         {files{"a": "lookups: {l: {function: cloud:getZones, forEach: {n: [k, k]}}}"}, "two instances of `l`"},
	"each in a lookup":              {files{"a": "lookups: {l: {type: cloud:sql:Db, forEach: {zone: [k]}, id: '${each.zoen}'}}"}, "`zone`"},
	"stack of a lookup's instance":  {files{"a": "lookups: {l: {function: platc:stack, forEach: {s: [prod, qa]}, arguments: {stack: 'u/${each.s}'}}}"}, "[unknown-stack]…u/qa"},
	"secret output of a lookup":     {files{"a": "lookups: {l: {function: cloud:getZones, secretOutputs: [name]}}"}, "[unknown-property]…`names`"},
	"type to read":                  {files{"a": "lookups: {l: {type: cloud:sql:Bd, id: x}}"}, "[unknown-type]…cloud:sql:Db"},
	"built-in type to read":         {files{"a": "lookups: {l: {type: platc:File, id: x}}"}, "is built in"},
	"component to read":             {files{"a": "lookups: {l: {type: cloud:Cluster, id: x}}"}, "no id to be read by"},
	"output of what is read":        {files{"a": "lookups: {l: {type: cloud:sql:Db, id: x}}\n" + output("${lookups.l.id}${lookups.l.sise}")}, "`size`"},
	"empty id":                      {files{"a": "locals: {id: ''}\nlookups: {l: {type: cloud:sql:Db, id: '${locals.id}'}}"}, "a.yaml:2…gives no id"},
	"list for an id":                {files{"a": "lookups: {l: {type: cloud:sql:Db, id: '${[1]}'}}"}, "[bad-value]"},
	"secret id":                     {files{"a": "lookups: {l: {type: cloud:sql:Db, id: '${secret(stage)}'}}"}, "cannot be secret"},
	"id among secretOutputs":        {files{"a": "lookups: {l: {type: cloud:sql:Db, id: x, secretOutputs: [id]}}"}, "cannot be secret"},
	"method":                        {files{"a": method("", "getLogn, resource: '${resources.c}'")}, "a.yaml:2 [unknown-type]…`getLogin`"},
	"method's argument":             {files{"a": method("", "getLogin, resource: '${resources.c}', arguments: {rol: x}")}, "[unknown-property]…`role`"},
	"method's output":               {files{"a": method("", "getLogin, resource: '${resources.c}'") + output("${lookups.l.sise}")}, "`size`"},
	"method of a name":              {files{"a": method("", "getLogin, resource: c")}, "${resources.NAME}"},
	"method of no resource":         {files{"a": method("", "getLogin, resource: '${resources.d}'")}, "[unknown-name]"},
	"method of an output":           {files{"a": method("", "getLogin, resource: '${resources.c.urn}'")}, "${resources.NAME}"},
	"method of what is off":         {files{"a": method("when: false", "getLogin, resource: '${resources.c}'")}, "the same `when`"},
	"method of all instances":       {files{"a": method("forEach: {n: [k]}", "getLogin, resource: '${resources.c}'")}, "must give one resource"},

	"ignoreChanges":    {files{"a": random("ignoreChanges: [lengt]")}, "`length`"},
	"script":           {files{"a": "resources: {r: {type: platc:Command, properties: {create: 'echo ${stage}'}}}"}, "[expression-in-script]"},
	"computed script":  {files{"a": "locals: {l: {create: x}}\nresources: {r: {type: platc:Command, properties: '${locals.l}'}}"}, "cannot come from an expression"},
	"patched script":   {files{"platform": "patches: [{match: {type: '*'}, set: {create: 'x ${user}'}}]"}, "[expression-in-script]"},
	"no schema":        {files{"a": "resources: {r: {type: gone:A}, s: {type: gone:B}}"}, "[schema-unavailable] no plugin for gone…(warning)"},
	"config":           {files{"platform": "providers: {cloud: {config: {regoin: x}}}", "a": "resources: {r: {type: cloud:sql:Db}}"}, "platform.yaml:1…`region`"},
	"config's keys":    {files{"platform": `providers: {cloud: {config: "${merge(fromJson(components.b.x), {'region': 'x'})}"}}`, "a": "resources: {r: {type: cloud:sql:Db}}", "b": random() + "\n" + output("${resources.r.result}")}, "[not-known-yet]"},
	"provider name":    {files{"platform": "providers: {cloud: {}}", "a": "resources: {r: {type: cloud:sql:Db, provider: clod}}"}, "[bad-provider]…`cloud`"},
	"two providers":    {files{"platform": "providers: {x: {package: cloud}, y: {package: cloud}}", "a": "resources: {r: {type: cloud:sql:Db}}"}, "several providers"},
	"two for children": {files{"platform": "providers: {x: {package: kube}, y: {package: kube}}", "a": "resources: {r: {type: cloud:Cluster}}"}, "[bad-provider]…`kube`…will be refused…(warning)"},
	"other's provider": {files{"platform": "providers: {kube: {}}", "a": "resources: {r: {type: cloud:sql:Db, provider: kube}}"}, "[bad-provider]"},

	"when":             {files{"a": random("when: ${stage}")}, "a.yaml:4 [bad-value]"},
	"when as text":     {files{"a": random("when: ${stage} == 'dev'")}, "a.yaml:4 [bad-value]…nothing around it"},
	"forEach":          {files{"a": random("forEach: {n: '${stage}'}")}, "a list or a map"},
	"object as key":    {files{"a": random("forEach: {n: [{a: 1}, {a: 2}]}")}, "[bad-key]…key: ${each.n.name}"},
	"same key":         {files{"a": random("forEach: {n: [x, x]}")}, `[bad-key]…"x"`},
	"secret key":       {files{"a": random(`forEach: {n: ["${secret(user)}"]}`)}, "cannot be secret"},
	"too many":         {files{"a": "locals: {l: '${lists.range(3000)}'}\n" + random("forEach: {a: '${locals.l}', b: '${locals.l}', c: '${locals.l}'}")}, "[too-large]"},
	"option":           {files{"a": random("protect: ${resources.s.result == ''}") + "\n  s: {type: platc:Random}"}, "[not-known-yet]"},
	"duration":         {files{"a": "params: {p: {default: 60}}\n" + random("wait: {afterCreate: '${params.p}'}")}, "60s or 60m?"},
	"url":              {files{"a": random("wait: {afterCreate: {until: {http: example.test}}}")}, "not a URL"},
	"wait on self":     {files{"a": random("wait: {afterCreate: {until: [test, '${resources.r.result}']}}")}, "cannot read `r` itself"},
	"dependsOn":        {files{"b": output("1"), "a": random("dependsOn: b")}, "`components.b`"},
	"during":           {files{"a": random("during: [{delete: [disks], set: {length: 1}}]")}, "no resource `disks`"},
	"during's set":     {files{"a": random("during: [{delete: [s], set: {lengt: 1}}]") + "\n  s: {type: platc:Random}"}, "a.yaml:4…`length`"},
	"late":             {files{"a": random("late: [trigger]", "properties: {triggers: 1}")}, "`triggers`"},
	"packaged, adopt":  {files{"a": "resources: {r: {type: cloud:Cluster, adopt: x}}"}, "[packaged-option]…`adopt`"},
	"packaged, late":   {files{"a": "resources: {r: {type: cloud:Cluster, late: x, properties: {x: 1}}}"}, "[packaged-option]…`late`"},
	"packaged, during": {files{"a": random() + "\n  s: {type: cloud:Cluster, during: [{delete: r, set: {x: 1}}]}"}, "[packaged-option]…`during`"},
	"packaged, ignore": {files{"a": "resources: {r: {type: cloud:Cluster, ignoreChanges: x}}"}, "[packaged-option]…does nothing…(warning)"},
	"packaged, secret": {files{"a": "resources: {r: {type: cloud:Network, secretOutputs: tokn}}"}, "[unknown-property]…`token`"},
	"moved, exists":    {files{"a": random("movedFrom: s") + "\n  s: {type: platc:Random}"}, "[bad-move]…still has"},
	"moved twice":      {files{"a": random("movedFrom: old.r"), "b": random("movedFrom: old.r")}, "both a.r and b.r"},
	"moved order":      {files{"a": output("1"), "u": "components: [a, {component: a, name: b, movedFrom: a}]"}, "u.yaml:1 [bad-move]"},
	"stack name":       {files{"a": "lookups: {l: {function: platc:stack, arguments: {stack: u/prd}}}"}, "[unknown-stack]…u/prod"},
	"own stack":        {files{"a": "lookups: {l: {function: platc:stack, arguments: {stack: 'u/${stage}'}}}"}, "its own outputs"},
	"unknown stack":    {files{"a": random() + "\nlookups: {l: {function: platc:stack, arguments: {stack: '${resources.r.result}'}}}"}, "[not-known-yet]"},
	"patch's value":    {files{"platform": "patches:\n- match: {type: platc:Random}\n  set: {length: x}", "a": random()}, "platform.yaml:3 [bad-value]"},
	"patch's index":    {files{"a": random("patches: [{match: {type: '*'}, set: {'triggers[999999999]': 1}}]")}, "not a property path"},
	"idle patch":       {files{"a": random() + "\npatches: [{match: {type: platc:File}, protect: true}]"}, "[unmatched-patch]…(warning)"},
	"policy":           {files{"platform": "policies: [{name: p, deny: \"${change.acton == 'x'}\"}]"}, "`action`"},

	"cycle": {
		files{"a": "resources: {r: " + echo("${components.b.x}") + "}\n" + output("${resources.r.stdout}"), "b": output("${components.a.x}")},
		"a.yaml:1 [cycle] a.r needs itself: a.r → b.outputs.x → a.outputs.x → a.r…`late`…b.yaml:1 b.outputs.x reads a.outputs.x (reference)",
	},
	"cycle through a named provider": {
		files{"platform": "providers: {kube: {config: {x: '${components.a.x}'}}}", "a": "resources: {r: {type: cloud:Cluster, provider: kube}}\n" + output("${resources.r.x}")},
		"[cycle]…another `provider`",
	},
	"misspelt forEach":     {files{"a": random("foreach: {n: [1]}", "properties: {length: '${each.n}'}")}, "[unknown-key]"},
	"cycle nobody ordered": {files{"a": "locals: {p: '${locals.q}', q: '${locals.p}'}", "u": nothing}, "[cycle]"},
	"cycle through a wait": {
		files{
			"a": "wait: {afterCreate: 1s}\nresources: {r: " + echo("") + ", s: " + echo("${components.b.x}") + "}\n" + output("${resources.r.stdout}"),
			"b": output("${components.a.x}"),
		},
		"[cycle]…drop the component's `wait`",
	},
}

func TestEachMistakeIsReportedOnce(t *testing.T) { checkMistakes(t, mistakes) }

func checkMistakes(t *testing.T, cases mistakeCases) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			p, problems := c.files.check()
			var all []string
			for _, d := range problems {
				all = append(all, spell(d))
			}
			if len(problems) != 1 {
				t.Fatalf("got %d diagnostics:\n%s", len(problems), strings.Join(all, "\n"))
			}
			for _, want := range strings.Split(c.want, "…") {
				if !strings.Contains(all[0], want) {
					t.Errorf("%s\nlacks %s", all[0], want)
				}
			}
			if problems[0].Help == "" {
				t.Errorf("%s has no help", all[0])
			}
			if c.files["u"] != nothing {
				equal(t, "there is no program", p == nil, problems.HasErrors())
			}
		})
	}
}

// Whatever is done to a platform, there is a Program that runs or an error that says why not.
func TestDamagedPlatforms(t *testing.T) {
	pieces := regexp.MustCompile(`\$\{[^{}]*\}|\{[^{}]*\}|\[[^][]*\]|[\w:.]*\w`)
	others := []string{"", "null", "[]", "{}", "[[1]]", "{a: {b: 1}}", "1", "r", "a", "'${resources}'", "'${components}'", "'${each}'", "'${null}'", "'${'"}
	names := slices.Sorted(maps.Keys(mistakes))
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom([]files{sample, mistakes[rapid.SampledFrom(names).Draw(t, "case")].files}).Draw(t, "platform").with(nil)
		for range 2 {
			name := rapid.SampledFrom(slices.Sorted(maps.Keys(f))).Draw(t, "file")
			if places := pieces.FindAllStringIndex(f[name], -1); places != nil {
				place := rapid.SampledFrom(places).Draw(t, "place")
				f[name] = f[name][:place[0]] + rapid.SampledFrom(others).Draw(t, "other") + f[name][place[1]:]
			}
		}
		p, problems := f.check()
		if p == nil {
			if !problems.HasErrors() {
				t.Fatalf("neither a Program nor an error for %v", f)
			}
			return
		}
		e := p.Evaluate()
		for address := range p.Resources {
			if _, err := e.Expand(address); err != nil && !problems.HasErrors() {
				t.Fatalf("Bind missed %v in %v", err, f)
			}
		}
	})
}

func TestOneMistakeDoesNotHideAnother(t *testing.T) {
	_, problems := files{"a": "resources:\n  r:\n    type: cloud:sql:Db\n    properties:\n" +
		"      name: ${locals.no}\n      size: big\n      password: ${1 +}\n      colour: red"}.check()
	var lines []int
	for _, d := range problems.Distinct() {
		lines = append(lines, d.At.Line)
	}
	equal(t, "lines", fmt.Sprint(lines), "[5 6 7 8]")
}

func TestWhatIsFine(t *testing.T) {
	for name, f := range map[string]files{
		"untaken branch":     {"b": output("1"), "a": output("${ordered('b') ? components.b.x : ''}"), "u": "components: [a]"},
		"optional":           {"b": output("1"), "a": output("${components.?b.x.orValue(vars.?v.orValue(1))}"), "u": "components: [a]"},
		"false when":         {"b": output("1"), "a": random("when: ${ordered('b')}", "serial: ${components.b.x}", "properties: {length: '${components.b.x}'}"), "u": "components: [a]"},
		"empty forEach":      {"b": output("1"), "a": random("forEach: {n: []}", "properties: {length: '${components.b.x}'}"), "u": "components: [a]"},
		"guard on each":      {"b": output("1"), "a": random("forEach: {n: [1]}", `properties: {length: "${each.n == 2 ? components.b.x : 1}"}`), "u": "components: [a]"},
		"dependsOn absent":   {"b": output("1"), "a": random("dependsOn: components.b"), "u": "components: [a]"},
		"unread var":         {"platform": `vars: {v: "${env('X')}"}`, "a": random()},
		"unused provider":    {"platform": `providers: {cloud: {config: {key: "${env('X')}"}}}`, "a": random()},
		"cycle by stage":     {"a": `locals: {p: "${stage == 'dev' ? locals.q : 1}", q: "${stage == 'dev' ? 1 : locals.p}"}`},
		"cycle, one is off":  {"a": random("dependsOn: s") + "\n  s: {type: platc:Random, when: false, dependsOn: r}"},
		"patch gives needed": {"a": "resources: {r: {type: platc:File, patches: [{match: {type: '*'}, set: {path: p}}]}}"},
		"patch for later":    {"a": random("when: false") + "\npatches: [{match: {type: platc:Random}, protect: true}]"},
		"either type":        {"a": "locals: {n: 1}\n" + output("${[locals.n in ['1', 1], locals.n == 'auto', string(locals.n) == '1']}")},
		"binary file":        {"x.bin": "\xff", "a": output("${base64.encode(file('x.bin'))} ${sha256(file('x.bin'))}")},
		"further fields":     {"a": "params: {p: {properties: {cpu: {}}, additionalProperties: true}}", "u": "components: [a: {p: {gpu: 1}}]"},
		"null default":       {"a": "params: {p: {type: string, default: null}}"},
		"moved from absent":  {"a": random("movedFrom: s") + "\n  s: {type: platc:Random, when: false}"},
		"allowed by pattern": {"a": "allowedUsers: ['*u']"},
	} {
		if p, problems := f.check(); p == nil || len(problems) > 0 {
			t.Errorf("%s: %v", name, problems)
		}
	}
}

func TestDiagnosticsShowNoSecret(t *testing.T) {
	const params = "params: {p: {secret: true, pattern: '^x', default: x}, n: {type: integer, default: 1}}"
	for name, f := range map[string]files{
		"its own value":   {"a": params, "u": "components: [a: {p: canary}]"},
		"its neighbour":   {"a": params, "u": "components: [a: {p: xcanary, n: many}]"},
		"a wrong name":    {"a": params, "u": "components: [a: {pp: canary}]"},
		"secret()":        {"a": random(`properties: {length: "${secret('canary')}"}`)},
		"schema's secret": {"a": "resources: {r: {type: cloud:sql:Db, properties: {password: canary, size: big}}}"},
	} {
		if _, problems := f.check(); len(problems) != 1 || !problems[0].Conceal || strings.Contains(spell(problems[0]), "canary") {
			t.Errorf("%s: %#v", name, problems)
		}
	}
}

func TestACheckNeedsNoCredentials(t *testing.T) {
	f := files{"platform": `providers: {cloud: {config: {key: "${env('KEY')}"}}}`, "a": "resources: {r: {type: cloud:sql:Db}}"}
	host := compiler.Host{Files: f.fs(), CheckOnly: true}
	if p, problems := f.catalog(t, host).Bind(dev); p == nil || len(problems) != 1 || !problems[0].Warning {
		t.Errorf("got %v", problems)
	}
}

func TestAValueThatIsWrongThroughoutGivesAShortMessage(t *testing.T) {
	tags := "${lists.range(20000).transformMapEntry(i, x, {x: []})}"
	_, problems := files{"a": `resources: {r: {type: cloud:sql:Db, properties: {tags: "` + tags + `"}}}`}.check()
	if len(problems) != 1 || len(problems[0].Message) > 5000 {
		t.Errorf("got %d diagnostics of %d bytes", len(problems), len(problems.Error()))
	}
}
