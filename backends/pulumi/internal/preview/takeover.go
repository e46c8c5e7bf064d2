package preview

import (
	"context"
	"fmt"
	"strings"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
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

// findTakeovers runs at the end of a dry run, while the providers still can be asked.
func (d *dryRun) findTakeovers(ctx context.Context) error {
	if err := d.catchUp(ctx); err != nil {
		return err
	}
	d.seen.Lock()
	defer d.seen.Unlock()
	var inv *stack.Inventory
	for _, o := range d.creations() {
		object, provider := d.planned(o), d.providerOf(o)
		if !object.TakesOver() || provider == nil || rules.Renders(d.configOf(provider)) {
			continue
		}
		if inv == nil {
			inv = d.inventory()
		}
		exists, known := rules.ExistsByDryRun(property.Visible(o.last.New.Outputs))
		if len(inv.Same(nil, object)) > 0 {
			continue // It is the stack's own.
		}
		if id := object.ImportID(); !known && id != "" && object.Site.Provider != "" {
			var err error
			exists, err = d.walk.Exists(o.last.New, id)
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
	object := f.run.planned(o)
	id := f.redactor.Text(object.ImportID())
	help := fmt.Sprintf("if it is meant to be this stack's, add `adopt: %s`, which also leaves it in place when the resource is removed; or give it another name", value.String(id))
	help += ". If another tool manages it, bring its state in with `platc import`"
	if o.place.Child {
		help = "if another tool manages it, bring its state in with `platc import`; or take it out of what the package makes, and declare it as a resource with `adopt`; or give it another name"
	}
	f.learnt.notice(plan.Review, kindAdopt, o.place.Address, help+". To own it, and delete it with the resource, approve this plan at the prompt or with --approve",
		"%s would take over the %s %s, which exists and is no resource of this stack", o.place.Address, object.Type[strings.LastIndexByte(object.Type, ':')+1:], id)
}
