package packages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/platc/platc/internal/model/shape"
)

const programPrefix = "terraform-provider-"

// terraform is a Terraform provider, run through the bridge.
type terraform struct {
	site
	bridge    workspace.PluginDescriptor
	parameter parameter
	// version is 0.0.0 for a local provider, as the bridge reports it.
	version semver.Version
	// build is a local provider's fingerprint.
	build string
}

// parameter is the bridge's parameterization value.
type parameter struct {
	Remote   *remoteProvider `json:"remote,omitempty"`
	Local    *localProvider  `json:"local,omitempty"`
	Includes []string        `json:"includes,omitempty"`
	Name     string          `json:"providerName"`
}

type remoteProvider struct {
	URL     string `json:"url"`
	Version string `json:"version"`
}

type localProvider struct {
	Path string `json:"path"`
}

func (p parameter) encode() []byte {
	encoded, _ := json.Marshal(p) // only strings
	return encoded
}

// terraformNames maps Pulumi's tokens to Terraform's names for them.
type terraformNames struct {
	Resources map[string]string `json:"resources"`
	Functions map[string]string `json:"functions"`
}

// IsTerraform reports whether the bridge serves a package.
func IsTerraform(req shape.Request) bool {
	return req.Terraform != "" || req.Plugin != nil && req.Plugin.Name == BridgeName
}

// TerraformMapping is the bridge's account of how a Terraform provider's types and attributes are named in a package.
func (l *Loader) TerraformMapping(ctx context.Context, req shape.Request) (data []byte, err error) {
	ask := func(provider plugin.Provider) (err error) {
		data, err = askMapping(ctx, provider)
		return err
	}
	if req.Terraform != "" {
		t, err := findTerraform(l.site, req)
		if err != nil {
			return nil, err
		}
		err = t.run(ctx, nil, ask)
		return data, err
	}
	described, err := pluginOf(req)
	if err != nil {
		return nil, err
	}
	if err := remoteIn(req.Plugin.Parameters).obtainable(); err != nil {
		return nil, err
	}
	err = l.withProvider(ctx, described, func(provider plugin.Provider) error {
		if _, err := provider.Parameterize(ctx, withArguments(req.Plugin.Parameters)); err != nil {
			return err
		}
		return ask(provider)
	})
	return data, err
}

func askMapping(ctx context.Context, provider plugin.Provider) ([]byte, error) {
	response, err := provider.GetMapping(ctx, plugin.GetMappingRequest{Key: "terraform"})
	return response.Data, err
}

func findTerraform(at site, req shape.Request) (*terraform, error) {
	t := &terraform{site: at, bridge: chooseBridge(), parameter: parameter{Name: req.Name}}
	source := req.Terraform
	if isModule(at.root, source, req.Version != "") {
		return nil, moduleError(source)
	}
	if isLocal(source) {
		path, err := localPath(at.root, source)
		if err != nil {
			return nil, err
		}
		t.parameter.Local = &localProvider{Path: path}
		t.build, err = fingerprint(path)
		return t, err
	}
	version, err := pinnedVersion(req)
	if err != nil {
		return nil, err
	}
	if version == nil {
		return nil, fmt.Errorf("the Terraform provider %s needs a `version`, or it could change between a plan and its apply", source)
	}
	t.version = *version
	t.parameter.Remote = &remoteProvider{URL: source, Version: version.String()}
	return t, nil
}

// isLocal tells a path from a name in a registry, where no provider may have the prefix in its name.
func isLocal(source string) bool {
	return filepath.IsAbs(source) || strings.HasPrefix(source, ".") || strings.HasPrefix(filepath.Base(source), programPrefix)
}

// localPath leaves links as they are: the path is stored in state, and a link
// lets it outlive an upgrade of the provider.
func localPath(root, source string) (string, error) {
	if !strings.HasPrefix(filepath.Base(source), programPrefix) {
		return "", fmt.Errorf("%s is not a Terraform provider: give the path of a program named %sNAME. Terraform modules are not supported", source, programPrefix)
	}
	path := source
	if !filepath.IsAbs(source) && filepath.Base(source) != source {
		path = filepath.Join(root, source)
	}
	found, err := exec.LookPath(path)
	switch {
	case err == nil:
		return filepath.Abs(found)
	case filepath.Base(source) == source:
		return "", fmt.Errorf("%s is not on PATH: install it, give its path (./%[1]s), or give its registry name and a version", source)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no Terraform provider at %s: a relative path starts at the platform's folder", path)
	}
	return "", fmt.Errorf("the Terraform provider at %s is not an executable file: %w", path, errors.Unwrap(err))
}

func (t *terraform) key() string {
	return Label(t.bridge) + " " + string(t.parameter.encode()) + " " + t.build
}

// fetch never asks for the whole schema, which for AWS takes a minute and
// gigabytes. It gets all names once, and describes only the types in use.
func (t *terraform) fetch(ctx context.Context, tokens []string, known *inventory) (*contents, error) {
	if known == nil {
		names, err := t.names(ctx)
		if remote := t.parameter.Remote; err != nil && remote != nil && registryModule.MatchString(remote.URL) {
			return nil, moduleError(remote.URL)
		} else if err != nil {
			return nil, err
		}
		known = &inventory{names: names}
	}
	resources := slices.Sorted(maps.Keys(known.names.Resources))
	functions := slices.Sorted(maps.Keys(known.names.Functions))
	tokens = slices.Concat(tokens, known.described)
	includes := []string{"-"} // matches nothing, where an empty list would mean everything
	for _, token := range matching(resources, tokens) {
		includes = append(includes, known.names.Resources[token])
	}
	for _, token := range matching(functions, tokens) {
		includes = append(includes, known.names.Functions[token])
	}

	var pkg *shape.Package
	err := t.run(ctx, includes, func(provider plugin.Provider) (err error) {
		pkg, err = askSchema(ctx, provider)
		return err
	})
	if err != nil {
		return nil, err
	}
	pkg.ResourceNames, pkg.FunctionNames = resources, functions
	// Terraform's schemas do not say which settings may come from the
	// environment, so only the provider can tell that one is missing.
	pkg.Config.Required = nil
	return &contents{pkg: pkg, names: known.names}, nil
}

// names reads the mapping that the bridge offers to converters of Terraform code.
func (t *terraform) names(ctx context.Context) (*terraformNames, error) {
	type section map[string]struct {
		Token string `json:"tok"`
	}
	var mapping struct{ Resources, DataSources section }
	err := t.run(ctx, nil, func(provider plugin.Provider) error {
		data, err := askMapping(ctx, provider)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &mapping)
	})
	byToken := func(s section) map[string]string {
		names := make(map[string]string, len(s))
		for name, item := range s {
			names[item.Token] = name
		}
		return names
	}
	return &terraformNames{Resources: byToken(mapping.Resources), Functions: byToken(mapping.DataSources)}, err
}

// run starts a bridge, which can be parameterized only once.
func (t *terraform) run(ctx context.Context, includes []string, use func(plugin.Provider) error) error {
	if err := t.parameter.Remote.obtainable(); err != nil {
		return err
	}
	value := t.parameter
	value.Includes = includes
	return t.withProvider(ctx, t.bridge, func(provider plugin.Provider) error {
		_, err := provider.Parameterize(ctx, plugin.ParameterizeRequest{
			Parameters: &plugin.ParameterizeValue{Name: value.Name, Version: t.version, Value: value.encode()},
		})
		if err == nil {
			err = use(provider)
		}
		if err != nil {
			return fmt.Errorf("the Terraform provider for %s gave no schema: %w", value.Name, err)
		}
		return nil
	})
}
