// Package assets hashes the files that asset() and archive() name, and keeps the copies that providers read.
//
// A provider opens a file when it likes, which may be long after the plan was approved. So it is never given
// the file itself, but a copy in a folder that is named for its content.
package assets

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/platc/platc/internal/model/value"
)

// Source is a file or a folder, by its clean path in the platform's folder.
type Source struct {
	Path    string
	Archive bool
	// Exclude are the lines of a .gitignore in the folder.
	Exclude []string
}

// Copy is what a provider is given.
type Copy struct {
	// Path starts at the platform's folder, and Hash is the SHA-256 of the file there.
	Path, Hash string
}

// packed are the endings by which Pulumi knows an archive.
var packed = []string{".zip", ".jar", ".tar", ".tgz", ".tar.gz"}

// Read hashes the source. Unless root, the platform's folder on disk, is empty, it also sees to it that the copy is there.
func (s Source) Read(files fs.FS, root string) (Copy, error) {
	name, write, err := s.open(files)
	if err != nil {
		return Copy{}, err
	}
	hash, err := hashOf(write, io.Discard)
	if err != nil {
		return Copy{}, err
	}
	c := Copy{Path: path.Join(value.CopiesDir, hash[:16], name), Hash: hash}
	if root != "" {
		err = c.keep(root, write)
	}
	return c, err
}

// content writes the same bytes each time, unless a file has changed.
type content func(io.Writer) error

func (s Source) open(files fs.FS) (name string, _ content, _ error) {
	if slices.ContainsFunc(strings.Split(s.Path, "/"), private) {
		return "", nil, errPrivate
	}
	info, err := stat(files, s.Path)
	switch {
	case err != nil:
		return "", nil, err
	case info.IsDir() && !s.Archive:
		return "", nil, errors.New("it is a folder, which archive() packs")
	case info.IsDir() && s.Path == ".":
		return "platform.zip", zipped(files, s), nil
	case info.IsDir():
		return s.Path + ".zip", zipped(files, s), nil
	case !info.Mode().IsRegular():
		return "", nil, errNotOrdinary
	case s.Archive && !slices.ContainsFunc(packed, func(ending string) bool { return strings.HasSuffix(s.Path, ending) }):
		return "", nil, errors.New("it is neither a folder nor a " + strings.Join(packed, ", ") + " file; asset() takes any one file")
	case len(s.Exclude) > 0:
		return "", nil, errors.New("it is packed already, so nothing can be left out of it")
	}
	return s.Path, file(files, s.Path), nil
}

// Opening a pipe would wait for ever.
var errNotOrdinary = errors.New("it is not an ordinary file")

func file(files fs.FS, name string) content {
	return func(w io.Writer) error {
		f, err := files.Open(name)
		if err != nil {
			return err
		}
		defer func() { _ = f.Close() }()
		_, err = io.Copy(w, f)
		return err
	}
}

func hashOf(write content, also io.Writer) (string, error) {
	sum := sha256.New()
	err := write(io.MultiWriter(sum, also))
	return hex.EncodeToString(sum.Sum(nil)), err
}

// keep writes the copy, unless it is there and whole.
func (c Copy) keep(root string, write content) error {
	copies, target := filepath.Join(root, value.CopiesDir), filepath.Join(root, c.Path)
	now := time.Now()
	_ = os.Chtimes(filepath.Join(copies, c.Hash[:16]), now, now) // See sweep. It fails for one that is not there yet.
	if hash, err := hashOf(file(os.DirFS(root), c.Path), io.Discard); err == nil && hash == c.Hash {
		return nil
	}
	sweep(copies)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(copies, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(target), ".draft-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	hash, err := hashOf(write, draft)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if hash != c.Hash {
		return errors.New("it changed while it was read")
	}
	return os.Rename(draft.Name(), target)
}

// Text reads the copy back. Its errors leave out the path, which has part of the hash.
func (c Copy) Text(root string) (string, error) {
	var text strings.Builder
	hash, err := hashOf(file(os.DirFS(root), c.Path), &text)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if err == nil && hash != c.Hash {
		err = errors.New("it was changed")
	}
	return text.String(), err
}

var copyName = regexp.MustCompile(`^[0-9a-f]{16}$`)

// sweep removes the copies that no run has asked for in a week. What it cannot remove only takes up space.
func sweep(copies string) {
	entries, _ := os.ReadDir(copies)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() && copyName.MatchString(entry.Name()) && time.Since(info.ModTime()) > 7*24*time.Hour {
			_ = os.RemoveAll(filepath.Join(copies, entry.Name()))
		}
	}
}
