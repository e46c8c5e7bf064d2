package workspace

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// Bind makes the Program of one stack. It is nil if the stack has a mistake, and the list then has all that concern it.
func (w *Workspace) Bind(s addr.Stack) (*compiler.Program, diag.List) {
	program, problems := w.Catalog.Bind(s)
	if !w.options.CheckOnly {
		for i, d := range problems {
			problems[i].Warning = d.Warning && d.Code != codeNoSchema
		}
		if program != nil && !problems.HasErrors() {
			problems.Add(unchecked(program)...)
		}
	}
	problems.Add(w.concerning(s)...)
	if program == nil && !problems.HasErrors() {
		// The compiler does not repeat a mistake that it found while compiling the catalog, so the cause is among those.
		problems.Add(w.Problems...)
	}
	if problems.HasErrors() {
		return nil, problems.Distinct()
	}
	return program, problems
}

// unchecked makes it a mistake to run a provider whose schema could not be loaded. Only the schema says which properties are secret.
func unchecked(p *compiler.Program) diag.List {
	var problems diag.List
	for _, address := range slices.SortedFunc(maps.Keys(p.Providers), addr.Compare) {
		if provider := p.Providers[address]; provider.Unchecked {
			problems.Add(diag.Errorf(provider.At, codeNoSchema, "the schema of %s could not be had", provider.Package.Name).
				Helpf("`platc check` says why"))
		}
	}
	return problems
}

// Program is Bind for a command that needs one sound stack.
func (w *Workspace) Program(s addr.Stack) (*compiler.Program, error) {
	program, problems := w.Bind(s)
	if program == nil {
		return nil, problems
	}
	return program, nil
}

// Bound is what binding many stacks has shown. It keeps no Program, so its size does not depend on theirs.
type Bound struct {
	// Problems has each mistake and warning once.
	Problems diag.List
	// Unsound are the stacks that have a mistake.
	Unsound map[addr.Stack]bool
	// Reads has an edge from each stack to each stack that reads it.
	Reads *graph.Graph[addr.Stack]
}

// BindAll binds the stacks side by side, and then those that they read. visit, which may be nil,
// is called for each sound one, from many goroutines.
func (w *Workspace) BindAll(ctx context.Context, stacks []addr.Stack, visit func(*compiler.Program)) (*Bound, error) {
	bound := &Bound{Unsound: map[addr.Stack]bool{}, Reads: graph.New(w.Compare)}
	for _, s := range stacks {
		bound.Reads.AddNode(s)
	}
	// Only the first pass is of stacks that the caller asked for. The mistakes of those that they read are not reported.
	for asked := true; len(stacks) > 0; asked = false {
		found, err := w.bindEach(ctx, stacks, visit)
		if err != nil {
			return nil, err
		}
		var upstream []addr.Stack
		for i, s := range stacks {
			if asked {
				bound.Problems.Add(found[i].problems...)
			}
			if found[i].unsound {
				bound.Unsound[s] = true
			}
			for _, edge := range found[i].reads {
				if !bound.Reads.Has(edge.From) {
					upstream = append(upstream, edge.From)
				}
				bound.Reads.AddEdge(edge)
			}
		}
		stacks = upstream
	}
	bound.Problems = bound.Problems.Distinct()
	return bound, nil
}

type finding struct {
	problems diag.List
	unsound  bool
	reads    []graph.Edge[addr.Stack]
}

func (w *Workspace) bindEach(ctx context.Context, stacks []addr.Stack, visit func(*compiler.Program)) ([]finding, error) {
	found := make([]finding, len(stacks))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	// The stacks of one user take turns, so that an order file that is too costly is paid for once, and not in every stage.
	var users []string
	turns := map[string][]int{}
	for i, s := range stacks {
		if turns[s.User] = append(turns[s.User], i); len(turns[s.User]) == 1 {
			users = append(users, s.User)
		}
	}
	for _, user := range users {
		group.Go(func() error {
			var refused *finding
			for _, i := range turns[user] {
				if err := ctx.Err(); err != nil {
					return err
				}
				if refused != nil {
					found[i] = *refused
				} else if found[i] = w.bindOne(stacks[i], visit); slices.ContainsFunc(found[i].problems, diag.IsOverBudget) {
					refused = &found[i]
				}
			}
			return nil
		})
	}
	return found, group.Wait()
}

func (w *Workspace) bindOne(s addr.Stack, visit func(*compiler.Program)) finding {
	program, problems := w.Bind(s)
	found := finding{problems: problems, unsound: program == nil}
	if program != nil {
		found.reads = reads(program)
		if visit != nil {
			visit(program)
		}
	}
	return found
}

// reads gives an edge from each stack that the program reads, with the place of the lookup.
func reads(p *compiler.Program) []graph.Edge[addr.Stack] {
	edges := make([]graph.Edge[addr.Stack], len(p.Reads))
	for i, upstream := range p.Reads {
		edges[i] = graph.Edge[addr.Stack]{From: upstream, To: p.Stack, Reason: graph.Reference, At: p.ReadAt[upstream]}
	}
	return edges
}

// Check gives every mistake and warning of the platform and of these stacks, each once.
func (w *Workspace) Check(ctx context.Context, stacks []addr.Stack) (diag.List, error) {
	var mu sync.Mutex
	matched, judged := map[diag.Span]bool{}, map[addr.Stack]diag.List{}
	bound, err := w.BindAll(ctx, stacks, func(p *compiler.Program) {
		patches, verdicts := p.MatchedPatches(), judge(p)
		mu.Lock()
		defer mu.Unlock()
		judged[p.Stack] = verdicts
		for _, at := range patches {
			matched[at] = true
		}
	})
	if err != nil {
		return nil, err
	}
	problems := slices.Concat(w.Problems, bound.Problems, bound.Cycles())
	for _, s := range stacks {
		problems.Add(judged[s]...)
	}
	if len(stacks) == len(w.Stacks()) {
		problems.Add(w.Catalog.Inspect(false)...)
	}
	// A stack that was not bound might have been the one that a patch is for.
	if len(bound.Unsound) == 0 && len(stacks) == len(w.Stacks()) && !w.Platform.Broken {
		problems.Add(w.Catalog.UnmatchedPatches(slices.Collect(maps.Keys(matched)))...)
	}
	return problems.Distinct(), nil
}

// CheckCombinations adds to the problems that Check gave those of every order that a user might place, and counts the orders.
func (w *Workspace) CheckCombinations(ctx context.Context, checked diag.List, limit int, seed uint64) (diag.List, int, error) {
	problems, tried, err := w.Catalog.TryOrders(ctx, limit, seed)
	return slices.Concat(problems, checked, w.Catalog.Inspect(true)).Distinct(), tried, err
}

// WithReaders gives the stacks that differ, and those that read one that does, directly or not.
func (b *Bound) WithReaders(differs func(addr.Stack) bool) map[addr.Stack]bool {
	changed := map[addr.Stack]bool{}
	for _, s := range b.Reads.Nodes() {
		if differs(s) {
			changed[s] = true
			maps.Copy(changed, b.Reads.Descendants(s))
		}
	}
	return changed
}

// Cycles reports the stacks that read each other.
func (b *Bound) Cycles() diag.List {
	var problems diag.List
	for _, cycle := range b.Reads.Cycles() {
		slices.Reverse(cycle)
		path := cycle[0].To.String()
		for _, edge := range cycle {
			path += " → " + edge.From.String()
		}
		d := diag.Errorf(cycle[0].At, codeCycle, "these stacks read each other, so none can be applied first: %s", path).
			Helpf("move what they share into a stack of its own, or give one lookup a `when`")
		for _, edge := range cycle[1:] {
			d = d.Notef(edge.At, "%s reads %s here", edge.To, edge.From)
		}
		problems.Add(d)
	}
	return problems
}
