package ledger

import (
	"fmt"
	"slices"

	"github.com/platc/platc/compiler/order"
)

// An unfinished create-first replacement leaves two objects under one URN, and the state names a dependency
// by its URN alone. So a dependent may be using either, unless it was itself created after the new one:
//
//	create new ─▶ create dependent ─▶ (interrupted)        the old object need not wait for this dependent

// neverUsed reports whether the entry at old was replaced before the entry at from came to be. The clocks of
// two machines may disagree, so the state's order must say so too: the engine puts what it creates ahead of the rest.
func (f family) neverUsed(from, old int) bool {
	e, replaced := f.Entries[from], f.Entries[old]
	return replaced.Delete && from < old && slices.ContainsFunc(f.copies[replaced.URN], func(i int) bool {
		return createdBefore(replaced, f.Entries[i]) && createdBefore(f.Entries[i], e)
	})
}

func createdBefore(a, b *Entry) bool {
	return a.Created != nil && b.Created != nil && a.Created.Before(*b.Created)
}

// withoutUnused takes from each object its dependencies on the replaced objects that it never used.
// Where such a one lies behind a conduit, the object gets a copy of the conduit without it.
func (f family) withoutUnused(objects []order.Object) []order.Object {
	isReplaced := func(i int) bool { return i < len(f.Entries) && f.Entries[i].Delete && !objects[i].Conduit }
	if !slices.ContainsFunc(f.Entries, func(e *Entry) bool { return e.Delete }) {
		return objects
	}
	behind := map[int][]int{}
	for i, o := range objects {
		if o.Conduit && (i >= len(f.Entries) || !f.Entries[i].Custom) {
			behind[i] = slices.DeleteFunc(slices.Clone(o.DependsOn), func(need int) bool { return !isReplaced(need) })
		}
	}
	copies := map[string]int{}
	for from := range f.Entries {
		if objects[from].Conduit {
			continue
		}
		unused := func(need int) bool { return isReplaced(need) && f.neverUsed(from, need) }
		needs := slices.DeleteFunc(objects[from].DependsOn, unused)
		for at, conduit := range needs {
			if !slices.ContainsFunc(behind[conduit], unused) {
				continue
			}
			key := fmt.Sprint(conduit, slices.DeleteFunc(slices.Clone(behind[conduit]), unused))
			if _, made := copies[key]; !made {
				rest := slices.DeleteFunc(slices.Clone(objects[conduit].DependsOn), unused)
				copies[key], objects = len(objects), append(objects, order.Object{Conduit: true, DependsOn: rest})
			}
			needs[at] = copies[key]
		}
		objects[from].DependsOn = needs
	}
	return objects
}
