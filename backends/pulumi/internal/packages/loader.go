// Package packages gets the schemas of Pulumi packages and Terraform providers,
// and keeps them on disk in a form from which a plan reads only what it uses.
package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/platc/platc/internal/model/shape"
)

// Loader is the shape.Source for real plugins. It is safe for concurrent use,
// and asks a plugin no more often for many stacks than for one.
type Loader struct {
	site
	cache string

	mu      sync.Mutex
	entries map[identity]*entry
	// schemas is set for what SchemasOnly gives.
	schemas *Loader
}

var _ shape.Source = (*Loader)(nil)

// identity is a request without its tokens.
type identity struct{ name, version, terraform, plugin string }

// entry is what a Loader knows of one package.
type entry struct {
	mu     sync.Mutex
	origin origin
	file   *cacheFile
	// err sticks, so that a fleet does not repeat a failed download for each stack.
	err error
	// loaded is by the tokens asked for. Stacks that order the same share a result.
	loaded map[string]*shape.Package
}

// origin is where one package's schema comes from.
type origin interface {
	// key changes whenever the schema may have.
	key() string
	// fetch asks the plugin to describe at least tokens. known is what the cache
	// already has, or nil.
	fetch(ctx context.Context, tokens []string, known *inventory) (*contents, error)
}

// New returns a Loader for the platform in the folder root, where the relative
// paths of Terraform providers start.
func New(root string) *Loader {
	return &Loader{site: site{root: root}, cache: cacheDir(), entries: map[identity]*entry{}}
}

// SchemasOnly gives a Loader with the same schemas, which installs no plugin and tells the engine of none.
func (l *Loader) SchemasOnly() *Loader { return &Loader{schemas: l} }

// Announce names who is told of a plugin that is slow. It comes before any Load.
func (l *Loader) Announce(say func(string)) { l.say = say }

// Load describes the tokens of req that the package has, and names all others.
// It starts no process when the cache has the answer.
func (l *Loader) Load(req shape.Request) (*shape.Package, error) {
	if l.schemas != nil {
		return l.schemas.Load(req)
	}
	ctx := context.Background()
	tokens := slices.Compact(slices.Sorted(slices.Values(req.Tokens)))
	asked := strings.Join(tokens, "\n")

	e := l.entry(req)
	e.mu.Lock()
	defer e.mu.Unlock()
	if pkg := e.loaded[asked]; pkg != nil {
		return pkg, nil
	}
	if e.file == nil && e.err == nil {
		if e.origin, e.err = l.origin(ctx, req); e.err == nil {
			e.file = newCacheFile(l.cache, req.Name, e.origin.key())
		}
	}
	if e.file == nil {
		return nil, e.err
	}
	pkg, err := e.read(ctx, tokens)
	if err != nil {
		return nil, err
	}
	addCustomResources(pkg, tokens)
	pkg.Link()
	e.loaded[asked] = pkg
	return pkg, nil
}

func (l *Loader) entry(req shape.Request) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := identity{req.Name, req.Version, req.Terraform, fmt.Sprintf("%q", req.Plugin)}
	if l.entries[id] == nil {
		l.entries[id] = &entry{loaded: map[string]*shape.Package{}}
	}
	return l.entries[id]
}

func (l *Loader) origin(ctx context.Context, req shape.Request) (origin, error) {
	if req.Terraform != "" {
		return findTerraform(l.site, req)
	}
	return findNative(ctx, l.site, req)
}

// read treats a cache file that is absent, damaged or incomplete alike: it
// writes a new one.
func (e *entry) read(ctx context.Context, tokens []string) (*shape.Package, error) {
	if pkg, err := e.file.read(tokens); err == nil {
		return pkg, nil
	}
	if e.err != nil {
		return nil, e.err
	}
	var fetched *contents
	if fetched, e.err = e.origin.fetch(ctx, tokens, e.file.inventory()); e.err != nil {
		return nil, e.err
	}
	return e.file.write(fetched, tokens)
}
