package engine

import (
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
	locked  atomic.Bool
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
	snapshot, err := pkgstack.DeserializeDeploymentV3(ctx, *stored.Deployment, backendsecrets.BlindingProvider)
	if err != nil {
		return nil, fmt.Errorf("reading the state of %s: %w", s.at.ref(), err)
	}
	if snapshot.SecretsManager != nil {
		snapshot.SecretsManager = blinded{snapshot.SecretsManager}
	}
	return snapshot, nil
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

// manager gives the key with which the stack is to be written.
func (s *stack) manager(ctx context.Context) (secrets.Manager, error) {
	if s.key != nil {
		return s.key, nil
	}
	return withKey(ctx, s, s.createInService, func(need keys.Need) (secrets.Manager, error) {
		need.Create = true
		return s.engine.ring.Manager(ctx, need)
	})
}

func (s *stack) DigestKey(ctx context.Context) ([]byte, error) {
	key, err := withKey(ctx, s, s.create, func(need keys.Need) ([]byte, error) {
		return s.engine.ring.DigestKey(ctx, need, "plan of "+s.at.Platform)
	})
	if errors.Is(err, errors.ErrUnsupported) {
		return s.taggedKey(ctx)
	}
	return key, err
}

// withKey asks for something of the stack's key, and creates the stack where the key only comes with it.
func withKey[T any](ctx context.Context, s *stack, create func(context.Context) error, ask func(keys.Need) (T, error)) (answer T, err error) {
	for created := false; ; created = true {
		if s.sealing.Load() == nil {
			if _, err := s.read(ctx); err != nil {
				return answer, err
			}
		}
		if answer, err = ask(s.need(s.sealing.Load())); created || !errors.Is(err, keys.ErrNoKey) {
			return answer, err
		}
		if err := create(ctx); err != nil {
			return answer, err
		}
	}
}

// create gives the stack a key, and makes it empty if it is not there. A plan may do so, and holds no lock.
func (s *stack) create(ctx context.Context) (err error) {
	if !s.locked.Load() {
		const anotherPlansCreation = 10 * time.Second
		release, lockErr := s.Lock(ctx, anotherPlansCreation, nil)
		if lockErr != nil {
			return lockErr
		}
		defer func() { err = errors.Join(err, release()) }()
	}
	snapshot, err := s.Load(ctx)
	if err != nil || snapshot.SecretsManager != nil {
		return err
	}
	return s.write(ctx, snapshot)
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
