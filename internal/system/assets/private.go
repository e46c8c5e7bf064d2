package assets

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var errPrivate = errors.New("nothing is sent from .platc or .git")

// private are the folders that no asset comes from: they hold the stack's key, and differ from one checkout to the next.
func private(name string) bool {
	return strings.EqualFold(name, ".platc") || strings.EqualFold(name, ".git")
}

// stat is fs.Stat, and refuses a name that links lead through a private folder.
func stat(files fs.FS, name string) (fs.FileInfo, error) {
	info, err := fs.Stat(files, name) // It fails for links that go in a circle, so the loop ends.
	for at, rest := ".", strings.Split(name, "/"); err == nil && len(rest) > 0; {
		if private(rest[0]) {
			return nil, &fs.PathError{Op: "open", Path: name, Err: errPrivate}
		}
		next := path.Join(at, rest[0])
		rest = rest[1:]
		if target, notLink := fs.ReadLink(files, next); notLink == nil {
			rest = slices.Concat(strings.Split(filepath.ToSlash(target), "/"), rest)
		} else {
			at = next
		}
	}
	return info, err
}
