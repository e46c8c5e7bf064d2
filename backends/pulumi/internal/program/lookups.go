package program

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// question is a lookup with what it asks in this run.
type question struct {
	*compiler.Lookup
	compiler.Calls
}

func (q question) address(call compiler.Call) addr.Address {
	if q.Keyed {
		return q.Address.Instance(call.Key)
	}
	return q.Address
}

// withSecrets marks the parts of a result that the schema or secretOutputs calls secret.
func (q question) withSecrets(result value.Value) value.Value {
	return q.Outputs.Classify(result).Rebuilt(func(at value.Segment, part value.Value) value.Value {
		return part.Marked(value.Marks{Secret: slices.Contains(q.SecretOutputs, at.Key)})
	})
}

// visitLookup asks the director once for all of a lookup's instances, so they wait, run and are reviewed together.
func (w *Walk) visitLookup(ctx context.Context, a addr.Address) error {
	x, err := w.Values.Calls(a)
	if err != nil {
		return err
	}
	lookup, marks := w.Program.Lookups[a], x.Marks.Union(value.Marks{Sources: []addr.Address{a}})
	switch {
	case x.Disabled:
		w.Values.Set(a, value.Null().Marked(marks))
		return nil
	case x.Undecided && !x.Keyed:
		w.Values.Set(a, value.Unknown().Marked(marks))
		return nil
	}
	for _, call := range x.Calls {
		if x.Object && call.Subject.Known() {
			w.sight(question{lookup, x}, call, call.Subject.Text())
		}
	}
	known := !x.Undecided && !slices.ContainsFunc(x.Calls, func(c compiler.Call) bool { return !asked(c).Known() })
	result := value.Map(nil)
	if asks := len(x.Calls) > 0 || x.Undecided; asks && w.memory.omitted[a] {
		result = value.Unknown()
	} else if asks {
		result, err = w.Director.Lookup(ctx, a, known, func() (value.Value, error) { return w.callAll(ctx, question{lookup, x}) })
	}
	if _, placed := errors.AsType[*backends.Failure](err); err != nil && !placed && ctx.Err() == nil {
		return &backends.Failure{Address: a.String(), At: lookup.At, Message: err.Error()}
	}
	// The keys are known even while the results are not, so that a forEach over them is not deferred.
	byKey := map[string]value.Value{}
	for _, call := range x.Calls {
		own := asked(call).AllMarks().Union(value.Marks{Sources: call.Sources})
		if x.Keyed {
			byKey[call.Key] = result.Get(call.Key).Marked(own)
		} else {
			result = result.Marked(own)
		}
	}
	if x.Keyed && !x.Undecided {
		result = value.Map(byKey)
	}
	w.Values.Set(a, result.Marked(marks))
	return err
}

// asked is all that a call sends. Of a resource, that is only which one it is.
func asked(call compiler.Call) value.Value {
	if call.Subject.Kind() == value.KindResource {
		call.Subject = call.Subject.Get("id")
	}
	return value.List(call.Arguments, call.Subject)
}

// parallelCalls is how many instances of a lookup run at once, unless --parallel says.
const parallelCalls = 16

// callAll gives the result of a lookup's one call, or those of its instances by key.
// After a failure it starts no more calls, and lets the others end, so that it is always the first key that is reported.
func (w *Walk) callAll(ctx context.Context, q question) (value.Value, error) {
	if q.Undecided {
		return value.Unknown(), nil
	}
	calls := q.Calls.Calls
	results, errs := make([]value.Value, len(calls)), make([]error, len(calls))
	group, unfailed := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(w.Parallel, parallelCalls))
	for i := 0; i < len(calls) && unfailed.Err() == nil; i++ {
		group.Go(func() error {
			results[i], errs[i] = w.call(ctx, q, calls[i])
			return errs[i]
		})
	}
	if err := group.Wait(); ctx.Err() != nil {
		return value.Null(), cmp.Or(err, ctx.Err())
	}
	byKey := make(map[string]value.Value, len(calls))
	for i, call := range calls {
		if errs[i] != nil {
			return value.Null(), &backends.Failure{Address: q.address(call).String(), At: q.At, Message: errs[i].Error()}
		}
		byKey[call.Key] = q.withSecrets(results[i]).Marked(value.Marks{Secret: asked(call).AllMarks().Secret})
	}
	if !q.Keyed {
		return byKey[""], nil
	}
	return value.Map(byKey), nil
}

func (w *Walk) call(ctx context.Context, q question, call compiler.Call) (value.Value, error) {
	switch {
	case w.Mocks != nil:
		return w.Mocks.Lookup(q.address(call), q.Outputs, asked(call)), nil
	case q.Object:
		return w.readObject(q, call)
	case q.Receiver != addr.Address{}:
		return w.callMethod(q, call)
	case q.Token == shape.CommandLookupToken:
		return builtin.Lookup(ctx, w.Root, call.Arguments, q.SecretOutputs...)
	case q.Token == shape.StackLookupToken:
		return w.readStack(ctx, call.Arguments.Get("stack").Text())
	}
	return w.Invoke(ctx, q.Provider, q.Token, call.Arguments)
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
