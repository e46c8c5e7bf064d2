package packages

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"

	"github.com/platc/platc/internal/model/shape"
)

func withArguments(arguments []string) plugin.ParameterizeRequest {
	return plugin.ParameterizeRequest{Parameters: &plugin.ParameterizeArgs{Args: arguments}}
}

// parameterize does what `pulumi package add` does: it gives the plugin the user's words, and gets back a package
// whose schema holds the value that makes the plugin serve it from then on.
func (n *native) parameterize(ctx context.Context, provider plugin.Provider) (*shape.Package, error) {
	if n.plugin.Name == BridgeName {
		if err := remoteIn(n.parameters).obtainable(); err != nil {
			return nil, err
		}
	}
	made, err := provider.Parameterize(ctx, withArguments(n.parameters))
	if err != nil {
		return nil, fmt.Errorf("plugin %s refused its `parameters`: %w", Label(n.plugin), err)
	}
	if made.Name != n.name {
		return nil, fmt.Errorf("plugin %s makes the package %s from these `parameters`, and not %s: write `package: %[2]s`, and start its types with that",
			Label(n.plugin), made.Name, n.name)
	}
	response, err := provider.GetSchema(ctx, plugin.GetSchemaRequest{SubpackageName: made.Name, SubpackageVersion: &made.Version})
	var pkg *shape.Package
	if err == nil {
		pkg, err = convert(response.Schema)
	}
	var schema struct{ Parameterization *struct{ Parameter []byte } }
	if err == nil {
		err = json.Unmarshal(response.Schema, &schema)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("plugin %s gave no schema for %s: %w", Label(n.plugin), made.Name, err)
	case schema.Parameterization == nil:
		return nil, fmt.Errorf("plugin %s does not make %s a package of its own, and platc cannot use one that only extends another", Label(n.plugin), made.Name)
	}
	pkg.Name, pkg.Version, pkg.Parameter = made.Name, made.Version.String(), schema.Parameterization.Parameter
	if n.plugin.Name == BridgeName {
		pkg.Config.Required = nil // as for `terraform`
	}
	return pkg, nil
}

// parametersKey also covers the files that the parameters name, since a plugin makes its package out of those.
func (n *native) parametersKey() string {
	if n.parameters == nil {
		return ""
	}
	parts := append([]string{n.name}, n.parameters...)
	for _, path := range shape.PathsAmong(n.parameters) {
		// A folder outside the platform's may be anything, such as the / of an API's base path.
		inside := filepath.IsLocal(path)
		if !filepath.IsAbs(path) {
			path = filepath.Join(n.root, path)
		}
		_ = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return fs.SkipDir // Most parameters name no file.
			case !entry.IsDir():
				build, _ := fingerprint(file)
				parts = append(parts, build)
			case !inside || file != path && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			}
			return nil
		})
	}
	return fmt.Sprintf("%q", parts)
}
