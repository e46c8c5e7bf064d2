package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync"
)

// Pulumi Cloud's own key never leaves that service, so such a stack has a second one for digests: a random key,
// encrypted in a tag. A plan only reads the tag. Where there is none it makes a draft, which the next write stores.
// The service encrypts nothing for a stack that does not exist, so no saved plan can carry this draft.

const keyTag = "platc:digest-key"

type taggedKey struct {
	mu     sync.Mutex
	text   string
	stored bool
}

// inService says whether the stack uses Pulumi Cloud's own encryption. It reads the state only where that may be so.
func (s *stack) inService(ctx context.Context) (bool, error) {
	if !s.need(s.sealing.Load()).InService() {
		return false, nil
	}
	need, err := s.currentNeed(ctx)
	return need.InService(), err
}

// taggedKey gives the key in the tag, or else the draft.
func (s *stack) taggedKey(ctx context.Context) (key []byte, isDraft bool, err error) {
	k := &s.tagged
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.stored && s.sealing.Load() != nil {
		text, err := s.readKeyTag(ctx)
		if err != nil {
			return nil, false, fmt.Errorf("reading the tag %s of %s: %w", keyTag, s.at.ref(), err)
		}
		k.text, k.stored = cmp.Or(text, k.text), text != ""
	}
	k.text = cmp.Or(k.text, rand.Text())
	return []byte(k.text), !k.stored, nil
}

func (s *stack) readKeyTag(ctx context.Context) (string, error) {
	listed, err := s.engine.ask(ctx, s.at, "stack", "tag", "ls", "--json", "--stack", s.at.name())
	if err != nil {
		return "", err
	}
	var tags map[string]string
	if err := json.Unmarshal(listed, &tags); err != nil || tags[keyTag] == "" {
		return "", err
	}
	manager, err := s.manager(ctx)
	if err != nil {
		return "", err
	}
	return manager.Decrypter().DecryptValue(ctx, tags[keyTag])
}

// keepTaggedKey comes before each write. A stack without secrets gets the key too, so that the plan of its first one is covered.
func (s *stack) keepTaggedKey(ctx context.Context) error {
	if inService, err := s.inService(ctx); !inService {
		return err
	}
	manager, err := s.manager(ctx)
	if err != nil {
		return err
	}
	key, isDraft, err := s.taggedKey(ctx)
	if !isDraft {
		return err
	}
	sealed, err := manager.Encrypter().EncryptValue(ctx, string(key))
	if err == nil {
		_, err = s.engine.ask(ctx, s.at, "stack", "tag", "set", "--stack", s.at.name(), "--", keyTag, sealed)
	}
	return err
}
