package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// Answer is a sentence and the facts behind it.
type Answer struct {
	Summary  string
	Sections []Section
}

// namedInACell is how many names a cell of a table has before it counts the rest.
const namedInACell = 8

// Section is a titled table, most often of a fact, its reason and its place.
type Section struct {
	Title string
	Rows  [][]string
}

func (a *Answer) add(title string, rows [][]string) {
	if len(rows) > 0 {
		a.Sections = append(a.Sections, Section{title, rows})
	}
}

// inquiry is a stack beside its files, which say how things were written.
type inquiry struct {
	*stack
	platform *spec.Platform
}

// Subjects are the names that Why and Order take, less those of instances.
func Subjects(p *compiler.Program) []string {
	var names []string
	for _, a := range p.Graph.Nodes() {
		if a.Kind != addr.Late && a.Kind != addr.Entry && a.Kind != addr.Barrier && p.Included[a] == nil {
			names = append(names, spelling(a))
		}
	}
	return names
}

// find reads what a user typed. Its error is about the command line.
func (q inquiry) find(text string) (addr.Address, error) {
	if a, ok := q.findInclude(text); ok {
		return a, nil
	}
	name, key, keyed := strings.Cut(text, "[")
	if a, err := addr.Parse(text); err == nil && a.IsIncluded() {
		name, key, keyed = a.Node().String(), a.Key+"]", a.Keyed
	}
	component, member, _ := strings.Cut(strings.TrimPrefix(name, "components."), ".")
	nodes := q.Graph.Nodes()
	// An output may be named as an expression names it.
	for _, spelling := range []string{name, addr.Address{Component: component, Kind: addr.Output, Name: member}.String()} {
		i := slices.IndexFunc(nodes, func(a addr.Address) bool { return a.String() == spelling })
		if i >= 0 && keyed {
			return q.findInstance(nodes[i], strings.TrimSuffix(key, "]"))
		} else if i >= 0 {
			return nodes[i], nil
		}
	}
	if q.components[component] == nil && slices.ContainsFunc(q.platform.Components, func(c *spec.Component) bool { return c.Name.Text == component }) {
		return addr.Address{}, fmt.Errorf("%s is not ordered in %s under that name; see `platc catalog %[1]s`", component, q.Stack)
	}
	subjects := Subjects(q.Program)
	if i := slices.IndexFunc(subjects, func(s string) bool { return strings.HasSuffix(s, "."+name) || strings.HasSuffix(s, "/"+name) }); i >= 0 {
		name, subjects = subjects[i], subjects[i:i+1]
	}
	return addr.Address{}, fmt.Errorf("%s has nothing called %q; %s", q.Stack, text, suggest(name, subjects, "see `platc graph "+q.Stack.String()+"`"))
}

func (q inquiry) findInstance(a addr.Address, key string) (addr.Address, error) {
	if a.Kind != addr.Resource || len(q.declaration(a).ForEach) == 0 {
		return addr.Address{}, fmt.Errorf("%s has no forEach, and so no instances; leave out [%s]", a, key)
	}
	x := q.expand(q.resource(a))
	var names []string
	for _, instance := range x.Instances {
		names = append(names, instance.Address.String())
	}
	if wanted := a.Instance(key).String(); !x.Deferred && !slices.Contains(names, wanted) {
		return addr.Address{}, fmt.Errorf("%s has no instance %q; %s", a, key, suggest(wanted, names, "see `platc why "+q.Stack.String()+" "+a.String()+"`"))
	}
	return a.Instance(key), nil
}

func suggest(word string, candidates []string, otherwise string) string {
	if closest, ok := diag.Closest(word, candidates); ok {
		return "did you mean " + closest + "?"
	}
	return otherwise
}

// definition is the catalog entry behind a node. The platform's own nodes get one that holds its lookups.
func (q inquiry) definition(a addr.Address) *spec.Component {
	if c := q.component(a); c != nil {
		versions := named(q.platform.Components, c.Kind, func(c *spec.Component) spec.Name { return c.Name }).EveryVersion()
		return named(versions, c.Version, func(c *spec.Component) spec.Name { return spec.Name{Text: c.Version} })
	}
	return &spec.Component{Lookups: q.platform.Lookups}
}

func (q inquiry) declaration(a addr.Address) *spec.Resource {
	return named(q.definition(a).Resources, a.Member(), func(r *spec.Resource) spec.Name { return r.Name })
}

// named gives an empty item where there is none.
func named[T any](items []*T, name string, nameOf func(*T) spec.Name) *T {
	if i := slices.IndexFunc(items, func(item *T) bool { return nameOf(item).Text == name }); i >= 0 {
		return items[i]
	}
	return new(T)
}

// members are the nodes that stand for a subject in the graph: for a component, its resources.
func (q inquiry) members(a addr.Address) []addr.Address {
	if a.Kind != addr.Whole {
		return []addr.Address{a.Node()}
	}
	return slices.DeleteFunc(q.Graph.Nodes(), func(n addr.Address) bool {
		return !n.Within(a) || n.Kind != addr.Resource || q.absent(n)
	})
}

// brief fits a value into a table. Secrets are masked.
func brief(v value.Value) string {
	const longest = 60
	text := []rune(v.String())
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}
