package state

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"golang.org/x/sync/errgroup"
)

// populate journals the creation of n resources with 500 bytes of input, 16 at a time, and commits.
func populate(b *testing.B, s *Store, n int) {
	j, err := s.Begin(b.Context(), prod, deployment())
	must(b, err)
	properties := map[string]any{"text": strings.Repeat("x", 500)}
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error {
			name := fmt.Sprint("r", i)
			start, end := creating(i, name), created(i, name)
			start.Operation.Resource.Inputs, end.State.Inputs, end.State.Outputs = properties, properties, properties
			return errors.Join(j.Append(b.Context(), start), j.Append(b.Context(), end))
		})
	}
	must(b, group.Wait())
	must(b, commit(j))
}

func BenchmarkUpdate(b *testing.B) {
	for _, c := range []struct {
		store string
		url   func(testing.TB) string
		n     int
	}{{"files", tempURL, 10}, {"files", tempURL, 1000}, {"files", tempURL, 10_000}, {"s3", s3URL, 1000}, {"postgres", postgresURL, 1000}} {
		b.Run(fmt.Sprintf("%s/%d", c.store, c.n), func(b *testing.B) {
			s := open(b, c.url(b))
			// A new server is slow to take its first write.
			populate(b, s, 1)
			b.ReportAllocs()
			for b.Loop() {
				populate(b, s, c.n)
			}
		})
	}
}

func BenchmarkCheckpointOf10000(b *testing.B) {
	s := open(b, tempURL(b))
	populate(b, s, 10_000)
	var d *apitype.TypedDeployment
	read := func(b *testing.B) {
		var err error
		d, err = s.Read(b.Context(), prod)
		must(b, err)
	}
	read(b)
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			read(b)
		}
	})
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			must(b, s.Write(b.Context(), prod, *d))
		}
	})
}
