package engine

import (
	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3"
)

// Version is the version of the Pulumi engine inside platc.
func Version() string { return engineVersion().String() }

// engineVersion is the SDK's, because the two are released together and the engine only learns its own from the linker.
func engineVersion() semver.Version { return sdk.Version }
