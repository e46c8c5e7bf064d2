package suite

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/projection"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// mocks is the projection.Source of a test. In it all that nobody has mocked is unknown, and says what mock it lacks.
type mocks struct {
	written []spec.Field
	// objects is nil before a step. After it, resources are as the step has left them.
	objects map[addr.Address]mocking.Object

	// outputs are the evaluated mocks by instance, and from has the places of those that went into each.
	outputs  map[addr.Address]value.Value
	from     map[addr.Address][]diag.Span
	mistakes diag.List
	// calls are those of lookups, each after those that it reads.
	calls []call
}

type call struct {
	instance addr.Address
	asked    value.Value
}

// text is the same for the same arguments, also where they are not known.
func (c call) text() string { return fmt.Sprint(c.asked.Revealed()) }

func newMocks(written []spec.Field, objects map[addr.Address]mocking.Object) *mocks {
	return &mocks{written: written, objects: objects, outputs: map[addr.Address]value.Value{}, from: map[addr.Address][]diag.Span{}}
}

var keyInPath = regexp.MustCompile(`\[[^\[\]]*\]/`)

// namesOf are the ways to name an instance, from the widest: with no key at all, with those of its includes, and in full.
func namesOf(instance addr.Address) []string {
	node := instance.Node().String()
	return slices.Compact([]string{keyInPath.ReplaceAllString(node, "/"), node, instance.String()})
}

// evaluate lays the mocks of an instance over each other, the narrowest last.
func (m *mocks) evaluate(s *projection.Projection, instance addr.Address, outputs *shape.Type) value.Value {
	all := value.Map(nil)
	for _, name := range namesOf(instance) {
		i := slices.IndexFunc(m.written, func(f spec.Field) bool { return f.Text == name })
		if i < 0 {
			continue
		}
		mock := m.written[i]
		m.from[instance] = append(m.from[instance], mock.At)
		switch v, _, err := s.Values.Eval(instance, mock.Value); {
		case err != nil:
			m.mistakes.Add(mistakesIn(err)...)
		case !v.Known():
			m.mistakes.Add(diag.Errorf(mock.At, "", "this mock reads what is not known when %s is made", instance).
				Helpf("read params, `each`, and what is mocked of the resources and lookups that it comes after"))
		case v.Kind() != value.KindMap:
			m.mistakes.Add(diag.Errorf(mock.At, "", "a mock must be a map of outputs, and this gives a %s", v.Kind()))
		default:
			all = value.Overlay(all, m.fitted(mock, v.Detached(), instance, outputs))
		}
	}
	m.outputs[instance] = all
	return all
}

// fitted holds a mock to the schema, but for the fields that it leaves out.
func (m *mocks) fitted(mock spec.Field, v value.Value, instance addr.Address, outputs *shape.Type) value.Value {
	id, hasID := v.Field("id")
	if hasID = hasID && instance.Kind == addr.Resource; hasID {
		v = v.Without(value.Path{{Key: "id"}})
	}
	fitted, problems := outputs.Conform(v)
	for _, p := range problems {
		if p.Kind == shape.MissingField || p.Kind == shape.Deprecated {
			continue
		}
		at := mock.At
		for _, field := range mock.Value.Fields {
			if len(p.Path) > 0 && field.Text == p.Path[0].Key {
				at = field.At
			}
		}
		m.mistakes.Add(diag.Errorf(at, "", "this mock does not fit the outputs of %s: %s", instance.Node(), p.Message).Helpf("%s", p.Help))
	}
	if hasID {
		return fitted.WithFields(map[string]value.Value{"id": value.String(id.Text()).Marked(id.Marks())})
	}
	return fitted
}

func (m *mocks) Lookup(s *projection.Projection, instance addr.Address, c compiler.Call) value.Value {
	m.calls = append(m.calls, call{instance, value.List(c.Arguments, c.Subject)})
	outputs := s.Program.Lookups[instance.Node()].Outputs
	return opened(outputs, instance, withGaps(outputs, m.evaluate(s, instance, outputs), instance, nil))
}

func (m *mocks) Resource(s *projection.Projection, instance compiler.Instance) value.Value {
	address, declared := instance.Address, s.Program.Resources[instance.Address.Node()]
	object, exists := m.objects[address]
	inputs := instance.Properties
	switch {
	case m.objects == nil:
		object.Mocked = m.evaluate(s, address, declared.Outputs)
	case !exists:
		return value.Unknown().Marked(value.Marks{Sources: []addr.Address{address}})
	default:
		inputs = sent(object.Inputs, inputs)
	}
	known := value.Map(nil)
	switch {
	case declared.Token == shape.FileToken:
		known = known.WithFields(map[string]value.Value{"path": inputs.Get("path")})
		if content := inputs.Get("content"); exists && content.Known() {
			known = known.WithFields(map[string]value.Value{"sha256": object.Outputs.Get("sha256")})
		} else if exists {
			known = known.WithFields(map[string]value.Value{"sha256": value.Unknown().Marked(content.AllMarks())})
		}
	case declared.Provider == addr.Address{}:
	case declared.Outputs == nil:
		// Without a schema nobody can tell a map from an object, to which a provider may add fields.
		known = inputs.Rewritten(func(part value.Value) value.Value {
			if part.Kind() == value.KindMap && !part.LooksSpecial() {
				return part.Opened()
			}
			return part
		})
	default:
		known = inputs
	}
	fields := maps.Collect(declared.Outputs.Classify(withGaps(declared.Outputs, value.Overlay(known, object.Mocked), address, nil)).Unordered())
	if fields["id"] = object.Mocked.Get("id"); fields["id"].IsNull() {
		fields["id"] = gap(address, "id")
	}
	return opened(declared.Outputs, address, value.Resource(address.String(), fields))
}

// sent is what an object was sent, which `ignoreChanges` can make other than what is wanted, less all that was made up.
func sent(recorded, wanted value.Value) value.Value {
	kind := recorded.Kind()
	switch {
	case kind == value.KindMap && wanted.Kind() == kind && !wanted.IsOpen():
		// A property that a made-up value has left out is not known to be absent.
		lacking := map[string]value.Value{}
		for key, field := range wanted.Unordered() {
			if _, has := recorded.Field(key); !has && !field.Known() {
				lacking[key] = field
			}
		}
		recorded = recorded.WithFields(lacking)
	case kind == value.KindList && wanted.Kind() == kind && wanted.Len() == recorded.Len():
	case !wanted.Known():
		return wanted
	case recorded.Holds(mocking.IsMadeUp):
		return value.Unknown()
	default:
		return recorded
	}
	return recorded.Rebuilt(func(at value.Segment, part value.Value) value.Value { return sent(part, wanted.Part(at)) })
}

// withGaps adds an unknown for each field of the schema that an object lacks.
func withGaps(t *shape.Type, v value.Value, of addr.Address, path value.Path) value.Value {
	v = v.Rebuilt(func(at value.Segment, part value.Value) value.Value {
		inner, _ := t.Field(at.Key)
		if at.IsIndex {
			inner = t.Item()
		}
		return withGaps(inner, part, of, append(slices.Clip(path), at))
	})
	if v.Kind() != value.KindMap {
		return v
	}
	gaps := map[string]value.Value{}
	for _, name := range t.FieldNames() {
		if _, has := v.Field(name); !has {
			gaps[name] = gap(of, path.Child(name).String())
		}
	}
	return v.WithFields(gaps)
}

// opened makes every other field unknown, where no schema lists them.
func opened(t *shape.Type, of addr.Address, v value.Value) value.Value {
	if len(t.FieldNames()) > 0 {
		return v
	}
	return v.Opened().Marked(gap(of, "").Marks())
}

// gap is an output that nobody has mocked. Its source, which goes into all that is made from it, is an Output
// whose Name is the address to mock, and whose Key is the output's path, or empty if that cannot be told.
func gap(of addr.Address, path string) value.Value {
	return value.Unknown().Marked(value.Marks{Sources: []addr.Address{{Kind: addr.Output, Name: of.Node().String(), Key: path}}})
}

// unknownSources are those of the parts of a value that are not known. A reference to a resource is known.
func unknownSources(v value.Value) (sources []addr.Address) {
	v.Visit(func(path value.Path, part value.Value) bool {
		if part.Kind() == value.KindUnknown || part.IsOpen() && part.Kind() != value.KindResource {
			whole, _ := v.At(path)
			sources = append(sources, whole.Marks().Sources...)
		}
		return true
	})
	return sources
}

// unmocked is the failure of something that rests on these sources.
func unmocked(at diag.Span, what string, sources []addr.Address) diag.Diagnostic {
	var names, lines, absent []string
	exact := slices.ContainsFunc(sources, func(a addr.Address) bool { return a.Kind == addr.Output && a.Key != "" })
	for _, source := range slices.Compact(slices.SortedFunc(slices.Values(sources), addr.Compare)) {
		switch {
		case source.Kind != addr.Output:
			absent = append(absent, source.String())
		case source.Key != "":
			names, lines = append(names, "`"+source.Key+"` of "+source.Name), append(lines, mockLine(source))
		case !exact:
			names, lines = append(names, "an output of "+source.Name), append(lines, mockLine(source))
		}
	}
	switch {
	case len(absent) > 0:
		return diag.Errorf(at, "", "%s rests on %s, which the step has not made", what, list(absent))
	case len(names) == 0:
		return diag.Errorf(at, "", "%s rests on a value that nobody has mocked", what).Helpf("give the outputs that it reads under `mocks`")
	}
	return diag.Errorf(at, "", "%s rests on %s, which nobody has mocked", what, list(names)).Helpf("add under `mocks`:%s", indented(lines))
}

func mockLine(gap addr.Address) string {
	path, _ := value.ParsePath(cmp.Or(gap.Key, "OUTPUT"))
	text := "…"
	for _, segment := range slices.Backward(path) {
		if segment.IsIndex {
			text = "[" + text + "]"
		} else {
			text = "{" + segment.Key + ": " + text + "}"
		}
	}
	return asKey(gap.Name) + ": " + text
}
