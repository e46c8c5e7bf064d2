package sealing

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"filippo.io/age"
)

// KeyVariable names the file of private keys.
const KeyVariable = "PLATC_AGE_KEY_FILE"

// KeyError means that a text may be sound, but the key that opens it is not at hand.
type KeyError string

func (e KeyError) Error() string { return string(e) }

// ErrNoKey is the KeyError where no file is named.
const ErrNoKey = KeyError(KeyVariable + " is not set")

// Keyring opens sealed texts. It reads its file once, when it first needs to. It is safe for concurrent use.
type Keyring struct {
	file string
	keys func() ([]age.Identity, error)
}

// taken is the variable's last value.
var taken struct {
	sync.Mutex
	file string
}

// TakeKeyring gives the keys that KeyVariable names, and takes the variable out of the process's environment.
// Pulumi starts plugins with all of that environment, so there is no other way to keep it from every child.
func TakeKeyring() *Keyring {
	taken.Lock()
	defer taken.Unlock()
	if file, set := os.LookupEnv(KeyVariable); set {
		taken.file = file
		_ = os.Unsetenv(KeyVariable)
	}
	file := taken.file
	return &Keyring{file: file, keys: sync.OnceValues(func() ([]age.Identity, error) { return readKeys(file) })}
}

var margins = regexp.MustCompile(`(?m)^[ \t]+|[ \t\r]+$`)

// readKeys quotes neither the file nor its name, in whose place someone may have put the key itself.
func readKeys(file string) ([]age.Identity, error) {
	if file == "" {
		return nil, ErrNoKey
	}
	content, err := os.ReadFile(file)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, KeyError("the file that " + KeyVariable + " names cannot be read: " + failure.Err.Error())
	}
	// A key that was pasted into a CI variable often has space around it.
	keys, err := age.ParseIdentities(bytes.NewReader(margins.ReplaceAll(content, nil)))
	if err != nil {
		return nil, KeyError("the file that " + KeyVariable + " names does not hold keys as age-keygen writes them")
	}
	return keys, nil
}

// Open gives the value of a text.
func (k *Keyring) Open(t Text) (string, error) {
	keys, err := k.keys()
	if err != nil {
		return "", err
	}
	return t.open(keys)
}

// LiesIn reports whether the file of keys is in the folder, at any depth, once links are followed.
func (k *Keyring) LiesIn(dir string) bool {
	folder, err := os.Stat(dir)
	if err != nil || k.file == "" {
		return false
	}
	at, err := filepath.Abs(k.file)
	if err == nil {
		at, err = filepath.EvalSymlinks(at)
	}
	for ; err == nil && at != filepath.Dir(at); at = filepath.Dir(at) {
		if above, err := os.Stat(filepath.Dir(at)); err == nil && os.SameFile(above, folder) {
			return true
		}
	}
	return false
}
