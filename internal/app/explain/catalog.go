package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

// Entry is a component as the catalog shows it. It holds no secret.
type Entry struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Requires    []string `json:"requires"`
	// AllowedUsers is null where everyone may order it.
	AllowedUsers []string `json:"allowedUsers"`
	Params       []Param  `json:"params"`
	Outputs      []Output `json:"outputs"`
	OrderedBy    []Use    `json:"orderedBy"`
	// Includes are the components among its resources, and IncludedBy those that have it there.
	// IncludedIn has each instance of those includes in a stack.
	Includes   []string `json:"includes"`
	IncludedBy []string `json:"includedBy"`
	IncludedIn []Use    `json:"includedIn"`

	Policies []Policy `json:"policies,omitempty"`
	Deprecation

	// Orders are those of a bundle.
	Orders []Member `json:"orders,omitempty"`
	// Version is empty for the default version, which has the others under Versions, and the uses of all under OrderedBy.
	Version  string  `json:"version,omitempty"`
	Versions []Entry `json:"versions,omitempty"`
}

// Member is one of a bundle's orders.
type Member struct {
	Component   string `json:"component"`
	Name        string `json:"name"`
	Conditional bool   `json:"conditional"`
}

// Param is a param of an Entry.
type Param struct {
	Name     string      `json:"name"`
	Required bool        `json:"required"`
	Secret   bool        `json:"secret"`
	Schema   value.Value `json:"schema"`
	Deprecation
}

// Output is an output of an Entry.
type Output struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Public      bool   `json:"public"`
	Deprecation
}

// Use is an order of an Entry.
type Use struct {
	Stack string `json:"stack"`
	Name  string `json:"name"`
	// Version is the one that the stack gets. Through has the bundles that order it, or "(platform)".
	Version string   `json:"version,omitempty"`
	Through []string `json:"through,omitempty"`

	orderers string
}

// Catalog lists the platform's components, each with the stacks that order it.
func Catalog(platform *spec.Platform, compiled *compiler.Catalog) []Entry {
	uses, included, includedBy := map[string][]Use{}, map[string][]Use{}, includers(platform)
	for _, s := range compiled.Stacks() {
		for _, c := range compiled.Components(s) {
			use := Use{Stack: s.String(), Name: c.Name, Version: c.Version, orderers: Orderers(c)}
			for _, by := range c.OrderedBy {
				use.Through = append(use.Through, by.Name)
			}
			uses[c.Kind] = append(uses[c.Kind], use)
		}
		for _, c := range compiled.Included(s) {
			included[c.Kind] = append(included[c.Kind], Use{Stack: s.String(), Name: c.Name, Version: c.Version})
		}
	}
	entries := []Entry{}
	for _, c := range platform.Components {
		entry := describeEntry(c, compiled, uses[c.Name.Text])
		entry.IncludedBy, entry.IncludedIn = append([]string{}, includedBy[c.Name.Text]...), append([]Use{}, included[c.Name.Text]...)
		for _, other := range c.Versions {
			version := describeEntry(other, compiled, usesOf(entry.OrderedBy, other.Version))
			version.IncludedBy, version.IncludedIn = entry.IncludedBy, usesOf(entry.IncludedIn, other.Version)
			entry.Versions = append(entry.Versions, version)
		}
		entries = append(entries, entry)
	}
	return entries
}

func describeEntry(c *spec.Component, compiled *compiler.Catalog, uses []Use) Entry {
	entry := Entry{
		Name: c.Name.Text, Version: c.Version, Description: c.Description, Requires: texts(c.Requires),
		Params: []Param{}, Outputs: []Output{}, OrderedBy: append([]Use{}, uses...), Includes: includedKinds(c),
	}
	entry.Policies, entry.Deprecation = describePolicies(c.Policies), describeDeprecation(c.Deprecated)
	if c.AllowedUsers != nil {
		entry.AllowedUsers = texts(c.AllowedUsers)
	}
	for _, p := range c.Params {
		entry.Params = append(entry.Params, describeParam(p, compiled.Required(entry.Title(), p.Name.Text)))
	}
	for _, o := range c.Outputs {
		entry.Outputs = append(entry.Outputs, Output{o.Name.Text, o.Description, o.Public, describeDeprecation(o.Deprecated)})
	}
	for _, o := range c.Orders {
		entry.Orders = append(entry.Orders, Member{o.Component.Text, o.Name.Text, o.When != nil})
	}
	return entry
}

// Title is the entry's name with any version, as in database@2.
func (e Entry) Title() string { return words.Versioned(e.Name, e.Version) }

// EveryVersion lists the entry, and then its other versions.
func (e Entry) EveryVersion() []Entry { return append([]Entry{e}, e.Versions...) }

func usesOf(uses []Use, version string) []Use {
	return slices.DeleteFunc(slices.Clone(uses), func(use Use) bool { return use.Version != version })
}

func texts(names []spec.Name) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = name.Text
	}
	return all
}

func describeParam(p *spec.Param, required bool) Param {
	schema := p.Schema.Data()
	described := Param{Name: p.Name.Text, Required: required, Secret: p.Secret, Schema: schema, Deprecation: describeDeprecation(p.Schema.Deprecation())}
	if p.Secret {
		// An enum, an example or a field's default could give the secret away as well.
		described.Schema = schema.Rebuilt(func(at value.Segment, part value.Value) value.Value {
			return part.Marked(value.Marks{Secret: at.Key != "type" && at.Key != "description" && at.Key != "deprecated"})
		})
	}
	return described
}

// Users are those who get this version in any stage, for a table.
func (e Entry) Users() string {
	var users []string
	for _, use := range usesOf(slices.Concat(e.OrderedBy, e.IncludedIn), e.Version) {
		user, _, _ := strings.Cut(use.Stack, "/")
		users = append(users, user)
	}
	slices.Sort(users)
	included := when(len(e.IncludedBy) > 0, "(included by "+words.Few(e.IncludedBy, namedInACell)+")")
	return cmp.Or(join(" ", words.Few(slices.Compact(users), namedInACell), included), "-")
}

// Describe is all that the catalog says of the entry, for people.
func (e Entry) Describe() Answer {
	answer := Answer{Summary: join(": ", e.Title(), oneLine(e.Description))}
	var terms, params, outputs, orders, versions, uses, inside [][]string
	if e.Deprecated {
		terms = append(terms, []string{"deprecated", oneLine(e.Advice)})
	}
	if len(e.Requires) > 0 {
		terms = append(terms, []string{"requires", strings.Join(e.Requires, ", ")})
	}
	if len(e.Includes) > 0 {
		terms = append(terms, []string{"includes", strings.Join(e.Includes, ", ")})
	}
	if len(e.IncludedBy) > 0 {
		terms = append(terms, []string{"included by", strings.Join(e.IncludedBy, ", ")})
	}
	if e.AllowedUsers != nil {
		terms = append(terms, []string{"allowed users", cmp.Or(strings.Join(e.AllowedUsers, ", "), "nobody")})
	}
	for _, p := range e.Params {
		params = append(params, p.row())
	}
	for _, o := range e.Outputs {
		outputs = append(outputs, []string{o.Name, when(o.Public, "public"), join("; ", o.remark(), o.Description)})
	}
	for _, o := range e.Orders {
		orders = append(orders, []string{o.Component, join(", ", when(o.Name != o.Component, "as "+o.Name), when(o.Conditional, "if its `when` holds"))})
	}
	for _, other := range e.Versions {
		versions = append(versions, []string{other.Title(), join("; ", other.remark(), oneLine(other.Description))})
	}
	for _, use := range e.OrderedBy {
		uses = append(uses, []string{use.Stack, join(", ",
			when(use.Name != e.Name, "as "+use.Name), when(len(e.Versions) > 0, words.Version(use.Version)), when(use.orderers != "", "through "+use.orderers))})
	}
	for _, use := range e.IncludedIn {
		inside = append(inside, []string{use.Stack, join(", ", "as "+use.Name, when(len(e.Versions) > 0, words.Version(use.Version)))})
	}
	if uses == nil {
		uses = [][]string{{"nobody"}}
	}
	answer.add("Terms", terms)
	answer.add("Params", params)
	answer.add("Outputs", outputs)
	answer.add("Policies", policyRows(e.Policies))
	answer.add("Orders", orders)
	answer.add("Other versions", versions)
	answer.add("Ordered by", uses)
	answer.add("Included in", inside)
	return answer
}

func (p Param) row() []string {
	kind := p.Schema.Get("type")
	need := cmp.Or(when(p.Required, "required"), "optional")
	if fallback, ok := p.Schema.Field("default"); ok {
		need = "default " + brief(fallback)
	}
	limits := []string{when(p.Secret, "secret")}
	for _, key := range []string{"enum", "minimum", "maximum", "pattern"} {
		if limit, ok := p.Schema.Field(key); ok {
			limits = append(limits, key+" "+brief(limit))
		}
	}
	return []string{
		p.Name, cmp.Or(when(kind.Kind() == value.KindString, kind.Text()), when(!kind.IsNull(), brief(kind)), "any"), need,
		join("; ", p.remark(), join(", ", limits...), oneLine(p.Schema.Get("description").Text())),
	}
}
