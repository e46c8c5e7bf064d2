package order

import (
	"slices"
	"strings"
	"testing/fstest"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/testing/oracle"
	"github.com/platc/platc/spec"
)

const unknown = "?"

// preview stands in for the backend's: it finds the changes that take a world to a platform.
type preview struct {
	Input
	platform oracle.Platform
	world    *oracle.World
	program  *compiler.Program
	// objects is parallel to the first of Input.Objects.
	objects []*oracle.Object
	changes map[string]Change
	changed map[addr.Address]bool // by node
	// taken has, for each object that a cascade deletes, the replaced objects that it is bound to.
	taken map[*oracle.Object][]*oracle.Object
}

func at(text string) addr.Address {
	if oracle.WaitsOutside(text) {
		text = strings.TrimSuffix(text, "/") + " (include)"
	}
	a, err := addr.Parse(text)
	if err != nil {
		panic(err)
	}
	return a
}

// nameOf is the reverse of at.
func nameOf(a addr.Address) string { return strings.Replace(a.String(), " (include)", "/", 1) }

func compile(p oracle.Platform) (*compiler.Program, error) {
	files := fstest.MapFS{}
	for name, text := range p.Files() {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	platform, problems := spec.Load(spec.Source{FS: files})
	catalog, compiled := compiler.Compile(platform, compiler.Host{Files: files})
	program, bound := catalog.Bind(addr.Stack{User: "u", Stage: "dev"})
	return program, slices.Concat(problems, compiled, bound).Err()
}

func newPreview(w *oracle.World, platform oracle.Platform, program *compiler.Program) *preview {
	p := &preview{
		Input: Input{
			Graph: program.Graph, Deferred: map[addr.Address]bool{}, Rules: map[addr.Address]Rules{}, Waits: map[addr.Address]Waits{},
		},
		platform: platform, world: w, program: program,
		changes: map[string]Change{}, changed: map[addr.Address]bool{}, taken: map[*oracle.Object][]*oracle.Object{},
	}
	p.readState()
	nodes, _ := program.Graph.Sort()
	for _, node := range nodes {
		p.visit(node)
	}
	for i, o := range p.objects {
		if deferred := p.Deferred[at(o.Address).Node()]; o.Superseded || !deferred && !p.wants(o) || deferred && p.taken[o] != nil {
			p.Changes = append(p.Changes, Change{Address: o.Address, Owner: at(o.Address), Action: plan.Delete, Object: i, Superseded: o.Superseded})
		}
	}
	for i, c := range p.Changes {
		for j, root := range p.Changes {
			if c.DeleteFirst && root.DeleteFirst && slices.Contains(p.taken[p.objects[c.Object]], p.objects[root.Object]) {
				p.Changes[i].With = append(p.Changes[i].With, j)
			}
		}
	}
	p.gatherRules()
	return p
}

func (p *preview) wants(o *oracle.Object) bool {
	return slices.Contains(p.platform.Instances(oracle.ResourceOf(o.Address)), o.Address)
}

// readState puts each object after what it needs, as the state does. Several needs go through a conduit.
func (p *preview) readState() {
	var place func(o *oracle.Object)
	place = func(o *oracle.Object) {
		if !slices.Contains(p.objects, o) && slices.Contains(p.world.Objects, o) {
			for _, need := range o.Needs {
				place(need)
			}
			p.objects = append(p.objects, o)
		}
	}
	for _, o := range p.world.Objects {
		place(o)
	}
	p.Objects = make([]Object, len(p.objects))
	for i, o := range p.objects {
		var needs []int
		for _, need := range o.Needs {
			if at := slices.Index(p.objects, need); at >= 0 {
				needs = append(needs, at)
			}
		}
		if len(needs) > 2 {
			p.Objects = append(p.Objects, Object{Conduit: true, DependsOn: needs[1:]})
			needs = []int{needs[0], len(p.Objects) - 1}
		}
		p.Objects[i] = Object{Owner: at(o.Address), DependsOn: needs}
	}
}

func (p *preview) read(address string, field oracle.Kind) string {
	switch action := p.changes[address].Action; {
	case action == plan.Create || action == plan.Replace || action == plan.Update && field == oracle.Reads:
		return unknown
	default:
		return current(p.world.Live(address), field)
	}
}

func current(o *oracle.Object, field oracle.Kind) string {
	switch {
	case o == nil:
		return "missing"
	case field == oracle.Reads:
		return o.Output()
	default:
		return o.ID
	}
}

func (p *preview) visit(node addr.Address) {
	name := node.As(addr.Resource).String()
	for _, e := range p.Graph.In(node) {
		if p.Deferred[e.From] {
			p.Deferred[node] = true
			return
		}
	}
	switch node.Kind {
	case addr.Resource:
		for _, target := range p.platform.Arguments(name, oracle.When) {
			if slices.ContainsFunc(p.platform.Instances(target), func(a string) bool { return p.read(a, oracle.ReadsID) == unknown }) {
				p.Deferred[node] = true
				return
			}
		}
		for _, address := range p.platform.Instances(name) {
			p.register(address)
		}
	case addr.Lookup:
		for ancestor := range p.Graph.Ancestors(node) {
			if p.changed[ancestor] || slices.ContainsFunc(p.objects, func(o *oracle.Object) bool {
				return at(o.Address).Node() == ancestor && !o.Superseded && !p.wants(o)
			}) {
				p.Waiting = append(p.Waiting, node)
				return
			}
		}
	case addr.Late:
		for _, address := range p.platform.Instances(name) {
			late := p.platform.Inputs(name, p.read).Late
			if p.read(address, oracle.ReadsID) == unknown || late != p.world.Live(address).Late {
				p.Late, p.changed[node] = append(p.Late, at(address)), true
			}
		}
	default:
	}
}

func (p *preview) register(address string) {
	resource, o := oracle.ResourceOf(address), p.world.Live(address)
	want := p.platform.Inputs(resource, p.read)
	for _, target := range p.platform.Arguments(resource, oracle.LooksUp) {
		if slices.Contains(p.Waiting, lookupOn(target)) {
			want.Reads += unknown
		}
	}
	c := Change{Address: address, Owner: at(address), Object: slices.Index(p.objects, o)}
	switch {
	case o == nil:
		c.Action = plan.Create
	case p.taken[o] != nil || o.Generation != want.Generation || o.Triggers != want.Triggers:
		c.Action, c.DeleteFirst = plan.Replace, p.taken[o] != nil || !p.platform.Has(resource, oracle.CreateFirst)
		c.Uncertain = o.Generation == want.Generation && strings.Contains(want.Triggers, unknown)
		if c.DeleteFirst {
			p.cascade(o)
		}
	case o.Version != want.Version || o.Reads != want.Reads || o.Late != "" && !p.platform.Has(resource, oracle.Late):
		c.Action, c.Uncertain = plan.Update, strings.Contains(want.Reads, unknown)
	default:
		return
	}
	p.Changes, p.changes[address], p.changed[c.Owner.Node()] = append(p.Changes, c), c, true
}

func lookupOn(resource string) addr.Address {
	a := at(resource).As(addr.Lookup)
	a.Name = a.Home().Name + "saw_" + a.Member()
	return a
}

// bound reports whether the engine deletes the object ahead of a delete-first replacement of root.
func (p *preview) bound(o, root *oracle.Object) bool {
	resource, source := oracle.ResourceOf(o.Address), oracle.ResourceOf(root.Address)
	reads := p.platform.Arguments(resource, oracle.BoundTo, oracle.BoundToID, oracle.Reads, oracle.ReadsID, oracle.When)
	return !o.Superseded && slices.Contains(o.Needs, root) && slices.Contains(reads, source) &&
		slices.Contains(o.Specs[0].Arguments(resource, oracle.BoundTo, oracle.BoundToID), source)
}

func (p *preview) cascade(root *oracle.Object) {
	for _, o := range p.objects {
		if p.bound(o, root) && !slices.Contains(p.taken[o], root) {
			p.taken[o] = append(p.taken[o], root)
			if p.wants(o) {
				p.cascade(o)
			}
		}
	}
}

// gatherRules joins the platform's rules with those that the state remembers.
func (p *preview) gatherRules() {
	says := func(address string, test func(oracle.Platform) bool) bool {
		return test(p.platform) || slices.ContainsFunc(p.objects, func(o *oracle.Object) bool {
			return (o.Address == address || slices.Contains(oracle.Around(o.Address), address)) && slices.ContainsFunc(o.Specs, test)
		})
	}
	has := func(address string, kind oracle.Kind) bool {
		return says(address, func(s oracle.Platform) bool { return s.Has(address, kind) })
	}
	var addresses []string
	for _, resource := range p.platform.Resources("") {
		addresses = append(addresses, p.platform.Instances(resource)...)
	}
	for _, o := range p.objects {
		addresses = append(addresses, o.Address)
	}
	for _, address := range addresses {
		node := at(address).Node()
		rules := p.Rules[node]
		if declared := p.program.Resources[node]; declared != nil {
			rules.At = declared.At
		}
		rules.Serial, rules.DeleteEarly = rules.Serial || has(address, oracle.Serial), rules.DeleteEarly || has(address, oracle.DeleteEarly)
		p.Rules[node] = rules
		for _, owner := range append(oracle.Around(address), address) {
			p.Waits[at(owner)] = Waits{
				BeforeCreate: p.platform.Has(owner, oracle.BeforeCreate), AfterCreate: p.platform.Has(owner, oracle.AfterCreate),
				BeforeDelete: has(owner, oracle.BeforeDelete), Owed: p.world.Owes(owner),
			}
		}
	}
	for _, o := range p.objects {
		if stays := p.Deferred[at(o.Address).Node()] && p.taken[o] == nil || !p.Deferred[at(o.Address).Node()] && p.wants(o); stays && !o.Superseded {
			if p.gatherDuring(o); o.State == oracle.Held {
				p.Held = append(p.Held, at(o.Address))
			}
		}
	}
}

func (p *preview) gatherDuring(holder *oracle.Object) {
	named := func(kind oracle.Kind, specs ...oracle.Platform) (nodes []addr.Address) {
		for _, s := range append(slices.Clip(specs), p.platform) {
			for _, name := range s.Arguments(oracle.ResourceOf(holder.Address), kind) {
				nodes = append(nodes, at(name))
			}
		}
		return nodes
	}
	p.Durings = append(p.Durings, During{
		Holder: at(holder.Address), Create: named(oracle.DuringCreate), Update: named(oracle.DuringUpdate), Delete: named(oracle.DuringDelete, holder.Specs...),
	})
}

// round is the plan as a reviewer sees it.
func (p *preview) round(postponed map[int]bool) oracle.Round {
	r := oracle.Round{Platform: p.platform}
	for i, c := range p.Changes {
		if postponed[i] && c.Action == plan.Delete {
			c.Action = plan.Deferred
		}
		r.Changes = append(r.Changes, oracle.Change{Address: c.Address, Action: oracle.Action(c.Action), DeleteFirst: c.DeleteFirst})
	}
	for _, instance := range p.Late {
		if _, changes := p.changes[instance.String()]; !changes {
			r.Changes = append(r.Changes, oracle.Change{Address: instance.String(), Action: oracle.Action(plan.Update)})
		}
	}
	for _, resource := range p.platform.Resources("") {
		if p.Deferred[at(resource)] {
			r.Changes = append(r.Changes, oracle.Change{Address: resource, Action: oracle.Deferred})
		}
	}
	return r
}
