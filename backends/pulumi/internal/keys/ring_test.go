package keys

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/pkg/v3/secrets/cloud"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	_ "gocloud.dev/secrets/localsecrets"
	"golang.org/x/sync/errgroup"
)

type salts struct {
	mu     sync.Mutex
	text   string
	writes int
}

func (s *salts) Salt(context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text, nil
}

func (s *salts) SetSalt(_ context.Context, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text, s.writes = text, s.writes+1
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func environment(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1], true
		}
		return "", false
	}
}

// quick gives a ring whose derivations are cheap, and their count.
func quick(root string, env ...string) (*Ring, *atomic.Int64) {
	r, count := New(root, environment(env...)), new(atomic.Int64)
	r.stretch = func(phrase string, salt []byte) []byte {
		count.Add(1)
		key := sha256.Sum256(append([]byte(phrase), salt...))
		return key[:]
	}
	return r, count
}

// created gives need as it is once its stack has been written.
func created(t *testing.T, r *Ring, need Need) (Need, secrets.Manager) {
	t.Helper()
	need.Create = true
	m, err := r.Manager(t.Context(), need)
	must(t, err)
	need.Stored = &apitype.SecretsProvidersV1{Type: m.Type(), State: m.State()}
	return need, m
}

func wantSameKey(t *testing.T, a, b secrets.Manager) {
	t.Helper()
	ciphertext, err := a.Encrypter().EncryptValue(t.Context(), "hello")
	must(t, err)
	if text, err := b.Decrypter().DecryptValue(t.Context(), ciphertext); err != nil || text != "hello" {
		t.Errorf("decrypted %q, %v", text, err)
	}
}

func keeperURL(fill byte) string {
	return "base64key://" + base64.URLEncoding.EncodeToString(bytes.Repeat([]byte{fill}, 32))
}

func TestPulumiOpensTheGeneratedKeyAndTheReverse(t *testing.T) {
	r := New(t.TempDir(), environment())
	need, ours := created(t, r, Need{Local: true})
	env, err := r.Env(need)
	must(t, err)
	if !slices.Equal(env, []string{passphraseFileVar + "=" + r.keyFile()}) {
		t.Fatalf("env: %v", env)
	}
	t.Setenv(passphraseVar, "")
	must(t, os.Unsetenv(passphraseVar))
	t.Setenv(passphraseFileVar, r.keyFile())
	theirs, err := passphrase.NewPromptingPassphraseSecretsManagerFromState(ours.State())
	must(t, err)
	wantSameKey(t, ours, theirs)

	_, theirs, err = passphrase.NewPassphraseSecretsManager("open sesame")
	must(t, err)
	ours, err = New(t.TempDir(), environment(passphraseVar, "open sesame")).Manager(t.Context(),
		Need{Provider: "passphrase", Stored: &apitype.SecretsProvidersV1{Type: theirs.Type(), State: theirs.State()}})
	must(t, err)
	wantSameKey(t, theirs, ours)
}

func TestFiftyStacksTakeOneDerivation(t *testing.T) {
	for provider, secondRun := range map[string]int64{"": 0, "passphrase": 1} {
		root, store := t.TempDir(), &salts{}
		r, count := quick(root, passphraseVar, "p")
		need := Need{Provider: provider, Local: true, Salts: store}
		if _, err := r.Manager(t.Context(), need); err != nil || count.Load() != 0 || store.writes != 0 {
			t.Errorf("%q: a first plan derived %d and wrote %d: %v", provider, count.Load(), store.writes, err)
		}
		stored := make([]*apitype.SecretsProvidersV1, 51)
		run := func(r *Ring, stacks int) {
			var group errgroup.Group
			for i := range stacks {
				group.Go(func() error {
					m, err := r.Manager(t.Context(), Need{Provider: provider, Local: true, Salts: store, Create: true, Stored: stored[i]})
					if err == nil {
						stored[i] = &apitype.SecretsProvidersV1{Type: m.Type(), State: m.State()}
					}
					return err
				})
			}
			must(t, group.Wait())
		}
		run(r, 50)
		again, countAgain := quick(root, passphraseVar, "p")
		run(again, 51)
		if count.Load() != 1 || countAgain.Load() != secondRun || store.writes != 1 {
			t.Errorf("%q: %d derivations, then %d; %d salts written", provider, count.Load(), countAgain.Load(), store.writes)
		}
	}
}

func TestRunsThatStartTogetherAgreeOnOnePrivateKey(t *testing.T) {
	root := t.TempDir()
	digests := make([]string, 16)
	var group errgroup.Group
	for i := range digests {
		group.Go(func() error {
			key, err := New(root, environment()).DigestKey(t.Context(), Need{Local: true}, "acme")
			digests[i] = string(key)
			return err
		})
	}
	must(t, group.Wait())
	if len(slices.Compact(digests)) != 1 {
		t.Error("several keys were used")
	}
	entries, err := os.ReadDir(filepath.Join(root, ".platc"))
	if err != nil || len(entries) != 2 || entries[0].Name() != ".gitignore" {
		t.Fatalf("found %v, %v", entries, err)
	}
	if info, err := entries[1].Info(); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key is %v, %v", info, err)
	}
}

func TestALostKeyIsNeverReplaced(t *testing.T) {
	first, _ := quick(t.TempDir())
	stored, _ := created(t, first, Need{Local: true, Salts: &salts{}})
	sibling := Need{Local: true, Salts: stored.Salts, Create: true}
	second, _ := quick(t.TempDir())
	for _, need := range []Need{stored, sibling} {
		_, managing := second.Manager(t.Context(), need)
		_, digesting := second.DigestKey(t.Context(), need, "acme")
		_, exporting := second.Env(need)
		for _, err := range []error{managing, digesting, exporting} {
			if err == nil || !strings.Contains(err.Error(), "key is missing") {
				t.Errorf("got %v", err)
			}
		}
	}
	if _, err := os.Stat(second.dir); err == nil {
		t.Error("something was written")
	}
}

func TestTheCacheOnDiskIsNotTrusted(t *testing.T) {
	root := t.TempDir()
	r, _ := quick(root)
	need, first := created(t, r, Need{Local: true})
	cached, err := filepath.Glob(filepath.Join(r.dir, "derived", "*"))
	must(t, err)
	must(t, os.WriteFile(cached[0], make([]byte, 64), 0o600))
	for _, want := range []int64{1, 0} {
		r, count := quick(root)
		_, m := created(t, r, need)
		wantSameKey(t, first, m)
		if count.Load() != want {
			t.Errorf("%d derivations, want %d", count.Load(), want)
		}
	}
	must(t, os.WriteFile(r.keyFile(), []byte("another"), 0o600))
	if _, err := r.Manager(t.Context(), need); !errors.Is(err, passphrase.ErrIncorrectPassphrase) {
		t.Errorf("with another key: %v", err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	right, _ := quick(t.TempDir(), passphraseVar, "right")
	phrased, _ := created(t, right, Need{Provider: "passphrase"})
	sealed, _ := created(t, right, Need{Provider: keeperURL(1)})
	garbled := &apitype.SecretsProvidersV1{Type: "passphrase", State: []byte(`{"salt":"v1:!"}`)}
	for _, c := range []struct {
		need   Need
		env    []string
		config bool
		says   string
	}{
		{Need{}, nil, true, "remote state"},
		{Need{Stored: phrased.Stored}, nil, true, "remote state"},
		{Need{Provider: "vault://ops:hunter2@x"}, nil, true, "awskms://"},
		{Need{Provider: "passphrase"}, nil, false, "set PULUMI_CONFIG_PASSPHRASE"},
		{phrased, []string{passphraseVar, "hunter2"}, false, "incorrect passphrase"},
		{phrased, []string{passphraseFileVar, filepath.Join(t.TempDir(), "absent")}, false, "absent"},
		{Need{Provider: "passphrase", Stored: garbled}, []string{passphraseVar, "right"}, false, "damaged"},
		{Need{Provider: "awskms://alias/x?token=hunter2", Stored: phrased.Stored}, nil, true, "change-secrets-provider"},
		{Need{Provider: "passphrase", Stored: sealed.Stored}, nil, true, "change-secrets-provider"},
		{Need{Provider: keeperURL(2), Stored: sealed.Stored}, nil, true, "change-secrets-provider"},
	} {
		root := t.TempDir()
		r, _ := quick(root, c.env...)
		_, managing := r.Manager(t.Context(), c.need)
		_, digesting := r.DigestKey(t.Context(), c.need, "acme")
		for _, err := range []error{managing, digesting} {
			if err == nil || errors.Is(err, ErrConfig) != c.config || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q", err, c.says)
			}
		}
		if _, err := os.Stat(r.dir); err == nil {
			t.Errorf("%s: something was written", c.says)
		}
	}
}

func TestADigestKeyDependsOnCredentialsAndLabelAlone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "phrase")
	must(t, os.WriteFile(file, []byte("p\n"), 0o600))
	digest := func(r *Ring, need Need, label string) string {
		key, err := r.DigestKey(t.Context(), need, label)
		must(t, err)
		return string(key)
	}
	here, count := quick(t.TempDir(), passphraseVar, "p")
	there, _ := quick(t.TempDir(), passphraseFileVar, file)
	stranger, _ := quick(t.TempDir(), passphraseVar, "q")
	need := Need{Provider: "passphrase"}
	before := digest(here, need, "acme")
	if digest(here, need, "acme") != before || count.Load() != 1 {
		t.Errorf("%d derivations, want one", count.Load())
	}
	after, _ := created(t, here, need)
	if digest(there, after, "acme") != before || digest(stranger, need, "acme") == before || digest(here, need, "other") == before {
		t.Error("the passphrase's digest keys are wrong")
	}

	need = Need{Local: true}
	before = digest(here, need, "acme")
	after, _ = created(t, here, need)
	if digest(here, after, "acme") != before || digest(there, need, "acme") == before {
		t.Error("the generated key's digest keys are wrong")
	}

	need = Need{Provider: keeperURL(1)}
	if _, err := here.DigestKey(t.Context(), need, "acme"); !errors.Is(err, ErrNoKey) {
		t.Errorf("before the stack exists: %v", err)
	}
	after, _ = created(t, here, need)
	other, _ := created(t, here, need)
	if key := digest(here, after, "acme"); digest(there, after, "acme") != key || digest(here, other, "acme") == key {
		t.Error("the data key's digest keys are wrong")
	}
}

func TestPulumiOpensAKeyServicesEnvelope(t *testing.T) {
	r, _ := quick(t.TempDir())
	need, first := created(t, r, Need{Provider: keeperURL(1)})
	_, again := created(t, r, need)
	theirs, err := cloud.NewCloudSecretsManagerFromState(first.State())
	must(t, err)
	wantSameKey(t, first, theirs)
	wantSameKey(t, theirs, again)
}

func TestAnInheritedPassphraseDoesNotHideTheGeneratedKey(t *testing.T) {
	r, _ := quick(t.TempDir(), passphraseVar, "unrelated")
	env, err := r.Env(Need{Local: true})
	must(t, err)
	if key, err := r.readKey(); err != nil || !slices.Equal(env, []string{passphraseVar + "=" + key}) {
		t.Errorf("got %v, %v", env, err)
	}
}

func BenchmarkDerivation(b *testing.B) {
	for b.Loop() {
		stretch("passphrase", make([]byte, saltBytes))
	}
}
