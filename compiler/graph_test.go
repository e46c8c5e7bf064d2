package compiler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/compiler"
)

func edges(p *compiler.Program) []string {
	var all []string
	for _, n := range p.Graph.Nodes() {
		for _, e := range p.Graph.In(n) {
			all = append(all, fmt.Sprintf("%s > %s: %s", e.From, e.To, e.Reason))
		}
	}
	return all
}

func lateEcho(expression string) string {
	return strings.Replace(echo(expression), "{", "{late: [stdin], ", 1)
}

func TestEdges(t *testing.T) {
	const plain, packaged = "{type: platc:Random}", "{type: cloud:Cluster}"
	// An edge that starts with ! must not be there.
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"components that read each other": {
			files{
				"a": "resources: {a: " + echo("${components.b.x}") + ", b: " + plain + "}\n" + output("${resources.b.result}"),
				"b": "resources: {c: " + echo("${components.a.x}") + ", d: " + plain + "}\n" + output("${resources.d.result}"),
			},
			[]string{"b.d > b.outputs.x: reference", "b.outputs.x > a.a: reference", "a.outputs.x > b.c: reference", "a.a > a: dependsOn"},
		},
		"branches": {
			files{"a": "resources: {p: " + plain + ", q: " + plain + ", r: " + echo("${stage == 'dev' ? resources.p.id : resources.q.id}") +
				", s: " + echo("${resources.r.stdout == '' ? resources.p.id : resources.q.id}") + "}"},
			[]string{"a.p > a.r: reference", "!a.q > a.r: reference", "a.p > a.s: reference", "a.q > a.s: reference"},
		},
		"through what does not exist": {
			files{"a": random("when: false", "dependsOn: p", "properties: {triggers: '${resources.q.id}'}") + "\n  p: " + plain + "\n  q: " + plain},
			[]string{"a.p > a.r: dependsOn", "a.q > a.r: reference"},
		},
		"dependsOn": {
			files{
				"a": "dependsOn: [b]\nlookups: {l: {function: cloud:getZones}}\n" + random("dependsOn: [l]") + "\noutputs: {x: {value: 1, dependsOn: resources.r}}",
				"b": random(), "c": random("dependsOn: components.b"),
			},
			[]string{
				"b > a (start): dependsOn", "a (start) > a.r: dependsOn", "a (start) > a.lookups.l: dependsOn", "b > c.r: dependsOn",
				"a.lookups.l > a.r: dependsOn", "a.r > a.outputs.x: dependsOn", "providers.cloud > a.lookups.l: provider",
			},
		},
		"barrier": {
			files{"a": random("wait: {beforeDelete: {until: [test, '${resources.p.id}']}}") + "\n  p: " + plain + "\n  s: " + echo("${resources.r.id}")},
			[]string{"a.p > a.r: reference", "a.r > a.r (wait): wait", "a.r (wait) > a.s: wait", "a.r > a.s: reference", "a.r (wait) > a: wait"},
		},
		"component's waits": {
			files{
				"a": "wait: {afterCreate: 1s}\n" + random() + "\noutputs: {x: '${resources.r.id}', fixed: 1}",
				"b": "wait: {beforeCreate: 1s}\nlocals: {l: '${components.a.x}'}\nresources: {r: " + echo("${locals.l}") + "}",
				"c": "resources: {r: " + echo("${components.a.fixed}") + "}",
			},
			[]string{"a > b.locals.l: wait", "!a > c.r: wait", "a > b (start): wait", "a.outputs.x > b (start): wait", "b (start) > b.r: wait"},
		},
		"late": {
			files{
				"a": "resources: {r: " + strings.Replace(lateEcho("${components.b.x}"), "{", "{wait: {afterCreate: 1s}, ", 1) + "}\n" + output("${resources.r.id}"),
				"b": "resources: {role: " + echo("${components.a.x}") + "}\n" + output("${resources.role.id}"),
				"c": "resources: {r: " + echo("${components.a.x}") + "}",
			},
			[]string{
				"!b.outputs.x > a.r: reference", "b.outputs.x > a.r (late): reference", "a.r > a.r (late): late", "a.r (late) > c.r: late",
				"!a.r (late) > b.role: late", "a.r (late) > a: late", "a.r (late) > a.r (wait): wait", "a.r (wait) > c.r: wait",
			},
		},
		"two late in one cycle": {
			files{"a": "resources: {p: " + lateEcho("${resources.q.id}") + ", q: " + lateEcho("${resources.p.id}") + ", r: " + echo("${resources.q.id}") + "}"},
			[]string{"a.p (late) > a.q (late): late", "!a.q (late) > a.p (late): late", "a.q (late) > a.r: late"},
		},
		"children's providers": {
			files{
				"platform": "providers: {cloud: {}, kube: {config: {file: '${components.a.x}'}}}",
				"a":        "resources: {cluster: " + packaged + "}\n" + output("${resources.cluster.file}"), "b": "resources: {chart: " + packaged + "}",
			},
			[]string{"providers.cloud > a.cluster: provider", "!providers.kube > a.cluster: provider", "providers.kube > b.chart: provider"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.files.program(t)
			all := edges(p)
			for _, want := range c.want {
				if edge, unwanted := strings.CutPrefix(want, "!"); slices.Contains(all, edge) == unwanted {
					t.Errorf("want %s in\n%s", want, strings.Join(all, "\n"))
				}
			}
			if _, ok := p.Graph.Sort(); !ok {
				t.Errorf("the graph has the cycle %v", p.Graph.Cycles())
			}
		})
	}
}

func TestAStackHasOnlyTheProvidersThatItUses(t *testing.T) {
	f := files{
		"platform": `lookups: {l: {function: platc:command, arguments: {run: [echo, "${components.a.x}"]}}}
			providers: {cloud: {}, kube: {config: {file: "${lookups.l.stdout}"}}, gone: {config: {x: "${components.c.x}"}}}`,
		"a": "resources: {cluster: {type: cloud:Cluster}, off: {type: other:Thing, when: false}}\n" + output("${resources.cluster.file}"),
		"c": "resources: {db: {type: cloud:sql:Db}}\n" + output("1"),
		"u": "components: [a]",
	}
	host := f.host()
	catalog := f.catalog(t, host)
	asked := &host.Schemas.(*schemas).requests
	equal(t, "schemas asked for by Compile", len(*asked), 0)
	for _, stack := range catalog.Stacks() {
		p, problems := catalog.Bind(stack)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		equal(t, "nodes", fmt.Sprint(p.Graph.Nodes()), "[providers.cloud a.cluster a.off a.outputs.x a]")
		equal(t, "providers and lookups", len(p.Providers)+len(p.Lookups), 1)
		equal(t, "children's providers", fmt.Sprint(p.Resources[at("a.cluster")].Providers), "[providers.cloud]")
		equal(t, "packages that must not go without", fmt.Sprint(p.Resources[at("a.cluster")].Declared), "[cloud gone kube]")
	}
	equal(t, "requests", fmt.Sprint(*asked), "[{cloud   <nil> [cloud:Cluster cloud:sql:Db]} {kube   <nil> []}]")
}
