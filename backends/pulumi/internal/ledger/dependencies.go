package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
)

// ProviderURN is the URN of the entry's provider, or empty.
func (e *Entry) ProviderURN() resource.URN {
	if at := strings.LastIndex(e.Provider, "::"); at >= 0 {
		return resource.URN(e.Provider[:at])
	}
	return ""
}

// Reference is how other entries name this provider.
func (e *Entry) Reference() string { return string(e.URN) + "::" + string(e.ID) }

// dependencies lists what the entry depends on, its parent and provider aside.
func (e *Entry) dependencies() []resource.URN {
	urns := slices.Concat(e.Dependencies, e.ReplaceWith)
	for _, more := range e.PropertyDependencies {
		urns = append(urns, more...)
	}
	if e.DeletedWith != "" {
		urns = append(urns, e.DeletedWith)
	}
	slices.Sort(urns)
	return slices.Compact(urns)
}

// needs lists all that must stand before the entry.
func (e *Entry) needs() []resource.URN {
	return append([]resource.URN{e.Parent, e.ProviderURN()}, e.dependencies()...)
}

// keepDependencies drops the dependencies that fail the test, and reports whether there were any.
func (e *Entry) keepDependencies(keep func(resource.URN) bool) bool {
	drop := func(urn resource.URN) bool { return !keep(urn) }
	if !slices.ContainsFunc(e.dependencies(), drop) {
		return false
	}
	e.Dependencies = slices.DeleteFunc(slices.Clone(e.Dependencies), drop)
	e.ReplaceWith = slices.DeleteFunc(slices.Clone(e.ReplaceWith), drop)
	if e.DeletedWith != "" && drop(e.DeletedWith) {
		e.DeletedWith = ""
	}
	e.keepValueDependencies(keep)
	return true
}

func (e *Entry) keepValueDependencies(keep func(resource.URN) bool) {
	kept := maps.Clone(e.PropertyDependencies)
	for key, urns := range kept {
		kept[key] = slices.DeleteFunc(slices.Clone(urns), func(urn resource.URN) bool { return !keep(urn) })
	}
	e.PropertyDependencies = kept
}

// LoosenStaleValues keeps a dependency, but no longer as the source of a value, where the program says
// that it has stopped being one. Else a delete-first replacement would take along a resource that no
// longer reads it, or not, according to which of the two the engine happened to see first.
func (l *Ledger) LoosenStaleValues(stale func(reader, source addr.Address) bool) {
	for _, e := range l.Entries {
		fresh := func(urn resource.URN) bool {
			source := l.PlaceOf(urn).Owner
			return source == e.Owner || !stale(e.Owner, source)
		}
		for _, urns := range e.PropertyDependencies {
			if !e.Delete && slices.ContainsFunc(urns, func(urn resource.URN) bool { return !fresh(urn) }) {
				e.Dependencies = e.dependencies()
				e.keepValueDependencies(fresh)
				break
			}
		}
	}
}

// Reads reports whether a property of the entry has its value from an instance.
func (l *Ledger) Reads(e *Entry, source addr.Address) bool {
	for _, urns := range e.PropertyDependencies {
		if slices.ContainsFunc(urns, func(urn resource.URN) bool { return l.PlaceOf(urn).Owner == source }) {
			return true
		}
	}
	return false
}

// Loosen keeps the entry's dependency on source, but no longer as the source of this property's value.
// A delete-first replacement of source then does not take the entry along for that property.
func (e *Entry) Loosen(property resource.PropertyKey, source resource.URN) {
	e.Dependencies, e.PropertyDependencies = e.dependencies(), maps.Clone(e.PropertyDependencies)
	e.PropertyDependencies[property] = slices.DeleteFunc(slices.Clone(e.PropertyDependencies[property]), func(urn resource.URN) bool { return urn == source })
}

// family indexes entries by position.
type family struct {
	*Ledger
	copies   map[resource.URN][]int
	children map[resource.URN][]int
}

func (l *Ledger) family() family {
	f := family{Ledger: l, copies: map[resource.URN][]int{}, children: map[resource.URN][]int{}}
	for i, e := range l.Entries {
		f.copies[e.URN] = append(f.copies[e.URN], i)
		f.children[e.Parent] = append(f.children[e.Parent], i)
	}
	return f
}

// resolve finds the entries that a dependency of the entry at from stands for. An object that was
// replaced depended on what was there in its time, so not on the replacements that came later.
// Its place in the state does not tell that alone: a hold puts it ahead of what has been replaced already.
func (f family) resolve(from int, urn resource.URN) []int {
	copies := f.copies[urn]
	if len(copies) < 2 || !f.Entries[from].Delete {
		return copies
	}
	return slices.DeleteFunc(slices.Clone(copies), func(i int) bool {
		return i > from && f.Entries[i].Delete && !createdBefore(f.Entries[i], f.Entries[from])
	})
}

func (f family) descendants(urn resource.URN) []int {
	var all []int
	for _, child := range f.children[urn] {
		all = append(all, child)
		if e := f.Entries[child]; f.copies[e.URN][0] == child {
			all = append(all, f.descendants(e.URN)...)
		}
	}
	return all
}

// isGroupFor reports whether a dependency of the entry at from means all the descendants of urn too.
func (f family) isGroupFor(from int, urn resource.URN) bool {
	if copies := f.copies[urn]; len(copies) == 0 || f.Entries[copies[0]].Custom {
		return false
	}
	for e := f.Entries[from]; len(f.copies[e.Parent]) > 0; e = f.Entries[f.copies[e.Parent][0]] {
		if e.Parent == urn {
			return false
		}
	}
	return true
}

// Objects is the state's dependency graph. Its first objects are the entries, by position.
func (l *Ledger) Objects() []order.Object {
	f := l.family()
	objects := make([]order.Object, len(l.Entries))
	groups := map[resource.URN]int{}
	for i, e := range l.Entries {
		var needs []int
		for _, urn := range append(e.dependencies(), e.Parent) {
			needs = append(needs, f.resolve(i, urn)...)
			if urn != e.Parent && f.isGroupFor(i, urn) {
				if _, ok := groups[urn]; !ok {
					groups[urn] = len(objects)
					objects = append(objects, order.Object{Conduit: true, DependsOn: f.descendants(urn)})
				}
				needs = append(needs, groups[urn])
			}
		}
		for _, p := range f.copies[e.ProviderURN()] {
			if l.Entries[p].Reference() == e.Provider {
				needs = append(needs, p)
			}
		}
		objects[i] = order.Object{Owner: e.Owner, DependsOn: needs, Conduit: !e.IsReal()}
	}
	return f.withoutUnused(objects)
}

// Closure lists, in the state's order, the entries and everything that must be registered before them.
// after has, for each, the indexes of the earlier ones that it must follow.
func (l *Ledger) Closure(entries []*Entry) (closure []*Entry, after [][]int) {
	objects := l.Objects()
	needed := make([]bool, len(objects))
	var need func(i int)
	need = func(i int) {
		if !needed[i] {
			needed[i] = true
			for _, dep := range objects[i].DependsOn {
				need(dep)
			}
		}
	}
	asked := make(map[*Entry]bool, len(entries))
	for _, e := range entries {
		asked[e] = true
	}
	for i, e := range l.Entries {
		if asked[e] {
			need(i)
		}
	}
	places := map[int]int{}
	for i, e := range l.Entries {
		if !needed[i] || e.Delete || e.URN == l.Root() || e.External || e.ViewOf != "" {
			continue
		}
		var earlier []int
		// What is not registered, such as a group, stands for what it depends on.
		seen := map[int]bool{}
		for queue := slices.Clone(objects[i].DependsOn); len(queue) > 0; queue = queue[1:] {
			if at, listed := places[queue[0]]; listed {
				earlier = append(earlier, at)
			} else if !seen[queue[0]] {
				seen[queue[0]], queue = true, append(queue, objects[queue[0]].DependsOn...)
			}
		}
		places[i], closure, after = len(closure), append(closure, e), append(after, earlier)
	}
	return closure, after
}

// arrange puts every entry after what it depends on, moving as little as it can, and drops the
// dependencies on what is gone. The result passes Pulumi's integrity check.
func (l *Ledger) arrange() {
	f := l.family()
	// An entry is begun, and then done once all that it needs has been placed before it.
	begun, done := make([]bool, len(l.Entries)), make([]bool, len(l.Entries))
	arranged := make([]*Entry, 0, len(l.Entries))
	expanded := map[resource.URN]bool{}
	var place func(i int)
	place = func(i int) {
		if begun[i] {
			return
		}
		begun[i] = true
		e := l.Entries[i]
		for _, urn := range e.needs() {
			copies := f.resolve(i, urn)
			for _, dep := range copies {
				// A live entry needs one copy before it, and the live one will do.
				if d := l.Entries[dep]; e.Delete || !d.Delete || len(copies) == 1 || d.Reference() == e.Provider {
					place(dep)
				}
			}
			if urn != e.Parent && !expanded[urn] && f.isGroupFor(i, urn) {
				expanded[urn] = true
				for _, member := range f.descendants(urn) {
					if !l.Entries[member].Delete && !f.needsUnfinished(member, begun, done) {
						place(member)
					}
				}
			}
		}
		arranged, done[i] = append(arranged, e), true
	}
	for i := range l.Entries {
		place(i)
	}
	seen := make(map[resource.URN]bool, len(arranged))
	for _, e := range arranged {
		e.keepDependencies(func(urn resource.URN) bool { return seen[urn] })
		seen[e.URN] = true
	}
	l.Entries = arranged
	l.index()
}

// needsUnfinished reports whether the entry at from depends on one that is begun and not done, and so cannot be placed yet.
func (f family) needsUnfinished(from int, begun, done []bool) bool {
	seen := map[int]bool{}
	var walk func(i int) bool
	walk = func(i int) bool {
		if begun[i] || seen[i] {
			return begun[i] && !done[i]
		}
		seen[i] = true
		return slices.ContainsFunc(f.Entries[i].needs(), func(urn resource.URN) bool {
			return slices.ContainsFunc(f.copies[urn], walk)
		})
	}
	return walk(from)
}

// Prune drops the entries that stand for nothing real, unless they are wanted or an entry that stays needs them.
func (l *Ledger) Prune(wanted func(*Entry) bool) {
	needed := map[string]bool{string(l.Root()): true}
	var kept []*Entry
	for _, e := range slices.Backward(l.Entries) {
		if e.IsReal() || needed[e.Reference()] || !e.Delete && (needed[string(e.URN)] || wanted(e)) {
			kept = append(kept, e)
			needed[string(e.Parent)], needed[e.Provider] = true, true
			for _, urn := range e.Dependencies {
				if IsJoin(urn) {
					needed[string(urn)] = true
				}
			}
		}
	}
	if len(kept) < len(l.Entries) {
		slices.Reverse(kept)
		l.Entries = kept
		l.arrange()
	}
}

// Forget drops what the record says of addresses that the state no longer has.
func (l *Ledger) Forget() {
	present := map[string]bool{}
	note := func(p Place) {
		rules.NoteOwner(present, p.Owner)
		present[p.Address] = true
	}
	for _, e := range l.Entries {
		note(e.Place)
	}
	for _, op := range l.Pending {
		note(l.PendingPlace(op))
	}
	l.Record.KeepOnly(present)
}
