package packages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/platc/platc/internal/model/shape"
)

// native is a package with a Pulumi plugin of its own.
type native struct {
	site
	plugin workspace.PluginDescriptor
	// name is the package's, which parameters make out of the plugin.
	name       string
	parameters []string
	// build is the plugin's fingerprint. It is empty where the version says it all.
	build string
}

func findNative(ctx context.Context, at site, req shape.Request) (origin, error) {
	described, err := pluginOf(req)
	if err != nil {
		return nil, err
	}
	n := &native{site: at, plugin: described, name: req.Name}
	if req.Plugin != nil {
		n.parameters = req.Plugin.Parameters
	}
	// The engine prefers a plugin on PATH, whatever version was asked for.
	_, err = exec.LookPath(n.plugin.File())
	if onPath := err == nil && !env.IgnoreAmbientPlugins.Value(); n.plugin.Version != nil && !onPath {
		return n, nil
	}
	path, err := acquire(ctx, n.plugin)
	if err != nil {
		return nil, err
	}
	if n.build, err = fingerprint(path); errors.Is(err, fs.ErrNotExist) {
		// A plugin that runs from source is a folder without an executable.
		n.build, err = fingerprint(filepath.Dir(path))
	}
	if err != nil {
		return nil, err
	}
	return n, nil
}

func (n *native) key() string {
	return Label(n.plugin) + " " + n.build + n.plugin.PluginDownloadURL + n.parametersKey()
}

func (n *native) fetch(ctx context.Context, _ []string, _ *inventory) (*contents, error) {
	var pkg *shape.Package
	err := n.withProvider(ctx, n.plugin, func(provider plugin.Provider) (err error) {
		if n.parameters != nil {
			pkg, err = n.parameterize(ctx, provider)
			return err
		}
		if pkg, err = askSchema(ctx, provider); err != nil {
			return fmt.Errorf("plugin %s gave no schema: %w", Label(n.plugin), err)
		}
		return nil
	})
	return &contents{pkg: pkg}, err
}

func askSchema(ctx context.Context, provider plugin.Provider) (*shape.Package, error) {
	response, err := provider.GetSchema(ctx, plugin.GetSchemaRequest{})
	if err != nil {
		return nil, err
	}
	return convert(response.Schema)
}
