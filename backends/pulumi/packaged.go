package pulumi

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// postponeBlind adds the packages' components that, for want of a value, named no children or left out one
// that exists. A package skips what rests on an unknown, and that must not be read as a wish to delete it.
func (v *survey) postponeBlind() (found bool) {
	postponed := v.postponed
	named, omitted := map[addr.Address]bool{}, map[addr.Address]bool{}
	for _, o := range v.outcomes {
		if o.last != nil && o.place.Role == ledger.Object {
			named[o.place.Owner] = true
		}
	}
	for _, e := range v.state.Entries {
		if o := v.outcomes[e.URN]; e.IsReal() && !e.Delete && (o == nil || o.last == nil) {
			omitted[e.Owner] = true
		}
	}
	for _, goal := range v.goals {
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
func (v *survey) repeat(ctx context.Context) error {
	var children []resource.URN
	for urn, o := range v.outcomes {
		if o.last != nil && o.place.Role == ledger.Object && v.goals[urn] == nil && actionOf(*o.last) != "" {
			children = append(children, urn)
		}
	}
	if len(children) == 0 {
		return nil
	}
	quiet := v.options
	quiet.Progress = nil
	second, err := v.stack.survey(ctx, v.state.Clone(), v.adjustments, quiet)
	if err != nil {
		return err
	}
	v.repeated = map[resource.URN]value.Value{}
	for _, urn := range children {
		if o := second.outcomes[urn]; o != nil && o.last != nil {
			v.repeated[urn] = second.childInputs(o, visible(o.last.New.Inputs))
		}
	}
	return nil
}

// childInputs gives a child's inputs their secrets as they were sent.
func (v *survey) childInputs(o *outcome, inputs value.Value) value.Value {
	if sent := v.walk.SentToChild(o.last.URN); !sent.IsNull() {
		return fromProgram(inputs, sent, !v.stack.engine.Guards())
	}
	return inputs
}

// postponeUnready defers each package's component that has failed in a preview while something that it depends on
// is still to be installed. A manifest cannot be read before its CRD exists, and so the failure may pass.
func (v *survey) postponeUnready() (found bool) {
	for _, failed := range v.faults {
		node := failed.owner.Node()
		if declared := v.stack.program.Resources[node]; declared == nil || !declared.Packaged || v.postponed[node] != nil {
			continue
		}
		var waitsFor []addr.Address
		for ancestor := range v.stack.program.Graph.Ancestors(node) {
			// Nothing of Kubernetes' core group, such as a Namespace, can teach the cluster a kind.
			if declared := v.stack.program.Resources[ancestor]; declared != nil && v.changed[ancestor] &&
				!strings.HasPrefix(declared.Token, "kubernetes:core/") && declared.Token != shape.RandomToken {
				waitsFor = append(waitsFor, ancestor)
			}
		}
		if len(waitsFor) > 0 {
			v.postponed[node], found = slices.SortedFunc(slices.Values(waitsFor), addr.Compare), true
			v.notice(plan.Warning, kindDeferred, node.String(), "it is planned again once what it depends on is applied; if this is a mistake of its own, it fails then",
				"%s cannot be previewed yet: %s", node, failed.Message)
		}
	}
	return found
}
