package packages

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// BridgeName is the Pulumi plugin that runs Terraform providers.
const BridgeName = "terraform-provider"

// chooseBridge gives the plugin with a version of its own, without which the engine would look for it at the Terraform provider's.
// A machine that may not download goes on with the one that the first release asked for.
func chooseBridge() workspace.PluginDescriptor {
	current := resourcePlugin(BridgeName, &semver.Version{Major: 1, Minor: 2})
	former := resourcePlugin(BridgeName, &semver.Version{Major: 1, Minor: 1, Patch: 3})
	if env.DisableAutomaticPluginAcquisition.Value() && !workspace.HasPlugin(current) && workspace.HasPlugin(former) {
		return former
	}
	return current
}

// Obtainable fails if the bridge, given this parameterization value, would download a provider although that is forbidden.
func Obtainable(value []byte) error {
	var p parameter
	if err := json.Unmarshal(value, &p); err != nil {
		return fmt.Errorf("reading the parameter of a Terraform provider: %w", err)
	}
	return p.Remote.obtainable()
}

// remoteIn is the provider of a registry that the bridge's arguments name, or nil.
func remoteIn(arguments []string) *remoteProvider {
	if len(arguments) == 0 || isLocal(arguments[0]) || strings.HasPrefix(arguments[0], "-") {
		return nil
	}
	remote := &remoteProvider{URL: arguments[0], Version: "*"}
	if len(arguments) > 1 {
		if exact, err := semver.Parse(strings.TrimPrefix(arguments[1], "v")); err == nil {
			remote.Version = exact.String()
		}
	}
	return remote
}

// obtainable heeds the variable that forbids downloads, which the bridge does not. r is nil for a local provider.
func (r *remoteProvider) obtainable() error {
	if r == nil || !env.DisableAutomaticPluginAcquisition.Value() || r.downloaded() {
		return nil
	}
	return fmt.Errorf("the Terraform provider %s %s is not installed, and %s: unset that to download it, or give `terraform` the path of its program",
		r.URL, r.Version, downloadsOff)
}

// downloaded looks in the bridge's cache, laid out as HOST/NAMESPACE/TYPE/VERSION.
func (r *remoteProvider) downloaded() bool {
	dir := os.Getenv("PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR")
	if dir == "" {
		dir, _ = workspace.GetPulumiPath("dynamic_tf_plugins") // without a home, nothing is found
	}
	address := strings.ToLower(r.URL)
	address = strings.Repeat("*/", max(0, 2-strings.Count(address, "/"))) + address
	found, _ := fs.Glob(os.DirFS(dir), address+"/"+r.Version)
	return len(found) > 0
}
