package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	backendsecrets "github.com/pulumi/pulumi/pkg/v3/backend/secrets"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	pkgstack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/pkg/v3/secrets"
	servicesecrets "github.com/pulumi/pulumi/pkg/v3/secrets/service"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/platc/platc/backends/pulumi/internal/keys"
	"github.com/platc/platc/backends/pulumi/internal/state"
	"github.com/platc/platc/internal/audit"
)

// storage keeps deployments, with their secrets encrypted: a self-managed store, or Pulumi Cloud.
type storage interface {
	Read(context.Context, state.Ref) (*apitype.TypedDeployment, error)
	Write(context.Context, state.Ref, apitype.TypedDeployment) error
	Journaled(context.Context, state.Ref) (bool, error)
	Owners(context.Context, state.Ref) ([]state.Owner, error)
	Unlock(context.Context, state.Ref) error
}

type stack struct {
	engine  *Engine
	at      Location
	storage storage
	// store is the storage if that is self-managed, and else nil.
	store *state.Store

	// sealing is what the state last said of its secrets. It saves reading a large state only to learn that.
	sealing atomic.Pointer[apitype.SecretsProvidersV1]
	// draft is the sealing that a stack without one will get, if a digest has needed it before. See draft.go.
	draft  atomic.Pointer[apitype.SecretsProvidersV1]
	tagged taggedKey
	locked atomic.Bool
	// rehearsal is set for what Rehearsal gives.
	rehearsal bool
	// key is set for a stack that is inMemory.
	key secrets.Manager
}

func (s *stack) Embedded() bool { return s.rehearsal || s.store != nil && !s.engine.viaCLI }

func (s *stack) Rehearsal() Stack {
	return &stack{engine: s.engine, at: s.at, storage: s.storage, store: s.store, rehearsal: true}
}

func (s *stack) Backup(ctx context.Context) (string, error) {
	if s.store == nil {
		return "the stack's history in Pulumi Cloud", nil
	}
	return s.store.Backup(ctx, s.at.ref())
}

func (s *stack) Shelf() audit.Shelf {
	if s.store == nil {
		return nil
	}
	return s.store.Shelf(s.at.ref())
}

func (s *stack) read(ctx context.Context) (*apitype.TypedDeployment, error) {
	stored, err := s.storage.Read(ctx, s.at.ref())
	if err != nil {
		return nil, err
	}
	if stored == nil {
		s.sealing.Store(nil)
	} else {
		s.sealing.Store(stored.Deployment.SecretsProviders)
	}
	return stored, nil
}

func (s *stack) Inspect(ctx context.Context) (*deploy.Snapshot, error) {
	stored, err := s.read(ctx)
	if err != nil || stored == nil {
		return emptyUnless(err)
	}
	if err := s.checkURNs(*stored); err != nil {
		return nil, err
	}
	snapshot, err := pkgstack.DeserializeDeploymentV3(ctx, *stored.Deployment, backendsecrets.BlindingProvider)
	if err != nil {
		return nil, fmt.Errorf("reading the state of %s: %w", s.at.ref(), err)
	}
	if snapshot.SecretsManager != nil {
		snapshot.SecretsManager = blinded{snapshot.SecretsManager}
	}
	return snapshot, nil
}

// checkURNs is no part of read, so that Pulumi's own commands can still mend the state.
func (s *stack) checkURNs(stored apitype.TypedDeployment) error {
	if err := state.CheckURNs(stored.Deployment); err != nil {
		return fmt.Errorf("%w: in the state of %s, %w. Nothing was changed\n  help: restore it from a backup, or mend what "+
			"`platc pulumi STACK -- stack export` prints and give that to `stack import`", state.ErrDamaged, s.at.ref(), err)
	}
	return nil
}

// blinded marks a snapshot whose secrets are placeholders, which must never be run or stored.
type blinded struct{ secrets.Manager }

func (s *stack) Load(ctx context.Context) (*deploy.Snapshot, error) {
	stored, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		if s.locked.Load() {
			// An apply is likely to follow, so its key is derived beside the preview.
			s.engine.inBackground(func() { s.engine.ring.Prepare(ctx, s.need(nil)) })
		}
		// A plan for a stack that could never be stored is not worth a review.
		return emptyUnless(s.need(nil).Check())
	}
	return s.decrypt(ctx, *stored)
}

func emptyUnless(err error) (*deploy.Snapshot, error) {
	if err != nil {
		return nil, err
	}
	return copySnapshot(nil), nil
}

func (s *stack) decrypt(ctx context.Context, stored apitype.TypedDeployment) (*deploy.Snapshot, error) {
	if err := s.checkURNs(stored); err != nil {
		return nil, err
	}
	var manager secrets.Manager
	if sealing := stored.Deployment.SecretsProviders; sealing != nil {
		var err error
		if manager, err = s.engine.ring.Manager(ctx, s.need(sealing)); err != nil {
			return nil, err
		}
	}
	return deserialize(ctx, stored, manager)
}

func (s *stack) Save(ctx context.Context, snapshot *deploy.Snapshot) error {
	if snapshot == nil {
		return errors.New("there is no state to save")
	}
	snapshot, err := soundCopy(snapshot)
	if err == nil {
		err = s.keepTaggedKey(ctx)
	}
	if err != nil {
		return err
	}
	return s.write(ctx, snapshot)
}

// write takes a snapshot of the engine's own, as seal does.
func (s *stack) write(ctx context.Context, snapshot *deploy.Snapshot) error {
	for _, res := range snapshot.Resources {
		conceal(res)
	}
	sealed, err := s.seal(ctx, snapshot)
	if err != nil {
		return err
	}
	return s.storage.Write(ctx, s.at.ref(), sealed)
}

// seal gives the snapshot the stack's key, whichever it came with, and encrypts it.
func (s *stack) seal(ctx context.Context, snapshot *deploy.Snapshot) (sealed apitype.TypedDeployment, err error) {
	if snapshot.SecretsManager, err = s.manager(ctx); err != nil {
		return sealed, err
	}
	return serialize(ctx, snapshot)
}

// manager gives the key with which the stack is to be written. Pulumi Cloud's own key only comes with the stack.
func (s *stack) manager(ctx context.Context) (secrets.Manager, error) {
	if s.key != nil {
		return s.key, nil
	}
	for created := false; ; created = true {
		need, err := s.currentNeed(ctx)
		if err != nil {
			return nil, err
		}
		need.Create = true
		if manager, err := s.engine.ring.Manager(ctx, need); created || !errors.Is(err, keys.ErrNoKey) {
			return manager, err
		}
		if err := s.createInService(ctx); err != nil {
			return nil, err
		}
	}
}

func (s *stack) DigestKey(ctx context.Context) ([]byte, error) {
	need, err := s.draftedNeed(ctx)
	if err != nil {
		return nil, err
	}
	if need.InService() {
		key, _, err := s.taggedKey(ctx)
		return key, err
	}
	return s.digestKey(ctx, need)
}

func (s *stack) digestKey(ctx context.Context, need keys.Need) ([]byte, error) {
	return s.engine.ring.DigestKey(ctx, need, "plan of "+s.at.Platform)
}

// currentNeed names the key that the stack has, or else its draft.
func (s *stack) currentNeed(ctx context.Context) (keys.Need, error) {
	if s.sealing.Load() == nil {
		if _, err := s.read(ctx); err != nil {
			return keys.Need{}, err
		}
	}
	return s.need(cmp.Or(s.sealing.Load(), s.draft.Load())), nil
}

func (s *stack) need(sealing *apitype.SecretsProvidersV1) keys.Need {
	need := keys.Need{Provider: s.at.SecretsProvider, Local: strings.HasPrefix(s.at.State, "file://"), Stored: sealing}
	if s.store != nil {
		need.Salts = s.store
	} else if sealing == nil && (need.Provider == "" || need.Provider == "default") {
		need.Provider = servicesecrets.Type
	}
	return need
}

// Lock has nothing to take in Pulumi Cloud, which only locks a stack for the length of an update.
func (s *stack) Lock(ctx context.Context, timeout time.Duration, waiting func(state.Owner)) (func() error, error) {
	return s.lock(ctx, state.LockOptions{Timeout: timeout, Waiting: waiting, Engine: s.Embedded()})
}

func (s *stack) lock(ctx context.Context, options state.LockOptions) (release func() error, err error) {
	if s.store == nil {
		return func() error { return nil }, nil
	}
	lock, err := s.store.Lock(ctx, s.at.ref(), options)
	if err != nil {
		return nil, err
	}
	s.locked.Store(true)
	s.sealing.Store(nil) // The last owner may have changed it.
	return func() error {
		s.locked.Store(false)
		return lock.Release(ctx)
	}, nil
}

func (s *stack) Owners(ctx context.Context) ([]state.Owner, error) {
	return s.storage.Owners(ctx, s.at.ref())
}

func (s *stack) Unlock(ctx context.Context) error { return s.storage.Unlock(ctx, s.at.ref()) }

func (s *stack) Journaled(ctx context.Context) (bool, error) {
	return s.storage.Journaled(ctx, s.at.ref())
}

func serialize(ctx context.Context, snapshot *deploy.Snapshot) (apitype.TypedDeployment, error) {
	deployment, version, features, err := pkgstack.SerializeDeploymentWithMetadata(ctx, snapshot, false)
	if err != nil {
		return apitype.TypedDeployment{}, fmt.Errorf("encoding the state: %w", err)
	}
	return apitype.TypedDeployment{Deployment: deployment, Version: version, Features: features}, nil
}

func deserialize(ctx context.Context, stored apitype.TypedDeployment, manager secrets.Manager) (*deploy.Snapshot, error) {
	snapshot, err := pkgstack.DeserializeDeploymentV3(ctx, *stored.Deployment, knownKey{manager})
	if err != nil {
		return nil, fmt.Errorf("decoding the state: %w", err)
	}
	return snapshot, nil
}

// knownKey is a provider of secrets managers for a state whose manager is at hand.
type knownKey struct{ manager secrets.Manager }

func (k knownKey) OfType(context.Context, string, json.RawMessage) (secrets.Manager, error) {
	return k.manager, nil
}
