package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// declaredMoves finds the recorded instances and providers that a movedFrom gives a new address.
func declaredMoves(s *stack.Stack, state *ledger.Ledger, learnt *adjustments) (map[addr.Address]addr.Address, error) {
	renamed, sources, ordered := map[string]string{}, map[addr.Address]addr.Address{}, map[string]bool{}
	instances := map[addr.Address]addr.Address{}
	for _, c := range s.Program.Components {
		ordered[c.Name] = true
	}
	for _, c := range s.Program.Components {
		for _, old := range c.MovedFrom {
			if !ordered[old] {
				renamed[old] = c.Name
			}
		}
	}
	for a, declared := range s.Program.Resources {
		for _, old := range declared.MovedFrom {
			if !old.Keyed {
				sources[old] = a
			} else if instances[old] = a; declared.Repeated {
				instances[old] = a.Instance(old.Key)
			}
		}
		for _, move := range declared.InstanceMoves {
			instances[move[0]] = move[1]
		}
	}
	moves, claimed := map[addr.Address]addr.Address{}, map[addr.Address]addr.Address{}
	relocated := relocationOf(s.Program)
	if len(renamed)+len(sources)+len(instances)+len(relocated) == 0 {
		return moves, nil
	}
	follow := func(a addr.Address) []addr.Address {
		to := a
		to.Component = cmp.Or(renamed[a.Component], a.Component)
		if a.Kind == addr.Whole && a.Name == "" {
			return []addr.Address{to} // An included component has no entry that this one could become.
		}
		return append([]addr.Address{a}, relocated.follow(to)...)
	}
	for _, e := range state.Entries {
		claimed[e.Owner] = e.Owner
	}
	var mistakes diag.List
	for _, e := range state.Entries {
		way := follow(e.Owner)
		to, named := way[len(way)-1], false
		for _, from := range way {
			if instance, ok := instances[from]; ok {
				to, named = instance, true
				break
			}
			if node, ok := sources[from.Node()]; ok {
				to.Component, to.Name, named = node.Component, node.Name, named || from == e.Owner
			}
		}
		if to == e.Owner || e.Child {
			continue
		}
		if omitted := slices.DeleteFunc([]addr.Address{e.Owner, to}, func(a addr.Address) bool { return !learnt.scope.Omits(a) }); len(omitted) > 0 {
			if len(omitted) == 1 {
				learnt.refuseWithout(omitted[0], to.Node().String(), "%s moves to %s, which changes both components", e.Owner.Node(), to.Node())
			}
			continue
		}
		declared := s.Program.Resources[to.Node()]
		other, taken := claimed[to]
		switch {
		case declared != nil && taken && other != e.Owner:
			mistakes.Add(diag.Errorf(declared.At, codeMove, "%s cannot move to %s, which is taken by %s", e.Owner, to, other).
				Helpf("drop the movedFrom to have %s deleted", e.Owner))
		case declared != nil && named && !s.SameKind(string(e.Type), declared.Token):
			mistakes.Add(diag.Errorf(declared.At, codeMove, "%s cannot move to %s: its type is %s", e.Owner, to, e.Type).
				Helpf("a move keeps the object, and so its type; drop the movedFrom to have it replaced"))
		case !taken || to.Kind == addr.Whole:
			moves[e.Owner], claimed[to] = to, e.Owner
			moveWholes(moves, e.Owner, follow)
		}
	}
	return moves, mistakes.Distinct().Err()
}

// lostChildren refuses the move of a package's component that names its objects after itself, as a Helm chart
// does by default. They would be deleted, and made anew under other names.
func (d *dryRun) lostChildren(moves map[addr.Address]addr.Address) error {
	origins := map[addr.Address]addr.Address{}
	for from, to := range moves {
		origins[to] = from
	}
	registered := func(urn resource.URN) bool { return d.outcomes[urn] != nil && d.outcomes[urn].last != nil }
	var mistakes diag.List
	for _, e := range d.state.Entries {
		from, moved := origins[e.Owner]
		if !moved || !e.IsReal() || e.Delete || registered(e.URN) {
			continue
		}
		was, now := d.state.LogicalName(from), d.state.LogicalName(e.Owner)
		// The move has renamed the first mention already.
		head, tail, isChild := strings.Cut(e.URN.Name(), now)
		successor := e.URN.Rename(head + now + strings.ReplaceAll(tail, was, now))
		if isChild && registered(successor) && d.state.Live(successor) == nil {
			mistakes.Add(diag.Errorf(d.stack.At(e.Owner), codeMove, "%s cannot move to %s: its package names objects after it, and would replace them", from, e.Owner).
				Helpf("give it the name that it had, which for a Helm chart is `name: %s` under `properties`; or drop the movedFrom to have them replaced", was))
		}
	}
	return mistakes.Distinct().Err()
}

const approveDelete = ". If the delete is meant, approve this plan at the prompt or with --approve"

// reviewFruitlessMoves asks for a review where a movedFrom was meant to keep an object, and the plan deletes one all the same.
func (f *findings) reviewFruitlessMoves(moves map[addr.Address]addr.Address) {
	var deleted []string
	created, origins := map[addr.Address]bool{}, map[addr.Address]addr.Address{}
	for from, to := range moves {
		origins[to] = from
	}
	for _, c := range f.found.Changes {
		if c.Action == plan.Delete && !c.Retained {
			deleted = append(deleted, c.Address)
		}
		if c.Action == plan.Create || c.Action == plan.Deferred {
			created[c.Owner.Node()] = true
		}
	}
	for _, e := range f.state.Entries {
		declared := f.stack.Program.Resources[e.Owner.Node()]
		from, moved := origins[e.Owner]
		if moved && declared != nil && len(declared.MovedFrom) > 0 && declared.Repeated != e.Owner.Keyed && created[e.Owner.Node()] && slices.Contains(deleted, e.Address) {
			f.learnt.notice(plan.Review, kindMove, e.Owner.Node().String(), "name the instance: `movedFrom: [\"NAME[KEY]\"]` on a resource without forEach, or an expression of `each` on one with it"+approveDelete,
				"the movedFrom of %s cannot keep %s, since only one of the two has a key", e.Owner.Node(), from)
		}
	}
	for node := range created {
		if declared := f.stack.Program.Resources[node]; declared != nil && len(declared.Unmatchable) > 0 && len(deleted) > 0 {
			f.learnt.notice(plan.Review, kindMove, node.String(), "write the address that the plan shows for the old resource"+approveDelete,
				"`movedFrom: %s` of %s can never match, and the plan deletes %s", declared.Unmatchable[0], node, words.Few(deleted, 5))
		}
	}
}
