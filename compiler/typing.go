package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// While a stack is bound, its unknowns carry types, from the schemas of providers and params. Types change no value and
// no edge. They only add diagnostics, and one of those is an error only if the stack's apply is sure to fail:
//
//	                              every run gets there    some may not
//	the types leave no way out    error                   warning, and an error where the check is thorough
//	they may be wrong, or null    warning                 warning

func (e *Evaluation) typing() bool { return e.checking && (!e.rehearsal || e.inspecting) }

// typedScope is a scope as expressions see it while unknowns carry types.
type typedScope struct{ *scope }

var _ expr.Typer = typedScope{}

func (s *scope) forExpressions() expr.Scope {
	if s.through == nil && s.e.typing() {
		return typedScope{s}
	}
	return cmp.Or[expr.Scope](s.through, s)
}

// Explores implements expr.Typer. Reading a name has effects on a stack, so only an inspection reads more than a run would.
func (s typedScope) Explores() bool { return s.e.inspecting }

// Mistyped implements expr.Typer.
func (s typedScope) Mistyped(d diag.Diagnostic, reached bool) {
	// A var is evaluated only where it is read, and a resource only if it turns out to have an instance.
	reached = reached && !s.tentative && s.node.role != roleVar && (s.among == nil || !s.among.deferred)
	if d.Warning {
		d = d.Notef(diag.Span{}, "it may work all the same: where the value is null or empty, its schema is wrong, or this never runs")
	} else if !reached && !s.e.thorough {
		d = unmet(d)
	}
	s.report(d)
}

// unmet makes a warning of a mistake that no stack is sure to meet.
func unmet(d diag.Diagnostic) diag.Diagnostic {
	return warning(d).Notef(diag.Span{}, "no stack is sure to get here; `platc check --combinations` makes this an error")
}

func (s *scope) mistyped(d diag.Diagnostic, sure bool) {
	if s.e.typing() {
		d.Warning = !sure
		typedScope{s}.Mistyped(d, true)
	}
}

// tentatively does work that a run may not do.
func (t *task) tentatively(work func()) {
	defer func(was bool) { t.tentative = was }(t.tentative)
	t.tentative = true
	work()
}

var (
	unknownText = &value.Type{Kinds: value.Strings}
	// stackTypes are those of the names that only a stack gives values to.
	stackTypes = map[string]*value.Type{
		"user": unknownText, "stage": unknownText,
		"self": value.Map(map[string]value.Value{"name": value.Unknown().Typed(unknownText)}).Type(),
	}
)

// instanceType is what the schema promises of the outputs. Terraform's protocol holds a provider to its schema.
// Pulumi's does not, and some of its plugins give a number where they promise text.
func (t *target) instanceType(s *signature) *value.Type {
	builtin := t.provider == nil
	outputs := s.outputs.OfUnknown(!builtin)
	if outputs != nil && !builtin && t.provider.pkg.Terraform == "" {
		outputs = outputs.Doubted()
	}
	return outputs
}

// instanceType is that of one instance of the node. It asks for no schema that binding would do without.
func (s *scope) instanceType(m *members) *value.Type {
	n := s.node
	switch {
	case !s.e.typing() || len(m.items) == 0:
		return nil
	case n.resource != nil:
		sig := n.resource.typed()
		return &value.Type{Kinds: value.Resources, Parts: objectParts{sig.instance, sig.checked && !sig.packaged}}
	case n.lookup != nil && n.lookup.id != nil:
		return &value.Type{Kinds: value.Maps, Parts: objectParts{n.lookup.typed().instance, true}}
	case n.lookup != nil:
		return n.lookup.typed().instance
	}
	return nil
}

// objectParts are an object's outputs, and what the engine and the provider add to them.
type objectParts struct {
	outputs *value.Type
	hasID   bool
}

func (objectParts) Item() *value.Type { return nil }

func (p objectParts) Field(name string) (*value.Type, bool) {
	switch {
	case name == "id" && p.hasID:
		return unknownText, true
	case strings.HasPrefix(name, "__"):
		return nil, true
	}
	return p.outputs.Field(name)
}

func (p objectParts) FieldNames() []string { return p.outputs.Parts.FieldNames() }

// typeOf is the type of a node whose instances are not known yet.
func (r *repetition) typeOf(instance *value.Type) *value.Type {
	t := instance
	if r.forEach != nil && instance != nil {
		t = value.ContainerOf(value.PlainMaps, instance)
	}
	if r.when != nil {
		return t.OrNull()
	}
	return t
}

// standIn is the entry that stands for all those of a forEach list that is not known yet.
func (s *scope) standIn(list *binding, v value.Value) entry {
	switch t, unknown := v.Type(), value.Unknown(); {
	case t == nil || v.Kind() != value.KindUnknown:
	case !t.Kinds.Any(value.Lists | value.Maps):
		s.mistyped(diag.Errorf(list.source.node.At, codeBadValue, "`%s` must be a list or a map, and this gives %s", list.Text, t.Noun()).
			Helpf("make a list of it, as with fromJson() or split()"), !t.Doubtful)
	case t.Kinds.Only(value.Lists):
		return entry{unknown.Typed(t.Item()), unknown.Typed(t.Item())}
	case t.Kinds.Only(value.Maps):
		pair := value.Map(map[string]value.Value{"key": unknown.Typed(unknownText), "value": unknown.Typed(t.Item())}).Type()
		pair.Exact, pair.Doubtful = true, t.Doubtful
		return entry{unknown.Typed(pair), unknown}
	}
	return entry{value.Unknown(), value.Unknown()}
}

// conformUnknown is conform for the parts that are not known yet.
func (s *scope) conformUnknown(t *shape.Type, v value.Value, from origin) {
	if !s.e.typing() || t == nil || v.Known() {
		return
	}
	for _, m := range t.OfUnknown(false).Misfits(v) {
		// A key further in may be part of a secret.
		subject := "this"
		if len(m.Path) == 1 {
			subject = "`" + m.Path.String() + "`"
		} else if len(m.Path) > 1 {
			subject = "this part of `" + m.Path[:1].String() + "`"
		}
		s.mistyped(misfit(from.place(shape.Problem{Path: m.Path, Kind: shape.WrongValue}), codeBadValue, subject, m), m.Sure)
	}
}

func misfit(at diag.Span, code diag.Code, subject string, m value.Misfit) diag.Diagnostic {
	return diag.Errorf(at, code, "%s must be %s, and will be %s", subject, m.Want, m.Have).
		Helpf("pick one of its parts, put it in [ ], or convert it, as with toJson(), fromJson() or split()")
}

// withoutEchoes drops a warning about what is wrong anyway, at the place of an error.
func withoutEchoes(problems diag.List) diag.List {
	wrong := map[diag.Span]bool{}
	for _, d := range problems {
		wrong[d.At] = wrong[d.At] || !d.Warning
	}
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Warning && wrong[d.At] && isAboutTypes(d) })
}

func isAboutTypes(d diag.Diagnostic) bool {
	return slices.Contains([]diag.Code{codeFailed, codeUnknownName, codeBadValue, codeBadParam, codeBadKey}, d.Code)
}
