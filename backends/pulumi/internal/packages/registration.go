package packages

import (
	"fmt"
	"strings"

	"github.com/blang/semver"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/internal/model/shape"
)

// Registration tells the engine which plugin serves a package.
type Registration struct {
	// Package is to be registered, and its ref passed with every resource and
	// function of the package. It is nil for a plain plugin.
	Package *pulumirpc.RegisterPackageRequest
	// Version is for the provider resource. It is empty for a plugin that is not pinned.
	Version string
}

// Registration starts no process and ignores req.Tokens. The result is stored
// in state, where any change to it shows as an update of the provider.
func (l *Loader) Registration(req shape.Request) (Registration, error) {
	if req.Terraform == "" {
		version, err := pinnedVersion(req)
		if err != nil || version == nil {
			return Registration{}, err
		}
		return Registration{Version: version.String()}, nil
	}
	provider, err := findTerraform(l.root, req)
	if err != nil {
		return Registration{}, err
	}
	version := provider.version.String()
	return Registration{Version: version, Package: &pulumirpc.RegisterPackageRequest{
		Name:             bridge.Name,
		Version:          bridge.Version.String(),
		Parameterization: &pulumirpc.Parameterization{Name: req.Name, Version: version, Value: provider.parameter.encode()},
	}}, nil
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
