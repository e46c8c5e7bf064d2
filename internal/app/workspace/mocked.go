package workspace

import (
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/spec"
)

// Mocked is the workspace as one step of a test has it: with another order, and an environment of its own.
// Its Programs are for mock providers, so they do without a schema that cannot be had, and keep no copies of assets.
// It shares the folder with w, and is not to be closed.
func (w *Workspace) Mocked(platform *spec.Platform, env map[string]string) *Workspace {
	host := compiler.Host{Files: w.files.FS(), Schemas: w.options.Schemas, Env: func(name string) (string, bool) {
		text, set := env[name]
		return text, set
	}}
	catalog, problems := compiler.Compile(platform, host)
	return &Workspace{
		Root: w.Root, Platform: platform, Catalog: catalog, Problems: slices.Concat(w.unread, problems).Distinct(),
		options: Options{CheckOnly: true}, files: w.files,
	}
}
