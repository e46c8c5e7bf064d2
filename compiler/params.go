package compiler

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// param is a compiled declaration.
type param struct {
	*spec.Param
	// validator is nil if the schema is wrong.
	validator *jsonschema.Schema
	fallback  *source
	// defaults are those of nested fields, by their schema.
	defaults map[*spec.Node]value.Value
	// annotated are the schemas that have `deprecated`, which JSON Schema takes only as a boolean.
	annotated map[*spec.Node]bool
	// nullable are the schemas with `default: null` or `nullable: true`.
	nullable map[*spec.Node]bool
	// inner has a validator for each schema that is an alternative or has a default, and pointers the way to it.
	hasAlternatives bool
	inner           map[*spec.Node]*jsonschema.Schema
	pointers        map[*spec.Node]string
	// wary is the validator with waryFormats, if the schema needs one.
	wary      *jsonschema.Schema
	needsWary bool
	print     *fingerprint
}

// noLoading keeps a schema from reading files or the network.
type noLoading struct{}

func (noLoading) Load(string) (any, error) { return nil, errors.ErrUnsupported }

func (k *unit) param(written *spec.Param) *param {
	p := &param{Param: written, fallback: k.compile(written.Schema.Get("default"), inComponent), defaults: map[*spec.Node]value.Value{}}
	p.annotated, p.nullable, p.pointers = map[*spec.Node]bool{}, map[*spec.Node]bool{}, map[*spec.Node]string{}
	k.survey(p, written.Schema, "")
	p.print = p.fingerprint(secrecy{all: p.Secret})
	k.catalog.hideLines(p.print)

	if err := p.compileValidators(); err != nil {
		k.problems.Add(p.schemaMistake(err))
		return p
	}
	k.dropMistypedDefaults(p)
	if holder := p.withDefault(p.Schema); holder != nil && p.required() {
		// One that the schema refuses leaves the param required. It may stand in a definition that others share.
		if len(p.faults(p.validator, p.Schema, p.read(p.defaults[holder]))) == 0 {
			p.fallback = k.compile(holder.Get("default"), inComponent)
		}
	}
	return p
}

func (p *param) compileValidators() (err error) {
	const url = "param:///schema"
	document := p.document(p.Schema)
	compile := func(formats []*jsonschema.Format) (*jsonschema.Compiler, *jsonschema.Schema, error) {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(noLoading{})
		compiler.AssertFormat()
		for _, format := range formats {
			compiler.RegisterFormat(format)
		}
		if err := compiler.AddResource(url, document); err != nil {
			return nil, nil, err
		}
		validator, err := compiler.Compile(url)
		return compiler, validator, err
	}
	var compiler *jsonschema.Compiler
	if compiler, p.validator, err = compile(openAPIFormats); err != nil {
		return err
	}
	p.inner = make(map[*spec.Node]*jsonschema.Schema, len(p.pointers))
	for schema, pointer := range p.pointers {
		// Only one that nothing refers to can fail here.
		p.inner[schema], _ = compiler.Compile(url + "#" + pointer)
	}
	if p.needsWary {
		_, p.wary, err = compile(slices.Concat(openAPIFormats, waryFormats))
	}
	return err
}

func (p *param) fingerprint(rule secrecy) *fingerprint {
	var print printer
	print.text(strconv.FormatBool(p.Secret))
	print.source(p.fallback, rule)
	rules := &spec.Node{Kind: spec.Map, Fields: slices.DeleteFunc(slices.Clone(p.Schema.Fields), func(f spec.Field) bool {
		return f.Text == "default" || f.Text == "description"
	})}
	print.value(rules.Data().Marked(value.Marks{Secret: rule.all || rule.unsure}))
	return print.done()
}

func (p *param) required() bool { return p.fallback == nil && !p.hasDefaults(p.Schema, 0) }

// Required reports whether an order of a catalog component must give this param.
// The component may name a version, as in database@2.
func (c *Catalog) Required(component, name string) bool {
	d := c.entry(component)
	return d != nil && slices.ContainsFunc(d.params, func(p *param) bool { return p.Name.Text == name && p.required() })
}

func (p *param) schemaMistake(err error) diag.Diagnostic {
	d := diag.Errorf(p.Name.At, codeBadSchema, "the schema of `%s` is wrong: %v", p.Name.Text, err).Helpf("write a JSON Schema, such as `{type: integer, default: 2}`")
	if _, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		d.Message, d.Help = "the schema of `"+p.Name.Text+"` refers to another document", "copy that under `$defs`, and refer to it as #/$defs/NAME"
	}
	invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err)
	if !ok {
		return d
	}
	if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
		for len(cause.Causes) > 0 {
			cause = cause.Causes[0]
		}
		path := pathIn(p.Schema.Data(), cause.InstanceLocation)
		part, _, _ := locate(p.Schema, path)
		d.At, d.Message = part.At, "`"+path.String()+"` is wrong in the schema of `"+p.Name.Text+"`: "+english(cause.ErrorKind)
		if path.String() == "required" {
			d.Help = "a param is required unless it has a default; `required` lists the fields of an object"
		}
	}
	return d
}

func english(problem jsonschema.ErrorKind) string {
	// Counts are printed with separators, which nobody typed.
	return problem.LocalizedString(message.NewPrinter(language.MustParse("en-US-u-va-posix")))
}

// pathIn turns the steps of a JSON pointer into a path.
func pathIn(v value.Value, steps []string) value.Path {
	var path value.Path
	for _, step := range steps {
		if index, err := strconv.Atoi(step); err == nil && v.Kind() == value.KindList && index < v.Len() {
			path, v = path.Nth(index), v.Item(index)
		} else {
			path, v = path.Child(step), v.Get(step)
		}
	}
	return path
}

// param is the value that the order gives, or else the default, fitted to the schema.
func (s *scope) param() value.Value {
	n, p := s.node, s.node.param
	var v value.Value
	var from *source
	if givers := n.givers(); givers != nil {
		from, v = s.agreed(givers)
	} else if n.binding != nil && n.owner.inclusion != nil {
		from = n.binding.source
		v = s.eval(from)
	} else if n.binding != nil {
		ordered := *s
		ordered.in, ordered.untrusted = s.e.program.platform, true
		from = n.binding.source
		v = ordered.eval(from)
		s.refuseSpecial(v, origin{written: from.written()}, value.Value.LooksSpecial)
	}
	switch {
	case v.Kind() == value.KindUnknown && !s.failed():
		s.link(p.fallback) // the order may yet give null
	case !from.omits(v):
	case p.fallback != nil:
		from, v = p.fallback, s.eval(p.fallback)
	case !p.required():
		from, v = nil, value.Map(nil)
	case from == nil:
		return s.blind()
	default:
		s.report(diag.Errorf(from.node.At, codeMissingParam, "this gives null, and `%s` has no default", p.Name.Text).
			Helpf("give it a value in every case, as with .orValue(…)"))
	}
	if p.validator == nil || s.failed() || s.e.faults > mostFaults {
		return s.blind()
	}
	s.checkUnknownParam(v, from)
	v = p.read(v)
	if p.Secret {
		v = v.Secret()
		s.e.noteSecrets(v, false)
	}
	// `default: null` makes a param optional, whatever its type.
	optional := p.fallback != nil && p.fallback.node.Kind == spec.Scalar && p.fallback.node.Value.IsNull()
	if v.Known() && (!v.IsNull() || !optional) {
		if faults := p.faults(p.validator, p.Schema, v); len(faults) > 0 {
			s.refuseParam(v, from, faults)
			s.countFaults(len(faults))
		} else {
			s.warnOfFormats(v, from)
		}
	}
	if s.e.rehearsal {
		if from == nil {
			s.problems = nil // an order may give the fields that have no default
		}
		return s.blind()
	}
	return v
}

// mostFaults ends the check of a stack's params. Aliases can repeat a wrong value, and each takes time to explain.
const mostFaults = 10_000

func (s *scope) countFaults(count int) {
	if !s.e.checking || s.e.rehearsal {
		return
	}
	if s.e.faults += count; s.e.faults > mostFaults {
		d := diag.Errorf(s.node.owner.at, codeTooLarge, "more than 10,000 values are wrong, so the rest of this user's params are not checked").
			Helpf("correct those that are shown")
		d.Subject = diag.OverBudget
		s.report(d)
	}
}

func (s *scope) refuseParam(v value.Value, from *source, faults []*jsonschema.ValidationError) {
	p, secret := s.node.param, v.AllMarks().Secret
	written := cmp.Or(from.written(), &spec.Node{At: s.node.owner.at})
	var found diag.List
	// The validator goes through maps in no order.
	slices.SortStableFunc(faults, func(a, b *jsonschema.ValidationError) int {
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	})
	for _, cause := range faults[:min(len(faults), mostProblems)] {
		path := pathIn(v, cause.InstanceLocation)
		part, _, _ := locate(written, path)
		name := append(value.Path{{Key: p.Name.Text}}, path...).String()
		d := diag.Errorf(part.At, codeBadParam, "the param `%s` is wrong: %s", name, english(cause.ErrorKind)).
			Notef(p.Name.At, "it is declared here").Helpf("give a value that its schema allows")
		given, _ := v.At(path)
		switch problem := cause.ErrorKind.(type) {
		case *kind.Enum:
			var choices []string
			for _, choice := range problem.Want {
				choices = append(choices, value.From(choice).Text())
			}
			if closest, ok := diag.Closest(given.Text(), choices); ok && !secret {
				d = d.Helpf("did you mean `%s`?", closest)
			}
		case *kind.Type:
			numeric := slices.Contains(problem.Want, "integer") || slices.Contains(problem.Want, "number")
			if given.IsNull() {
				d = d.Helpf("write a value after the colon, or leave the key out")
			} else if help, ambiguous := shape.TwoReadings(given); ambiguous && numeric && !secret {
				d = d.Helpf("%s", help)
			} else if unquoted := respell(given.Spelled(given.Text()), problem.Want); given.Kind() == value.KindString && unquoted.Kind() != value.KindString && !secret {
				d = d.Helpf("remove the quotes; in an expression, convert it with int(), double() or bool()")
			}
		case *kind.AnyOf, *kind.OneOf:
			if len(cause.Causes) > 0 && !secret {
				d.Message = "the param `" + name + "` fits none of its alternatives: " + objections(cause)
			}
		case *kind.AdditionalProperties:
			slices.Sort(problem.Properties)
			d.Message = "the param `" + name + "` has no field " + quoted(problem.Properties)
			if _, key, ok := locate(written, path.Child(problem.Properties[0])); ok {
				d.At = key
			}
		}
		if secret {
			d.Message = "the param `" + p.Name.Text + "` does not meet `" + strings.Join(cause.ErrorKind.KeywordPath(), ".") + "` in its schema"
			d.Conceal = true
		}
		found.Add(d)
	}
	slices.SortFunc(found, func(a, b diag.Diagnostic) int { return strings.Compare(a.Message, b.Message) })
	s.report(found...)
}

// objections has one for each alternative.
func objections(err *jsonschema.ValidationError) string {
	var all []string
	for _, alternative := range err.Causes {
		var texts []string
		for _, cause := range causes(alternative) {
			if extra, ok := cause.ErrorKind.(*kind.AdditionalProperties); ok {
				slices.Sort(extra.Properties)
			}
			text := english(cause.ErrorKind)
			if inner := cause.InstanceLocation[min(len(err.InstanceLocation), len(cause.InstanceLocation)):]; len(inner) > 0 {
				text = "`" + strings.Join(inner, ".") + "`: " + text
			}
			texts = append(texts, text)
		}
		all = append(all, slices.Min(texts))
	}
	return strings.Join(all, "; or ")
}

// causes are the separate things that are wrong. Failing every one of some alternatives is one thing.
func causes(err *jsonschema.ValidationError) []*jsonschema.ValidationError {
	switch err.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		var all []*jsonschema.ValidationError
		for _, cause := range err.Causes {
			all = append(all, causes(cause)...)
		}
		if len(all) > 0 {
			return all
		}
	}
	return []*jsonschema.ValidationError{err}
}
