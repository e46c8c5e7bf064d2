package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/shape"
)

// A provider remembers things: the version of its server, the kinds that a cluster has, the run that it talks to.
// This file says when a run must therefore not get a process that another run has had.

// writes numbers the creates, updates and deletes of a command.
type writes struct {
	count int
	last  map[resource.URN]int
	// kinds is the last one that may have changed which kinds a Kubernetes cluster has.
	kinds int
}

// wrote notes a call that has ended. One that has failed may have changed something too.
func (b *borrower) wrote(urn resource.URN) {
	if b.op != update {
		return
	}
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	w := &b.pool.writes
	w.count++
	if w.last == nil {
		w.last = map[resource.URN]int{}
	}
	w.last[urn] = w.count
	if kind := kubernetesKind(urn); kind == customResourceDefinition || kind == "APIService" || urn.Type() == shape.ReleaseToken {
		w.kinds = w.count
	}
}

// outdate says whether the command has changed what the process may have learnt since it was configured.
func (w *writes) outdate(c *process, b *borrower, n need) bool {
	if c.configured == nil {
		return false
	}
	since := c.configured.writes
	// A server that was upgraded or made anew may keep its address.
	if slices.ContainsFunc(n.restsOn, func(urn resource.URN) bool { return w.last[urn] > since }) {
		return true
	}
	// A command or an operator can install kinds too. The provider finds those by itself when it writes, but not when it plans.
	return c.plugin.isKubernetes() && (w.kinds > since || b.op != update && w.count > since || b.op == update && c.configured.cutOff)
}

// foundations gives what a provider depends on in a state, with the children of components among that.
func foundations(state *deploy.Snapshot, provider resource.URN) (urns []resource.URN) {
	for _, entry := range state.Resources {
		if entry.URN == provider {
			urns = append(urns, entry.Dependencies...)
		}
	}
	if len(urns) == 0 {
		return nil
	}
	among := map[resource.URN]bool{}
	for _, urn := range urns {
		among[urn] = true
	}
	for _, entry := range state.Resources { // Parents come first.
		if among[entry.Parent] {
			among[entry.URN], urns = true, append(urns, entry.URN)
		}
	}
	return urns
}

const customResourceDefinition = "CustomResourceDefinition"

// kubernetesKind is empty for the resource of another provider.
func kubernetesKind(urn resource.URN) string {
	if !rules.IsKubernetes(string(urn.Type())) {
		return ""
	}
	return strings.TrimSuffix(string(urn.Type().Name()), "Patch")
}

// reachOfCheck keeps a stack's CRDs from the others. The provider takes one that it has checked as installed,
// so their plans would depend on which stack came first.
func reachOfCheck(urn resource.URN) reach {
	if kubernetesKind(urn) == customResourceDefinition {
		return oneStack
	}
	return everyone
}

// reachOfComponent gives a run a process to itself for a package's components. They are programs that call back
// into the run, and Pulumi's SDKs keep that connection, and what they have registered, in global variables.
// The Kubernetes provider makes both anew for each call.
func reachOfComponent(token string) reach {
	if rules.IsKubernetes(token) {
		return everyone
	}
	return oneRun
}

// reachesCluster finds out whether the Kubernetes provider got through as it was configured. If not, it says nothing
// and never tries again. Asked for an object without a name, it looks at that first and then at the name,
// and sends no request either way.
func reachesCluster(provider plugin.Provider) bool {
	_, err := provider.Read(context.Background(), plugin.ReadRequest{URN: probeURN("kubernetes:core/v1:ConfigMap"), ID: "/"})
	return err != nil && strings.Contains(err.Error(), "failure to parse resource name")
}
