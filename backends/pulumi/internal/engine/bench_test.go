package engine

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"
)

// chains registers random values over raw gRPC, in chains of ten, with 500 bytes of input each.
func chains(resources int) pulumi.RunFunc {
	padding := strings.Repeat("x", 500)
	return func(ctx *pulumi.Context) error {
		address, err := Monitor(ctx)
		if err != nil {
			return err
		}
		conn, err := dial(address)
		if err != nil {
			return err
		}
		defer conn.Close()
		monitor := pulumirpc.NewResourceMonitorClient(conn)
		root := resource.DefaultRootStackURN(tokens.QName(ctx.Stack()), tokens.PackageName(ctx.Project()))
		chain := func(number int) error {
			var after []string
			for link := range 10 {
				inputs, err := structpb.NewStruct(map[string]any{"length": 8, "triggers": []any{padding}})
				if err != nil {
					return err
				}
				made, err := monitor.RegisterResource(ctx.Context(), &pulumirpc.RegisterResourceRequest{
					Type: "platc:index:Random", Name: fmt.Sprintf("r-%d-%d", number, link), Parent: string(root),
					Custom: true, Object: inputs, Dependencies: after, AcceptSecrets: true,
				})
				if err != nil {
					return err
				}
				after = []string{made.Urn}
			}
			return nil
		}
		errs := make([]error, resources/10)
		var running sync.WaitGroup
		for i := range errs {
			running.Go(func() { errs[i] = chain(i) })
		}
		running.Wait()
		return errors.Join(errs...)
	}
}

func BenchmarkChains(b *testing.B) {
	for _, size := range []int{10, 1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f := newFixture(b, embedded)
			apply := func(b *testing.B, from *deploy.Snapshot, program pulumi.RunFunc) *deploy.Snapshot {
				left, err := f.Update(b.Context(), Run{Snapshot: from, Program: program, Parallel: 16, Finished: func(Step, error) {}})
				check(b, err)
				return left
			}
			full := apply(b, &deploy.Snapshot{}, chains(size))
			if got := len(full.Resources); got != size+2 {
				b.Fatalf("%d resources, want %d, the root and a provider", got, size)
			}
			plan := func(b *testing.B, from *deploy.Snapshot) {
				check(b, f.Preview(b.Context(), Run{Snapshot: from, Program: chains(size), Parallel: 16, Finished: func(Step, error) {}}))
			}
			for _, c := range []struct {
				name string
				run  func(*testing.B)
			}{
				{"preview-create", func(b *testing.B) { plan(b, &deploy.Snapshot{}) }},
				{"preview-same", func(b *testing.B) { plan(b, full) }},
				{"create", func(b *testing.B) { apply(b, &deploy.Snapshot{}, chains(size)) }},
				{"same", func(b *testing.B) { apply(b, full, chains(size)) }},
				{"destroy", func(b *testing.B) { apply(b, full, nil) }},
			} {
				b.Run(c.name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						c.run(b)
					}
					var memory runtime.MemStats
					runtime.ReadMemStats(&memory)
					b.ReportMetric(float64(memory.Sys>>20), "peak-MB")
				})
			}
		})
	}
}
