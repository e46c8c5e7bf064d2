package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/pkg/v3/host"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	installer "github.com/pulumi/pulumi/pkg/v3/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/platc/platc/backends/pulumi/internal/launch"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/words"
)

const (
	downloadsOff = "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION is set"
	thisMachine  = runtime.GOOS + "-" + runtime.GOARCH
)

func resourcePlugin(name string, version *semver.Version) workspace.PluginDescriptor {
	return workspace.PluginDescriptor{Kind: apitype.ResourcePlugin, Name: name, Version: version}
}

// pluginOf is the plugin of a package that is not Terraform's.
func pluginOf(req shape.Request) (workspace.PluginDescriptor, error) {
	version, err := pinnedVersion(req)
	described := resourcePlugin(req.Name, version)
	if p := req.Plugin; p != nil {
		described.Name, described.PluginDownloadURL, described.Checksums = cmp.Or(p.Name, req.Name), p.DownloadURL, p.Checksums
	}
	return described, err
}

// Label names a plugin with its version.
func Label(p workspace.PluginDescriptor) string {
	if p.Version == nil {
		return p.Name
	}
	return p.Name + " " + p.Version.String()
}

// ByHand says how to install a plugin.
func ByHand(p workspace.PluginDescriptor) string {
	command := "pulumi plugin install resource " + Label(p)
	if p.PluginDownloadURL != "" {
		command += " " + words.Shell("--server", p.PluginDownloadURL)
	}
	if sum := p.Checksums[thisMachine]; sum != nil {
		command += fmt.Sprintf(" --checksum %x", sum)
	}
	return fmt.Sprintf("put pulumi-resource-%s on PATH, or run `%s`", p.Name, command)
}

// Verifiable fails for a plugin that has checksums and none for this machine, which Pulumi would download unchecked.
func Verifiable(p workspace.PluginDescriptor) error {
	if len(p.Checksums) > 0 && p.Checksums[thisMachine] == nil {
		return fmt.Errorf("its `checksums` have none for %s, so that a download could not be checked", thisMachine)
	}
	return nil
}

// Install downloads a missing plugin that has checksums. The engine would do so without looking at them.
// It fails for a Terraform provider that the bridge would download against the user's will.
func (l *Loader) Install(ctx context.Context, req shape.Request) error {
	if l.schemas != nil {
		return nil
	}
	if req.Terraform != "" {
		t, err := findTerraform(l.site, req)
		if err != nil {
			return err
		}
		return t.parameter.Remote.obtainable()
	}
	if req.Plugin == nil || len(req.Plugin.Checksums) == 0 {
		return nil
	}
	described, err := pluginOf(req)
	if err != nil {
		return err
	}
	e := l.entry(req)
	e.mu.Lock()
	defer e.mu.Unlock()
	_, err = acquire(ctx, described)
	return err
}

// quiet drops what plugins log. What matters comes back as an error.
func quiet() diag.Sink {
	return diag.DefaultSink(io.Discard, io.Discard, diag.FormatOptions{Color: colors.Never})
}

// acquire finds a plugin as the engine will: on PATH, in Pulumi's plugin cache,
// or by downloading it into that cache.
func acquire(ctx context.Context, p workspace.PluginDescriptor) (path string, err error) {
	path, err = workspace.GetPluginPath(ctx, quiet(), p, nil)
	if _, missing := errors.AsType[*workspace.MissingError](err); !missing {
		return path, err
	}
	if err := Verifiable(p); err != nil {
		return "", fmt.Errorf("plugin %s is not installed, and %w", Label(p), err)
	}
	byHand := ByHand(p)
	if env.DisableAutomaticPluginAcquisition.Value() {
		return "", fmt.Errorf("plugin %s is not installed, and %s: unset that to download it, %s", Label(p), downloadsOff, byHand)
	}
	if err := Download(ctx, p); err != nil {
		return "", fmt.Errorf("plugin %s is not installed and could not be downloaded (%w): check its name and version, %s", Label(p), err, byHand)
	}
	return workspace.GetPluginPath(ctx, quiet(), p, nil)
}

// Download puts a plugin into Pulumi's cache. Pulumi's installer knows where the community's plugins are published.
func Download(ctx context.Context, p workspace.PluginDescriptor) error {
	_, err := installer.InstallPlugin(ctx, p, func(diag.Severity, string) {}, schema.NewLoaderServerFromContext, nil)
	// Its wrapper only adds advice of its own.
	if failed, ok := errors.AsType[*installer.InstallPluginError](err); ok {
		return failed.Err
	}
	return err
}

// site is where plugins run.
type site struct {
	// root is the platform's folder.
	root string
	// say, which may be nil, is told of a plugin that keeps platc waiting.
	say func(string)
}

// withProvider runs a plugin for as long as use takes.
func (s site) withProvider(ctx context.Context, p workspace.PluginDescriptor, use func(plugin.Provider) error) error {
	if _, err := acquire(ctx, p); err != nil {
		return err
	}
	pluginHost, err := host.New(ctx, quiet(), quiet(), nil, nil, schema.NewLoaderServerFromContext, nil, nil)
	if err != nil {
		return err
	}
	pluginCtx, err := plugin.NewContextWithRoot(ctx, quiet(), quiet(), pluginHost, s.root, s.root, nil, false, nil, nil, nil, nil, nil)
	if err != nil {
		return errors.Join(err, pluginHost.Close())
	}
	start := launch.New(Label(p), s.say)
	provider, err := start.Provider(pluginCtx, p, env.Global())
	if !launch.Abandoned(err) {
		defer pluginHost.Close()
		defer pluginCtx.Close()
	}
	if err != nil {
		return fmt.Errorf("plugin %s did not start: %w", Label(p), err)
	}
	return start.Await("describe its types", func() error { return use(provider) })
}

// fingerprint tells one build of a program from another without reading it,
// since a provider can be most of a gigabyte.
func fingerprint(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(target)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %d %d", target, info.Size(), info.ModTime().UnixNano()), nil
}
