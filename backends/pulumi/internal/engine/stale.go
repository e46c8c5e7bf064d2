package engine

import (
	"context"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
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

// register notes an entry that the run is about to write. A new provider is configured before any state has it.
func (b *borrower) register(entry *pkgresource.State) {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	b.registered = append(b.registered, &pkgresource.State{URN: entry.URN, Parent: entry.Parent, Dependencies: entry.Dependencies})
}

// foundations gives what a provider depends on, in the state that the run started from or in the run.
// A join stands for its members, and a component for its children.
func (b *borrower) foundations(before *deploy.Snapshot, provider resource.URN) (urns []resource.URN) {
	b.pool.mu.Lock()
	entries := slices.Concat(before.Resources, b.registered)
	b.pool.mu.Unlock()
	standsFor := map[resource.URN][]resource.URN{}
	for _, entry := range entries {
		standsFor[entry.Parent] = append(standsFor[entry.Parent], entry.URN)
		if entry.URN == provider || ledger.IsJoin(entry.URN) {
			standsFor[entry.URN] = append(standsFor[entry.URN], entry.Dependencies...)
		}
	}
	seen := map[resource.URN]bool{}
	for queue := slices.Clone(standsFor[provider]); len(queue) > 0; queue = queue[1:] {
		if urn := queue[0]; !seen[urn] {
			seen[urn], urns, queue = true, append(urns, urn), append(queue, standsFor[urn]...)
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
