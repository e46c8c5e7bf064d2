package packages

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/blang/semver"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Registration tells the engine which plugin serves a package.
type Registration struct {
	// Package is to be registered, and its ref passed with every resource and
	// function of the package. It is nil for a plain plugin of Pulumi's own.
	Package *pulumirpc.RegisterPackageRequest
	// Version is for the provider resource. It is empty for a plugin that is not pinned.
	Version string
}

// Registration ignores req.Tokens, and starts a process only for parameters that are new to the cache.
// The result is stored in state, where any change to it shows as an update of the provider.
func (l *Loader) Registration(req shape.Request) (Registration, error) {
	if l.schemas != nil {
		return Registration{}, nil
	}
	if req.Terraform == "" {
		return l.nativeRegistration(req)
	}
	provider, err := findTerraform(l.site, req)
	if err != nil {
		return Registration{}, err
	}
	version := provider.version.String()
	return Registration{Version: version, Package: &pulumirpc.RegisterPackageRequest{
		Name:             BridgeName,
		Version:          provider.bridge.Version.String(),
		Parameterization: &pulumirpc.Parameterization{Name: req.Name, Version: version, Value: provider.parameter.encode()},
	}}, nil
}

func (l *Loader) nativeRegistration(req shape.Request) (r Registration, err error) {
	described, err := pluginOf(req)
	if err != nil || described.Version == nil {
		return r, err // Package spec asks for a version wherever there is more to say of a plugin.
	}
	if r.Version = described.Version.String(); req.Plugin == nil {
		return r, nil
	}
	r.Package = &pulumirpc.RegisterPackageRequest{
		Name: described.Name, Version: r.Version, DownloadUrl: described.PluginDownloadURL, Checksums: described.Checksums,
	}
	if req.Plugin.Parameters != nil {
		req.Tokens = nil
		made, err := l.Load(req)
		if err != nil {
			return Registration{}, err
		}
		r.Version = made.Version
		r.Package.Parameterization = &pulumirpc.Parameterization{Name: made.Name, Version: made.Version, Value: made.Parameter}
	}
	return r, nil
}

// Internal is what the engine keeps of it under `__internal`, among the inputs of the provider's entry.
func (r Registration) Internal() value.Value {
	fields, checksums := map[string]value.Value{}, map[string]value.Value{}
	if url := r.Package.GetDownloadUrl(); url != "" {
		fields["pluginDownloadURL"] = value.String(url)
	}
	for machine, sum := range r.Package.GetChecksums() {
		checksums[machine] = value.String(hex.EncodeToString(sum))
	}
	if len(checksums) > 0 {
		fields["pluginChecksums"] = value.Map(checksums)
	}
	if parameter := r.Package.GetParameterization(); parameter != nil {
		fields["name"], fields["version"] = value.String(r.Package.GetName()), value.String(r.Package.GetVersion())
		fields["parameterization"] = value.String(base64.StdEncoding.EncodeToString(parameter.GetValue()))
	}
	return value.Map(fields)
}

// pinnedVersion is nil where req has none. It refuses 7 and 7.1, which Pulumi
// would take for 7.0.0 and 7.1.0 and not for the newest of their line.
func pinnedVersion(req shape.Request) (*semver.Version, error) {
	if req.Version == "" {
		return nil, nil
	}
	version, err := semver.Parse(strings.TrimPrefix(req.Version, "v"))
	if err != nil {
		return nil, fmt.Errorf("version %q of %s is not an exact version: write all three numbers, as in 1.25.0", req.Version, req.Name)
	}
	return &version, nil
}
