package compiler_test

import (
	"fmt"
	"strings"
	"testing"
)

// fleet has three stages for each user, and resources in chains of ten.
func fleet(users, resources int) files {
	var component strings.Builder
	component.WriteString("params: {size: {type: integer, minimum: 1}}\nlocals: {name: '${user}-${stage}'}\nresources:\n")
	for i := range resources {
		previous := "${vars.region}"
		if i%10 > 0 {
			previous = fmt.Sprintf("${resources.r%d.id}", i-1)
		}
		fmt.Fprintf(&component, "  r%d: {type: cloud:sql:Db, properties: {name: '${locals.name}', size: '${params.size}', tags: {after: '%s'}}}\n", i, previous)
	}
	f := files{
		"platform.yaml": "stages: [dev, test, prod]\nvars: {region: eu}\npatches: [{match: {type: 'cloud:*'}, set: {tags.user: '${user}'}}]",
		"a":             component.String(), "u": "components: [a: {size: 1}]",
	}
	for i := 1; i < users; i++ {
		f[fmt.Sprintf("users/user%d.yaml", i)] = fmt.Sprintf("components: [a: {size: %d}]", i)
	}
	return f
}

func BenchmarkCompileAndBind(b *testing.B) {
	for _, size := range []struct{ users, resources int }{{100, 100}, {1000, 100}, {1, 1000}, {1, 10_000}} {
		b.Run(fmt.Sprintf("%d stacks of %d", 3*size.users, size.resources), func(b *testing.B) {
			f := fleet(size.users, size.resources)
			host := f.host()
			b.ReportAllocs()
			for b.Loop() {
				catalog := f.catalog(b, host)
				for _, stack := range catalog.Stacks() {
					if p, problems := catalog.Bind(stack); p == nil {
						b.Fatal(problems)
					}
				}
			}
		})
	}
}

// BenchmarkBindIncludes gives the time for each resource of the flattened stack, which should not grow with their number.
func BenchmarkBindIncludes(b *testing.B) {
	for _, size := range []struct{ levels, width int }{{2, 10}, {3, 10}, {4, 10}, {7, 2}, {10, 2}, {13, 2}} {
		b.Run(fmt.Sprintf("%d levels of %d", size.levels, size.width), func(b *testing.B) {
			f := doubling(size.levels, size.width)
			catalog, resources := f.catalog(b, f.host()), 0
			for b.Loop() {
				p, problems := catalog.Bind(dev)
				if p == nil {
					b.Fatal(problems)
				}
				resources += len(p.Resources)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(resources), "ns/resource")
		})
	}
	b.Run("refusing 60 levels of 2", func(b *testing.B) {
		f := doubling(60, 2)
		for b.Loop() {
			if p, _ := f.check(); p != nil {
				b.Fatal("it was bound")
			}
		}
	})
}
