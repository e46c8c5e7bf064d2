package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
)

// load gives the path of the module in dir, and those of its packages that another module can import.
func load(dir string) (module string, public []*types.Package, err error) {
	out, err := output(dir, "go", "list", "-export", "-deps", "-json=ImportPath,Name,Export,DepOnly,Module", "./...")
	if err != nil {
		return "", nil, err
	}
	compiled := map[string]string{}
	var paths []string
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p struct {
			ImportPath, Name, Export string
			DepOnly                  bool
			Module                   struct{ Path string }
		}
		if err := decoder.Decode(&p); err != nil {
			return "", nil, err
		}
		compiled[p.ImportPath] = p.Export
		if !p.DepOnly && p.Name != "main" && !isInternal(p.ImportPath) {
			module, paths = p.Module.Path, append(paths, p.ImportPath)
		}
	}
	if len(paths) == 0 {
		return "", nil, errors.New("there is no public package here")
	}
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for _, path := range paths {
		p, err := reader.Import(path)
		if err != nil {
			return "", nil, err
		}
		public = append(public, p)
	}
	return module, public, nil
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }
