package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

const modulePath = "github.com/platc/platc/"

// layers go from the bottom up. A package belongs to the entry that is its longest prefix,
// and may import from that entry and from lower layers. The entry "." is the root package alone.
var layers = [][]string{
	{"internal/model"},
	{"internal/system", "internal/testing"},
	{"graph", "spec"},
	{"schemas", "compiler/internal/expr"},
	{"compiler", "internal/app/starter"},
	{"compiler/order"},
	{"backends", "internal/app/explain"},
	{"internal/migration", "internal/audit", "internal/mocking", "internal/app/projection"},
	{"backends/pulumi", "internal/app/workspace", "internal/app/view"},
	{"internal/app/deploy"},
	{"internal/app/fleet", "internal/app/suite"},
	{"internal/app/control"},
	{"internal/app/cli", "."},
	{"cmd", "bench"},
}

// owners are the only folders that may import a library. ** stands for any number of folders.
var owners = []struct {
	library string
	folders []string
}{
	{"gopkg.in/yaml.v3", []string{"spec"}},
	{"go.yaml.in/", []string{"compiler/internal/expr"}},
	{"filippo.io/age", []string{"internal/system/sealing"}},
	{"gonum.org/", []string{"graph"}},
	{"cel.dev/", []string{"compiler/internal/expr"}},
	{"github.com/pulumi/", []string{"backends/pulumi/**"}},
	{"github.com/spf13/cobra", []string{"internal/app/cli", "backends/pulumi/**/engine"}},
}

func TestImportsGoOneWay(t *testing.T) {
	t.Parallel()
	for _, breach := range importBreaches(t, os.DirFS(repo)) {
		t.Error(breach)
	}
}

func TestImportRulesCanFail(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		folder, imported string
		allowed          bool
	}{
		{"compiler", modulePath + "spec", true},
		{"spec", modulePath + "compiler", false},
		{"spec", modulePath + "graph", false},
		{"internal/model/diag", modulePath + "spec", false},
		{"internal/app/deploy", modulePath + "internal/app/cli", false},
		{"backends", modulePath + "backends/pulumi", false},
		{".", modulePath + "internal/app/control", true},
		{".", modulePath + "internal/app/cli", false},
		{"compiler", path.Clean(modulePath), false},
		{"elsewhere", modulePath + "spec", false},
		{"compiler", "gopkg.in/yaml.v3", false},
		{"compiler", "gonum.org/v1/gonum/graph", false},
		{"compiler", "cel.dev/cel-go/cel", false},
		{"backends", "github.com/pulumi/pulumi/sdk/v3/go/auto", false},
		{"backends/pulumi", "github.com/pulumi/pulumi/sdk/v3/go/auto", true},
		{"backends/pulumi/internal/state", "github.com/spf13/cobra", false},
		{"backends/pulumi/internal/engine", "github.com/spf13/cobra", true},
	} {
		tree := fstest.MapFS{path.Join(c.folder, "a.go"): {Data: fmt.Appendf(nil, "package a\nimport _ %q", c.imported)}}
		if breaches := importBreaches(t, tree); (len(breaches) == 0) != c.allowed {
			t.Errorf("%s imports %s: allowed should be %v, and the breaches are %q", c.folder, c.imported, c.allowed, breaches)
		}
	}
}

// importBreaches reads the product's files for every operating system. Tests may import what they like.
func importBreaches(t *testing.T, tree fs.FS) (breaches []string) {
	files := 0
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir():
			_, noModule := fs.Stat(tree, name+"/go.mod")
			if noModule == nil || entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._") {
				return fs.SkipDir
			}
			return nil
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if rule := brokenRule(path.Dir(name), imported); rule != "" {
				breaches = append(breaches, fmt.Sprintf("%s imports %s, %s", name, imported, rule))
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
	return breaches
}

func brokenRule(folder, imported string) string {
	if own, ok := strings.CutPrefix(imported+"/", modulePath); ok {
		from, fromEntry := layerOf(folder)
		to, toEntry := layerOf(path.Clean(own))
		if from < 0 || to < 0 {
			return "and one of them is in no layer"
		}
		if to >= from && fromEntry != toEntry {
			return "which is not in a lower layer"
		}
	}
	for _, owner := range owners {
		if strings.HasPrefix(imported, owner.library) && !slices.ContainsFunc(owner.folders, func(pattern string) bool {
			head, tail, open := strings.Cut(pattern, "/**")
			return folder == pattern || open && isWithin(folder, head) && strings.HasSuffix(folder, tail)
		}) {
			return "which is only for " + strings.Join(owner.folders, " and ")
		}
	}
	return ""
}

func layerOf(folder string) (layer int, entry string) {
	layer = -1
	for i, entries := range layers {
		for _, candidate := range entries {
			if isWithin(folder, candidate) && len(candidate) > len(entry) {
				layer, entry = i, candidate
			}
		}
	}
	return layer, entry
}

func isWithin(folder, root string) bool { return strings.HasPrefix(folder+"/", root+"/") }
