package starter

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Save writes a file of the platform so that a reader sees the old content or the new, never a part.
// A file that is there keeps its mode, and a link stays a link.
func Save(root, name string, content []byte) error {
	target := filepath.Join(root, filepath.FromSlash(name))
	if linked, err := filepath.EvalSymlinks(target); err == nil {
		target = linked
	}
	if err := swapIn(target, content); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}

func swapIn(target string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	// Not os.CreateTemp: the umask decides the mode of a new file.
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(target), ".platc-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if old, missing := os.Stat(target); missing == nil {
		err = draft.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = draft.Write(content)
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), target)
}
