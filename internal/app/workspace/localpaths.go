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

// isEditedFor reports whether a package of the program reads a file that has been edited, as Helm does a chart.
// The Program has only the path, so its digest does not change with the file.
func (c *checkout) isEditedFor(p *compiler.Program) bool {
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
		return slices.ContainsFunc(c.edited, func(file string) bool { return covers(path, file) || within(file, path) }) ||
			slices.ContainsFunc(append(neighbours(path), c.behindLinks(path)...), func(next string) bool { return reaches(path, next) })
	}
	return slices.ContainsFunc(localPaths(p), func(path string) bool { return reaches(c.platform, path) })
}

// localPaths are the files, folders and patterns that the program's packages may read.
func localPaths(p *compiler.Program) (paths []string) {
	for _, r := range p.Resources {
		paths = append(paths, r.LocalPaths...)
	}
	for _, provider := range p.Providers {
		if plugin := provider.Package.Plugin; plugin != nil {
			paths = append(paths, shape.PathsAmong(plugin.Parameters)...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// behindLinks are the other paths of what path names, or of its parts.
func (c *checkout) behindLinks(path string) (paths []string) {
	for _, l := range c.links {
		switch {
		case l.target == "":
		case within(l.path, path):
			paths = append(paths, rebase(path, l.path, l.target))
		case covers(path, l.path):
			paths = append(paths, l.target)
		}
	}
	return paths
}

// covers reports whether a path, which may be a folder or a pattern, names the file.
func covers(path, file string) bool {
	matches, _ := filepath.Match(path, file)
	return matches || within(path, file)
}

// within reports whether path is dir or lies in it. Both are clean.
func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, dir+string(filepath.Separator))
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
