package program

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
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

// resource is the goal's object as expressions see it.
func (g *Goal) resource(outputs value.Value, id string) value.Value {
	outputs = g.Resource.Outputs.Classify(readable(outputs, g.Sent))
	fields := make(map[string]value.Value, outputs.Len()+1)
	for _, key := range outputs.Keys() {
		if fields[key] = outputs.Get(key); slices.Contains(g.Options.SecretOutputs, key) {
			fields[key] = fields[key].Secret()
		}
	}
	if !g.Resource.Packaged {
		if fields["id"] = value.String(id); isUnknownID(id) {
			fields["id"] = value.Unknown()
		} else if property.IDRepeatsSecret(id, value.List(value.Map(fields), g.Sent)) {
			fields["id"] = fields["id"].Secret()
		}
	}
	if g.SecretAdopt {
		for key, field := range fields {
			fields[key] = property.MarkRepeats(field, g.Adopt)
		}
	}
	return value.Resource(string(g.URN), fields)
}

func (g *Goal) instance(v value.Value, id string) *instance {
	result := &instance{Member: ledger.Member{URN: g.URN}, value: v.Marked(value.Marks{Sources: []addr.Address{g.Address}})}
	if !v.Get("id").IsSecret() {
		result.ID = resource.ID(id) // It goes into the name of a join.
	}
	return result
}
