package ledger

import (
	"fmt"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/value"
)

// Scaffolding is what a phase adds to the state, or edits in it, to make the engine keep its sequence.
// The record says how to undo that, and every reader does.

const barrierProvider = "barriers"

func (l *Ledger) scaffold() *rules.Scaffold {
	if l.Record.Scaffold == nil {
		l.Record.Scaffold = &rules.Scaffold{Edges: map[string]rules.Edges{}, Protect: map[string]bool{}}
	}
	return l.Record.Scaffold
}

// IsScaffolding reports whether an entry exists only for the length of a phase.
func IsScaffolding(urn resource.URN) bool {
	typ := string(urn.Type())
	return typ == builtin.BarrierType || typ == waveType || typ == ProviderType(builtin.Package) && urn.Name() == barrierProvider
}

func (l *Ledger) dismantle() {
	s := l.Record.Scaffold
	if s == nil {
		return
	}
	l.Record.Scaffold = nil
	l.Entries = slices.DeleteFunc(l.Entries, func(e *Entry) bool { return IsScaffolding(e.URN) })
	l.Pending = slices.DeleteFunc(l.Pending, func(op pkgresource.Operation) bool { return IsScaffolding(op.Resource.URN) })
	undo := func(state *pkgresource.State) {
		key := (&Entry{State: state}).Reference()
		if was, ok := s.Edges[key]; ok {
			state.URN, state.Dependencies, state.PropertyDependencies = was.URN, was.Dependencies, was.PropertyDependencies
		}
		if was, ok := s.Protect[(&Entry{State: state}).Reference()]; ok {
			state.Protect = was
		}
	}
	for _, e := range l.Entries {
		undo(e.State)
	}
	for i := range l.Pending {
		l.Pending[i].Resource = l.Pending[i].Resource.Copy()
		undo(l.Pending[i].Resource)
	}
	l.arrange()
}

// Protect sets an entry's protection for one phase. Afterwards it has the given one.
func (l *Ledger) Protect(e *Entry, during, after bool) {
	if e.Protect != during {
		l.scaffold().Protect[e.Reference()], e.Protect = after, during
	}
}

// barrier makes an entry whose deletion waits.
func (l *Ledger) barrier(pause *compiler.Pause) *Entry {
	l.scaffold()
	urn := l.urn("", ProviderType(builtin.Package), barrierProvider)
	if l.live[urn] == nil {
		l.live[urn] = &Entry{State: &pkgresource.State{Type: urn.Type(), URN: urn, Custom: true, ID: barrierProvider}}
		l.Entries = slices.Insert(l.Entries, 0, l.live[urn])
	}
	properties := property.ToMap(value.Map(map[string]value.Value{"target": value.String("phase"), "pause": pause.Value()}))
	name := fmt.Sprint("wait-", len(l.Entries))
	return &Entry{State: &pkgresource.State{
		Type: builtin.BarrierType, URN: l.urn("", builtin.BarrierType, name), Custom: true, ID: resource.ID(name),
		Provider: l.live[urn].Reference(), Inputs: properties, Outputs: properties,
	}}
}

// WaitInCascade makes a delete-first replacement wait between the dependents that it takes along and the
// waiting entries. The engine deletes a cascade from the end of the state backwards, so the barrier
// goes right after the last of them, and reads their ids so that it is taken along too.
func (l *Ledger) WaitInCascade(waiting []*Entry, pause *compiler.Pause) resource.URN {
	barrier := l.barrier(pause)
	last := 0
	for _, e := range waiting {
		barrier.Dependencies = append(barrier.Dependencies, e.URN)
		last = max(last, slices.Index(l.Entries, e))
	}
	barrier.PropertyDependencies = map[resource.PropertyKey][]resource.URN{"target": barrier.Dependencies}
	l.Entries = slices.Insert(l.Entries, last+1, barrier)
	return barrier.URN
}

// Doom is the delete of an entry, or else a wait.
type Doom struct {
	Entry *Entry
	Pause *compiler.Pause
	// URN is filled in by LineUp: the name under which the engine will delete it.
	URN resource.URN
}

// Detach edits the state so that it stays sound in whatever order these entries are deleted: they depend on
// nothing, and nothing depends on them. It gives the entries that only group, and must go with a parent that does.
func (l *Ledger) Detach(entries []*Entry) (groups []resource.URN) {
	s := l.scaffold()
	was := make(map[*Entry]rules.Edges, len(l.Entries))
	for _, e := range l.Entries {
		was[e] = rules.Edges{URN: e.URN, Dependencies: e.Dependencies, PropertyDependencies: e.PropertyDependencies}
	}
	doomed := map[*Entry]bool{}
	for _, e := range entries {
		doomed[e] = true
		l.Protect(e, false, true)
	}
	// A target means every entry with its URN, so the old copies of replaced objects get their own.
	staying := map[resource.URN]bool{"": true}
	for i, e := range l.Entries {
		switch {
		case e.Delete && e.Role != Provider:
			e.URN = e.URN.Rename(fmt.Sprintf("%s-replaced-%d", e.URN.Name(), i))
			s.Edges[e.Reference()] = was[e]
		case !e.IsReal() && !staying[e.Parent]:
			doomed[e] = true // it only groups, under a parent that goes
		case !doomed[e]:
			staying[e.URN] = true
		}
	}
	for _, e := range l.Entries {
		// Where everything goes, the engine deletes the joins too. One that depends on nothing outlasts every object.
		if e.keepDependencies(func(urn resource.URN) bool { return staying[urn] && !doomed[e] && !IsJoin(e.URN) }) || doomed[e] {
			s.Edges[e.Reference()] = was[e]
		}
		if doomed[e] && !e.IsReal() {
			groups = append(groups, e.URN)
		}
	}
	l.arrange()
	return groups
}

// LineUp makes the engine delete these waves of detached entries, one after the other, and gives the URNs to target.
// The engine deletes an entry only after its dependents, so each wave is made to depend on the next:
//
//	wave 1            wave 2        wave 3
//	ingress a ─┐
//	           ├────▶ barrier ────▶ controller        ─▶ is "depends on"
//	ingress b ─┘
func (l *Ledger) LineUp(waves [][]*Doom) (targets []resource.URN) {
	defer l.arrange()
	var later []resource.URN
	for i, wave := range slices.Backward(waves) {
		if len(later) > 1 && len(wave) > 1 {
			join := l.urn("", waveType, fmt.Sprint("wave-", i))
			l.Entries = append(l.Entries, &Entry{State: &pkgresource.State{Type: waveType, URN: join, Dependencies: later}})
			targets, later = append(targets, join), []resource.URN{join}
		}
		var urns []resource.URN
		for _, d := range wave {
			e := d.Entry
			if e == nil {
				e = l.barrier(d.Pause)
				l.Entries = append(l.Entries, e)
			}
			e.Dependencies, d.URN = later, e.URN
			urns = append(urns, e.URN)
		}
		if len(urns) > 0 {
			targets, later = append(targets, urns...), urns
		}
	}
	return targets
}
