package keys

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
)

const restoreKey = "Copy .platc/key from the checkout that made the stack, or, if it was made with a passphrase, set `secretsProvider: passphrase`"

func (r *Ring) keyFile() string { return filepath.Join(r.dir, "key") }

// generatedKey reads the generated key, and makes it only if no stored stack can need an earlier one.
func (r *Ring) generatedKey(ctx context.Context, need Need) (string, error) {
	key, err := r.readKey()
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if need.Stored != nil {
		return "", fmt.Errorf("%s is missing, and a new key would not open this stack's secrets. %s", r.keyFile(), restoreKey)
	}
	_, mark, err := need.storeSalt(ctx)
	if err != nil {
		return "", err
	}
	if mark != generatedMark {
		if err := r.generateKey(); err != nil {
			return "", fmt.Errorf("making %s: %w", r.keyFile(), err)
		}
	}
	// Even with the mark, another run may have made the key since the first look.
	if key, err = r.readKey(); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is missing, and other stacks in this state were made with it. Copy it from the checkout that made them. "+
			"If they are gone for good, remove .pulumi/platc/salt from the state's folder to start with a new key", r.keyFile())
	}
	return key, err
}

func (r *Ring) readKey() (string, error) {
	text, err := os.ReadFile(r.keyFile())
	key := strings.TrimSpace(string(text))
	if err == nil && key == "" {
		err = fmt.Errorf("%s is empty: restore it from a copy, or remove it if no stack uses it", r.keyFile())
	}
	return key, err
}

func (r *Ring) generateKey() error {
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return err
	}
	if err := publish(filepath.Join(r.dir, ".gitignore"), []byte("*\n"), 0o644); err != nil {
		return err
	}
	if err := publish(r.keyFile(), []byte(rand.Text()+rand.Text()+"\n"), 0o600); err != nil {
		return err
	}
	// The key must not be lost in a power cut that the state survives. Not every system can sync a folder.
	for _, name := range []string{r.dir, filepath.Dir(r.dir)} {
		if dir, err := os.Open(name); err == nil {
			_, _ = dir.Sync(), dir.Close()
		}
	}
	return nil
}

// publish makes a file unless it exists. Of several at once the first wins, and nobody sees a part of it.
func publish(name string, data []byte, mode fs.FileMode) error {
	draft := name + "." + rand.Text()
	defer func() { _ = os.Remove(draft) }()
	if err := create(draft, data, mode); err != nil {
		return err
	}
	err := os.Link(draft, name)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		// Without hard links the first still wins, though a reader may briefly find the file empty.
		err = create(name, data, mode)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func create(name string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// deriveOnDisk keeps the derived key beside the generated one, where it gives nothing more away.
// A seal binds it to the passphrase and the salt. The cache is only for speed, so its failures are ignored.
func (r *Ring) deriveOnDisk(phrase string, salt []byte) []byte {
	name := filepath.Join(r.dir, "derived", hex.EncodeToString(mac([]byte(phrase), "platc cache name", string(salt))[:16]))
	seal := func(key []byte) []byte { return mac([]byte(phrase), "platc cache seal", string(salt), string(key)) }
	const size = config.SymmetricCrypterKeyBytes
	if cached, err := os.ReadFile(name); err == nil {
		if len(cached) > size && hmac.Equal(cached[size:], seal(cached[:size])) {
			return cached[:size]
		}
		_ = os.Remove(name)
	}
	key := r.stretch(phrase, salt)
	if os.MkdirAll(filepath.Dir(name), 0o700) == nil {
		_ = publish(name, slices.Concat(key, seal(key)), 0o600)
	}
	return key
}
