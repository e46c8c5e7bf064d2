// Package starter writes files into a platform's folder: a first platform, schemas for editors, and edited orders.
package starter

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/platc/platc/schemas"
	"github.com/platc/platc/spec"
)

//go:embed platform
var embedded embed.FS

// OrdersSchema is the name of the schema that knows one platform's catalog.
const OrdersSchema = "orders"

// files are contents by their path in the platform's folder.
type files map[string][]byte

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) save(root string) error {
	for _, name := range f.names() {
		if err := Save(root, name, f[name]); err != nil {
			return err
		}
	}
	return nil
}

// Init writes a small working platform, and gives the names of its files.
// If one of them is there already it writes nothing, and the error is fs.ErrExist.
func Init(root string) ([]string, error) {
	all, err := starter()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat([]string{"platform.yaml", "platform.yml"}, all.names()) {
		if _, err := os.Lstat(filepath.Join(root, name)); err == nil {
			return nil, &fs.PathError{Op: "init", Path: filepath.Join(root, name), Err: fs.ErrExist}
		}
	}
	ignored, err := os.ReadFile(filepath.Join(root, ".gitignore"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if extended := ignoring(ignored); !bytes.Equal(extended, ignored) {
		all[".gitignore"] = extended
	}
	return all.names(), all.save(root)
}

func starter() (files, error) {
	folder, err := fs.Sub(embedded, "platform")
	if err != nil {
		return nil, err
	}
	platform, problems := spec.Load(spec.Source{FS: folder})
	if problems.HasErrors() {
		return nil, fmt.Errorf("the starter platform is broken: %s", problems.Error())
	}
	all, err := schemaFiles(platform)
	if err != nil {
		return nil, err
	}
	return all, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[name], err = fs.ReadFile(folder, name)
		}
		return err
	})
}

// ignoring adds to the content of a .gitignore the state with its key, and the files that applying the starter writes,
// one of which holds a password.
func ignoring(content []byte) []byte {
	content = slices.Clone(content)
	for _, folder := range []string{".platc", "out"} {
		if regexp.MustCompile(`(?m)^/?` + regexp.QuoteMeta(folder) + `/?\r?$`).Match(content) {
			continue
		}
		if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			content = append(content, '\n')
		}
		content = append(content, "/"+folder+"/\n"...)
	}
	return content
}

// WriteSchemas brings the platform's schemas/ folder up to date, and gives the names of its files.
func WriteSchemas(root string, platform *spec.Platform) ([]string, error) {
	all, err := schemaFiles(platform)
	if err != nil {
		return nil, err
	}
	return all.names(), all.save(root)
}

func schemaFiles(platform *spec.Platform) (files, error) {
	orders, err := schemas.ForOrders(platform)
	all := files{schemaPath(OrdersSchema): orders}
	for _, name := range schemas.Names() {
		all[schemaPath(name)], _ = schemas.Get(name)
	}
	return all, err
}

func schemaPath(name string) string { return path.Join("schemas", name+".json") }

// OrderHeader is the line that points an editor from a new file in users/ to the platform's schema, if it has one.
func OrderHeader(root string) []byte {
	if _, err := os.Stat(filepath.Join(root, schemaPath(OrdersSchema))); err != nil {
		return nil
	}
	return []byte("# yaml-language-server: $schema=../" + schemaPath(OrdersSchema) + "\n")
}
