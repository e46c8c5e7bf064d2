package apply

import (
	"context"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// What a plan could not check, because a value was unknown, is checked just before the step that depends on it.

// Configure runs the probes that the plan could not, before the provider's new config is stored.
func (p *phase) Configure(ctx context.Context, provider addr.Address, config value.Value) error {
	for _, unprobed := range p.x.plan.Probes {
		if _, done := p.x.probed.LoadOrStore(unprobed.Stored.Reference()+provider.String(), true); done || unprobed.Next.Owner != provider {
			continue
		}
		unprobed.Config = config
		lost, _ := p.x.stack.Missing(ctx, p.state, unprobed)
		if len(lost) == 0 {
			continue // Where they cannot be read at all, the steps will say why.
		}
		left, _ := p.x.stack.LeftBehind(ctx, p.state, unprobed)
		if len(left) > 0 || len(lost) == len(unprobed.Sample) && p.x.stack.HasCredentials(p.state, unprobed.Next) {
			return &backends.UnreviewedError{Address: provider.String(), What: "no longer find " + words.Few(lost, 5), Replan: true}
		}
	}
	return nil
}

// checkTakeover stops a create that the plan could not check, if its object exists. The next round can then tell what it is.
func (p *phase) checkTakeover(step engine.Step) error {
	wanted := p.x.plan.Wanted(step.URN)
	if !wanted.Unchecked || step.Op != deploy.OpCreate && step.Op != deploy.OpCreateReplacement || !p.x.stack.Engine.Embedded() {
		return nil
	}
	id := rules.Object{Type: string(step.URN.Type()), Inputs: property.Visible(step.New.Inputs)}.ImportID()
	if id == "" || step.Old != nil && string(step.Old.ID) == id && step.Old.Provider == step.New.Provider {
		return nil
	}
	// Where the cluster cannot be asked, the create will say why.
	if exists, _ := p.walk.Exists(step.New, id); exists {
		return &backends.UnreviewedError{Address: wanted.Place.Address, What: "take over an object that exists", Replan: true}
	}
	return nil
}
