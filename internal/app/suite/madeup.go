package suite

import (
	"fmt"
	"maps"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/projection"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// Plans and policies are the engine's work, and so have seen made-up values. The checks here find where that mattered.

// checkMadeUp finds the properties of which a made-up value cannot tell whether they change: those that are computed
// from one, as by a comparison, and those that carry one which may be another now.
func (st *step) checkMadeUp(after *projection.Projection, renewed map[string]bool, had, objects map[addr.Address]mocking.Object) {
	at := st.At
	if st.Changes != nil {
		at = st.Changes.At
	}
	for _, node := range slices.SortedFunc(maps.Keys(after.Instances), addr.Compare) {
		for _, instance := range after.Instances[node] {
			// Only `changes` says that something stays as it is.
			if _, existed := had[instance.Address]; !existed || st.Changes == nil && st.Changed[instance.Address.String()] == "" {
				continue
			}
			object, exists := objects[instance.Address]
			instance.Properties.Visit(func(path value.Path, part value.Value) bool {
				if part.Kind() != value.KindUnknown || !exists {
					return true
				}
				part, _ = instance.Properties.At(path)
				recorded, _ := object.Inputs.At(path)
				sources := part.Marks().Sources
				if lost := len(st.errs) == 0 && !recorded.Holds(mocking.IsMadeUp); !lost && !part.Marks().Computed {
					if sources = among(renewed, sources); len(sources) == 0 {
						return true
					}
				}
				if !st.awaits(sources) {
					st.failOnce(unmocked(at, fmt.Sprintf("whether `%s` of %s changes", path, node), sources))
					exists = false // One is enough for an instance.
				}
				return true
			})
		}
	}
}

// renewed names the nodes of which only a real provider knows whether they give what they gave before the step:
// a lookup that may be asked something else, and a resource that is updated. A plan has a command's new outputs as unknown.
func (st *step) renewed(m *mocks) map[string]bool {
	nodes := map[string]bool{}
	for _, c := range st.planned {
		owner, _ := addr.Parse(c.Address) // A plan has written it.
		if declared := st.program.Resources[owner.Node()]; c.Action == plan.Update && declared != nil && declared.Provider != (addr.Address{}) {
			nodes[owner.Node().String()] = true
		}
	}
	for _, c := range m.calls {
		doubtful := !c.asked.Known() && c.asked.AllMarks().Computed || len(among(nodes, unknownSources(c.asked))) > 0
		if before, ok := st.asked[c.instance]; ok && (doubtful || before != c.text()) {
			nodes[c.instance.Node().String()] = true
		}
	}
	return nodes
}

// among gives the gaps that are outputs of renewed nodes. A resource keeps its id, and a gap without a path counts only alone.
func among(renewed map[string]bool, gaps []addr.Address) []addr.Address {
	return slices.DeleteFunc(slices.Clone(gaps), func(gap addr.Address) bool {
		owner, _ := addr.Parse(gap.Name) // What is no gap is not renewed either.
		return !renewed[gap.Name] || gap.Key == "id" && owner.Kind == addr.Resource || gap.Key == "" && len(gaps) > 1
	})
}

// awaits reports whether a value rests on something that a step with an error was to make. Its plan had no value for that,
// made up or not.
func (st *step) awaits(sources []addr.Address) bool {
	return len(st.errs) > 0 && slices.ContainsFunc(st.planned, func(c plan.Change) bool {
		owner, _ := addr.Parse(c.Address)
		return slices.ContainsFunc(sources, func(source addr.Address) bool {
			return source.Kind != addr.Output || source.Name == owner.Node().String()
		})
	})
}

// checkPolicies finds each `deny` that cannot be judged without a made-up value.
func (st *step) checkPolicies(after *projection.Projection, had map[addr.Address]mocking.Object) {
	properties := map[addr.Address]value.Value{}
	for _, instances := range after.Instances {
		for _, instance := range instances {
			properties[instance.Address] = instance.Properties
		}
	}
	check := func(v compiler.Verdict, sources []addr.Address) {
		if v.Deny && v.Unknown && !st.awaits(sources) {
			st.failOnce(unmocked(st.At, "the policy "+v.Policy, sources))
		}
	}
	breaches, _ := after.Values.Breaches(compiler.Planned{}) // The plan has told of a policy that fails.
	for _, b := range breaches {
		sources := b.Sources
		for _, path := range b.Properties {
			read, _ := properties[b.Owner].At(path)
			sources = slices.Concat(sources, unknownSources(read))
		}
		check(b.Verdict, sources)
	}
	for _, c := range st.planned {
		owner, _ := addr.Parse(c.Address)
		input := compiler.PolicyInput{
			Address: c.Address, Type: c.Type, Action: string(c.Action), Component: owner.Component, Kind: st.kinds[owner.Component],
			Before: had[owner].Inputs.Rewritten(doubted), After: properties[owner],
		}
		verdicts, _ := st.program.Judge(input)
		for _, v := range verdicts {
			check(v, unknownSources(input.After))
		}
	}
}

func doubted(part value.Value) value.Value {
	if part.Len() == 0 && mocking.IsMadeUp(part) {
		return value.Unknown()
	}
	return part
}
