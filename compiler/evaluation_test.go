package compiler_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

func TestParams(t *testing.T) {
	for _, c := range []struct{ schema, given, want string }{
		{"{type: string}", "012345678912", `"012345678912"`},
		{"{type: string, enum: [1.10, NO]}", "1.10", `"1.10"`},
		{"{type: boolean}", "yes", "true"},
		{"{type: [integer, null]}", "null", "null"},
		{"{type: array, items: {type: string}}", "[1.0, true]", `["1.0","true"]`},
		{"{additionalProperties: {$ref: '#/$defs/t'}, $defs: {t: {type: string}}}", "{a: 1.50}", `{"a":"1.50"}`},
		{"{properties: {a: {default: 1}, b: {properties: {c: {type: string, default: 2.0}}}}}", "", `{"a":1,"b":{"c":"2.0"}}`},
		{"{properties: {a: {default: 1}, b: {default: 2}}}", "{b: 3}", `{"a":1,"b":3}`},
		{"{properties: {a: {type: string, enum: [x], default: null}}}", "", `{"a":null}`},
		{"{default: '${user}-${self.name}'}", "", `"u-a"`},
		{"{default: 2}", "'${vars.?size}'", "2"},
		{"{secret: true}", "x", `"(secret)"`},
	} {
		f := files{"a": "params: {p: " + c.schema + "}"}
		if c.given != "" {
			f["u"] = "components: [a: {p: " + c.given + "}]"
		}
		equal(t, c.schema, must(f.program(t).Evaluate().Value(at("a.params.p"))).String(), c.want)
	}
}

func TestStagesAndVars(t *testing.T) {
	f := files{
		"platform.yaml": `stages: {prod: {vars: {b: stage, c: stage, d: stage}, state: s3://prod}, dev: {}}
			state: s3://all
			vars: {a: "${user}", b: x, c: x, d: x}
			userVars: [c, d]`,
		"a": "params: {p: {default: 0}, q: {default: 0}}\n" + output("${vars.a} ${vars.b} ${vars.c} ${vars.d} ${params.p}${params.q}"),
		"b": output("1"),
		"u": `project: old
			vars: {c: user, d: user}
			components: [b, {component: a, name: two, params: {p: 1, q: 1}}]
			stages: {prod: {vars: {d: both}, without: b, components: [a, two: {q: 2}]}}`,
		"users/t.yaml": nothing,
	}
	catalog := f.catalog(t, f.host())
	equal(t, "stacks", fmt.Sprint(catalog.Stacks()), "[t/prod u/prod t/dev]")
	p, _ := catalog.Bind(addr.Stack{User: "u", Stage: "prod"})
	equal(t, "components", fmt.Sprint(len(p.Components), p.Components[0].Name, p.Components[0].Kind, p.Components[1].Name), "2twoaa")
	equal(t, "output", must(p.Evaluate().Value(at("two.outputs.x"))).Text(), "u stage user both 12")
	equal(t, "place", p.Project+" "+p.State, "old s3://prod")
	gone := catalog.Empty(addr.Stack{User: "gone", Stage: "dev"})
	equal(t, "place without a file", gone.Project+" "+gone.State, "gone s3://all")
	if p, problems := catalog.Bind(dev); p != nil || !problems.HasErrors() {
		t.Error("a stage that the user does not have was bound")
	}
}

func TestExpand(t *testing.T) {
	for _, c := range []struct {
		keys []string
		want string
	}{
		{nil, "a.r {}"},
		{[]string{"when: false"}, "disabled"},
		{[]string{"forEach: {z: [b, a], m: {k: 1}}", "properties: {length: '${each.m.value}'}"}, `a.r[k,a] {"length":1} a.r[k,b] {"length":1}`},
		{[]string{"forEach: {o: [{n: 1.10}]}", "key: ${each.o.n}"}, "a.r[1.10] {}"},
		{[]string{"forEach: {n: [1, 2, 3]}", "when: ${each.n != 2}"}, "a.r[1] {} a.r[3] {}"},
		{[]string{"properties: {alphabet: 1.0, length: '${null}', triggers: null}"}, `a.r {"alphabet":"1.0","triggers":null}`},
		{[]string{"properties: {length: 1, triggers: '${lookups.l.names}'}"}, `a.r {"length":1,"triggers":"(known after apply)"}`},
		{[]string{"forEach: {z: '${lookups.l.names}'}"}, "waits for [a.lookups.l]"},
		{[]string{"when: ${size(lookups.l.names) > 0}"}, "waits for [a.lookups.l]"},
		{[]string{"adopt: ${lookups.l.names[0]}"}, "waits for [a.lookups.l]"},
		{[]string{`properties: "${merge(lookups.l.names, {'length': 1})}"`}, "waits for [a.lookups.l]"},
		{
			[]string{"properties: {length: 1, alphabet: '${lookups.l.names[0]}'}", "patches: [{match: {properties: {alphabet: x}}, set: {length: 2, other: 3}}]"},
			`a.r {"alphabet":"(known after apply)","length":"(known after apply)"}`,
		},
	} {
		e := files{"a": "lookups: {l: {function: cloud:getZones}}\n" + random(c.keys...)}.program(t).Evaluate()
		e.Set(at("a.lookups.l"), value.Unknown().Marked(outputs("a.lookups.l", nil).Marks()))
		x := must(e.Expand(at("a.r")))
		var got []string
		for _, instance := range x.Instances {
			got = append(got, instance.Address.String(), instance.Properties.String())
		}
		if x.Disabled {
			got = append(got, "disabled")
		}
		if x.Deferred {
			got = append(got, fmt.Sprint("waits for ", x.WaitsFor))
		}
		equal(t, fmt.Sprint(c.keys), strings.Join(got, " "), c.want)
	}
}

func TestALookupDecidesTheInstances(t *testing.T) {
	p := files{"a": "lookups: {l: {function: cloud:getZones}}\n" + random("forEach: {z: '${lookups.l.names}'}", "adopt: id-${each.z}")}.program(t)
	expand := func(names ...any) (compiler.Expansion, error) {
		e := p.Evaluate()
		e.Set(at("a.lookups.l"), outputs("a.lookups.l", map[string]any{"names": names}))
		return e.Expand(at("a.r"))
	}
	instance := must(expand("z")).Instances[0]
	equal(t, "instance", fmt.Sprint(instance.Address, instance.Adopt, instance.Sources), "a.r[z]id-z[a.lookups.l]")
	equal(t, "sources without an instance", fmt.Sprint(must(expand()).Sources), "[a.lookups.l]")
	if _, err := expand("z", "z"); err == nil || !strings.Contains(err.Error(), "a.yaml:5") {
		t.Errorf("a repeated key gives %v", err)
	}
}

func TestAParamIsCheckedOnceItIsKnown(t *testing.T) {
	e := files{
		"b": random() + "\noutputs: {x: {value: '${resources.r.result}', public: true}}",
		"a": "params: {p: {maxLength: 2}}\n" + output("${params.p}"),
		"u": "components:\n- b\n- a: {p: '${components.b.x}'}",
	}.program(t).Evaluate()
	equal(t, "asked early", must(e.Value(at("a.outputs.x"))).Kind(), value.KindUnknown)
	e.Set(at("b.r"), outputs("b.r", map[string]any{"result": "long"}))
	if _, err := e.Value(at("a.outputs.x")); err == nil || !strings.HasPrefix(err.Error(), "users/u.yaml:3") {
		t.Errorf("got %v", err)
	}
}

func TestLateValues(t *testing.T) {
	e := files{"a": "resources: {r: " + lateEcho("${resources.role.stdout}") + ", role: " + echo("${resources.r.stdout}") + ", after: " + echo("${resources.r.stdout}") + "}"}.
		program(t).Evaluate()
	properties := func(name string) value.Value { return must(e.Expand(at(name))).Instances[0].Properties }
	equal(t, "early", properties("a.r").String(), `{"create":"cat"}`)
	e.Set(at("a.r"), outputs("a.r", map[string]any{"stdout": "early"}))
	e.Set(at("a.role"), outputs("a.role", map[string]any{"stdout": "role"}))
	equal(t, "late", fmt.Sprint(must(e.Late(at("a.r")))), `[{stdin "role"}]`)
	e.Set(at("a.r (late)"), outputs("a.r", map[string]any{"stdout": "late"}))
	equal(t, "inside the cycle", properties("a.role").Get("stdin").Text(), "early")
	equal(t, "outside the cycle", properties("a.after").Get("stdin").Text(), "late")
}

func TestPatches(t *testing.T) {
	f := files{
		"platform": `patches:
			- {match: {type: "cloud:sql/*"}, set: {tags.by: platform}, ignoreChanges: [size]}
			- {match: {type: cloud:sql:Db, properties: {name: other}}, protect: true}
			- {match: {type: kube:Map}, set: {data: "${stage}"}}
			- {match: {type: no:Such}, protect: true}`,
		"a": `patches: [{match: {type: "*:Db", properties: {name: ma*}}, set: {tags.by: component, tags.v: 1.10}, protect: false}]
			resources:
			  db: {type: cloud:sql:Db, protect: true, ignoreChanges: [name], properties: {name: main}, patches: [{match: {type: "*"}, set: {tags.v: r, size: 2}}]}
			  cluster: {type: cloud:Cluster, forEach: {n: [k]}, patches: [{match: {type: cloud:sql:Db}, set: {name: "${each.n}", tags.n: 1.0}}]}`,
	}
	catalog := f.catalog(t, f.host())
	p, _ := catalog.Bind(dev)
	e := p.Evaluate()
	db := must(e.Expand(at("a.db"))).Instances[0]
	equal(t, "properties", db.Properties.String(), `{"name":"main","size":2,"tags":{"by":"platform","v":"1.10"}}`)
	equal(t, "options", fmt.Sprint(*db.Options.Protect, db.Options.IgnoreChanges), "false [name size]")

	must(e.Expand(at("a.cluster")))
	equal(t, "unmatched before any child", len(e.UnmatchedPatches()), 1)
	child, options, err := e.PatchChild(at("a.cluster[k]"), "cloud:sql/db:Db", value.From(map[string]any{"name": "other"}))
	equal(t, "child", fmt.Sprint(child, *options.Protect, err), `{"name":"k","tags":{"by":"platform","n":"1.0"}} true <nil>`)
	equal(t, "unmatched after", len(e.UnmatchedPatches()), 0)
	equal(t, "the platform's, while children are unknown", len(catalog.UnmatchedPatches(p.MatchedPatches())), 0)
	equal(t, "the platform's, after the run", len(catalog.UnmatchedPatches(e.MatchedPatches())), 2)
}

func TestOrderingRules(t *testing.T) {
	p := files{"a": `wait: {beforeDelete: {until: 'test "$A" ${HOME}', environment: {A: 1.0}}}
		resources:
		  disks: {type: platc:Random, serial: "${stage == 'dev'}", deleteEarly: yes, movedFrom: [old, b.older], timeouts: {create: 2m}}
		  power:
		    type: platc:Command
		    properties: {create: x}
		    wait: {beforeCreate: 10s, afterCreate: {until: {http: "http://${user}.test"}, every: 1s}}
		    during: [{delete: [disks], set: {environment.STATE: 0}}]`}.program(t)
	disks, power, e := p.Resources[at("a.disks")], p.Resources[at("a.power")], p.Evaluate()
	equal(t, "disks", fmt.Sprint(disks.Serial, disks.DeleteEarly, disks.MovedFrom, disks.Token), "true true [a.old b.older]platc:index:Random")
	equal(t, "timeout", must(e.Expand(disks.Address)).Instances[0].Options.Timeouts.Create, 2*time.Minute)
	equal(t, "during", fmt.Sprint(power.During[0].Delete, power.During[0].Set), `[a.disks] [{environment.STATE "0"}]`)
	spell := func(p *compiler.Pause) string { return fmt.Sprint(p.Delay, p.Every, p.Timeout, p.Until) }
	waits := must(e.Expand(power.Address)).Instances[0].Waits
	equal(t, "delay", spell(waits.BeforeCreate), "10s 0s 0s null")
	equal(t, "url", spell(waits.AfterCreate), `0s 1s 10m0s {"http":"http://u.test","status":200}`)
	equal(t, "command", spell(must(e.Waits("a")).BeforeDelete), `0s 5s 10m0s {"environment":{"A":"1.0"},"run":"test \"$A\" ${HOME}"}`)
}

func TestProvidersAndLookups(t *testing.T) {
	p := files{
		"env.KEY":  "from-env",
		"platform": `providers: {cloud: {version: 1.10, config: {region: 1, key: "${env('KEY')}"}}}`,
		"a": `params: {p: {secret: true, default: from-param}}
			providers: {east: {package: cloud}}
			lookups:
			  shared: {function: platc:stack, arguments: {stack: u/prod}}
			  off: {function: cloud:getZones, when: false, provider: east}
			resources: {db: {type: cloud:sql:Db}, thing: {type: gone:Thing}}`,
	}.program(t)
	e := p.Evaluate()
	equal(t, "package", p.Providers[p.Resources[at("a.db")].Provider].Package, compiler.Package{Name: "cloud", Version: "1.10"})
	equal(t, "unchecked", fmt.Sprint(p.Providers[at("providers.cloud")].Unchecked, p.Providers[at("providers.gone")].Unchecked), "false true")
	equal(t, "config", must(e.Config(at("providers.cloud"))).String(), `{"key":"(secret)","region":"1"}`)
	equal(t, "reads", fmt.Sprint(p.Reads), "[u/prod]")
	equal(t, "arguments", fmt.Sprint(e.Arguments(at("a.lookups.shared"))), `{"stack":"u/prod"} true <nil>`)
	equal(t, "no arguments", fmt.Sprint(e.Arguments(at("a.lookups.off"))), "null false <nil>")
	e.Set(at("a.db"), value.Map(map[string]value.Value{"name": value.String("plain"), "password": value.String("from-set").Secret()}))
	equal(t, "secrets", fmt.Sprint(e.Secrets()), "[from-env from-param from-set]")
}

func TestPolicies(t *testing.T) {
	f := files{"platform": `vars: {most: 5}
		policies:
		- {name: loss, deny: "${stage == 'dev' && change.action == 'delete' && change.kind == 'db'}", message: "${change.address} had ${change.before.key}"}
		- {name: big, warn: "${change.action == 'create' && change.after.size > vars.most}"}`}
	p := f.catalog(t, f.host()).Empty(addr.Stack{User: "gone", Stage: "dev"})
	judge := func(action, field string, v value.Value) string {
		properties := value.Map(map[string]value.Value{field: v})
		verdicts, err := p.Judge(compiler.PolicyInput{Address: "a.r", Kind: "db", Action: action, Before: properties, After: properties})
		text := fmt.Sprint(err != nil)
		for _, v := range verdicts {
			text += fmt.Sprintf(" %s %v %s", v.Policy, v.Deny, v.Message)
		}
		return text
	}
	equal(t, "deny", judge("delete", "key", value.String("canary").Secret()), "false loss true a.r had (secret)")
	equal(t, "pass", judge("create", "size", value.Int(5)), "false")
	equal(t, "unknown", judge("create", "size", value.Unknown()), "false big false ")
	equal(t, "failure", judge("create", "other", value.Int(9)), "true")
}

func TestBindingAndEvaluatingAtOnce(t *testing.T) {
	f := fleet(4, 10)
	catalog := f.catalog(t, f.host())
	var all sync.WaitGroup
	for _, stack := range catalog.Stacks() {
		all.Go(func() {
			p, _ := catalog.Bind(stack)
			e := p.Evaluate()
			for address := range p.Resources {
				all.Go(func() {
					equal(t, "user", must(e.Expand(address)).Instances[0].Properties.Get("name").Text(), stack.User+"-"+stack.Stage)
					e.Set(address, value.Unknown())
				})
			}
		})
	}
	all.Wait()
}
