package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/plan"
)

// DigestLocalFiles covers the files that the program's packages read, as Helm does a chart. It is empty if there are none.
// Every checkout with the same files gives the same digest.
func (w *Workspace) DigestLocalFiles(p *compiler.Program) string {
	files := localFiles{root: w.Root, hashes: map[string]string{}, entered: map[string]bool{}}
	for _, pattern := range localPaths(p) {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(w.Root, pattern)
		}
		matches, _ := filepath.Glob(pattern) // A name that is no pattern is tried as it is.
		for _, path := range append(matches, pattern) {
			files.add(path)
		}
	}
	if len(files.hashes) == 0 {
		return ""
	}
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(files.hashes)) {
		texts = append(texts, name, files.hashes[name])
	}
	return plan.Hash(texts...)
}

type localFiles struct {
	root string
	// hashes are by the path from root, and entered has the real paths of folders, since links may form a circle.
	hashes  map[string]string
	entered map[string]bool
}

// add passes over what cannot be read: the package that needs it will say so.
func (f localFiles) add(path string) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		name, _ := filepath.Rel(f.root, path)
		content, _ := os.ReadFile(path)
		f.hashes[filepath.ToSlash(name)] = plan.Hash(string(content))
	case info.IsDir():
		resolved, _ := filepath.EvalSymlinks(path)
		if f.entered[resolved] {
			return
		}
		f.entered[resolved] = true
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if name := entry.Name(); name != ".git" && name != ".platc" {
				f.add(filepath.Join(path, name))
			}
		}
		for _, neighbour := range neighbours(path) {
			f.add(filepath.Join(path, neighbour))
		}
	}
}
