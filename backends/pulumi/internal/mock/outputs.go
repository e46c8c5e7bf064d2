package mock

import (
	"maps"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Among its outputs an object has two notes, which no expression sees and which go with it when it moves.
const (
	labelKey  = "__label"
	mockedKey = "__mocked"
)

// deepest is how many levels of an object's outputs are made up. Some schemas nest thousands of fields below that.
const deepest = 4

// madeUpFields gives each field of an object's type a value of its type.
func madeUpFields(t *shape.Type, label string) value.Value {
	if v := madeUp(t, label, nil); v.Kind() == value.KindMap {
		return v
	}
	return value.Map(nil)
}

func madeUp(t *shape.Type, label string, around []*shape.Type) value.Value {
	switch t = t.Resolved(); {
	case t == nil:
	case t.Kind == shape.Boolean:
		return value.Bool(false)
	case t.Kind == shape.Integer || t.Kind == shape.Number:
		return value.Int(mocking.MadeUpNumber)
	case len(around) > deepest || slices.Contains(around, t):
		return value.Null()
	case t.Kind == shape.List:
		return value.List(madeUp(t.Elem, label, append(around, t)))
	case t.Kind == shape.Union && len(t.Options) > 0:
		return madeUp(t.Options[0], label, append(around, t))
	case t.Kind == shape.Map || t.Kind == shape.Object:
		fields := make(map[string]value.Value, len(t.Fields))
		for name, field := range t.Fields {
			fields[name] = madeUp(field, label+"."+name, append(around, t))
		}
		return value.Map(fields)
	}
	return mocking.MadeUpText(label)
}

func orEmpty(v value.Value) value.Value {
	if v.IsNull() {
		return value.Map(nil)
	}
	return v
}

// withMocks lays a test's mock over outputs, each in place of what an earlier mock gave for it. What was secret stays so.
func withMocks(outputs, mocked value.Value) value.Value {
	earlier := orEmpty(outputs.Get(mockedKey))
	mocked = renewed(earlier, mocked)
	outputs = value.Overlay(withoutDropped(outputs, earlier, mocked), rules.Conceal(mocked, outputs))
	notes := map[string]value.Value{mockedKey: mocked}
	if !outputs.Get(builtin.AppliedKey).IsNull() {
		notes[builtin.AppliedKey] = outputs.Get("json") // Else a command would take its mock for drift.
	}
	return outputs.WithFields(notes)
}

func renewed(earlier, mocked value.Value) value.Value {
	return orEmpty(earlier).WithFields(maps.Collect(mocked.Unordered()))
}

// withoutDropped takes out of a value the fields that an earlier mock gave it, and that the new one lacks.
func withoutDropped(v, earlier, mocked value.Value) value.Value {
	for key, was := range earlier.Unordered() {
		path := value.Path{{Key: key}}
		if now, kept := mocked.Field(key); !kept {
			v = v.Without(path)
		} else if part, has := v.Field(key); has {
			v = v.With(path, withoutDropped(part, was, now))
		}
	}
	return v
}

// Restate gives an entry's object the outputs of a mock. Its id stays, since the state refers to it by that.
func Restate(e *ledger.Entry, mocked value.Value) {
	if id := mocked.Get("id"); !id.IsNull() && id.Text() != string(e.ID) {
		mocked = mocked.Without(value.Path{{Key: "id"}})
	}
	e.Outputs = property.ToMap(withMocks(property.FromMap(e.Outputs), mocked))
}

// ObjectOf is what a mock provider has made of an entry.
func ObjectOf(e *ledger.Entry) mocking.Object {
	outputs := property.FromMap(e.Outputs)
	return mocking.Object{
		Inputs: property.Visible(e.Inputs), Outputs: property.Visible(e.Outputs),
		Mocked: rules.Conceal(orEmpty(outputs.Get(mockedKey)), outputs),
	}
}
