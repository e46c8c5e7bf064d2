package compiler_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// files is a platform. `platform` adds to platform.yaml, `u` is the order file, a name with a dot is a path,
// and any other a component. Without `u`, every component is ordered.
type files map[string]string

var dev = addr.Stack{User: "u", Stage: "dev"}

func (f files) with(changes files) files {
	out := files{}
	for _, from := range []files{f, changes} {
		for name, text := range from {
			out[name] = text
		}
	}
	return out
}

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	put := func(path, text string) {
		fsys[path] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "\t", ""))}
	}
	var all []string
	for name, text := range f {
		switch {
		case strings.Contains(name, "."):
			put(name, text)
		case name != "u" && name != "platform":
			put("components/"+name+".yaml", text)
			all = append(all, name)
		}
	}
	if _, whole := f["platform.yaml"]; !whole {
		put("platform.yaml", f["platform"]+"\nstages: [dev, prod]")
	}
	put("users/u.yaml", "components: ["+strings.Join(all, ", ")+"]")
	if orders, ok := f["u"]; ok {
		put("users/u.yaml", orders)
	}
	return fsys
}

// schemas serves the packages cloud and kube, and records what it is asked for.
type schemas struct {
	mu       sync.Mutex
	requests []shape.Request
}

func (s *schemas) Load(r shape.Request) (*shape.Package, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	text, secret := &shape.Type{Kind: shape.String}, &shape.Type{Kind: shape.String, Secret: true}
	object := func(fields map[string]*shape.Type) *shape.Type {
		return &shape.Type{Kind: shape.Object, Fields: fields}
	}
	db := object(map[string]*shape.Type{"name": text, "password": secret, "size": {Kind: shape.Integer}, "tags": {Kind: shape.Map, Elem: text}})
	switch r.Name {
	case "cloud":
		return &shape.Package{
			Config: object(map[string]*shape.Type{"region": text, "key": secret}),
			Resources: map[string]*shape.Resource{
				"cloud:sql/db:Db": {Token: "cloud:sql/db:Db", Inputs: db, Outputs: db},
				"cloud:index:Cluster": {Token: "cloud:index:Cluster", Packaged: true, Methods: map[string]*shape.Function{
					"getLogin": {Token: "cloud:index:Cluster/getLogin", Inputs: object(map[string]*shape.Type{"role": text}), Outputs: db},
				}},
				"cloud:index:Network": {Token: "cloud:index:Network", Packaged: true, Outputs: object(map[string]*shape.Type{"token": text})},
			},
			Functions: map[string]*shape.Function{
				"cloud:index/getZones:getZones": {Token: "cloud:index/getZones:getZones", Outputs: object(map[string]*shape.Type{"names": nil})},
			},
		}, nil
	case "kube":
		return &shape.Package{Resources: map[string]*shape.Resource{"kube:index:Map": {Token: "kube:index:Map"}}}, nil
	}
	return nil, errors.New("no plugin for " + r.Name)
}

func (f files) host() compiler.Host {
	return compiler.Host{Files: f.fs(), Schemas: &schemas{}, Env: func(name string) (string, bool) {
		text, ok := f["env."+name]
		return text, ok
	}}
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func (f files) catalog(t fataler, host compiler.Host) *compiler.Catalog {
	t.Helper()
	platform, problems := spec.Load(spec.Source{FS: host.Files})
	catalog, more := compiler.Compile(platform, host)
	if problems.Add(more...); problems.HasErrors() {
		t.Fatalf("%v", problems)
	}
	return catalog
}

func (f files) program(t fataler) *compiler.Program {
	t.Helper()
	p, problems := f.catalog(t, f.host()).Bind(dev)
	if p == nil {
		t.Fatalf("%v", problems)
	}
	return p
}

// check gives all that is said of the stack u/dev, with any repeats.
func (f files) check() (*compiler.Program, diag.List) {
	platform, problems := spec.Load(spec.Source{FS: f.fs()})
	catalog, compiled := compiler.Compile(platform, f.host())
	p, bound := catalog.Bind(dev)
	return p, append(append(problems, compiled...), bound...)
}

func at(text string) addr.Address {
	if name, ok := strings.CutPrefix(text, "providers."); ok {
		return addr.Address{Kind: addr.Provider, Name: name}
	}
	return must(addr.Parse(text))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// outputs is the value of a resource or lookup, marked as the runtime marks it.
func outputs(address string, fields map[string]any) value.Value {
	return value.From(fields).Marked(value.Marks{Sources: []addr.Address{at(address)}})
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
