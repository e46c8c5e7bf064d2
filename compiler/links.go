package compiler

import (
	"cmp"
	"errors"
	"slices"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

type edge = graph.Edge[addr.Address]

func newGraph() *graph.Graph[addr.Address] { return graph.New(addr.Compare) }

type linkKey struct {
	from, to *node
	reason   graph.Reason
	relayed  bool
}

// follow records that the node comes after another. In a rehearsal, a node with `when` or `forEach` follows only its
// provider: it may exist only in stacks where its links close no cycle.
func (s *scope) follow(from *node, reason graph.Reason, at diag.Span) {
	n, key := s.node, linkKey{from, s.node, reason, s.relayed}
	if s.e.linked[key] || s.e.rehearsal && n.repetition().conditional() && reason != graph.Provider {
		return
	}
	s.e.linked[key] = true
	if from.inGraph() {
		n.links = append(n.links, link{from: from, reason: reason, at: at, relayed: s.relayed})
	}
	if from.isValue() && reason == graph.Reference && !s.relayed {
		n.reads = append(n.reads, from)
	}
	if from.include != nil && reason == graph.Reference && !s.relayed {
		n.reads = append(n.reads, from.reads[:from.deciding]...)
	}
}

func (s *scope) dependOn(dependencies []dependency) {
	for _, d := range dependencies {
		address := s.in.address(d.kind, d.name)
		if d.kind == addr.Whole {
			address = addr.Address{Component: d.name, Kind: addr.Whole}
		} else if d.kind == addr.Resource && s.in.def.included[d.name] != nil {
			address.Kind = addr.Whole
		}
		if from := s.e.program.nodes[address]; from != nil {
			s.follow(from, graph.DependsOn, d.at)
		}
	}
}

// link records what a source reads, without evaluating it and without finding fault with it.
func (s *scope) link(src *source) {
	if s.e.checking && src != nil && !src.Constant() {
		s.linkSource(src, false)
	}
}

// linkSource links the references on every branch that may be taken:
//
//	stage == 'prod' ? resources.a.id : resources.b.id       the condition is known: a or b
//	lookups.x.found ? resources.a.id : components.c.id      it is unknown: x, a and c
//
// Evaluation enters neither branch of an unknown condition, so it cannot notice that the stack lacks c.
// With strict, that is reported here.
func (s *scope) linkSource(src *source, strict bool) {
	s = s.at(src)
	var refs []expr.Ref
	if s.e.rehearsal {
		refs = src.SureRefs() // only a stack shows which of the branches go together
	} else {
		refs = src.Refs(s)
	}
	for _, ref := range refs {
		root := ref.Path[0]
		length := pathLength(root)
		if length == 1 || s.e.rehearsal && (root == "vars" || root == "components") {
			continue
		}
		path := s.named(ref.Path)
		optional := ref.Optional > 0 && ref.Optional < max(length, len(path))
		err := s.reach(path, func(n *node) {
			s.noteReading(n, ref)
			if s.follow(n, graph.Reference, ref.At); n.role == roleVar && !s.relayed {
				s.e.cell(n)
			}
		})
		if d, ok := errors.AsType[diag.Diagnostic](err); ok && strict && !optional && !s.reportedAt(ref.At) {
			d.At = ref.At
			s.report(d)
		}
		// What such a reference gives depends on what is ordered, just as if it had asked.
		switch {
		case root != "components":
		case len(ref.Path) == 1:
			for _, name := range sortedKeys(s.e.program.placed) {
				_, _ = s.Ordered(name)
			}
		case optional:
			_, _ = s.Ordered(ref.Path[1])
		}
	}
}

func (s *scope) reportedAt(at diag.Span) bool {
	return slices.ContainsFunc(s.problems, func(d diag.Diagnostic) bool { return start(d.At) == start(at) })
}

// reach visits the node at a path, or all those in the group that it leads to.
func (s *scope) reach(path []string, visit func(*node)) error {
	n, names, err := s.find(path)
	if n != nil {
		visit(n)
	}
	for _, name := range names {
		_ = s.reach(append(slices.Clip(path), name), visit)
	}
	return err
}

// linkCalls records the inputs that an expression may read once its unknown parts are known.
func (s *scope) linkCalls(src *source) {
	for _, call := range src.Calls() {
		if !call.Fixed {
			continue
		}
		switch roleOf(call) {
		case roleFile:
			_, _ = s.File(call.Arg)
		case roleAsset, roleArchive:
			_, _ = s.Asset(call.Name, call.Arg, call.Exclude)
		case roleEnv:
			_, _ = s.fetch(inputKey{role: roleEnv, name: call.Arg})
		case roleGroup:
			_, _ = s.InGroup(call.Arg)
		case roleOrdered:
			_, _ = s.Ordered(call.Arg)
		default:
		}
	}
}

func (b *binder) edge(from, to *node, reason graph.Reason, at diag.Span) {
	b.Graph.AddEdge(edge{From: from.address, To: to.address, Reason: reason, At: at})
}

// linkReferences builds the graph. A resource that is switched off stays in it, and relays its dependencies:
//
//	network ┄▶ firewall (when: false) ─▶ server        the server still comes after the network
//
// A relayed edge (┄▶) is left out where it would close a cycle. Two resources may well read each other
// if no stack has both.
func linkReferences(b *binder) {
	if anyRelayed := b.buildGraph(true); !anyRelayed || len(b.Graph.Cycles()) == 0 {
		return
	}
	b.buildGraph(false)
	var relayed []edge
	for _, n := range b.used {
		for _, l := range n.links {
			if l.relayed && b.isUsed[l.from] && l.from != n {
				relayed = append(relayed, edge{From: l.from.address, To: n.address, Reason: l.reason, At: l.at})
			}
		}
	}
	slices.SortFunc(relayed, func(x, y edge) int { return cmp.Or(addr.Compare(x.To, y.To), addr.Compare(x.From, y.From)) })
	for _, e := range relayed {
		if b.Graph.Path(e.To, e.From) == nil {
			b.Graph.AddEdge(e)
		}
	}
}

func (b *binder) buildGraph(withRelayed bool) (anyRelayed bool) {
	b.Graph = newGraph()
	for _, n := range b.used {
		b.Graph.AddNode(n.address)
		for _, l := range n.links {
			if anyRelayed = anyRelayed || l.relayed; b.isUsed[l.from] && (withRelayed || !l.relayed) {
				b.edge(l.from, n, l.reason, l.at)
			}
		}
		b.linkStructure(n)
	}
	return anyRelayed
}
