package preview

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// postponeBlind adds the packages' components that, for want of a value, named no children or left out one
// that exists. A package skips what rests on an unknown, and that must not be read as a wish to delete it.
func (d *dryRun) postponeBlind() (found bool) {
	postponed := d.learnt.postponed
	named, omitted := map[addr.Address]bool{}, map[addr.Address]bool{}
	for _, o := range d.outcomes {
		if o.last != nil && o.place.Role == ledger.Object {
			named[o.place.Owner] = true
		}
	}
	for _, e := range d.state.Entries {
		if o := d.outcomes[e.URN]; e.IsReal() && !e.Delete && (o == nil || o.last == nil) {
			omitted[e.Owner] = true
		}
	}
	for _, goal := range d.goals {
		if node := goal.Address.Node(); goal.Resource.Packaged && len(goal.Unknown) > 0 && (!named[goal.Address] || omitted[goal.Address]) {
			postponed[node] = value.Marks{Sources: postponed[node]}.Union(value.Marks{Sources: goal.Unknown}).Sources
			found = true
		}
	}
	return found
}

// repeat previews a second time if a package's child would change. A package may read what the spec does not hold,
// such as a chart's files, so an approval must cover the children's properties. It may also make up a password or a
// name each time, which no approval could match. Only a second preview tells the two apart.
func (d *dryRun) repeat(ctx context.Context) error {
	var children []resource.URN
	for urn, o := range d.outcomes {
		if o.last != nil && o.place.Role == ledger.Object && d.goals[urn] == nil && o.last.Action() != "" {
			children = append(children, urn)
		}
	}
	if len(children) == 0 {
		return nil
	}
	quiet := d.options
	quiet.Progress = nil
	second, err := runDry(ctx, d.stack, d.state.Clone(), d.learnt, quiet)
	if err != nil {
		return err
	}
	d.repeated = map[resource.URN]value.Value{}
	for _, urn := range children {
		if o := second.outcomes[urn]; o != nil && o.last != nil {
			d.repeated[urn] = second.childInputs(o, property.Visible(o.last.New.Inputs))
		}
	}
	return nil
}

// childInputs gives a child's inputs their secrets as they were sent.
func (d *dryRun) childInputs(o *outcome, inputs value.Value) value.Value {
	if sent := d.walk.SentToChild(o.last.URN); !sent.IsNull() {
		return rules.FromProgram(inputs, sent, !d.stack.Engine.Embedded())
	}
	return inputs
}

// children are the objects of all packages' components, for the policies that judge each resource.
func (f *findings) children() (found []*change.Change) {
	for urn, o := range f.run.outcomes {
		if o.registered() && o.place.Child && o.place.Role == ledger.Object {
			c := f.about(o.place, urn, nil)
			c.After = f.redactor.Value(f.run.childInputs(o, property.Visible(o.last.New.Inputs)))
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *change.Change) int { return strings.Compare(a.Address, b.Address) })
	return found
}

// postponeUnready defers each package's component that has failed in a preview while something that it depends on
// is still to be installed. A manifest cannot be read before its CRD exists, and so the failure may pass.
func (d *dryRun) postponeUnready() (found bool) {
	for owner, failed := range d.report.Failures() {
		node := owner.Node()
		if declared := d.stack.Program.Resources[node]; declared == nil || !declared.Packaged || d.learnt.postponed[node] != nil {
			continue
		}
		var waitsFor []addr.Address
		for ancestor := range d.stack.Program.Graph.Ancestors(node) {
			// Nothing of Kubernetes' core group, such as a Namespace, can teach the cluster a kind.
			if declared := d.stack.Program.Resources[ancestor]; declared != nil && d.changed[ancestor] &&
				!strings.HasPrefix(declared.Token, "kubernetes:core/") && declared.Token != shape.RandomToken {
				waitsFor = append(waitsFor, ancestor)
			}
		}
		if len(waitsFor) > 0 {
			d.learnt.postponed[node], found = slices.SortedFunc(slices.Values(waitsFor), addr.Compare), true
			d.learnt.notice(plan.Warning, kindDeferred, node.String(), "it is planned again once what it depends on is applied; if this is a mistake of its own, it fails then",
				"%s cannot be previewed yet: %s", node, failed.Message)
		}
	}
	return found
}
