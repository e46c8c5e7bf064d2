package spec

import (
	"fmt"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/diag"
)

const (
	resource = "resources:\n  a:\n    type: t\n"
	provider = "providers:\n  a:\n    version: 1.0.0\n    "
	local    = "locals:\n  a: "
)

// mistakes each give exactly one diagnostic: at a place, with a code, and with says in its message or fix.
var mistakes = []struct {
	file, text, at string
	code           diag.Code
	says           string
}{
	{componentFile, local + "${a ? b : c}", "2:14", codeNeedsQuotes, "quote the whole value"},
	{componentFile, local + "{r: ${a}}", "2:11", codeNeedsQuotes, "quote the whole value"},
	{componentFile, local + "[x, ${a}]", "2:11", codeNeedsQuotes, "quote the whole value"},
	{componentFile, local + "[vm.disks[data]]", "2:15", codeNeedsQuotes, "quote the whole value"},
	{componentFile, local + "${x + ' #1'}", "2:14", codeNeedsQuotes, "comment"},
	{componentFile, local + "${ {'a': '}'}['a'] }", "2:13", codeNeedsQuotes, "expression"},
	{componentFile, local + "\n    - ${a ? b : c}", "3:15", codeNeedsQuotes, "expression"},
	{componentFile, local + "\n    ${a ? b : c}", "3:13", codeNeedsQuotes, "expression"},
	{componentFile, local + "Note: read this", "2:10", codeNeedsQuotes, "colon"},
	{componentFile, local + "{size:4}", "2:7", codeNeedsQuotes, "space after the colon"},
	{componentFile, local + "{text: one, two}", "2:18", codeNeedsQuotes, "before the comma"},
	{componentFile, local + "@home", "2:6", codeNeedsQuotes, "@"},
	{componentFile, local + "&secret", "2:6", codeNeedsQuotes, "anchor"},
	{componentFile, "allowedUsers: [*]", "1:16", codeNeedsQuotes, "*"},
	{componentFile, local + "! test -f x", "2:6", codeSyntax, "quote the value"},
	{componentFile, local + "!Ref x", "2:6", codeSyntax, "tag"},
	{componentFile, local + "!!set {x: }", "2:6", codeSyntax, "tag"},
	{componentFile, local + "!!int 010", "2:6", codeSyntax, "tag"},
	{componentFile, local + "{{ x }}", "2:9", codeNeedsQuotes, ""},
	{componentFile, local + "{[x]: 1}", "2:7", codeSyntax, "a key must be text"},
	{componentFile, local + "*nowhere", "2:6", codeSyntax, "no anchor"},
	{componentFile, local + "&loop [*loop]", "2:13", codeSyntax, "its own anchor"},
	{componentFile, local + "\"open\n  b: 1\n", "2:6", codeSyntax, "never closed"},
	{componentFile, local + `"C:\data"`, "2:9", codeSyntax, "backslash"},
	{componentFile, local + "[1, 2\n  b: 1\n", "3:4", codeSyntax, "close the bracket"},
	{componentFile, "locals:\n    a: 1\n    b: 2\n  c: 3\n", "4:3", codeSyntax, "line this up"},
	{componentFile, "locals:\n  a: 1\n  b:2\n  c: 3\n", "3:3", codeSyntax, "space after the colon"},
	{componentFile, "locals: {}\n---\nresources: {}\n", "2:1", codeSyntax, "second YAML document"},
	{componentFile, "locals:\n\ta: 1\n", "2:1", codeIndentation, "tab"},
	{componentFile, "locals:\n  a: 1\n\tb: 1\n", "3:1", codeIndentation, "tab"},
	{componentFile, "locals:\n<<<<<<< HEAD\n  a: 1\n=======\n  a: 2\n>>>>>>> other\n", "2:1", codeMergeConflict, "conflict"},
	{userFile, "components:\n  - “db”\n", "2:5", codeBadCharacter, "curly"},
	{userFile, "vars: {‘a’: 1}\n", "1:8", codeBadCharacter, "curly"},
	{componentFile, local + "“a: b”", "2:8", codeBadCharacter, "curly"},
	{componentFile, "locals:\n\u00a0\u00a0a: 1\n", "2:1", codeBadCharacter, "U+00A0"},
	{componentFile, "locals:\n  a:\u00a01\n\n  b: 2\n", "2:5", codeBadCharacter, "U+00A0"},
	{componentFile, "locals:\n  a: 1\n  b:\u00a02\n  c: 3\n", "3:5", codeBadCharacter, "U+00A0"},
	{componentFile, local + "\n    b:\u00a01\n", "3:7", codeBadCharacter, "U+00A0"},
	{componentFile, local + "\n    -\u00a01\n", "3:6", codeBadCharacter, "U+00A0"},
	{componentFile, "```yaml\nlocals: {}\n```\n", "1:1", codeSyntax, "code fence"},
	{componentFile, "locals:\r\n  a: caf\xe9\r\n", "2:9", codeBadCharacter, "UTF-8"},
	{componentFile, local + "\x1b[2J", "2:6", codeBadCharacter, "U+001B"},
	{userFile, "# nothing\u2028components: [db]\n", "1:10", codeBadCharacter, "U+2028"},

	{componentFile, local + "1\n  a: 2\n", "3:3", codeDuplicate, "twice"},
	{componentFile, local + "{1: x, \"1\": y}", "2:13", codeDuplicate, "twice"},
	{componentFile, local + "{<<: 1}", "2:11", codeBadValue, "merges maps"},
	{componentFile, "x-a: &a {type: t, protet: true}\nresources:\n  a: {<<: *a}\n  b: {<<: *a}\n", "1:19", codeUnknownKey, "`protect`"},
	{componentFile, resource + "    dependson: b", "4:5", codeUnknownKey, "did you mean `dependsOn`?"},
	{componentFile, resource + "    propertes: {}", "4:5", codeUnknownKey, "did you mean `properties`?"},
	{componentFile, resource + "    bucketName: b", "4:5", codeUnknownKey, "under `properties`"},
	{componentFile, resource + "    x-note: b", "4:5", codeUnknownKey, ""},
	{componentFile, resource + "    foreach: {x: [1]}\n    key: k", "4:5", codeUnknownKey, "`forEach`"},
	{componentFile, "resources:\n  a: {tpye: t}", "2:7", codeUnknownKey, "`type`"},
	{componentFile, "resources:\n  a:\n", "2:3", codeMissingKey, "`type`"},
	{componentFile, "resources:\n  - a: {type: t}\n", "2:3", codeBadValue, "without dashes"},
	{componentFile, "resources:\n  a.b: {type: t}\n", "2:3", codeBadName, "`a-b`"},
	{componentFile, "resources:\n  a: {type: '${x}'}\n", "2:13", codeBadValue, "not evaluated"},
	{componentFile, "lookups:\n  l: {when: true}", "2:3", codeMissingKey, "`function` or `type` or `method`"},
	{componentFile, "lookups:\n  l: {type: t}", "2:3", codeMissingKey, "needs `id`"},
	{componentFile, "lookups:\n  l: {method: m}", "2:3", codeMissingKey, "needs `resource`"},
	{componentFile, "lookups:\n  l: {function: f, id: i}", "2:20", codeMissingKey, "without `type`"},
	{componentFile, "lookups:\n  l: {function: f, type: t, id: i}", "2:20", codeBadValue, "both `function` and `type`"},
	{componentFile, "lookups:\n  l: {type: t, id: i, arguments: {}}", "2:23", codeBadValue, "by its `id` alone"},
	{componentFile, "lookups:\n  l: {method: m, resource: r, provider: p}", "2:31", codeBadValue, "own provider"},
	{componentFile, resource + "    key: k", "4:5", codeMissingKey, "without `forEach`"},
	{componentFile, resource + "    forEach: ${x}", "4:14", codeBadValue, "name the list"},
	{componentFile, resource + "    forEach: {x: 3}", "4:18", codeBadValue, "a list or a map"},
	{componentFile, resource + "    when: params.on", "4:11", codeBadValue, "true or false"},
	{componentFile, resource + "    protect:", "4:5", codeBadValue, "empty"},
	{componentFile, resource + "    late: a..b", "4:11", codeBadValue, "property path"},
	{componentFile, resource + "    secretOutputs: data.token", "4:20", codeBadValue, "as a whole"},
	{componentFile, resource + "    secretOutputs: ['*']", "4:21", codeBadValue, "as a whole"},
	{componentFile, resource + "    wait: {beforeDelete: 60}", "4:26", codeBadValue, "60s or 60m?"},
	{componentFile, resource + "    wait: {beforeDelete: -1s}", "4:26", codeBadValue, "not a duration"},
	{componentFile, resource + "    wait: 30s", "4:11", codeBadValue, "afterCreate"},
	{componentFile, resource + "    wait: {afterCreate: {every: 1s}}", "4:12", codeMissingKey, "`delay` or `until`"},
	{componentFile, resource + "    wait: {afterCreate: {delay: 1s, timeout: 1m}}", "4:37", codeMissingKey, "without `until`"},
	{componentFile, resource + "    wait: {afterCreate: {until: {http: u, status: 20}}}", "4:51", codeBadValue, "HTTP status"},
	{componentFile, resource + "    timeouts: {create: 2 days}", "4:24", codeBadValue, "not a duration"},
	{componentFile, resource + "    during: [{delete: b}]", "4:14", codeMissingKey, "`set`"},
	{componentFile, "params:\n  a: {type: string, defaults: x}", "2:21", codeUnknownKey, "`default`"},
	{componentFile, "params:\n  a: {properties: {b: {secret: true}}}", "2:24", codeUnknownKey, "whole param"},
	{componentFile, "params:\n  a: {format: url}", "2:15", codeBadValue, "uri"},
	{componentFile, "params:\n  a: integer", "2:6", codeBadValue, "{type: integer"},
	{componentFile, "outputs:\n  a: {value: 1, pubic: true}", "2:17", codeUnknownKey, "`public`"},
	{componentFile, "outputs:\n  a: {value: 1, public: '${x}'}", "2:25", codeBadValue, "true or false"},
	{componentFile, "deprecated: ${stage == 'dev'}", "1:13", codeBadValue, "a policy with `warn`"},
	{componentFile, "params: {a: {deprecated: [x]}}", "1:26", codeBadValue, "what to use instead"},
	{componentFile, "allowedUsers:\n", "1:1", codeBadValue, "nobody"},
	{componentFile, "patches: [{set: {a: 1}}]", "1:11", codeMissingKey, "`match`"},
	{componentFile, "", "1:1", codeEmpty, "resources: {}"},
	{"components/component.yaml", "resources: {}", "1:1", codeBadName, "another name"},

	{userFile, "", "1:1", codeEmpty, "components: []"},
	{userFile, "# components: [db]\n", "1:1", codeEmpty, "components: []"},
	{userFile, "---\n", "1:1", codeEmpty, "components: []"},
	{userFile, "- db\n", "1:1", codeBadValue, "components"},
	{userFile, "components:\n  - airflow:\n    workers: 4\n", "3:5", codeIndentation, "- airflow:\n    workers: 4"},
	{userFile, "components:\n  - db: {size: 1}\n    name: two\n", "3:5", codeIndentation, "- component: db"},
	{userFile, "components:\n  - compnent: db\n    name: two\n", "2:5", codeUnknownKey, "`component`"},
	{userFile, "components:\n  - {component: db, size: 1}\n", "2:21", codeUnknownKey, "under `params`"},
	{userFile, "components:\n  db: {size: 1}\n", "2:3", codeBadValue, "dash"},
	{userFile, "components:\n  - db\n  -\n", "3:4", codeBadValue, "empty"},
	{userFile, "components: [db, {db: {size: 1}}]", "1:19", codeDuplicate, "name the second"},
	{userFile, "stages:\n# - dev\n", "1:1", codeBadValue, "stages: []"},
	{userFile, "vars:\n  region:\n", "2:3", codeBadValue, "no value"},
	{userFile, "components:\n  - db:\n      size: # 10\n", "3:7", codeBadValue, "no value"},
	{platformFile, "stages: {dev: {vars: {region: }}}", "1:23", codeBadValue, "no value"},
	{userFile, "stages: [dev, prd]", "1:15", codeUnknownStage, "did you mean `prod`?"},
	{userFile, "stages: [dev, dev]", "1:15", codeDuplicate, "twice"},
	{userFile, "stages:\n  - dev: {without: db}", "2:5", codeBadValue, "without the dash"},
	{"users/Ann_B.yaml", "components: []", "1:1", codeBadName, "`ann-b`"},

	{componentFile, provider + "downloadUrl: example.com/x", "4:18", codeBadValue, "https://"},
	{componentFile, provider + "downloadUrl: https://example.com/${VERSION}/${stage}", "4:18", codeBadValue, "fills in only"},
	{componentFile, provider + "downloadUrl: https://me:hunter2@example.com", "4:5", codeBadValue, "holds a login"},
	{componentFile, provider + "checksums: {linux-amd64: abc}", "4:30", codeBadValue, "sha256sum"},
	{componentFile, provider + "checksums: {linux-amd64: }", "4:17", codeBadValue, "must be text"},
	{componentFile, provider + "checksums: {linux_x86: " + strings.Repeat("a", 64) + "}", "4:17", codeBadValue, "-amd64"},
	{componentFile, provider + "plugin: maker", "4:13", codeMissingKey, "without `parameters`"},
	{componentFile, provider + "terraform: a/b\n    parameters: x", "5:17", codeBadValue, "beside `terraform`"},
	{componentFile, "providers:\n  a: {parameters: x}", "2:3", codeMissingKey, "`version`"},
	{platformFile, "name: x", "1:1", codeMissingKey, "`stages`"},
	{platformFile, "stages: []", "1:1", codeBadValue, "no stages"},
	{platformFile, "stages: [Dev]", "1:10", codeBadName, "`dev`"},
	{platformFile, "stages: dev\nstate: s3://${stage}", "2:8", codeBadValue, "not evaluated"},
	{platformFile, "stages: dev\nusers:\n  bob:\n", "3:3", codeEmpty, "components: []"},
	{platformFile, "stages: dev\nusers: {a: {}, b: {project: A}}", "2:29", codeDuplicate, "same project"},
	{platformFile, "stages: dev\nproviders: {aws: {region: x}}", "2:19", codeUnknownKey, "under `config`"},
	{platformFile, "stages: dev\npolicies: [{name: p, deny: true, warn: true}]", "2:34", codeDuplicate, "either"},
	{platformFile, "stages: dev\npolicies: [{name: p, deny: true}, {name: p, warn: true}]", "2:42", codeDuplicate, "twice"},
}

func TestEachMistakeIsReportedOnceWithItsPlaceAndFix(t *testing.T) {
	for _, m := range mistakes {
		p, problems := load(files{m.file: m.text})
		if len(problems) != 1 {
			t.Errorf("%q gives %d diagnostics:\n%v", m.text, len(problems), problems)
			continue
		}
		d := problems[0]
		said := d.Message + "\n" + d.Help
		if d.At.String() != m.file+":"+m.at || d.Code != m.code || d.Help == "" || !strings.Contains(said, m.says) {
			t.Errorf("%q\n got %v [%s] %s\nwant %s [%s] with %q", m.text, d.At, d.Code, said, m.at, m.code, m.says)
		}
		if m.file == componentFile && !p.Components[0].Broken || m.file == userFile && !p.Users[0].Broken {
			t.Errorf("%q is not marked broken", m.text)
		}
	}
}

func TestADuplicateKeyShowsBothLines(t *testing.T) {
	_, problems := load(files{userFile: "vars: {}\ncomponents: []\nvars: {}\n"})
	if len(problems) != 1 || problems[0].At.Line != 3 || len(problems[0].Notes) != 1 || problems[0].Notes[0].At.Line != 1 {
		t.Errorf("got %#v", problems)
	}
}

func TestAllMistakesComeInOneRun(t *testing.T) {
	p, problems := load(files{
		platformFile:           "stages: [dev]\npolicies: [{name: p}]\ncomponents:\n  good: {}\n  twice: {locals: {a: 1, a: 2}}\n",
		componentFile:          "requirs: x\nresources:\n  a: {}\n  b: {type: t, serial: maybe}\n",
		"components/torn.yaml": "resources: [",
		userFile:               "stages: [qa]\n",
		"users/bob.yaml":       "components: [torn]\n",
	})
	var got []string
	for _, d := range problems {
		got = append(got, fmt.Sprintf("%s:%d", d.At.File, d.At.Line))
	}
	equal(t, strings.Join(got, " "), "components/db.yaml:1 components/db.yaml:3 components/db.yaml:4 components/torn.yaml:1 platform.yaml:2 platform.yaml:5 users/ann.yaml:1")
	equal(t, outline(p), "db! good torn! twice! | ann! bob")
	if p.Broken || len(p.Policies) != 0 {
		t.Errorf("a wrong policy should be left out and break nothing else: %+v", p)
	}
}

func TestAnUnreadablePlatformKeepsItsLinesAndCausesNoOtherError(t *testing.T) {
	p, problems := load(files{platformFile: "stages: [dev\n", userFile: "stages: [dev]\n"})
	line, _ := p.Line(platformFile, 1)
	if !p.Broken || len(problems) != 1 || line != "stages: [dev" {
		t.Errorf("broken %v, line %q, problems %v", p.Broken, line, problems)
	}
}
