package workspace

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/shape"
)

// readsAny reports whether a package of the program reads one of the files, as Helm does a chart.
// The Program has only the path, so its digest does not change with them. The files' paths are absolute.
func (w *Workspace) readsAny(p *compiler.Program, files []string) bool {
	seen := map[string]bool{}
	var reaches func(from, path string) bool
	reaches = func(from, path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(from, path)
		}
		if seen[path] {
			return false
		}
		seen[path] = true
		return slices.ContainsFunc(files, func(file string) bool {
			matches, _ := filepath.Match(path, file)
			return matches || file == path || strings.HasPrefix(file, path+string(filepath.Separator))
		}) || slices.ContainsFunc(neighbours(path), func(neighbour string) bool { return reaches(path, neighbour) })
	}
	for _, r := range p.Resources {
		if slices.ContainsFunc(r.LocalPaths, func(path string) bool { return reaches(w.Root, path) }) {
			return true
		}
	}
	for _, provider := range p.Providers {
		if plugin := provider.Package.Plugin; plugin != nil &&
			slices.ContainsFunc(shape.PathsAmong(plugin.Parameters), func(path string) bool { return reaches(w.Root, path) }) {
			return true
		}
	}
	return false
}

var upward = regexp.MustCompile(`\.\./[^\s"',\]}]*`)

// neighbours are the paths outside a folder that its chart or its kustomization names, such as ../base.
func neighbours(dir string) (paths []string) {
	for _, name := range []string{"Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization"} {
		text, _ := os.ReadFile(filepath.Join(dir, name)) // Most folders have none of them.
		paths = append(paths, upward.FindAllString(string(text), -1)...)
	}
	return paths
}
