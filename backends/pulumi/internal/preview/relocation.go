package preview

import (
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// relocation has the included components that have a movedFrom: the new Whole of each by its old one.
type relocation map[addr.Address]addr.Address

func relocationOf(p *compiler.Program) relocation {
	r := relocation{}
	for whole, c := range p.Included {
		for _, text := range c.MovedFrom {
			if from, err := addr.Parse(text); err == nil && from != whole {
				r[from] = whole
			}
		}
	}
	return r
}

// follow lists the addresses that one goes through, itself first. Includes at several levels may be renamed at once.
func (r relocation) follow(a addr.Address) []addr.Address {
	way := []addr.Address{a}
	var used []addr.Address
	for again := len(r) > 0; again; {
		again = false
		for _, from := range slices.Backward(a.Wholes()) {
			if to, moves := r[from]; moves && !slices.Contains(used, from) {
				a = a.Moved(from, to)
				way, used, again = append(way, a), append(used, from), true
				break
			}
		}
	}
	return way
}

// moveWholes adds the includes around an instance that moves with them, so that their recorded waits go along.
func moveWholes(moves map[addr.Address]addr.Address, instance addr.Address, follow func(addr.Address) []addr.Address) {
	around := func(a addr.Address) addr.Address {
		a.Name = strings.TrimSuffix(a.Name, "/")
		return a
	}
	for _, whole := range instance.Wholes()[1:] {
		if way := follow(whole); whole == whole.Home() && way[len(way)-1] != whole {
			moves[whole], moves[around(whole)] = way[len(way)-1], around(way[len(way)-1])
		}
	}
}

// reviewMissedIncludes asks for a review where a movedFrom into or out of an include has found nothing,
// and the plan deletes an object of that type from outside it. One wrong letter in a path would do that.
func (f *findings) reviewMissedIncludes() {
	program := f.stack.Program
	deleted := map[string][]*change.Change{}
	for _, c := range f.found.Changes {
		if c.Action == plan.Delete && !c.Retained && !c.Has(change.Superseded) && c.MovedFrom == "" {
			deleted[c.Type] = append(deleted[c.Type], c)
		}
	}
	// An instance that has left a resource or an include which stays is no sign of a miss.
	known := map[addr.Address]bool{}
	for _, e := range f.state.Entries {
		known[withoutKeys(e.Owner)] = true
	}
	for _, c := range f.found.Changes {
		declared := program.Resources[c.Owner.Node()]
		if c.Action != plan.Create && c.Action != plan.Deferred || declared == nil || len(deleted[c.Type]) == 0 || known[withoutKeys(c.Owner)] {
			continue
		}
		known[withoutKeys(c.Owner)] = true
		var movedKinds []string
		for _, whole := range c.Owner.Wholes() {
			if included := program.Included[whole]; included != nil && len(included.MovedFrom) > 0 {
				movedKinds = append(movedKinds, included.Kind)
			}
		}
		crosses := len(declared.MovedFrom)+len(declared.InstanceMoves) > 0 && c.Owner.IsIncluded() ||
			slices.ContainsFunc(declared.MovedFrom, addr.Address.IsIncluded) || len(movedKinds) > 0
		var lost []string
		for _, gone := range deleted[c.Type] {
			// An order of the included kind may be what components.NAME has missed, since users choose the name.
			from := gone.Owner.Component == c.Owner.Component || slices.Contains(movedKinds, f.preview.History.Components[gone.Owner.Component].Kind) ||
				slices.ContainsFunc(declared.MovedFrom, func(a addr.Address) bool { return a.Component == gone.Owner.Component })
			if crosses && from && program.Resources[gone.Owner.Node()] == nil {
				lost = append(lost, gone.Address)
			}
		}
		if len(lost) > 0 {
			f.learnt.notice(plan.Review, kindMove, c.Owner.Node().String(), "write the address that the plan shows for the old resource, less its component if that is the same"+approveDelete,
				"no `movedFrom` has found an object for %s, and the plan deletes %s of the same type", c.Owner.Node(), words.Few(lost, 5))
		}
	}
}

// withoutKeys is the same for all the instances of a resource, in all those of the includes around it.
// It differs where an include gains or loses its forEach.
func withoutKeys(a addr.Address) addr.Address {
	var path strings.Builder
	for _, step := range addr.Steps(a.Name) {
		name, _, keyed := strings.Cut(step, "[")
		if keyed {
			name += "[]"
		}
		path.WriteString(name + "/")
	}
	a.Name = path.String() + a.Member()
	return a.Node()
}
