package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// written remembers which resource last wrote each file. The engine deletes after it creates, so without it a renamed
// resource, or two that swap paths, would delete the file just written. It spans providers because an apply spans runs.
var written = struct {
	sync.Mutex
	by map[string]writer
}{by: map[string]writer{}}

type writer struct {
	id   resource.ID
	file fs.FileInfo
}

// writeFile puts the whole file in place at once, and never with a wider mode than it is to have.
func writeFile(id resource.ID, path, content string, mode fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return notAFile(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".platc-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	_, err = draft.WriteString(content)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err == nil {
		err = install(id, draft.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Join(err, os.Remove(draft.Name())))
	}
	return nil
}

func install(id resource.ID, draft, path string) error {
	written.Lock()
	defer written.Unlock()
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	if info, err := os.Lstat(path); err == nil {
		written.by[canonical(path)] = writer{id: id, file: info}
	}
	return nil
}

// removeFile removes the file of the resource with that id, unless something else has taken its place.
func removeFile(id resource.ID, path string) error {
	written.Lock()
	defer written.Unlock()
	info, err := os.Lstat(path)
	if absent(err) || err == nil && info.IsDir() {
		return nil
	} else if err != nil {
		return err
	}
	key := canonical(path)
	if last, ok := written.by[key]; ok && last.id != id && os.SameFile(last.file, info) && last.file.ModTime().Equal(info.ModTime()) {
		return nil
	}
	delete(written.by, key)
	return os.Remove(path)
}

// disown forgets who wrote a file, so that the resource that adopts it can remove it.
func disown(path string) {
	written.Lock()
	defer written.Unlock()
	delete(written.by, canonical(path))
}

// canonical is one name for all spellings of a path. It ignores case, as some disks do, so a match needs os.SameFile too.
func canonical(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	return strings.ToLower(path)
}

func samePlace(a, b string) bool {
	if a == b {
		return true
	}
	first, _ := os.Lstat(a)
	second, _ := os.Lstat(b)
	return os.SameFile(first, second) && canonical(a) == canonical(b)
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

func notAFile(path string) error {
	return fmt.Errorf("%s is a folder or a device, not a file: move it away, or choose another path", path)
}
