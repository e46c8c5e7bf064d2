package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/diag"
)

// said has one line for each diagnostic: its place, whether it is a warning, and its message.
func said(problems diag.List) string {
	var lines []string
	for _, d := range problems.Distinct() {
		level := "error"
		if d.Warning {
			level = "warning"
		}
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", d.At.File, d.At.Line, level, d.Message))
	}
	return strings.Join(lines, "\n")
}

func (f files) verdicts(t *testing.T) string {
	t.Helper()
	p := f.program(t)
	breaches, failures := p.KnownBreaches()
	return said(append(failures, p.Diagnose(breaches)...))
}

var ruled = files{
	"vm": `params: {cpus: {type: integer, default: 1}, owner: {type: string, default: ""}}
		locals: {cores: "${params.cpus * 2}"}
		resources: {db: {type: "cloud:sql:Db", forEach: {n: [a, b]}, late: [tags.owner], properties: {size: "${params.cpus}", tags: {owner: "${params.owner}"}}}}`,
	"backup": `resources: {id: {type: "platc:Random"}}
		outputs: {size: {value: "${resources.id.id.size()}", public: true}}`,
	"u": `components:
		- vm
		- {component: vm, name: big, params: {owner: ann,
		    cpus: 4}}
		- backup`,
}

func TestRulesPointAtTheOrder(t *testing.T) {
	own := func(policies string) files { return files{"vm": ruled["vm"] + "\npolicies: " + policies} }
	each := func(subject, condition string) files {
		return files{"platform": `policies: [{name: p, each: ` + subject + `, deny: "${` + condition + `}"}]`}
	}
	for name, c := range map[string]struct {
		files
		want string
	}{
		"through a local": {own(`[{name: p, deny: "${locals.cores > 4}", message: "${self.name} has ${locals.cores}"}]`),
			"users/u.yaml:4 error policy p denies big in u/dev: big has 8"},
		"a default": {own(`[{name: p, warn: "${params.owner == ''}"}]`), "users/u.yaml:2 warning policy p warns of vm in u/dev"},
		"two at one place": {own(`[{name: p, deny: "${params.cpus > 2}"}, {name: q, deny: "${params.cpus > 3}"}]`),
			"users/u.yaml:4 error policy p denies big in u/dev\nusers/u.yaml:4 error policy q denies big in u/dev"},
		"another stage":    {own(`[{name: p, deny: "${stage == 'prod'}"}]`), ""},
		"an unknown param": {own(`[{name: p, deny: "${params.cpus > 2}"}]`).with(files{"u": `components: [backup, vm: {cpus: "${components.backup.size}"}]`}), ""},
		"a late property": {each("resource", "resource.kind == 'vm' && resource.properties.tags.owner == ''"),
			"users/u.yaml:2 error policy p denies vm.db[a], vm.db[b] in u/dev"},
		"a patched property": {files{"platform": each("resource", "resource.type == 'cloud:sql:Db' && resource.properties.tags.owner == ''")["platform"] +
			"\npatches: [{match: {type: 'cloud:*'}, set: {tags.owner: ops}}]"}, ""},
		"one too many":    {each("stack", "orders.size() > 2"), "users/u.yaml:5 error policy p denies the orders of u/dev"},
		"by its params":   {each("stack", "orders.exists(o, o.kind == 'vm' && o.params.cpus > 2)"), "users/u.yaml:3 error policy p denies the orders of u/dev"},
		"what is missing": {each("stack", "!orders.exists(o, o.name == 'monitoring')"), "users/u.yaml:1 error policy p denies the orders of u/dev"},
		"not what a later order mends": {each("stack", "orders.exists(o, o.name == 'vm') && !orders.exists(o, o.kind == 'backup') || orders.exists(o, o.name == 'big')"),
			"users/u.yaml:3 error policy p denies the orders of u/dev"},
		"a failure":           {each("stack", "orders.exists(o, o.params.cpus > 9)"), `platform.yaml:1 error this map has no field "cpus"`},
		"whatever the change": {each("change", "vars.?limit.value() > 1"), "platform.yaml:1 error this optional has no value"},
	} {
		equal(t, name, ruled.with(c.files).verdicts(t), c.want)
	}
}

func TestRulesKeepSecrets(t *testing.T) {
	f := files{
		"platform": `policies:
		- {name: s, each: stack, deny: true, message: "${toJson(orders[0].params)}"}
		- {name: r, each: resource, deny: true, message: "${toJson(resource.properties)}"}`,
		"db": `params: {key: {secret: true}, feeds: {}, plain: {}}
		locals: {loud: "${params.feeds.upperAscii()}"}
		resources: {db: {type: "cloud:sql:Db", properties: {password: "${params.feeds}", name: "x-canary-one", tags: {a: "${params.key}"}}}}
		policies:
		- {name: a, deny: true, message: "${params.plain} ${params.key} ${params.feeds} ${locals.loud} ${base64.encode(bytes(params.key))} ${toJson(params)}"}
		- {name: b, deny: "${int(locals.loud) > 1}"}
		- {name: c, deny: "${{'a': true}[params.key]}"}`,
		"u": "components: [db: {key: canary-one, feeds: canary-two, plain: visible}]",
	}
	got := f.verdicts(t)
	if strings.Contains(strings.ToLower(got), "canary") || strings.Contains(got, "Y2FuYXJ5") || strings.Count(got, "\n") != 4 || !strings.Contains(got, "visible (secret) (secret) (secret)") {
		t.Errorf("five verdicts and failures should show what is plain, and no secret:\n%s", got)
	}
}

func TestTyposInPolicies(t *testing.T) {
	for condition, want := range map[string]string{
		"change: change.action == 'destroy'":                                       `'destroy'`,
		"change: 'vms' != change.kind":                                             `'vms'`,
		"change: stage in ['dev', 'production'] && change.action in ['remove']":    `'production' 'remove'`,
		"change: change.type in ['cloud:sql/db:Db', 'cloud:sql:db', 'platc:Cmd']":  `'cloud:sql/db:Db' 'cloud:sql:db' 'platc:Cmd'`,
		"resource: resource.kind == 'vms' || resource.component == 'bigg'":         `'vms' 'bigg'`,
		"stack: orders.filter(o, o.kind == 'vms').exists(i, p, p.kind == 'backp')": `'vms' 'backp'`,
		"stack: orders.exists(o, o.version == 2 || o.version in ['default', '7'])": `2 '7'`,

		"change: change.action in ['delete', 'move'] && change.kind == 'vm' && stage != 'prod' && user == 'someone-new'": "",
		"change: change.type == 'kubernetes:apps/v1:Deployment' || change.component == 'reporting'":                      "",
		"stack: ['x'].exists(stage, stage == 'x') && [{'kind': 'x'}].exists(o, o.kind == 'x')":                           "",
	} {
		each, text, _ := strings.Cut(condition, ": ")
		line := `policies: [{name: p, each: ` + each + `, deny: "${` + text + `}"}]`
		_, problems := ruled.with(files{"platform": line}).check()
		var marked []string
		for _, d := range problems {
			if !d.Warning || d.Code != "unmatched-value" {
				t.Fatalf("%s: %v", condition, d)
			}
			marked = append(marked, line[d.At.Col-1:][:d.At.Len])
		}
		equal(t, condition, strings.Join(marked, " "), want)
	}
	_, problems := files{"a": `{params: {tier: {enum: [gold, tin], default: tin}}, policies: {name: p, deny: "${params.tier == 'golden'}"}}`}.check()
	equal(t, "enum", said(problems), "components/a.yaml:1 warning there is no `tier` \"golden\", so this never matches")
}

func TestPoliciesReadOnlyTheirSubject(t *testing.T) {
	for want, f := range map[string]files{
		"each: resource":         {"platform": `policies: {name: p, deny: "${resource.type == 'a:B'}"}`},
		"each: change":           {"platform": `policies: {name: p, each: stack, deny: "${change.action == 'move'}"}`},
		"`properties`":           {"platform": `policies: {name: p, each: resource, deny: "${resource.propertis.a}"}`},
		"params, locals":         {"a": `policies: {name: p, deny: "${resources.size() > 0}"}`},
		"did you mean resources": {"a": `locals: {a: "${resource.b}"}`},
		"platform.yaml take":     {"a": `policies: {name: p, each: stack, deny: true}`},
		"resource or stack":      {"platform": `policies: {name: p, each: order, deny: true}`},
	} {
		if _, problems := f.check(); len(problems) != 1 || problems[0].Warning || !strings.Contains(problems[0].Help, want) {
			t.Errorf("want one error whose help has %q: %+v", want, problems)
		}
	}
}

func TestDeprecations(t *testing.T) {
	f := files{
		"old": `deprecated: Order new.
		params:
		  size: {default: 1, deprecated: It is fixed.}
		  kept: {default: 1, deprecated: no}
		  disks: {default: [], items: {properties: {iops: {deprecated: true}, deprecated: {const: {deprecated: text}}}}}
		outputs: {host: {value: h, deprecated: true}, url: u}`,
		"reader": `locals:
		  whole: ${components.?old}
		  other: ${components.?old.url}
		  untaken: "${stage == 'prod' ? components.old.host : ''}"
		  taken: ${components.?old.host}`,
		"u": "components: [reader]",
	}
	_, problems := f.check()
	equal(t, "unused", said(problems), "")
	p, problems := f.with(files{"u": `components:
		- reader
		- old:
		    size: 2
		    kept: 2
		    disks: [{iops: 1, deprecated: {deprecated: text}}]`}).check()
	equal(t, "used", said(problems), strings.Join([]string{
		"components/reader.yaml:5 warning the output `host` of old is deprecated",
		"users/u.yaml:3 warning the component old is deprecated",
		"users/u.yaml:4 warning the param `size` of old is deprecated",
		"users/u.yaml:6 warning the param `disks[0].iops` of old is deprecated",
	}, "\n"))
	equal(t, "advice", p.Deprecations[2].Help, "It is fixed.")
	_, problems = f.with(files{"u": "components: [old]"}).check()
	equal(t, "defaults", said(problems), "users/u.yaml:1 warning the component old is deprecated")
}

func TestRulesAreNoPartOfADigest(t *testing.T) {
	before := ruled.program(t)
	after := ruled.with(files{"vm": ruled["vm"] + "\ndeprecated: true\npolicies: {name: p, warn: true}"}).program(t)
	equal(t, "program", after.Digest(), before.Digest())
	equal(t, "definition", after.Components[0].Definition, before.Components[0].Definition)
	equal(t, "same policies", fmt.Sprint(after.SamePolicies(before), before.SamePolicies(ruled.program(t))), "false true")
}
