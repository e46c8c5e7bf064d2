package engine

import (
	"context"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/pkg/v3/secrets/b64"

	"github.com/platc/platc/backends/pulumi/internal/state"
)

// Mocked makes an engine that starts no plugin, and gets each provider from mock. Its one stack is kept in memory.
func Mocked(root string, at Location, mock func(pkg string) plugin.Provider) (*Engine, Stack) {
	e, store := New(Options{Root: root}), state.Memory()
	e.mock = mock
	return e, inMemory{&stack{engine: e, at: at, storage: store, store: store, key: b64.NewBase64SecretsManager()}}
}

// inMemory is a stack that is never stored, and so needs no key that protects it.
type inMemory struct{ *stack }

func (s inMemory) Load(ctx context.Context) (*deploy.Snapshot, error) {
	stored, err := s.read(ctx)
	if err != nil || stored == nil {
		return emptyUnless(err)
	}
	return deserialize(ctx, *stored, s.key)
}

func (s inMemory) Inspect(ctx context.Context) (*deploy.Snapshot, error) { return s.Load(ctx) }

func (inMemory) DigestKey(context.Context) ([]byte, error) { return []byte("in memory"), nil }

func (inMemory) DraftKey(context.Context) (bool, []byte, error) { return false, nil, nil }
