// Package keys finds the key to a stack's secrets, without a prompt, and derives each key once.
package keys

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	login "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/backend"
	"github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// ErrConfig is in errors that an edit of the platform's secretsProvider mends.
var ErrConfig = errors.New("wrong secretsProvider")

// ErrNoKey says that the key is made with the stack, which does not exist yet.
var ErrNoKey = errors.New("the stack has no key yet")

// Need describes the stack whose key is needed.
type Need struct {
	// Provider is the platform's secretsProvider: "" for the generated key, "passphrase", or a URL such as awskms://….
	// A stack in Pulumi Cloud that uses that service's own encryption has "", "default" or "service".
	Provider string
	// Local says that the state is in files.
	Local bool
	// Stored is what the stack's state says of its secrets, or nil for a new stack.
	Stored *apitype.SecretsProvidersV1
	// Salts keeps the salt that the new stacks of a store share. It may be nil.
	Salts interface {
		Salt(ctx context.Context) (string, error)
		SetSalt(ctx context.Context, salt string) error
	}
	// Create says that the stack is about to be written. Without it, nothing is written to Salts.
	Create bool
}

// Ring holds the keys of one platform. It is safe for concurrent use.
type Ring struct {
	dir    string
	getenv func(string) (string, bool)
	// stretch is the slow derivation. Tests count its calls.
	stretch func(phrase string, salt []byte) []byte
	// salt serves stores that have none yet, so a plan and the apply after it need one derivation.
	salt    []byte
	salting sync.Mutex

	phrases  memo[source, string]
	derived  memo[derivation, []byte]
	managers memo[string, secrets.Manager]
	dataKeys memo[string, []byte]
}

// New gives the ring of the platform in the folder root. getenv is as os.LookupEnv.
func New(root string, getenv func(string) (string, bool)) *Ring {
	if absolute, err := filepath.Abs(root); err == nil {
		root = absolute
	}
	r := &Ring{dir: filepath.Join(root, ".platc"), getenv: getenv, stretch: stretch, salt: make([]byte, saltBytes)}
	rand.Read(r.salt)
	return r
}

// Manager gives what encrypts and decrypts the stack's secrets. For a stored stack, it has checked the key.
func (r *Ring) Manager(ctx context.Context, need Need) (secrets.Manager, error) {
	from, err := need.source()
	var m secrets.Manager
	switch {
	case err != nil:
	case from == fromService && need.Stored == nil:
		err = ErrNoKey
	case from == fromService:
		return login.SecretsProvider(login.DefaultLoginManager).OfType(ctx, need.Stored.Type, need.Stored.State)
	case from == fromKMS:
		m, err = r.cloudManager(need)
	default:
		m, err = r.passphraseManager(ctx, from, need)
	}
	if err != nil {
		return nil, err
	}
	// As in Pulumi, a secret that has not changed keeps its ciphertext.
	return stack.NewBatchingCachingSecretsManager(m), nil
}

// Prepare derives the key of a new stack ahead of its first write, which reports whatever goes wrong here.
func (r *Ring) Prepare(ctx context.Context, need Need) {
	if from, err := need.source(); err == nil && (from == fromKeyFile || from == fromPassphrase) {
		if m, err := r.passphraseManager(ctx, from, need); err == nil {
			m.State()
		}
	}
}

// DigestKey gives a secret that is the same wherever the stack's credentials are, and says nothing of them.
// A passphrase costs one derivation for each label, so stacks should share theirs.
//
// The error is ErrNoKey if the key comes with the stack's creation, and wraps errors.ErrUnsupported
// for Pulumi Cloud's own encryption, whose key never leaves that service.
func (r *Ring) DigestKey(ctx context.Context, need Need, label string) ([]byte, error) {
	const purpose = "platc digest"
	from, err := need.source()
	switch {
	case err != nil:
		return nil, err
	case from == fromService:
		return nil, fmt.Errorf("%w: Pulumi Cloud does not hand out a stack's key", errors.ErrUnsupported)
	case from == fromKMS:
		key, err := r.dataKey(ctx, need)
		if err != nil {
			return nil, err
		}
		return mac(key, purpose, label), nil
	}
	phrase, err := r.phrase(ctx, from, need)
	if err != nil {
		return nil, err
	}
	if need.Stored != nil {
		// A wrong passphrase must show as such, not as a plan that has changed.
		if _, err := r.unlock(ctx, from, phrase, need.Stored.State); err != nil {
			return nil, err
		}
	}
	if from == fromKeyFile {
		// The generated key is too long to guess, so it needs no stretching.
		return mac([]byte(phrase), purpose, label), nil
	}
	return mac(r.derive(from, phrase, mac(nil, purpose, label)), purpose), nil
}

// Env gives the variables, as NAME=value, with which a Pulumi CLI opens the stack.
func (r *Ring) Env(need Need) ([]string, error) {
	from, err := need.source()
	if err != nil || from == fromKMS || from == fromService {
		return nil, err
	}
	phrase, err := r.phrase(context.Background(), from, need)
	if err != nil {
		return nil, err
	}
	// To Pulumi an inherited passphrase outranks any file. And the user's file may be a pipe, which is empty by now.
	if _, inherited := r.getenv(passphraseVar); inherited || from == fromPassphrase {
		return []string{passphraseVar + "=" + phrase}, nil
	}
	return []string{passphraseFileVar + "=" + r.keyFile()}, nil
}

// mac is HMAC-SHA256 over parts, each with its length.
func mac(key []byte, parts ...string) []byte {
	h := hmac.New(sha256.New, key)
	for _, part := range parts {
		h.Write(fmt.Appendf(nil, "%d:%s", len(part), part))
	}
	return h.Sum(nil)
}

// A memo computes each value once, while others who want it wait. It does not keep failures.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	call := m.calls[key]
	if call == nil {
		call = sync.OnceValues(func() (V, error) {
			value, err := compute()
			if err != nil {
				m.mu.Lock()
				defer m.mu.Unlock()
				delete(m.calls, key)
			}
			return value, err
		})
		if m.calls == nil {
			m.calls = map[K]func() (V, error){}
		}
		m.calls[key] = call
	}
	m.mu.Unlock()
	return call()
}
