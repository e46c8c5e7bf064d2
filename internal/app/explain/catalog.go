package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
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

	Policies []Policy `json:"policies,omitempty"`
	Deprecation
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
}

// Catalog lists the platform's components, each with the stacks that order it.
func Catalog(platform *spec.Platform, compiled *compiler.Catalog, ordered func(addr.Stack) []*spec.Order) []Entry {
	uses := map[string][]Use{}
	for _, s := range compiled.Stacks() {
		for _, order := range ordered(s) {
			uses[order.Component.Text] = append(uses[order.Component.Text], Use{s.String(), order.Name.Text})
		}
	}
	entries := []Entry{}
	for _, c := range platform.Components {
		entry := Entry{
			Name: c.Name.Text, Description: c.Description, Requires: texts(c.Requires),
			Params: []Param{}, Outputs: []Output{}, OrderedBy: append([]Use{}, uses[c.Name.Text]...),
		}
		entry.Policies, entry.Deprecation = describePolicies(c.Policies), describeDeprecation(c.Deprecated)
		if c.AllowedUsers != nil {
			entry.AllowedUsers = texts(c.AllowedUsers)
		}
		for _, p := range c.Params {
			entry.Params = append(entry.Params, describeParam(p, compiled.Required(c.Name.Text, p.Name.Text)))
		}
		for _, o := range c.Outputs {
			entry.Outputs = append(entry.Outputs, Output{o.Name.Text, o.Description, o.Public, describeDeprecation(o.Deprecated)})
		}
		entries = append(entries, entry)
	}
	return entries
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

// Users are those who order the entry in any stage, for a table.
func (e Entry) Users() string {
	var users []string
	for _, use := range e.OrderedBy {
		user, _, _ := strings.Cut(use.Stack, "/")
		users = append(users, user)
	}
	slices.Sort(users)
	return cmp.Or(words.Few(slices.Compact(users), namedInACell), "-")
}

// Describe is all that the catalog says of the entry, for people.
func (e Entry) Describe() Answer {
	answer := Answer{Summary: join(": ", e.Name, strings.Join(strings.Fields(e.Description), " "))}
	var terms, params, outputs, uses [][]string
	if e.Deprecated {
		terms = append(terms, []string{"deprecated", oneLine(e.Advice)})
	}
	if len(e.Requires) > 0 {
		terms = append(terms, []string{"requires", strings.Join(e.Requires, ", ")})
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
	for _, use := range e.OrderedBy {
		uses = append(uses, []string{use.Stack, when(use.Name != e.Name, "as "+use.Name)})
	}
	if uses == nil {
		uses = [][]string{{"nobody"}}
	}
	answer.add("Terms", terms)
	answer.add("Params", params)
	answer.add("Outputs", outputs)
	answer.add("Policies", policyRows(e.Policies))
	answer.add("Ordered by", uses)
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
		join("; ", p.remark(), join(", ", limits...), strings.Join(strings.Fields(p.Schema.Get("description").Text()), " ")),
	}
}
