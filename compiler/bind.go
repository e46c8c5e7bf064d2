package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

var passes = []func(*binder){
	bindOrders,          // orders become components of the stack
	declareNodes,        // one node for each param, local, lookup, provider, resource and output
	flattenIncludes,     // and the same for each component that one includes
	evaluateKnown,       // all that is known already is evaluated, which shows what each node reads
	linkReferences,      // what a node reads, and dependsOn, become edges
	linkComponentWaits,  // whoever reads from a component that waits follows all of it
	linkChildProviders,  // the children of a package's component get the declared providers
	dropUnusedProviders, // a provider that none of them could take is not configured
	linkEntries,         // a component that waits before it starts follows all that it needs
	rejectCycles,
	linkLate,       // dependents outside a cycle wait for its late properties
	insertBarriers, // a resource that waits is kept apart from its dependents
	resolveMoves,
	checkPatches,
	warnOfDeprecated,
	concealSources, // what a secret is made from stays out of digests and state
	describe,
}

// binder builds one Program.
type binder struct {
	*Program
	evaluation *Evaluation
	ordered    []*placed
	// used are the nodes that the stack has.
	used       []*node
	isUsed     map[*node]bool
	offers     []offer
	stacksRead map[*node][]addr.Stack
	// instanceMoves are those that the instances of each resource have evaluated.
	instanceMoves map[*node][]move
	problems      diag.List
	// included are the instances of all includes, and flattened counts their nodes.
	included  []*placed
	flattened int
	// leastSizes remembers the answers of leastSize.
	leastSizes map[*definition]int
	// movesIn are those that includes give to the resources in them.
	movesIn map[*node][]move
	// faulty means that the stack has a mistake that was reported before.
	faulty bool
	chosen *choices
	// trial is set where the orders are not those of a user's file. See Catalog.TryOrders.
	trial *trial
}

func (c *Catalog) newBinder(s addr.Stack) *binder {
	b := &binder{Program: c.Empty(s), isUsed: map[*node]bool{}, stacksRead: map[*node][]addr.Stack{}, instanceMoves: map[*node][]move{}}
	b.evaluation = b.Evaluate()
	b.evaluation.checking, b.evaluation.binder, b.movesIn = true, b, map[*node][]move{}
	b.evaluation.tooCostly = map[*source]diag.List{}
	b.evaluation.linked, b.evaluation.inputs = map[linkKey]bool{}, map[inputKey]*node{}
	return b
}

// Bind makes the Program of one stack, and finds every mistake that shows before anything runs.
// It does not repeat what spec.Load or Compile reported, but the Program is nil if the stack has any mistake.
func (c *Catalog) Bind(s addr.Stack) (*Program, diag.List) {
	u := c.users[s.User]
	switch {
	case c.spec.Broken || u != nil && (u.Broken || u.overBudget):
		return nil, nil
	case !c.has(s):
		return nil, diag.List{c.unknownStack(diag.Span{}, s.String())}
	}
	b := c.newBinder(s)
	b.faulty = c.platform.faulty || u.faulty
	b.runPasses()
	problems := b.findings()
	if b.faulty || problems.HasErrors() {
		return nil, c.Conceal(c.fresh(problems))
	}
	return b.Program, c.Conceal(c.fresh(problems))
}

func (b *binder) runPasses() {
	for _, pass := range passes {
		if pass(b); b.flattened > mostIncluded {
			break
		}
	}
}

func (c *Catalog) newRehearsal(d *definition) *binder {
	b := c.newBinder(addr.Stack{})
	b.evaluation.rehearsal = true
	b.place(&order{name: d.Name, def: d})
	declareNodes(b)
	return b
}

// rehearse evaluates a component with every input unknown, which finds the mistakes that any stack would have.
func (c *Catalog) rehearse(d *definition) diag.List {
	b := c.newRehearsal(d)
	flattenIncludes(b)
	evaluateKnown(b)
	b.rehearseOrders(d)
	// Where a stack has the component, its cycles are reported from there, whole.
	if !c.orderedNames[d.title()] {
		linkReferences(b)
		rejectCycles(b)
	}
	problems := slices.DeleteFunc(b.findings(), func(d diag.Diagnostic) bool { return d.Code == codeNoStack })
	d.faulty = d.faulty || problems.HasErrors()
	return c.fresh(problems)
}

// findings gathers the problems of the nodes that the stack has, and lets go of what only binding needed.
func (b *binder) findings() diag.List {
	problems := b.problems
	visit := func(n *node) {
		for _, d := range n.problems {
			// In a file that could not be read whole, these follow from a `when` or `properties` that was lost.
			if !n.owner.def.Broken || d.Code != codeNotOrdered && d.Code != codeMissingProperty {
				problems.Add(d)
			}
		}
		n.problems, n.links = nil, nil
	}
	for _, n := range b.used {
		visit(n)
	}
	for _, n := range inputsOf(b.used) {
		visit(n)
	}
	for _, name := range sortedKeys(b.vars) {
		if n := b.vars[name]; n.untrusted {
			visit(n)
		}
	}
	return withoutEchoes(problems)
}

func (b *binder) use(n *node) {
	if !b.isUsed[n] {
		b.isUsed[n], b.used = true, append(b.used, n)
	}
}

func (b *binder) describePlaced(p *placed) *Component {
	c := b.component(p.order)
	c.Name, c.Definition, c.HasWait = p.title(), p.def.digest(), p.def.wait != nil
	c.MovedFrom = slices.Compact(slices.Sorted(slices.Values(texts(p.order.movedFrom))))
	for _, name := range p.def.names[addr.Output] {
		c.Outputs = append(c.Outputs, p.address(addr.Output, name))
	}
	return c
}

// describeIncluded also makes the definitions that an ordered component includes a part of its own.
func (b *binder) describeIncluded() {
	b.Included, b.Wholes = make(map[addr.Address]*Component, len(b.included)), map[addr.Address]bool{}
	inner := map[string][]string{}
	for _, p := range b.included {
		c := b.describePlaced(p)
		for _, m := range p.inclusion.movedFrom {
			c.MovedFrom = append(c.MovedFrom, wholeAt(m.from).String())
		}
		b.Included[p.frame.whole.address], inner[p.name] = c, append(inner[p.name], p.def.title()+" "+c.Definition)
	}
	for _, c := range b.Components {
		if len(inner[c.Name]) > 0 {
			var all printer
			all.set(append(inner[c.Name], c.Definition))
			c.Definition = all.done().String()
		}
	}
}

// describe fills in what is left of the Program's public parts.
func describe(b *binder) {
	for _, p := range b.ordered {
		b.Components = append(b.Components, b.describePlaced(p))
	}
	b.describeIncluded()
	b.nodes = make(map[addr.Address]*node, len(b.used))
	for _, n := range b.used {
		b.nodes[n.address] = n
		switch {
		case n.address.Kind == addr.Whole && !n.absent:
			b.Wholes[n.address] = n.frame.wait != nil
		case n.provider != nil:
			p := &Provider{Address: n.address, At: n.at, Package: n.provider.pkg}
			schema, _ := n.provider.schema.load()
			p.Unchecked = schema == nil
			b.Providers[n.address] = p
		case n.lookup != nil:
			b.Lookups[n.address] = &Lookup{
				Address: n.address, At: n.at, Token: n.signature.token, Provider: n.lookup.provider.address(n.owner),
				Absent: n.absent, Outputs: n.signature.outputs,
			}
			for _, stack := range b.stacksRead[n] {
				b.Reads, b.ReadAt[stack] = append(b.Reads, stack), n.at
			}
		}
	}
	slices.SortFunc(b.Reads, func(x, y addr.Stack) int { return strings.Compare(x.String(), y.String()) })
	b.Reads = slices.Compact(b.Reads)
	b.secrets = b.evaluation.secrets
}
