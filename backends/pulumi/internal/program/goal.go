package program

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Goal is an instance on its way to the engine.
type Goal struct {
	compiler.Instance
	Resource *compiler.Resource
	URN      resource.URN
	// Sent starts as the instance's Properties, and is what the engine gets.
	Sent value.Value
	// Import is the id of the object to take over.
	Import string
	// StandIn makes a preview register an entry that no provider is asked about.
	StandIn bool
	// Exists asks the provider whether the object to adopt exists. Known is false where it cannot say yet.
	Exists func() (exists, known bool, err error)
	// Dependencies are the URNs that the state will record for it. Some may be joins.
	Dependencies []resource.URN
	// Unknown are its providers whose config a preview does not know and, for a package's component, the sources of unknown properties.
	Unknown []addr.Address
	// Defaults are those that SendDefaults has added to written, the properties that the spec gives.
	Defaults shape.Defaults
	written  value.Value
}

// SendDefaults starts Properties and Sent anew, with these defaults. A late property gets none: its value is on its way.
func (g *Goal) SendDefaults(defaults shape.Defaults) {
	g.Defaults, g.Properties = defaults, defaults.Fill(g.Resource.Inputs, g.written)
	for _, path := range g.Resource.Late {
		g.Properties = g.Properties.Without(path)
	}
	g.Sent = g.Properties
}

// RetainIfAdopted sets retainOnDelete for an object that platc did not create, unless the spec has that key.
func (g *Goal) RetainIfAdopted(adopted bool) {
	if adopted && g.Options.RetainOnDelete == nil {
		g.Options.RetainOnDelete = &adopted
	}
}

// LeaveLateAlone keeps the late properties of an object that is being adopted. They are not sent yet, which would clear them.
func (g *Goal) LeaveLateAlone() {
	for _, path := range g.Resource.Late {
		if g.Import != "" {
			g.Options.IgnoreChanges = append(slices.Clip(g.Options.IgnoreChanges), path.String())
		}
	}
}
