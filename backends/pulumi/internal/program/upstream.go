package program

import (
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// upstream is what a node depends on, in terms that the state can record: resources, and whole components.
//
// A resource with forEach is one node and many objects. A node that only reads values of it, which onlyRead says with
// true, depends on just the instances that those values came from. One that names it in dependsOn depends on all:
//
//	${resources.disks['a'].id}     ─▶ disks[a]
//	dependsOn: [disks]             ─▶ disks[a], disks[b]
type upstream struct {
	onlyRead map[addr.Address]bool
	shared   func() (shared, error)
}

func (u *upstream) add(a addr.Address, onlyRead bool) {
	if was, ok := u.onlyRead[a]; !ok || was {
		u.onlyRead[a] = onlyRead
	}
}

func (u *upstream) merge(other *upstream, onlyRead bool) {
	for a, read := range other.onlyRead {
		u.add(a, read && onlyRead)
	}
}

// upstreamOf looks through values, lookups and resources without instances.
func (w *Walk) upstreamOf(a addr.Address) *upstream {
	u := &upstream{onlyRead: map[addr.Address]bool{}}
	u.shared = sync.OnceValues(func() (shared, error) { return w.sharedOf(u) })
	for _, e := range w.Program.Graph.In(a) {
		from, read := w.nodes[e.From], e.Reason == graph.Reference
		if a.Kind == addr.Entry && e.Reason != graph.DependsOn {
			continue // A component's beforeCreate follows all that its resources read, which makes no dependency of each.
		}
		switch e.From.Kind {
		case addr.Resource:
			if len(from.goals) == 0 {
				u.merge(from.upstream, false)
			} else if a.Kind != addr.Whole || a.Name != "" || e.From.Component != a.Component {
				u.add(e.From, read)
			}
		case addr.Whole:
			// An included component has no entry of its own to depend on, so its resources stand for it.
			if e.From.Name == "" {
				u.add(e.From, false)
			}
			u.merge(from.upstream, false)
		case addr.Provider, addr.Late, addr.Barrier:
			// A provider is recorded apart. The other two stand beside an edge from their resource.
		case addr.Param, addr.Local, addr.Output, addr.Lookup, addr.Entry:
			u.merge(from.upstream, read)
		}
	}
	return u
}

// shared is the part of a node's dependencies that is the same for all its instances.
type shared struct {
	needs []ledger.Member
	// read are the resources that the node only reads.
	read []addr.Address
}

func (w *Walk) sharedOf(u *upstream) (s shared, err error) {
	var named []ledger.Member
	for a, onlyRead := range u.onlyRead {
		switch {
		case a.Kind == addr.Whole && w.memory.omitted[a] && w.State.Live(w.State.Parent(a.Component)) == nil:
			// It is left out and has never been applied, so there is nothing to depend on.
		case a.Kind == addr.Whole:
			// It stays out of joins: what it means depends on whether the dependent is in that component, as after a move.
			s.needs = append(s.needs, ledger.Member{URN: w.State.Parent(a.Component)})
		case onlyRead:
			s.read = append(s.read, a)
		default:
			all, err := w.nodes[a].all()
			if err != nil {
				return s, err
			}
			named = append(named, all...)
		}
	}
	named, err = w.joined(named)
	s.needs = append(s.needs, named...)
	return s, err
}

// depend fills in a request's dependencies, and lists them. deciders are the sources of its when, forEach and the like.
func (w *Walk) depend(request *pulumirpc.RegisterResourceRequest, up *upstream, properties value.Value, deciders []addr.Address) ([]resource.URN, error) {
	common, err := up.shared()
	if err != nil {
		return nil, err
	}
	needs, narrowed := slices.Clone(common.needs), map[addr.Address]bool{}
	instancesOf := func(sources []addr.Address) (found []*instance) {
		w.noteReads(sources)
		for _, source := range sources {
			if source.Kind != addr.Resource {
				continue
			}
			if inst := w.nodes[source.Node()].instances[source]; inst != nil {
				found, narrowed[source.Node()] = append(found, inst), true
			}
		}
		return found
	}
	// Without an entry for each property, the engine would take every property to rest on every dependency.
	// No join stands in these: a delete-first replacement takes along only what names it there.
	request.PropertyDependencies = make(map[string]*pulumirpc.RegisterResourceRequest_PropertyDependencies, properties.Len()+1)
	for _, key := range append(properties.Keys(), "id") {
		if v, ok := properties.Unmarked().Field(key); ok || properties.Len() == 0 {
			var urns []string
			for _, inst := range instancesOf(v.AllMarks().Sources) {
				needs, urns = append(needs, inst.Member), append(append(urns, string(inst.URN)), inst.makers...)
			}
			request.PropertyDependencies[key] = &pulumirpc.RegisterResourceRequest_PropertyDependencies{Urns: urns}
		}
	}
	// The rest gives no property its value. The map's own sources are those of properties that were left out.
	var rest []ledger.Member
	for _, inst := range instancesOf(mergeAddresses(properties.Marks().Sources, deciders)) {
		rest = append(rest, inst.Member)
	}
	if rest, err = w.joined(rest); err != nil {
		return nil, err
	}
	for _, a := range common.read {
		if !narrowed[a] {
			all, err := w.nodes[a].all()
			if err != nil {
				return nil, err
			}
			rest = append(rest, all...)
		}
	}
	urns := urnsOf(distinct(append(needs, rest...)))
	request.Dependencies = texts(urns)
	return urns, w.throughProxies(request)
}

func mergeAddresses(a, b []addr.Address) []addr.Address {
	return value.Marks{Sources: a}.Union(value.Marks{Sources: b}).Sources
}
