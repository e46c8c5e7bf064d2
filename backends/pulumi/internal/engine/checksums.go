package engine

import (
	"fmt"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/providers"
	sdkproviders "github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// storedChecksums are those that a provider's entry has for a plugin. The engine stores them, and does not pass them on.
func storedChecksums(snapshot *deploy.Snapshot, spec workspace.PluginDescriptor) map[string][]byte {
	for _, state := range snapshot.Resources {
		if !sdkproviders.IsProviderType(state.Type) {
			continue
		}
		// The engine has read these already, and would have stopped at an error.
		inputs := resource.FromResourcePropertyMap(state.Inputs)
		name, _ := providers.GetProviderName(sdkproviders.GetProviderPackage(state.Type), inputs)
		version, _ := providers.GetProviderVersion(inputs)
		var checksums map[string][]byte
		if internal := inputs.Get("__internal"); internal.IsMap() {
			// Pulumi writes them in there, and its reader looks beside it.
			checksums, _ = providers.GetProviderChecksums(internal.AsMap())
		}
		if string(name) == spec.Name && fmt.Sprint(version) == fmt.Sprint(spec.Version) && len(checksums) > 0 {
			return checksums
		}
	}
	return nil
}
