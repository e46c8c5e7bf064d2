package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// source is compiled YAML, beside what was written. A nil *source is a key that was left out.
type source struct {
	*expr.Template
	node *spec.Node
	// broken means that part of it did not compile.
	broken bool
	// sealed means that it is one call of sealed(), in a place where that is allowed. See sealed.go.
	sealed bool
	// home is the definition whose names it reads.
	home *definition
}

// binding gives a name its source: a var, a local, an output, a list of forEach, or a param in an order.
type binding struct {
	spec.Name
	source *source
	print  *fingerprint
}

// setting gives a property path its source.
type setting struct {
	at     diag.Span
	path   value.Path
	source *source
}

// unit compiles one file: the platform, a component or a user's orders.
type unit struct {
	catalog  *Catalog
	def      *definition
	problems diag.List
	uses     []use
	// budget is for what is untrusted.
	budget expr.Budget
}

// use is a source whose names are still to be checked.
type use struct {
	source *source
	site   site
}

func (c *Catalog) compileUnit(d *definition, faulty *bool, compile func(*unit)) diag.List {
	k := &unit{catalog: c, def: d}
	compile(k)
	k.checkNames()
	d.uses = append(d.uses, slices.DeleteFunc(k.uses, func(u use) bool { return u.site.untrusted })...)
	*faulty = *faulty || k.problems.HasErrors()
	return k.problems
}

func (k *unit) compileWith(compile func(*spec.Node) (*expr.Template, diag.List), n *spec.Node, where site) *source {
	if n == nil {
		return nil
	}
	vouchForSignatures(n)
	template, problems := compile(n)
	k.problems.Add(problems...)
	s := &source{Template: template, node: n, broken: problems.HasErrors(), home: k.def}
	if !s.Constant() {
		k.uses = append(k.uses, use{s, where})
	}
	k.catalog.hideCallsOfSecret(template)
	return s
}

func (k *unit) compile(n *spec.Node, where site) *source {
	if where.untrusted {
		return k.compileWith(k.budget.Compile, n, where)
	}
	return k.compileWith(expr.Compile, n, where)
}

// withScripts compiles a map in which some keys hold commands.
func (k *unit) withScripts(n *spec.Node, where site, scripts []string) *source {
	if n == nil || len(scripts) == 0 {
		return k.compile(n, where)
	}
	if n.Kind != spec.Map {
		k.problems.Add(diag.Errorf(n.At, codeBadValue, "a command cannot come from an expression, which would let a value run as a script").
			Helpf("write out this map, and pass values through `environment`"))
		s := k.compile(n, where)
		s.broken = true
		return s
	}
	whole := &source{node: n, home: k.def}
	var keys []string
	var parts []*expr.Template
	for _, field := range n.Fields {
		part := k.property(field.Text, field.Value, where, scripts)
		keys, parts, whole.broken = append(keys, field.Text), append(parts, part.Template), whole.broken || part.broken
	}
	whole.Template = expr.Object(n.At, keys, parts)
	return whole
}

func (k *unit) property(name string, n *spec.Node, where site, scripts []string) *source {
	if slices.Contains(scripts, name) {
		return k.compileWith(expr.CompileScript, n, where)
	}
	return k.compile(n, where)
}

func (k *unit) bind(field spec.Field, where site, rule secrecy) *binding {
	b := &binding{Name: field.Name, source: k.compile(field.Value, where)}
	var p printer
	p.source(b.source, rule)
	b.print = p.done()
	k.catalog.hideLines(b.print)
	return b
}

func (k *unit) bindings(fields []spec.Field, where site) []*binding {
	var out []*binding
	for _, field := range fields {
		out = append(out, k.bind(field, where, secrecy{}))
	}
	return out
}

// settings are sorted by path, so that a part is laid over the whole however they were written.
func (k *unit) settings(fields []spec.Field, where site, scripts []string) []setting {
	var out []setting
	for _, field := range fields {
		path, err := value.ParsePath(field.Text)
		if err != nil {
			continue // package spec has reported it
		}
		if slices.ContainsFunc(path, func(s value.Segment) bool { return s.Key == "*" }) {
			k.problems.Add(diag.Errorf(field.At, codeBadValue, "this path cannot hold `*`").Helpf("name one key or index"))
		}
		out = append(out, setting{at: field.At, path: path, source: k.property(path.String(), field.Value, where, scripts)})
	}
	slices.SortFunc(out, func(a, b setting) int { return strings.Compare(a.path.String(), b.path.String()) })
	return out
}

// part is the source of a node that lies at path within s.
func (s *source) part(path value.Path, n *spec.Node) *source {
	template, ok := s.At(path)
	if !ok {
		return nil
	}
	return &source{Template: template, node: n, broken: s.broken, home: s.home}
}

// omits reports whether an expression gave null, which leaves its key out. A literal null stays.
func (s *source) omits(v value.Value) bool {
	return v.IsNull() && (s == nil || !s.node.Value.IsNull())
}

func (s *source) reads(root string) bool {
	return s != nil && slices.ContainsFunc(s.AllRefs(), func(ref expr.Ref) bool { return ref.Path[0] == root })
}

func (s *source) written() *spec.Node {
	if s == nil {
		return nil
	}
	return s.node
}

// locate follows a path as far as it was written. key is the place of the last key on the way.
func locate(n *spec.Node, path value.Path) (part *spec.Node, key diag.Span, found bool) {
	for _, segment := range path {
		i := slices.IndexFunc(n.Fields, func(f spec.Field) bool { return !segment.IsIndex && f.Text == segment.Key })
		switch {
		case i >= 0:
			n, key = n.Fields[i].Value, n.Fields[i].At
		case segment.IsIndex && segment.Index < len(n.Items):
			n = n.Items[segment.Index]
		default:
			return n, key, false
		}
	}
	return n, key, true
}

// scalars visits the scalars of a node, each with its path.
func scalars(n *spec.Node, path value.Path, visit func(*spec.Node, value.Path)) {
	if n.Kind == spec.Scalar {
		visit(n, path)
	}
	for i, item := range n.Items {
		scalars(item, path.Nth(i), visit)
	}
	for _, field := range n.Fields {
		scalars(field.Value, path.Child(field.Text), visit)
	}
}

func hasPrefix(path, prefix value.Path) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}
