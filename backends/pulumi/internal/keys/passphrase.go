package keys

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"golang.org/x/crypto/pbkdf2"
)

// These are fixed by Pulumi's passphrase provider. Its own code is not used, because it prompts,
// and because its cache answers for a salt whatever the passphrase.
const (
	passphraseVar     = "PULUMI_CONFIG_PASSPHRASE"
	passphraseFileVar = "PULUMI_CONFIG_PASSPHRASE_FILE"
	rounds            = 1_000_000
	checkText         = "pulumi"
)

const saltBytes = 16

// passphraseState is what a stack stores: "v1:", the salt in base64, ":", and checkText encrypted.
type passphraseState struct {
	Salt string `json:"salt"`
}

type derivation struct{ phrase, salt string }

func stretch(phrase string, salt []byte) []byte {
	return pbkdf2.Key([]byte(phrase), salt, rounds, config.SymmetricCrypterKeyBytes, sha256.New)
}

func (r *Ring) derive(from source, phrase string, salt []byte) []byte {
	key, _ := r.derived.get(derivation{phrase, string(salt)}, func() ([]byte, error) {
		if from == fromKeyFile {
			return r.deriveOnDisk(phrase, salt), nil
		}
		return r.stretch(phrase, salt), nil
	})
	return key
}

func (r *Ring) phrase(ctx context.Context, from source, need Need) (string, error) {
	if from == fromKeyFile {
		return r.generatedKey(ctx, need)
	}
	// The file is read once, as it may be a pipe.
	return r.phrases.get(from, func() (string, error) {
		if phrase, ok := r.getenv(passphraseVar); ok {
			return phrase, nil
		}
		file, _ := r.getenv(passphraseFileVar)
		if file == "" {
			return "", fmt.Errorf("the stack's secrets need a passphrase: set %s or %s", passphraseVar, passphraseFileVar)
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("reading the passphrase from %s: %w", passphraseFileVar, err)
		}
		return strings.TrimSpace(string(text)), nil
	})
}

func (r *Ring) passphraseManager(ctx context.Context, from source, need Need) (secrets.Manager, error) {
	phrase, err := r.phrase(ctx, from, need)
	if err != nil {
		return nil, err
	}
	if need.Stored != nil {
		return r.unlock(ctx, from, phrase, need.Stored.State)
	}
	salt, err := r.sharedSalt(ctx, from, phrase, need)
	if err != nil {
		return nil, err
	}
	// The plan of a new stack may never use the key, so it is derived on demand.
	return &manager{sync.OnceValues(func() (config.Crypter, json.RawMessage) {
		crypter := config.NewSymmetricCrypter(r.derive(from, phrase, salt))
		// Neither a symmetric crypter nor the encoding of a string can fail.
		check, _ := crypter.EncryptValue(context.WithoutCancel(ctx), checkText)
		state, _ := json.Marshal(passphraseState{formatSalt(salt) + ":" + check})
		return crypter, state
	})}, nil
}

// unlock checks the passphrase against what a stack stores.
func (r *Ring) unlock(ctx context.Context, from source, phrase string, state json.RawMessage) (secrets.Manager, error) {
	var stored passphraseState
	err := json.Unmarshal(state, &stored)
	salt, check := parseSalt(stored.Salt)
	if err != nil || salt == nil || check == "" {
		return nil, errors.New("the passphrase's salt in the stack's state is damaged: restore the state from a backup")
	}
	crypter := config.NewSymmetricCrypter(r.derive(from, phrase, salt))
	if text, err := crypter.DecryptValue(ctx, check); err == nil && text == checkText {
		return &manager{func() (config.Crypter, json.RawMessage) { return crypter, state }}, nil
	}
	if from == fromKeyFile {
		return nil, fmt.Errorf("%w: %s is not the key that this stack was made with. Nothing was changed. %s",
			passphrase.ErrIncorrectPassphrase, r.keyFile(), restoreKey)
	}
	variable := passphraseFileVar
	if _, ok := r.getenv(passphraseVar); ok {
		variable = passphraseVar
	}
	return nil, fmt.Errorf("%w: %s does not give the one that this stack was made with. Nothing was changed",
		passphrase.ErrIncorrectPassphrase, variable)
}

func formatSalt(salt []byte) string { return "v1:" + base64.StdEncoding.EncodeToString(salt) }

// parseSalt gives the salt, nil if there is none, and what follows it.
func parseSalt(text string) (salt []byte, rest string) {
	text, ok := strings.CutPrefix(text, "v1:")
	encoded, rest, _ := strings.Cut(text, ":")
	salt, err := base64.StdEncoding.DecodeString(encoded)
	if !ok || err != nil || len(salt) == 0 {
		return nil, ""
	}
	return salt, rest
}

// generatedMark follows a store's salt once a stack there uses the generated key.
const generatedMark = "generated"

func (n Need) storeSalt(ctx context.Context) (salt []byte, mark string, err error) {
	if n.Salts == nil {
		return nil, "", nil
	}
	text, err := n.Salts.Salt(ctx)
	salt, mark = parseSalt(text)
	return salt, mark, err
}

// sharedSalt gives the salt for a new stack.
func (r *Ring) sharedSalt(ctx context.Context, from source, phrase string, need Need) ([]byte, error) {
	if need.Create {
		r.salting.Lock()
		defer r.salting.Unlock()
	}
	salt, mark, err := need.storeSalt(ctx)
	if err != nil || salt != nil && (from != fromKeyFile || mark == generatedMark) {
		return salt, err
	}
	if salt == nil && from == fromKeyFile {
		// As random as the key, and the same in every run, so the derivation on disk serves before the first apply too.
		salt = mac([]byte(phrase), "platc salt")[:saltBytes]
	} else if salt == nil {
		salt = r.salt
	}
	if !need.Create || need.Salts == nil {
		return salt, nil
	}
	text := formatSalt(salt)
	if from == fromKeyFile {
		text += ":" + generatedMark
	}
	return salt, need.Salts.SetSalt(ctx, text)
}

// A manager is Pulumi's passphrase provider, given its crypter and its stored state.
type manager struct {
	open func() (config.Crypter, json.RawMessage)
}

func (m *manager) Type() string { return passphrase.Type }

func (m *manager) State() json.RawMessage {
	_, state := m.open()
	return state
}

func (m *manager) Encrypter() config.Encrypter {
	crypter, _ := m.open()
	return crypter
}

func (m *manager) Decrypter() config.Decrypter {
	crypter, _ := m.open()
	return crypter
}
