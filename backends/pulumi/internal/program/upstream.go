package program

import (
	"maps"
	"slices"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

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
type upstream struct{ onlyRead map[addr.Address]bool }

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
	for _, e := range w.Program.Graph.In(a) {
		from, read := w.nodes[e.From], e.Reason == graph.Reference
		switch e.From.Kind {
		case addr.Resource:
			if len(from.goals) == 0 {
				u.merge(from.upstream, false)
			} else if a.Kind != addr.Whole || e.From.Component != a.Component {
				u.add(e.From, read)
			}
		case addr.Whole:
			u.add(e.From, false)
			u.merge(from.upstream, false)
		case addr.Provider, addr.Late, addr.Barrier:
			// A provider is recorded apart. The other two stand beside an edge from their resource.
		case addr.Param, addr.Local, addr.Output, addr.Lookup, addr.Entry:
			u.merge(from.upstream, read)
		}
	}
	if a.Kind == addr.Entry {
		// A component's beforeCreate follows all that its resources read, which makes no dependency of each.
		u.onlyRead = map[addr.Address]bool{}
		for _, e := range w.Program.Graph.In(a) {
			if e.Reason == graph.DependsOn && e.From.Kind == addr.Whole {
				u.add(e.From, false)
				u.merge(w.nodes[e.From].upstream, false)
			}
		}
	}
	return u
}

// depend fills in a request's dependencies, and lists them.
func (w *Walk) depend(request *pulumirpc.RegisterResourceRequest, up *upstream, properties value.Value, more []addr.Address) []addr.Address {
	needs := map[addr.Address]bool{}
	urnsOf := func(sources []addr.Address) (urns []string) {
		w.noteReads(sources)
		for _, source := range sources {
			if source.Kind != addr.Resource {
				continue
			}
			if inst := w.nodes[source.Node()].instances[source]; inst != nil {
				needs[source] = true
				urns = append(append(urns, string(inst.urn)), inst.makers...)
			}
		}
		return urns
	}
	// Without an entry for each property, the engine would take every property to rest on every dependency.
	request.PropertyDependencies = make(map[string]*pulumirpc.RegisterResourceRequest_PropertyDependencies, properties.Len()+1)
	for _, key := range append(properties.Keys(), "id") {
		if v, ok := properties.Unmarked().Field(key); ok || properties.Len() == 0 {
			request.PropertyDependencies[key] = &pulumirpc.RegisterResourceRequest_PropertyDependencies{Urns: urnsOf(v.AllMarks().Sources)}
		}
	}
	// The map's own sources are those of properties that were left out.
	urnsOf(properties.Marks().Sources)
	urnsOf(more)
	narrowed := map[addr.Address]bool{}
	for source := range needs {
		narrowed[source.Node()] = true
	}
	for a, onlyRead := range up.onlyRead {
		switch {
		case a.Kind == addr.Whole:
			needs[a] = true
		case !onlyRead || !narrowed[a]:
			for instance := range w.nodes[a].instances {
				needs[instance] = true
			}
		}
	}
	sorted := slices.SortedFunc(maps.Keys(needs), addr.Compare)
	for _, a := range sorted {
		if a.Kind == addr.Whole {
			request.Dependencies = append(request.Dependencies, string(w.State.Parent(a.Component)))
		} else {
			request.Dependencies = append(request.Dependencies, string(w.nodes[a.Node()].instances[a].urn))
		}
	}
	return sorted
}

func mergeAddresses(a, b []addr.Address) []addr.Address {
	return value.Marks{Sources: a}.Union(value.Marks{Sources: b}).Sources
}
