package program

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

func (w *Walk) visitLookup(ctx context.Context, a addr.Address) error {
	arguments, when, err := w.Values.Arguments(a)
	if err != nil {
		return err
	}
	lookup := w.Program.Lookups[a]
	marks := when.Marks().Union(value.Marks{Sources: []addr.Address{a}})
	var result value.Value
	switch {
	case !when.Known():
		result = value.Unknown()
	case when.AsBool():
		marks = marks.Union(arguments.AllMarks())
		result, err = w.Director.Lookup(ctx, a, arguments, func() (value.Value, error) { return w.call(ctx, lookup, arguments) })
		if err != nil && ctx.Err() == nil {
			return &backends.Failure{Address: a.String(), At: lookup.At, Message: err.Error()}
		}
	}
	w.Values.Set(a, result.Marked(marks))
	return err
}

func (w *Walk) call(ctx context.Context, lookup *compiler.Lookup, arguments value.Value) (value.Value, error) {
	switch lookup.Token {
	case shape.CommandLookupToken:
		return builtin.Lookup(ctx, w.Root, arguments)
	case shape.StackLookupToken:
		return w.readStack(ctx, arguments.Get("stack").Text())
	}
	result, err := w.Invoke(ctx, lookup.Provider, lookup.Token, arguments)
	return lookup.Outputs.Classify(result), err
}

// readStack marks each component's outputs with a source of their own, of kind Output and named after the
// stack. Where those marks end up tells which components this stack really uses.
func (w *Walk) readStack(ctx context.Context, name string) (value.Value, error) {
	stack, err := addr.ParseStack(name)
	if err != nil {
		return value.Null(), err
	}
	if w.ReadStack == nil {
		return value.Null(), errors.New("it reads another stack, and the preview was given no ReadStack")
	}
	outputs, err := w.ReadStack(ctx, stack)
	if err != nil {
		return value.Null(), err
	}
	w.mutex.Lock()
	if w.reads[name] == nil {
		w.reads[name] = map[string]bool{}
	}
	w.mutex.Unlock()
	outputs = outputs.Detached()
	for _, component := range outputs.Keys() {
		source := addr.Address{Component: component, Kind: addr.Output, Name: name}
		outputs = outputs.With(value.Path{}.Child(component), outputs.Get(component).Marked(value.Marks{Sources: []addr.Address{source}}))
	}
	return outputs, nil
}

func isStackOutput(a addr.Address) bool { return a.Kind == addr.Output }

func withoutStackOutputs(sources []addr.Address) []addr.Address {
	return slices.DeleteFunc(slices.Clone(sources), isStackOutput)
}

func (w *Walk) noteReads(sources []addr.Address) {
	for _, source := range sources {
		if isStackOutput(source) {
			w.mutex.Lock()
			if read := w.reads[source.Name]; read != nil {
				read[source.Component] = true
			}
			w.mutex.Unlock()
		}
	}
}

// Reads has, for each stack that the run read, the components whose outputs it used.
func (w *Walk) Reads() map[string][]string {
	reads := map[string][]string{}
	for stack, components := range w.reads {
		reads[stack] = slices.Sorted(maps.Keys(components))
	}
	return reads
}
