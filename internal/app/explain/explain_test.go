package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/explain"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/spec"
)

// bind makes a stack of components a and b.
func bind(t testing.TB, components string) *compiler.Program {
	t.Helper()
	text := "name: p\nstages: [dev]\nusers: {u: {components: [a, b]}}\nx-r: &r {type: platc:Random}\ncomponents:\n" + components
	platform, problems := spec.Load(spec.Source{FS: fstest.MapFS{"platform.yaml": {Data: []byte(text)}}})
	catalog, more := compiler.Compile(platform, compiler.Host{CheckOnly: true})
	program, rest := catalog.Bind(addr.Stack{User: "u", Stage: "dev"})
	if program == nil {
		t.Fatal(slices.Concat(problems, more, rest))
	}
	return program
}

func edges(g *plan.Graph) []string {
	var all []string
	for _, e := range g.Edges {
		all = append(all, e.From+" > "+e.To+": "+e.Reason)
	}
	slices.Sort(all)
	return all
}

func TestEdges(t *testing.T) {
	for name, c := range map[string]struct {
		components        string
		picture, teardown []string
	}{
		"values are bridged, and keep a reason other than reference": {`
  a:
    locals: {l: "${resources.x.result}"}
    resources: {x: *r, y: *r}
    outputs: {o: {value: "${locals.l}", dependsOn: y}}
  b:
    resources: {z: {<<: *r, properties: {triggers: "${components.a.o}"}}}`,
			[]string{"a.x > b.z: reference", "a.y > b.z: dependsOn"},
			[]string{"b.z > a.x: reference", "b.z > a.y: dependsOn"},
		},
		"what does not exist passes its dependencies on, but not its wait": {`
  a:
    resources: {x: *r, gone: {<<: *r, when: false, dependsOn: x, wait: {beforeDelete: 1s}}, z: {<<: *r, dependsOn: gone}}
  b: {resources: {y: *r}}`,
			[]string{"a.x > a.z: dependsOn"},
			[]string{"a.z > a.x: dependsOn"},
		},
		"only beforeDelete waits in a teardown": {`
  a:
    resources: {x: {<<: *r, wait: {afterCreate: 1s}}, y: {<<: *r, dependsOn: x}}
  b:
    resources: {x: {<<: *r, wait: {beforeDelete: 1s}}}`,
			[]string{"a.x (wait) > a.y: wait", "a.x > a.x (wait): wait", "a.x > a.y: dependsOn", "b.x > b.x (wait): wait"},
			[]string{"a.y > a.x: dependsOn", "b.x (wait) > b.x: wait"},
		},
		"nothing waits for the delete of what is retained": {`
  a:
    resources: {x: {<<: *r, retainOnDelete: true, wait: {beforeDelete: 1s}}, y: {<<: *r, dependsOn: x}}
  b:
    wait: {beforeDelete: 1s}
    resources: {x: {<<: *r, retainOnDelete: true}}`,
			[]string{"a.x (wait) > a.y: wait", "a.x > a.x (wait): wait", "a.x > a.y: dependsOn", "b.x > b: dependsOn"},
			[]string{"a.y > a.x: dependsOn"},
		},
		"a late property orders no delete": {`
  a:
    resources: {x: {<<: *r, late: triggers, properties: {triggers: "${resources.y.result}"}}, y: {<<: *r, dependsOn: x}}
  b: {resources: {y: *r}}`,
			[]string{"a.x > a.x (late): late", "a.x > a.y: dependsOn", "a.y > a.x (late): reference"},
			[]string{"a.y > a.x: dependsOn"},
		},
		"during closes no cycle": {`
  a:
    resources: {x: {<<: *r, during: [{delete: y, set: {length: 1}}]}, y: {<<: *r, dependsOn: x}}
  b: {resources: {y: *r}}`,
			[]string{"a.x > a.y: dependsOn", "a.x > a.y: during"},
			[]string{"a.y > a.x: dependsOn"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := bind(t, c.components)
			if got := edges(explain.Picture(p)); !slices.Equal(got, c.picture) {
				t.Errorf("picture %q, want %q", got, c.picture)
			}
			if got := edges(explain.Teardown(p)); !slices.Equal(got, c.teardown) {
				t.Errorf("teardown %q, want %q", got, c.teardown)
			}
		})
	}
}

// dense has n resources, and each of one half follows all of the other: through a value, and as a component.
func dense(n int) string {
	var first, second, all strings.Builder
	for i := range n / 2 {
		fmt.Fprintf(&first, "      r%d: *r\n", i)
		fmt.Fprintf(&all, "        - ${resources.r%d.result}\n", i)
		fmt.Fprintf(&second, "      r%d: {<<: *r, properties: {triggers: '${size(components.a.all)}'}}\n", i)
	}
	return fmt.Sprintf("  a:\n    resources:\n%s    outputs:\n      all:\n%s  b:\n    dependsOn: components.a\n    wait: {beforeDelete: 1s}\n    resources:\n%s", &first, &all, &second)
}

func TestNoAllPairs(t *testing.T) {
	const resources = 400
	p := bind(t, dense(resources))
	for _, g := range []*plan.Graph{explain.Picture(p), explain.Teardown(p)} {
		if len(g.Edges) < resources || len(g.Edges) > 3*resources {
			t.Errorf("%d edges for %d resources", len(g.Edges), resources)
		}
		for _, e := range g.Edges {
			for _, end := range []string{e.From, e.To} {
				if !slices.ContainsFunc(g.Nodes, func(n plan.Node) bool { return n.Address == end }) {
					t.Fatalf("%s is not a node", end)
				}
			}
		}
	}
}

func BenchmarkTeardown(b *testing.B) {
	for _, resources := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(resources), func(b *testing.B) {
			p := bind(b, dense(resources))
			for b.Loop() {
				explain.Teardown(p)
			}
		})
	}
}

func BenchmarkPicture(b *testing.B) {
	for _, resources := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(resources), func(b *testing.B) {
			p := bind(b, dense(resources))
			for b.Loop() {
				explain.Picture(p)
			}
		})
	}
}
