package pulumi

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/internal/addr"
	"github.com/platc/platc/internal/diag"
)

func isAdopted(state *ledger.Ledger, e *ledger.Entry) bool {
	if e == nil {
		return false
	}
	id, ok := state.Record.Adopted[e.Address]
	return ok && (id == "" || id == string(e.ID))
}

// keepAdopted keeps platc from deleting what it did not create, unless the spec says to.
func keepAdopted(goal *program.Goal, adopted bool) {
	if adopted && goal.Options.RetainOnDelete == nil {
		goal.Options.RetainOnDelete = &adopted
	}
}

// declaredMoves finds the recorded instances and providers that a movedFrom gives a new address.
func (s *stack) declaredMoves(state *ledger.Ledger) (map[addr.Address]addr.Address, error) {
	renamed, sources, ordered := map[string]string{}, map[addr.Address]addr.Address{}, map[string]bool{}
	for _, c := range s.program.Components {
		ordered[c.Name] = true
	}
	for _, c := range s.program.Components {
		for _, old := range c.MovedFrom {
			if !ordered[old] {
				renamed[old] = c.Name
			}
		}
	}
	for a, declared := range s.program.Resources {
		for _, old := range declared.MovedFrom {
			sources[old] = a
		}
	}
	moves, claimed := map[addr.Address]addr.Address{}, map[addr.Address]addr.Address{}
	if len(renamed)+len(sources) == 0 {
		return moves, nil
	}
	for _, e := range state.Entries {
		claimed[e.Owner] = e.Owner
	}
	var mistakes diag.List
	for _, e := range state.Entries {
		to := e.Owner
		if name, ok := renamed[to.Component]; ok {
			to.Component = name
		}
		for _, from := range []addr.Address{e.Owner.Node(), to.Node()} {
			if node, ok := sources[from]; ok {
				to.Component, to.Name = node.Component, node.Name
			}
		}
		if to == e.Owner || e.Address != e.Owner.String() {
			continue
		}
		declared := s.program.Resources[to.Node()]
		other, taken := claimed[to]
		switch {
		case declared != nil && taken && other != e.Owner:
			mistakes.Add(diag.Errorf(declared.At, codeMove, "%s cannot move to %s, which is taken by %s", e.Owner, to, other).
				Helpf("drop the movedFrom to have %s deleted", e.Owner))
		case declared != nil && declared.Token != string(e.Type) && sources[e.Owner.Node()] == to.Node():
			mistakes.Add(diag.Errorf(declared.At, codeMove, "%s cannot move to %s: its type is %s", e.Owner, to, e.Type).
				Helpf("a move keeps the object, and so its type; drop the movedFrom to have it replaced"))
		case !taken || to.Kind == addr.Whole:
			moves[e.Owner], claimed[to] = to, e.Owner
		}
	}
	return moves, mistakes.Distinct().Err()
}

// lostChildren refuses the move of a package's component that names its objects after itself, as a Helm chart
// does by default. They would be deleted, and made anew under other names.
func (v *survey) lostChildren(moves map[addr.Address]addr.Address) error {
	origins := map[addr.Address]addr.Address{}
	for from, to := range moves {
		origins[to] = from
	}
	registered := func(urn resource.URN) bool { return v.outcomes[urn] != nil && v.outcomes[urn].last != nil }
	var mistakes diag.List
	for _, e := range v.state.Entries {
		from, moved := origins[e.Owner]
		if !moved || !e.IsReal() || e.Delete || registered(e.URN) {
			continue
		}
		was, now := ledger.LogicalName(from), ledger.LogicalName(e.Owner)
		// The move has renamed the first mention already.
		head, tail, isChild := strings.Cut(e.URN.Name(), now)
		successor := e.URN.Rename(head + now + strings.ReplaceAll(tail, was, now))
		if isChild && registered(successor) && v.state.Live(successor) == nil {
			mistakes.Add(diag.Errorf(v.at(e.Owner), codeMove, "%s cannot move to %s: its package names objects after it, and would replace them", from, e.Owner).
				Helpf("give it the name that it had, which for a Helm chart is `name: %s` under `properties`; or drop the movedFrom to have them replaced", was))
		}
	}
	return mistakes.Distinct().Err()
}

// adoptedMoves adds a move for each adoption of an object that the stack holds under another address.
// Only the import tells, because the id to import by need not be the id that the state has.
func (v *survey) adoptedMoves(moves map[addr.Address]addr.Address) (found bool, err error) {
	type object struct{ typ, id string }
	holders := map[object]*ledger.Entry{}
	for _, e := range v.state.Entries {
		if e.IsReal() && !e.Delete {
			holders[object{string(e.Type), string(e.ID)}] = e
		}
	}
	adopters := map[object]addr.Address{}
	var mistakes diag.List
	for _, urn := range slices.Sorted(maps.Keys(v.outcomes)) {
		o := v.outcomes[urn]
		if o.imported == nil || v.goals[urn] == nil {
			continue
		}
		key, to := object{string(urn.Type()), string(o.imported.New.ID)}, o.place.Owner
		holder := holders[key]
		other, twice := adopters[key]
		adopters[key] = to
		if holder != nil && (v.outcomes[holder.URN] != nil && v.outcomes[holder.URN].last != nil || holder.Address != holder.Owner.String()) {
			other, twice = holder.Owner, true
		}
		if twice {
			mistakes.Add(diag.Errorf(v.at(to), codeMove, "%s would adopt the object that %s manages", to, other).
				Helpf("one object has one address: remove one of the two"))
		} else if holder != nil {
			from := holder.Owner
			for original, moved := range moves {
				if moved == holder.Owner {
					from = original
				}
			}
			if moves[from] != to {
				moves[from], found = to, true
			}
		}
	}
	return found, mistakes.Distinct().Err()
}
