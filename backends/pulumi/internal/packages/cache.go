package packages

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/platc/platc/internal/model/shape"
)

// A cache file is a zip, for its random access and its checksums. Each member
// but the last is a shape.Package with the named types that its part needs:
//
//	package          the config, and the names of all resources and functions
//	resource TOKEN   one resource
//	function TOKEN   one function
//	terraform        terraformNames, for a bridged provider
const (
	packageMember   = "package"
	resourceMember  = "resource "
	functionMember  = "function "
	terraformMember = "terraform"

	// cacheFormat goes up with any change to that layout, to convert, or to
	// how shape is encoded.
	cacheFormat = 5
)

// contents is what goes into a cache file.
type contents struct {
	pkg   *shape.Package
	names *terraformNames
}

// inventory is what the cache file of a bridged provider has so far.
type inventory struct {
	names     *terraformNames
	described []string
}

type cacheFile struct {
	// path is empty where there is no cache folder.
	path string
	// unsaved stands in for a file that could not be written. A read-only home
	// costs time, but fails nothing.
	unsaved []byte
}

func cacheDir() string {
	if dir := os.Getenv("PLATC_CACHE"); dir != "" {
		return dir
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "platc")
	}
	return ""
}

func newCacheFile(dir, name, key string) *cacheFile {
	if dir == "" {
		return &cacheFile{}
	}
	sum := sha256.Sum256(fmt.Append(nil, cacheFormat, " ", key))
	return &cacheFile{path: filepath.Join(dir, "schemas", fmt.Sprintf("%s-%x.zip", url.QueryEscape(name), sum[:12]))}
}

func (f *cacheFile) open(use func(archive) error) error {
	if f.unsaved != nil {
		return openBytes(f.unsaved, use)
	}
	file, err := zip.OpenReader(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(archive{&file.Reader})
}

func openBytes(data []byte, use func(archive) error) error {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	return use(archive{reader})
}

// read fails if the file is absent or damaged, or names one of the tokens without describing it.
func (f *cacheFile) read(tokens []string) (pkg *shape.Package, err error) {
	err = f.open(func(a archive) error {
		pkg, err = a.describe(tokens)
		return err
	})
	return pkg, err
}

// inventory is nil unless the file is a bridged provider's, and readable.
func (f *cacheFile) inventory() *inventory {
	var known inventory
	err := f.open(func(a archive) error {
		for _, member := range a.File {
			if _, token, ok := strings.Cut(member.Name, " "); ok {
				known.described = append(known.described, token)
			}
		}
		return a.decode(terraformMember, &known.names)
	})
	if err != nil {
		return nil
	}
	return &known
}

// write replaces the file, and answers for tokens from what it wrote, because
// another process may replace the file again at once.
func (f *cacheFile) write(c *contents, tokens []string) (pkg *shape.Package, err error) {
	data, err := c.encode()
	if err != nil {
		return nil, err
	}
	f.unsaved = data
	if f.path != "" && os.MkdirAll(filepath.Dir(f.path), 0o755) == nil && atomic.WriteFile(f.path, bytes.NewReader(data)) == nil {
		f.unsaved = nil
	}
	err = openBytes(data, func(a archive) error {
		pkg, err = a.describe(tokens)
		return err
	})
	return pkg, err
}

func (c *contents) encode() ([]byte, error) {
	pkg := c.pkg
	members := map[string]any{packageMember: &shape.Package{
		Name: pkg.Name, Version: pkg.Version, Parameter: pkg.Parameter, ResourceNames: pkg.ResourceNames, FunctionNames: pkg.FunctionNames,
		Config: pkg.Config, Types: reachable(pkg.Types, pkg.Config),
	}}
	for token, r := range pkg.Resources {
		members[resourceMember+token] = &shape.Package{
			Resources: map[string]*shape.Resource{token: r}, Types: reachable(pkg.Types, append(signatures(r.Methods), r.Inputs, r.Outputs)...)}
	}
	for token, f := range pkg.Functions {
		members[functionMember+token] = &shape.Package{
			Functions: map[string]*shape.Function{token: f}, Types: reachable(pkg.Types, f.Inputs, f.Outputs)}
	}
	if c.names != nil {
		members[terraformMember] = c.names
	}

	var data bytes.Buffer
	writer := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, err := writer.Create(name)
		if err == nil {
			err = json.NewEncoder(member).Encode(members[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return data.Bytes(), err
}

func signatures(methods map[string]*shape.Function) (types []*shape.Type) {
	for _, method := range methods {
		types = append(types, method.Inputs, method.Outputs)
	}
	return types
}

// reachable gives the named types that roots lead to.
func reachable(named map[string]*shape.Type, roots ...*shape.Type) map[string]*shape.Type {
	found := map[string]*shape.Type{}
	for queue := roots; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if t == nil {
			continue
		}
		if definition := named[t.Ref]; definition != nil && found[t.Ref] == nil {
			found[t.Ref] = definition
			queue = append(queue, definition)
		}
		queue = append(append(queue, t.Elem), t.Options...)
		queue = slices.AppendSeq(queue, maps.Values(t.Fields))
	}
	return found
}

type archive struct{ *zip.Reader }

func (a archive) describe(tokens []string) (*shape.Package, error) {
	pkg := &shape.Package{
		Resources: map[string]*shape.Resource{}, Functions: map[string]*shape.Function{}, Types: map[string]*shape.Type{},
	}
	if err := a.decode(packageMember, pkg); err != nil {
		return nil, err
	}
	var members []string
	for _, token := range matching(pkg.ResourceNames, tokens) {
		members = append(members, resourceMember+token)
	}
	for _, token := range matching(pkg.FunctionNames, tokens) {
		members = append(members, functionMember+token)
	}
	for _, member := range members {
		var part shape.Package
		if err := a.decode(member, &part); err != nil {
			return nil, err
		}
		maps.Copy(pkg.Resources, part.Resources)
		maps.Copy(pkg.Functions, part.Functions)
		maps.Copy(pkg.Types, part.Types)
	}
	return pkg, nil
}

func (a archive) decode(name string, into any) error {
	i := slices.IndexFunc(a.File, func(member *zip.File) bool { return member.Name == name })
	if i < 0 {
		return fmt.Errorf("the schema does not describe the %s", name)
	}
	member, err := a.File[i].Open()
	if err != nil {
		return err
	}
	defer member.Close()
	// The checksum is only verified at the end, so a streaming decoder would skip it.
	data, err := io.ReadAll(member)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// matching gives the full tokens that one of wanted stands for.
func matching(full, wanted []string) []string {
	lastPart := func(token string) string { return token[strings.LastIndexByte(token, ':')+1:] }
	byName := map[string][]string{}
	for _, token := range wanted {
		byName[lastPart(token)] = append(byName[lastPart(token)], token)
	}
	var found []string
	for _, token := range full {
		if slices.ContainsFunc(byName[lastPart(token)], func(w string) bool { return shape.SameToken(token, w) }) {
			found = append(found, token)
		}
	}
	return found
}
