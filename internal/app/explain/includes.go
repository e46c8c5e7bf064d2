package explain

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

// spelling is an address as it is typed. For an include that is as for a resource.
func spelling(a addr.Address) string {
	if addr.IsInclude(a) {
		a.Kind = addr.Resource
	}
	return a.String()
}

// around lists the Wholes that a node is in or is, the outermost first.
func around(a addr.Address) []addr.Address {
	wholes := a.Wholes()
	if addr.IsInclude(a) {
		wholes = append(wholes, a)
	}
	return wholes
}

// findInclude also takes the two ways in which plans and graphs write one.
func (q inquiry) findInclude(text string) (addr.Address, bool) {
	component, name, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(text, " (include)"), "/"), ".")
	a := addr.Address{Component: component, Name: name, Kind: addr.Whole}
	return a, addr.IsInclude(a) && q.Graph.Has(a)
}

func (q inquiry) include(whole addr.Address) *spec.Include {
	name, _, _ := strings.Cut(whole.Member(), "[")
	return named(q.definition(whole).Includes, name, func(in *spec.Include) spec.Name { return in.Name })
}

func (q inquiry) writtenWait(whole addr.Address) *spec.Wait {
	if addr.IsInclude(whole) {
		return q.include(whole).Wait
	}
	return q.definition(whole).Wait
}

// includesAround are the facts that lead from an ordered component to a node in one of its includes.
func (q inquiry) includesAround(a addr.Address) (rows [][]string) {
	for _, whole := range around(a) {
		if !addr.IsInclude(whole) {
			continue
		}
		in := q.include(whole)
		rows = append(rows, fact(in.Name.At, "%s includes %s as %s", q.definition(whole).Name.Text, in.Component.Text, whole.Member()))
		switch absent := q.absent(whole); {
		case in.ForEach == nil && in.When != nil:
			rows = append(rows, condition(in.When, absent, false))
		case absent && in.ForEach != nil:
			rows = append(rows, fact(in.ForEach[0].At, "it has no instance"))
		}
	}
	return rows
}

// includedKinds are sorted, and never nil.
func includedKinds(c *spec.Component) []string {
	kinds := []string{}
	for _, in := range c.Includes {
		kinds = append(kinds, in.Component.Text)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// includers has, for each component, those that include it, with their versions.
func includers(platform *spec.Platform) map[string][]string {
	by := map[string][]string{}
	for _, c := range platform.Components {
		for _, version := range c.EveryVersion() {
			for _, kind := range includedKinds(version) {
				by[kind] = append(by[kind], words.Versioned(c.Name.Text, version.Version))
			}
		}
	}
	return by
}
