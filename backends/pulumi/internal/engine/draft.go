package engine

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/platc/platc/backends/pulumi/internal/keys"
)

// With a key service, each stack has a random key, which is stored with it. A plan writes nothing, so for a new stack
// it makes a draft in memory. If this process goes on to write the stack, the draft becomes its key.

// draftedNeed is currentNeed, and makes the draft where there is to be one.
func (s *stack) draftedNeed(ctx context.Context) (keys.Need, error) {
	need, err := s.currentNeed(ctx)
	if err != nil || need.Stored != nil || !need.Wraps() {
		return need, err
	}
	manager, err := s.engine.ring.Manager(ctx, need)
	if err != nil {
		return need, err
	}
	s.draft.CompareAndSwap(nil, &apitype.SecretsProvidersV1{Type: manager.Type(), State: manager.State()})
	return s.need(s.draft.Load()), nil
}

func (s *stack) DraftKey(ctx context.Context) (isDraft bool, wrapped []byte, err error) {
	inService, err := s.inService(ctx)
	if inService {
		_, isDraft, err = s.taggedKey(ctx)
	}
	if !s.need(nil).Wraps() {
		return isDraft, nil, err
	}
	need, err := s.draftedNeed(ctx)
	if isDraft = need.Wraps() && s.sealing.Load() == nil; !isDraft || err != nil {
		return isDraft, nil, err
	}
	wrapped, err = keys.Wrapped(need.Stored)
	return true, wrapped, err
}

// DigestKeyOf takes only the key from a saved plan. The service is the platform's, and the stack never gets that key.
func (s *stack) DigestKeyOf(ctx context.Context, wrapped []byte) ([]byte, error) {
	return s.digestKey(ctx, s.need(keys.Envelope(s.at.SecretsProvider, wrapped)))
}
