package expr

import (
	"fmt"
	"testing"

	"github.com/platc/platc/internal/model/value"
)

var benchmarks = []struct{ name, source string }{
	{"reference", "${components.log-analytics.id}"},
	{"text", "${user}-${stage}.${vars.region}"},
	{"operators", "${stage == 'prod' ? params.n * 2 : 1}"},
	{"loop", "${params.tags.map(k, k + '=' + params.tags[k]).join(',')}"},
}

func benchmarkEval(b *testing.B, source string, scope Scope) {
	template := compiled(b, scalar(source))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := template.Eval(scope); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) { benchmarkEval(b, c.source, newScope()) })
	}
}

// BenchmarkInstance shows that reading one instance costs the same however many there are.
func BenchmarkInstance(b *testing.B) {
	for _, count := range []int{10, 100_000} {
		instances := fields{"x": resource("x", data{"id": "x"})}
		for i := range count {
			instances[fmt.Sprint(i)] = resource(fmt.Sprint(i), data{"id": i})
		}
		scope := newScope()
		scope.names = scope.names.With(value.Path{{Key: "resources"}, {Key: "disks"}}, value.Map(instances))
		b.Run(fmt.Sprint(count), func(b *testing.B) { benchmarkEval(b, "${resources.disks[each.key].id}", scope) })
	}
}

// BenchmarkParse measures expressions that are not in the cache.
func BenchmarkParse(b *testing.B) {
	for _, source := range []string{"resources.r1.id", "resources['r1'].id", "stage == 'prod' ? params.n * 2 : 1"} {
		b.Run(source, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				parse(wording{source: source})
			}
		})
	}
}
