package pulumi

import (
	"context"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// Kubernetes creates by applying, which succeeds on an object that exists. The stack would then own someone
// else's object, and delete it one day. So each create is checked: by the plan, or else just before it runs.

// occupancy says whether the place of a new object is taken.
type occupancy uint8

const (
	free occupancy = iota
	taken
	// untold means that its name or its cluster is not known yet, or that the cluster did not answer.
	untold
)

// findTakeovers runs at the end of a survey, while the providers still can be asked.
func (v *survey) findTakeovers(ctx context.Context) error {
	if err := v.catchUp(ctx); err != nil {
		return err
	}
	v.seen.Lock()
	defer v.seen.Unlock()
	var inv *inventory
	for _, o := range v.creations() {
		object, provider := v.planned(o), v.providerOf(o)
		if !object.TakesOver() || provider == nil || rules.Renders(v.configOf(provider)) {
			continue
		}
		if inv == nil {
			inv = v.inventory()
		}
		exists, known := rules.ExistsByDryRun(visible(o.last.New.Outputs))
		if len(inv.Same(nil, object)) > 0 {
			continue // It is the stack's own.
		}
		if id := object.ImportID(); !known && id != "" && object.Site.Provider != "" {
			var err error
			exists, err = v.walk.Exists(o.last.New, id)
			known = err == nil
		}
		if !known {
			o.occupancy = untold
		} else if exists {
			o.occupancy = taken
		}
	}
	return nil
}

func (f *findings) reviewTakeover(o *outcome) {
	if o.occupancy != taken {
		return
	}
	object := f.planned(o)
	id := f.redactor.text(object.ImportID())
	help := fmt.Sprintf("if it is meant to be this stack's, add `adopt: %s`, which also leaves it in place when the resource is removed; or give it another name", value.String(id))
	if o.place.IsChild() {
		help = "take it out of what the package makes, and declare it as a resource with `adopt`; or give it another name"
	}
	f.notice(plan.Review, kindAdopt, o.place.Address, help+". To own it, and delete it with the resource, approve this plan at the prompt or with --approve",
		"%s would take over the %s %s, which exists and is not this stack's", o.place.Address, object.Type[strings.LastIndexByte(object.Type, ':')+1:], id)
}

// checkUntold stops a create that the plan could not check, if its object exists. The next round can then tell what it is.
func (p *phase) checkUntold(step engine.Step) error {
	o := p.x.outcomes[step.URN]
	if o == nil || o.occupancy != untold || step.Op != deploy.OpCreate && step.Op != deploy.OpCreateReplacement || !p.x.stack.engine.Guards() {
		return nil
	}
	id := rules.Object{Type: string(step.URN.Type()), Inputs: visible(step.New.Inputs)}.ImportID()
	if id == "" || step.Old != nil && string(step.Old.ID) == id && step.Old.Provider == step.New.Provider {
		return nil
	}
	// Where the cluster cannot be asked, the create will say why.
	if exists, _ := p.walk.Exists(step.New, id); exists {
		return &backends.UnreviewedError{Address: o.place.Address, What: "take over an object that exists", Replan: true}
	}
	return nil
}
