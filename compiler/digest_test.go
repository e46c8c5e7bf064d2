package compiler_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/diag"
)

// sample has a marker such as <var> wherever a test changes it.
var sample = files{
	"platform": `vars: {read: <var>, unread: <unread>, token: <secret-var>}
		providers: {cloud: {config: {region: <config>, key: <secret-config>}}, kube: {config: {x: <unused-provider>}}}
		patches: [{match: {type: cloud:sql:Db}, set: {tags.a: <patch>}}, {match: {type: kube:Map}, set: {a: <idle-patch>}}]`,
	"a": `description: <description> # <comment>
		params: {p: {default: <overridden>}, s: {secret: true, default: <secret-default>}, g: {secret: true}}
		locals: {l: "<local>${env('E')}", hidden: <secret-local>, made: "${secret('<secret-call>' + env('S'))}"}
		lookups: {l: {function: platc:command, arguments: {run: <lookup>}}}
		resources:
		  db: {type: cloud:sql:Db, properties: {name: "<property>${vars.read}${params.p}${locals.l}", password: <secret-property>}}
		  second: {type: cloud:sql:Db, when: "${!ordered('b')}", properties: {password: "${locals.hidden}"}}
		  third: {type: cloud:sql:Db, when: "${!ordered('b')}", properties: {password: <secret-conditional>}}
		  r: {type: platc:Random, properties: {triggers: ["${resources.db.id == '' ? file('f.txt') : ''}", "${secret(vars.token)}"]}}
		  w: {type: platc:Random, wait: {afterCreate: {until: <wait>}}}
		  off: {type: platc:Random, when: "${ordered('b')}", properties: {triggers: "<absent>${vars.unread}"}}`,
	"b":     output("<unordered>"),
	"u":     "components: [a: {p: <param>, g: <secret-param>}]",
	"f.txt": "<file>", "env.E": "<env>", "env.S": "<secret-env>",
}

func changed(f files, marker string) files {
	out := files{}
	for name, text := range f {
		out[name] = strings.ReplaceAll(text, "<"+marker+">", "changed")
	}
	return out
}

// plainState is all that is stored of a Program without encryption.
func plainState(p *compiler.Program) string {
	text := p.Digest() + p.Components[0].Definition
	for _, n := range p.Graph.Nodes() {
		if r := p.Resources[n]; r != nil {
			text += r.Definition
		}
		text += fmt.Sprint(p.Influences(n))
	}
	return text
}

func TestDigestCoversWhatIsDeployed(t *testing.T) {
	base := sample.program(t)
	for _, marker := range strings.Fields("var config patch local lookup property wait param file env") {
		equal(t, marker+" changes the digest", changed(sample, marker).program(t).Digest() != base.Digest(), true)
	}
	key := []byte("key")
	for _, marker := range strings.Fields("unread unused-provider idle-patch description comment overridden absent unordered") {
		equal(t, marker, changed(sample, marker).program(t).KeyedDigest(key), base.KeyedDigest(key))
	}
	for _, marker := range strings.Fields("var config default local call property conditional param env") {
		p := changed(sample, "secret-"+marker).program(t)
		equal(t, "plain state with another secret "+marker, plainState(p), plainState(base))
		equal(t, "the secret "+marker+" changes the keyed digest", p.KeyedDigest(key) != base.KeyedDigest(key), true)
	}
	equal(t, "the key matters", base.KeyedDigest([]byte("other")) != base.KeyedDigest(key), true)
	equal(t, "secrets", base.HasSecrets(), true)
	equal(t, "no secrets", files{"a": random()}.program(t).HasSecrets(), false)
}

func TestDigestCoversTheOrganization(t *testing.T) {
	digest := func(organization string) string {
		return files{"platform": "state: https://cloud.example\norganization: " + organization, "a": random()}.program(t).Digest()
	}
	equal(t, "another organization changes the digest", digest("acme") != digest("labs"), true)
}

func TestDefinitions(t *testing.T) {
	definitions := func(f files) (component, resource string) {
		p := f.program(t)
		return p.Components[0].Definition, p.Resources[at("a.db")].Definition
	}
	component, resource := definitions(sample)
	for marker, want := range map[string]string{"property": "true true", "patch": "false true", "local": "true false", "param": "false false"} {
		c, r := definitions(changed(sample, marker))
		equal(t, marker, fmt.Sprint(c != component, r != resource), want)
	}
	c, _ := definitions(sample.with(files{"u": "components: [a: {g: x}, b]"}))
	equal(t, "with another component ordered", c, component)
}

func TestInfluences(t *testing.T) {
	p := files{
		"platform": `vars: {v: "${env('E')}", other: 1}`, "env.E": "e",
		"a": "params: {p: {default: 1}}\nresources: {s: " + echo("${vars.other}") + "}\n" + output("${params.p}${vars.v}${resources.s.stdout}"),
		"b": "locals: {l: '${components.a.x}'}\nresources: {r: " + echo("${locals.l}") +
			`, off: {type: platc:Random, when: "${ordered('c')}", properties: {length: "${vars.other}"}}}`,
		"c": output("1"), "u": "components: [a, b]",
	}.program(t)
	got := p.Influences(at("b.r"))
	equal(t, "digest of a local", len(got[1].Value.Text()), 32)
	got[1].Value = got[0].Value
	text := func(all []compiler.Influence) (text string) {
		for _, i := range all {
			text += fmt.Sprintf("{%s %s %s %v}", i.Kind, i.Component, i.Name, i.Value)
		}
		return text
	}
	equal(t, "r", text(got), `{env  E "e"}{local b l "e"}{param a p 1}{var  v "e"}`)
	equal(t, "off", text(p.Influences(at("b.off"))), "{ordered  c false}")
}

// A generated platform is made of these, and of strings.
type (
	object = map[string]any
	// bag is a list whose order means nothing.
	bag []any
)

// write gives YAML, with keys and bags in a drawn order.
func write(t *rapid.T, data any) string {
	var parts []string
	switch data := data.(type) {
	case object:
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(data))).Draw(t, "keys") {
			parts = append(parts, key+": "+write(t, data[key]))
		}
		return "{" + strings.Join(parts, ",\n  ") + "}"
	case bag:
		for _, item := range rapid.Permutation(data).Draw(t, "items") {
			parts = append(parts, write(t, item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return fmt.Sprintf("%q", data)
}

// drawComponents makes resources that read earlier ones of any component, and any at all in a late property.
func drawComponents(t *rapid.T) object {
	names, components := []string{"a", "b", "c"}, object{}
	chance := func(label string) bool { return rapid.IntRange(0, 3).Draw(t, label) == 0 }
	for _, name := range names {
		c := object{"resources": object{}, "outputs": object{}}
		if chance("component waits") {
			c["wait"] = object{rapid.SampledFrom([]string{"beforeCreate", "afterCreate"}).Draw(t, "pause"): "1s"}
		}
		components[name] = c
	}
	owners := rapid.SliceOfN(rapid.SampledFrom(names), 1, 8).Draw(t, "owners")
	read := func(below int) string {
		i := rapid.IntRange(0, below-1).Draw(t, "read")
		return fmt.Sprintf("${components.%s.o%d}", owners[i], i)
	}
	for i, owner := range owners {
		properties, siblings := object{"name": "n"}, components[owner].(object)["resources"].(object)
		r := object{"type": rapid.SampledFrom([]string{"kube:Map", "cloud:Cluster"}).Draw(t, "type"), "properties": properties}
		if i > 0 {
			properties["first"], properties["second"] = read(i), read(i)
		}
		if r["type"] == "kube:Map" && chance("late") {
			r["late"], properties["p"], properties["q"] = bag{"p", "q"}, read(len(owners)), read(len(owners))
		}
		for _, option := range []struct {
			key  string
			data any
		}{{"wait", object{"beforeDelete": "1s"}}, {"when", "false"}, {"forEach", object{"x": bag{"1", "2"}, "y": bag{"3", "4"}}}} {
			if chance(option.key) {
				r[option.key] = option.data
			}
		}
		var earlier bag
		for _, name := range slices.Sorted(maps.Keys(siblings)) {
			if chance("dependsOn") {
				earlier = append(earlier, name)
			}
		}
		r["dependsOn"], siblings[fmt.Sprint("r", i)] = earlier, r
		components[owner].(object)["outputs"].(object)[fmt.Sprint("o", i)] = fmt.Sprintf("${resources.r%d}", i)
	}
	return components
}

func TestReorderingChangesNothing(t *testing.T) {
	bound, tried := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		components := drawComponents(t)
		outcome := func() string {
			inline := object{}
			f := files{"u": "components: " + write(t, bag{"a", "b", "c"})}
			for _, name := range slices.Sorted(maps.Keys(components)) {
				if rapid.Bool().Draw(t, "own file") {
					f[name] = write(t, components[name])
				} else {
					inline[name] = components[name]
				}
			}
			f["platform.yaml"] = write(t, object{"stages": bag{"dev", "prod"}, "components": inline, "providers": object{"cloud": object{}, "kube": object{}}})
			p, problems := f.check()
			if tried++; p == nil {
				// A component's wait can close a cycle.
				if slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.Code != "cycle" }) {
					t.Fatal(problems)
				}
				return "a cycle"
			}
			if _, ok := p.Graph.Sort(); !ok {
				t.Fatalf("a Program has the cycle %v", p.Graph.Cycles())
			}
			bound++
			definitions := map[string]string{}
			for _, c := range p.Components {
				definitions[c.Name] = c.Definition
			}
			for address, r := range p.Resources {
				definitions[address.String()] = r.Definition
			}
			return fmt.Sprint(p.Digest(), edges(p), definitions)
		}
		if a, b := outcome(), outcome(); a != b {
			t.Fatalf("%s\ndiffers from\n%s", a, b)
		}
	})
	equal(t, "most cases are sound", bound > tried/4, true)
}
