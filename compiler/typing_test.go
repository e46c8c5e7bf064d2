package compiler_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/diag"
)

// first has a command, and db the same type from a Terraform provider and from a Pulumi plugin.
const first = "resources:\n  first: {type: platc:Command, properties: {create: echo 1}}\n"

func db(expression string) files {
	return files{
		"platform": "providers: {cloud: {terraform: cloud}, native: {package: cloud}}",
		"a":        "resources:\n  tf: {type: cloud:sql:Db}\n  native: {type: cloud:sql:Db, provider: native}\n  r: " + expression,
	}
}

func expect(t *testing.T, name string, problems diag.List, patterns ...string) {
	t.Helper()
	var got []string
	for _, d := range problems {
		got = append(got, spell(d))
	}
	ok := len(got) == len(patterns)
	for i := 0; ok && i < len(got); i++ {
		ok = regexp.MustCompile(patterns[i]).MatchString(got[i]) && problems[i].Warning == strings.HasSuffix(patterns[i], "warning")
	}
	if !ok {
		t.Errorf("%s:\n got %s\nwant %s", name, strings.Join(got, "\n     "), strings.Join(patterns, "\n     "))
	}
}

func TestUnknownsCarryTheirTypeThroughAStack(t *testing.T) {
	const sum = `\+ does not work on a string and an integer`
	include := func(schema, use string) files {
		return files{
			"a": first + `  in: {component: b, params: {p: "${resources.first.stdout}"}}`,
			"b": "params: {p: " + schema + "}\n" + output(use), "u": "components: [a]",
		}
	}
	for name, c := range map[string]struct {
		files
		want string
	}{
		"output":      {files{"a": first + output("${resources.first.stdout + 1}")}, `a.yaml:3 \[expression-failed\] ` + sum},
		"id":          {files{"a": first + output("${resources.first.id + 1}")}, sum},
		"urn":         {files{"a": first + output("${resources.first.urn}")}, `no field "urn".*warning`},
		"local":       {files{"a": first + `locals: {l: {x: ["x${resources.first.stdout}"]}}` + "\n" + output("${locals.l.x[0] + 1}")}, sum},
		"component":   {files{"a": first + output("${resources.first.stdout}"), "b": output("${components.a.x + 1}")}, "b.yaml.*" + sum},
		"instance":    {files{"a": random("forEach: {n: [a]}") + "\n" + output("${resources.r.a.result + 1}")}, sum},
		"lookup":      {files{"a": "lookups: {l: {function: platc:command, arguments: {run: ls}}}\n" + output("${lookups.l.stdout + 1}")}, sum},
		"forEach":     {files{"a": first + `  r: {type: platc:Random, forEach: {n: "${resources.first.stdout}"}}`}, "must be a list or a map, and this gives a string"},
		"when":        {files{"a": first + `  r: {type: platc:Random, when: "${size(resources.first.stdout)}"}`}, "must be a boolean, and will be an integer"},
		"property":    {files{"a": first + "  r: " + echo("${resources.first}")}, "`stdin` must be a string, and will be a resource"},
		"template":    {files{"t.txt": "a\n ${n + 1}", "a": first + output("${template('t.txt', {'n': resources.first.stdout})}")}, "a.yaml:3.*t.txt:2:4: " + sum},
		"untyped":     {include("{}", "${params.p + 1}"), sum},
		"converted":   {include("{type: integer}", "${params.p + 1}"), ""},
		"by schema":   {include("{type: integer}", "${params.p + 'a'}"), "an integer and a string"},
		"either":      {include("{anyOf: [{type: integer}, {type: boolean}]}", "${params.p + 1}"), ""},
		"wrong param": {include("{type: array}", "1"), `a.yaml:3 \[bad-param\] the param .p. must be a list, and will be a string`},
		"terraform":   {db(echo("${resources.tf.tags.owner + 1}")), sum},
		"plugin":      {db(echo("${resources.native.name + 1}")), sum + ".*warning"},
		"plugin's id": {db(echo("${resources.native.id + 1}")), sum},
		"may be null": {db(echo("${resources.tf.tags}")), "must be a string, and will be a map.*warning"},
		"nested":      {db(`{type: cloud:sql:Db, properties: {tags: {a: "${resources.tf.id}", b: "${resources.tf}"}}}`), "this part of .tags. must be a string, and will be a resource"},
		"items": {
			files{"a": first + `  in: {component: b, params: {p: "${resources.first.stdout.split(',')}"}}`, "b": "params: {p: {type: array, items: {type: object}}}", "u": "components: [a]"},
			"each is a map, and will be a list in which each item is a string.*warning",
		},
		"misspelt":     {db(echo("${[resources.tf].map(r, r.namme)[0]}")), "no field \"namme\" . did you mean name.*warning"},
		"text to size": {db(`{type: cloud:sql:Db, properties: {size: "${resources.tf.name}", name: "${resources.tf.size}"}}`), ""},
		"may vanish":   {db(echo("${locals.l[0] + 1}") + "\n" + `locals: {l: ["${resources.tf.name}", 1]}`), sum + ".*warning"},
		"may move up":  {db(echo("${locals.l[1] + 1}") + "\n" + `locals: {l: ["${resources.tf.size}", "${resources.tf.id}", 1]}`), sum + ".*warning"},
		"may be off":   {db(`{type: platc:Random, when: "${resources.tf.size > 1}", properties: {length: "${resources.tf.id + 1}"}}`), sum + ".*warning"},
		"may be none":  {db(`{type: platc:Random, forEach: {t: "${resources.tf.tags}"}, properties: {length: "${each.t.value + 1}"}}`), sum + ".*warning"},
		"off":          {db(`{type: platc:Random, when: false, properties: {length: "${resources.tf.id + 1}"}}`), ""},
		"patched over": {db(`{type: cloud:sql:Db, properties: {tags: "${resources.tf.id}"}, patches: [{match: {type: '*'}, set: {tags.a: b}}]}`), ""},
		"may not match": {db(`{type: cloud:sql:Db, properties: {name: "${resources.tf.id}"}, ` +
			`patches: [{match: {properties: {name: x}}, set: {size: "${resources.tf.id + 1}"}}]}`), sum + ".*warning"},
	} {
		p, problems := c.check()
		if expect(t, name, problems, strings.Fields(strings.ReplaceAll(c.want, " ", `\s`))...); (p == nil) != problems.HasErrors() {
			t.Errorf("%s: the program is %v", name, p)
		}
	}
}

func TestAnInspectionLooksAtWhatNoStackHas(t *testing.T) {
	const disks = "params: {disks: {type: array, items: {type: object, additionalProperties: false, properties: {name: {type: string}}}}}\n"
	for name, c := range map[string]struct {
		files
		want string
	}{
		"type":      {files{"a": "resources: {r: {type: cloud:sql:Dbb}}"}, `\[unknown-type\].*did you mean`},
		"property":  {files{"a": "resources: {r: {type: cloud:sql:Db, when: \"${ordered('a')}\", properties: {szie: 1}}}"}, `\[unknown-property\].*did you mean`},
		"output":    {files{"a": "resources: {r: {type: cloud:sql:Db}}\n" + output("${resources.r.namme}")}, `\[unknown-property\]`},
		"function":  {files{"a": "lookups: {l: {function: cloud:getZone}}"}, `\[unknown-type\]`},
		"config":    {files{"a": "providers: {cloud: {config: {regoin: eu}}}\nresources: {r: {type: cloud:sql:Db}}"}, `\[unknown-property\]`},
		"branch":    {files{"a": first + output("${stage == 'qa' ? resources.first.stdout + 1 : 0}")}, `\+ does not work`},
		"user":      {files{"a": output("${user + 1}")}, `\+ does not work`},
		"param":     {files{"a": disks + "resources: {r: {type: cloud:sql:Db, properties: {name: '${params.disks}'}}}"}, "must be a string, and will be a list"},
		"item":      {files{"a": disks + output("${params.disks.map(d, d.namme)}")}, "did you mean name"},
		"each":      {files{"a": disks + random("forEach: {d: '${params.disks}'}", "key: ${each.d.name * 2}")}, `\* does not work`},
		"key":       {files{"a": disks + random("forEach: {d: '${params.disks}'}")}, "a map cannot be the key"},
		"sound":     {files{"a": disks + random("forEach: {d: '${params.disks}'}", "key: ${each.d.name}", "properties: {length: '${each.d.name}'}")}, ""},
		"patch":     {files{"a": "resources: {r: {type: platc:File}}\npatches: [{match: {type: '*'}, set: {path: p}}]"}, ""},
		"by itself": {files{"a": "params: {p: {$defs: {x: {anyOf: [{$ref: '#/$defs/x'}, {$ref: '#'}]}}, $ref: '#/$defs/x'}}\n" + output("${params.p + 1}")}, ""},
	} {
		f := c.with(files{"u": "components: []"})
		catalog := f.catalog(t, f.host())
		if c.want == "" {
			expect(t, name, catalog.Inspect(true))
			continue
		}
		expect(t, name, catalog.Inspect(false), c.want+".*warning")
		expect(t, name+", thorough", catalog.Inspect(true), c.want)
	}
}

func TestOnlyAnInspectionAsksForTheSchemasOfWhatIsNotOrdered(t *testing.T) {
	f, source := files{"a": "resources: {r: {type: cloud:sql:Db}}", "u": "components: []"}, &schemas{}
	catalog := f.catalog(t, compiler.Host{Files: f.fs(), Schemas: source})
	_, _ = catalog.Bind(dev)
	equal(t, "requests before", len(source.requests), 0)
	_ = catalog.Inspect(false)
	equal(t, "requests after", len(source.requests), 1)
}
