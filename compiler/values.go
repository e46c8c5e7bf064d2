package compiler

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// eval gives the value of a source, and null for one that was left out. While checking it also links what was read.
func (s *scope) eval(src *source) value.Value {
	if src == nil {
		return value.Null()
	}
	if src.sealed {
		return s.unseal(src)
	}
	s = s.at(src)
	blinded := s.blinded
	if src.broken {
		s.blinded++
	}
	if refusal := s.e.tooCostly[src]; refusal != nil {
		s.report(refusal...)
		return s.blind()
	}
	v, err := src.Eval(s.forExpressions())
	if mistakes, ok := errors.AsType[diag.List](err); ok {
		s.report(mistakes...)
		s.blinded++
		if s.e.checking && slices.ContainsFunc(mistakes, func(d diag.Diagnostic) bool { return d.Code == codeTooCostly }) {
			s.e.tooCostly[src] = mistakes
			return v
		}
	}
	if s.e.checking && !src.Constant() {
		known := v.Known()
		if s.linkSource(src, !known && s.blinded == blinded); !known {
			s.linkCalls(src)
		}
	}
	return v
}

// object evaluates what must be a map.
func (s *scope) object(src *source, key string) value.Value {
	switch v := s.eval(src); v.Kind() {
	case value.KindNull:
		return value.Map(nil)
	case value.KindMap, value.KindUnknown:
		return v
	default:
		s.report(diag.Errorf(src.node.At, codeBadValue, "`%s` must be a map, and this gives %s", key, article(v)).Helpf("write it as keys with values"))
		return s.blind()
	}
}

// keysUnknown reports whether a map may yet get further keys.
func keysUnknown(v value.Value) bool { return v.Kind() == value.KindUnknown || v.IsOpen() }

func article(v value.Value) string {
	switch kind := v.Kind(); kind {
	case value.KindNull:
		return "null"
	case value.KindInt:
		return "an integer"
	default:
		return "a " + kind.String()
	}
}

var (
	boolType = &shape.Type{Kind: shape.Boolean}
	textType = &shape.Type{Kind: shape.String}
)

func (s *scope) typed(src *source, t *shape.Type) value.Value {
	v, problems := t.Conform(s.eval(src))
	if len(problems) == 0 {
		s.conformUnknown(t, v, origin{written: src.written()})
		return v
	}
	d := diag.Errorf(src.node.At, codeBadValue, "%s", problems[0].Message).Helpf("%s", problems[0].Help)
	if t == boolType {
		d = d.Helpf("write one ${…} that gives true or false, as in ${stage == 'prod'}, with nothing around it, not even a line break")
	}
	s.report(d)
	return s.blind()
}

// condition is a boolean or unknown, and true where it was left out.
func (s *scope) condition(src *source) value.Value {
	if src == nil {
		return value.Bool(true)
	}
	v := s.typed(src, boolType)
	if v.IsNull() {
		s.report(diag.Errorf(src.node.At, codeBadValue, "a condition must be true or false, and this gives null").
			Helpf("say what holds then, as with .orValue(false)"))
		return s.blind()
	}
	return v
}

func isFalse(v value.Value) bool { return v.Kind() == value.KindBool && !v.AsBool() }

// undecided reports whether a mistake keeps a `when` from being known. The rest of its resource or lookup is then
// left unchecked, since it may not be meant for this stack.
func (s *scope) undecided(when value.Value) bool {
	return when.Kind() == value.KindUnknown && s.blinded > 0 && !s.e.rehearsal && !s.e.thorough
}

func (s *scope) mustBeKnown(src *source, what string) {
	if s.blinded == 0 {
		s.report(diag.Errorf(src.node.At, codeNotKnownYet, "%s must be known before anything runs", what).
			Helpf("make it from params, vars and locals that do not rest on a resource or a lookup"))
	}
}

// flag is nil where it was left out.
func (s *scope) flag(src *source, what string) *bool {
	if src == nil {
		return nil
	}
	switch v := s.typed(src, boolType); v.Kind() {
	case value.KindBool:
		return new(v.AsBool())
	case value.KindUnknown:
		s.mustBeKnown(src, what)
	default:
	}
	return nil
}

func (s *scope) isSet(src *source, what string) bool {
	set := s.flag(src, what)
	return set != nil && *set
}

// duration sets to, unless the source was left out.
func (s *scope) duration(src *source, to *time.Duration) {
	if src == nil {
		return
	}
	v := s.typed(src, textType)
	if v.Kind() == value.KindUnknown {
		s.mustBeKnown(src, "a duration")
	}
	if v.Kind() != value.KindString {
		return
	}
	d, err := time.ParseDuration(v.Text())
	if err == nil && d >= 0 {
		*to = d
		return
	}
	mistake := diag.Errorf(src.node.At, codeBadValue, "this gives %s, which is not a duration", v)
	if text := v.Text(); text != "" && strings.Trim(text, "0123456789.") == "" && !v.IsSecret() {
		mistake.Message = "this gives " + text + ", which has no unit: " + text + "s or " + text + "m?"
	}
	s.report(mistake.Helpf("write it like 30s, 5m or 1h30m"))
}

// edit is an evaluated setting.
type edit struct {
	setting
	value value.Value
}

func (s *scope) edits(settings []setting) []edit {
	var edits []edit
	for _, set := range settings {
		if v := s.eval(set.source); !set.source.omits(v) {
			edits = append(edits, edit{set, v})
		}
	}
	return edits
}

func edited(v value.Value, edits []edit) value.Value {
	for _, e := range edits {
		v = v.With(e.path, e.value)
	}
	return v
}

// origin says where the parts of a value were written.
type origin struct {
	written *spec.Node
	edits   []edit
	// at is the place for what was not written at all.
	at diag.Span
	// partial means that what is missing may come from elsewhere.
	partial bool
}

func (o origin) place(p shape.Problem) diag.Span {
	part, key, found := locate(cmp.Or(o.written, &spec.Node{At: o.at}), p.Path)
	for _, e := range slices.Backward(o.edits) {
		switch {
		case len(p.Path) > len(e.path) && hasPrefix(p.Path, e.path):
			p.Path = p.Path[len(e.path):]
			return origin{written: e.source.node, at: e.at}.place(p)
		case len(p.Path) == len(e.path) && hasPrefix(p.Path, e.path) && !p.OnKey:
			return e.source.node.At
		case hasPrefix(e.path, p.Path) && !found:
			return e.at
		}
	}
	if p.Kind == shape.MissingField || p.OnKey && found {
		return cmp.Or(key, o.at)
	}
	return part.At
}

var resourceKeys = strings.Fields(`provider when forEach key serial dependsOn wait deleteEarly during late adopt movedFrom
	protect retainOnDelete deleteBeforeReplace ignoreChanges replaceOnChanges secretOutputs timeouts patches`)

var problemCodes = map[shape.ProblemKind]diag.Code{
	shape.UnknownField: codeUnknownProperty, shape.MissingField: codeMissingProperty, shape.WrongValue: codeBadValue,
	shape.Deprecated: codeDeprecated, shape.NotAnAsset: codeNotAnAsset,
}

// mostProblems are reported of one value. Placing each takes a search, and those of one expression share a message.
const mostProblems = 50

// conform fits a value to a schema's type, and reports what does not fit at the place where it was written.
func (s *scope) conform(t *shape.Type, v value.Value, from origin) value.Value {
	s.advise(t, v, from)
	s.conformUnknown(t, v, from)
	v, problems := t.Conform(v)
	s.e.noteSecrets(v, false)
	s.refuseForged(v, from)
	if t == nil && s.e.rehearsal && s.node.output == nil {
		problems = nil // Only the schema tells whether a large integer is sent as text, or what else to advise.
	}
	if from.partial {
		problems = slices.DeleteFunc(problems, func(p shape.Problem) bool { return p.Kind == shape.MissingField })
	}
	var found diag.List
	for _, p := range problems[:min(len(problems), mostProblems)] {
		d := diag.Errorf(from.place(p), problemCodes[p.Kind], "%s", p.Message).Helpf("%s", p.Help)
		if p.Kind == shape.UnknownField && len(p.Path) == 1 && slices.Contains(resourceKeys, p.Path[0].Key) && s.node.provider == nil {
			d = d.Helpf("did you mean the option `%s`? Indent it less, so that it stands beside this map's key and not under it", p.Path[0].Key)
		}
		// Diagnostics of one place and code count as one, so they must say everything at once.
		if i := slices.IndexFunc(found, func(other diag.Diagnostic) bool { return other.At == d.At && other.Code == d.Code }); i >= 0 {
			found[i].Message += "; " + d.Message
		} else {
			found.Add(d)
		}
	}
	s.report(found...)
	return v
}

// conformPart fits one property, without the rest.
func (s *scope) conformPart(t *shape.Type, e edit) value.Value {
	for _, segment := range e.path {
		if segment.IsIndex {
			return e.value // a list with gaps would be refused for those
		}
	}
	edits := []edit{e}
	part, _ := s.conform(t, edited(value.Map(nil), edits), origin{edits: edits, at: e.at, partial: true}).At(e.path)
	return part
}
