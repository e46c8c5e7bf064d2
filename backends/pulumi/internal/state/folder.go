package state

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// attrsExt ends the file in which Pulumi's file driver keeps an object's type and MD5. It does without one.
const attrsExt = ".attrs"

// A folder keeps objects as files. It stands in for gocloud's file driver, which neither syncs nor appends.
// Like that driver it leaves permissions to the umask, so that a team can share the folder.
type folder struct {
	root string
	// settled holds the folders whose own entries are known to be on disk.
	settled sync.Map
	swept   sync.Once
}

func (f *folder) path(key string) string { return filepath.Join(f.root, filepath.FromSlash(key)) }

func (f *folder) get(_ context.Context, key string) (data []byte, err error) {
	err = unshared(func() error {
		data, err = os.ReadFile(f.path(key))
		return err
	})
	return data, err
}

func (f *folder) put(_ context.Context, key string, data []byte, d durability) error {
	// Drafts stay out of the target's folder, where Pulumi would take one that a crash left for a lock.
	target, draft := f.path(key), f.path(scratchDir+rand.Text())
	for _, name := range []string{target, draft} {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
	}
	f.swept.Do(f.sweep)
	err := writeFile(draft, os.O_CREATE|os.O_EXCL, data, d)
	if err == nil {
		err = f.install(draft, target, d)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// install puts a finished draft in the place of the target.
func (f *folder) install(draft, target string, d durability) error {
	if err := unshared(func() error { return os.Rename(draft, target) }); err != nil {
		return err
	}
	_ = os.Remove(target + attrsExt)
	if d == unsynced {
		return nil
	}
	if err := syncDir(filepath.Dir(target)); err != nil {
		return err
	}
	return f.settle(filepath.Dir(target))
}

// settle syncs the folders above dir: a synced file is lost with a new folder whose entry was not.
func (f *folder) settle(dir string) error {
	parent := filepath.Dir(dir)
	if _, done := f.settled.Load(dir); done || parent == dir {
		return nil
	}
	// A folder above the root may be closed to this user, who then did not make it either.
	if err := syncDir(parent); err != nil && len(parent) >= len(f.root) {
		return err
	}
	if err := f.settle(parent); err != nil {
		return err
	}
	f.settled.Store(dir, true)
	return nil
}

// sweep removes the drafts that crashes left.
func (f *folder) sweep() {
	drafts, _ := f.list(context.Background(), scratchDir)
	for _, draft := range drafts {
		if time.Since(draft.modified) > 24*time.Hour {
			_ = os.Remove(f.path(draft.key))
		}
	}
}

// append opens the file each time, so it notices a journal that was taken away, and holds nothing open.
func (f *folder) append(key string, data []byte) error {
	return writeFile(f.path(key), os.O_APPEND, data, synced)
}

func (f *folder) remove(_ context.Context, keys ...string) error {
	for _, key := range keys {
		err := unshared(func() error { return os.Remove(f.path(key)) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.Remove(f.path(key) + attrsExt)
		// A journal that came back after a power cut could meet a checkpoint that no longer disowns it.
		if err == nil && strings.HasPrefix(key, journalsDir) {
			if err := syncDir(filepath.Dir(f.path(key))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *folder) list(ctx context.Context, prefix string) ([]object, error) {
	dir, start := path.Split(prefix)
	entries, err := os.ReadDir(f.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var found []object
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), start) {
			continue
		}
		key := dir + entry.Name()
		info, err := os.Stat(f.path(key))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case info.IsDir():
			below, err := f.list(ctx, key+"/")
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		case !strings.HasSuffix(key, attrsExt):
			found = append(found, object{key, info.ModTime()})
		}
	}
	slices.SortFunc(found, byKey)
	return found, nil
}

func (f *folder) close() error { return nil }

func writeFile(name string, flag int, data []byte, d durability) error {
	file, err := os.OpenFile(name, os.O_WRONLY|flag, 0o666)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && d == synced {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func syncDir(name string) error {
	if runtime.GOOS == "windows" {
		return nil // It cannot sync a folder.
	}
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	if err = dir.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // Nor can some network file systems.
	}
	return errors.Join(err, dir.Close())
}

// unshared tries again on Windows, where a file cannot be replaced or removed while another process reads it.
func unshared(do func() error) error {
	err := do()
	for try := 0; runtime.GOOS == "windows" && err != nil && !errors.Is(err, fs.ErrNotExist) && try < 40; try++ {
		time.Sleep(25 * time.Millisecond)
		err = do()
	}
	return err
}
